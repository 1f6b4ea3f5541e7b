"""TILEWRIGHT_DUMP writes each intermediate form, and the stages' times say what they measure."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import tilewright as tw

SOURCE = 'extern "C" void k(uint8_t* in, uint8_t* out) { for (int i = 0; i < 64; ++i) out[i] = in[i]; }'
ROWS = np.zeros((2, 64), np.uint8)


class Chain(tw.AppBuilder):
    def __init__(self, name=None):
        super().__init__(name)
        self.a, self.b = (tw.Kernel(SOURCE, outputs={"out": "in"}, name=n, stateless=True) for n in "ab")

    def callgraph(self, x, y):
        for r in range(len(x)):
            y[r] = self.b(self.a(x[r]))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_DUMP", str(tmp_path / "a dump"))
    return tmp_path / "a dump"


def test_the_dump_is_as_the_manual_shows_it(folder, monkeypatch):
    dumped = Chain().compile(ROWS, ROWS)
    texts = {path.name: path.read_text() for path in folder.iterdir()}
    manual = (Path(__file__).parents[3] / "docs/mapping.md").read_text()
    section = manual.partition("## Watching the passes")[2].partition("\n## ")[0]
    (names,) = (part for part in section.split("\n\n") if part.startswith("    "))
    assert set(names.split()) - {"..."} <= texts.keys()
    assert json.loads(texts["Chain.1.013-generate.bundle.json"])["application"] == "Chain"

    monkeypatch.delenv("TILEWRIGHT_DUMP")
    assert Chain().compile(ROWS, ROWS)._xclbin == dumped._xclbin


def test_builds_keep_their_own_files_inside_the_folder(folder):
    app = Chain("../up")
    app.to_metadata(ROWS, ROWS)
    app.compile(ROWS, ROWS, replicate=2)
    assert [path.name for path in folder.parent.iterdir()] == [folder.name]
    assert (folder / "___up.1.000-trace.graph.txt").exists()
    assert "a copy of node0" in (folder / "___up.2.001-replicate.graph.txt").read_text()


def test_a_refusal_leaves_the_forms_that_led_to_it(folder):
    with pytest.raises(tw.MappingError):
        Chain().compile(*[np.zeros((2, 1 << 17), np.uint8)] * 2)
    assert len(list(folder.glob("*.schedule.txt"))) == 1


def test_a_folder_that_cannot_be_made_is_named(folder):
    folder.write_text("mine")
    with pytest.raises(OSError, match="a dump"):
        Chain().compile(ROWS, ROWS)
    assert folder.read_text() == "mine"


def test_each_stage_that_ran_has_a_time():
    once = ["trace", "kernels", "map", "generate", "link", "encode", "validate"]
    assert list(Chain().compile(ROWS, ROWS)._seconds) == once
    assert Chain().compile(ROWS, ROWS, replicate="auto")._seconds.keys() == {*once, "replicate", "estimate"}


def test_a_run_makes_no_handoff_until_one_is_asked_for(monkeypatch):
    app = Chain()
    with monkeypatch.context() as patch:
        patch.setattr("tilewright.riallto.handoff.AppMetada", lambda *_: pytest.fail("a hand-off was made"))
        app.run(ROWS, ROWS.copy())
        app.compile(ROWS, ROWS).load().close()
        with pytest.warns(tw.TilewrightWarning, match="no-model"):
            app.verify(ROWS, ROWS.copy())
    assert {"a", "b"} < {node.name for node in app.kernels}
    assert app.to_sequence() == Chain().to_metadata(ROWS, ROWS).sequence


def test_the_worked_mapping_shows_what_is_dumped(folder, tmp_path):
    page = (Path(__file__).parents[3] / "docs/worked-mapping.md").read_text()
    program = tmp_path / "smooth.py"
    program.write_text(page.partition("```python\n")[2].partition("```")[0])
    runpy.run_path(str(program))
    dumped = {line.strip() for path in folder.iterdir() for line in path.read_text().splitlines()}
    passes = page.partition("## 1.")[2].partition("## 5.")[0]
    shown = {line.strip() for line in passes.splitlines() if line.startswith("    ")}
    assert shown and not shown - dumped
