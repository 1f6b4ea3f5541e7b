"""Draws an application from its hand-off alone."""

from collections.abc import Mapping
from typing import Any

from tilewright.display.notebook import show_picture
from tilewright.files import PathLike, write_named_or_own


class AppViz:
    """`metadata` is what `to_json` or `to_metadata` gives. It holds no routes, so these are only sketched."""

    def __init__(self, metadata: Any) -> None:
        from tilewright.display.picture import draw_handoff

        handoff = metadata if isinstance(metadata, Mapping) else metadata._handoff()
        self._name = handoff["application"]
        self._picture = draw_handoff(handoff)

    def save(self, filename: PathLike | None = None) -> None:
        """Writes the picture, by default to `<application>.svg`."""
        write_named_or_own(filename, self._name, ".svg", self._picture)

    @property
    def show(self) -> None:
        show_picture(self._picture, self._name)
