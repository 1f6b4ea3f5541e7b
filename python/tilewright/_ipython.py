"""The running IPython shell, and the traceback that it shows for one of our errors."""

import re
import sys
import traceback
from pathlib import Path
from typing import Any

_RED, _BOLD, _GREEN, _PLAIN = "\x1b[1;31m", "\x1b[1m", "\x1b[32m", "\x1b[0m"


def running_shell() -> Any:
    """IPython's shell, or None. It never imports IPython."""
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()


def _cell_name(file: str) -> str | None:
    """What IPython calls the cell that it compiled as `file`."""
    shell = running_shell()
    label = shell and shell.compile.format_code_name(file)
    return " ".join(label) if label else None


def traceback_lines(error: BaseException, message: str, hidden_folders: tuple[str, ...]) -> list[str]:
    """The frames outside `hidden_folders`, then the message."""
    # The first frame is IPython's, which ran the cell.
    frames = traceback.extract_tb(error.__traceback__)[1:]
    lines = [
        f"{_GREEN}{_cell_name(frame.filename) or frame.filename}, line {frame.lineno}{_PLAIN}  {frame.line}"
        for frame in frames
        if not frame.filename.startswith(hidden_folders)
    ]
    if error.__cause__ is not None:
        lines[:0] = ["".join(traceback.format_exception(error.__cause__)), "That caused:"]

    # A message names a cell by its temporary file, which means nothing to the reader.
    def rename(place: re.Match[str]) -> str:
        cell = next(filter(None, (_cell_name(str(folder / place[1])) for folder in folders)), None)
        return f"{cell}, line {place[2]}" if cell else place[0]

    folders = {Path(frame.filename).parent for frame in frames}
    headline, *details = re.sub(r"\b(\d+\.py):(\d+)", rename, message).splitlines()
    return [*lines, "", f"{_RED}{type(error).__name__}{_PLAIN}: {_BOLD}{headline}{_PLAIN}", *details]
