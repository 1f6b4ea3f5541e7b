"""The notebooks assert their own results. Here they are run, and what they show is checked."""

import re
from tempfile import TemporaryDirectory

import nbformat
import pytest
from jupyter_setup import NOTEBOOKS, isolate_jupyter
from nbclient import NotebookClient
from traitlets.config import Config

PHOTO, PICTURE, TABLE = "image/png", "image/svg+xml", "text/html"
WIDGET = "application/vnd.jupyter.widget-view+json"

SHOWS = {
    "1_first_kernel": {PHOTO, PICTURE, TABLE},
    "2_vectorising": {PHOTO},
    "3_graphs": {PHOTO, PICTURE, TABLE},
    "4_live_video": {WIDGET},
    "5_needleman_wunsch": {PHOTO, PICTURE},
    "6_matrix_multiply": {PICTURE, TABLE},
    "7_debugging": set(),
    "8_timing": {PICTURE, TABLE},
    "9_model": {PICTURE, TABLE},
}


def read(name):
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.parametrize("name", SHOWS)
def test_notebook_runs(name, tmp_path, monkeypatch):
    isolate_jupyter(monkeypatch, tmp_path)
    notebook, folder = read(name), tmp_path / "work"
    folder.mkdir()
    # Kernels that start together can race for TCP ports. A Unix socket cannot, but needs a short path.
    with TemporaryDirectory() as sockets:
        config = Config(KernelManager={"transport": "ipc", "ip": f"{sockets}/kernel"})
        patience = {"timeout": 600, "startup_timeout": 300, "iopub_timeout": 60}
        NotebookClient(notebook, config=config, store_widget_state=False, **patience).execute(cwd=folder)
    nbformat.write(notebook, tmp_path / f"{name}.ipynb")  # to look at after a failure

    shown = set()
    for cell in code_cells(notebook):
        errors = ["\n".join(output.traceback) for output in cell.outputs if output.output_type == "error"]
        assert len(errors) == ("raises-exception" in cell.metadata.get("tags", ()))
        for text in errors:
            assert "Cell In[" in text and "try: " in text
            assert not re.search(r"\.py\b", text), "a frame of ours, or a cell's temporary file"
        assert not [output for output in cell.outputs if "TilewrightWarning" in output.get("text", "")]
        shown.update(*(output.get("data", ()) for output in cell.outputs))
    assert shown >= SHOWS[name]
    assert not list(folder.iterdir())


def test_every_notebook_is_run():
    assert {path.stem for path in NOTEBOOKS.glob("*.ipynb")} == set(SHOWS)


@pytest.mark.parametrize("name", SHOWS)
def test_notebook_is_stored_clean_and_asserts(name):
    cells = code_cells(read(name))
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    assert any("assert " in cell.source for cell in cells)
