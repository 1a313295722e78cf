// Takes a kernel's arguments from the first case of its golden test, so that F5 needs no set-up.
"use strict";

const fs = require("node:fs");

/**
 * @param {string} file
 * @returns {string} empty if it cannot be read
 */
function readText(file) {
  try {
    return fs.readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/**
 * @param {string} line
 * @returns {string[]} without their quotes, up to any comment
 */
function splitWords(line) {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\[.*?\](?=\s+[\w.]+=|\s*$|\s+#)|[^\s"'])+/g) ?? [];
  const comment = words.findIndex((word) => word.startsWith("#"));
  return words
    .slice(0, comment < 0 ? undefined : comment)
    .map((word) => word.replace(/(["'])(.*?)\1/g, "$2"));
}

/**
 * @param {string} program
 * @returns {string[][]} the directives that come before the second case
 */
function firstCase(program) {
  const own = Array.from(readText(program).matchAll(/(?:;|\/\/)!(.*)/g), (match) => match[1]);
  const beside = readText(program.replace(/\.\w+$/, ".test")).split(/\r?\n/);
  const directives = (own.length ? own : beside).map(splitWords);
  const second = directives.filter(([name]) => name === "case")[1];
  return second ? directives.slice(0, directives.indexOf(second)) : directives;
}

/**
 * @param {string} program
 * @returns {string[]} words for `epu run`, from the program's folder
 */
function goldenArguments(program) {
  /** @type {Map<string, string>} a case may set a name anew */
  const values = new Map();
  const options = [];
  for (const [name, ...words] of firstCase(program)) {
    if (name === "set") for (const word of words) values.set(word.split("=")[0], word);
    const drivesDebugger = words.some((word) => /^(-ex|-x|--batch)/.test(word));
    if (name === "options" && !drivesDebugger) options.push(...words);
  }
  return [...values.values(), ...options];
}

module.exports = { goldenArguments };
