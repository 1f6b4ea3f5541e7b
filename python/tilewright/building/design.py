"""A compiled application, held in memory."""

import json
import numbers
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from tilewright._core import codegen
from tilewright._core.bundle import Bundle
from tilewright.display.summaries import Report
from tilewright.errors import GraphError, mistake
from tilewright.files import PathLike, file_name, write_own_files
from tilewright.riallto.metadata import MOST_SAVED_STEPS, AppMetada
from tilewright.running.runner import AppRunner


def compile_options(
    *, device: str = "npu1", columns: int | None = None, seed: int = 0, replicate: int | str = 1
) -> codegen.CompileOptions:
    def check(name: str, value: object, is_valid: bool, hint: str) -> None:
        if not is_valid:
            raise mistake(ValueError, id="bad-option", message=f"{name}= cannot be {value!r}", hint=hint)

    def is_within(value: object, least: int, limit: int) -> bool:
        return isinstance(value, numbers.Integral) and least <= int(value) < limit

    check("device", device, isinstance(device, str), 'pass "npu1" or "npu2"')
    check(
        "columns",
        columns,
        columns is None or is_within(columns, 1, 2**31),
        "pass None, or an integer from 1 up",
    )
    check("seed", seed, is_within(seed, 0, 2**64), "pass an integer from 0 to 2**64 - 1")
    is_auto = replicate == "auto"
    check(
        "replicate",
        replicate,
        is_auto or is_within(replicate, 1, 2**31),
        'pass "auto", or an integer from 1 up',
    )
    return codegen.CompileOptions(device, columns, seed, None if is_auto else int(replicate))


COMPILE_DEFAULTS: dict[str, Any] = dict(compile_options.__kwdefaults__ or {})


class Design:
    """What `AppBuilder.compile` gives. It pickles, and then needs neither the callgraph nor its kernels."""

    def __init__(self, compiled: codegen.Design, metadata: AppMetada) -> None:
        self.name = metadata.appname
        self._compiled = compiled
        self._metadata = metadata
        self._xclbin = compiled.xclbin()
        self._seconds = compiled.times()

    @cached_property
    def _report(self) -> str:
        return self._compiled.report()

    @cached_property
    def _handoff(self) -> dict[str, Any]:
        return self._metadata._handoff()

    @cached_property
    def _texts(self) -> dict[str, str]:
        """The files beside the xclbin, by suffix."""
        return {
            ".mlir": self._compiled.riallto_mlir(),
            ".json": self._metadata._json_text(
                with_sequence=len(self._metadata.sequence) <= MOST_SAVED_STEPS
            ),
            ".seq": self._compiled.seq(),
        }

    @cached_property
    def _mlir_project(self) -> dict[bytes, bytes] | GraphError:
        try:
            return self._compiled.mlir_aie_project()
        except GraphError as refusal:
            return refusal

    def to_mlir(self, directory: PathLike | None = None) -> str:
        """The placed design in the spelling of MLIR-AIE v1.1.0, or a GraphError for what that cannot express.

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
        contents: dict[str, str | bytes] = {**self._texts, ".xclbin": self._xclbin}
        files = [(Path(directory, file_name(self.name, suffix)), data) for suffix, data in contents.items()]
        write_own_files(files)
        return files[-1][0]

    def load(self, **options: Any) -> AppRunner:
        """A runner. `options` are those of `AppRunner`."""
        runner = AppRunner(self._xclbin, **options)
        if not options.get("handoff"):
            runner._handoff = self._handoff  # for `metadata`: its values are the xclbin's own
        return runner

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in ("name", "_xclbin", "_seconds", "_report", "_texts", "_mlir_project")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _handoff=json.loads(state["_texts"][".json"]))

    def __repr__(self) -> str:
        return f"<Design {self.name}>"

    def _repr_svg_(self) -> str:
        from tilewright.display.picture import draw

        return draw(Bundle(self._xclbin))
