"""The base class of applications."""

import inspect
from typing import Any, Self

from tilewright._core.support import write_files
from tilewright.building.kernel_builder import BuildRecord
from tilewright.building.tracing.plain import run_plainly
from tilewright.building.tracing.scope import current_scope
from tilewright.building.tracing.trace import TraceSettings
from tilewright.builds import Build, Latest, split_options
from tilewright.design import Design
from tilewright.display.notebook import show_code, show_picture
from tilewright.display.profile import Profile
from tilewright.display.repr_dict import ReprDict
from tilewright.errors import Error, GraphError, mistake
from tilewright.files import PathLike, write_named_or_own
from tilewright.riallto.metadata import AppMetada


class _FromHandoff:
    """A member of the latest hand-off, or None. A subclass may assign the name for its own use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, builder: Any, owner: type | None = None) -> Any:
        handoff = None if builder is None else builder._AppBuilder__latest.handoff
        return None if handoff is None else getattr(handoff.metadata, self._name)


class AppBuilder:
    """An application. Subclass it, and write `callgraph`.

    Every method that takes `*args` takes the callgraph's arguments, and traces the callgraph anew. `options`
    are `device`, `columns`, `seed`, `replicate` and `machine_code`.
    """

    # Subclasses keep their own things on `self`, so the private names here are mangled, and no public method
    # calls another.
    previous_build_args: tuple[Any, ...] | None = None
    kernels: Any = _FromHandoff()
    connections: Any = _FromHandoff()
    __latest = Latest()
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
        return self.__start(args, options, runs=True).run()

    def verify(self, *args: Any, rtol: float | None = None, atol: float | None = None, **options: Any) -> Any:
        """As `run`, but raise `Mismatch` at the first firing in which a kernel differs from its model,
        or else at the first operator that differs from NumPy.

        Integers must be equal. `rtol` and `atol` are for floats, as in `numpy.isclose`.
        """
        return self.__start(args, options, runs=True, verifies=True).verify(rtol, atol)

    def profile(self, *args: Any, **options: Any) -> Profile:
        """As `run`, but give where the cycles go: by kernel, source line, core and link."""
        return self.__start(args, options, runs=True).profile()

    def compile(self, *args: Any, **options: Any) -> Design:
        """Trace, place and generate, without writing a file."""
        return self.__start(args, options).compile()

    def build(self, *args: Any, debug: bool = False, mlir: PathLike | None = None, **options: Any) -> None:
        """Write NAME.xclbin, .seq, .json and .mlir to the working directory. `debug` prints the build log."""
        if mlir is not None:
            raise mistake(
                NotImplementedError,
                id="not-supported",
                message=f"cannot build from '{mlir}': Tilewright writes MLIR, but does not read it",
                hint="make the change in the callgraph: pin tiles with `tloc`, and depths with `depth=`",
            )
        try:
            self.__start(args, options).write_files(self.ab, debug)
        except Error as error:
            self.ab.record_failure(error)
            raise

    def to_metadata(self, *args: Any, **options: Any) -> AppMetada:
        """The placed nodes, their connections, and the sequence of transfers."""
        return self.__start(args, options).handoff()

    def to_json(self, *args: Any, **options: Any) -> dict[str, Any]:
        """The hand-off, as a dict."""
        return self.__start(args, options).handoff().to_json()

    def to_handoff(self, *args: Any, file: PathLike | None = None, **options: Any) -> None:
        """Write the hand-off as JSON, by default to NAME.json."""
        text = self.__start(args, options).handoff()._json_text()
        write_named_or_own(file, self.name, ".json", text)

    def to_mlir(self, *args: Any, file: PathLike | None = None, **options: Any) -> str:
        """The design in Riallto's spelling of MLIR-AIE. With `file`, write it there and give ""."""
        text = self.__start(args, options).mlir()
        if file is None:
            return text
        write_files([(file, text)])
        return ""

    def to_sequence(self) -> Any:
        """The steps of the latest trace."""
        handoff = self.__latest.handoff
        return (handoff.metadata if handoff and handoff.has_sequence else self.__again().handoff()).sequence

    @property
    def metadata(self) -> ReprDict:
        """The hand-off, for the latest arguments."""
        return self.__again().handoff().metadata

    def display(self) -> None:
        """Show a picture of the design, for the latest arguments."""
        show_picture(self.__again().picture(), self.name)

    def displaymlir(self) -> None:
        """Show the MLIR, for the latest arguments."""
        show_code(self.__again().mlir(), "llvm")

    def save(self, filename: PathLike | None = None) -> None:
        """Write the picture, by default to NAME.svg."""
        write_named_or_own(filename, self.name, ".svg", self.__again().picture())

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_AppBuilder__latest"}

    def __again(self) -> Build:
        if self.previous_build_args is None:
            raise mistake(
                ValueError,
                id="no-arguments",
                message=f"Before using this AppBuilder API, give '{self.name}' the callgraph's arguments",
                hint="call app(...), app.to_metadata(...) or app.build(...) first",
            )
        return self.__start(tuple(self.previous_build_args), self.__latest.options)

    def __start(
        self, args: tuple[Any, ...], options: dict[str, Any], runs: bool = False, verifies: bool = False
    ) -> Build:
        options, runner_options = split_options(options, runs)
        if not args and self.previous_build_args and _needs_arguments(self.callgraph):
            args, options = tuple(self.previous_build_args), self.__latest.options | options
        self.previous_build_args = args
        self.__latest = Latest(options, self.__latest.handoff)
        return Build(
            str(self.name),
            self.callgraph,
            args,
            self.__latest,
            runner_options,
            TraceSettings(keeps_operators=verifies),
        )


def _needs_arguments(callgraph: Any) -> bool:
    try:
        inspect.signature(callgraph).bind()
    except TypeError:
        return True
    return False
