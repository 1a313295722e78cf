"""Linear layers of one row, against NumPy."""

import json

import numpy as np
import test_sequences
from graphs import Graph
from test_sequences import layer_norm, silu


class OneRow(test_sequences.Sequences):
    def block(self, depth, width):
        """A decoder's layers, and one more on the same row than a call takes."""
        g = Graph()
        x, gain, offset = self.reals(1, depth) + 2, self.reals(depth), self.reals(depth)
        normal = g.LayerNormalization(g.input("x", x), gain, offset)
        y = layer_norm(x) * gain + offset
        for columns in depth, 3, 70, 21:
            w, bias = self.weights(depth, columns), self.reals(columns)
            g.expect(f"y{columns}", g.Add(g.MatMul(normal, w), bias), y @ w + bias)
        w, up = self.weights(depth, width), self.weights(depth, width)
        down, gate = self.weights(width, depth), g.MatMul("x", w)
        unit = g.Mul(g.Mul(gate, g.Sigmoid(gate)), g.MatMul("x", up))
        out = g.Add(g.MatMul(unit, down), normal)
        g.expect("out", out, (silu(x @ w) * (x @ up)) @ down + y)
        return g

    def assert_calls(self, count):
        self.assertEqual(self.source.count("sequence_vector("), count)
        self.assertNotIn("sequence_product(", self.source)

    def test_blocks_of_columns_in_ocm(self):
        self.run_graph(self.block(77, 203), "--check", error=1e-3)
        self.assert_calls(4)

    def test_several_cores_with_little_ocm(self):
        options = "--cores", "3", "--ocm-size", "64K", "--check"
        self.run_graph(self.block(131, 401), *options, error=1e-3)
        self.assert_calls(4)

    def test_int8(self):
        options = "--precision", "int8", "--target", "perform", "--check"
        self.run_graph(self.block(130, 300), *options, error=0.03)
        self.assert_calls(4)

    def test_a_binary_runs_on_other_arrays_and_fewer_cores(self):
        g = self.block(77, 203)
        expected = self.run_graph(g, "--cores", "2", error=1e-3)["out"]
        np.save(self.folder / "x.npy", g.values["x"])
        self.epu("compile", "m.onnx", "-o", "m.epu", "--cores", "2")
        for side in "4", "32":
            self.epu("run", "m.epu", "x=x.npy", "out=out.npy", "--side", side)
            np.testing.assert_allclose(
                np.load(self.folder / "out.npy"), expected, 0, 1e-3
            )

    def test_a_row_too_long_for_lrm_goes_in_pieces(self):
        g = Graph()
        x, w = self.reals(1, 6203), self.weights(6203, 70)
        g.expect("y", g.MatMul(g.input("x", x), w), x @ w)
        self.run_graph(g, "--check", error=2e-3)
        self.assertIn("sequence_product(", self.source)

    def test_it_takes_little_longer_than_its_weights_do_to_arrive(self):
        g = Graph()
        x, w = self.reals(1, 384), self.weights(384, 4000)
        g.expect("y", g.MatMul(g.input("x", x), w), x @ w)
        self.run_graph(
            g, "--target", "perform", "--stats", str(self.folder / "s"), error=1e-3
        )
        stats = json.loads((self.folder / "s").read_text())
        self.assertLess(stats["cycles"], 1.05 * stats["roofline_cycles"])
