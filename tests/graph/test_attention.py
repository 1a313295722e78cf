"""The forms in which attention's routines take caches and masks, against NumPy."""

import json

import numpy as np
from graphs import EPU, Graph
from node_tests import run_on_device
from test_sequences import LOWEST, F, Sequences, attend


def attention(g, q, k, v, shape, members=1, mask=None):
    """`shape` is that of K."""
    batch, heads, keys, depth = shape

    def repeated(t):
        copies = g.Expand(g.Unsqueeze(t, [2]), [batch, heads, members, keys, depth])
        return g.Reshape(copies, [batch, heads * members, keys, depth])

    scores = g.MatMul(q, g.Transpose(repeated(k), perm=[0, 1, 3, 2]))
    scores = g.Mul(scores, F(depth**-0.5))
    scores = scores if mask is None else g.Add(scores, mask)
    return g.MatMul(g.Softmax(scores), repeated(v))


class Cases(Sequences):
    def add_case(self, g, name, q, k, v, mask=None, stored=None):
        """`stored` makes K or V of the graph from its name and its values."""
        sides = [(stored or g.input)(name + n, x) for n, x in (("k", k), ("v", v))]
        members = q.shape[1] // k.shape[1]
        bias = None if mask is None else g.input(name + "mask", mask.astype(F))
        y = attention(g, g.input(name + "q", q), *sides, k.shape, members, bias)
        k, v = np.nan_to_num(k.astype(F)), np.nan_to_num(v.astype(F))
        g.expect(name, y, attend(q, k, v, 0 if mask is None else mask))

    def operands(self, queries, members, *shape):
        batch, heads, _, depth = shape
        q = self.reals(batch, heads * members, queries, depth)
        return q, self.reals(*shape), self.reals(*shape)

    def joined(self, g, split):
        def stored(name, x):
            parts = np.split(x, [split], 2)
            names = [g.input(f"{name}{i}", each) for i, each in enumerate(parts)]
            return g.Concat(*names, axis=2)

        return stored

    def stats(self):
        return json.loads((self.folder / "s.json").read_text())


class FewQueries(Cases):
    def test_caches_of_each_type_are_read_as_they_are(self):
        g = Graph()
        q, k, v = self.operands(1, 3, 2, 1, 301, 24)
        self.add_case(g, "joined", q, k, v, stored=self.joined(g, 299))
        halves = k.astype(np.float16), v.astype(np.float16)
        self.add_case(
            g, "half", q, *halves, stored=lambda *x: g.Cast(g.input(*x), to=1)
        )
        q, k, v = self.operands(2, 1, 1, 2, 1100, 40)
        integers = np.int8(k * 25), np.int8(v * 25)
        self.add_case(
            g, "int8", q / 25, *integers, stored=lambda *x: g.Cast(g.input(*x), to=1)
        )
        for options in (
            "--cores 3 --side 4",
            "--target perform",
            "--side 64 --ocm-size 8M",
        ):
            self.run_graph(g, *options.split(), "--check", error=2e-3)
            self.assertEqual(self.source.count("sequence_few_queries("), 3)
            self.assertNotIn("Concat", self.source)
            self.assertNotIn("Cast", self.source)

    def test_uneven_channels_a_sink_and_deep_heads(self):
        g = Graph()
        q, k, v = self.operands(1, 5, 1, 1, 70, 256)
        uneven = np.geomspace(1e-6, 1e6, 256, dtype=F)
        self.add_case(g, "deep", q / uneven, (k + 9) * uneven, v * uneven)
        q, k, v = self.operands(1, 1, 1, 1, 3000, 16)
        k[..., 0, :] = q[..., 0, :] * 11 * 4 / (q * q).sum()
        v[..., 0, :] = 0
        self.add_case(g, "sink", q, k, v + (v != 0))
        actual = self.run_graph(g, error=0.01)
        wanted = g.expected["deep"] / uneven
        np.testing.assert_allclose(actual["deep"] / uneven, wanted, 0, 0.01)

    def test_a_channel_that_adds_thousands_to_every_score(self):
        g = Graph()
        q, k, v = self.operands(1, 1, 1, 1, 40, 128)
        q[..., 5], k[..., 5] = 128, 512
        self.add_case(g, "y", q, k, v)
        self.run_graph(g, "--check", error=5e-3)

    def test_keys_that_no_query_sees_are_not_read(self):
        g = Graph()
        q, k, v = self.operands(2, 2, 2, 1, 4000, 8)
        seen = np.zeros((2, 1, 2, 4000), bool)
        seen[0, 0, 0, 900:1030], seen[0, 0, 1, 950:1041], seen[1, ..., :3] = 1, 1, 1
        k[~seen.any(2)] = v[~seen.any(2)] = np.nan
        self.add_case(g, "y", q, k, v, ~seen * LOWEST)
        self.run_graph(g, "--check", error=2e-3)

    def test_what_it_cannot_take_traps(self):
        g = Graph()
        self.add_case(g, "y", *self.operands(1, 1, 1, 1, 9, 8))
        self.save(g)
        self.epu("compile", "m.onnx", "-o", "m.epu")
        command = [EPU, "run", str(self.folder / "m.epu")]
        for name, value, message in [
            ("yq", np.inf, "a query is infinite or NaN"),
            ("yv", np.nan, "a key or a value is infinite or NaN"),
            ("yk", 1e9, "a query times a key is too large"),
        ]:
            values = {**g.values, name: g.values[name] * F(value)}
            self.assertIn(message, run_on_device(command, values, ["y"]))
        other = run_on_device([*command, "--target", "perform"], g.values, ["y"])
        self.assertIn("an array of another size", other)


class ManyQueries(Cases):
    def test_a_cache_and_new_keys_on_several_cores(self):
        g = Graph()
        q, k, v = self.operands(25, 4, 1, 1, 600, 136)
        self.add_case(g, "y", q, k, v, stored=self.joined(g, 575))
        for options in "--cores 4 --target perform", "--ocm-size 384K":
            self.run_graph(g, *options.split(), "--check", error=0.02)
            self.assertIn("sequence_attention(", self.source)
            self.assertNotIn("Concat", self.source)

    def test_a_long_head_is_rounded_in_batches(self):
        g = Graph()
        q, k, v = self.operands(17, 1, 1, 1, 4500, 8)
        v[..., -1, :] = 9
        self.add_case(g, "y", q, k, v + 1)
        self.run_graph(g, "--check", error=0.02)
        self.assertIn(".batch = 4096", self.source)

    def test_biases_are_read_only_if_the_ranges_do_not_say_it_all(self):
        past = np.tri(90, 300, 200, bool)
        kept = self.random.random(300) < 0.8
        scattered = self.random.random((90, 300)) < 0.8
        operands, read = self.operands(90, 2, 1, 2, 300, 16), []
        for seen in past, past & kept, past & scattered:
            g = Graph()
            self.add_case(g, "y", *operands, ~seen * LOWEST)
            stats = str(self.folder / "s.json")
            self.run_graph(g, "--cores", "2", "--check", "--stats", stats, error=0.02)
            read.append(self.stats()["bytes"]["ddr_read"])
        self.assertLess(read[0], read[1])
        self.assertLess(read[1] + 4 * past.nbytes * 4 * 0.9, read[2])
