"""The base class of applications."""

import inspect
from dataclasses import dataclass, field
from typing import Any, Self

from tilewright._core import codegen
from tilewright._core.support import write_files
from tilewright.building.design import COMPILE_DEFAULTS, Design, compile_options
from tilewright.building.execution import HostArrays
from tilewright.building.kernel import Kernel
from tilewright.building.kernel_builder import BuildRecord, build_announcement
from tilewright.building.tracing.plain import run_plainly
from tilewright.building.tracing.scope import current_scope
from tilewright.building.tracing.trace import Trace, trace
from tilewright.building.verification import Verifier
from tilewright.display.notebook import show_code, show_picture
from tilewright.display.repr_dict import ReprDict
from tilewright.errors import Error, GraphError, mistake, warn
from tilewright.files import PathLike, write_named_or_own
from tilewright.riallto.metadata import AppMetada

_COMPILE_OPTIONS = tuple(COMPILE_DEFAULTS)
_RUNNER_OPTIONS = ("backend", "checks", "timeout", "schedule_seed")


@dataclass
class _Latest:
    """What the latest call of a builder left behind."""

    options: dict[str, Any] = field(default_factory=dict)
    metadata: AppMetada | None = None


class AppBuilder:
    """An application. Subclass it, and write `callgraph`.

    Every method that takes `*args` takes the callgraph's arguments, and traces the callgraph anew. `options`
    are `device`, `columns`, `seed` and `replicate`.
    """

    # Subclasses keep their own things on `self`, so the private names here are mangled, and no public method
    # calls another.
    previous_build_args: tuple[Any, ...] | None = None
    kernels: Any = None
    connections: Any = None
    __latest = _Latest()
    name: str
    ab: BuildRecord

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # Here, so that a subclass works even if it forgets super().__init__().
        builder = super().__new__(cls)
        builder.name, builder.ab = cls.__name__, BuildRecord()
        return builder

    def __init__(self, name: str | None = None) -> None:
        self.name = type(self).__name__ if name is None else name

    def callgraph(self, *args: Any, **kwargs: Any) -> Any:
        """Call kernels on views of the arguments, and assign or return their results."""
        raise GraphError.of(
            NotImplementedError,
            id="no-callgraph",
            message=f"'{type(self).__name__}' has no callgraph",
            hint="subclass AppBuilder, and define callgraph(self, ...)",
        )

    def __call__(self, *args: Any) -> Any:
        """Run the callgraph as plain Python, on the kernels' models."""
        scope = current_scope.get()
        if scope is not None:  # one application as a part of another
            return self.callgraph(*args)
        self.previous_build_args = args
        return run_plainly(self.callgraph, args)

    def run(self, *args: Any, **options: Any) -> Any:
        """Compile, load and run. Arguments and results are those of the callgraph.

        `options` may also be those of `AppRunner`.
        """
        return self.__run(args, options, None)

    def verify(self, *args: Any, rtol: float | None = None, atol: float | None = None, **options: Any) -> Any:
        """As `run`, but raise `Mismatch` at the first firing in which a kernel differs from its model.

        Integers must be equal. `rtol` and `atol` are for floats, as in `numpy.isclose`.
        """
        return self.__run(args, options, (rtol, atol))

    def compile(self, *args: Any, **options: Any) -> Design:
        """Trace, place and generate, without writing a file."""
        return self.__compile(self.__trace(args, options))

    def build(self, *args: Any, debug: bool = False, mlir: PathLike | None = None, **options: Any) -> None:
        """Write NAME.xclbin, .seq, .json and .mlir to the working directory. `debug` prints the build log."""
        if mlir is not None:
            raise mistake(
                NotImplementedError,
                id="not-supported",
                message=f"cannot build from '{mlir}': Tilewright writes MLIR, but does not read it",
                hint="make the change in the callgraph: pin tiles with `tloc`, and depths with `depth=`",
            )
        kernels: list[Kernel] = []
        try:
            traced = self.__trace(args, options)
            kernels += traced.originals.values()
            design = self.__compile(traced)
        except Error as error:
            for kernel in kernels:
                kernel.kb.record(str(error))
            self.ab.record_failure(error)
            raise
        architecture = design._compiled.architecture()
        placed = [kernel for kernel in design._metadata.kernels if isinstance(kernel, Kernel)]
        for kernel, built in zip([*kernels, *placed], [*traced.kernels.values(), *placed], strict=True):
            kernel.kb.record_built(built._signature, architecture)
        lines = [build_announcement(*kernel) for kernel in design._compiled.kernels().items()]
        details = [str(warning) for warning in design._compiled.warnings()]
        details += [f"{stage}: {seconds * 1000:.1f} ms" for stage, seconds in design._seconds.items()]
        self.ab.record("\n".join(lines + details))
        print(*lines, "Building the xclbin...", sep="\n")
        if debug:
            print(*(kernel._signature.build(architecture).log for kernel in placed), *details, sep="\n")
        design.save()
        print(f"Successfully built {design.name}.xclbin and {design.name}.seq")

    def to_metadata(self, *args: Any, **options: Any) -> AppMetada:
        """The placed nodes, their connections, and the sequence of transfers."""
        return self.__place(self.__trace(args, options))[1]

    def to_json(self, *args: Any, **options: Any) -> dict[str, Any]:
        """The hand-off, as a dict."""
        return self.__place(self.__trace(args, options))[1].to_json()

    def to_handoff(self, *args: Any, file: PathLike | None = None, **options: Any) -> None:
        """Write the hand-off as JSON, by default to NAME.json."""
        text = self.__place(self.__trace(args, options))[1]._json_text()
        write_named_or_own(file, self.name, ".json", text)

    def to_mlir(self, *args: Any, file: PathLike | None = None, **options: Any) -> str:
        """The design in Riallto's spelling of MLIR-AIE. With `file`, write it there and give ""."""
        text = self.__mlir(args, options)
        if file is None:
            return text
        write_files([(file, text)])
        return ""

    def to_sequence(self) -> Any:
        """The steps of the latest trace."""
        return (self.__latest.metadata or self.__place(self.__trace(*self.__stored()))[1]).sequence

    @property
    def metadata(self) -> ReprDict:
        """The hand-off, for the latest arguments."""
        return self.__place(self.__trace(*self.__stored()))[1].metadata

    def display(self) -> None:
        """Show a picture of the design, for the latest arguments."""
        show_picture(self.__picture(), self.name)

    def displaymlir(self) -> None:
        """Show the MLIR, for the latest arguments."""
        show_code(self.__mlir(*self.__stored()), "llvm")

    def save(self, filename: PathLike | None = None) -> None:
        """Write the picture, by default to NAME.svg."""
        write_named_or_own(filename, self.name, ".svg", self.__picture())

    def __getstate__(self) -> dict[str, Any]:
        described = self.__described()
        return {
            key: value for key, value in vars(self).items() if key not in (*described, "_AppBuilder__latest")
        }

    def __described(self) -> list[str]:
        """Those of `kernels` and `connections` that a subclass has not taken for its own use."""
        latest = self.__latest.metadata
        names = ("kernels", "connections")
        return [
            name
            for name in names
            if getattr(self, name) is None or getattr(self, name) is getattr(latest, name, None)
        ]

    def __stored(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if self.previous_build_args is None:
            raise mistake(
                ValueError,
                id="no-arguments",
                message=f"Before using this AppBuilder API, give '{self.name}' the callgraph's arguments",
                hint="call app(...), app.to_metadata(...) or app.build(...) first",
            )
        return tuple(self.previous_build_args), self.__latest.options

    def __trace(self, args: tuple[Any, ...], options: dict[str, Any], others: tuple[str, ...] = ()) -> Trace:
        for name in options.keys() - {*_COMPILE_OPTIONS, *others}:
            raise mistake(
                TypeError,
                id="bad-option",
                message=f"there is no option '{name}'",
                notes=[f"the options are {', '.join(_COMPILE_OPTIONS + others)}"],
                hint="pass the callgraph's own arguments by position",
            )
        options = {name: value for name, value in options.items() if name not in others}
        if not args and self.previous_build_args and _needs_arguments(self.callgraph):
            args, options = tuple(self.previous_build_args), self.__latest.options | options
        self.previous_build_args = args
        self.__latest = _Latest(options, self.__latest.metadata)
        return trace(str(self.name), self.callgraph, args, compile_options(**options))

    def __describe(self, traced: Trace, placement: codegen.Design) -> AppMetada:
        metadata = AppMetada(traced, placement)
        for name in self.__described():
            setattr(self, name, getattr(metadata, name))
        self.__latest.metadata = metadata
        return metadata

    def __place(self, traced: Trace) -> tuple[codegen.Design, AppMetada]:
        placement = codegen.place(traced.recording, traced.options)
        warn(traced.recording.warnings())
        return placement, self.__describe(traced, placement)

    def __mlir(self, args: tuple[Any, ...], options: dict[str, Any]) -> str:
        traced = self.__trace(args, options)
        traced.recording.check_complete()
        return self.__place(traced)[0].riallto_mlir()

    def __picture(self) -> str:
        from tilewright.display.picture import draw_placement

        return draw_placement(self.__place(self.__trace(*self.__stored()))[0])

    def __compile(self, traced: Trace, quiet_about: str = "") -> Design:
        compiled = codegen.compile(traced.recording, traced.options)
        warn(warning for warning in compiled.warnings() if warning.id != quiet_about)
        design = Design(compiled, self.__describe(traced, compiled))
        design._seconds = {"trace": traced.seconds} | design._seconds
        return design

    def __run(
        self,
        args: tuple[Any, ...],
        options: dict[str, Any],
        tolerances: tuple[float | None, float | None] | None,
    ) -> Any:
        traced = self.__trace(args, options, _RUNNER_OPTIONS)
        arrays = HostArrays(traced)
        design = self.__compile(traced, quiet_about="call-order")
        if tolerances is not None and options.get("backend", "auto") == "auto":
            options = options | {"backend": "simulator"}  # only it shows single firings
        with design.load(**{name: options[name] for name in _RUNNER_OPTIONS if name in options}) as runner:
            if tolerances is None:
                return arrays.call(runner)
            return arrays.call(runner, on_firing=Verifier(traced, design, *tolerances).check)


def _needs_arguments(callgraph: Any) -> bool:
    try:
        inspect.signature(callgraph).bind()
    except TypeError:
        return True
    return False
