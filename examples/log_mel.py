"""A log-mel spectrogram of a rising tone, in NumPy's own words, on the array."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import tilewright as tw

RATE, WINDOW, HOP, BANDS = 16_000, 400, 160, 80

# Constants are worked out on the host, once: a Hann window, and triangles that lie evenly on the mel scale.
HANN = np.hanning(WINDOW).astype(np.float32)
CORNERS = 700 * np.expm1(np.linspace(0, np.log1p(RATE / 2 / 700), BANDS + 2))
HERTZ = np.fft.rfftfreq(WINDOW, 1 / RATE)
MEL = np.stack([np.interp(HERTZ, CORNERS[i : i + 3], [0, 1, 0]) for i in range(BANDS)], 1).astype(np.float32)


def log_mel(audio: Any) -> Any:
    frames = sliding_window_view(audio, WINDOW)[::HOP] * HANN
    return np.log10(np.maximum(np.abs(np.fft.rfft(frames)) ** 2 @ MEL, 1e-4))


if __name__ == "__main__":
    seconds = np.arange(2 * RATE) / RATE
    tone = np.sin(2 * np.pi * (200 + 900 * seconds) * seconds).astype(np.float32)
    spectrogram = tw.jit(log_mel)(tone)
    np.testing.assert_allclose(spectrogram, log_mel(tone), atol=0.01)
    print(f"{len(spectrogram)} frames of {BANDS} bands agree with NumPy")
    print("The loudest band, every 200 ms:", *spectrogram[::20].argmax(1))
