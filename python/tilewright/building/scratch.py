"""Arrays that an application owns."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tilewright.building.tracing.plain import as_result
from tilewright.building.tracing.scope import current_scope


def scratch(shape: Any, dtype: DTypeLike) -> Any:
    """Zeros, anew in each call, to write and read again. They live in memory tiles if they fit."""
    zeros = np.zeros(shape, dtype)
    scope = current_scope.get()
    return as_result(zeros) if scope is None or scope.tracer is None else scope.tracer.scratch(zeros)
