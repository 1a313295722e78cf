// Starts `epu dap`, and fills in a launch when the user has written none.
"use strict";

const path = require("node:path");
const vscode = require("vscode");
const { goldenArguments } = require("./golden");
const { epuPath } = require("./program");

/** @typedef {import("./language").LanguageClient} LanguageClient */

/**
 * @param {LanguageClient} client
 * @returns {Promise<Launch | undefined>} for the kernel in the active editor
 */
async function launchOfEditor(client) {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const document = (activeTextEditor ?? visibleTextEditors[0])?.document;
  if (document?.uri.scheme !== "file" || !["epu", "c", "cpp"].includes(document.languageId)) {
    vscode.window.showInformationMessage("Open a saved kernel first, in assembly, C or C++.");
    return undefined;
  }
  const program = (await client.ask("epu/root", document)) ?? document.fileName;
  return {
    type: "epu",
    request: "launch",
    name: path.basename(program),
    program,
    args: [...goldenArguments(program), "--keep-inputs"],
    makeUpInputs: true,
    stopAtEnd: true,
  };
}

/**
 * @param {LanguageClient} client
 * @param {Launch} launch which is empty if there is no launch.json
 */
async function completeLaunch(client, launch) {
  if (launch.program) return launch;
  const made = await launchOfEditor(client);
  // Unoptimised C keeps all of its variables.
  if (/\.(c|cc|cpp|cxx)$/.test(made?.program ?? "") && !launch.noDebug) made?.args?.push("-O0");
  return made && { ...made, ...launch };
}

/**
 * @param {Code.Folder} folder
 * @param {Launch} launch
 * @returns {Launch}
 */
function resolvePaths(folder, launch) {
  const top = folder?.uri.fsPath ?? "";
  const cwd = launch.cwd && path.resolve(top, launch.cwd);
  const program = path.resolve(cwd || top, launch.program);
  return { ...launch, program, cwd: cwd || path.dirname(program) };
}

/**
 * @param {LanguageClient} client
 * @returns {Code.Value[]} to be disposed of
 */
function registerDebugging(client) {
  return [
    vscode.debug.registerDebugConfigurationProvider("epu", {
      resolveDebugConfiguration: (/** @type {Code.Folder} */ _, /** @type {Launch} */ launch) =>
        completeLaunch(client, launch),
      resolveDebugConfigurationWithSubstitutedVariables: resolvePaths,
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory("epu", {
      createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(epuPath(), ["dap"]),
    }),
  ];
}

module.exports = { launchOfEditor, registerDebugging };
