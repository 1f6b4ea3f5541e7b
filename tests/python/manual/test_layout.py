"""The source tree keeps the shape that docs/architecture.md describes."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[3]
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
FOLDERS = re.findall(r"^\| `(\w+)/` \|", ARCHITECTURE.partition("| Within")[0], re.MULTILINE)
SOURCES = [
    path
    for folder in FOLDERS
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".h", ".hpp", ".cpp", ".py")
]


def test_no_folder_has_more_than_two_dozen_sources():
    counts = Counter(path.parent for path in SOURCES)
    assert len(counts) > 40
    assert [folder for folder, count in counts.items() if count > 24] == []


def test_the_architecture_page_names_each_folder():
    inner = {path.relative_to(ROOT).parts[:2] for path in SOURCES if path.parent.parent != ROOT}
    missing = [f"{top}/{name}" for top, name in inner if top != "python" and f"`{name}/`" not in ARCHITECTURE]
    assert missing == []


def test_no_two_types_share_a_name():
    """A nested type goes by its owner's name too. Kernels have AMD's names, and are compiled apart."""
    ours = [
        path
        for path in SOURCES
        if path.suffix != ".py" and not {"include", "library"} & {*path.relative_to(ROOT).parts}
    ]
    definition = re.compile(r"^(?:class|struct|enum class) (\w+)(?: final)? [:{]", re.MULTILINE)
    counts = Counter(name for path in ours for name in definition.findall(path.read_text()))
    assert len(counts) > 300
    assert [name for name, count in counts.items() if count > 1] == []
