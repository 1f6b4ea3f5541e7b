"""Notebook controls for a runner's run-time parameters. A change holds from the next call on."""

import numbers
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from tilewright._extras import require
from tilewright.errors import Error

# One instance's entries in `AppRunner.rtps`, by parameter name.
Parameters = Mapping[str, Mapping[str, Any]]
Entry = Mapping[str, Any]

_LAYOUT = {"style": {"description_width": "initial"}}
_LARGEST_EXACT = 2**53  # in the browser's numbers


def _ipywidgets() -> Any:
    return require("ipywidgets", "Showing controls")


def _bad_entry(name: str, problem: str, hint: str) -> Error:
    return Error.of(ValueError, id="widget-entry", message=f"the widget for '{name}' {problem}", hint=hint)


def _connect(widget: Any, parameters: Sequence[Mapping[str, Any]]) -> Any:
    """Makes `widget` set `parameters`. With several, its value has an item for each."""

    def values() -> list[Any]:
        return [widget.value] if len(parameters) == 1 else list(widget.value)

    def write(_: object = None) -> None:
        for parameter, value in zip(parameters, values(), strict=True):
            parameter["seq_ref"].value = value

    # A widget that cannot show the initial value shows another, which must then be the true one.
    if values() != [parameter["init_val"] for parameter in parameters]:
        write()
    widget.observe(write, names="value")
    return widget


def _slider(
    label: str, parameter: Mapping[str, Any], low: float, high: float, step: float | None = None
) -> Any:
    widgets = _ipywidgets()
    if isinstance(parameter["init_val"], numbers.Integral):
        kind, step = widgets.IntSlider, step or 1
    else:
        kind, step = widgets.FloatSlider, step or (high - low) / 200
    value = min(max(parameter["init_val"], low), high)
    return _connect(
        kind(value=value, min=low, max=high, step=step, description=label, **_LAYOUT), [parameter]
    )


def choice(
    label: str,
    options: Sequence[tuple[str, Any]],
    parameters: Sequence[Mapping[str, Any]],
    kind: str = "Dropdown",
) -> Any:
    """A list of (label, value). With several `parameters`, each value is a tuple."""
    initial = tuple(parameter["init_val"] for parameter in parameters)
    values = [value if len(parameters) > 1 else (value,) for _, value in options]
    index = values.index(initial) if initial in values else 0
    widget = getattr(_ipywidgets(), kind)(options=options, index=index, description=label, **_LAYOUT)
    return _connect(widget, parameters)


def _hue_bar(low: int, high: int) -> Any:
    """The colours of the hues from `low` to `high`, of 256 to the circle, over a scale."""
    hues = [low + (high - low) * i / 12 for i in range(13)]
    stops = ", ".join(f"hsl({hue * 360 / 256:.0f} 100% 50%)" for hue in hues)
    ticks = "".join(f"<span>{hue:.0f}</span>" for hue in hues[::3])
    return _ipywidgets().HTML(
        f'<div style="height: 10px; border-radius: 5px; background: linear-gradient(90deg, {stops})"></div>'
        f'<div style="display: flex; justify-content: space-between; font-size: 11px; line-height: 16px">'
        f"{ticks}</div>"
    )


def _partner(name: str, entry: Entry, key: str, parameters: Parameters) -> Mapping[str, Any]:
    if entry[key] not in parameters:
        problem = f"has {key}={entry[key]!r}, which is not a parameter of the same kernel"
        raise _bad_entry(name, problem, f"choose from {', '.join(parameters)}")
    return parameters[entry[key]]


def _range_slider(name: str, entry: Entry, parameters: Parameters) -> Any:
    ends = [parameters[name], _partner(name, entry, "rangehigh", parameters)]
    low, high = entry["min"], entry["max"]
    value = sorted(min(max(end["init_val"], low), high) for end in ends)
    slider = _ipywidgets().IntRangeSlider(
        value=value,
        min=low,
        max=high,
        step=entry.get("step", 1),
        description=entry.get("name", name),
        **_LAYOUT,
    )
    return _connect(slider, ends)


def _hue_slider(name: str, entry: Entry, parameters: Parameters) -> Any:
    return _ipywidgets().VBox([_range_slider(name, entry, parameters), _hue_bar(entry["min"], entry["max"])])


def _plain_slider(name: str, entry: Entry, parameters: Parameters) -> Any:
    return _slider(entry.get("name", name), parameters[name], entry["min"], entry["max"], entry.get("step"))


def _dropdown(name: str, entry: Entry, parameters: Parameters) -> Any:
    options = [(str(option), index) for index, option in enumerate(entry["options"])]
    return choice(entry.get("name", name), options, [parameters[name]])


def _dropdown_pair(name: str, entry: Entry, parameters: Parameters) -> Any:
    options = [(str(label), tuple(pair)) for label, pair in entry["options"]]
    return choice(
        entry.get("name", name), options, [parameters[name], _partner(name, entry, "pair", parameters)]
    )


# How each type of entry is made, and the keys that it needs.
_TYPES: dict[str, tuple[Callable[[str, Entry, Parameters], Any], tuple[str, ...]]] = {
    "slider": (_plain_slider, ("min", "max")),
    "dropdown": (_dropdown, ("options",)),
    "dropdownpair": (_dropdown_pair, ("options", "pair")),
    "rangeslider": (_range_slider, ("min", "max", "rangehigh")),
    "hueslider": (_hue_slider, ("min", "max", "rangehigh")),
}


def _described(name: str, entry: Entry, parameters: Parameters) -> Any:
    if entry.get("type") not in _TYPES:
        raise _bad_entry(name, f"has the type {entry.get('type')!r}", f"choose from {', '.join(_TYPES)}")
    make, keys = _TYPES[entry["type"]]
    if missing := [key for key in keys if key not in entry]:
        raise _bad_entry(name, f"has no '{missing[0]}'", f"a {entry['type']} needs {', '.join(keys)}")
    return make(name, entry, parameters)


def show_rows(rows: Mapping[str, Sequence[Any]]) -> None:
    """Shows each row that has controls, after its title."""
    widgets = _ipywidgets()
    layout = {"flex_flow": "row wrap", "align_items": "flex-start", "grid_gap": "0 16px"}
    for title, controls in rows.items():
        if controls:
            row = widgets.HBox(
                [widgets.Label(title, style={"font_weight": "bold"}), *controls], layout=layout
            )
            require("IPython.display", "Showing controls").display(row)


def _adjustable(runner: Any) -> dict[str, Parameters]:
    """The runner's parameters, but for the sizes of buffers, which can have only one value."""
    return {
        instance: {name: entry for name, entry in parameters.items() if not entry["seq_ref"].is_size}
        for instance, parameters in runner.rtps.items()
    }


def described_controls(runner: Any, widgetmeta: Mapping[str, Entry]) -> dict[str, list[Any]]:
    """For each kernel instance, the controls of those of its parameters that `widgetmeta` names."""
    return {
        instance: [
            _described(name, entry, parameters) for name, entry in widgetmeta.items() if name in parameters
        ]
        for instance, parameters in _adjustable(runner).items()
    }


def rtp_widgets(runner: Any, widgetmeta: Mapping[str, Entry] | None = None) -> None:
    show_rows(described_controls(runner, widgetmeta or {}))


def rtp_sliders(runner: Any, filters: Collection[str] = (), radios: Mapping[str, Any] | None = None) -> None:
    """A slider over the whole range of each parameter that `filters` does not name.

    `radios` gives some of them buttons instead: a dict from label to value, or a list of labels or of values.
    """

    def control(name: str, parameter: Mapping[str, Any]) -> Any:
        if radios and name in radios:
            return choice(name, _radio_options(radios[name]), [parameter], "RadioButtons")
        return _slider(name, parameter, *_whole_range(parameter))

    show_rows(
        {
            instance: [control(name, entry) for name, entry in parameters.items() if name not in filters]
            for instance, parameters in _adjustable(runner).items()
        }
    )


def _radio_options(options: Any) -> list[tuple[str, Any]]:
    def pair(index: int, option: Any) -> tuple[str, Any]:
        if isinstance(option, tuple | list):
            return str(option[0]), option[1]
        return str(option), index if isinstance(option, str) else option

    return [pair(*item) for item in enumerate(options.items() if isinstance(options, Mapping) else options)]


def _whole_range(parameter: Mapping[str, Any]) -> tuple[float, float]:
    """That of an integer's type. A floating-point slider spans a few times the initial value."""
    initial, dtype = parameter["init_val"], parameter["seq_ref"].dtype
    if not isinstance(initial, numbers.Integral):
        reach = max(1.0, 4 * abs(initial))
        return -reach, reach
    if dtype == "bool":
        return 0, 1
    limits = np.iinfo(dtype)
    return max(limits.min, -_LARGEST_EXACT), min(limits.max, _LARGEST_EXACT)
