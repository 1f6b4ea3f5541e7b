import collections
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from frontend_kernels import ADD, PAIR, Rows, adder, app_of, copier, frames, mixer, noise, pair_model

import tilewright as tw
from tilewright import design as design_module

pytestmark = pytest.mark.filterwarnings("error::tilewright.TilewrightWarning")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder_contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_build_writes_four_files_that_a_runner_can_use(capsys):
    app, (x, out) = Rows(), frames()
    assert app.ab.buildlog is None
    assert app.build(x, out) is None
    assert sorted(folder_contents()) == ["Rows.json", "Rows.mlir", "Rows.seq", "Rows.xclbin"]
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] in ("Building the add kernel...", "Using cached add kernel object file...")
    assert lines[1:] == ["Building the xclbin...", "Successfully built Rows.xclbin and Rows.seq"]
    assert json.loads(Path("Rows.json").read_text()) == app.metadata._repr_json_()[0]
    assert not out.any()
    with tw.AppRunner("Rows.xclbin") as runner:
        runner.add.n.value = 7
        runner.call(x, out)
    np.testing.assert_array_equal(out, x + 7)
    app.build(x, out, debug=True)
    assert "clang" in capsys.readouterr().out


def test_debug_prints_the_log_of_the_device_that_was_built_for(capsys):
    app = Rows()
    app.build(*frames(), debug=True, device="npu2")
    printed = capsys.readouterr().out
    assert "TILEWRIGHT_AIE_ARCH=21" in printed
    assert "TILEWRIGHT_AIE_ARCH=20" not in printed


def test_a_failed_build_leaves_the_earlier_files_and_a_log(capsys):
    Rows().build(*frames())
    before = folder_contents()
    app = Rows(tw.Kernel(ADD.replace("+ n", "+ undeclared"), outputs={"out_buffer": "in_buffer"}))
    with pytest.raises(subprocess.CalledProcessError):
        app.build(*frames())
    assert "undeclared" in capsys.readouterr().out
    assert "undeclared" in Path(app.ab.buildlog).read_text()
    with pytest.raises(tw.MappingError, match="buffer-too-large"):
        Rows().build(*frames(width=100_000))
    assert folder_contents() == before


@pytest.mark.parametrize("name", ["../escape", "/absolute", "a\\b", "", "a\0"])
def test_a_name_cannot_lead_out_of_the_folder(name):
    app = app_of(copier(), name)
    for write in lambda: app.build(noise(8)), lambda: app.to_handoff(noise(8)), app.save:
        with pytest.raises(tw.GraphError, match="file-name"):
            write()
    assert not folder_contents()


@pytest.mark.parametrize(
    ("options", "builtin", "text"),
    [
        ({"mlir": "edited.mlir"}, NotImplementedError, "does not read it"),
        ({"colums": 2}, TypeError, "no option 'colums'"),
        ({"checks": True}, TypeError, "no option 'checks'"),
        ({"columns": 0}, ValueError, "columns="),
        ({"columns": 9}, ValueError, "columns"),
        ({"replicate": "many"}, ValueError, "replicate="),
        ({"seed": -1}, ValueError, "seed="),
        ({"device": "npu9"}, ValueError, "npu1"),
    ],
)
def test_wrong_options_are_refused(options, builtin, text):
    with pytest.raises(builtin, match=text):
        Rows().build(*frames(), **options)


def test_a_design_writes_nothing_until_it_is_saved():
    design = Rows().compile(*frames(), device="npu2", seed=3)
    assert not folder_contents()
    report = design.report()
    assert (report["device"], report["columns"], list(report["tiles"])) == ("npu2", 1, ["add"])
    assert design.save("out [1]/é") == Path("out [1]/é/Rows.xclbin")
    assert len(os.listdir("out [1]/é")) == 4


def test_the_same_design_gives_the_same_bytes_wherever_it_is_asked_for():
    app = app_of(lambda x: adder()(x, 8, 1))
    first = app.compile(noise(8)).save("a")
    second = app.compile(noise(8, seed=1)).save("b")
    assert first.read_bytes() == second.read_bytes()


def test_builds_leave_a_long_sequence_out(monkeypatch):
    monkeypatch.setattr(design_module, "MAX_SAVED_STEPS", 10)
    Rows().build(*frames())
    assert list(json.loads(Path("Rows.json").read_text())) == ["application", "kernels", "connections"]


def test_a_pickled_design_runs_in_a_process_without_its_source():
    design = Rows().compile(*frames())
    Path("design.pickle").write_bytes(pickle.dumps(design))
    program = """
import pickle, numpy as np
design, out = pickle.load(open("design.pickle", "rb")), np.zeros((8, 64), np.uint8)
with design.load() as runner:
    runner.call(np.ones_like(out), out)
print(np.unique(out), design.report()["tiles"], design.save("copy"))
"""
    environment = os.environ | {"PYTHONPATH": str(Path(tw.__file__).parent.parent)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed == "[4] {'add': [0, 2]} copy/Rows.xclbin\n"
    assert Path("copy/Rows.json").read_text() == design.save().with_suffix(".json").read_text()


def test_a_traced_builder_pickles():
    app = Rows()
    handoff = app.to_json(*frames())
    assert pickle.loads(pickle.dumps(app)).to_json() == handoff


def test_run_follows_the_callgraphs_order_and_structure():
    Pair = collections.namedtuple("Pair", "sum difference")

    def callgraph(out, unused, b, label, a):
        total, difference = tw.Kernel(PAIR, pair_model)(a, b, 64)
        out[1] = total
        return {label: Pair(total, difference), "views": [out, out[1, ::2]], "nothing": None}

    a, b, out = noise(64), noise(64, seed=1), np.full((3, 64), 9, np.uint8)
    result = app_of(callgraph).run(out, noise(2), b, "pair", a)
    np.testing.assert_equal(result, {"pair": (a + b, a - b), "views": [out, (a + b)[::2]], "nothing": None})
    assert (type(result["pair"]), result["views"][0] is out) == (Pair, True)
    np.testing.assert_array_equal(out, [[9] * 64, a + b, [9] * 64])


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float32, ml_dtypes.bfloat16, np.complex64, "u2,i2"])
def test_a_result_has_its_dtype(dtype):
    x = noise(4, 8, dtype=dtype)
    result = app_of(copier()).run(x)
    assert (result.dtype, result.shape, result.flags.writeable) == (x.dtype, x.shape, True)
    assert result.tobytes() == x.tobytes()


def test_arguments_need_not_be_contiguous_or_writable():
    x, backing = noise(64, 8).T, np.zeros((16, 128), np.uint8)
    x.flags.writeable = False
    Rows().run(x, backing[::-2, ::2])
    np.testing.assert_array_equal(backing[::-2, ::2], x + 3)
    assert not backing[::2].any()
    with pytest.raises(ValueError, match="writes 'out', which is read-only"):
        Rows().run(noise(8, 64), x)


def test_aliased_arguments_are_refused_only_where_one_is_written():
    x = noise(16, 64)
    with pytest.raises(tw.GraphError, match="'out'.* shares memory with .*'x'"):
        Rows().run(x[:8], x[4:12])
    Rows().run(x[::2], x[1::2])
    np.testing.assert_array_equal(x[1::2], x[::2] + 3)
    np.testing.assert_array_equal(app_of(lambda a, b: mixer()(a, b, 1024)).run(x, x), 3 * x)


def test_a_writer_without_a_view_has_one_buffer():
    def callgraph(x, keep):
        writer, kernel = tw.ITWrite(), adder()
        return [writer(kernel(row, 64, 1)) for row in x][keep]

    x = noise(3, 64)
    np.testing.assert_array_equal(app_of(callgraph).run(x, -1), x[-1] + 1)
    with pytest.raises(tw.GraphError, match="stale-copy"):
        app_of(callgraph).run(x, 0)


def test_one_application_may_be_part_of_another():
    def callgraph(x, out):
        Rows()(x[:4], out[4:])
        Rows()(x[4:], out[:4])

    x, out = frames()
    app_of(callgraph).run(x, out)
    np.testing.assert_array_equal(out, np.roll(x, 4, axis=0) + 3)


def test_cycles_reach_the_estimate():
    def seconds(cycles):
        return Rows(adder(cycles=cycles)).compile(*frames()).report()["estimate"]["seconds"]

    assert seconds(lambda k: k.nbytes.value * 10_000) == seconds(640_000) > 5 * seconds(100)


def test_copies_share_the_work_and_show_in_the_handoff():
    app, (x, out) = Rows(adder(name="add", stateless=True)), frames()
    app.verify(x, out, replicate=2)
    np.testing.assert_array_equal(out, x + 3)
    reads = [step for step in app.metadata["sequence"] if step.get("snkportname") == "in_buffer"]
    assert [(step["snkkernelname"], step["srcslices"]) for step in reads[:3]] == [
        ("add", [0]),
        ("add__1", [1]),
        ("add", [2]),
    ]


def test_the_base_constructor_sets_the_name_even_when_it_comes_last():
    class Late(tw.AppBuilder):
        def __init__(self):
            self.name = "overwritten"
            super().__init__()

    assert Late().name == "Late"


def test_a_pin_that_is_set_after_the_call_is_honoured():
    class Late(tw.AppBuilder):
        def callgraph(self, x, out):
            kernel = tw.lib.Inverse(name="late")
            out[:] = kernel(x, 64)
            kernel.tloc = (1, 4)

    x, out = np.zeros((2, 64), np.uint8)
    assert Late().compile(x, out).report()["tiles"] == {"late": [1, 4]}


def test_only_nodes_that_are_made_in_a_loop_are_taken_for_a_slip():
    class Chain(tw.AppBuilder):
        def __init__(self, stages):
            super().__init__()
            self.stages = stages

        def callgraph(self, x, out):
            for stage in self.stages:
                x = stage(x, 64)
            out[:] = x

    x, out = np.zeros((2, 64), np.uint8)
    assert len(Chain([tw.lib.Plus1() for _ in range(100)]).to_metadata(x, out).kernels) == 102
    with pytest.warns(tw.TilewrightWarning, match="many-nodes"):
        Chain([tw.lib.Plus1] * 100).to_metadata(x, out)
