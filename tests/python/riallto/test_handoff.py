import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from frontend_kernels import Rows, adder, app_of, frames, noise

import tilewright as tw
from npu.build.kernelmeta import KernelMeta
from tilewright.display.repr_dict import ReprDict
from tilewright.riallto import metadata

READ = "itbuffer_0___ITout___add___in_buffer"
WRITE = "add___out_buffer___itbuffer_1___ITin"


def test_the_handoff_has_nodes_and_connections_by_name():
    handoff = Rows().to_json(*frames())
    assert list(handoff) == ["application", "kernels", "connections", "sequence"]
    assert handoff["application"] == "Rows"
    assert list(handoff["kernels"]) == ["add", "itbuffer_0", "itbuffer_1"]
    kernel, host = handoff["kernels"]["add"], handoff["kernels"]["itbuffer_0"]
    assert (kernel["tloc"], kernel["type"], kernel["ttype"], kernel["ktype"]) == ((0, 2), "CT", "CT", "add")
    assert kernel["ports"]["out_buffer"] == {
        "c_dtype": None, "direction": "out", "name": "out_buffer", "ctype": None, "shape": (64,),
        "dtype": "uint8",
    }  # fmt: skip
    assert (host["tloc"], host["type"], host["ktype"], host["shape"]) == (None, "IT", "buffer", (8, 64))
    assert list(host["ports"]) == ["ITin", "ITout"]
    assert list(handoff["connections"]) == [
        WRITE,
        READ,
        "user___write___add___n",
        "user___write___add___nbytes",
    ]
    assert handoff["connections"][WRITE] == {
        "name": WRITE, "srckernel": "add", "srcport": "out_buffer", "sinkkernel": "itbuffer_1",
        "sinkport": "ITin", "dtype": "uint8_t *", "ctype": None,
    }  # fmt: skip
    assert handoff["connections"][READ]["dtype"] == "uint8 *"


def test_the_sequence_is_unrolled_in_program_order():
    app = Rows()
    steps = app.to_metadata(*frames()).sequence
    assert len(steps) == 8 * 4
    assert steps == app.to_json(*frames())["sequence"] == list(app.to_sequence())
    assert [step["seqtype"] for step in steps[:4]] == ["buffer", "rtp", "rtp", "buffer"]
    assert [step["srcoffset"] for step in steps[::4]] == list(range(0, 512, 64))
    assert steps[2] == {
        "name": "user___write___add___n", "seqtype": "rtp", "value": 3, "srckernelname": "user",
        "srcportname": "write", "snkkernelname": "add", "snkportname": "n",
    }  # fmt: skip
    assert steps[-1] == {
        "name": WRITE, "seqtype": "buffer", "offset": 448, "nbytes": 64,
        "srckernelname": "add", "srcportname": "out_buffer", "srcdtype": "uint8", "srcslices": [],
        "srcoffset": 0, "srcnbytes": 64, "srcshape": (64,),
        "snkkernelname": "itbuffer_1", "snkportname": "ITin", "snkdtype": "uint8", "snkslices": [7],
        "snkoffset": 448, "snknbytes": 64, "snkshape": (64,),
    }  # fmt: skip
    with pytest.raises(IndexError):
        steps[32]


def test_steps_keep_each_calls_own_scalars_and_slices():
    def callgraph(kernel, x, out):
        for r in 5, 1, 2:
            out[r, :32] = kernel(x[r][32:], 32, r)

    handoff = app_of(callgraph).to_json(adder(name="add"), *frames())
    steps = handoff["sequence"]
    assert [step["value"] for step in steps[2::4]] == [5, 1, 2]
    assert (steps[4]["srcslices"], steps[7]["snkslices"]) == ([1, slice(32, None)], [(1, slice(None, 32))])
    assert handoff["kernels"]["add"]["ports"]["n"]["value"] == 5


def test_the_file_holds_lists_and_marks_what_json_cannot(tmp_path):
    app = app_of(lambda x: adder()(x[:32], 32, 1))
    app.to_handoff(noise(64), file=tmp_path / "h.json")
    stored = json.loads((tmp_path / "h.json").read_text())
    assert stored["kernels"]["add_0"]["tloc"] == [0, 2]
    assert stored["sequence"][0]["srcslices"] == ["<not serialisable>"]
    assert stored["connections"]["user___write___add_0___n"]["dtype"] == "<not serialisable>"
    assert stored == app.metadata._repr_json_()[0]


def test_a_long_sequence_stays_lazy(monkeypatch):
    monkeypatch.setattr(metadata, "MAX_UNROLLED_STEPS", 10)
    steps = Rows().to_json(*frames())["sequence"]
    assert isinstance(steps, metadata.Steps)
    assert pickle.loads(pickle.dumps(steps)) == list(steps)


def test_placement_shows_in_the_metadata_and_leaves_the_kernel_alone():
    app = Rows()
    assert (app.kernels, app.connections, app.previous_build_args) == (None, None, None)
    described = app.to_metadata(*frames())
    assert all(isinstance(node, KernelMeta) for node in described.kernels)
    assert (described.kernels[0].tloc, app.kernel.tloc) == ((0, 2), None)
    assert (app.kernels, app.connections) == (described.kernels, described.connections)
    app.kernel.tloc = (0, 5)
    assert app.metadata["kernels"]["add"]["tloc"] == (0, 5)


@pytest.mark.parametrize("tloc", [(0, 1), (0, 6), (9, 2), (-1, 2), "02", (0, 2, 0), (0, 2**40)])
def test_a_pin_must_be_a_compute_tile(tloc):
    app = Rows()
    app.kernel.tloc = tloc
    with pytest.raises(ValueError, match="does not exist"):
        app.to_json(*frames())


def test_two_kernels_may_have_one_pin():
    first, second = adder(), adder()
    first.tloc = second.tloc = (0, 3)
    nodes = app_of(lambda x: second(first(x, 8, 1), 8, 1)).to_json(noise(8))["kernels"].values()
    assert [node["tloc"] for node in nodes if node["type"] == "CT"] == [(0, 3)] * 2


def test_each_call_traces_its_own_arguments():
    app = Rows()
    assert [len(app.to_json(*frames(rows))["sequence"]) for rows in (2, 3)] == [8, 12]
    assert len(app.to_json()["sequence"]) == 12


def test_a_subclass_may_keep_its_own_kernels_attribute():
    class Chain(tw.AppBuilder):
        def __init__(self):
            self.kernels = [adder(), adder()]

        def callgraph(self, x):
            for kernel in self.kernels:
                x = kernel(x, 8, 1)
            return x

    app = Chain()
    assert app.to_json(noise(8)) == app.to_json(noise(8))
    assert app.name == "Chain"


@pytest.mark.parametrize(
    "use", [lambda app: app.metadata, Rows.display, Rows.displaymlir, Rows.save, Rows.to_sequence]
)
def test_stored_arguments_are_needed(use):
    with pytest.raises(ValueError, match="Before using this AppBuilder API"):
        use(Rows())


def test_a_behavioural_run_stores_its_arguments(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    app, (x, out) = Rows(), frames()
    app(x, out)
    np.testing.assert_array_equal(out, x + 3)
    app.save()
    app.displaymlir()
    assert "<svg" in Path("Rows.svg").read_text()
    assert "AIE.device(ipu)" in capsys.readouterr().out


def test_the_base_class_has_no_callgraph():
    with pytest.raises(NotImplementedError):
        tw.AppBuilder()(noise(4))


def test_nested_dicts_come_back_wrapped():
    shown = ReprDict({"a": {"b": (1, slice(2))}}, rootname="top", expanded=True)
    assert type(shown["a"]) is ReprDict
    assert shown._repr_json_() == ({"a": {"b": [1, "<not serialisable>"]}}, {"expanded": True, "root": "top"})
