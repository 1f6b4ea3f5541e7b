"""In: the arguments of a call. Out: its arrays, and the values of the application's variables."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from tilewright.errors import mistake

Values = Sequence[tuple[str, int]]


def split_variables(
    variables: list[str], args: tuple[Any, ...], named: dict[str, Any]
) -> tuple[list[Any], dict[str, Any], Values]:
    """Integers without a name fill the variables in the callgraph's order."""
    numbers = [argument for argument in args if _is_number(argument)]
    if len(numbers) > len(variables):
        raise mistake(
            TypeError,
            id="variable-name",
            message=f"the call has {len(numbers)} numbers, and the variables are ({', '.join(variables)})",
        )
    given = list(zip(variables, numbers, strict=False))
    given += [(name, value) for name, value in named.items() if name in variables or _is_number(value)]
    return (
        [argument for argument in args if not _is_number(argument)],
        {name: value for name, value in named.items() if name not in dict(given)},
        [(name, integer_value(name, value)) for name, value in given],
    )


def _is_number(value: Any) -> bool:
    return not isinstance(value, np.ndarray) and (hasattr(value, "__index__") or isinstance(value, float))


def integer_value(name: str, value: Any) -> int:
    try:
        return int(np.int64(operator.index(value)))
    except (TypeError, OverflowError):
        message = f"'{name}' cannot be {value!r}"
        hint = "pass an integer from 0 to the variable's maximum"
        raise mistake(ValueError, id="variable-range", message=message, hint=hint) from None
