"""The README and the manual stay true: examples run, links lead somewhere, and no id is missing."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE_FOLDERS = "support device array graph kernels placer bundle simulator validator codegen runtime python"


def examples_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples_of, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(examples_of(page)))
    ended = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
    assert not [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()]


def test_every_error_id_is_listed():
    paths = (path for folder in SOURCE_FOLDERS.split() for path in (ROOT / folder).rglob("*"))
    code = "".join(path.read_text() for path in paths if path.suffix in (".cpp", ".h", ".py"))
    raised = set(re.findall(r'(?:\.id = |\bid=)"([a-z0-9-]+)"', re.sub(r"(?m)^//.*", "", code)))
    listed = set(
        re.findall(
            r"`([a-z0-9-]+)`",
            "".join((ROOT / "docs" / name).read_text() for name in ("errors.md", "validation.md")),
        )
    )
    assert len(raised) > 100
    assert raised - listed == set()
