"""A C++ kernel, as a callgraph calls it."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from tilewright._core import kernels as core
from tilewright._core import rules
from tilewright.building.kernel_builder import KernelObjectBuilder
from tilewright.building.kernel_options import (
    bad_option,
    inout_names,
    kernel_source,
    template_arguments,
    whole_number,
)
from tilewright.building.node import Node
from tilewright.building.ports import BufferPort, Port, RTPPort
from tilewright.building.tracing.callee import Callee
from tilewright.building.tracing.calls import Call, refuse_proxies
from tilewright.building.tracing.plain import as_result
from tilewright.building.tracing.scope import count_new_node, current_scope, for_models, next_name
from tilewright.display.notebook import show_code
from tilewright.display.summaries import kernel_html
from tilewright.errors import KernelError, mistake
from tilewright.files import PathLike, write_named_or_own


class Kernel(Node):
    """One instance of a C++ function, which runs on a compute tile.

    Args:
        srccode: C++ text, or the path of a `.cpp`, `.cc` or `.cxx` file.
        behavioralfx: The Python model. It gets the kernel, reads `k.<input>.array` and `k.<scalar>.value`,
            and assigns `k.<output>.array`.
        top_function: The entry. The default is the last function in the text.
        requires_boilerplate: Supply the usual includes and C linkage.
        outputs: For each output, the name of the input that it is shaped like, or `(shape, dtype)`.
        inout: The pointers that are updated in place. A call takes their values, and returns the new ones.
        defines: Macros.
        include_dirs: Folders to search for headers.
        sources: More source files, such as those of tables. Each is compiled apart, and linked in.
        name: The instance's name. The default is `<entry>_<n>`.
        stateless: A promise that no call depends on an earlier one.
        overwrites: A promise that every call writes every output byte, so that none need be cleared.
        cycles: What one call costs, in place of a count: a number, or a function of the kernel.
        stack: The bytes of stack to reserve.
    """

    ttype = "CT"

    def __init__(
        self,
        srccode: PathLike,
        behavioralfx: Callable[[Any], object] | None = None,
        top_function: str | None = None,
        requires_boilerplate: bool = False,
        *,
        outputs: Mapping[str, Any] | None = None,
        inout: str | Iterable[str] = (),
        defines: Mapping[str, Any] | None = None,
        include_dirs: Iterable[PathLike] = (),
        sources: Iterable[PathLike] = (),
        name: str | None = None,
        stateless: bool = False,
        overwrites: bool = False,
        cycles: float | Callable[[Any], float] | None = None,
        stack: int | None = None,
    ) -> None:
        signature = core.Signature(
            kernel_source(srccode, top_function, requires_boilerplate, defines, include_dirs, sources)
        )
        if name is not None and not (isinstance(name, str) and name):
            raise bad_option(f"a kernel cannot be called {name!r}", "pass a string that is not empty")
        self.behavioralfx: Callable[[Any], object] | None = behavioralfx or getattr(
            type(self), "behavioralfx", None
        )
        self._given_name = name
        self._callee = Callee(
            signature,
            bool(stateless),
            bool(overwrites),
            cycles if callable(cycles) else whole_number(cycles or 0, "cycles="),
            inout=inout_names(inout),
        )
        self.stack = stack
        self._callee.declare_outputs(signature, outputs)
        count_new_node()
        super().__init__(name or next_name(signature.name), signature.name)
        self._adopt(signature)
        self._start_afresh()

    def _adopt(self, signature: core.Signature) -> None:
        """Take new ports from `signature`, with whatever the old ones of the same names held."""
        self._callee.signature = signature
        earlier = {port.name: port for port in self.ports}
        ports: list[Port] = []
        for parameter in signature.parameters:
            kind = BufferPort if parameter.is_buffer else RTPPort
            old = earlier.get(parameter.name)
            port = copy.copy(old) if isinstance(old, kind) else kind(parameter.name, parameter.c_type, self)
            port.pdtype, port.parent = parameter.c_type, self
            ports.append(port)
        self._callee.ports = ports
        self.ports = sorted(ports, key=lambda port: isinstance(port, RTPPort))

    def _start_afresh(self) -> None:
        self.kb = KernelObjectBuilder()
        self._state: dict[Any, Any] = {}

    @property
    def _signature(self) -> core.Signature:
        return self._callee.signature

    def _refresh(self) -> None:
        """Follow any edit of the kernel's files. One trace or plain run looks only once."""
        scope = current_scope.get()
        if scope is not None and self in scope.refreshed:
            return
        with self._callee.lock:
            if edited := self._signature.reread():
                self._follow(edited, self._callee.outputs)
        if scope is not None:
            scope.refreshed.add(self)

    def _follow(self, edited: core.Signature, outputs: Mapping[str, Any] | None) -> None:
        self._callee.declare_outputs(edited, outputs)
        before = [(port.name, port.pdtype) for port in self._callee.ports]
        if before != [(parameter.name, parameter.c_type) for parameter in edited.parameters]:
            # The next call settles the directions anew. Only an output's array still means something.
            self._callee.earlier_outputs = []
            self.ports = [port for port in self.ports if port.io != "in"]
            for port in self.ports:
                port.io = None
        self._adopt(edited)
        self.ktype = self.shortname = edited.name
        self._state, self._callee.deduced = {}, {}

    def _copy_with(self, signature: core.Signature, name: str) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), name=name, _callee=copy.copy(self._callee))
        twin._adopt(signature)
        twin._start_afresh()
        return twin

    def _check_calls(self, calls: int) -> None:
        """For a subclass to refuse the number of calls that one trace has made of it."""

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        self._refresh()
        return Call(self, self._callee, args, kwargs)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Take the inputs and the scalars, and return the output, or a tuple of the outputs."""
        scope = current_scope.get()
        if scope is not None and scope.tracer is not None:
            return scope.tracer.call(self, args, kwargs)
        refuse_proxies((*args, *kwargs.values()))
        with self._callee.lock, for_models():
            results = self._bind(args, kwargs).run()
        return as_result(results[0]) if len(results) == 1 else tuple(map(as_result, results))

    @property
    def outputs(self) -> Any:
        """As the constructor's argument. Assign it to a kernel that was made without, as a cell's is."""
        # Riallto has no such member, so its programs may mean a parameter of that name.
        return next((port for port in self.ports if port.name == "outputs"), self._callee.outputs)

    @outputs.setter
    def outputs(self, outputs: Mapping[str, Any] | None) -> None:
        with self._callee.lock:
            if edited := self._signature.reread():
                self._follow(edited, outputs)
            else:
                self._callee.declare_outputs(self._signature, outputs)

    @property
    def inout(self) -> Any:
        """As the constructor's argument. Assign it to a kernel that was made without, as a cell's is."""
        return next((port for port in self.ports if port.name == "inout"), self._callee.inout)

    @inout.setter
    def inout(self, inout: str | Iterable[str]) -> None:
        self._refresh()
        with self._callee.lock:
            names = inout_names(inout)
            in_place = rules.in_place_parameters(self._signature, names, list(self._callee.output_rules))
            self._callee.inout, self._callee.in_place, self._callee.earlier_outputs = names, in_place, []

    @property
    def stack(self) -> Any:
        """As the constructor's argument. Assign it to a kernel that was made without, as a cell's is."""
        return next((port for port in self.ports if port.name == "stack"), self._callee.stack)

    @stack.setter
    def stack(self, stack: int | None) -> None:
        self._callee.stack = None if stack is None else whole_number(stack, "stack=")

    @property
    def model_state(self) -> dict[Any, Any]:
        """A model's counterpart of C++ statics. It starts empty in each trace, `app(...)` and `verify`."""
        scope = current_scope.get()
        return self._state if scope is None else scope.state_of(self)

    @property
    def template_parameters(self) -> list[tuple[str, str]]:
        """The name and kind of each template parameter that has no argument yet."""
        self._refresh()
        return [(parameter.name, parameter.kind) for parameter in self._signature.template_parameters]

    def specialize(self, /, *args: Any, **kwargs: Any) -> Self:
        """A new kernel with these template arguments: numbers, NumPy types, or C++ as strings."""
        self._refresh()
        signature = self._signature.specialize(template_arguments(self._signature, args, kwargs))
        count_new_node()
        return self._copy_with(signature, self._given_name or next_name(self.ktype))

    @property
    def srccode(self) -> str:
        """The source, with the boilerplate if it needs that."""
        self._refresh()
        return self._signature.completed_text

    @property
    def _srccode(self) -> str:
        self._refresh()
        return self._signature.source.text

    @property
    def srcfile(self) -> str | None:
        path = self._signature.source.path
        return None if path is None else str(path)

    def completed_srccode(self) -> str:
        return self.srccode

    def display(self) -> None:
        """Show the source."""
        show_code(self._srccode, "cpp")

    def to_cpp(self, file: PathLike | None = None) -> None:
        """Write the source, by default to `<name>.cpp` in the working directory."""
        write_named_or_own(file, self.name, ".cpp", self.srccode)

    def build(self, debug: bool = False) -> None:
        """Compile the kernel alone. `debug` prints the compiler's output."""
        self._refresh()
        self.kb.build(self._signature, debug)

    @property
    def objfile(self) -> str:
        """Build, and give the path of an object file that the caller may delete."""
        self._refresh()
        return self.kb.object_file(self._signature)

    @property
    def asm(self) -> str:
        """The listing of the kernel's host code, after `build`."""
        if self.kb.built is None:
            raise mistake(
                RuntimeError,
                KernelError,
                id="not-built",
                message=f"kernel '{self.name}' is not built (compiled), so it has no listing",
                hint="call build() first",
            )
        return self.kb.built().listing()

    def asmdisplay(self) -> None:
        show_code(self.asm, "gas")

    def _repr_html_(self) -> str:
        facts = ["with a model" if self.behavioralfx else "with no model"]
        if self.tloc is not None:
            facts.append(f"pinned to tile {self.tloc}")
        if self.template_parameters:
            facts.append("a template over " + ", ".join(name for name, _ in self.template_parameters))
        rows = []
        for index, port in enumerate(self._callee.ports):
            direction = "out" if index in self._callee.output_rules else port.io
            role = {"in": "input", "out": "output", None: "buffer"}[direction]
            role = "updated in place" if index in self._callee.in_place else role
            rows.append((port.name, port.pdtype, "scalar" if isinstance(port, RTPPort) else role))
        return kernel_html(self.name, facts, rows, self._srccode)

    def __copy__(self) -> Self:
        return self._copy_with(self._signature, self.name)

    def __getstate__(self) -> dict[str, Any]:
        self._refresh()
        transient = ("kb", "_state")
        return {name: value for name, value in vars(self).items() if name not in transient}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_afresh()


def entry_points(
    source: PathLike, *, defines: Mapping[str, Any] | None = None, include_dirs: Iterable[PathLike] = ()
) -> list[str]:
    """The functions and function templates in `source` that could be a kernel's `top_function`."""
    return core.entry_points(kernel_source(source, defines=defines, include_dirs=include_dirs))
