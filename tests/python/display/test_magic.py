import subprocess

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import tilewright as tw
from tilewright import magic


@pytest.fixture(scope="module")
def shell():
    shell = InteractiveShell.instance()
    magic.register()
    yield shell
    InteractiveShell.clear_instance()


def test_a_cell_becomes_a_kernel_in_silence(shell):
    cell = "void quiet(uint8_t *x /* in } */, uint8_t *y, int n) {\n  // {\n}\n"
    with capture_output() as captured:
        shell.run_cell_magic("kernel", "anything here", cell)
    kernel = shell.user_ns["quiet"]
    assert (captured.stdout, captured.outputs) == ("", [])
    assert isinstance(kernel, tw.Kernel)
    assert (kernel._srccode, kernel.behavioralfx) == (cell, None)
    assert 'extern "C"' in kernel.srccode
    assert "%%kernel" in shell.find_cell_magic("kernel").__doc__


def test_a_failure_is_shown_as_escaped_html(shell):
    with capture_output() as captured:
        shell.run_cell_magic("kernel", "", "template <int N> struct A {};\nA<1> wrong(int *x) { return {}; }")
    page = captured.outputs[0].data["text/html"]
    assert page.startswith("Kernel C/C++ FAILED")
    assert "should be void" in page
    assert "A<1>" not in page
    assert "wrong" not in shell.user_ns


def test_compile_errors_have_the_cells_line_numbers(shell):
    shell.run_cell_magic("kernel", "", "void late(int *x, int *y) {\n\n  y[0] = undeclared;\n}")
    with pytest.raises(subprocess.CalledProcessError, match=":3:"):
        shell.user_ns["late"].build()


def test_code_and_pictures_are_shown_richly(shell):
    shell.run_cell_magic("kernel", "", "void shown(int *x, int *y) {}")
    kernel = shell.user_ns["shown"]
    kernel.y.array = [0]
    app = tw.AppBuilder()
    app.callgraph = lambda: kernel([1])
    app()
    with capture_output() as captured:
        kernel.display()
        app.display()
    assert "shown" in captured.outputs[0].data["text/html"]
    assert "<svg" in captured.outputs[1].data["image/svg+xml"]


def shown_for(shell, cell):
    with capture_output() as captured:
        assert not shell.run_cell(cell).success
    return captured.stdout


def test_a_compile_error_is_shown_once(shell):
    shell.run_cell_magic("kernel", "", "void once(int *x, int *y) { y[0] = unknown; }")
    assert shown_for(shell, "once.build()").count("undeclared identifier") == 1
    assert shown_for(shell, "once.outputs = {'y': 'x'}; once([1])").count("undeclared identifier") == 1


def test_missing_linkage_is_shown_like_any_other_error(shell):
    text = shown_for(shell, "import tilewright; tilewright.Kernel('void f(int *x) {}')")
    assert 'extern "C" not found' in text and "tilewright.Kernel(" in text
    assert "kernel.py" not in text and "<string>" not in text
