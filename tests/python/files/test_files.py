"""What lies beside an xclbin never changes its program, and no write loses a file that is not ours."""

import functools
import itertools
import json
import os
import stat
from pathlib import Path

import foreign_files as foreign
import numpy as np
import pytest
from frontend_kernels import adder, app_of, noise

import tilewright as tw
from tilewright.cli import main
from tilewright.riallto.instructions import instruction_words

SUFFIXES = (".xclbin", ".seq", ".json", ".mlir")
X = noise(4, 64)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def app(n=1, step=1):
    kernel = adder(name="k")

    def callgraph(x, out):
        for row in range(len(x)):
            out[row] = kernel(x[::step][row], 64, n)

    return app_of(callgraph)


@functools.cache
def design(n=1, step=1):
    return app(n, step).compile(X, X.copy())


def result(*args, **options):
    out = np.zeros_like(X)
    with tw.AppRunner(*args, **options) as runner:
        runner.call(X, out)
    return out.tolist()


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_every_folder_that_a_killed_save_can_leave_runs_its_xclbin_or_names_a_file():
    builds = {"old": (1, -1), "new": (2, 1)}
    for folder, options in builds.items():
        design(*options).save(folder)
    for sources in itertools.product(builds, repeat=3):
        for source, suffix in zip(sources, SUFFIXES, strict=False):
            Path("App" + suffix).write_bytes(Path(source, "App" + suffix).read_bytes())
        stale = [suffix for source, suffix in zip(sources, SUFFIXES, strict=False) if source != sources[0]]
        for suffix in stale:
            with pytest.raises(tw.BundleError, match=f"stale-file.*'App{suffix}'"):
                tw.AppRunner("App.xclbin")
            Path("App" + suffix).unlink()
        n, step = builds[sources[0]]
        assert result("App.xclbin") == (X[::step] + n).tolist()


def test_files_that_are_passed_are_honoured():
    design().save()
    design(7).save("other")
    seven = (X + 7).tolist()
    assert result("App.xclbin", "other/App.seq") == result("App.xclbin", handoff="other/App.json") == seven
    with design().load(fw_sequence="other/App.seq") as runner:
        assert runner.k.n.value == 7
    np.save("x.npy", X)
    for option in (["--instructions", "other/App.seq"], ["--handoff", "other/App.json"]):
        assert main(["run", "App.xclbin", "x.npy", "-o", "y.npy", *option]) == 0
        assert np.load("y.npy").tolist() == seven
    os.replace("other/App.seq", "App.seq")
    assert [fault.id for fault in tw.validate("App.xclbin")] == ["stale-file"]
    assert result("App.xclbin", "App.seq") == seven


def test_a_passed_handoff_cannot_set_what_is_not_there():
    design().save()
    Path("typo.json").write_text(Path("App.json").read_text().replace('"n": {', '"m": {'))
    with pytest.raises(tw.BundleError, match="'typo.json' sets 'k.m'"):
        tw.AppRunner("App.xclbin", handoff="typo.json")


def test_a_stale_handoff_with_the_same_values_does_not_describe_the_xclbin():
    design().save()
    app().to_handoff(X[:2], X[:2].copy())
    with tw.AppRunner("App.xclbin") as runner:
        assert "sequence" not in runner.metadata and runner.rtps["k"]["n"]["init_val"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edit_that_breaks_the_handoff_is_not_passed_over(encoding):
    design().save()
    Path("App.json").write_text(Path("App.json").read_text().replace('"value": 1', '"value": 5,'), encoding)
    with pytest.raises(tw.BundleError, match="'App.json' is not JSON"):
        tw.AppRunner("App.xclbin")


@pytest.mark.parametrize(
    "text", ['{"rate": 0.1}', "[1, 2]", "{", '{"application": "App", "kernels": [3, 3]}']
)
def test_an_unrelated_json_is_neither_read_nor_replaced(text):
    design().save()
    Path("App.json").write_text(text)
    assert result("App.xclbin") == (X + 1).tolist()
    for write in (design(2).save, lambda: app().to_handoff(X, X.copy())):
        with pytest.raises(tw.BundleError, match="file-exists.*'App.json'"):
            write()
    assert Path("App.json").read_text() == text
    app().to_handoff(X, X.copy(), file="App.json")
    assert "kernels" in json.loads(Path("App.json").read_text())


def test_rialltos_placeholders_are_not_sent_as_values():
    def send(runner):
        runner._placeholders.send(runner._rtps, runner._handoff)

    Path("App.xclbin").write_bytes(foreign.riallto_xclbin())
    Path("App.seq").write_text(foreign.hex_text(foreign.RIALLTO_WORDS))
    with tw.AppRunner("App.xclbin") as runner:
        with pytest.raises(tw.BundleError, match="'App.seq' holds placeholders"):
            send(runner)  # as a call on an NPU does
        runner.sequence.mlir_rtps[0, 2][3].value = 40
        send(runner)
        assert instruction_words(runner._core)[19] == 40


def test_a_vendors_xclbin_finds_its_files_and_is_not_replaced():
    Path("App.xclbin").write_bytes(foreign.riallto_xclbin())
    Path("App.seq").write_text(foreign.hex_text(foreign.RIALLTO_WORDS))
    ports = {"low": {"ctype": "rtp", "value": 40}}
    Path("App.json").write_text(json.dumps({"kernels": {"k": {"type": "CT", "ports": ports}}}))
    with tw.AppRunner("App.xclbin") as runner:
        assert runner.k.low.value == 40 and runner.sequence.bin == foreign.RIALLTO_WORDS
    before = contents()
    with pytest.raises(tw.BundleError, match="(?s)App.json.*App.seq.*App.xclbin"):
        design().save()
    assert contents() == before


@pytest.mark.parametrize(
    "name", [*("App" + suffix for suffix in SUFFIXES), "App.svg", "Makefile", "aie.mlir"]
)
def test_a_file_that_we_did_not_write_is_kept(name):
    def write(n):
        if name == "App.svg":
            builder = app(n)
            builder.to_json(X, X.copy())
            builder.save()
            with design(n).load() as runner:
                runner.save()
        else:
            design(n).save() if name.startswith("App") else design(n).to_mlir(".")

    Path(name).write_text("my own work\n")
    with pytest.raises(OSError, match=f"'{name}' would be replaced"):
        write(1)
    assert contents() == {Path(name): b"my own work\n"}
    Path(name).unlink()
    write(1)
    write(2)


def test_an_exported_file_is_replaced_until_it_is_edited():
    design().to_mlir("project")
    assert design(2).to_mlir("project") == Path("project/aie.mlir").read_text() != design().to_mlir()
    with Path("project/Makefile").open("a") as makefile:
        makefile.write("clean:\n")
    with pytest.raises(tw.BundleError, match="Makefile"):
        design().to_mlir("project")


def test_links_and_modes_survive_a_write():
    design().save("store")
    Path("App.xclbin").symlink_to("store/App.xclbin")
    Path("App.mlir").symlink_to("store/not yet.mlir")
    os.link("store/App.seq", "App.seq")
    Path("store/App.xclbin").chmod(0o640)
    design(2).save()
    assert Path("App.xclbin").is_symlink() and Path("App.mlir").is_symlink()
    assert Path("store/not yet.mlir").is_file() and Path("App.seq").samefile("store/App.seq")
    assert stat.S_IMODE(Path("store/App.xclbin").stat().st_mode) == 0o640
    assert result("App.xclbin") == (X + 2).tolist()


def test_a_named_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    app().to_mlir(X, X.copy(), file="pipe")
    assert os.read(reader, 8) == b"module {" and Path("pipe").is_fifo()
    os.close(reader)


def test_a_long_design_writes_a_short_handoff_and_a_long_one_is_read_on_demand():
    x = np.zeros((2000, 64), np.uint8)
    app().compile(x, x.copy()).save()
    assert Path("App.json").stat().st_size < 10_000
    app().to_handoff(x, x.copy())
    with tw.AppRunner("App.xclbin") as runner:
        assert "whole" not in vars(runner._handoff)
        assert len(runner.metadata["sequence"]) == 8000


def test_a_changed_parameter_word_is_refused():
    file = bytearray(design(0x5A).save().read_bytes())
    file[file.index(bytes([0x5A, 0, 0, 0, 24, 0, 0, 0]))] ^= 1
    Path("App.xclbin").write_bytes(file)
    for source in (file, "App.xclbin"):
        with pytest.raises(tw.BundleError, match="bundle-altered"):
            tw.AppRunner(source)
    assert main(["validate", "App.xclbin"]) == 1
    design().save()
