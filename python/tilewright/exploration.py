"""In: an application, and lists of options. Out: a report for each combination, best first."""

import html
import io
import itertools
import json
import os
from collections.abc import Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Any, Protocol

from tilewright._core import codegen, machine
from tilewright.building.compile_options import COMPILE_DEFAULTS, compile_options
from tilewright.building.tracing.trace import TraceSettings, trace
from tilewright.display.summaries import html_table
from tilewright.errors import MappingError, mistake

MAX_COMBINATIONS = 100_000
_MAX_PLOTTED = 30
_HEADINGS = ("device", "columns", "replicate", "seed", "kernels", "hops", "estimate", "limited by")


class Application(Protocol):
    """What `explore` needs of an `AppBuilder`."""

    name: str

    def callgraph(self, *args: Any, **kwargs: Any) -> Any: ...


class Exploration(list[dict[str, Any]]):
    """Reports, as `Design.report()` gives them, each with the `options` that compile it, and `fits`.

    A combination that does not fit comes last, with its `reason` and no `estimate`.
    """

    def __repr__(self) -> str:
        rows = [_HEADINGS, *map(_cells, self)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        picture = io.StringIO()
        # An untrusted notebook drops the SVG's tags, and would show its metadata as text.
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        self.plot().savefig(picture, format="svg", metadata=metadata)
        svg = "<svg" + picture.getvalue().partition("<svg")[2]
        return html_table(_HEADINGS, ([*map(html.escape, _cells(report))] for report in self)) + svg

    def plot(self) -> Any:
        """A matplotlib figure of the estimates of the best designs."""
        from matplotlib.figure import Figure

        best = [report for report in self if report["fits"]][:_MAX_PLOTTED]
        figure = Figure(figsize=(7.5, 0.9 + 0.26 * len(best)), layout="constrained")
        axes = figure.subplots()
        bars = axes.barh(
            range(len(best)), [report["estimate"]["seconds"] * 1e3 for report in best], color="#3b82c4"
        )
        axes.bar_label(bars, fmt="%.3g", padding=3)
        labels = ["{}, columns {}, replicate {}, seed {}".format(*_cells(report)) for report in best]
        axes.set_yticks(range(len(best)), labels)
        axes.invert_yaxis()
        axes.margins(x=0.12)
        axes.set_xlabel("estimated milliseconds for one call")
        axes.spines[["top", "right"]].set_visible(False)
        return figure


def _cells(report: dict[str, Any]) -> tuple[str, ...]:
    options = report["options"]
    if not report["fits"]:
        asked = (options["device"], options["columns"] or "any", options["replicate"], options["seed"])
        return (*map(str, asked), "", "", "does not fit", report["reason"].splitlines()[0])
    copies = report["replication"]["copies"]
    return (
        report["device"],
        str(report["columns"]),
        f"auto ({copies})" if options["replicate"] == "auto" else str(copies),
        str(options["seed"]),
        str(len(report["tiles"])),
        str(report["stream_hops"]),
        f"{report['estimate']['seconds'] * 1e3:.3f} ms",
        report["estimate"]["bottleneck"],
    )


def _evaluate(graph: bytes, facts: object, options: dict[str, Any]) -> dict[str, Any]:
    """One combination. It needs no compiler, cache or file, so any worker will do."""
    row = {**options, "options": options}
    try:
        report = codegen.report_of(graph, facts, compile_options(**options))
    except MappingError as error:
        return row | {"fits": False, "reason": str(error), "estimate": None}
    return row | {"fits": True, "reason": None} | dict(json.loads(report))


def _combinations(lists: dict[str, Any]) -> list[dict[str, Any]]:
    choices = {
        name: list(itertools.islice(values, MAX_COMBINATIONS + 1))
        if isinstance(values, Iterable) and not isinstance(values, str)
        else [values]
        for name, values in (COMPILE_DEFAULTS | lists).items()
    }
    chosen = list(itertools.islice(itertools.product(*choices.values()), MAX_COMBINATIONS + 1))
    unknown = choices.keys() - COMPILE_DEFAULTS.keys()
    if unknown or not 0 < len(chosen) <= MAX_COMBINATIONS:
        raise mistake(
            TypeError if unknown else ValueError,
            id="bad-option",
            message=f"there is no option '{min(unknown)}'"
            if unknown
            else f"explore needs from 1 to {MAX_COMBINATIONS:,} combinations",
            hint=f"give a value, or a list of them, for any of {', '.join(COMPILE_DEFAULTS)}",
        )
    combinations = [dict(zip(choices, values, strict=True)) for values in chosen]
    # Settled here, as a worker may be on another machine.
    default_device = machine.default_device()
    for options in combinations:
        if options["device"] is None:
            options["device"] = default_device
        compile_options(**options)
    return combinations


def _rank(report: dict[str, Any]) -> tuple[float, ...]:
    if not report["fits"]:
        return (float("inf"),)
    return report["estimate"]["seconds"], report["columns"], len(report["tiles"]), report["stream_hops"]


def explore(
    app: Application, *args: Any, executor: Executor | None = None, **lists_of_options: Any
) -> Exploration:
    """Compile and estimate every combination of `device`, `columns`, `replicate` and `seed`.

    The callgraph is traced, and its kernels compiled and counted, once, here. The rest runs on `executor`, by
    default on this machine's cores; for Dask, pass `client.get_executor()`.
    """
    from tqdm.auto import tqdm

    combinations = _combinations(lists_of_options)
    prepared: dict[tuple[str, int | None], tuple[bytes, object]] = {}
    traced = None
    for device, columns in dict.fromkeys((each["device"], each["columns"]) for each in combinations):
        # Operators are tiled for their target as they are traced. Any other callgraph is traced once.
        if traced is None or traced.has_operators:
            traced = trace(str(app.name), app.callgraph, args, TraceSettings(device, columns)).graph
            traced.check_complete()
            graph, facts = codegen.serialize(traced), dict[str, object]()
        if device not in facts:
            facts[device] = codegen.kernel_facts(traced, device)
        prepared[device, columns] = graph, facts[device]

    with ExitStack() as cleanup:
        # Threads suffice, as the compiler releases the GIL.
        pool = executor or cleanup.enter_context(ThreadPoolExecutor(len(os.sched_getaffinity(0))))

        def submit(options: dict[str, Any]) -> Future[dict[str, Any]]:
            future = pool.submit(_evaluate, *prepared[options["device"], options["columns"]], options)
            cleanup.callback(future.cancel)
            return future

        futures = {submit(options): options for options in combinations}
        reports = {}
        for future in tqdm(
            as_completed(futures), total=len(futures), desc=str(app.name), unit="design", leave=False
        ):
            # Dask fails a future whose finished result dies with its worker. A real fault comes again.
            reports[future] = (submit(futures[future]) if future.exception() else future).result()
        return Exploration(sorted((reports[future] for future in futures), key=_rank))
