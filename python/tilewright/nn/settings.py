"""The arguments of windows, in the forms that PyTorch takes."""

import operator
from typing import Any, NamedTuple, NoReturn

from tilewright.errors import mistake

Pair = tuple[int, int]
Sides = int | Pair


class Window(NamedTuple):
    size: Pair
    stride: Pair
    dilation: Pair
    before: Pair
    after: Pair
    rounds_up: bool


def refuse_setting(name: str, value: Any, hint: str) -> NoReturn:
    raise mistake(ValueError, id="bad-option", message=f"{name} cannot be {value!r}", hint=hint)


def _pair(name: str, value: Any, least: int) -> Pair:
    sides = list(value) if isinstance(value, tuple | list) else [value]
    if not (
        0 < len(sides) <= 2 and all(hasattr(side, "__index__") and least <= side <= 2**24 for side in sides)
    ):
        refuse_setting(name, value, f"pass an integer from {least} up, or a pair of them")
    return operator.index(sides[0]), operator.index(sides[-1])


def window(size: Any, stride: Any, padding: Any, dilation: Any, rounds_up: bool = False) -> Window:
    size, dilation = _pair("the window's size", size, 1), _pair("dilation", dilation, 1)
    stride = size if stride is None else _pair("stride", stride, 1)
    if padding == "same" and stride == (1, 1):
        down, across = ((side - 1) * step for side, step in zip(size, dilation, strict=True))
        before, after = (down // 2, across // 2), (down - down // 2, across - across // 2)
    else:
        before = after = _pair("padding", 0 if padding == "valid" else padding, 0)
    return Window(size, stride, dilation, before, after, bool(rounds_up))


def pool_window(size: Any, stride: Any, padding: Any, dilation: Any, rounds_up: bool) -> Window:
    found = window(size, stride, padding, dilation, rounds_up)
    if any(2 * margin > side for margin, side in zip(found.before, found.size, strict=True)):
        refuse_setting("padding", padding, "a pool's padding is at most half of its window")
    return found
