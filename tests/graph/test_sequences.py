"""The layers of sequence models, as exporters spell them, against NumPy.

Each test also reads the generated source, to see that the layer went to its routine or, for a near
miss, that it did not. Many layers share a graph, since compiling takes most of a test's time.
"""

import json
import math

import numpy as np
from graphs import EPU, Graph, GraphTest
from node_tests import run_on_device

F = np.float32
LOWEST = np.finfo(F).min
erf = np.vectorize(math.erf, otypes=[F])


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def gelu(x):
    return x * (1 + erf(x / F(2**0.5))) / 2


def tanh_gelu(x):
    return x * (1 + np.tanh(F(0.7978846) * (x + F(0.044715) * x**3))) / 2


def silu(x):
    return x * (1 + np.tanh(x / 2)) / 2


def rms_norm(x, epsilon=1e-5):
    x = x.astype(float)
    return (x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon)).astype(F)


def layer_norm(x, epsilon=1e-5):
    return rms_norm(x - x.mean(-1, keepdims=True, dtype=float), epsilon)


def attend(q, k, v, bias=0):
    k, v = (np.repeat(each, q.shape[-3] // k.shape[-3], -3) for each in (k, v))
    return softmax(q @ k.swapaxes(-1, -2) * F(q.shape[-1] ** -0.5) + F(bias)) @ v


class Sequences(GraphTest):
    def run_graph(self, graph, *options, error):
        actual = self.check(graph, "--emit", str(self.folder), *options, error=error)
        self.source = (self.folder / "graph.c").read_text()
        return actual

    def weights(self, depth, columns):
        """Whole multiples of each column's step, so that int8 holds them exactly."""
        integers = self.random.integers(-127, 128, (depth, columns))
        integers[0] = 127
        return (
            integers * self.random.uniform(0.5, 2, columns) / 99 / depth**0.5
        ).astype(F)


class Linear(Sequences):
    def test_activations_however_they_are_spelled(self):
        g = Graph(20)
        x, w, bias = self.reals(2, 7, 45) * 3, self.weights(45, 70), self.reals(70)
        g.input("x", x)
        y = x @ w + bias

        def by_tanh(t):
            inner = g.Add(t, g.Mul(g.Pow(t, F(3)), F(0.044715)))
            gate = g.Add(g.Tanh(g.Mul(inner, F(0.7978846))), F(1))
            return g.Mul(g.Mul(t, F(0.5)), gate)

        spellings = {
            "erf": (
                lambda t: g.Mul(
                    g.Mul(t, g.Add(g.Erf(g.Div(t, F(2**0.5))), F(1))), F(0.5)
                ),
                gelu,
            ),
            "tanh": (by_tanh, tanh_gelu),
            "native": (g.Gelu, gelu),
            "silu": (lambda t: g.Mul(t, g.Sigmoid(t)), silu),
            "leaky": (g.LeakyRelu, lambda t: np.maximum(t, t / 100)),
        }
        for name, (spell, function) in spellings.items():
            g.expect(name, spell(g.Add(g.MatMul("x", w), bias)), function(y))
        wide = np.append(np.linspace(-30, 30, 999), [0, 1e-9, -1e20]).astype(F)
        g.expect(
            "alone",
            by_tanh(g.input("wide", wide)),
            tanh_gelu(wide.astype(float)).astype(F),
        )
        actual = self.run_graph(g, "--check", error=2e-4)
        np.testing.assert_allclose(actual["alone"][-3:], [0, 5e-10, 0], 1e-3)
        for call in "erff(", "tanhf(", "expf(", "graph_dots(":
            self.assertNotIn(call, self.source)

    def test_what_no_table_gives_stays_in_fp32(self):
        g = Graph()
        x, w = self.reals(5, 16) * 9, self.weights(16, 9)
        g.input("x", x)
        y, shared = x @ w, g.MatMul("x", w)
        mask = np.where(np.arange(9) % 2, LOWEST, 0).astype(F)
        g.expect("clipped", g.Clip(g.MatMul("x", w), F(0), F(6)), y.clip(0, 6))
        g.expect(
            "masked", g.Relu(g.Add(g.MatMul("x", w), mask)), np.maximum(y + mask, 0)
        )
        g.expect("shared", g.Sub(g.Relu(shared), shared), np.maximum(-y, 0))
        self.run_graph(g, error=5e-4)

    def layers(self, rows, depth, columns):
        g = Graph()
        x, rest = self.reals(rows, depth), self.reals(rows, columns)
        w, up = self.weights(depth, columns), self.weights(depth, columns)
        bias, gain = self.reals(columns), self.reals(columns)
        g.input("x", x)
        y = g.Mul(g.Gemm("x", w.T.copy(), bias, transB=1, alpha=0.5), gain)
        g.expect(
            "residual",
            g.Add(g.input("rest", rest), y),
            (x @ w / 2 + bias) * gain + rest,
        )
        gate = g.MatMul("x", w)
        unit = g.Mul(g.Mul(gate, g.Sigmoid(gate)), g.MatMul("x", up))
        g.expect("gated", unit, silu(x @ w) * (x @ up))
        return g

    def test_tiles_and_pieces_on_several_cores(self):
        self.run_graph(
            self.layers(45, 301, 150),
            "--ocm-size",
            "64K",
            "--cores",
            "3",
            "--check",
            error=3e-4,
        )
        self.assertNotIn("graph_dots(", self.source)
        self.assertIn(".partner_weights", self.source)

    def test_rows_that_do_not_fit_are_shared_by_several_blocks(self):
        machine = ["--side=4", "--ocm-size=48K", "--cores=2", "--dma-port=2"]
        self.run_graph(self.layers(50, 700, 130), *machine, "--check", error=1e-3)
        self.assertNotIn(".blocks = 1,", self.source)

    def test_a_binary_runs_on_fewer_pes_and_cores(self):
        g = self.layers(45, 70, 300)
        self.save(g)
        self.epu("compile", "m.onnx", "-o", "m.epu", "--target", "perform", "--cores=4")
        command = [EPU, "run", str(self.folder / "m.epu"), "--cores", "3", "--check"]
        for name, y in run_on_device(command, g.values, list(g.expected)).items():
            wanted = g.expected[name]
            np.testing.assert_allclose(y, wanted, 0, 1e-3 * abs(wanted).max())

    def test_what_is_joined_may_have_any_size(self):
        g = Graph()
        others = [0, -0.0, 1e-42, 1e-20, -1e-3, 1, 3e4, -1e20, LOWEST, np.inf, np.nan]
        other = np.repeat(np.array(others, F)[:, None], 9, 1)
        x, w = self.reals(len(others), 16), self.weights(16, 9)
        g.input("x", x), g.input("other", other)
        g.expect("sum", g.Add(g.MatMul("x", w), "other"), [])
        g.expect("product", g.Mul("other", g.MatMul("x", w)), [])
        g.expect("alone", g.MatMul("x", w), [])
        self.save(g)
        y = run_on_device([EPU, "run", str(self.path)], g.values, list(g.expected))
        np.testing.assert_allclose(y["sum"], y["alone"] + other, 2e-7, 1e-5)
        np.testing.assert_allclose(y["product"][:3], 0, 0, 0)
        np.testing.assert_allclose(
            y["product"][3:8] / other[3:8], y["alone"][3:8], 2e-7, 1e-5
        )
        self.assertTrue(np.isnan(y["product"][8:]).all())

    def test_wide_weights_have_more_than_eight_bits(self):
        self.weights = self.reals
        for shape, options in [
            ((45, 1301, 150), "--ocm-size 128K --cores 3"),
            ((1, 300, 70), "--target perform"),
            ((603, 70, 11), "--target perform"),
        ]:
            words = ["--precision", "wide", "--check", *options.split()]
            self.run_graph(self.layers(*shape), *words, error=1e-3)
            self.assertNotIn("graph_dots(", self.source)
        self.assertIn("holds_rows = 1", self.source)

    def test_a_wide_block_is_all_routines(self):
        g, x = Graph(20), self.reals(9, 40)
        up, down = self.reals(40, 70) / 6, self.reals(70, 40)
        rows = g.LayerNormalization(g.input("x", x), np.ones(40, F))
        y = g.MatMul(g.Gelu(g.MatMul(rows, up)), down)
        g.expect("y", y, gelu(layer_norm(x) @ up) @ down)
        self.run_graph(g, "--precision", "wide", error=1e-3)
        self.assertEqual(self.source.count("GRAPH_STEP"), 4)

    def test_one_row_longer_than_lrm(self):
        self.run_graph(
            self.layers(1, 4203, 300), "--target", "perform", "--check", error=2e-3
        )

    def test_many_rows_are_dealt_to_the_pes(self):
        self.run_graph(
            self.layers(1003, 70, 11), "--target", "ultra", "--check", error=3e-4
        )
        self.assertIn("holds_rows = 1", self.source)

    def test_int8(self):
        self.run_graph(self.layers(130, 33, 5), "--precision", "int8", error=0.02)
        self.assertIn("element_bytes = 1", self.source)

    def test_each_row_has_its_own_range(self):
        g = Graph()
        x, w = self.reals(6, 600), self.weights(600, 3)
        x[5], w[:, 2] = 1, 1  # the greatest sum that there can be
        x *= np.array([1e-25, 1e20, 0, 1, 1, 1], F)[:, None]
        x[4, 7] = np.nan
        g.expect("y", g.MatMul(g.input("x", x), w), wanted := x @ w)
        self.save(g)
        y = run_on_device([EPU, "run", str(self.path)], g.values, ["y"])["y"]
        self.assertTrue(np.isnan(y[4]).all())
        for row in 0, 1, 2, 3, 5:
            np.testing.assert_allclose(
                y[row], wanted[row], 0, 1e-3 * abs(wanted[row]).max()
            )


class Norms(Sequences):
    def norms(self, *shape):
        g = Graph()
        x, gain, bias = self.reals(*shape), self.reals(shape[-1]), self.reals(shape[-1])
        x[..., 0, :] += 5000
        x[..., 1, 3] = 48000
        x[..., 2, :] = 7
        w = self.weights(shape[-1], 9)
        g.input("x", x)

        def mean(t):
            return g.ReduceMean(t, axes=[-1])

        d = g.Sub("x", mean("x"))
        spelled = g.Div(d, g.Sqrt(g.Add(mean(g.Pow(d, F(2))), F(1e-12))))
        g.expect(
            "spelled",
            g.Add(g.Mul(spelled, gain), bias),
            layer_norm(x, 1e-12) * gain + bias,
        )
        native = g.LayerNormalization("x", gain, bias)
        g.expect("rounded", g.MatMul(native, w), (layer_norm(x) * gain + bias) @ w)
        root = g.Reciprocal(g.Sqrt(g.Add(mean(g.Mul("x", "x")), F(1e-5))))
        g.expect("rms", g.Mul(gain, g.Mul("x", root)), rms_norm(x) * gain)
        return g

    def test_terms_and_gates_that_the_model_computes(self):
        """As in a diffusion transformer. With a batch, each sample has its own."""
        for batch, options in (1, ["--cores", "2"]), (1, []), (2, []):
            g = Graph()
            x, time = self.reals(batch, 21, 45), self.reals(batch, 1, 135)
            time[..., 90:95] = 0, 1e-41, 1e-30, -1e-6, 3
            w, bias = self.weights(45, 45), self.reals(45) * (np.arange(45) % 2 > 0)
            g.input("x", x), g.input("time", time)
            plain = [g.LayerNormalization("x", np.ones(45, F)) for _ in range(2)]
            early = g.MatMul(plain[1], w)
            scale, shift, gate = g.Split(g.Neg("time"), axis=2, outputs=["a", "b", "c"])
            y = g.Add(g.Mul(plain[0], g.Add(scale, F(1))), shift)
            y = g.Add("x", g.Mul(gate, g.Add(g.MatMul(y, w), bias)))
            a, b, c = np.split(-time, 3, 2)
            g.expect("y", y, x + c * ((layer_norm(x) * (a + 1) + b) @ w + bias))
            g.expect("gated", g.Mul(early, gate), layer_norm(x) @ w * c)
            alone = g.Mul(scale, g.LayerNormalization("x", np.ones(45, F)))
            g.expect("alone", alone, layer_norm(x) * a)
            actual = self.run_graph(g, "--check", *options, error=3e-4)
            small = actual["gated"][..., 3], g.expected["gated"][..., 3]
            np.testing.assert_allclose(*small, 0, 1e-9)
            for sign in ".offsets = ", "(MatMul+Add+Mul+Add)":
                self.assertEqual(sign in self.source, batch == 1)

    def test_short_rows(self):
        self.run_graph(self.norms(2, 21, 45), "--cores", "2", "--check", error=3e-4)
        self.assertNotIn("sqrtf(", self.source)
        self.assertIn("spread = 1", self.source)

    def test_many_short_rows_take_a_pe_each(self):
        self.run_graph(self.norms(123, 13), "--check", error=3e-4)
        self.assertIn("spread = 0", self.source)

    def test_long_rows_take_the_whole_array(self):
        self.run_graph(
            self.norms(3, 1030), "--target", "perform", "--check", error=1e-3
        )
        self.assertIn("spread = 2", self.source)

    def test_between_convolutions_channels_stay_innermost(self):
        """As ConvNeXt: the transposes around the layers move nothing."""
        g = Graph()
        x, w, gain = self.reals(1, 12, 5, 7), self.weights(12, 12), self.reals(12, 1, 1)
        same = np.eye(12, dtype=F)[:, :, None, None]
        image = g.Conv(g.input("x", x), same)
        rows = g.LayerNormalization(
            g.Transpose(image, perm=[0, 2, 3, 1]), np.ones(12, F)
        )
        y = g.Transpose(g.MatMul(rows, w), perm=[0, 3, 1, 2])
        wanted = (layer_norm(x.transpose(0, 2, 3, 1)) @ w).transpose(0, 3, 1, 2)
        g.expect("y", g.Conv(g.Add(g.Mul(y, gain), image), same), wanted * gain + x)
        self.run_graph(g, "--check", error=1e-3)
        self.assertIn("(MatMul+Mul+Add", self.source)

    def test_softmax_keeps_small_results(self):
        g = Graph()
        short, long = self.reals(70, 9) * 9, self.reals(2, 5001) * 3
        short[0], short[1, 2:], short[2, ::2] = LOWEST, LOWEST, -np.inf
        short[3:6] *= np.array([[1e-30], [0], [1e20]], F)
        short[6] -= 1e6
        short[7], short[8, 1], short[9, 2] = -np.inf, np.inf, np.nan
        g.expect("short", g.Softmax(g.input("a", short)), [])
        g.expect("long", g.Softmax(g.input("b", long)), [])
        self.save(g)
        command = [EPU, "run", str(self.path), "--check", "--emit", str(self.folder)]
        actual = run_on_device(command, g.values, list(g.expected))
        with np.errstate(all="ignore"):
            for y, x in zip(actual.values(), (short, long)):
                np.testing.assert_allclose(y, softmax(x.astype(float)), 1e-5, 1e-37)
        self.assertNotIn("expf(", (self.folder / "graph.c").read_text())

    def test_near_misses(self):
        g = Graph()
        x, other = self.reals(12, 12), self.reals(12, 12)
        g.input("x", x), g.input("other", other)

        def norm(top, bottom, axis):
            return g.Div(top, g.Sqrt(g.ReduceMean(g.Mul(bottom, bottom), axes=[axis])))

        g.expect("columns", norm("x", "x", 0), rms_norm(x.T, 0).T)
        g.expect("foreign", norm("x", "other", 1), x * rms_norm(other, 0) / other)
        self.run_graph(g, error=1e-5)
        self.assertNotIn("sequence_rows", self.source)


class Attention(Sequences):
    def heads(self, g, name, batch, length, heads, depth):
        """An input with its heads side by side, as a projection leaves them."""
        x = self.reals(batch, length, heads, depth)
        g.input(name, x.reshape(batch, length, -1))
        split = g.Transpose(g.Reshape(name, np.array(x.shape)), perm=[0, 2, 1, 3])
        return split, x.transpose(0, 2, 1, 3)

    def scores(self, g, q, k):
        return g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2]))

    def assert_fused(self):
        self.assertRegex(self.source, "sequence_attention|sequence_few_queries")
        self.assertNotIn("expf(", self.source)

    def test_padding_masks_and_guards(self):
        g = Graph(20)
        (q, queries), (k, keys), (v, values) = (
            self.heads(g, name, 2, 70, 2, 16) for name in "qkv"
        )
        kept = self.random.random((2, 1, 1, 70)) < 0.7
        kept[1] = False
        as_reals = g.Cast(g.input("kept", kept.astype(np.int64)), to=1)
        mask = g.Mul(g.Sub(F(1), as_reals), LOWEST)
        weights = g.Softmax(g.Add(g.Div(self.scores(g, q, k), F(4)), mask))
        g.expect(
            "divided",
            g.MatMul(weights, v),
            attend(queries, keys, values, ~kept * LOWEST),
        )

        seen = self.random.random((2, 1, 70, 70)) < 0.5
        seen[:, :, [3, 68]] = False
        mask = g.Where(g.input("seen", seen), F(0), F(-np.inf))
        weights = g.Softmax(
            g.Add(self.scores(g, g.Mul(q, F(0.5)), g.Mul(k, F(0.5))), mask)
        )
        guarded = g.MatMul(g.Where(g.IsNaN(weights), F(0), weights), v)
        wanted = attend(queries, keys, values, ~seen * LOWEST) * seen.any(
            -1, keepdims=True
        )
        g.expect("guarded", guarded, wanted)
        self.run_graph(g, "--check", error=0.02)
        self.assert_fused()

    def grouped(self, queries, keys):
        g = Graph()
        q, q_values = self.heads(g, "q", 1, queries, 6, 24)
        (k, k_values), (v, v_values) = (
            self.heads(g, name, 1, keys, 2, 24) for name in "kv"
        )

        def repeated(t):
            copies = g.Expand(g.Unsqueeze(t, [2]), [1, 2, 3, keys, 24])
            return g.Reshape(copies, [1, 6, keys, 24])

        def finish(name, scores, bias):
            y = g.MatMul(g.Softmax(scores), repeated(v))
            g.expect(name, y, attend(q_values, k_values, v_values, bias))

        scores = self.scores(g, g.Mul(q, F(24**-0.5)), repeated(k))
        is_past = np.tri(queries, keys, keys - queries - 9, bool)
        finish("causal", g.Where(is_past, scores, LOWEST), ~is_past * LOWEST)
        relative = self.reals(1, 6, queries, keys) * 2
        finish("relative", g.Add(g.input("bias", relative), scores), relative)
        return g

    def test_grouped_heads_on_several_cores(self):
        self.run_graph(self.grouped(29, 301), "--cores", "3", "--check", error=0.02)
        self.assert_fused()
        self.assertIn(".heads = 2, .members = 3", self.source)
        self.assertEqual(
            self.source.count(".biases ="), 1
        )  # a causal mask is only ranges

    def test_a_binary_for_one_array_runs_on_another(self):
        self.save(g := self.grouped(29, 301))
        self.epu(
            "compile", "m.onnx", "-o", "m.epu", "--target", "perform", "--cores", "2"
        )
        command = [EPU, "run", str(self.folder / "m.epu"), "--cores", "3", "--check"]
        for name, y in run_on_device(command, g.values, list(g.expected)).items():
            np.testing.assert_allclose(y, g.expected[name], 0, 0.02 * abs(y).max())

    def test_unusual_machines(self):
        g = self.grouped(7, 270)
        for options in "--side 4", "--side 64 --ocm-size 8M":
            self.run_graph(g, *options.split(), error=0.02)
            self.assert_fused()
        self.run_graph(g, "--lrm-size", "1K", error=0.02)
        self.assertNotIn("sequence_attention", self.source)

    def test_one_query_against_a_cache(self):
        self.run_graph(
            self.grouped(1, 600), "--target", "perform", "--check", error=0.02
        )
        self.assert_fused()

    def test_odd_depths_large_means_and_uneven_channels(self):
        g = Graph()
        q, k, v = self.reals(3, 40, 5), self.reals(3, 33, 5), self.reals(3, 33, 11)
        uneven = np.geomspace(0.1, 10, 5, dtype=F)
        q, k, v = q / uneven, (k + 200) * uneven, v * F(1e-12)
        scores = g.MatMul(g.input("q", q), g.input("k", k.transpose(0, 2, 1).copy()))
        y = g.MatMul(g.Softmax(g.Mul(scores, F(5**-0.5))), g.input("v", v))
        g.expect("y", y, attend(q, k, v))
        self.run_graph(g, "--target", "ultra", "--check", error=0.02)
        self.assert_fused()

    def test_a_spelled_out_softmax_and_rotary_positions(self):
        g = Graph()
        (q, queries), (k, keys), (v, values) = (
            self.heads(g, name, 1, 19, 2, 16) for name in "qkv"
        )
        angles = self.reals(19, 16) * 3
        cos, sin = np.cos(angles), np.sin(angles)

        def part(t, start, end, step=1):
            return g.Slice(t, [start], [end], [3], [step])

        halves = g.Concat(g.Neg(part(q, 8, 16)), part(q, 0, 8), axis=3)
        q = g.Add(g.Mul(q, cos), g.Mul(halves, g.input("sin", sin)))
        queries = (
            queries * cos
            + np.concatenate([-queries[..., 8:], queries[..., :8]], 3) * sin
        )
        pairs = [
            g.Unsqueeze(t, [4]) for t in (g.Neg(part(k, 1, 16, 2)), part(k, 0, 16, 2))
        ]
        k = g.Add(
            g.Mul(sin, g.Reshape(g.Concat(*pairs, axis=4), [1, 2, 19, 16])),
            g.Mul(cos, k),
        )
        keys = (
            keys * cos
            + np.stack([-keys[..., 1::2], keys[..., ::2]], 4).reshape(keys.shape) * sin
        )
        g.expect("turned_q", q, queries)
        g.expect("turned_k", k, keys)
        scores = g.Mul(self.scores(g, q, k), F(0.25))
        powers = g.Exp(g.Sub(scores, g.ReduceMax(scores, axes=[-1])))
        weights = g.Div(powers, g.ReduceSum(powers, [-1]))
        g.expect("y", g.MatMul(weights, v), attend(queries, keys, values))
        actual = self.run_graph(g, "--check", error=0.02)
        for name in "turned_q", "turned_k":
            np.testing.assert_allclose(actual[name], g.expected[name], 0, 4e-4)
        self.assert_fused()
        self.assertEqual(self.source.count("dequantise("), 2)
        self.assertNotIn("Concat", self.source)

    def test_a_block_of_einsums_in_fp16(self):
        g, half = Graph(20), np.float16
        x = self.reals(2, 9, 20).astype(half)
        weights = [self.weights(20, 24).reshape(20, 3, 8).astype(half) for _ in "qkv"]
        rows = g.LayerNormalization(g.input("x", x), np.ones(20, half))
        q, k, v = (g.Einsum(w, rows, equation="ehd,bse->bshd") for w in weights)
        scores = g.Mul(g.Einsum(q, k, equation="bqhd,bkhd->bhqk"), half(8**-0.5))
        y = g.Einsum(g.Softmax(scores), v, equation="bhqk,bkhd->bqhd")
        heads = (np.einsum("bse,ehd->bhsd", layer_norm(x), w) for w in weights)
        g.expect(
            "y", g.Gelu(y), gelu(attend(*heads)).transpose(0, 2, 1, 3).astype(half)
        )
        self.run_graph(g, error=0.02)
        self.assert_fused()
        for call in "graph_dots(", "sqrtf(", "erff(":
            self.assertNotIn(call, self.source)

    def test_a_softmax_over_the_queries_is_not_attention(self):
        g = Graph()
        q, k, v = (self.reals(8, 8) for _ in range(3))
        weights = g.Softmax(g.MatMul(g.input("q", q), g.input("k", k)), axis=0)
        g.expect("y", g.MatMul(weights, g.input("v", v)), softmax((q @ k).T).T @ v)
        self.run_graph(g, error=1e-3)
        self.assertNotIn("sequence_attention", self.source)


class Caches(Sequences):
    def decoder(self):
        """A step of a decoder. One cache is transposed around its scatter, as exporters do."""
        g = Graph()
        k, v = self.reals(1, 2, 500, 8), self.reals(1, 2, 500, 8)
        q, new = self.reals(1, 2, 1, 8), self.reals(1, 2, 1, 8)
        g.input("k", k), g.input("v", v), g.input("new", new), g.input("at", [[5]])
        swap = {"perm": [2, 1, 0, 3]}
        turned = g.ScatterND(g.Transpose("k", **swap), "at", g.Transpose("new", **swap))
        new_k = g.Transpose(turned, **swap)
        new_v = g.ScatterElements(
            "v", g.Expand("at", [1, 2, 1, 8]), g.Neg("new"), axis=2
        )
        keys, values = k.copy(), v.copy()
        keys[:, :, 5:6], values[:, :, 5:6] = new, -new
        scores = g.MatMul(g.input("q", q), g.Transpose(new_k, perm=[0, 1, 3, 2]))
        is_past = g.LessOrEqual(np.arange(500), "at")
        weights = g.Softmax(g.Where(is_past, g.Mul(scores, F(8**-0.5)), LOWEST))
        g.expect(
            "y", g.MatMul(weights, new_v), attend(q, keys[:, :, :6], values[:, :, :6])
        )
        g.expect("least", g.ReduceMin(new_v, axes=[2]), values.min(2, keepdims=True))
        g.expect("new_k", new_k, keys)
        g.expect("new_v", new_v, values)
        return g

    def test_a_cache_is_updated_where_it_lies(self):
        self.save(g := self.decoder())
        for name, value in g.values.items():
            np.save(self.folder / name, value)
        words = [f"{name}={name}.npy" for name in [*g.values, "y", "least"]]
        options = (
            "--in-place new_k=k --in-place new_v=v --cores 2 --check --stats s.json"
        )
        self.epu("run", "m.onnx", *words, *options.split())
        for name, wanted in g.expected.items():
            actual = np.load(self.folder / f"{name.removeprefix('new_')}.npy")
            np.testing.assert_allclose(actual, wanted, 0, 0.02 * (name == "y"))
        stats = json.loads((self.folder / "s.json").read_text())
        self.assertLess(stats["bytes"]["ddr_write"], g.values["k"].nbytes / 4)

    def layers_in_one_cache(self):
        """Each of three layers writes a row of its own, and reads its own part."""
        g = Graph()
        wanted, x = self.reals(3, 400, 8), self.reals(1, 1, 8)
        versions, row = [g.input("cache", wanted.copy())], g.input("x", x)
        g.input("at", [[[7]]])
        for layer in range(3):
            place = np.int64([[[layer]]])
            at = g.Concat(place, "at", axis=2)
            versions.append(g.ScatterND(versions[-1], at, row))
            row = g.ReduceSum(g.Gather(versions[-1], [layer]), [1])
            wanted[layer, 7] = x
            x = wanted[layer].sum(0)[None, None]
        g.expect("y", row, x)
        g.expect("new_cache", versions[-1], wanted)
        return g, versions

    def test_layers_share_one_cache(self):
        g, _ = self.layers_in_one_cache()
        self.save(g)
        for name, value in g.values.items():
            np.save(self.folder / name, value)
        words = [f"{name}={name}.npy" for name in [*g.values, "y"]]
        options = "--in-place new_cache=cache --cores 2 --check --stats s.json"
        self.epu("run", "m.onnx", *words, *options.split())
        for name, wanted in g.expected.items():
            actual = np.load(self.folder / f"{name.removeprefix('new_')}.npy")
            np.testing.assert_allclose(actual, wanted, 0, 1e-4)
        stats = json.loads((self.folder / "s.json").read_text())
        self.assertLess(stats["bytes"]["ddr_write"], g.values["cache"].nbytes / 4)

    def test_what_a_later_layer_overwrites_cannot_be_read(self):
        g, versions = self.layers_in_one_cache()
        g.expect("early", g.Gather(versions[1], [2]), [])
        self.refused(g, "reads `cache` as it was", "--in-place", "new_cache=cache")

    def test_a_cache_of_int8_is_not_rounded_again(self):
        g = Graph()
        k, v = self.random.integers(-128, 128, (2, 1, 2, 300, 16), np.int8)
        q, steps = self.reals(1, 2, 3, 16), self.reals(1, 2, 1, 16) / 99
        steps[..., 3] = 0
        keys = g.Mul(g.Cast(g.input("k", k), to=1), g.input("steps", steps))
        values = g.DequantizeLinear(g.input("v", v), abs(steps[0, 0, 0]), axis=3)
        scores = g.MatMul(
            g.input("q", q * F(0.25)), g.Transpose(keys, perm=[0, 1, 3, 2])
        )
        wanted = attend(q, k * steps, v * abs(steps[0, 0, 0]))
        g.expect("y", g.MatMul(g.Softmax(scores), values), wanted)
        self.run_graph(g, "--check", error=3e-3)
        self.assertEqual(self.source.count(".scales ="), 2)

    def test_what_cannot_be_in_place(self):
        g = self.decoder()
        self.refused(g, "needs it to be the input `v`", "--in-place", "new_k=v")
        self.refused(g, "needs it to be the input `q`", "--in-place", "y=q")
        self.refused(g, "names no output", "--in-place", "k=k")
        g.expect("old", g.Neg("k"), [])
        self.refused(g, "reads `k` as it was", "--in-place", "new_k=k")
