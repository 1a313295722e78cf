// JSON-RPC with a child process, in the framing of the Language Server Protocol.
"use strict";

const { spawn } = require("node:child_process");

/**
 * @typedef {object} Listener
 * @property {(method: string, parameters: Json) => void} onMessage for notices and requests
 * @property {(text: string) => void} onLog
 * @property {(error?: Error) => void} onEnd with an error if it could not be started
 */

class Connection {
  #process;
  #listener;
  #bytes = Buffer.alloc(0);
  #lastId = 0;
  #hasEnded = false;
  /** @type {Map<number, {resolve(result: Json): void, reject(error: Error): void}>} */
  #waiting = new Map();

  /**
   * @param {string} program
   * @param {string | undefined} folder
   * @param {Listener} listener
   */
  constructor(program, folder, listener) {
    this.#listener = listener;
    this.#process = spawn(program, ["lsp"], { cwd: folder });
    this.#process.stdout.on("data", (/** @type {Uint8Array} */ bytes) => this.#read(bytes));
    this.#process.stderr.on("data", (/** @type {Uint8Array} */ text) => listener.onLog(`${text}`));
    this.#process.stdin.on("error", () => {}); // its end is reported below
    this.#process.on("error", (/** @type {Error} */ error) => this.#end(error));
    this.#process.on("close", () => this.#end());
  }

  /**
   * @param {string} method
   * @param {Json} [params]
   * @returns {Promise<Json>} null if the server has ended
   */
  request(method, params) {
    if (this.#hasEnded) return Promise.resolve(null);
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  /**
   * @param {string} method
   * @param {Json} [params]
   */
  notify(method, params) {
    this.#send({ method, params });
  }

  close() {
    this.#listener = { onMessage() {}, onLog() {}, onEnd() {} };
    this.#send({ id: ++this.#lastId, method: "shutdown" });
    this.notify("exit");
    this.#process.stdin.end();
  }

  /** @param {Json} message */
  #send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.#process.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  /** @param {Uint8Array} more */
  #read(more) {
    this.#bytes = Buffer.concat([this.#bytes, more]);
    for (let blank; (blank = this.#bytes.indexOf("\r\n\r\n")) >= 0; ) {
      const start = blank + 4;
      const end = start + Number(/\d+/.exec(this.#bytes.toString("latin1", 0, blank)));
      if (end > this.#bytes.length) return;
      const body = this.#bytes.toString("utf8", start, end);
      this.#bytes = this.#bytes.subarray(end);
      this.#receive(JSON.parse(body));
    }
  }

  /** @param {Json} message */
  #receive({ id, method, params, result, error }) {
    if (method) {
      this.#listener.onMessage(method, params);
      if (id !== undefined) this.#send({ id, result: null });
      return;
    }
    const waiter = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (!error) waiter?.resolve(result);
    else if (waiter) waiter.reject(new Error(error.message));
    else this.#listener.onLog(`${error.message}\n`);
  }

  /** @param {Error} [error] */
  #end(error) {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    for (const waiter of this.#waiting.values()) waiter.resolve(null);
    this.#listener.onEnd(error);
  }
}

module.exports = { Connection };
