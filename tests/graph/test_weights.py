"""How weights get from a model to the device, and what stands in for those that are missing."""

import json

import numpy as np
import onnx
from graphs import Graph, GraphTest, external
from onnx import numpy_helper

BFLOAT16 = onnx.TensorProto.BFLOAT16
NOTE = "the model has random weights, so its outputs mean nothing"
GENERATED = ["x=random:1x3x6x6", "ids=random:16:min=0:max=49"]


def without_data(graph, keeps=lambda tensor: len(tensor.raw_data) <= 32):
    """The model, as if it had come without its file of external data."""
    model = graph.model()
    for tensor in model.graph.initializer:
        if not keeps(tensor):
            tensor.CopyFrom(
                external(tensor.name, tensor.dims, "m.data", tensor.data_type)
            )
    return model


class Stored(GraphTest):
    def test_each_type_and_way_round_gives_the_same_bytes(self):
        """The sizes leave a part of a block over. Each weight is exact in every type."""
        weights = self.random.integers(-127, 128, (70, 131)).astype(np.float32) / 64
        weights[:, 3] = 0
        halves = (weights.view(np.uint32) >> 16).astype(np.uint16)
        (self.folder / "m.data").write_bytes(b"odd" + halves.tobytes())
        g, x = Graph(), self.reals(3, 70)
        g.input("x", x)
        g.constants.append(external("outside", weights.shape, "m.data", BFLOAT16, 3))
        inside = numpy_helper.from_array(halves, "inside")
        inside.data_type = BFLOAT16
        g.constants.append(inside)
        ways = {
            "float32": weights,
            "transposed": g.Transpose(weights.T.copy()),
            "strided": g.Slice(np.repeat(weights, 2, 1), [0], [262], [1], [2]),
            "float16": g.Cast(weights.astype(np.float16), to=onnx.TensorProto.FLOAT),
            "bfloat16": "inside",
            "external": "outside",
        }
        for name, way in ways.items():
            g.expect(name, g.MatMul("x", way), x @ weights)
        for precision, error in (("mixed", 0.02), ("f16", 1e-3), ("f32", 1e-5)):
            results = self.check(g, "--precision", precision, error=error)
            for name in ways:
                np.testing.assert_allclose(results[name], results["float32"], 0, 1e-5)

    def test_folding_rounds_to_float16_as_numpy_does(self):
        halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(-1, 128)
        exact = halves.astype(np.float32)
        ties = exact.view(np.uint32) + np.uint32([0xFFF, 0x1000, 0x1001])[:, None, None]
        tiny = np.arange(2048, dtype=np.float32).reshape(-1, 128) * np.float32(2**-26)
        reals = np.concatenate([exact, *ties.view(np.float32), tiny])
        g = Graph()
        narrowed = g.Cast(reals, to=onnx.TensorProto.FLOAT16)
        widened = g.Cast(g.Transpose(halves), to=onnx.TensorProto.FLOAT)
        rows = g.input("rows", np.arange(len(reals), dtype=np.int32))
        with np.errstate(over="ignore", invalid="ignore"):
            g.expect("narrow", g.Gather(narrowed, rows), reals.astype(np.float16))
        g.expect("wide", widened, exact.T)
        self.save(g)
        np.save(self.folder / "rows.npy", g.values["rows"])
        self.epu("run", "m.onnx", "rows=rows.npy", "narrow=n.npy", "wide=w.npy")
        for name, wanted in g.expected.items():
            np.testing.assert_array_equal(
                np.load(self.folder / f"{name[0]}.npy"), wanted
            )

    def test_a_large_table_is_rounded_and_a_tied_layer_shares_it(self):
        rows, width = 1 << 16, 1 << 10
        ids, values = np.array([rows - 1, 7]), self.reals(2, width) * [[1], [1e-3]]
        table = np.memmap(self.folder / "m.data", np.float32, "w+", shape=(rows, width))
        table[ids] = values
        table.flush()
        g = Graph()
        g.constants.append(external("table", table.shape, "m.data"))
        found = g.Gather("table", g.input("ids", ids))
        g.expect("found", found, table[ids])
        for precision, error in (("mixed", 1 / 250), ("f16", 1 / 2000)):
            actual = self.check(g, "--precision", precision, error=error)["found"]
            np.testing.assert_allclose(
                actual[1], values[1], 0, error * abs(values[1]).max()
            )
        g.expect("scores", g.Gemm(found, "table", transB=1), 0)
        self.save(g)
        self.epu("compile", "m.onnx", "-o", "m.epu")
        self.assertLess((self.folder / "m.epu").stat().st_size, 1.05 * rows * width)

    def test_a_binary_that_is_cut_in_its_weights_is_refused(self):
        g = Graph()
        g.expect("y", g.MatMul(g.input("x", self.reals(1, 8)), self.reals(8, 64)), 0)
        self.save(g)
        self.epu("compile", "m.onnx", "-o", "m.epu")
        whole = (self.folder / "m.epu").read_bytes()
        (self.folder / "m.epu").write_bytes(whole[:-1])
        self.assertIn(
            f"truncated: it has {len(whole) - 1} of {len(whole)} bytes",
            self.epu("run", "m.epu", "x=zeros:1x8", status=1),
        )


class Missing(GraphTest):
    def network(self):
        """A convolution, a batch norm, tables, a layer norm, attention and a gate."""
        g, width = Graph(), 32

        def gain():
            return self.random.uniform(0.5, 2, width).astype(np.float32)

        def linear(x):
            return g.Add(g.MatMul(x, self.reals(width, width) / 6), self.reals(width))

        x = g.input("x", self.reals(1, 3, 6, 6))
        x = g.Conv(x, self.reals(width, 3, 3, 3), self.reals(width))
        x = g.BatchNormalization(x, gain(), self.reals(width), gain(), gain())
        x = g.Transpose(g.Reshape(g.Relu(x), [width, 16]))
        x = g.Add(x, g.Gather(self.reals(20, width), np.arange(16)))
        x = g.Add(x, g.Gather(self.reals(50, width), g.input("ids", np.arange(16))))
        x = g.LayerNormalization(x, gain(), self.reals(width))
        scores = g.MatMul(linear(x), g.Transpose(linear(x)))
        x = linear(g.MatMul(g.Softmax(scores), linear(x)))
        g.expect("y", g.Mul(x, g.Sigmoid(x)), 0)
        return g

    def run_for_stats(self, program, *options):
        words = [*GENERATED, "y=y.npy", "--stats", "s.json", *options]
        said = self.epu("run", program, *words)
        return json.loads((self.folder / "s.json").read_text()), said

    def test_random_weights_take_the_cycles_of_real_ones_and_say_so(self):
        g = self.network()
        self.save(g)
        real, said = self.run_for_stats("m.onnx", "--random-weights")
        self.assertNotIn("random", said + str(list(real)))
        self.refused(without_data(g), "add --random-weights")
        made_up, said = self.run_for_stats("m.onnx", "--random-weights")
        self.assertIn(NOTE, said)
        self.assertEqual(
            (made_up["cycles"], made_up["random_weights"]), (real["cycles"], True)
        )
        y = np.load(self.folder / "y.npy")
        self.assertTrue(0.01 < y.std() < 10, y.std())

        said = self.epu("compile", "m.onnx", "-o", "m.epu", "--random-weights")
        self.assertIn(NOTE, said)
        stored, said = self.run_for_stats("m.epu")
        self.assertIn(NOTE, said)
        self.assertEqual(stored, made_up)
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), y)
        words = ["m.epu", *GENERATED, "--vary", "clock=1GHz"]
        self.assertIn(NOTE, self.epu("sweep", *words))

    def test_a_quantised_model_gets_integers_and_steps(self):
        g = Graph()
        integers = np.zeros((64, 48), np.int8)
        steps, zeros = np.ones(48, np.float32), np.zeros(48, np.int8)
        weights = g.DequantizeLinear(integers, steps, zeros, axis=1)
        g.expect("y", g.MatMul(g.input("x", np.eye(64, dtype=np.float32)), weights), 0)
        self.save(without_data(g))
        np.save(self.folder / "x.npy", g.values["x"])
        self.epu("run", "m.onnx", "x=x.npy", "y=y.npy", "--random-weights")
        y = np.load(self.folder / "y.npy")
        self.assertTrue(0.005 < y.std() < 0.05 and abs(y.mean()) < y.std() / 4)

    def test_what_decides_the_work_is_not_made_up(self):
        square = np.zeros((4, 4), np.float32)
        for build, reader in (
            (lambda g, x: g.Reshape(x, [2, 8]), "Reshape reads this int64[2]"),
            (lambda g, x: g.Gather(x, [1, 0]), "Gather reads this int64[2]"),
            (lambda g, x: g.Where(square > 0, x, x), "Where reads this bool[4,4]"),
            (lambda g, x: g.Pow(x, np.float32(2)), "Pow reads this float32[]"),
            (
                lambda g, x: g.Softmax(g.Add(x, g.Transpose(square))),
                "Add reads this float32[4,4]",
            ),
        ):
            with self.subTest(reader):
                g = Graph()
                g.expect("y", build(g, g.input("x", square)), 0)
                self.refused(
                    without_data(g, keeps=lambda tensor: False),
                    f"`c0`: its data is missing, and cannot be made up: a node of type {reader}",
                    "--random-weights",
                )

    def test_data_that_is_cut_short_is_not_made_up(self):
        (self.folder / "m.data").write_bytes(b"short")
        self.refused(without_data(self.network()), "is cut short", "--random-weights")
