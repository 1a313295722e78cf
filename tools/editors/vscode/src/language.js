// Runs `epu lsp`, keeps it told of the open documents, and shows its diagnostics.
"use strict";

const process = require("node:process");
const vscode = require("vscode");
const { Connection } = require("./connection");
const { epuPath, reportMissing, workspacePath } = require("./program");
const { toDiagnostic } = require("./convert");

const MOST_RESTARTS = 5;
const SELECTOR = ["file", "untitled"].map((scheme) => ({ language: "epu", scheme }));

/** @returns {{flags: string[]}} */
function settings() {
  return { flags: vscode.workspace.getConfiguration("epu").get("flags") };
}

/** @param {Code.Document} document */
function identify(document) {
  return { uri: document.uri.toString(), version: document.version };
}

class LanguageClient {
  /** @type {Connection | undefined} */
  #connection;
  #restarts = 0;
  /** @type {Set<Code.Document>} */
  #open = new Set();
  #diagnostics = vscode.languages.createDiagnosticCollection("epu");
  #log = vscode.window.createOutputChannel("EPU");
  #subscriptions;
  hintsChanged = new vscode.EventEmitter();

  constructor() {
    const { workspace } = vscode;
    const watcher = workspace.createFileSystemWatcher("**/{*.s,*.inc,epu_flags.txt}");
    const noteFile = (/** @type {number} */ type) => (/** @type {Code.Value} */ uri) =>
      this.#connection?.notify("workspace/didChangeWatchedFiles", {
        changes: [{ uri: uri.toString(), type }],
      });
    this.#subscriptions = [
      this.#diagnostics,
      this.#log,
      watcher,
      watcher.onDidCreate(noteFile(1)),
      watcher.onDidChange(noteFile(2)),
      watcher.onDidDelete(noteFile(3)),
      workspace.onDidOpenTextDocument(this.#noteOpen, this),
      workspace.onDidChangeTextDocument(this.#noteChange, this),
      workspace.onDidSaveTextDocument(this.#noteSave, this),
      workspace.onDidCloseTextDocument(this.#noteClose, this),
      workspace.onDidChangeWorkspaceFolders(this.restart, this),
      workspace.onDidChangeConfiguration((/** @type {Code.Value} */ change) => {
        if (change.affectsConfiguration("epu")) this.restart();
      }),
    ];
    this.restart();
  }

  dispose() {
    this.#connection?.close();
    vscode.Disposable.from(...this.#subscriptions).dispose();
  }

  restart() {
    this.#restarts = 0;
    this.#reset();
  }

  /**
   * @param {string} method
   * @param {Code.Document} document
   * @param {Json} [more]
   * @returns {Promise<Json>} null if the server does not have the document
   */
  async ask(method, document, more) {
    if (!this.#connection || !this.#open.has(document)) return null;
    return this.#connection.request(method, { textDocument: identify(document), ...more });
  }

  // The server starts with the first document.
  #reset() {
    this.#connection?.close();
    this.#connection = undefined;
    this.#open.clear();
    this.#diagnostics.clear();
    vscode.workspace.textDocuments.forEach(this.#noteOpen, this);
  }

  // The server takes messages in order, so nothing waits for the answer to `initialize`.
  #connect() {
    const connection = new Connection(epuPath(), workspacePath(), {
      onMessage: (method, parameters) => this.#receive(method, parameters),
      onLog: (text) => this.#log.append(text),
      onEnd: (error) => this.#noteEnd(error),
    });
    connection.request("initialize", {
      processId: process.pid,
      rootUri: null,
      workspaceFolders: vscode.workspace.workspaceFolders?.map(
        (/** @type {Code.Folder} */ { uri, name }) => ({ uri: uri.toString(), name }),
      ),
      initializationOptions: settings(),
      capabilities: {
        textDocument: { documentSymbol: { hierarchicalDocumentSymbolSupport: true } },
        workspace: { inlayHint: { refreshSupport: true } },
      },
    });
    connection.notify("initialized", {});
    return connection;
  }

  /** @param {Error} [error] */
  #noteEnd(error) {
    if (error) reportMissing(error);
    else if (this.#restarts++ < MOST_RESTARTS) this.#reset();
    else vscode.window.showErrorMessage("epu lsp keeps ending. See the output channel EPU.");
  }

  /**
   * @param {string} method
   * @param {Json} parameters
   */
  #receive(method, parameters) {
    if (method === "textDocument/publishDiagnostics")
      this.#diagnostics.set(
        vscode.Uri.parse(parameters.uri),
        parameters.diagnostics.map(toDiagnostic),
      );
    else if (method === "workspace/inlayHint/refresh") this.hintsChanged.fire();
  }

  /** @param {Code.Document} document */
  #noteOpen(document) {
    if (!vscode.languages.match(SELECTOR, document)) return;
    this.#open.add(document);
    this.#connection ??= this.#connect();
    this.#connection.notify("textDocument/didOpen", {
      textDocument: { ...identify(document), languageId: "epu", text: document.getText() },
    });
  }

  /** @param {{document: Code.Document, contentChanges: unknown[]}} event */
  #noteChange({ document, contentChanges }) {
    if (this.#open.has(document) && contentChanges.length)
      this.#connection?.notify("textDocument/didChange", {
        textDocument: identify(document),
        contentChanges: [{ text: document.getText() }],
      });
  }

  /** @param {Code.Document} document */
  #noteSave(document) {
    if (this.#open.has(document))
      this.#connection?.notify("textDocument/didSave", { textDocument: identify(document) });
  }

  /** @param {Code.Document} document */
  #noteClose(document) {
    if (this.#open.delete(document))
      this.#connection?.notify("textDocument/didClose", { textDocument: identify(document) });
  }
}

module.exports = { LanguageClient, SELECTOR };
