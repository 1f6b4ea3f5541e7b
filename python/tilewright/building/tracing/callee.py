"""What a call needs to know of a kernel, and what earlier calls have settled."""

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tilewright._core.kernels import Signature
from tilewright._core.rules import in_place_parameters
from tilewright.building.kernel_options import OutputRule, output_rules


@dataclass
class Callee:
    """A `Kernel` keeps these apart from its own members, whose names its ports share."""

    signature: Signature
    stateless: bool
    overwrites: bool
    cycles: int | Callable[[Any], float]
    stack: int | None = None
    # The scalars that describe the buffers. A runner refuses any value but the traced one.
    size_parameters: list[str] = field(default_factory=list)
    outputs: Mapping[str, Any] | None = None
    output_rules: dict[int, OutputRule] = field(default_factory=dict)
    earlier_outputs: list[int] = field(default_factory=list)
    inout: list[str] = field(default_factory=list)
    in_place: list[int] = field(default_factory=list)  # the parameters that `inout` names
    # The kernels at the other ends of its cascade streams.
    cascade_from: Any = None
    cascade_to: Any = None
    ports: list[Any] = field(default_factory=list)  # one for each parameter, in order

    def __post_init__(self) -> None:
        # A template's specialisations, by the dtypes of a call's arguments.
        self.deduced: dict[tuple[str | None, ...], Signature] = {}
        self._locks: dict[int, threading.RLock] = {}

    @property
    def lock(self) -> threading.RLock:
        """One for each process: a thread that held it at a fork does not exist in the child."""
        return self._locks.get(os.getpid()) or self._locks.setdefault(os.getpid(), threading.RLock())

    def declare_outputs(self, signature: Signature, outputs: Mapping[str, Any] | None) -> None:
        declared = output_rules(signature, outputs)
        self.in_place = in_place_parameters(signature, self.inout, list(declared))
        self.output_rules, self.outputs = declared, outputs

    @property
    def is_cascaded(self) -> bool:
        """If so, its results depend on a stream that no model sees."""
        return self.cascade_from is not None or self.cascade_to is not None

    def __copy__(self) -> Self:
        return replace(self, cascade_from=None, cascade_to=None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))
