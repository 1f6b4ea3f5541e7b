"""One trace of an application, and what can be made of it: a description, a design, files or a run."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from tilewright._core import codegen, machine
from tilewright.apprunner import AppRunner
from tilewright.building.compile_options import COMPILE_DEFAULTS, compile_options
from tilewright.building.execution import HostArrays
from tilewright.building.kernel import Kernel
from tilewright.building.kernel_builder import BuildRecord, build_announcement
from tilewright.building.tracing.trace import TraceSettings, trace
from tilewright.building.verification import Verifier, check_operators
from tilewright.design import Design
from tilewright.display.profile import Profile
from tilewright.errors import Error, mistake, warn
from tilewright.riallto.handoff import LazyHandoff
from tilewright.riallto.metadata import AppMetada

_COMPILER_OPTIONS = (*COMPILE_DEFAULTS, "machine_code")
_RUNNER_OPTIONS = ("backend", "checks", "timeout", "schedule_seed")


@dataclass
class Latest:
    """What the latest call of a builder left behind."""

    options: dict[str, Any] = field(default_factory=dict)
    handoff: LazyHandoff | None = None


def split_options(options: dict[str, Any], runs: bool) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The compiler's, and if the design is to be run, the runner's."""
    known = (*_COMPILER_OPTIONS, *(_RUNNER_OPTIONS if runs else ()))
    for name in options.keys() - known:
        raise mistake(
            TypeError,
            id="bad-option",
            message=f"there is no option '{name}'",
            notes=[f"the options are {', '.join(known)}"],
            hint="pass the callgraph's own arguments by position",
        )
    for_compiler = {name: value for name, value in options.items() if name in _COMPILER_OPTIONS}
    for_runner = {name: value for name, value in options.items() if name in _RUNNER_OPTIONS}
    return for_compiler, for_runner if runs else None


class Build:
    """It traces at once, with the options in `latest`, and leaves its hand-off there."""

    def __init__(
        self,
        name: str,
        callgraph: Callable[..., Any],
        args: tuple[Any, ...],
        latest: Latest,
        runner_options: dict[str, Any] | None,
        settings: TraceSettings,
    ) -> None:
        self._latest = latest
        self._mapping_options = dict(latest.options)
        self._machine_code = self._mapping_options.pop("machine_code", None)
        if not isinstance(self._machine_code, bool | None):
            raise mistake(
                ValueError,
                id="bad-option",
                message=f"machine_code= cannot be {self._machine_code!r}",
                hint="pass True, False or None",
            )
        self._options = compile_options(**self._mapping_options)
        self._runner_options = runner_options or {}
        device = self._mapping_options.get("device") or machine.default_device()
        columns = self._mapping_options.get("columns")
        self.trace = trace(
            name,
            callgraph,
            args,
            replace(settings, device=device, columns=columns, logs_trails=runner_options is None),
        )

    def handoff(self) -> AppMetada:
        return self._map()[1].metadata

    def mlir(self) -> str:
        self.trace.graph.check_complete()
        codegen.refuse_partial_words(self.trace.graph)
        if self._mapping_options.get("device") is None:  # Riallto's dialect knows no other device
            self._mapping_options["device"] = "npu1"
            self._options = compile_options(**self._mapping_options)
        return self._map()[0].riallto_mlir()

    def picture(self) -> str:
        from tilewright.display.picture import draw_placement

        return draw_placement(self._map()[0])

    def compile(self, quiet_about: str = "", backend: object = None) -> Design:
        """`backend` is the only one that the design will be loaded with, if that is known."""
        machine_code = self._machine_code
        will_simulate = backend == "simulator" or (backend == "auto" and machine.installed_npu() is None)
        if machine_code is None and will_simulate:
            machine_code = False
        compiled = codegen.compile(self.trace.graph, self._options, machine_code)
        warn(warning for warning in compiled.warnings() if warning.id != quiet_about)
        return Design(compiled, self._describe(compiled), self.trace.seconds)

    def load(self) -> AppRunner:
        design = self.compile(quiet_about="call-order", backend=self._runner_options.get("backend", "auto"))
        return design.load(**self._runner_options)

    def run(self) -> Any:
        arrays = HostArrays(self.trace)
        with self.load() as runner:
            return arrays.call(runner)

    def profile(self) -> Profile:
        arrays = HostArrays(self.trace)
        options = self._runner_options
        if options.get("backend", "auto") == "auto":
            options = options | {"backend": "simulator"}  # an NPU does not say where its cycles go
        with self.compile(quiet_about="call-order", backend=options["backend"]).load(**options) as runner:
            arrays.call(runner)
            return runner.profile()

    def verify(self, rtol: float | None, atol: float | None) -> Any:
        arrays = HostArrays(self.trace)
        design = self.compile(quiet_about="call-order", backend="simulator")
        options = self._runner_options
        if options.get("backend", "auto") == "auto":
            options = options | {"backend": "simulator"}  # only it shows single firings
        with design.load(**options) as runner:
            verifier = Verifier(self.trace, design._compiled, rtol, atol)
            returned = arrays.call(runner, on_firing=verifier.check if self.trace.kernels else None)
        check_operators(self.trace.operator_uses, arrays.values_of, rtol, atol)
        return returned

    def write_files(self, log: BuildRecord, debug: bool) -> None:
        """Compile and save, with the output and the logs that Riallto's `build` gives."""
        originals = self.trace.originals.values()
        try:
            codegen.refuse_partial_words(self.trace.graph)
            design = self.compile()
        except Error as error:
            for kernel in originals:
                kernel.kb.record(str(error))
            raise
        compiled = design._compiled
        architecture = compiled.architecture()
        placed = [kernel for kernel in design._described.metadata.kernels if isinstance(kernel, Kernel)]
        for kernel, built in zip([*originals, *placed], [*self.trace.kernels.values(), *placed], strict=True):
            kernel.kb.record_built(built._signature, architecture)
        lines = [build_announcement(*kernel) for kernel in compiled.kernels().items()]
        details = [str(warning) for warning in compiled.warnings()]
        details += [f"{stage}: {seconds * 1000:.1f} ms" for stage, seconds in design._seconds.items()]
        log.record("\n".join(lines + details))
        print(*lines, "Building the xclbin...", sep="\n")
        if debug:
            print(*(kernel._signature.build(architecture).log for kernel in placed), *details, sep="\n")
        design.save()
        print(f"Successfully built {design.name}.xclbin and {design.name}.seq")

    def _map(self) -> tuple[codegen.MappedGraph, LazyHandoff]:
        mapped = codegen.map_to_describe(self.trace.graph, self._options)
        warn(self.trace.graph.warnings())
        return mapped, self._describe(mapped)

    def _describe(self, mapped: codegen.MappedGraph) -> LazyHandoff:
        self._latest.handoff = LazyHandoff(self.trace, mapped)
        return self._latest.handoff
