// The view of the machine beside the source. This side asks the debug adapter for the grid and the
// picture at each stop, and ../view/ draws them.
"use strict";

const fs = require("node:fs");
const vscode = require("vscode");

const NO_NAMES = { grids: [], pictures: [] };
const NO_CHOICE = { grid: "", picture: "", width: 0 };
const LAYOUT = { orientation: 0, groups: [{ size: 0.68 }, { size: 0.32 }] };

class MachineView {
  #folder;
  #subscriptions;
  /** @type {Code.Value} */
  #panel;
  /** @type {{session: Code.Session, frameId: number} | undefined} while a kernel is stopped */
  #stop;
  /** @type {Choice} where a text is empty, the first name on offer is shown */
  #choice = { ...NO_CHOICE };
  #program = ""; // that the choice was made for
  #drawings = 0;

  /** @param {Code.Context} context */
  constructor(context) {
    this.#folder = vscode.Uri.joinPath(context.extensionUri, "view");
    this.#subscriptions = [
      vscode.debug.registerDebugAdapterTrackerFactory("epu", {
        createDebugAdapterTracker: (/** @type {Code.Session} */ session) => this.#track(session),
      }),
      vscode.debug.onDidChangeActiveStackItem((/** @type {Code.Value} */ item) => {
        if (item?.session.type === "epu" && item.frameId) this.#look(item.session, item.frameId);
      }),
    ];
  }

  dispose() {
    this.#panel?.dispose();
    vscode.Disposable.from(...this.#subscriptions).dispose();
  }

  open() {
    if (this.#panel) {
      this.#panel.reveal(undefined, true);
      return;
    }
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const options = { enableScripts: true, localResourceRoots: [this.#folder] };
    const isFirstSplit = vscode.window.tabGroups.all.length === 1;
    this.#panel = vscode.window.createWebviewPanel("epu.machine", "EPU", place, options);
    if (isFirstSplit) vscode.commands.executeCommand("vscode.setEditorLayout", LAYOUT);
    const { webview } = this.#panel;
    webview.html = fs
      .readFileSync(vscode.Uri.joinPath(this.#folder, "view.html").fsPath, "utf8")
      .replaceAll("{source}", webview.cspSource)
      .replaceAll("{folder}", webview.asWebviewUri(this.#folder));
    webview.onDidReceiveMessage((/** @type {Partial<Choice>} */ choice) => this.#choose(choice));
    this.#panel.onDidDispose(() => (this.#panel = undefined));
  }

  /** @param {{evaluateName?: string, name: string}} variable from the tree of variables */
  async showVariable({ evaluateName, name }) {
    const expression = evaluateName ?? name;
    const grid = await this.#ask("epu/grid", { expression });
    const picture = await this.#ask("epu/picture", { expression });
    const isMemory =
      typeof picture !== "string" &&
      (typeof grid === "string" || picture.width * picture.height > 1);
    this.open();
    this.#choose(isMemory ? { picture: expression, width: 0 } : { grid: expression });
  }

  /** @param {Code.Session} session */
  #track(session) {
    let isFirstStop = true;
    if (session.configuration.program !== this.#program) this.#choice = { ...NO_CHOICE };
    this.#program = session.configuration.program;
    const onDidSendMessage = async (/** @type {Json} */ { event, body }) => {
      if (event === "invalidated") this.#draw();
      if (event !== "stopped") return;
      if (isFirstStop && vscode.workspace.getConfiguration("epu").get("showMachine")) this.open();
      isFirstStop = false;
      this.#look(session, body.threadId); // which is also the id of its innermost frame
    };
    const onWillStopSession = () => {
      if (this.#stop?.session === session) this.#stop = undefined;
    };
    return { onDidSendMessage, onWillStopSession };
  }

  /**
   * @param {Code.Session} session
   * @param {number} frameId
   */
  #look(session, frameId) {
    this.#stop = { session, frameId };
    this.#draw();
  }

  /** @param {Partial<Choice>} choice */
  #choose(choice) {
    Object.assign(this.#choice, choice);
    this.#draw();
  }

  /**
   * @param {string} command
   * @param {Json} more
   * @returns {Promise<Json>} the answer, or a string that says why there is none
   */
  async #ask(command, more) {
    if (!this.#stop) return "No kernel is stopped. Press F5 in one.";
    const { session, frameId } = this.#stop;
    try {
      return await session.customRequest(command, { frameId, ...more });
    } catch (error) {
      return error instanceof Error ? error.message : `${error}`;
    }
  }

  async #draw() {
    if (!this.#panel) return;
    const drawing = ++this.#drawings;
    const views = await this.#ask("epu/views", {});
    const names = typeof views === "string" ? NO_NAMES : views;
    const choice = {
      grid: this.#choice.grid || (names.grids[0] ?? "%pe"),
      picture: this.#choice.picture || (names.pictures[0] ?? "ocm.u8[0]@4096"),
      width: this.#choice.width,
    };
    const [grid, picture] = await Promise.all([
      this.#ask("epu/grid", { expression: choice.grid }),
      this.#ask("epu/picture", { expression: choice.picture, width: choice.width }),
    ]);
    /** @type {Scene} */
    const scene = { choice, names, grid, picture };
    if (drawing === this.#drawings) this.#panel?.webview.postMessage(scene);
  }
}

module.exports = { MachineView };
