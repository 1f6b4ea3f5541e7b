"""Blur, resize and histogram equalisation of an RGB picture, in NumPy's own words, on the array."""

from typing import Any

import numpy as np

import tilewright as tw


def blur(picture: Any) -> Any:
    """The mean of each 3x3 square."""
    height, width = picture.shape[:2]
    around = np.pad(picture, [(1, 1), (1, 1), (0, 0)], mode="edge").astype(np.int16)
    total: Any = sum(
        around[down : down + height, across : across + width] for down in range(3) for across in range(3)
    )
    return ((total + 4) // 9).astype(np.uint8)


def resize(picture: Any, height: int = 480, width: int = 854) -> Any:
    """Bilinear, with weights in 256ths."""
    for size in (height, width):
        places = ((np.arange(size) + 0.5) * len(picture) / size - 0.5).clip(0, len(picture) - 1.001)
        first, weight = places.astype(int), (places % 1 * 256).astype(np.int32)[:, None, None]
        picture = (picture[first] * (256 - weight) + picture[first + 1] * weight).swapaxes(0, 1)
    return ((picture + 2**15) >> 16).astype(np.uint8)


def equalise(picture: Any) -> Any:
    """Spreads the levels evenly, with one table for all three channels."""
    counts = np.bincount(picture.ravel(), minlength=256).astype(np.int32)
    table = np.tri(256, dtype=np.int32) @ counts * 255 // picture.size
    return table.astype(np.uint8)[picture]


if __name__ == "__main__":
    down, across = np.ogrid[:767, :1365]
    waves = [100 + 40 * np.sin(down / period) * np.cos(across / 2 / period) for period in (9, 31, 77)]
    picture = np.stack(waves, -1).astype(np.uint8)
    for function in (blur, resize, equalise):
        result = tw.jit(function)(picture)
        np.testing.assert_array_equal(result, function(picture))
        print(f"{function.__name__}: {result.shape}, levels {result.min()} to {result.max()}, as in NumPy")
