"""Loading programs, and giving them arrays and buffers."""

import array
import concurrent.futures
import json
import os
import pickle
import signal
import threading
import time

import epu
import numpy as np
import pytest
from conftest import ROOT

RNG = np.random.default_rng(1)
GRAYSCALE = ROOT / "kernels/grayscale/grayscale.s"

PROGRAM = """\
#include <epu/kernel.h>
#include <stdio.h>
static int launches;
EPU_KERNEL void add(int N, EPU_IN(int16_t, x, [N]), EPU_INOUT(int32_t, sum, [N]),
                    EPU_PARAM(int, times, TIMES)) {
    pe_for(i, N) sum[i] += times * x[i];
    launches++;
}
EPU_KERNEL void mirror(int N, EPU_IN(int32_t, x, [N]), EPU_OUT(int32_t, y, [N])) {
    EPU_BUFFER int word;
    for (int i = 0; i < N; i++) {
        dma_in(&word, &x[i], 4);
        dma_wait();
        dma_out(&y[N - 1 - i], &word, 4);
        dma_wait();
    }
}
EPU_KERNEL void count(int N, EPU_OUT(fx16_t, halves, [N]), EPU_OUT(int, seen, [1])) {
    pe_for(i, N) halves[i] = i << 15;
    seen[0] = launches;
    epu_assert(N < 9, "too many");
}
EPU_KERNEL void spin(void) {
    __asm__ volatile("print \\"started\\"");
    for (;;)
        pe_sync();
}
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("a földer") / "program.c"
    path.write_text(PROGRAM)
    return path


@pytest.fixture(scope="module")
def program(source):
    return epu.load_all(source, defines={"TIMES": 2})


@pytest.fixture(scope="module")
def grayscale():
    return epu.load(GRAYSCALE, target="perform", cores=4)


def gray_of(image):
    return (np.asarray(image).astype(int) @ [77, 150, 29] + 128) >> 8


IMAGE = RNG.integers(0, 256, (12, 10, 3), np.uint8)


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return IMAGE


@pytest.mark.parametrize(
    "image",
    [
        *(IMAGE, IMAGE[::-1, ::2], IMAGE[..., ::-1], np.asfortranarray(IMAGE), IMAGE[:0]),
        *(np.broadcast_to(IMAGE[0], (5, 10, 3)), IMAGE.astype(">i4"), IMAGE.astype(float)),
        *(
            IMAGE.tolist(),
            memoryview(IMAGE),
            Convertible(),
            IMAGE > 99,
            epu.Buffer(IMAGE, np.int64),
        ),
    ],
)
def test_any_strides_and_anything_that_converts(grayscale, image):
    gray = grayscale(image=image)
    assert gray.dtype == np.uint8
    np.testing.assert_array_equal(gray, gray_of(image))


def test_stats_and_messages_are_the_commands(grayscale, command, tmp_path):
    image, stats = tmp_path / "image.npy", tmp_path / "stats.json"
    run = ("run", GRAYSCALE, "--target", "perform", "--cores", 4)
    np.save(image, IMAGE)
    command(*run, f"image={image}", "--stats", stats)
    assert (grayscale(image) == gray_of(IMAGE)).all()
    assert grayscale.stats == json.loads(stats.read_text())
    for name, bad in (
        ("image", IMAGE * 300.5),
        ("image", IMAGE - np.int64(300) * np.ones(3, int)),
        ("image", IMAGE[0]),
        ("imag", IMAGE),
    ):
        np.save(image, bad)
        with pytest.raises(epu.Error) as mistake:
            grayscale(**{name: bad})
        assert f"error: {mistake.value}\n" in command(*run, f"{name}={image}").stderr.replace(
            f" {image}:", ""
        )


def test_a_build_error_and_a_trap_are_the_commands(command, source, program, tmp_path):
    broken = tmp_path / "broken.s"
    broken.write_text(".kernel k\n ad s1, s2, 3\n")
    with pytest.raises(epu.Error) as mistake:
        epu.load(broken)
    assert f"{mistake.value}\n" == command("run", broken).stderr
    program["count"].save(tmp_path / "count.epu")
    with pytest.raises(epu.Trap) as caught:
        program["count"](N=9)
    trap = pickle.loads(pickle.dumps(caught.value))
    assert f"{trap}\n" == command("run", tmp_path / "count.epu", "--kernel=count", "N=9").stderr
    assert (trap.kind, trap.file, trap.line, trap.core) == ("assert", str(source), 21, 0)
    with pytest.raises(epu.Error, match="no statistics"):
        program["count"].stats


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda p: epu.load("missing.s"), "missing.s: No such file"),
        (lambda p: epu.load(GRAYSCALE, targt="nano"), "did you mean `target`"),
        (lambda p: epu.load(GRAYSCALE, cores=0), "--cores"),
        (lambda p: epu.load(GRAYSCALE, precision="f16"), "`precision` would have no effect"),
        (lambda p: epu.load(GRAYSCALE, kernel="other"), "other"),
        (lambda p: epu.load(GRAYSCALE, p["add"].device, cores=2), "cannot go with `device`"),
        (lambda p: epu.load(3), "a path or a PyTorch module"),
        (lambda p: p["add"](x=[1]), "`sum` needs a value. Kernel `add` takes:\n  .in    x, i16"),
        (lambda p: p["add"]([1], [1], 1, 1), "too many"),
        (lambda p: p["add"]([1], x=[1]), "given twice"),
        (lambda p: p["add"]([1, 2], [1]), "N = "),
        (lambda p: p["add"]([1], [1], 0.5), "not a whole number"),
        (lambda p: p["add"]([1], [1], "many"), "times: 'many' is not a number"),
        (lambda p: p["add"]([1j], [1]), "x: it needs real numbers"),
        (lambda p: p["add"]([np.nan], [1]), r"x: element \[0\] is nan"),
        (lambda p: p["add"](np.array([2**64 - 1], np.uint64), [1]), "does not fit i16"),
        (lambda p: p["add"](np.ma.masked_equal([1], 1), [1]), "masked"),
        (lambda p: p["add"]([1], epu.Buffer([1], np.int8)), "cannot be written to"),
        (lambda p: p["count"](), "needs a value for N"),
        (lambda p: p["count"](N=1, seen=[0]), "an output takes"),
        (lambda p: p["spin"].on(max_cycles="1K")(), "passed the cycle limit of 1,000"),
    ],
)
def test_a_mistake_is_named(program, attempt, message):
    with pytest.raises(epu.Error, match=message):
        attempt(program)


def test_an_array_is_updated_only_by_a_launch_that_fits_it(program):
    whole = np.zeros((3, 2), np.int8)
    assert program["add"](array.array("h", [1, 2, 3]), whole[:, 1], times=np.int8(5)).tolist() == [
        5,
        10,
        15,
    ]
    program["add"]([1, 1, 1], whole[:, 1])  # the default again
    with pytest.raises(epu.Error, match=r"sum: element \[2\] is 217, which does not fit int8"):
        program["add"]([0, 0, 100], whole[:, 1])
    assert whole.tolist() == [[0, 7], [0, 12], [0, 17]]


def test_buffers_stay_and_pass_between_kernels(program):
    add, mirror, count = (program[name] for name in ("add", "mirror", "count"))
    before = count(N=3)
    assert before["halves"].tolist() == [0, 0.5, 1]
    total = epu.Buffer.zeros(4, np.int32)
    for _ in range(3):
        assert add(x=[1, 2, 3, 4], sum=total) is total
    kept, total[0] = total.numpy(), -1
    mirrored = mirror.on(target="ultra").launch(total)
    assert isinstance(mirrored, epu.Buffer) and mirrored[:].tolist() == [24, 18, 12, -1]
    assert mirror(x=mirrored, y=mirrored).numpy().tolist() == [-1, 12, 18, 24]
    assert kept.tolist() == [6, 12, 18, 24]
    assert count(N=1)["seen"] == before["seen"] + 3
    assert [each.stats["kernel"] for each in (add, mirror, count)] == ["add", "mirror", "count"]


def test_a_device_counts_and_profiles_all_its_kernels(program, tmp_path):
    device = epu.Device(target="perform")
    gray, add = epu.load(GRAYSCALE, device), program["add"].on(device)
    with device.profile() as profile:
        gray(IMAGE)
        add([1], [1])
    assert device.cycles == gray.stats["cycles"] + add.stats["cycles"]
    assert f"{device.cycles:,} cycles" in str(profile) and "grayscale.s" in profile.html
    assert profile.data["cycles"] == device.cycles
    assert profile._repr_html_().startswith("<iframe")
    profile.save(tmp_path / "trace.json")
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert (pickle.loads(pickle.dumps(gray))(IMAGE) == gray.profile(IMAGE).result).all()


def test_cpp_and_a_shipped_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.cpp").write_text(
        "#include <epu/kernel.h>\n"
        "EPU_KERNEL void k(epu::fixed<8> a, EPU_OUT(epu::fixed<8>, y, [1])) { y[0] = a * a; }\n"
    )
    assert epu.load("k.cpp")(1.5) == 2.25
    with pytest.warns(UserWarning, match="the example of that name"):
        assert (epu.load("grayscale.s")(IMAGE) == gray_of(IMAGE)).all()


def when_running(kernel, action):
    """On another thread, which could not run if the launch held the GIL."""

    def wait():
        while not epu.native.lib.epu_cycles_so_far(kernel.device.session.device):
            time.sleep(0.005)
        action()

    threading.Thread(target=wait, daemon=True).start()


def test_ctrl_c_stops_every_launch(program, capsys):
    here, there = (program["spin"].on(max_cycles="1000G") for _ in range(2))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        other = threads.submit(there)
        when_running(there, lambda: when_running(here, lambda: os.kill(os.getpid(), signal.SIGINT)))
        with pytest.raises(KeyboardInterrupt, match=r"program.c:2\d: interrupted"):
            here()
        assert isinstance(other.exception(), epu.Interrupted)
    signal.signal(signal.SIGINT, previous)
    assert capsys.readouterr().out == "started\n" * 2
    assert program["add"].on(here.device)([1], [1]) == 3


def test_a_long_launch_shows_progress(program, monkeypatch):
    kernel, lines = program["spin"].on(progress=True), []

    class Terminal:
        def write(self, text):
            lines.append(text)
            if "cycles" in text:
                kernel.device.interrupt()

        def flush(self):
            pass

    monkeypatch.setattr("sys.stderr", Terminal())
    monkeypatch.setattr("epu.progress._FIRST_SECONDS", 0)
    with pytest.raises(epu.Interrupted):
        kernel()
    assert lines[0].startswith("\rspin: ") and lines[-1].isspace()
