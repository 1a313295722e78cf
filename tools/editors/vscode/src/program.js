// Finds the `epu` program.
"use strict";

const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

/** @returns {string | undefined} */
function workspacePath() {
  return vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
}

/** @returns {string} a path, or a name to look for on PATH */
function epuPath() {
  const given = vscode.workspace.getConfiguration("epu").get("path") || "epu";
  if (!given.includes("/")) return given;
  return path.resolve(workspacePath() ?? "", given.replace(/^~(?=\/)/, os.homedir()));
}

/** @param {Error} error from starting it */
async function reportMissing(error) {
  const text = `Cannot run ${epuPath()}: ${error.message}. Put epu on PATH, or set epu.path.`;
  if (await vscode.window.showErrorMessage(text, "Open Settings"))
    vscode.commands.executeCommand("workbench.action.openSettings", "epu.path");
}

module.exports = { epuPath, reportMissing, workspacePath };
