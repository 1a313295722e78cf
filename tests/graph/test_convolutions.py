"""Convolutions on the library's routine, against NumPy.

Images and weights are small integers, scaled so that rounding them loses nothing. The results must
then be right to a thousandth, where one wrong tap would show.
"""

import json

import numpy as np
from graphs import Graph, GraphTest

CRAMPED = ("--ocm-size", "96K")


def windows_of(x, kernel, strides, pads, dilations, fill=0):
    count = x.ndim - 2
    x = np.pad(
        x, [(0, 0), (0, 0), *zip(pads[:count], pads[count:])], constant_values=fill
    )
    reach = [(size - 1) * step + 1 for size, step in zip(kernel, dilations)]
    view = np.lib.stride_tricks.sliding_window_view(x, reach, range(2, x.ndim))
    return view[(..., *[slice(None, None, step) for step in (*strides, *dilations)])]


def convolve(x, weights, strides=None, pads=None, dilations=None, group=1):
    ones = [1] * (x.ndim - 2)
    windows = windows_of(
        x, weights.shape[2:], strides or ones, pads or [0] * 4, dilations or ones
    )
    formula = "ncyxij,fcij->nfyx" if x.ndim == 4 else "ncyi,fci->nfy"
    parts = zip(np.split(windows, group, 1), np.split(weights, group))
    return np.concatenate(
        [np.einsum(formula, *part, optimize=True) for part in parts], 1
    )


def max_pool(x, kernel_shape, strides, pads):
    return windows_of(x, kernel_shape, strides, pads, [1, 1], -np.inf).max((-2, -1))


def transposed_convolution(x, weights, strides, pads, dilations, group):
    reach = [(size - 1) * step + 1 for size, step in zip(weights.shape[2:], dilations)]
    spaced = np.zeros(
        (*x.shape[:2], *[(n - 1) * s + 1 for n, s in zip(x.shape[2:], strides)]),
        x.dtype,
    )
    spaced[:, :, :: strides[0], :: strides[1]] = x
    filters = np.concatenate([part.swapaxes(0, 1) for part in np.split(weights, group)])
    full = convolve(
        spaced,
        filters[..., ::-1, ::-1],
        None,
        [n - 1 for n in reach] * 2,
        dilations,
        group,
    )
    return full[
        ..., pads[0] : full.shape[2] - pads[2], pads[1] : full.shape[3] - pads[3]
    ]


def by_channel(vector):
    return vector[:, None, None]


class ConvolutionTest(GraphTest):
    def filters(self, *shape):
        """Each has an element of 127/64, so that int8 holds it exactly."""
        weights = self.random.integers(-127, 128, shape).reshape(shape[0], -1)
        weights[:, 0] = 127
        return (weights.reshape(shape) / 64).astype(np.float32)

    def image(self, *shape, least=0):
        """Every line reaches 255, so that 8 bits hold any band of it exactly."""
        pixels = self.random.integers(least, 256, shape)
        pixels[(slice(None), 0, slice(None), *[0] * (len(shape) - 3))] = 255
        return pixels.astype(np.float32)

    def regions(self, graph, *options, error):
        stats = self.folder / "stats.json"
        self.check(graph, *options, "--stats", str(stats), error=error)
        return {each["name"]: each for each in json.loads(stats.read_text())["regions"]}


class Shapes(ConvolutionTest):
    CASES = (
        # image, filters, attributes
        ((2, 5, 9, 11), (7, 5, 3, 3), {"pads": [1, 0, 2, 1]}),
        (
            (1, 3, 30, 48),
            (8, 3, 5, 4),
            {"strides": [3, 2], "pads": [6, 1, 0, 1]},
        ),  # pixels
        ((1, 230, 5, 3), (70, 230, 3, 3), {"pads": [1] * 4}),  # pieces and blocks
        ((1, 9, 11, 7), (6, 9, 1, 1), {"strides": [2, 3]}),
        ((1, 6, 10, 13), (9, 2, 2, 3), {"group": 3, "dilations": [3, 2]}),
        ((1, 40, 6, 7), (140, 20, 3, 2), {"group": 2, "pads": [1] * 4}),
        ((1, 96, 12, 12), (96, 4, 3, 3), {"group": 24}),  # merged groups
        (
            (2, 70, 9, 8),
            (70, 1, 5, 3),
            {"group": 70, "strides": [2, 1], "pads": [2] * 4},
        ),
        ((1, 33, 9, 301), (33, 1, 7, 3), {"group": 33, "dilations": [1, 2]}),
        ((2, 3, 19, 70), (6, 3, 3, 3), {"pads": [1] * 4, "strides": [2, 1]}),  # planes
        ((1, 10, 75), (12, 10, 4), {"strides": [2], "pads": [3, 1]}),
    )

    def graph(self, cases):
        g = Graph()
        for i, (shape, filters, attributes) in enumerate(cases):
            x = self.image(*shape, least=-255 * (i % 2))
            weights, bias = self.filters(*filters), self.reals(filters[0]) * 100
            name = g.input(f"x{i}", x)
            y = g.Conv(name if i % 2 else g.Relu(name), weights, bias, **attributes)
            wanted = convolve(x, weights, **attributes)
            g.expect(f"y{i}", y, wanted + bias.reshape(-1, *[1] * (x.ndim - 3), 1))
        return g

    def test_every_kind_of_window(self):
        self.check(self.graph(self.CASES), "--check", error=3e-4)

    def test_larger_arrays_and_several_cores(self):
        g = self.graph(self.CASES)
        self.check(g, "--target", "perform", "--cores", "3", error=3e-4)
        self.check(g, "--target", "ultra", error=3e-4)

    def test_bands_through_ddr(self):
        g = self.graph(self.CASES[:8] + self.CASES[9:10])
        self.check(g, *CRAMPED, "--cores", "2", "--check", error=3e-4)

    def test_transposed(self):
        g = Graph()
        for i, (strides, pads, dilations, group) in enumerate(
            [([2, 2], [0] * 4, [1, 1], 1), ([3, 2], [1, 4, 2, 0], [1, 2], 2)]
        ):
            x, weights = self.image(1, 4, 5, 7, least=-255), self.reals(4, 3, 2 + i, 2)
            bias = self.reals(3 * group) * 100
            attributes = dict(
                strides=strides, pads=pads, dilations=dilations, group=group
            )
            g.expect(
                f"y{i}",
                g.ConvTranspose(g.input(f"x{i}", x), weights, bias, **attributes),
                transposed_convolution(x, weights, **attributes) + by_channel(bias),
            )
        self.check(g, error=0.01)

    def test_any_magnitude(self):
        g, x, weights = (
            Graph(),
            self.image(1, 4, 5, 5, least=-255),
            self.filters(6, 4, 3, 3),
        )
        for i, scale in enumerate([0, 1e-25, 1e-12, 1e9, 1e30]):
            scaled, bias = (
                x * np.float32(scale),
                self.reals(6) * np.float32(scale * 100),
            )
            y = g.Conv(g.input(f"x{i}", scaled), weights, bias)
            g.expect(f"y{i}", y, convolve(scaled, weights) + by_channel(bias))
        off = np.float32([0, -1e30, 0, 5, -1e9, 0])
        y = g.Relu(g.Conv(g.input("x", x.copy()), weights, off))
        g.expect("off", y, np.maximum(convolve(x, weights) + by_channel(off), 0))
        x[0, 0, 0, 0] = np.inf
        y = g.IsNaN(g.Conv(g.input("infinite", x), weights))
        g.expect("lost", y, np.ones((1, 6, 3, 3), bool))
        self.check(g, error=3e-4)


class Epilogues(ConvolutionTest):
    def residual_network(self):
        g, x = Graph(), self.image(2, 3, 37, 32, least=-255)
        same, pool = {"pads": [1] * 4}, {"kernel_shape": [3, 3], "strides": [2, 2]}
        stem, inner, outer, side = (
            self.filters(*shape) / 8
            for shape in [
                (20, 3, 3, 3),
                (130, 20, 3, 3),
                (20, 130, 3, 3),
                (20, 20, 1, 1),
            ]
        )
        scale, shift, ones = (
            self.reals(20),
            self.reals(20) * 50,
            np.ones(20, np.float32),
        )
        a = g.Conv(g.input("x", x), stem, **same, name="stem")
        a = g.BatchNormalization(a, scale, shift, ones, ones, epsilon=0.0)
        a = g.MaxPool(g.Relu(a), **pool, **same)
        b = g.Relu(g.Conv(a, inner, **same, name="inner"))
        b = g.Relu(g.Add(g.Conv(b, outer / 8, **same, name="outer"), a))
        c = g.Clip(g.Conv(b, side, name="side"), np.float32(-300), np.float32(500))
        y = g.Add(b, c, name="sum")
        a = (convolve(x, stem, **same) - 1) * by_channel(scale) + by_channel(shift)
        a = max_pool(np.maximum(a, 0), **pool, **same)
        b = np.maximum(
            convolve(np.maximum(convolve(a, inner, **same), 0), outer / 8, **same) + a,
            0,
        )
        g.expect("y", y, b + np.clip(convolve(b, side), -300, 500))
        return g

    def test_a_residual_network_is_only_convolutions(self):
        g = self.residual_network()
        for options in [
            ("--check",),
            ("--cores", "4", "--check"),
            CRAMPED,
            ("--target", "perform"),
        ]:
            with self.subTest(options):
                self.assertEqual(
                    list(self.regions(g, *options, error=0.015)),
                    [
                        "stem (Conv+BatchNormalization+Relu+MaxPool)",
                        "inner (Conv+Relu)",
                        "outer (Conv+Add+Relu)",
                        "side (Conv+Clip+Add)",
                        "sum (Add)",  # puts the channels outermost
                    ],
                )

    def test_images_that_other_layers_rearrange(self):
        g, x = Graph(), self.image(4, 6, 5, 8, least=-255)
        x[2:] /= 1000
        first, second = self.filters(8, 8, 1, 1), self.filters(8, 8, 1, 1)
        forwards, back = [0, 3, 1, 2], [0, 2, 3, 1]
        source = g.Transpose(g.Neg(g.input("x", x)), perm=forwards)
        y = g.Add(g.Conv(source, first, name="first"), source)
        halves = g.Reshape(g.Transpose(y, perm=back), [8, 3, 5, 8])
        y = g.Conv(g.Transpose(halves, perm=forwards), second)
        x = -x.transpose(forwards)
        x = (convolve(x, first) + x).transpose(back).reshape(8, 3, 5, 8)
        wanted = convolve(x.transpose(forwards), second)
        for name, ends in [("large", [0, 4]), ("small", [4, 8])]:
            g.expect(name, g.Slice(y, ends[:1], ends[1:]), wanted[slice(*ends)])
        self.assertIn("first (Conv+Add)", self.regions(g, "--check", error=3e-4))

    def test_pools_of_any_window(self):
        g, x = Graph(), self.image(1, 3, 13, 21, least=-255)
        source = g.input("x", x)
        for i, (filters, kernel, strides, pads) in enumerate(
            [
                (5, [2, 2], [2, 2], [0] * 4),
                (37, [5, 3], [3, 1], [2, 1, 1, 2]),  # windows share lines
                (9, [3, 1], [1, 2], [1, 0, 2, 0]),  # three share one
                (8, [1, 4], [3, 3], [0, 3, 0, 1]),  # and none
            ]
        ):
            weights = self.filters(filters, 3, 1, 1)
            pool = {"kernel_shape": kernel, "strides": strides, "pads": pads}
            y = g.MaxPool(g.Relu(g.Conv(source, weights, name=f"conv{i}")), **pool)
            g.expect(f"y{i}", y, max_pool(np.maximum(convolve(x, weights), 0), **pool))
        g.expect("signed", g.MaxPool(source, **pool), max_pool(x, **pool))
        regions = self.regions(g, "--check", "--cores", "2", error=3e-4)
        for i in range(4):
            self.assertIn(f"conv{i} (Conv+Relu+MaxPool)", regions)

    def test_gates_however_spelled(self):
        g, weights = Graph(), self.filters(9, 4, 1, 1)
        spellings = {
            "Sigmoid+Mul": (
                lambda y: g.Mul(y, g.Sigmoid(y)),
                lambda y: y / (1 + np.exp(-y)),
            ),
            "HardSwish": (g.HardSwish, lambda y: y * np.clip(y / 6 + 0.5, 0, 1)),
            "LeakyRelu": (
                lambda y: g.LeakyRelu(y, alpha=0.1),
                lambda y: np.maximum(y, y * np.float32(0.1)),
            ),
            "Softplus+Tanh+Mul": (
                lambda y: g.Mul(g.Tanh(g.Softplus(y)), y),
                lambda y: y * np.tanh(np.log1p(np.exp(y))),
            ),
        }
        for size in (1e-5, 0.02):
            x = self.image(1, 4, 6, 5, least=-255) * np.float32(size)
            source = g.input(f"x{size}", x)
            for name, (spell, compute) in spellings.items():
                y = spell(g.Conv(source, weights, name=str(size)))
                g.expect(f"{name}{size}", y, compute(convolve(x, weights)))
        # This one agrees with SiLU except far from 0, so it must be left alone.
        y = g.Conv(source, weights, name="other")
        sums = convolve(x, weights)
        g.expect(
            "other",
            g.Min(g.Mul(y, g.Sigmoid(y)), g.Abs(g.Sub(y, np.float32(20)))),
            np.minimum(sums / (1 + np.exp(-sums)), abs(sums - 20)),
        )
        regions = self.regions(g, error=1e-3)
        for name in spellings:
            self.assertIn(f"0.02 (Conv+{name})", regions)
        self.assertIn("other (Conv)", regions)

    def test_a_qdq_network_keeps_to_its_integers(self):
        g, same = Graph(), {"pads": [1] * 4}
        pool = {"kernel_shape": [2, 3], "strides": [2, 1], "pads": [0, 1, 0, 0]}

        def rounded(name, value, step, zero):
            limits, step = np.iinfo(zero.dtype), np.float32(step)
            integers = np.clip(np.rint(value / step) + zero, limits.min, limits.max)
            name = g.DequantizeLinear(g.QuantizeLinear(name, step, zero), step, zero)
            return name, (integers - zero) * step

        def layer(name, value, *shape, **attributes):
            weights = self.random.integers(-127, 128, shape, np.int8)
            steps = (self.random.uniform(1, 2, shape[0]) / 999).astype(np.float32)
            real = g.DequantizeLinear(
                weights, steps, np.zeros(shape[0], np.int8), axis=0
            )
            wanted = convolve(value, weights * steps[:, None, None, None], **attributes)
            return g.Conv(name, real, **attributes), wanted.astype(np.float32)

        x = self.reals(1, 5, 12, 9)
        a = rounded(
            *layer(
                *rounded(g.input("x", x), x, 0.03, np.uint8(99)), 40, 5, 3, 3, **same
            ),
            0.011,
            np.int8(-128),
        )
        a = rounded(
            g.MaxPool(a[0], **pool), max_pool(a[1], **pool), 0.011, np.int8(-128)
        )
        b = rounded(*layer(*a, 40, 1, 3, 3, group=40, **same), 0.013, np.int8(5))
        y, wanted = rounded(g.Add(a[0], b[0]), a[1] + b[1], 0.0171, np.uint8(20))
        g.expect("y", y, wanted.astype(np.float32))
        for options in [("--check",), ("--cores", "2", "--target", "perform")]:
            actual = self.check(g, *options, error=0.005)["y"]  # one step, for a tie
            self.assertGreater(np.mean(abs(actual - wanted) < 1e-5), 0.998)

    def test_qlinear_ties_go_to_even(self):
        g, x = Graph(), self.random.integers(0, 9, (1, 3, 6, 7), np.uint8)
        weights = self.random.integers(-5, 6, (9, 3, 2, 2), np.int8)
        bias, half = self.random.integers(-50, 50, 9, np.int32), np.float32(0.5)
        sums = convolve(x.astype(np.int32) - 3, weights) + by_channel(bias)
        source = g.input("x", x), half, np.uint8(3)
        for zero in np.uint8([100, 77]):
            filters = weights, half, np.int8(0)
            y = g.QLinearConv(*source, *filters, half, zero, bias, name=f"y{zero}")
            g.expect(f"y{zero}", y, np.uint8(np.clip(np.rint(sums / 2) + zero, 0, 255)))
        self.check(g)
        self.epu("compile", "m.onnx", "-o", "m.epu", "--emit", ".")
        self.assertIn("graph_convolve(", (self.folder / "graph.c").read_text())


class Speed(ConvolutionTest):
    def test_a_deep_layer_keeps_the_mac_units_busy(self):
        g, x = Graph(), self.image(1, 256, 7, 7)
        weights = self.filters(256, 256, 3, 3)
        y, wanted = g.Relu(g.input("x", x)), x
        for i in range(3):
            y = g.Relu(g.Conv(y, weights, pads=[1] * 4, name=f"layer{i}"))
            wanted = np.maximum(convolve(wanted, weights, pads=[1] * 4), 0)
        g.expect("y", y, wanted)
        middle = self.regions(g, error=0.02)["layer1 (Conv+Relu)"]
        self.assertEqual(middle["macs"], 49 * weights.size)
        self.assertLess(middle["cycles"], 1.2 * middle["macs"] / 512)

    def test_few_filters_still_fill_a_large_array(self):
        g, x, weights = Graph(), self.image(1, 64, 26, 34), self.filters(32, 64, 3, 3)
        y = g.Conv(g.Relu(g.input("x", x)), weights)
        g.expect("y", y, convolve(x, weights))
        profile = self.folder / "profile.json"
        self.check(g, "--target", "perform", "--profile-json", str(profile), error=3e-4)
        a_pixel_at_a_time = 24 * 32 * weights[0].size / 16
        busy = json.loads(profile.read_text())["limit"]["busy"]["mac"]
        self.assertLess(busy, 0.7 * a_pixel_at_a_time)


class Machines(ConvolutionTest):
    def test_any_side_and_lrm(self):
        g = Shapes.graph(self, [Shapes.CASES[i] for i in (1, 2, 7)])
        for options in [
            ("--side", "4", "--lrm-size", "1K"),
            ("--side", "64", "--lrm-size", "8K"),
        ]:
            self.check(g, *options, "--check", error=3e-4)

    def test_a_binary_runs_on_fewer_cores_and_more_pes(self):
        g, x = Graph(), self.image(1, 70, 9, 9, least=-255)
        first, second = self.filters(200, 70, 3, 3), self.filters(130, 200, 1, 1)
        y = g.Conv(g.Conv(g.input("x", x), first), second)
        g.expect("y", y, wanted := convolve(convolve(x, first), second))
        self.save(g)
        np.save(self.folder / "x.npy", x)
        self.epu("compile", "m.onnx", "-o", "m.epu", "--cores", "5", "--ocm-size", "1M")
        run = ["run", "m.epu", "x=x.npy", "y=y.npy", "--check"]
        for options in [("--cores", "2"), ("--target", "perform", "--cores", "7")]:
            self.epu(*run, *options)
            actual = np.load(self.folder / "y.npy")
            np.testing.assert_allclose(actual, wanted, 0, 3e-4 * abs(wanted).max())
        self.epu("compile", "m.onnx", "-o", "m.epu", "--target", "perform")
        self.assertIn("compiled for more PEs", self.epu(*run, status=3))
