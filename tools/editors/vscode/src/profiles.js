// The last profile's cycles, in a column before the lines. A profile is what --profile-json wrote:
// for the command here, for any launch with that option, or to a *profile.json in the workspace.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { launchOfEditor } = require("./debugging");

const OPTION = "--profile-json";
const COLUMN_CHARACTERS = 15;

/**
 * @param {Launch} launch
 * @returns {string | undefined}
 */
function profileWrittenBy({ args = [], cwd }) {
  const at = args.findIndex((word) => word.split("=")[0] === OPTION);
  const file = at < 0 ? undefined : args[at].slice(OPTION.length + 1) || args[at + 1];
  return file && path.resolve(cwd ?? "", file);
}

/**
 * @param {string} file
 * @returns {string} its real path, if it has one
 */
function realPath(file) {
  return fs.existsSync(file) ? fs.realpathSync(file) : file;
}

/** @param {ProfiledLine} line */
function describeLine({ cycles, called_cycles: called, issued, stall }) {
  const stalls = Object.entries(stall)
    .filter(([, count]) => count)
    .sort((a, b) => b[1] - a[1]);
  return [
    cycles ? `${cycles.toLocaleString()} cycles, for ${issued.toLocaleString()} instructions` : "",
    ...stalls.map(([cause, count]) => `${count.toLocaleString()} of them stalled: ${cause}`),
    called ? `${called.toLocaleString()} cycles in what it calls` : "",
  ]
    .filter(Boolean)
    .join("  \n");
}

/**
 * @param {number} index of the line, from 0
 * @param {ProfiledLine | undefined} line
 * @param {number} total
 */
function decorateLine(index, line, total) {
  const cycles = line ? line.cycles + line.called_cycles : 0;
  const share = total ? cycles / total : 0;
  const count = cycles.toLocaleString("en", cycles >= 1e6 ? { notation: "compact" } : {});
  const text = cycles ? `${count} ${(100 * share).toFixed(1).padStart(5)}%` : "";
  const before = {
    contentText: text.padStart(COLUMN_CHARACTERS).replaceAll(" ", "\u00a0"),
    backgroundColor: `rgba(240, 110, 20, ${(0.75 * Math.sqrt(share)).toFixed(2)})`,
  };
  const hoverMessage = line && describeLine(line);
  return { range: new vscode.Range(index, 0, index, 0), hoverMessage, renderOptions: { before } };
}

class Profiles {
  #client;
  #storage;
  #subscriptions;
  #total = 0;
  /** @type {Map<string, ProfiledLine[]>} by real path */
  #files = new Map();
  #column = vscode.window.createTextEditorDecorationType({
    before: { color: new vscode.ThemeColor("editor.foreground"), margin: "0 1.5em 0 0" },
  });
  #status = vscode.window.createStatusBarItem("epu.profile", vscode.StatusBarAlignment.Left);

  /**
   * @param {Code.Context} context
   * @param {import("./language").LanguageClient} client
   */
  constructor(context, client) {
    this.#client = client;
    this.#storage = (context.storageUri ?? context.globalStorageUri).fsPath;
    this.#status.command = "epu.hideProfile";
    const watcher = vscode.workspace.createFileSystemWatcher("**/*profile.json");
    const loadQuietly = (/** @type {Code.Value} */ uri) => this.#load(uri.fsPath);
    this.#subscriptions = [
      this.#column,
      this.#status,
      watcher,
      watcher.onDidCreate(loadQuietly),
      watcher.onDidChange(loadQuietly),
      vscode.window.onDidChangeVisibleTextEditors(this.#show, this),
      vscode.workspace.onDidChangeTextDocument(this.#noteChange, this),
      vscode.debug.onDidTerminateDebugSession((/** @type {Code.Session} */ session) => {
        const file = session.type === "epu" && profileWrittenBy(session.configuration);
        if (file) this.#load(file);
      }),
    ];
  }

  dispose() {
    vscode.Disposable.from(...this.#subscriptions).dispose();
  }

  // It runs as the first launch in launch.json that fits would, or else as F5 does.
  async run() {
    const made = await launchOfEditor(this.#client);
    if (!made) return;
    const uri = vscode.Uri.file(made.program);
    const folder = vscode.workspace.getWorkspaceFolder(uri);
    /** @type {Launch[]} */
    const written = vscode.workspace.getConfiguration("launch", uri).get("configurations") ?? [];
    const fits = (/** @type {Launch} */ { type, program = "" }) =>
      type === "epu" && [made.name, "${file}"].includes(path.basename(program));
    const launch = written.find(fits) ?? made;
    const file = path.join(this.#storage, "last.json");
    fs.mkdirSync(this.#storage, { recursive: true });
    fs.rmSync(file, { force: true });
    const optimised = (launch.args ?? []).filter((word) => word !== "-O0");
    const args = [`${OPTION}=${file}`, "--profile", ...optimised];
    const mode = { noDebug: true };
    await vscode.debug.startDebugging(folder, { ...launch, args, ...mode }, mode);
  }

  async pick() {
    const [uri] = (await vscode.window.showOpenDialog({ filters: { Profiles: ["json"] } })) ?? [];
    if (uri && !this.#load(uri.fsPath))
      vscode.window.showErrorMessage(`${uri.fsPath} was not written by ${OPTION}.`);
  }

  hide() {
    this.#files.clear();
    this.#status.hide();
    this.#show();
  }

  /**
   * A source that is newer than the profile is left out, since its lines may have moved.
   * @param {string} file
   * @returns {boolean} false if it is not a profile
   */
  #load(file) {
    try {
      /** @type {Profile} */
      const profile = JSON.parse(fs.readFileSync(file, "utf8"));
      const written = fs.statSync(file).mtimeMs;
      const isCurrent = (/** @type {string | null} */ source) =>
        source && fs.statSync(source, { throwIfNoEntry: false })?.mtimeMs <= written;
      const sources = profile.files.filter((each) => isCurrent(each.path));
      const limit = profile.limit ? `, limited by ${profile.limit.label}` : "";
      this.#status.text = `$(flame) ${profile.cycles.toLocaleString()} cycles${limit}`;
      const advice = profile.limit?.advice ?? [];
      this.#status.tooltip = [...advice, "Click to hide the profile."].join("\n");
      this.#total = profile.line_cycles;
      this.#files = new Map(sources.map((each) => [realPath(each.path ?? ""), each.lines]));
    } catch {
      return false;
    }
    this.#status.show();
    this.#show();
    return true;
  }

  #show() {
    for (const editor of vscode.window.visibleTextEditors) {
      const lines = this.#files.get(realPath(editor.document.fileName));
      const byNumber = new Map(lines?.map((each) => [each.line, each]));
      const length = lines ? editor.document.lineCount : 0;
      const decorations = Array.from({ length }, (_, index) =>
        decorateLine(index, byNumber.get(index + 1), this.#total),
      );
      editor.setDecorations(this.#column, decorations);
    }
  }

  /**
   * The figures stay while lines are only changed, and go when any are added or removed.
   * @param {{document: Code.Document, contentChanges: Code.Value[]}} event
   */
  #noteChange({ document, contentChanges }) {
    const movesLines = contentChanges.some(
      ({ range, text }) => !range.isSingleLine || text.includes("\n"),
    );
    if (movesLines && this.#files.delete(realPath(document.fileName))) this.#show();
  }
}

module.exports = { Profiles };
