"""A dictionary that Jupyter shows as a folding tree."""

from collections.abc import Mapping, Sequence
from typing import Any

NOT_SERIALISABLE = "<not serialisable>"


def plain(value: Any) -> Any:
    """`value` in JSON's own types."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [plain(item) for item in value]
    return NOT_SERIALISABLE


class ReprDict(dict[Any, Any]):
    """A `dict` whose nested dictionaries come back as `ReprDict`s too."""

    def __init__(self, *args: Any, rootname: str = "root", expanded: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._rootname = rootname
        self._expanded = expanded

    def __getitem__(self, key: Any) -> Any:
        value = super().__getitem__(key)
        return ReprDict(value, rootname=str(key), expanded=self._expanded) if type(value) is dict else value

    def _repr_json_(self) -> tuple[Any, dict[str, Any]]:
        return plain(self), {"expanded": self._expanded, "root": self._rootname}
