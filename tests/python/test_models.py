"""ONNX models."""

import epu
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL


def save(path, nodes, inputs, outputs):
    described = [
        [helper.make_tensor_value_info(*each) for each in side] for side in (inputs, outputs)
    ]
    graph = helper.make_graph([helper.make_node(*node) for node in nodes], "g", *described)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 16)], ir_version=8),
        str(path),
    )
    return path


def test_it_is_compiled_for_each_shape_and_each_value_that_is_one(tmp_path):
    nodes = [("Reshape", ["x:0", "shape"], ["y"]), ("Greater", ["x:0", "limit"], ["over"])]
    inputs = [("x:0", FLOAT, ["n", 2]), ("shape", INT64, [2]), ("limit", FLOAT, [])]
    model = epu.load(
        save(tmp_path / "m.onnx", nodes, inputs, [("y", FLOAT, None), ("over", BOOL, None)])
    )
    with pytest.raises(epu.Error, match="call it first"):
        model.arguments
    compiled = []
    for rows, shape, limit in ((2, [1, 4], 1), (2, [4, 1], 2), (3, [2, 3], 0), (2, [1, 4], 2)):
        x = np.arange(2 * rows).reshape(rows, 2)
        result = model(**{"x:0": x}, shape=shape, limit=limit)
        assert result["y"].tolist() == x.reshape(shape).tolist()
        assert result["over"].dtype == bool and (result["over"] == (x > limit)).all()
        compiled.append(model.arguments["y"])
    assert compiled[3] is compiled[0]
    with pytest.raises(epu.Error, match=r"x:0: its shape is \[2,3\], but f32\[\?,2\] is wanted"):
        model(np.ones((2, 3)), [3, 2], 0)
    with pytest.raises(epu.Error, match="`limit` needs a value"):
        model(x, [1, 4])


def test_a_cache_stays_in_one_buffer(tmp_path):
    nodes = [("ScatterND", ["cache", "place", "row"], ["updated"])]
    inputs = [("cache", FLOAT, ["n", 3]), ("place", INT64, [1, 1]), ("row", FLOAT, [1, 3])]
    path = save(tmp_path / "step.onnx", nodes, inputs, [("updated", FLOAT, None)])
    step, cache = (
        epu.load(path, dims={"n": 4}, precision="f32"),
        epu.Buffer.zeros((4, 3), np.float32),
    )
    assert step.arguments["place"].dtype == np.int64
    for place in range(3):
        assert step(cache=cache, place=[[place]], row=[[place + 1] * 3], updated=cache) is cache
    assert cache[:, 1].tolist() == [1, 2, 3, 0]
    in_place = epu.load(path, in_place={"updated": "cache"})
    assert in_place(cache, [[3]], [[9] * 3]) is cache and cache[:, 1].tolist() == [1, 2, 3, 9]
    assert in_place.stats["bytes"]["ddr_write"] < step.stats["bytes"]["ddr_write"]


def test_a_missing_operator_is_named_on_loading(tmp_path, command):
    path = save(
        tmp_path / "m.onnx", [("Fancy", ["x"], ["y"])], [("x", FLOAT, [2])], [("y", FLOAT, [2])]
    )
    with pytest.raises(epu.Error, match="Fancy") as mistake:
        epu.load(path)
    assert str(mistake.value) in command("run", path, "x=[1,2]").stderr
