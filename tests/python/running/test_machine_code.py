"""What a build does with Peano's answers. The test linker, or a script, takes Peano's place."""

import subprocess
import warnings

import numpy as np
import pytest
from frontend_kernels import app_of
from machines import TEST_LINKER, list_an_npu, use_a_peano_that_runs, use_the_test_linker

import tilewright as tw

X = np.arange(64, dtype=np.int32)


def app_with(body="y[0] = x[5];", **options):
    kernel = tw.Kernel(f'extern "C" void k(int* x, int* y) {{\n{body}\n}}', outputs={"y": "x"}, **options)
    return app_of(lambda x: kernel(x))


def on_the_chip(code):
    return f"#ifdef __riscv\n{code}\n#endif\ny[0] = x[5];"


BROKEN = {
    "refuses": ("#!/bin/sh\necho 'main.cpp:1:1: error: unknown target' >&2; exit 1", "unknown target"),
    "crashes": ("#!/bin/sh\nkill -SEGV $$", "Peano cannot compile"),
    "writes nothing": ("#!/bin/sh\n", "ELF"),
    "writes junk": ("#!/bin/sh\necho junk > ../result", "ELF"),
    "does not start": ("#!/no/such/shell\n", "does not start"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_peano_stops_only_those_who_need_it(fault, monkeypatch, tmp_path):
    script, reason = BROKEN[fault]
    use_a_peano_that_runs(monkeypatch, tmp_path, script)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert app_with().run(X)[0] == app_with().run(X, backend="simulator")[0] == 5
        app_with().compile(X, machine_code=False)
    with pytest.raises(tw.KernelError, match=reason):
        app_with().compile(X, machine_code=True)

    with pytest.warns(tw.TilewrightWarning, match="only on the simulator"):
        saved = app_with().compile(X).save(tmp_path)
    assert str(tmp_path).encode() not in saved.read_bytes()
    tw.AppRunner(saved).close()
    with pytest.raises(tw.BundleError, match=reason):
        tw.AppRunner(saved, backend="xrt")


def test_machine_code_can_be_required(monkeypatch):
    monkeypatch.delenv("PEANO_INSTALL_DIR", raising=False)
    with pytest.raises(tw.KernelError, match="PEANO_INSTALL_DIR is not set"):
        app_with().compile(X, machine_code=True)
    with pytest.raises(ValueError, match="machine_code= cannot be 'yes'"):
        app_with().compile(X, machine_code="yes")


def test_the_measured_stack_is_mapped_again(monkeypatch):
    use_the_test_linker(monkeypatch)
    body = on_the_chip("volatile char spills[3000]; spills[x[0]] = 1;")
    design = app_with(body).compile(X, machine_code=True)
    assert design.report()["unchecked"] == []
    assert "stack_size = 3" in design.to_mlir()
    with pytest.raises(tw.MappingError, match="give the kernel stack=3"):
        app_with(body, stack=2048).compile(X, machine_code=True)


def test_the_measured_statics_are_mapped_again(monkeypatch):
    use_the_test_linker(monkeypatch)
    body = on_the_chip("static volatile char tables[SIZE]; tables[x[0]] = 1;")
    x = np.arange(4096, dtype=np.int32)
    assert app_with(body, defines={"SIZE": 50_000}).compile(x, machine_code=True).report()["unchecked"] == []
    with pytest.raises(tw.MappingError, match="statics and constants"):
        app_with(body, defines={"SIZE": 70_000}).compile(x, machine_code=True)


def test_other_sources_are_linked_for_the_chip_and_by_the_exported_makefile(monkeypatch, tmp_path):
    use_the_test_linker(monkeypatch)
    (tmp_path / "table.cpp").write_text("int table[] = {1, 0x51C0FFEE};")
    app = app_with("extern int table[]; y[0] = table[x[1]];", sources=[tmp_path / "table.cpp"])
    design, mark = app.compile(X, machine_code=True), (0x51C0FFEE).to_bytes(4, "little")
    assert mark in design.save(tmp_path).read_bytes()

    design.to_mlir(tmp_path / "export")
    command = ["make", "-C", tmp_path / "export", "call0_k.o", f"MLIR_AIE_INSTALL_DIR={TEST_LINKER}"]
    subprocess.run(command, check=True)
    assert mark in (tmp_path / "export/call0_k.o").read_bytes()


@pytest.mark.parametrize(("pci_id", "device"), [("0x1502", "npu1"), ("0x17f0", "npu2")])
def test_the_default_device_is_the_chip_that_is_there(pci_id, device, monkeypatch, tmp_path):
    list_an_npu(monkeypatch, tmp_path, pci_id)
    assert app_with().compile(X).report()["device"] == device
    assert tw.explore(app_with(), X)[0]["device"] == device
    assert app_with().compile(X, device="npu1").report()["device"] == "npu1"
    assert app_with("y[0] = __AIE_ARCH__;").run(X)[0] == {"npu1": 20, "npu2": 21}[device]
    assert "cannot express" not in app_with().to_mlir(X)
