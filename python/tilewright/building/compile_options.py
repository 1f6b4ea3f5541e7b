"""Checks that the options of a build convert to their C++ types. The compiler checks their values."""

import numbers
from typing import Any

from tilewright._core import codegen, machine
from tilewright.errors import mistake


def compile_options(
    *, device: str | None = None, columns: int | None = None, seed: int = 0, replicate: int | str = 1
) -> codegen.BuildOptions:
    def check(name: str, value: object, is_valid: bool, hint: str) -> None:
        if not is_valid:
            raise mistake(ValueError, id="bad-option", message=f"{name}= cannot be {value!r}", hint=hint)

    def is_within(value: object, least: int, limit: int) -> bool:
        return isinstance(value, numbers.Integral) and least <= int(value) < limit

    device = machine.default_device() if device is None else device
    check("device", device, isinstance(device, str), 'pass "npu1" or "npu2"')
    check(
        "columns",
        columns,
        columns is None or is_within(columns, 1, 2**31),
        "pass None, or an integer from 1 up",
    )
    check("seed", seed, is_within(seed, 0, 2**64), "pass an integer from 0 to 2**64 - 1")
    is_auto = replicate == "auto"
    check(
        "replicate",
        replicate,
        is_auto or is_within(replicate, 1, 2**31),
        'pass "auto", or an integer from 1 up',
    )
    return codegen.BuildOptions(device, columns, seed, None if is_auto else int(replicate))


COMPILE_DEFAULTS: dict[str, Any] = dict(compile_options.__kwdefaults__ or {})
