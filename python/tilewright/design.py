"""A compiled application, held in memory."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from tilewright._core import codegen
from tilewright._core.bundle import Bundle, SharedBytes
from tilewright.apprunner import AppRunner
from tilewright.display.summaries import Report
from tilewright.errors import GraphError, warn
from tilewright.files import PathLike, file_name, write_own_files
from tilewright.riallto.handoff import LazyHandoff
from tilewright.riallto.metadata import MAX_SAVED_STEPS


class Design:
    """What `AppBuilder.compile` gives. It pickles, and then needs neither the callgraph nor its kernels."""

    def __init__(
        self, compiled: codegen.CompiledDesign, described: LazyHandoff, trace_seconds: float
    ) -> None:
        self.name = described.name
        self._counts_later = True
        self._compiled = compiled
        self._described = described
        self._contents = compiled.xclbin()
        self._seconds = {"trace": trace_seconds} | compiled.times()

    @property
    def _xclbin(self) -> bytes:
        """A copy, which may be of gigabytes, with the kernels' counts. Runners share `_contents`."""
        return bytes(self._compiled.counted_xclbin() if self._counts_later else self._contents)

    @cached_property
    def _report(self) -> str:
        return self._compiled.report()

    @cached_property
    def _handoff(self) -> dict[str, Any]:
        return self._described.metadata._handoff()

    @cached_property
    def _texts(self) -> dict[str, str]:
        """The files beside the xclbin, by suffix."""
        metadata = self._described.metadata
        return {
            ".mlir": self._compiled.riallto_mlir(),
            ".json": metadata._json_text(with_sequence=len(metadata.sequence) <= MAX_SAVED_STEPS),
            ".seq": self._compiled.seq(),
        }

    @cached_property
    def _mlir_project(self) -> dict[bytes, bytes] | GraphError:
        try:
            return self._compiled.mlir_aie_project()
        except GraphError as refusal:
            return refusal

    def to_mlir(self, directory: PathLike | None = None) -> str:
        """The placed design in the spelling of MLIR-AIE v1.2.1, or a GraphError for what that cannot express.

        With `directory`, also write it there as aie.mlir, beside the kernels' sources and a Makefile.
        """
        project = self._mlir_project
        if isinstance(project, GraphError):
            raise project
        if directory is not None:
            write_own_files([(Path(directory, os.fsdecode(name)), data) for name, data in project.items()])
        return project[b"aie.mlir"].decode(errors="replace")

    def report(self) -> dict[str, Any]:
        """The device, columns, tiles, stream hops, resources, instruction bytes and timing estimate."""
        return Report(json.loads(self._report))

    def save(self, directory: PathLike = ".") -> Path:
        """Write NAME.xclbin, .seq, .json and .mlir, all or none, and give the path of the xclbin."""
        self._warn_of_limits()
        contents: dict[str, str | bytes] = {**self._texts, ".xclbin": self._xclbin}
        files = [(Path(directory, file_name(self.name, suffix)), data) for suffix, data in contents.items()]
        write_own_files(files)
        return files[-1][0]

    def _warn_of_limits(self) -> None:
        """Of those that only an NPU has, before a file is written."""
        if not self._counts_later:
            return
        if all(warning.id != "watchdog" for warning in self._compiled.warnings()):
            warn(filter(None, [self._compiled.watchdog_warning()]))
        warn(filter(None, [self._compiled.code_budget_warning()]))

    def load(self, **options: Any) -> AppRunner:
        """A runner. `options` are those of `AppRunner`."""
        runner = AppRunner(self._contents, **options)
        runner._describe_by(lambda: self._handoff)
        if self._counts_later:
            runner._counted = self._compiled.counted
        return runner

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in ("name", "_xclbin", "_seconds", "_report", "_texts", "_mlir_project")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._contents = SharedBytes(state.pop("_xclbin"))
        vars(self).update(state, _counts_later=False, _handoff=json.loads(state["_texts"][".json"]))

    def __repr__(self) -> str:
        return f"<Design {self.name}>"

    def _repr_svg_(self) -> str:
        from tilewright.display.picture import draw

        return draw(Bundle(self._contents))
