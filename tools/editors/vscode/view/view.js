// Draws the PE grid as a heat map and a tensor as a picture, from the scenes that
// ../src/machine.js sends, and sends back what the user chooses.
"use strict";

const extension = acquireVsCodeApi();

// From dark to light, so that it also reads without colour vision.
const RAMP = [
  [36, 28, 92],
  [40, 104, 150],
  [52, 172, 132],
  [248, 228, 84],
];
const LARGEST_NUMBERED_SIDE = 16;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputOf(id) {
  return /** @type {HTMLInputElement} */ (byId(`${id}-choice`));
}

/**
 * @param {string} tag
 * @param {object} properties
 */
function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * @param {Iterable<number | null>} values
 * @returns {[number, number]} the least and the greatest finite one
 */
function extremes(values) {
  let least = Infinity;
  let greatest = -Infinity;
  for (const value of values) {
    if (value === null || !Number.isFinite(value)) continue;
    least = Math.min(least, value);
    greatest = Math.max(greatest, value);
  }
  return least <= greatest ? [least, greatest] : [0, 0];
}

/** @param {number} heat from 0 to 1 */
function colourOf(heat) {
  const along = heat * (RAMP.length - 1);
  const from = Math.min(Math.floor(along), RAMP.length - 2);
  const mixed = RAMP[from].map((part, i) => part + (RAMP[from + 1][i] - part) * (along - from));
  return `rgb(${mixed.map(Math.round)})`;
}

/** @param {string[]} colours */
function makeRamp(colours) {
  const ramp = make("span", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${colours})`;
  return ramp;
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
function makeText(text) {
  return make("span", { textContent: text });
}

// ---- The grid

/** @param {Grid | string} grid */
function drawGrid(grid) {
  const area = byId("cells");
  if (typeof grid === "string") {
    area.replaceChildren();
    byId("grid-legend").textContent = grid;
    return;
  }
  const { side, cells } = grid;
  const on = cells.filter((cell) => cell.on);
  const counted = on.length ? on : cells;
  const [least, greatest] = extremes(counted.map((cell) => cell.value));
  const elements = cells.map(({ value, text, on }, pe) => {
    const place = `PE ${pe} (row ${Math.floor(pe / side)}, column ${pe % side})`;
    const element = make("div", {
      textContent: side <= LARGEST_NUMBERED_SIDE ? text : "",
      title: `${place}: ${text}${on ? "" : ", off"}`,
      className: on ? "" : "off",
    });
    if (value === null) return element;
    const heat = Math.min(Math.max((value - least) / (greatest - least || 1), 0), 1);
    element.style.background = colourOf(heat);
    element.style.color = heat > 0.5 ? "black" : "white";
    return element;
  });
  area.style.setProperty("--side", `${side}`);
  area.style.setProperty("--characters", `${extremes(cells.map((cell) => cell.text.length))[1]}`);
  area.replaceChildren(...elements);
  const label = (/** @type {number} */ value) =>
    makeText(counted.find((cell) => cell.value === value)?.text ?? "?");
  byId("grid-legend").replaceChildren(
    label(least),
    makeRamp(RAMP.map((colour) => `rgb(${colour})`)),
    label(greatest),
    makeText(`· ${on.length} of ${cells.length} PEs on`),
  );
}

// ---- The picture

/** @param {number} value */
function shorten(value) {
  return `${Number(value.toPrecision(7))}`;
}

/**
 * Bytes keep their brightness, and any other type is stretched from black to white.
 * @param {Picture} picture
 * @param {Float32Array} values
 * @returns {[number, number]}
 */
function rangeOf(picture, values) {
  return picture.type.startsWith("u8") ? [0, 255] : extremes(values);
}

/**
 * @param {Picture} picture
 * @param {Float32Array} values
 */
function toImage(picture, values) {
  const { width, height, channels } = picture;
  const [least, greatest] = rangeOf(picture, values);
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let channel = 0; channel < 3; channel++) {
      const value = values[pixel * channels + (channel % channels)];
      image.data[4 * pixel + channel] = (255 * (value - least)) / (greatest - least || 1);
    }
    image.data[4 * pixel + 3] = Number.isNaN(values[pixel * channels]) ? 0 : 255;
  }
  return image;
}

/**
 * @param {Picture} picture
 * @param {Float32Array} values
 * @param {MouseEvent} event
 */
function describePixel({ width, height, channels, steps }, values, { offsetX, offsetY }) {
  const { clientWidth, clientHeight } = byId("canvas");
  const scale = Math.min(clientWidth / width, clientHeight / height);
  const [x, y] = [Math.floor(offsetX / scale), Math.floor(offsetY / scale)];
  if (x < 0 || x >= width || y < 0 || y >= height) return "";
  const first = (y * width + x) * channels;
  const pixel = Array.from(values.subarray(first, first + channels), shorten).join(", ");
  return `· [${y * steps[0]}, ${x * steps[1]}] = ${pixel}`;
}

/** @param {Picture | string} picture */
function drawPicture(picture) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
  canvas.hidden = typeof picture === "string";
  if (typeof picture === "string") {
    byId("picture-legend").textContent = picture;
    return;
  }
  const bytes = Uint8Array.from(atob(picture.data), (character) => character.charCodeAt(0));
  const values = new Float32Array(bytes.buffer);
  const [least, greatest] = rangeOf(picture, values).map(shorten).map(makeText);
  const pointed = makeText("");
  canvas.width = picture.width;
  canvas.height = picture.height;
  canvas.getContext("2d")?.putImageData(toImage(picture, values), 0, 0);
  canvas.onmousemove = (event) => (pointed.textContent = describePixel(picture, values, event));
  const isThinned = picture.steps.some((step) => step > 1);
  const note = makeText(`· ${picture.type}${isThinned ? ", thinned out" : ""}`);
  const ramp = makeRamp(["black", "white"]);
  byId("picture-legend").replaceChildren(least, ramp, greatest, note, pointed);
}

// ---- Choices

/**
 * @param {"grid" | "picture"} part
 * @param {string} chosen
 * @param {string[]} names
 */
function drawChoice(part, chosen, names) {
  if (document.activeElement !== inputOf(part) || !document.hasFocus())
    inputOf(part).value = chosen;
  const buttons = names.map((name) =>
    make("button", {
      textContent: name,
      ariaPressed: `${name === chosen}`,
      onclick: () => extension.postMessage({ [part]: name }),
    }),
  );
  byId(`${part}-names`).replaceChildren(...buttons);
}

for (const part of ["grid", "picture"])
  inputOf(part).onchange = () => extension.postMessage({ [part]: inputOf(part).value.trim() });
inputOf("width").onchange = () =>
  extension.postMessage({ width: Math.round(Number(inputOf("width").value)) });

window.addEventListener("message", (/** @type {MessageEvent<Scene>} */ { data: scene }) => {
  drawChoice("grid", scene.choice.grid, scene.names.grids);
  drawChoice("picture", scene.choice.picture, scene.names.pictures);
  inputOf("width").value = `${scene.choice.width || ""}`;
  drawGrid(scene.grid);
  drawPicture(scene.picture);
});

// The page is loaded anew each time that it is shown.
extension.postMessage({});
