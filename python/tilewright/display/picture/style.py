"""The picture's colours and motion. Every rule is scoped, because inline SVG shares its page's styles.

Many renderers know no CSS variables, no `font` shorthand or no `transparent`, so the sheet uses none of them.
"""

_LIGHT = {
    "page": "#f6f7fb",
    "card": "#ffffff",
    "edge": "#d3d8e4",
    "text": "#1d2433",
    "muted": "#5f6a80",
    "track": "#e8ebf2",
    "reserved": "#a3acbe",
    "kernel": "#27314a",
    "on-kernel": "#ffffff",
    "memory": "#eef4ff",
    "interface": "#f1eefb",
}
_DARK = {
    "page": "#12161f",
    "card": "#1c2230",
    "edge": "#364057",
    "text": "#e7ebf4",
    "muted": "#9aa5bb",
    "track": "#2b3345",
    "reserved": "#66728b",
    "kernel": "#dfe6f6",
    "on-kernel": "#151a26",
    "memory": "#182437",
    "interface": "#221f36",
}
# For data, on light and on dark.
_HUES = (
    ("#2470e0", "#5ea2ff"),
    ("#e06a10", "#ffa14f"),
    ("#0f9a62", "#3fd398"),
    ("#d33682", "#ff7ab6"),
    ("#7d4fe0", "#b295ff"),
    ("#0a93ad", "#43d0e8"),
    ("#a88400", "#ecc94b"),
    ("#d63a32", "#ff7d72"),
    ("#5f8f12", "#a4d65e"),
)


def hue(index: int) -> str:
    """The class that colours a piece of data."""
    return f"tw-hue{index % len(_HUES)}"


_SANS = "font-family:system-ui,'Segoe UI','DejaVu Sans',sans-serif"
_RULES = {
    "text": "font-size:11px;font-family:ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace",
    ".tw-title": f"font-size:17px;font-weight:600;{_SANS}",
    ".tw-note": _SANS,
    ".tw-end": "text-anchor:end",
    ".tw-idle": "fill-opacity:0;stroke-dasharray:4 4",
    ".tw-name": "font-weight:600",
    ".tw-beat": "fill:#22b573;animation:tw-beat 1.6s ease-in-out infinite",
    ".tw-solid": "fill:currentColor",
    ".tw-wire": "fill:none;stroke:currentColor;stroke-width:2",
    ".tw-shared": "stroke-width:7;opacity:.35",
    ".tw-casing": "fill:none;stroke-width:5",
    ".tw-flow": "fill:none;stroke:currentColor;stroke-width:5.5;stroke-linecap:round;"
    "stroke-dasharray:0 24;animation:tw-flow .8s linear infinite",
    ".tw-dense .tw-flow": "visibility:hidden",
}
_COLOUR_RULES = {
    "text": "fill:{text}",
    ".tw-note": "fill:{muted}",
    ".tw-page": "fill:{page};stroke:{edge}",
    ".tw-card": "fill:{card};stroke:{edge}",
    ".tw-memory": "fill:{memory}",
    ".tw-interface": "fill:{interface}",
    ".tw-kernel": "fill:{kernel}",
    ".tw-name": "fill:{on-kernel}",
    ".tw-track": "fill:{track}",
    ".tw-reserved": "color:{reserved}",
    ".tw-casing": "stroke:{page}",
}


def _scoped(rules: dict[str, str]) -> str:
    return "".join(f".tw-picture {selector}{{{rule}}}" for selector, rule in rules.items())


def _theme(colours: dict[str, str], shade: int) -> str:
    rules = {selector: rule.format_map(colours) for selector, rule in _COLOUR_RULES.items()}
    return _scoped(rules | {f".{hue(i)}": f"color:{pair[shade]}" for i, pair in enumerate(_HUES)})


# The at-rules come last, where a renderer that stumbles on them has already read the rest.
SHEET = "\n".join(
    [
        _scoped(_RULES),
        _theme(_LIGHT, 0),
        f"@media (prefers-color-scheme:dark){{{_theme(_DARK, 1)}}}",
        _scoped({".tw-stream:hover .tw-flow": "visibility:visible"}),
        ".tw-picture:has(.tw-stream:hover) .tw-stream:not(:hover){opacity:.15}",
        "@keyframes tw-flow{to{stroke-dashoffset:-24}}",
        "@keyframes tw-beat{50%{opacity:.25}}",
        "@media (prefers-reduced-motion:reduce){.tw-picture .tw-flow,.tw-picture .tw-beat{animation:none}}",
    ]
)
