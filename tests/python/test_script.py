import gzip
import json
import sys

import epu
import numpy as np
import pytest


def multiply(arguments, device):
    product = epu.load(epu.example("matmul.s"), device)
    a, b = np.ones((64, 256), np.int8), np.ones((64, 256), np.int8)
    for _ in epu.script.track(range(3), "multiplying"):
        result = product(a=a, b=b)
    print(result[0, 0])


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*words, main=multiply, **defaults):
        monkeypatch.setattr(sys, "argv", ["job.py", *map(str, words)])
        monkeypatch.setattr("epu.script._LOG_SECONDS", 0)
        monkeypatch.setattr("epu.script._next_log_time", 0)
        parser = epu.script.parser(**defaults)
        parser.add_argument("files", nargs="*")
        with pytest.raises(SystemExit) as end:
            epu.script.run(parser, main)
        return end.value.code, *capsys.readouterr()

    return run


def test_the_answer_stands_alone_and_the_totals_follow(run, tmp_path):
    status, answer, said = run("--stats", tmp_path / "stats.json")
    stats = json.loads((tmp_path / "stats.json").read_text())
    launches, total = stats["launches"], stats["total"]
    assert (status, answer, len(launches)) == (0, "256\n", 3)
    assert total == stats["kernels"]["matmul"]
    assert total["cycles"] == sum(each["cycles"] for each in launches)
    assert total["macs"] == 3 * 64 * 256 * 64
    # 64 PEs with 8 MAC units each, which here take longer than the port's bytes.
    machine, moved = launches[0]["machine"], launches[0]["bytes"]
    bounds = 64 * 256 * 64 // (64 * machine["macs"]), moved["ddr_read"] // machine["dma_port"]
    assert total["roofline_cycles"] == 3 * launches[0]["roofline_cycles"] == 3 * max(bounds)
    assert said.startswith("multiplying 1 of 3\nmultiplying 2 of 3\nmultiplying 3 of 3\n")
    assert "On 1 core of nano, at 1.7 GHz" in said
    assert said.splitlines()[-1].split() == [
        "Total",
        "3",
        f"{total['cycles']:,}",
        f"{total['cycles'] / 1700:.2f}",
        "us",
        f"{total['roofline_cycles'] / total['cycles']:.1%}",
    ]


@pytest.mark.parametrize(
    "words, heading",
    [
        ([], "On 4 cores of perform, at 1 GHz"),
        (["--cores", 2, "--clock", "2GHz"], "On 2 cores of perform with clock 2GHz, at 2 GHz"),
        (["--target", "nano"], "On 1 core of nano, at 1.7 GHz"),
        (["--cost", "divide=16"], "On 4 cores of perform with costs.divide 16, at 1 GHz"),
    ],
)
def test_options_go_on_top_of_the_scripts_machine(run, words, heading):
    assert heading in run(*words, target="perform", cores=4)[2]


def test_a_machine_file_replaces_the_scripts_machine(run, tmp_path):
    (tmp_path / "m.json").write_text('{"base": "nano", "side": 16}')
    said = run("--machine", tmp_path / "m.json", target="perform", cores=4)[2]
    assert "On 1 core of nano with side 16" in said


def test_profiles(run, tmp_path):
    report, data = tmp_path / "report.html", tmp_path / "profile.json.gz"
    said = run("--profile", "--report", report, "--profile-json", data)[2]
    assert "Profile of matmul, 3 launches" in said
    assert "3 launches" in report.read_text()
    assert json.loads(gzip.decompress(data.read_bytes()))["macs"] == 3 * 64 * 256 * 64


def test_mistakes_are_one_line(run, tmp_path):
    kept, absent = tmp_path / "sound.wav", tmp_path / "absent"
    kept.write_text("sound")
    for words, main, cause in [
        (["--target", "nanno"], multiply, "nanno"),
        (["--stats", absent / "stats.json"], multiply, "stats.json"),
        ([kept, "--stats", kept], multiply, "named twice"),
        ([], lambda *_: absent.read_bytes(), f"{absent}: No such file or directory"),
    ]:
        status, answer, said = run(*words, main=main)
        assert (status, answer, said.count("\n")) == (1, "", 1)
        assert said.startswith("job.py: error: ") and cause in said
    assert kept.read_text() == "sound"
