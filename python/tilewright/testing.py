"""Assertions on a design, for an application's own tests. Each raises `AssertionError` with the reason."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tilewright._core.support import write_files
from tilewright.appbuilder import AppBuilder
from tilewright.design import Design
from tilewright.errors import MappingError, Mismatch
from tilewright.files import PathLike

__all__ = ["assert_fits", "assert_matches_models", "assert_placement"]


def assert_fits(app: AppBuilder, *args: Any, columns: int, **options: Any) -> Design:
    """Assert that the application compiles within `columns`, and give the design."""
    __tracebackhide__ = True
    try:
        return AppBuilder.compile(app, *args, columns=columns, **options)
    except MappingError as error:
        raise AssertionError(f"'{app.name}' does not fit with columns={columns}\n{error}") from None


def assert_matches_models(app: AppBuilder, *args: Any, **options: Any) -> Any:
    """Assert that every firing agrees with its kernel's model, and give the results, as `verify` does."""
    __tracebackhide__ = True
    try:
        return AppBuilder.verify(app, *args, **options)
    except Mismatch as error:
        raise AssertionError(str(error)) from None


def assert_placement(
    design: Design, expected: Mapping[str, Sequence[int]] | PathLike, *, update: bool = False
) -> None:
    """Assert that each kernel is on the tile that `expected` gives: a dict, or the path of one in JSON.

    With `update`, store the design's placement at that path instead.
    """
    __tracebackhide__ = True
    actual = design.report()["tiles"]
    if isinstance(expected, Mapping):
        wanted = expected
    elif update:
        lines = ",\n".join(f"  {json.dumps(name)}: {tile}" for name, tile in sorted(actual.items()))
        write_files([(expected, f"{{\n{lines}\n}}\n")])
        return
    else:
        wanted = _stored_placement(Path(expected))
    differences = [
        f"{name}: expected {_place(wanted.get(name))}, found {_place(actual.get(name))}"
        for name in sorted({*wanted, *actual})
        if _place(wanted.get(name)) != _place(actual.get(name))
    ]
    if differences:
        raise AssertionError("\n  ".join([f"the placement of '{design.name}' has changed", *differences]))


def _place(tile: Sequence[int] | None) -> str:
    return "no such kernel" if tile is None else f"tile {tuple(map(int, tile))}"


def _stored_placement(path: Path) -> Mapping[str, Sequence[int]]:
    try:
        stored = json.loads(path.read_bytes())
        return {name: (int(column), int(row)) for name, (column, row) in stored.items()}
    except (FileNotFoundError, ValueError, TypeError, AttributeError, OverflowError) as error:
        raise AssertionError(
            f"'{path}' does not hold a placement ({error}); pass update=True to store this one"
        ) from None
