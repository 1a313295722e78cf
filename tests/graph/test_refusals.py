"""Models that must be refused, quickly and by name."""

import numpy as np
import onnx
from graphs import Graph, GraphTest
from onnx import helper


def graph_of(build, shape=(2, 3), opset=17):
    g = Graph(opset)
    g.expect("y", build(g, g.input("x", np.zeros(shape, np.float32))), [])
    return g


def field(number, payload):
    """A length-delimited protobuf field."""
    size, length = len(payload), b""
    while size > 127:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


class Files(GraphTest):
    def test_damaged_and_foreign_files(self):
        whole = graph_of(lambda g, x: g.Relu(x)).model().SerializeToString()
        self.refused(b"", "m.onnx: the file is empty")
        self.refused(whole[: len(whole) // 2], "is damaged or cut short")
        self.refused(
            b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"
        )
        self.refused(b"PK\3\4" + bytes(60), "a ZIP archive")
        self.assertIn("absent.onnx", self.epu("run", "absent.onnx", status=1))

    def test_endless_nesting(self):
        graph = b""
        for _ in range(3000):
            graph = field(
                1, field(5, field(6, graph))
            )  # a node, its attribute, and its graph
        self.refused(field(7, graph), "nested too deeply")

    def test_external_data(self):
        inner = self.folder / "model"
        inner.mkdir()
        (self.folder / "outside").write_bytes(bytes(12))
        (inner / "link").symlink_to("../outside")
        (inner / "short").write_bytes(bytes(11))
        (inner / "folder").mkdir()
        for location, message in [
            ("absent", "No such file"),
            ("../outside", "is outside the model's folder"),
            (str(self.folder / "outside"), "is outside the model's folder"),
            ("link", "a link that leads outside"),
            ("short", "is cut short"),
            ("folder", "it is not a file"),
        ]:
            model = graph_of(lambda g, x: g.Add(x, np.ones(3, np.float32))).model()
            onnx.external_data_helper.set_external_data(
                model.graph.initializer[0], location
            )
            (inner / "m.onnx").write_bytes(model.SerializeToString())
            self.assertIn(
                message, self.epu("compile", "model/m.onnx", "-o", "m.epu", status=1)
            )


class Graphs(GraphTest):
    def test_every_missing_operator_at_once(self):
        g = graph_of(lambda g, x: g.Det(g.Mystery(g.Det(x), domain="com.example")))
        self.refused(
            g,
            "lacks these operators: ai.onnx.Det, com.example.Mystery. Supply each as in --op",
        )

    def test_broken_graphs(self):
        for build, message in [
            (lambda g, x: g.Relu(g.Add(x, "t1")), "the graph has a cycle through"),
            (lambda g, x: g.Relu("ghost"), "nothing defines the tensor `ghost`"),
            (lambda g, x: g.Relu(x, outputs=["x"])[0], "`x` is defined twice"),
            (
                lambda g, x: g.Relu(x, slope=2, name="first"),
                "Relu `first`: its attribute `slope` is not supported",
            ),
            (
                lambda g, x: g.Add(x, np.ones(4, np.float32)),
                "[2,3] and [4] do not broadcast",
            ),
            (lambda g, x: g.Add(x, np.int32(1)), "float32 and int32"),
            (lambda g, x: g.Reshape(x, [4, -1]), "[2,3] cannot be changed"),
            (lambda g, x: g.MatMul(x, x), "its matrices do not fit"),
            (lambda g, x: g.Gather(x, 2), "outside an axis of size 2"),
            (lambda g, x: g.Softmax(x, axis=2), "there is no axis 2"),
            (
                lambda g, x: g.Cast(x, to=onnx.TensorProto.COMPLEX64),
                "complex64 is not supported",
            ),
            (
                lambda g, x: g.Add(g.Cast(x, to=onnx.TensorProto.INT64), 2**40),
                "1099511627776 does not fit",
            ),
        ]:
            with self.subTest(message):
                self.refused(graph_of(build), message)

    def test_limits(self):
        self.refused(
            graph_of(lambda g, x: g.Relu(x), opset=22),
            "the newest that is supported is 21",
        )
        self.refused(
            graph_of(lambda g, x: g.Expand(x, [2**20, 2**20, 2, 3])),
            "over the limit of 536870912 elements",
        )
        self.refused(
            graph_of(lambda g, x: g.Reshape(x, [1] * 8 + [6])), "more than 8 dimensions"
        )
        long_row = graph_of(lambda g, x: g.MatMul(x, x), shape=[9000])
        self.refused(long_row, "bytes of OCM", "--ocm-size", "8K", "--precision", "f32")

    def test_a_function_that_calls_itself(self):
        model = graph_of(lambda g, x: g.Again(x, domain="d")).model()
        call = helper.make_node("Again", ["a"], ["b"], domain="d")
        model.functions.add(
            name="Again", domain="d", input=["a"], output=["b"], node=[call]
        )
        self.refused(model, "or one calls itself")

    def test_options_that_name_nothing(self):
        g = graph_of(lambda g, x: g.Relu(x))
        self.refused(g, "no input has a dimension of that name", "--dim", "batch=1")
        self.refused(g, "names no input", "--shape", "image=1x3")
        self.refused(g, "--shape gives [2,4], but it is [2,3]", "--shape", "x=2x4")
        self.refused(g, "does not end in a size", "--shape", "x=2,3")
        self.refused(g, "names no operator", "--op", "d.Other=other.c")
