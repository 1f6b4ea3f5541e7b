"""`tilewright doctor`, on machines that a test sets up."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from machines import list_an_npu, use_a_peano_that_runs, use_the_test_linker

from tilewright import ladder
from tilewright._core import kernels, machine
from tilewright.cli import main
from tilewright.commands import doctor


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PEANO_INSTALL_DIR", raising=False)
    monkeypatch.setenv("XILINX_XRT", str(tmp_path))


def findings(capsys, status=0):
    assert main(["doctor"]) == status
    return dict(re.findall(r"(?m)^(\w+) +((?:ok|missing|failed) .*(?:\n .*)*)", capsys.readouterr().out))


def test_it_passes_without_an_npu(capsys, tmp_path):
    found = findings(capsys)
    assert kernels.compiler()[1] in found["compiler"]
    assert str(kernels.cache_directory()) in found["cache"]
    assert "simulator" in found["driver"]
    assert "is not set" in found["Peano"]
    assert "without XRT's headers" in found["XRT"]
    assert list(tmp_path.iterdir()) == []


def test_it_fails_without_a_compiler_and_says_how_to_get_one(monkeypatch, capsys):
    monkeypatch.setenv("TILEWRIGHT_CXX", "no-such-clang")
    assert re.search("(install|-S) .*clang", findings(capsys, 1)["compiler"])


def test_it_tries_peano(monkeypatch, capsys, tmp_path):
    use_a_peano_that_runs(
        monkeypatch, tmp_path, "#!/bin/sh\necho 'a.h:1:1: error: adf.h not found' >&2; exit 1"
    )
    assert re.match(r"(?s)missing.*adf\.h not found", findings(capsys)["Peano"])
    use_the_test_linker(monkeypatch)
    monkeypatch.setattr(ladder, "VECTOR", ladder.SCALAR)  # the test linker has no vectors
    assert "compiled and linked" in findings(capsys)["Peano"]


def test_it_rejects_a_module_that_cannot_drive_an_npu(monkeypatch, capsys):
    monkeypatch.setenv("TILEWRIGHT_XRT_MODULE", __file__)
    assert "does not load" in findings(capsys)["XRT"]


@pytest.mark.skipif(not Path("/usr/include/xrt/xrt").exists(), reason="Debian 12's XRT is not installed")
def test_it_rejects_an_xrt_that_cannot_drive_an_npu(monkeypatch, capsys):
    monkeypatch.setenv("XILINX_XRT", "/usr")
    assert "too old" in findings(capsys)["XRT"]


def test_a_low_limit_on_locked_memory_is_named():
    script = """
import os, resource
from tilewright._core import machine
resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))
if os.geteuid() == 0:
    os.seteuid(65534)
try:
    machine.check_locked_memory()
except Exception as error:
    print(error)
"""
    assert "the limit is 64 KiB" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.fixture
def npu(monkeypatch, tmp_path):
    """An NPU that is the simulator, but spoils a word of any result for which `npu.spoils` says so."""
    list_an_npu(monkeypatch, tmp_path)
    use_the_test_linker(monkeypatch)
    monkeypatch.setattr(ladder, "VECTOR", ladder.Rung("vector", ladder.SCALAR.source))
    monkeypatch.setattr(machine, "xrt_module", lambda: Path.home() / "module.so")
    monkeypatch.setattr(machine, "open_npu", lambda: ("NPU Strix", "npu2"))
    monkeypatch.setattr(doctor.os, "access", lambda *_: True)
    load = ladder.Design.load

    def load_on_the_npu(design, backend):
        runner = load(design, backend="simulator")
        call = runner.call

        def spoil(x, y):
            call(x, y)
            y[3, 5] += load_on_the_npu.spoils(design)

        if backend == "xrt":
            runner.call = spoil
        return runner

    load_on_the_npu.spoils = lambda design: False
    monkeypatch.setattr(ladder.Design, "load", load_on_the_npu)
    return load_on_the_npu


def test_with_an_npu_it_climbs_and_writes_a_report(npu, capsys, tmp_path):
    found = findings(capsys)
    assert "NPU Strix" in found["NPU"] and "/dev/accel/accel7" in found["driver"]
    assert [found[rung].split()[0] for rung in ("copy", "scalar", "vector")] == ["ok"] * 3
    (report,) = tmp_path.glob("tilewright-doctor-*.txt")
    assert found["vector"] in report.read_text()
    assert "~/module.so" in report.read_text()


def test_it_stops_at_the_first_rung_that_differs(npu, capsys):
    npu.spoils = lambda design: bool(design.report()["tiles"].keys() & {"scalar_0"})
    found = findings(capsys, 1)
    assert found["copy"].startswith("ok") and "vector" not in found
    assert re.match(r"(?s)failed +1 of 4,096 words of the first call.*word 773", found["scalar"])


def test_the_copy_needs_no_peano(npu, capsys, monkeypatch):
    monkeypatch.delenv("PEANO_INSTALL_DIR")
    found = findings(capsys)
    assert found["copy"].startswith("ok") and "scalar" not in found


def test_a_reader_that_stops_early_gets_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    command = [Path(sys.executable).with_name("tilewright"), "doctor"]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")
