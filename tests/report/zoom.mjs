// zoom.mjs REPORT.html [FOLDER]: zooms the raycaster's timeline in headless Chromium, as a user would,
// and checks what it shows. With a folder, it leaves a picture of each step there.
import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {pathToFileURL} from 'node:url';

const [report, pictures] = process.argv.slice(2);
const home = mkdtempSync(join(tmpdir(), 'epu-report-'));
const browser = spawn('chromium', ['--headless', '--no-sandbox', '--remote-debugging-pipe',
                                   '--disable-background-networking', '--hide-scrollbars',
                                   '--window-size=1200,1000', `--user-data-dir=${home}`],
                      {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});

const waiting = new Map(), errors = [];
let received = '', lastId = 0, sessionId;
browser.stdio[4].setEncoding('utf8').on('data', (text) => {
    const messages = (received + text).split('\0');
    received = messages.pop();
    for (const message of messages.map((each) => JSON.parse(each))) {
        if (message.method === 'Runtime.exceptionThrown')
            errors.push(message.params.exceptionDetails.exception.description);
        waiting.get(message.id ?? message.method)?.(message.result);
    }
});
const next = (key) => new Promise((resolve) => waiting.set(key, resolve));

function send(method, params = {}) {
    browser.stdio[3].write(`${JSON.stringify({id: ++lastId, method, params, sessionId})}\0`);
    return next(lastId);
}

const evaluate = async (expression) =>
    (await send('Runtime.evaluate', {expression, returnByValue: true, awaitPromise: true}))
        .result.value;
const mouse = (type, x, y, more = {}) =>
    send('Input.dispatchMouseEvent', {type, x, y, button: 'left', clickCount: 1, ...more});
const press = (key) => send('Input.dispatchKeyEvent', {type: 'keyDown', key});

async function drag(from, to, y) {
    await mouse('mousePressed', from, y);
    await mouse('mouseMoved', to, y);
    await mouse('mouseReleased', to, y);
}

async function look(name) {
    await evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
    assert.deepEqual(errors, []);
    if (pictures)
        writeFileSync(join(pictures, `${name}.png`), (await send('Page.captureScreenshot')).data,
                      'base64');
    const text = await evaluate('document.getElementById("in-view").textContent');
    const [start, end] = text.replaceAll(',', '').match(/\d+/g).map(Number);
    const picture = await evaluate('document.querySelector("canvas").toDataURL()');
    return {start, end, cycles: end - start, picture};
}

const assertNear = (actual, expected) =>
    assert.ok(Math.abs(actual - expected) <= 2 + expected / 50, `${actual} is not ${expected}`);

async function zoom() {
    const box = await evaluate('document.getElementById("timeline").scrollIntoView(), ' +
                               'document.querySelector("canvas").getBoundingClientRect().toJSON()');
    const xAt = (share) => box.left + 130 + share * (box.width - 138), y = box.top + 30;
    const all = await look('all');
    await drag(xAt(0.5), xAt(0.6), y);
    const dragged = await look('dragged');
    assertNear(dragged.start, all.cycles / 2);
    assertNear(dragged.cycles, all.cycles / 10);
    assert.notEqual(dragged.picture, all.picture);
    assert.match(await evaluate('document.getElementById("tip").textContent'), /^\d+% /);

    await mouse('mouseWheel', xAt(0), y, {deltaX: 0, deltaY: -400, modifiers: 2, button: 'none'});
    const wheeled = await look('wheeled');
    assertNear(wheeled.start, dragged.start);
    assertNear(wheeled.cycles, dragged.cycles / 4);
    await press('ArrowRight');
    assertNear((await look('moved')).start - wheeled.start, wheeled.cycles / 5);

    await evaluate('document.getElementById("zoom-all").click()');
    assert.equal((await look('again')).picture, all.picture);
    await drag(xAt(0.5), xAt(0.5), box.bottom - 50);
    assert.ok((await look('span')).cycles < all.cycles, 'a click on a span zooms to it');
}

try {
    const {targetId} = await send('Target.createTarget', {url: 'about:blank'});
    ({sessionId} = await send('Target.attachToTarget', {targetId, flatten: true}));
    await Promise.all([send('Page.enable'), send('Runtime.enable')]);
    await Promise.all([next('Page.loadEventFired'),
                       send('Page.navigate', {url: pathToFileURL(report).href})]);
    await look('top');
    await zoom();
    console.log('The timeline zooms.');
} finally {
    sessionId = undefined;
    send('Browser.close');
    await once(browser, 'exit');
    rmSync(home, {recursive: true, maxRetries: 5});
}
