"""Every Python module, name and keyword that the manual shows exists, in prose and tables as in examples."""

import ast
import contextlib
import inspect
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest

import npu
import tilewright as tw
import tilewright.testing
from tilewright.lib.edges import EdgeDetect

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What looks like a name of ours, and is C++, a file's section or the user's own variable.
XCLBIN_SECTIONS = {
    "tw.instructions",
    "tw.manifest",
    "tw.programs",
    "tw.seal",
    "tw.host",
    "tw.constants",
    "tw.sources",
}
CPP_PAGES = {"aie-api.md", "architecture.md", "bundle-format.md", "cpp.md"}
NOT_OURS = re.compile(r"Cls|app|[abfgk]|super|kernel|alignas|callgraph|len|named|type|\w+_aie")

# What a table's first column lists the members or the parameters of, by its page and the heading above it.
TABLE_SUBJECTS = {
    ("python.md", "`Kernel`"): "kernel",
    ("python.md", "In a callgraph"): "tw",
    ("python.md", "`AppBuilder`"): "app",
    ("python.md", "`Design`"): "design",
    ("python.md", "`tilewright.testing`"): "testing",
    ("running.md", "AppRunner"): "runner",
    ("errors.md", None): "tw",
    ("library.md", None): "lib",
    ("numeric.md", None): "lib",
}


@pytest.fixture(scope="module")
def objects():
    """What the manual's variables stand for."""
    app, frame = EdgeDetect(), np.zeros((4, 1280, 4), np.uint8)
    design = app.compile(frame, frame.copy())
    with design.load() as runner:
        yield {
            "tw": tw,
            "lib": tw.lib,
            "testing": tw.testing,
            "app": app,
            "design": design,
            "runner": runner,
            "kernel": tw.lib.Plus1(),
            "buffer": runner.allocate(1),
            "Design": tw.Design,
            "video": tw.lib.VideoApplication,
            "display": tw.lib.DisplayImage,
            "utils": npu.utils,
            "test_device": npu.utils.test_device,
        }


def has(owner, name):
    return name in dir(owner)  # which, unlike hasattr, runs no property


def accepts(function, keywords):
    if not callable(function):
        return False
    parameters = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return takes_any or set(keywords) <= set(parameters)


def missing_paths(text):
    paths = set(re.findall(r"(?<![\w./-])(?:tw|tilewright|npu)(?:\.[A-Za-z_]\w*)+", text)) - XCLBIN_SECTIONS
    for module, names in re.findall(r"from ((?:tilewright|npu)[\w.]*) import ([\w, ]+)", text):
        paths |= {f"{module}.{name.split()[0]}" for name in names.split(",")}
    for path in sorted(paths):
        try:
            pkgutil.resolve_name(re.sub(r"^tw\.", "tilewright.", path))
        except (ImportError, AttributeError):
            yield path


def calls_in(text):
    """Each call that the prose or a table quotes, or that an example makes."""
    examples = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    quoted = re.findall(r"`([^`\n]+)`", re.sub(r"```.*?```", "", text, flags=re.DOTALL))
    for source in examples + quoted:
        # A signature's keyword-only parameters, as a call's keywords.
        source = re.sub(r"\*, ([\w, ]+)(?=\))", lambda only: re.sub(r"\w+", r"\g<0>=0", only[1]), source)
        with contextlib.suppress(SyntaxError):
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Call):
                    yield node, source in examples


def missing_calls(text, objects):
    for call, in_example in calls_in(text):
        *path, name = ast.unparse(call.func).split(".")
        if len(path) == 1 and path[0] in objects:
            owners = [objects[path[0]]]
        elif path == ["tw", "lib"]:
            owners = [tw.lib]
        elif path or in_example or not name.isidentifier() or NOT_OURS.fullmatch(name):
            continue
        else:
            owners = objects.values()
        keywords = [keyword.arg for keyword in call.keywords if keyword.arg]
        if not any(has(owner, name) and accepts(getattr(owner, name), keywords) for owner in owners):
            yield ast.unparse(call)


def table_names(text):
    """The heading above each table, the title of its first column, and each name in that column."""
    heading = title = None
    for line in text.splitlines():
        if line.startswith("## "):
            heading = line[3:]
        elif not line.startswith("|"):
            title = None
        elif title is None:
            title = line.split("|")[1].strip()
        else:
            for name in re.findall(r"`(\w+)[`(=\[]", line.split("|")[1]):
                yield heading, title, name


def missing_table_names(page, text, objects):
    for heading, title, name in table_names(text):
        subject = TABLE_SUBJECTS.get((page, heading)) or TABLE_SUBJECTS.get((page, None))
        if title in ("Member", "Method", "Function", "Class", "Name") and page not in CPP_PAGES:
            found = name in ("app", "k") or has(objects[subject], name)
        elif title == "Argument" and subject:
            found = accepts({"kernel": tw.Kernel, "runner": tw.AppRunner}[subject], [name])
        elif title == "Option" and subject:
            found = takes_option(name)
        else:
            continue
        if not found:
            yield f"{subject}: {name}"


def takes_option(name):
    """The options pass through `**options`, so only a bad value shows that one is known."""
    frame = np.zeros((4, 1280, 4), np.uint8)
    with pytest.raises((TypeError, ValueError)) as refusal:
        EdgeDetect().compile(frame, frame.copy(), **{name: object()})
    return f"{name}= cannot be" in str(refusal.value)


def missing(page, text, objects):
    calls = [] if page in CPP_PAGES else missing_calls(text, objects)
    return [*missing_paths(text), *calls, *missing_table_names(page, text, objects)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_shows_exists(page, objects):
    assert missing(page.name, page.read_text(), objects) == []


@pytest.mark.parametrize(
    "text",
    [
        "`tilewright.lib.gone`",
        "```python\nfrom npu.runtime import AppRunner, Gone\n```",
        "`runner.gone()`",
        "`gone()`",
        "`tw.Kernel(source, gone=1)`",
        "`AppRunner(xclbin_name, *, backend, gone)`",
        "## `Design`\n| Member | Gives |\n|---|---|\n| `report()`, `gone` | |",
        "## `Kernel`\n| Argument | Meaning |\n|---|---|\n| `gone=1` | |",
        "## `AppBuilder`\n| Option | Meaning |\n|---|---|\n| `gone` | |",
    ],
)
def test_a_name_that_is_gone_is_noticed(text, objects):
    (found,) = missing("python.md", text, objects)
    assert "gone" in found.lower()
