"""NonMaxSuppression against NumPy, and what becomes of a size that depends on the data."""

import numpy as np
from graphs import Graph, GraphTest
from onnx import TensorProto, helper

F = np.float32


class Suppression(GraphTest):
    def choose(self, boxes, scores, most):
        kept = []
        for box in np.argsort(-scores, kind="stable"):
            low = np.maximum(boxes[kept, :2], boxes[box, :2])
            shared = (np.minimum(boxes[kept, 2:], boxes[box, 2:]) - low).clip(0).prod(1)
            areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
            if scores[box] > 0.5 and not any(
                shared / (areas[kept] + areas[box] - shared) > 0.3
            ):
                kept.append(box)
        return kept[:most]

    def graph(self):
        g = Graph()
        corners = self.reals(2, 301, 2) * 3
        boxes = np.concatenate([corners, corners + 1 + abs(self.reals(2, 301, 2))], 2)
        scores = self.reals(2, 3, 301).round(1) - np.array([[-2], [1], [9]], F)
        rows = [
            (batch, kind, box)
            for batch, kind in np.ndindex(2, 3)
            for box in self.choose(boxes[batch], scores[batch, kind], 70)
        ]
        inputs = g.input("boxes", boxes), g.input("scores", scores)
        chosen = g.NonMaxSuppression(*inputs, [70], F([0.3]), F([0.5]))
        return g, chosen, rows

    def test_rows_that_are_left_over_hold_minus_one(self):
        g, chosen, rows = self.graph()
        g.expect("chosen", chosen, rows + [(-1, -1, -1)] * (420 - len(rows)))
        self.check(g, "--check")
        self.check(g, "--cores", "2", "--target", "perform")

    def test_no_node_may_read_those(self):
        g, chosen, _ = self.graph()
        g.expect("count", g.Shape(chosen), [])
        self.refused(g, "depends on the data")

    def test_a_declared_count_must_be_right(self):
        g, chosen, rows = self.graph()
        g.expect("chosen", chosen, rows)
        model = g.model()
        info = helper.make_tensor_value_info(chosen, TensorProto.INT64, [len(rows), 3])
        model.graph.value_info.append(info)
        self.check(g, model=model)
        for fill, message in (0, "fewer"), (1, "more"):
            scores = f"scores=fill:2x3x301:value={fill}"
            text = self.epu("run", "m.onnx", "boxes=zeros:2x301x4", scores, status=3)
            self.assertIn(f"keeps {message} boxes", text)
