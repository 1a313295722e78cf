// Writes the .clangd file with which clangd reads the workspace's C kernels as the compiler does.
"use strict";

const { execFile } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { epuPath, reportMissing, workspacePath } = require("./program");

/**
 * @param {string} folder
 * @returns {Promise<string[]>} the paths from there of those that include a header of the device
 */
async function findKernels(folder) {
  const pattern = new vscode.RelativePattern(folder, "**/*.{c,h,cc,cpp,cxx,hpp}");
  /** @type {{fsPath: string}[]} */
  const files = await vscode.workspace.findFiles(pattern);
  return files
    .filter(({ fsPath }) => /#\s*include\s*<epu\//.test(fs.readFileSync(fsPath, "latin1")))
    .map(({ fsPath }) => `./${path.relative(folder, fsPath)}`)
    .sort();
}

// A file of the user's own is not overwritten: the settings are then shown, to be pasted into it.
async function configureClangd() {
  const folder = workspacePath();
  const kernels = folder ? await findKernels(folder) : [];
  if (!kernels.length) {
    vscode.window.showInformationMessage("No file in this folder includes <epu/kernel.h>.");
    return;
  }
  const file = path.join(folder, ".clangd");
  const words = ["lsp", "--clangd", ...kernels];
  const result = await promisify(execFile)(epuPath(), words).catch(reportMissing);
  if (!result) return;
  const [heading] = result.stdout.split("\n");
  const isOurs = !fs.existsSync(file) || fs.readFileSync(file, "utf8").startsWith(heading);
  if (isOurs) fs.writeFileSync(file, result.stdout);
  else vscode.window.showWarningMessage(`${file} is your own, so add these settings to it.`);
  const shown = isOurs ? file : { language: "yaml", content: result.stdout };
  vscode.window.showTextDocument(await vscode.workspace.openTextDocument(shown));
}

module.exports = { configureClangd };
