"""Generated graphs on the device, against NumPy. A small OCM makes them tile and go through DDR."""

import json

import numpy as np
from graphs import Graph, GraphTest

CRAMPED = ("--ocm-size", "32K")


def convolve(x, weights, stride=1, pad=0, dilation=1, groups=1):
    x = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    reach = [(size - 1) * dilation + 1 for size in weights.shape[2:]]
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, (2, 3))
    windows = windows[:, :, ::stride, ::stride, ::dilation, ::dilation]
    parts = zip(np.split(windows, groups, 1), np.split(weights, groups))
    return np.concatenate([np.einsum("ncyxij,fcij->nfyx", *part) for part in parts], 1)


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


class Tiling(GraphTest):
    def movements(self):
        g = Graph()
        image = self.random.integers(-99, 99, (3, 67, 101), np.int32)
        table = self.random.integers(-99, 99, (3000, 12), np.int32)
        rows = np.array([2999, 0, -2, 17, 1500])
        x, where = g.input("x", image), g.input("rows", rows)
        g.expect("transposed", g.Transpose(x, perm=[2, 0, 1]), image.transpose(2, 0, 1))
        g.expect(
            "regrouped",
            g.Transpose(g.Reshape(x, [101, 201])),
            image.reshape(101, 201).T,
        )
        g.expect(
            "backwards",
            g.Slice(x, [-1, 90], [-(2**63), 3], [1, 2], [-1, -4]),
            image[:, ::-1, 90:3:-4],
        )
        g.expect(
            "reflected",
            g.Pad(x, [0, 2, 3, 0, 4, 1], mode="reflect"),
            np.pad(image, [(0, 0), (2, 4), (3, 1)], "reflect"),
        )
        g.expect(
            "joined", g.Concat(x, g.Neg(x), axis=1), np.concatenate([image, -image], 1)
        )
        g.expect("total", g.ReduceSum(x, keepdims=0), image.sum(dtype=np.int32))
        g.expect("best", g.ArgMax(x, axis=1, keepdims=0), image.argmax(1))
        picked = g.Gather(table, where)
        g.expect("looked up", picked, table[rows])
        doubled = table.copy()
        doubled[rows] *= 2
        g.expect(
            "scattered",
            g.ScatterND(table, g.Unsqueeze(where, [1]), picked, reduction="add"),
            doubled,
        )
        return g

    def test_tensors_larger_than_ocm(self):
        self.check(self.movements(), *CRAMPED, "--check")

    def test_cores_share_each_layer(self):
        self.check(
            self.movements(), *CRAMPED, "--cores", "3", "--target", "perform", "--check"
        )

    def test_parts_of_a_sequence(self):
        g, x = Graph(), self.reals(3, 7)
        g.input("x", x)
        for name, operands, attributes, position, wanted in [
            ("chunk", [np.int64(3)], {"axis": -1}, 1, x[:, 3:6]),
            ("last", [np.int64(3)], {"axis": 1}, -1, x[:, 6:]),
            ("sizes", [np.array([1, 0, 4, 2])], {"axis": 1}, 2, x[:, 1:5]),
            ("unbind", [], {"keepdims": 0}, 2, x[2]),
            ("kept", [], {}, 1, x[1:2]),
        ]:
            parts = g.SplitToSequence("x", *operands, **attributes)
            g.expect(name, g.SequenceAt(parts, np.int64(position)), wanted)
        self.check(g)

    def test_other_uses_of_a_sequence_are_refused(self):
        for use, message in [
            (lambda g, parts: g.Neg(parts), "is a sequence, which only SequenceAt"),
            (lambda g, parts: g.SequenceAt(parts, np.int64(3)), "a sequence of 3"),
            (lambda g, parts: g.SequenceAt("x", np.int64(0)), "is not a sequence"),
        ]:
            g = Graph()
            g.expect("y", use(g, g.SplitToSequence(g.input("x", self.reals(3)))), [])
            self.refused(g, message)


class Products(GraphTest):
    def test_integer_products_are_exact(self):
        g = Graph()
        a = self.random.integers(0, 256, (2, 11, 2500), np.uint8)  # longer than LRM
        b = self.random.integers(-128, 128, (2500, 70), np.int8)
        image = self.random.integers(0, 256, (1, 6, 13, 9), np.uint8)
        filters = self.random.integers(0, 256, (10, 3, 3, 3), np.uint8)
        g.expect("matrix", g.MatMulInteger(g.input("a", a), b), a.astype(np.int32) @ b)
        zero = np.uint8(7)
        sums = g.ConvInteger(
            g.input("image", image),
            filters,
            zero,
            zero,
            group=2,
            strides=[2, 2],
            dilations=[2, 2],
            pads=[2] * 4,
        )
        g.expect(
            "convolved",
            sums,
            convolve(
                image.astype(np.int32) - 7, filters.astype(np.int32) - 7, 2, 2, 2, 2
            ),
        )
        self.check(g, "--check")
        self.check(g, *CRAMPED, "--cores", "2")

    def network(self):
        g = Graph()
        image, first, second = (
            self.reals(1, 3, 10, 10),
            self.reals(8, 3, 3, 3),
            self.reals(8, 8, 3, 3),
        )
        bias, dense = self.reals(8), self.reals(8, 8) / 200
        hidden = g.Relu(
            g.Conv(g.input("image", image), first, bias, pads=[1] * 4, name="stem")
        )
        features = g.Conv(hidden, second, strides=[2, 2])
        tokens = g.MatMul(g.Transpose(g.Reshape(features, [8, 16])), dense)
        g.expect(
            "y",
            g.MatMul(g.Softmax(g.MatMul(tokens, g.Transpose(tokens))), tokens),
            self.by_numpy(image, first, bias, second, dense),
        )
        return g

    @staticmethod
    def by_numpy(image, first, bias, second, dense):
        hidden = np.maximum(convolve(image, first, pad=1) + bias[:, None, None], 0)
        tokens = convolve(hidden, second, 2).reshape(8, 16).T @ dense
        return softmax(tokens @ tokens.T) @ tokens

    def test_each_precision(self):
        g, stats = self.network(), self.folder / "stats.json"
        products = 100 * 8 * 27 + 16 * 8 * 72 + 16 * 8 * 8 + 2 * 16 * 16 * 8
        for precision, error, macs in [
            ("f32", 1e-5, 0),
            ("f16", 3e-3, products),
            ("wide", 4e-3, products),
            ("mixed", 0.04, products),
            ("int8", 0.06, products),
        ]:
            with self.subTest(precision):
                self.check(
                    g, "--precision", precision, "--stats", str(stats), error=error
                )
                counts = json.loads(stats.read_text())
                self.assertEqual(counts["macs"], macs)
                self.assertEqual(counts["regions"][0]["name"], "stem (Conv+Relu)")

    def test_compare_names_the_first_layer_that_drifts(self):
        g, x = Graph(), self.reals(4, 40)
        x[:, 0] = 1000  # leaves int8 no room for the rest of the row
        dense = self.reals(40, 40)
        dense[0] = 0
        kept = g.MatMul(g.input("x", x), np.eye(40, dtype=np.float32), name="kept")
        g.expect(
            "y", g.MatMul(g.MatMul(kept, dense, name="lost"), dense, name="later"), []
        )
        self.save(g)
        np.save(self.folder / "x.npy", x)
        words = ["run", "m.onnx", "x=x.npy", "--compare", "--precision"]
        self.assertIn("first layer to drift is lost (MatMul)", self.epu(*words, "int8"))
        self.assertIn("No layer drifts", self.epu(*words, "mixed"))

    def test_a_qdq_model_runs_on_its_own_integers(self):
        g = Graph()
        a = self.random.integers(0, 256, (5, 40), np.uint8)
        b, scales = (
            self.random.integers(-128, 128, (40, 9), np.int8),
            abs(self.reals(9)),
        )
        left = g.DequantizeLinear(g.input("a", a), np.float32(0.5), np.uint8(100))
        product = g.MatMul(left, g.DequantizeLinear(b, scales, np.zeros(9, np.int8)))
        g.expect("y", product, ((a.astype(np.float32) - 100) / 2) @ (b * scales))
        self.check(g, "--precision", "int8")


class Arithmetic(GraphTest):
    def test_a_spelled_out_layer_norm_of_large_values(self):
        g, x = Graph(11), self.reals(3, 200) * 300
        deviations = g.Sub(g.input("x", x), g.ReduceMean("x", axes=[-1]))
        spread = g.Sqrt(g.ReduceMean(g.Pow(deviations, np.float32(2)), axes=[-1]))
        normal = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        y = g.Div(deviations, spread)
        g.expect("y", g.Add(y, g.Tanh(y)), normal + np.tanh(normal))
        self.check(g)

    def test_what_does_not_fit_traps(self):
        g = Graph()
        g.expect("y", g.Gather(self.reals(5), g.Mul(g.input("x", [1]), "x")), [])
        self.save(g)
        self.epu("compile", "m.onnx", "-o", "m.epu")
        self.assertIn(
            "an index is out of range", self.epu("run", "m.epu", "x=[3]", status=3)
        )
        self.assertIn(
            "does not fit the 32 bits", self.epu("run", "m.epu", "x=[65536]", status=3)
        )
        self.assertIn(
            "does not fit i32", self.epu("run", "m.epu", "x=[4294967296]", status=1)
        )
