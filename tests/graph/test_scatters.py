"""Scatters that the compiler makes smaller: into a slice, and to places that it knows."""

import json

import numpy as np
from graphs import Graph, GraphTest


def put_back(g, whole, part, shape, layer):
    """As PyTorch exports `whole[layer] = part`."""
    indices = g.Expand(np.array(layer), np.array([1, *shape]))
    return g.ScatterElements(whole, indices, g.Unsqueeze(part, np.array([0])))


class Scatters(GraphTest):
    def written(self, g, positions, indices, source=1):
        """Columns go into a copy of one layer of the cache, which becomes layer 1."""
        cache, new = self.reals(3, 8, 500), self.reals(len(positions), 8)
        layer = g.Transpose(g.Gather(g.input("cache", cache), np.array(source)))
        layer = g.Transpose(g.ScatterND(layer, indices, g.input("new", new)))
        cache = cache.copy()
        cache[1] = cache[source]
        cache[1][:, positions] = new.T
        return put_back(g, "cache", layer, (8, 500), 1), cache

    def in_place(self, g, result, expected):
        """Gives the bytes that were written."""
        g.expect("result", result, expected)
        self.save(g)
        for name, value in g.values.items():
            np.save(self.folder / name, value)
        words = [f"{name}={name}.npy" for name in g.values]
        options = "--in-place", "result=cache", "--cores", "2", "--check"
        self.epu("run", "m.onnx", *words, *options, "--stats", "s.json")
        np.testing.assert_array_equal(np.load(self.folder / "cache.npy"), expected)
        return json.loads((self.folder / "s.json").read_text())["bytes"]["ddr_write"]

    def test_a_write_to_a_slice_moves_only_the_new_elements(self):
        g = Graph()
        written = self.written(g, [7], g.input("at", [[7]]))
        self.assertEqual(self.in_place(g, *written), 4 * 8)

    def test_known_places_side_by_side_are_a_block(self):
        g, positions = Graph(), np.arange(-490, -400)
        written = self.written(g, positions, positions[:, None])
        self.assertEqual(self.in_place(g, *written), 4 * 8 * 90)

    def test_known_places_with_a_gap(self):
        g, positions = Graph(), np.array([3, 4, 6])
        self.in_place(g, *self.written(g, positions, positions[:, None]))

    def test_a_copy_of_another_slice_is_written_whole(self):
        g, positions = Graph(), np.arange(3, 6)
        g.expect("y", *self.written(g, positions, positions[:, None], source=2))
        self.check(g)
