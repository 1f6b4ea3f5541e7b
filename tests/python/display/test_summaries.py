"""What Jupyter shows for kernels, designs, reports and errors."""

import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest

import tilewright as tw
from tilewright import errors

SOURCE = """
// </pre><script>
extern "C" void shift(const int32_t* x, int32_t* y, int32_t by) { y[0] = x[0] << by; }
"""


def table_of(page):
    root = ElementTree.fromstring(f"<div>{page.replace('<br>', '')}</div>")
    assert root.find(".//script") is None
    return [["".join(cell.itertext()) for cell in row] for row in root.iterfind(".//tbody/tr")]


@pytest.fixture
def kernel():
    return tw.Kernel(SOURCE, outputs={"y": "x"}, name="<script>")


@pytest.fixture
def design(kernel):
    app = tw.AppBuilder()
    app.callgraph = lambda x: kernel(x, 1)
    return app.compile(np.zeros(1, np.int32))


def test_a_kernel_lists_its_parameters(kernel):
    rows = table_of(kernel._repr_html_())
    assert [(name, role) for name, _, role in rows] == [("x", "buffer"), ("y", "output"), ("by", "scalar")]


def test_a_design_draws_itself_after_pickling(design):
    picture = ElementTree.fromstring(pickle.loads(pickle.dumps(design))._repr_svg_())
    assert "<script>" in "".join(picture.itertext())


def test_a_report_is_a_dict_and_a_table_of_tiles(design):
    report = design.report()
    assert json.loads(json.dumps(report)) == report
    rows = table_of(report._repr_html_())
    assert len(rows) == len(report["resources"])
    assert [str(tuple(report["tiles"]["<script>"])), "<script>"] in [row[:2] for row in rows]


def rendered(action):
    with pytest.raises(tw.Error) as caught:
        action()
    return "\n".join(caught.value._render_traceback_())


def test_a_traceback_has_the_users_frames_alone():
    text = rendered(lambda: tw.Kernel(SOURCE, name=""))
    assert 'tw.Kernel(SOURCE, name="")' in text and "error[kernel-option]" in text
    assert "kernel.py" not in text


def test_a_traceback_keeps_the_cause():
    def fail():
        raise tw.GraphError.of(ValueError, id="outer", message="second") from KeyError("first")

    assert "KeyError: 'first'" in rendered(fail)


def test_an_internal_error_keeps_our_frames():
    def diagnostics():
        raise tw.InternalError.of(RuntimeError, id="internal", message="a bug")
        yield

    assert "errors.py" in rendered(lambda: errors.warn(diagnostics()))
