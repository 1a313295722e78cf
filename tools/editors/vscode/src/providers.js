// Passes VS Code's questions about assembly on to the language server.
"use strict";

const { languages } = require("vscode");
const convert = require("./convert");
const { SELECTOR } = require("./language");

/** @typedef {(result: Json) => Code.Value} Converter */

/**
 * @param {Converter} each
 * @returns {Converter}
 */
function listOf(each) {
  return (list) => list.map(each);
}

/**
 * @param {import("./language").LanguageClient} client
 * @returns {Code.Value[]} to be disposed of
 */
function registerProviders(client) {
  /**
   * Makes a provider's method. VS Code calls it with a document, a place in it, and perhaps more.
   * @param {string} method
   * @param {Converter} convertResult
   * @param {(place: Code.Value, more: Code.Value) => Json} parameters
   * @returns {(document: Code.Document, place: Code.Value, more: Code.Value) => Code.Value}
   */
  const relay =
    (method, convertResult, parameters = at) =>
    async (document, place, more) => {
      const result = await client.ask(`textDocument/${method}`, document, parameters(place, more));
      return result && convertResult(result);
    };
  const at = (/** @type {Code.Position} */ place) => ({ position: convert.fromPosition(place) });
  const locations = listOf(convert.toLocation);
  const completions = listOf(convert.toCompletion);

  return [
    languages.registerDefinitionProvider(SELECTOR, {
      provideDefinition: relay("definition", locations),
    }),
    languages.registerReferenceProvider(SELECTOR, {
      provideReferences: relay("references", locations, (place, context) => ({
        ...at(place),
        context,
      })),
    }),
    languages.registerDocumentHighlightProvider(SELECTOR, {
      provideDocumentHighlights: relay("documentHighlight", listOf(convert.toHighlight)),
    }),
    languages.registerRenameProvider(SELECTOR, {
      prepareRename: relay("prepareRename", convert.toRange),
      provideRenameEdits: relay("rename", convert.toWorkspaceEdit, (place, newName) => ({
        ...at(place),
        newName,
      })),
    }),
    languages.registerHoverProvider(SELECTOR, { provideHover: relay("hover", convert.toHover) }),
    languages.registerCompletionItemProvider(
      SELECTOR,
      { provideCompletionItems: relay("completion", ({ items }) => completions(items)) },
      ...'.%"',
    ),
    languages.registerDocumentSymbolProvider(SELECTOR, {
      provideDocumentSymbols: relay("documentSymbol", listOf(convert.toSymbol), () => ({})),
    }),
    languages.registerInlayHintsProvider(SELECTOR, {
      onDidChangeInlayHints: client.hintsChanged.event,
      provideInlayHints: relay("inlayHint", listOf(convert.toHint), ({ start, end }) => ({
        range: { start: convert.fromPosition(start), end: convert.fromPosition(end) },
      })),
    }),
  ];
}

module.exports = { registerProviders };
