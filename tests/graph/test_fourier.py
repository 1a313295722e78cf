"""DFT and STFT against NumPy's transforms in float64."""

import numpy as np
from graphs import Graph, GraphTest

F = np.float32


def parts(x):
    return np.stack([x.real, x.imag], -1).astype(F)


class Fourier(GraphTest):
    def test_transforms(self):
        g = Graph()
        real, pairs = self.reals(2, 15, 3, 1), self.reals(2, 3, 8, 2)
        x, z = real[..., 0], pairs[..., 0] + 1j * pairs[..., 1]
        g.input("x", real), g.input("z", pairs), g.input("huge", real * F(1e30))
        g.expect("plain", g.DFT("x"), parts(np.fft.fft(x, axis=1)))
        g.expect("half", g.DFT("x", onesided=1), parts(np.fft.rfft(x, axis=1)))
        g.expect("cut", g.DFT("z", np.int64(6), axis=2), parts(np.fft.fft(z, 6)))
        g.expect("padded", g.DFT("z", np.int64(11), axis=2), parts(np.fft.fft(z, 11)))
        g.expect("back", g.DFT("z", inverse=1), parts(np.fft.ifft(z, axis=1)))
        g.expect("large", g.DFT("huge"), parts(np.fft.fft(x, axis=1) * 1e30))
        self.check(g, "--check", error=1e-6)

    def test_a_faint_tone_shows_beside_a_loud_one(self):
        turns = 2 * np.pi * np.arange(1000) / 200
        sound = (np.sin(10.3 * turns) + 1e-4 * np.sin(70 * turns)).astype(F)
        sound[600:] = 0
        window = np.hanning(200).astype(F)
        frames = np.lib.stride_tricks.sliding_window_view(sound, 200)[::80]
        wanted = parts(np.fft.rfft(frames * window.astype(float)))[None]
        g = Graph()
        g.input("x", sound[None, :, None])
        g.expect("y", g.STFT("x", np.int64(80), window), wanted)
        actual = self.check(g, "--precision", "int8", "--cores", "2", error=1e-6)
        np.testing.assert_allclose(actual["y"][0, 0, 70], wanted[0, 0, 70], 0.01, 1e-5)
        self.assertFalse(actual["y"][0, -1].any())

    def test_what_is_refused(self):
        for shape, attributes, message in [
            ((1, 5000, 1), {}, "must be from 1 to 4096"),
            ((1, 8, 3), {}, "1 or 2 elements"),
            ((1, 8, 2), {"onesided": 1}, "can be one-sided"),
            ((1, 8, 2), {"axis": 2}, "cannot be the last"),
        ]:
            g = Graph()
            g.expect("y", g.DFT(g.input("x", self.reals(*shape)), **attributes), [])
            self.refused(g, message)
