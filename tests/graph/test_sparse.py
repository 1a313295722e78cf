"""Products whose weights are mostly zero."""

import json

import numpy as np
from graphs import EPU, Graph, GraphTest
from node_tests import run_on_device

F32 = ["--precision", "f32"]


class SparseTest(GraphTest):
    def weights(self, depth, columns, density):
        return self.reals(depth, columns) * (
            self.random.random((depth, columns)) < density
        )

    def uneven(self, depth, columns):
        """One full column, a long one, and many with one weight or none."""
        w = self.weights(depth, columns, 0.7 / depth)
        w[:, 3], w[::3, -1] = self.reals(depth), 2
        return w

    def product(self, g, x, w):
        name = f"x{len(g.inputs)}"
        g.expect(f"y_{name}", g.MatMul(g.input(name, x), w), x @ w)
        return g

    def cost(self, g, *options, error=1e-5):
        """The cycles, and the bytes read from DDR."""
        self.check(
            g, *F32, *options, "--stats", str(self.folder / "s.json"), error=error
        )
        stats = json.loads((self.folder / "s.json").read_text())
        return stats["cycles"], stats["bytes"]["ddr_read"]

    def test_shapes_and_machines(self):
        g = Graph()
        self.product(g, self.reals(300), self.uneven(300, 70))
        self.product(g, self.reals(2, 37, 90), self.weights(90, 130, 0.1))
        self.product(g, self.reals(3, 700), self.weights(700, 500, 0.03))
        self.product(g, self.reals(5, 400), self.weights(400, 1, 0.2))
        self.product(g, self.reals(4, 33), np.eye(33, dtype=np.float32)[::-1])
        for options in [
            "--check",
            "--target perform --cores 4 --check",
            "--side 4 --cores 3 --ocm-size 32K",
            "--target ultra",
        ]:
            with self.subTest(options):
                self.assertLess(self.cost(g, *options.split())[1], 700 * 500 * 4 / 2)

    def test_cycles_and_the_binary_shrink_with_the_density(self):
        for rows, options in [(1, []), (24, ["--target", "perform", "--cores", "2"])]:
            x, cycles, sizes = self.reals(rows, 512), [], []
            for density in (1, 0.3, 0.1, 0.01):
                g = self.product(Graph(), x, self.weights(512, 512, density))
                cycles.append(self.cost(g, *options)[0])
                self.epu("compile", "m.onnx", "-o", "m.epu", *F32, *options)
                sizes.append((self.folder / "m.epu").stat().st_size)
            for each in (np.array(cycles), np.array(sizes)):
                np.testing.assert_array_less(each[1:], each[:-1] * 0.7)
                self.assertLess(each[-1], each[0] / 15)

    def test_the_longest_column_is_shared_among_the_pes(self):
        x, w = self.reals(1, 2048), self.uneven(2048, 64)
        # One PE would take about 70 cycles for each of its weights.
        self.assertLess(self.cost(self.product(Graph(), x, w))[0], 2048 * 70 / 15)

    def test_other_spellings(self):
        g = Graph()
        x, w, bias = self.reals(6, 200), self.uneven(200, 90), self.reals(90)
        g.input("x", x), g.input("turned", x.T.copy())
        gemm = g.Gemm("turned", w.T.copy(), bias, transA=1, transB=1, alpha=0.5)
        g.expect("gemm", g.Relu(gemm), np.maximum(x @ w / 2 + bias, 0))
        g.expect("left", g.MatMul(w.T.copy(), "turned"), w.T @ x.T)
        g.expect("einsum", g.Einsum("x", w, equation="ik,kj->ji"), w.T @ x.T)
        g.expect("folded", g.MatMul(g.Neg("x"), g.Abs(w)), -x @ abs(w))
        g.expect(
            "reshaped",
            g.MatMul("x", g.Reshape(g.Transpose(w), [200, 90])),
            x @ w.T.reshape(200, 90),
        )
        g.expect("zero", g.MatMul("x", w * 0), np.zeros((6, 90), np.float32))
        self.assertLess(self.cost(g, "--check")[1], 2 * w.nbytes)

    def test_a_recurrent_layer_a_long_row_and_doubles(self):
        g = Graph()
        x, w, r = self.reals(5, 1, 80), self.uneven(80, 80), self.weights(80, 80, 0.02)
        states = [np.zeros((1, 80), np.float32)]
        for each in x:
            states.append(np.tanh(each @ w + states[-1] @ r))
        layer = g.RNN(g.input("x", x), w.T[None], r.T[None], hidden_size=80)
        g.expect("states", layer, np.array(states[1:])[:, None])
        self.product(g, self.reals(70000), self.weights(70000, 3, 0.01))
        self.product(g, np.float64(x), np.float64(w))
        self.assertLess(self.cost(g, "--check")[1], 70000 * 4 + 3 * w.nbytes)

    def test_picking_columns_does_not_slow_the_product_before(self):
        x, w = self.reals(1, 256), self.reals(256, 256)
        picks = np.eye(256, dtype=np.float32)[self.random.permutation(256)]
        g, options = Graph(), ["--ocm-size", "128K"]
        g.expect("y", g.MatMul(g.MatMul(g.input("x", x), w), picks), x @ w @ picks)
        alone, _ = self.cost(self.product(Graph(), x, w), *options)
        self.assertLess(self.cost(g, *options)[0], alone * 1.1)

    def test_other_precisions_skip_zeros_where_that_is_faster(self):
        x, w = self.reals(1, 700), self.uneven(700, 600)
        g = self.product(Graph(), x, w)
        dense = self.product(Graph(), x, w + np.float32(1e-9))
        for precision, error in [("mixed", 0.02), ("int8", 0.03), ("f16", 1e-3)]:
            options = ["--precision", precision, "--check"]
            cycles, _ = self.cost(g, *options, error=error)
            self.assertLess(cycles, self.cost(dense, *options, error=error)[0] / 2)
        many = self.product(Graph(), self.reals(64, 256), self.weights(256, 256, 0.1))
        _, read = self.cost(many, "--precision", "mixed", error=0.02)
        self.assertGreater(read, 256 * 256 + 64 * 256 * 4)

    def test_rounded_products_keep_their_values(self):
        g = Graph()
        x, w = self.reals(1, 700), self.uneven(700, 600)
        rounded = [np.float32(np.float16(each)) for each in (x, w)]
        g.expect("y", g.MatMul(g.input("x", x), w), rounded[0] @ rounded[1])
        a, b = np.uint8(abs(x) * 50), np.int8(w * 30)
        wanted = (np.int32(a) - 9) @ np.int32(b)
        g.expect("sums", g.MatMulInteger(g.input("a", a), b, np.uint8(9)), wanted)
        self.assertLess(
            self.cost(g, "--precision", "f16", "--cores", "2")[1], w.size / 4
        )

    def test_a_skipped_zero_makes_no_nan(self):
        x, w = self.reals(3, 200), self.uneven(200, 90)
        x[0, 0], x[1, 7], w[5, 9] = np.inf, np.nan, np.inf
        g = Graph()
        with np.errstate(invalid="ignore"):
            wanted = np.where(w != 0, x[..., None] * w, 0).sum(1)
        g.expect("y", g.MatMul(g.input("x", x), w), wanted)
        self.save(g)
        actual = run_on_device([EPU, "run", str(self.path), *F32], g.values, ["y"])
        np.testing.assert_allclose(actual["y"], wanted, 0, 1e-4)
        self.assertGreater(np.isfinite(wanted).sum(), 250)

    def test_a_few_zeros_are_multiplied(self):
        x, w = self.reals(1, 200), self.weights(200, 9, 0.6)
        x[0, 0], w[0] = np.inf, 0
        g = Graph()
        g.expect("y", g.MatMul(g.input("x", x), w), [])
        self.save(g)
        actual = run_on_device([EPU, "run", str(self.path), *F32], g.values, ["y"])
        self.assertTrue(np.isnan(actual["y"]).all())
