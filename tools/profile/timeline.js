// Draws the report's timeline from the JSON of chart_timeline.c. Each core has a canvas: a stack of
// its activities, a row for each unit's use, and rows of spans. All show one range of cycles.

/**
 * @typedef {[start: number, end: number, count: number, busy: number, bytes: number,
 *            name?: string]} RawSpan
 * @typedef {{name: string, kind: string, spans: RawSpan[]}} Track
 * @typedef {{lanes: (number[] | null)[], tracks: Track[]}} Core
 * @typedef {{start: number, end: number, count: number, busy: number, bytes: number,
 *            name: string}} Span
 * @typedef {{label: string, top: number, height: number, lanes?: number[], kind?: string,
 *            spans?: Span[]}} Row
 * @typedef {{core: Core, rows: Row[], canvas: HTMLCanvasElement}} Chart
 */

const LEFT = 130, RIGHT = 8, STACK_HEIGHT = 56, ROW_HEIGHT = 18, AXIS_HEIGHT = 22;
const MOST_REGION_ROWS = 12, OPEN_CORES = 4, FEWEST_CYCLES = 16;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{cycles: number, step: number, activities: number, labels: string[], cores: Core[]}} */
const data = JSON.parse(element('timeline-data').textContent ?? '');
const timeline = element('timeline'), tip = element('tip');
const allCycles = Math.max(data.cycles, 1);
const view = {start: 0, cycles: allCycles};
/** @type {{from: number, to: number} | null} The cycles that a drag has covered. */
let selection = null;

/** @param {number} number */
const grouped = (number) => Math.round(number).toLocaleString('en-US');
/** @param {string} name @returns {string} A colour of report.css. */
const colour = (name) => getComputedStyle(timeline).getPropertyValue(`--${name}`);
const plotWidth = () => Math.max(timeline.clientWidth - LEFT - RIGHT, 1);
/** @param {number} cycle */
const xOf = (cycle) => LEFT + (cycle - view.start) / view.cycles * plotWidth();
/** @param {number} x */
const cycleAt = (x) => view.start + (x - LEFT) / plotWidth() * view.cycles;

// ---- Rows

/** @param {Track} track @returns {Span[]} */
function spansOf(track) {
    return track.spans.map(([start, end, count, busy, bytes, name = track.name]) =>
        ({start, end, count, busy, bytes, name}));
}

/**
 * Regions that follow one another share a row, as the layers of a model do.
 * @param {Track[]} regions
 * @returns {Span[][]}
 */
function packRegions(regions) {
    /** @type {Span[][][]} */
    const rows = [];
    for (const spans of regions.map(spansOf).sort((a, b) => a[0].start - b[0].start)) {
        const row = rows.find((each) => (each.at(-1)?.at(-1)?.end ?? 0) <= spans[0].start);
        if (row)
            row.push(spans);
        else
            rows.push([spans]);
    }
    return rows.map((row) => row.flat());
}

/** @param {Core} core @param {number} index @returns {Row[]} */
function rowsOf(core, index) {
    const lanes = [...core.lanes.keys()].filter((lane) => core.lanes[lane]);
    const regions = core.tracks.filter((track) => track.kind === 'region');
    const isPacked = regions.length > MOST_REGION_ROWS;
    const rows = [
        {label: `core ${index}`, lanes: lanes.filter((lane) => lane < data.activities)},
        ...lanes.filter((lane) => lane >= data.activities)
            .map((lane) => ({label: data.labels[lane], lanes: [lane]})),
        ...core.tracks.filter((track) => !isPacked || track.kind !== 'region')
            .map((track) => ({label: track.name, kind: track.kind, spans: spansOf(track)})),
        ...(isPacked ? packRegions(regions) : []).map((spans) => (
            {label: spans.every((span) => span.name === spans[0].name) ? spans[0].name : 'regions',
             kind: 'region', spans})),
    ];
    return rows.map((row, i) => ({...row, top: i ? STACK_HEIGHT + (i - 1) * ROW_HEIGHT : 0,
                                  height: (i ? ROW_HEIGHT : STACK_HEIGHT) - 3}));
}

/** @param {Core} core @param {number} lane @param {number} x @returns {number} A percentage. */
function shareAt(core, lane, x) {
    const shares = core.lanes[lane] ?? [];
    const first = Math.floor(cycleAt(x) / data.step);
    const end = Math.min(Math.max(Math.round(cycleAt(x + 1) / data.step), first + 1), shares.length);
    let sum = 0;
    for (let i = first; i < end; i++)
        sum += shares[i];
    return end > first ? sum / (end - first) : 0;
}

// ---- Drawing

/** @param {CanvasRenderingContext2D} pen @param {Core} core @param {Row} row */
function drawLanes(pen, core, row) {
    const width = plotWidth(), stacked = new Array(width).fill(0);
    for (const lane of row.lanes ?? []) {
        pen.fillStyle = colour(`a${lane}`);
        for (let i = 0; i < width; i++) {
            const below = Math.round(stacked[i]);
            stacked[i] = Math.min(stacked[i] + shareAt(core, lane, LEFT + i) / 100 * row.height,
                                  row.height);
            const height = Math.round(stacked[i]) - below;
            pen.fillRect(LEFT + i, row.top + row.height - below - height, 1, height);
        }
    }
}

/**
 * A span is as faint as it is idle, and one narrower than a pixel only tints it.
 * @param {CanvasRenderingContext2D} pen @param {Row} row
 */
function drawSpans(pen, row) {
    const fill = colour(row.kind ?? ''), right = LEFT + plotWidth();
    const scale = plotWidth() / view.cycles;
    for (const span of row.spans ?? []) {
        if (span.end < view.start || span.start > view.start + view.cycles)
            continue;
        const x = Math.max(LEFT + (span.start - view.start) * scale, LEFT);
        const width = Math.min(LEFT + (span.end - view.start) * scale, right) - x;
        pen.fillStyle = fill;
        pen.globalAlpha = Math.max(span.busy / Math.max(span.end - span.start, 1), 0.25);
        pen.fillRect(x, row.top, width > 4 ? width - 1 : Math.max(width, 0.3), row.height);
        pen.globalAlpha = 1;
        if (width > 24 && span.name !== row.label && pen.measureText(span.name).width < width - 8) {
            pen.fillStyle = '#fff';
            pen.fillText(span.name, x + 4, row.top + row.height / 2 + 1);
        }
    }
}

/** @param {CanvasRenderingContext2D} pen @param {number} bottom */
function drawAxis(pen, bottom) {
    const least = Math.max(view.cycles * 110 / plotWidth(), 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    pen.textAlign = 'center';
    for (let cycle = Math.ceil(view.start / step) * step; cycle <= view.start + view.cycles;
         cycle += step) {
        pen.fillStyle = colour('rule');
        pen.fillRect(Math.round(xOf(cycle)), 0, 1, bottom + 2);
        pen.fillStyle = colour('ink');
        if (xOf(cycle) + pen.measureText(grouped(cycle)).width / 2 < timeline.clientWidth)
            pen.fillText(grouped(cycle), xOf(cycle), bottom + 11);
    }
}

/** @param {Chart} chart */
function drawChart({core, rows, canvas}) {
    const bottom = STACK_HEIGHT + (rows.length - 1) * ROW_HEIGHT;
    canvas.width = timeline.clientWidth * devicePixelRatio;
    canvas.height = (bottom + AXIS_HEIGHT) * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    drawAxis(pen, bottom);
    for (const row of rows) {
        pen.fillStyle = colour('ink');
        pen.textAlign = 'right';
        pen.fillText(row.label.slice(0, 20), LEFT - 8, row.top + row.height / 2 + 1, LEFT - 8);
        pen.textAlign = 'left';
        drawLanes(pen, core, row);
        drawSpans(pen, row);
    }
    if (selection) {
        pen.fillStyle = colour('selection');
        pen.fillRect(xOf(selection.from), 0, xOf(selection.to) - xOf(selection.from), bottom);
    }
}

function draw() {
    element('in-view').textContent =
        `Cycles ${grouped(view.start)} to ${grouped(view.start + view.cycles)}`;
    charts.filter((chart) => !chart.canvas.closest('details:not([open])')).forEach(drawChart);
}

// ---- Zooming, and what is under the pointer

/** @param {number} start @param {number} cycles */
function show(start, cycles) {
    view.cycles = Math.min(Math.max(cycles, FEWEST_CYCLES), allCycles);
    view.start = Math.min(Math.max(start, 0), allCycles - view.cycles);
    draw();
}

/** @param {number} factor @param {number} [fixed] The cycle that stays where it is. */
function zoom(factor, fixed = view.start + view.cycles / 2) {
    const cycles = Math.max(view.cycles / factor, FEWEST_CYCLES);
    show(fixed - (fixed - view.start) * cycles / view.cycles, cycles);
}

/** @param {Chart} chart @param {MouseEvent} event @returns {Row | undefined} */
const rowUnder = (chart, event) => chart.rows.find((row) =>
    event.offsetX >= LEFT && event.offsetY >= row.top && event.offsetY <= row.top + row.height);

/** @param {Row | undefined} row @param {number} x @returns {Span | undefined} */
function spanAt(row, x) {
    const from = cycleAt(x), to = cycleAt(x + 1);
    return row?.spans?.find((span) => span.end >= from && span.start <= to);
}

/** @param {Span} span */
function describe({name, count, busy, bytes, start}) {
    return `${name}${count > 1 ? ` × ${grouped(count)}` : ''}: ${grouped(busy)} cycles` +
           `${bytes ? `, ${grouped(bytes)} bytes` : ''}\nfrom cycle ${grouped(start)}`;
}

/** @param {Chart} chart @param {MouseEvent} event */
function showTip(chart, event) {
    const row = rowUnder(chart, event), span = spanAt(row, event.offsetX);
    tip.textContent = span ? describe(span) : (row?.lanes ?? [])
        .map((lane) => `${Math.round(shareAt(chart.core, lane, event.offsetX))}% ${data.labels[lane]}`)
        .filter((text) => !text.startsWith('0%')).join('\n');
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${event.clientY + 14}px`;
}

/** @param {Chart} chart @param {MouseEvent} event */
function endDrag(chart, event) {
    if (!selection)
        return;
    const {from, to} = selection, span = spanAt(rowUnder(chart, event), event.offsetX);
    selection = null;
    if (Math.abs(xOf(to) - xOf(from)) > 4)
        show(Math.min(from, to), Math.abs(to - from));
    else if (span)
        show(span.start - (span.end - span.start) / 20, (span.end - span.start) * 1.1);
    else
        draw();
}

/** @param {WheelEvent} event The wheel alone is left to scroll the page. */
function turnWheel(event) {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey)
        zoom(2 ** (-event.deltaY / 200), cycleAt(event.offsetX));
    else if (sideways)
        show(cycleAt(LEFT + (event.deltaX || event.deltaY)), view.cycles);
    else
        return;
    event.preventDefault();
}

/** @param {Chart} chart */
function listen(chart) {
    const {canvas} = chart;
    canvas.onpointerdown = (event) => {
        if (event.button !== 0 || event.offsetX < LEFT)
            return;
        selection = {from: cycleAt(event.offsetX), to: cycleAt(event.offsetX)};
        canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
        showTip(chart, event);
        if (selection) {
            selection.to = cycleAt(Math.max(event.offsetX, LEFT));
            draw();
        }
    };
    canvas.onpointerup = (event) => endDrag(chart, event);
    canvas.onpointercancel = () => { selection = null; };
    canvas.onpointerleave = () => { tip.hidden = true; };
    canvas.addEventListener('wheel', turnWheel, {passive: false});
}

/** @type {Record<string, () => void>} */
const keys = {
    '+': () => zoom(2),
    '=': () => zoom(2),
    '-': () => zoom(1 / 2),
    '0': () => show(0, allCycles),
    ArrowLeft: () => show(view.start - view.cycles / 5, view.cycles),
    ArrowRight: () => show(view.start + view.cycles / 5, view.cycles),
};

const others = document.createElement('details');
others.innerHTML = '<summary>The other cores</summary>';
others.ontoggle = draw;

/** @type {Chart[]} */
const charts = data.cores.map((core, index) => {
    const canvas = document.createElement('canvas');
    (index < OPEN_CORES ? timeline : timeline.appendChild(others)).append(canvas);
    return {core, rows: rowsOf(core, index), canvas};
});
charts.forEach(listen);
element('zoom-in').onclick = keys['+'];
element('zoom-out').onclick = keys['-'];
element('zoom-all').onclick = keys['0'];
timeline.onkeydown = (event) => event.ctrlKey || event.metaKey || keys[event.key]?.();
addEventListener('resize', draw);
matchMedia('(prefers-color-scheme: dark)').onchange = draw;
draw();
