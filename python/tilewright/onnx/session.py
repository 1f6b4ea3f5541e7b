"""`InferenceSession`: a model, and the designs that have been loaded for it."""

import threading
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import onnx
from tqdm.auto import tqdm

from tilewright.apprunner import AppRunner
from tilewright.building.compile_options import compile_options
from tilewright.building.tracing.trace import TraceSettings
from tilewright.builds import Build, Latest, split_options
from tilewright.design import Design
from tilewright.display.profile import Profile
from tilewright.errors import GraphError, MappingError
from tilewright.files import PathLike
from tilewright.nn.settings import refuse_setting
from tilewright.onnx.feeds import NodeArg, checked, refuse_feed
from tilewright.onnx.graph import Array, Unknown
from tilewright.onnx.lowering import Callgraph
from tilewright.onnx.padding import corner
from tilewright.onnx.plans import Plan, Planner, key_of
from tilewright.onnx.reading import read_model
from tilewright.running.loaded import LoadedDesigns

_MOST_PLANS = 128
_QUIET_SECONDS = 2
# The arguments of onnxruntime's own sessions, which choose how a processor is used.
_IGNORED = ("sess_options", "providers", "provider_options")


class _Loaded(NamedTuple):
    runner: AppRunner
    order: list[int]  # of the arguments that a call takes

    def close(self) -> None:
        self.runner.close()


class InferenceSession:
    """`options` are those of `AppBuilder.run`. docs/models.md describes `precision`."""

    def __init__(
        self,
        path_or_model: PathLike | bytes | onnx.ModelProto,
        sess_options: object = None,
        providers: object = None,
        *,
        precision: str | None = None,
        **options: Any,
    ) -> None:
        if precision not in (None, "float32", "bfloat16"):
            refuse_setting("precision", precision, 'pass "bfloat16", or None for the types of the model')
        self._precision = precision if precision == "bfloat16" else None
        options = {name: value for name, value in options.items() if name not in _IGNORED}
        self._options, self._runner_options = split_options({"timeout": None} | options, runs=True)
        compile_options(**{name: value for name, value in self._options.items() if name != "machine_code"})
        self._model = read_model(path_or_model)
        self._planner = Planner(self._model)
        self._plans: dict[Hashable, tuple[Plan, Plan]] = {}
        self._loaded: LoadedDesigns[_Loaded] = LoadedDesigns()
        self._lock = threading.RLock()

    def get_inputs(self) -> list[NodeArg]:
        return [NodeArg.of(each) for each in self._model.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [NodeArg.of(each) for each in self._model.outputs]

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: object = None
    ) -> list[Array]:
        """The outputs that are named, or all of them."""
        known = [each.name for each in self._model.outputs]
        if isinstance(output_names, str) or not set(output_names or ()) <= set(known):
            raise refuse_feed(
                f"the model's outputs are {known}, and not {output_names!r}", "pass a list, or None"
            )
        feeds = checked(self._model.inputs, input_feed)
        with self._lock:
            exact, plan = self._plans_for(feeds)
            try:
                results = self._call(plan, feeds)
            except (GraphError, MappingError):
                if plan is exact or plan.key in self._loaded:
                    raise
                # The padded sizes may be past a limit, or at odds with weights that ONNX does not check.
                self._plans[exact.key] = exact, exact
                results = self._call(exact, feeds)
        return [
            np.asarray(results[name][corner(exact.values[name].shape)], order="C")
            if name in results
            else np.array(exact.values[name])
            for name in output_names or known
        ]

    def compile(self, input_feed: Mapping[str, Any]) -> Design:
        """The design for exactly these shapes. Its arguments have the names of the inputs and the outputs."""
        with self._exact_build(input_feed, runs=False) as build:
            return build.compile(quiet_about="call-order")

    def profile(self, input_feed: Mapping[str, Any]) -> Profile:
        """Run the design for exactly these shapes once, and give where its cycles go."""
        with self._exact_build(input_feed) as build:
            return build.profile()

    def close(self) -> None:
        """Unload the designs. A later call loads what it needs again."""
        with self._lock:
            while self._loaded:
                self._loaded.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _plans_for(self, feeds: dict[str, Array]) -> tuple[Plan, Plan]:
        """That of these very shapes, and that which is run."""
        inputs = self._planner.outlines(feeds)
        if (key := key_of(inputs)) not in self._plans:
            if len(self._plans) == _MOST_PLANS:
                self._plans.clear()
            exact = self._planner.exact(inputs)
            self._plans[key] = exact, self._planner.padded(inputs, exact)
        return self._plans[key]

    def _call(self, plan: Plan, feeds: dict[str, Array]) -> dict[str, Array]:
        """The outputs that are not known without a call."""
        outputs = [name for name in self._output_names() if isinstance(plan.values[name], Unknown)]
        if not outputs:
            return {}
        arguments = self._arguments(plan, feeds, outputs)
        runner, order = self._loaded.use(plan.key, lambda: self._load(plan, arguments, outputs))
        arrays = list(arguments.values())
        runner._call_in_order(arrays[index] for index in order)
        return dict(zip(outputs, arrays[-len(outputs) :], strict=True))

    def _output_names(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self._model.outputs))

    def _arguments(self, plan: Plan, feeds: dict[str, Array], outputs: list[str]) -> dict[str, Array]:
        """The callgraph's, by label."""
        arguments = {}
        for name, array in feeds.items():
            if isinstance(outline := plan.values[name], Unknown):
                arguments[name] = array if array.shape == outline.shape else np.zeros(*outline)
                if array.shape != outline.shape:
                    arguments[name][corner(array.shape)] = array
        others = [("is_real", np.arange(plan.padded) < plan.size)] if plan.masks else []
        others += [(name, np.zeros(plan.values[name].shape, plan.values[name].dtype)) for name in outputs]
        for label, array in others:
            while label in arguments:
                label += "_"
            arguments[label] = array
        return arguments

    def _load(self, plan: Plan, arguments: dict[str, Array], outputs: list[str]) -> _Loaded:
        with self._build(plan, arguments, outputs) as build:
            runner = build.load()
            runner._forget_design()
            return _Loaded(runner, build.trace.graph.call_order())

    @contextmanager
    def _exact_build(self, input_feed: Mapping[str, Any], runs: bool = True) -> Iterator[Build]:
        feeds = checked(self._model.inputs, input_feed)
        with self._lock:
            plan = self._planner.exact(self._planner.outlines(feeds))
            outputs = self._output_names()
            with self._build(plan, self._arguments(plan, feeds, outputs), outputs, runs) as build:
                yield build

    @contextmanager
    def _build(
        self, plan: Plan, arguments: dict[str, Array], outputs: list[str], runs: bool = True
    ) -> Iterator[Build]:
        """Traces, and shows progress until the block ends."""
        name, labels = Path(self._model.name).stem, list(arguments)
        # Mapping and encoding take about as long as the steps.
        with tqdm(
            desc=f"Compiling {name}",
            total=2 * len(plan.steps),
            delay=_QUIET_SECONDS,
            leave=False,
            bar_format="{desc}: {percentage:3.0f}% {bar} {elapsed}",
        ) as progress:
            inputs = labels[: len(labels) - len(outputs)]
            callgraph = Callgraph(
                self._model,
                plan.steps,
                plan.values,
                inputs,
                outputs,
                plan.masks,
                self._precision,
                progress.update,
            )
            settings = TraceSettings(labels=labels, expects_operators=True)
            build = Build(
                name,
                callgraph,
                tuple(arguments.values()),
                Latest(self._options),
                self._runner_options if runs else None,
                settings,
            )
            progress.desc = f"Placing {name}"
            progress.update(len(plan.steps) // 3)
            yield build
