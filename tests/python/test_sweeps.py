"""Other machines, and sweeps."""

import csv
import json

import epu
import numpy as np
import pytest

GRAYSCALE = epu.example("grayscale.s")
MACHINE = {"base": "perform", "side": 4, "lrm_size": "8K", "costs": {"ocm_latency": np.int64(40)}}
IMAGE = "random:30x50x3"


def test_a_machine_is_a_dict_or_a_file(command, tmp_path):
    kernel, path = epu.load(GRAYSCALE, machine=MACHINE, cores=3), tmp_path / "machine.json"
    path.write_text(json.dumps(MACHINE, default=int))
    described = json.loads(command("machine", "--machine", path, "--cores", 3).stdout)
    assert kernel.device.machine == epu.Device(machine=path, cores=3).machine == described
    kernel(IMAGE)
    assert kernel.stats["machine"] == described and described["costs"]["ocm_latency"] == 40
    with pytest.raises(epu.Error, match="^machine.json.*lrm_size"):
        epu.Device(machine={"lrm_sise": 1})


def test_a_sweep_is_the_commands(command, tmp_path):
    vary = {"target": ["nano", "ultra"], "ocm_size": ["4K", "2M"], "costs.ocm_latency": [10, 90]}
    table = epu.sweep(GRAYSCALE, vary, {"image": IMAGE}, cores=2)
    words = [f"--vary={key}={','.join(map(str, each))}" for key, each in vary.items()]
    command(
        "sweep", GRAYSCALE, f"image={IMAGE}", *words, "--cores=2", "-o", tmp_path / "command.csv"
    )
    table.save(tmp_path / "python.csv")
    ours, theirs = (
        list(csv.reader((tmp_path / f"{name}.csv").read_text().splitlines()))
        for name in ("python", "command")
    )
    assert ours == theirs
    assert [bool(each) for each in table["error"]] == [True, True, False, False] * 2
    assert table[2]["cycles"] < table[3]["cycles"]
    assert "<svg" in table.plot()._repr_svg_() and f"{table[2]['cycles']:,}" in repr(table)


def test_a_sweep_varies_arguments_and_refuses_other_keys():
    images = [np.zeros((size, 64, 3)) for size in (1, 100)]
    table = epu.sweep(epu.load(GRAYSCALE, machine=MACHINE), {"image": images})
    assert table["image"] == ["1x64x3", "100x64x3"] and table["ddr_write"] == [64, 6400]
    for vary, message in (
        ({"ocm": [1]}, "`ocm` is not a key"),
        ({"side": "8"}, "a list"),
        ({"side": []}, "no values"),
    ):
        with pytest.raises(epu.Error, match=message):
            epu.sweep(GRAYSCALE, vary)


def test_no_point_changes_the_arguments():
    @epu.kernel
    def count_down(a: epu.InOut[np.int32, 1], b: epu.InOut[np.int32, 1]):
        while a[0] + b[0] > 0:
            a[0], b[0] = a[0] - 1, b[0] - 1

    given = {"a": np.array([9]), "b": epu.Buffer([9])}
    first, second = epu.sweep(count_down, {"threads": [1, 2]}, given)["cycles"]
    assert first == second and given["a"][0] == given["b"][0] == 9


def test_source_is_built_for_each_size_of_lrm(tmp_path):
    path = tmp_path / "big.s"
    path.write_text(".kernel big\n.param side, i32\n.lrm table, 6000\nhalt\n.endkernel\n")
    table = epu.sweep(path, {"lrm_size": ["4K", "8K", "3"], "arg.side": [5]})
    assert [bool(each) for each in table["error"]] == [True, False, True]
