// The extension's entry. It needs nothing from npm: all that it knows comes from the `epu` program.
"use strict";

const vscode = require("vscode");
const { configureClangd } = require("./clangd");
const { registerDebugging } = require("./debugging");
const { LanguageClient } = require("./language");
const { MachineView } = require("./machine");
const { Profiles } = require("./profiles");
const { registerProviders } = require("./providers");

/** @param {Code.Context} context */
function activate(context) {
  const client = new LanguageClient();
  const machine = new MachineView(context);
  const profiles = new Profiles(context, client);
  const commands = {
    "epu.showMachine": () => machine.open(),
    "epu.showVariable": (/** @type {Json} */ picked) => machine.showVariable(picked.variable),
    "epu.profile": () => profiles.run(),
    "epu.loadProfile": () => profiles.pick(),
    "epu.hideProfile": () => profiles.hide(),
    "epu.configureClangd": configureClangd,
    "epu.restart": () => client.restart(),
  };
  context.subscriptions.push(
    client,
    machine,
    profiles,
    ...registerProviders(client),
    ...registerDebugging(client),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(name, run)),
  );
}

module.exports = { activate };
