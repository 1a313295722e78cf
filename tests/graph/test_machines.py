"""Models on machines that are not presets, and sweeps over them."""

import csv
import json

import numpy as np
from graphs import Graph, GraphTest


class Machines(GraphTest):
    def pointwise(self):
        graph = Graph()
        x, weights = self.reals(1, 24, 5, 5), self.reals(20, 24, 1, 1)
        y = np.einsum("nchw,kc->nkhw", x, weights[:, :, 0, 0])
        graph.expect("y", graph.Conv(graph.input("x", x), weights), y)
        return graph

    def test_a_convolution_fits_a_small_array_and_lrm(self):
        self.check(self.pointwise(), "--side", "4", "--lrm-size", "1K", error=0.02)

    def test_a_sweep_equals_single_runs(self):
        self.save(self.pointwise())
        words = ["m.onnx", "x=random:1x24x5x5", "-q"]
        self.epu(
            "sweep",
            *words,
            "--vary",
            "costs.dma_latency=0,500",
            "--vary",
            "lrm_size=1K,4K",
            "-o",
            "s.csv",
        )
        rows = list(csv.DictReader((self.folder / "s.csv").read_text().splitlines()))
        self.assertEqual([row["error"] for row in rows], [""] * 4)
        self.epu(
            "run",
            *words,
            "--cost",
            "dma_latency=500",
            "--lrm-size",
            "1K",
            "--stats",
            "s.json",
        )
        stats = json.loads((self.folder / "s.json").read_text())
        self.assertEqual(int(rows[2]["cycles"]), stats["cycles"])
        self.assertLess(int(rows[0]["cycles"]), stats["cycles"])
