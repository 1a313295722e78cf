// From the Language Server Protocol's values to VS Code's. Its kinds and severities count from 0
// where the protocol's count from 1.
"use strict";

const vscode = require("vscode");

/** @param {Json} position */
function toPosition({ line, character }) {
  return new vscode.Position(line, character);
}

/** @param {Json} range */
function toRange({ start, end }) {
  return new vscode.Range(toPosition(start), toPosition(end));
}

/** @param {Code.Position} position */
function fromPosition({ line, character }) {
  return { line, character };
}

/** @param {Json} location */
function toLocation({ uri, range }) {
  return new vscode.Location(vscode.Uri.parse(uri), toRange(range));
}

/** @param {Json} diagnostic */
function toDiagnostic({ range, message, severity, source, relatedInformation }) {
  return Object.assign(new vscode.Diagnostic(toRange(range), message, severity - 1), {
    source,
    relatedInformation: relatedInformation?.map(
      (/** @type {Json} */ note) =>
        new vscode.DiagnosticRelatedInformation(toLocation(note.location), note.message),
    ),
  });
}

/** @param {Json} highlight */
function toHighlight({ range }) {
  return new vscode.DocumentHighlight(toRange(range));
}

/** @param {Json} hover */
function toHover({ contents, range }) {
  return new vscode.Hover(new vscode.MarkdownString(contents.value), toRange(range));
}

/** @param {Json} item */
function toCompletion({ label, kind, detail, documentation, textEdit }) {
  const range = toRange(textEdit.range);
  const item = new vscode.CompletionItem(label, kind - 1);
  return Object.assign(item, { detail, documentation, range });
}

/**
 * @param {Json} symbol
 * @returns {Code.Value}
 */
function toSymbol({ name, detail, kind, range, selectionRange, children }) {
  return Object.assign(
    new vscode.DocumentSymbol(name, detail, kind - 1, toRange(range), toRange(selectionRange)),
    { children: children.map(toSymbol) },
  );
}

/** @param {Json} hint */
function toHint({ position, label, paddingLeft }) {
  return Object.assign(new vscode.InlayHint(toPosition(position), label), { paddingLeft });
}

/** @param {{changes: Record<string, Json[]>}} edit */
function toWorkspaceEdit({ changes }) {
  const edit = new vscode.WorkspaceEdit();
  for (const [uri, edits] of Object.entries(changes))
    for (const { range, newText } of edits)
      edit.replace(vscode.Uri.parse(uri), toRange(range), newText);
  return edit;
}

module.exports = {
  fromPosition,
  toCompletion,
  toDiagnostic,
  toHighlight,
  toHint,
  toHover,
  toLocation,
  toRange,
  toSymbol,
  toWorkspaceEdit,
};
