"""When `tw.jit` reuses a design, and how it takes and gives values."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from operator_checks import F32, sample

import tilewright as tw
from tilewright import builds


@pytest.fixture
def loads(monkeypatch):
    made, load = [], builds.Build.load
    monkeypatch.setattr(builds.Build, "load", lambda self: made.append(1) or load(self))
    return made


@tw.jit
def scaled(x, gain=2, *, offset):
    """Its own words."""
    return {"sum": (x * gain + offset).sum(), "same": x}


def test_a_design_lasts_while_the_trace_and_the_constants_do(loads):
    weights, settings = np.arange(8, dtype=np.int32), {"step": 1}
    function = tw.jit(lambda x: x * weights + settings["step"])

    def check(x, count):
        np.testing.assert_array_equal(function(x), x * weights + settings["step"])
        assert len(loads) == count

    check(sample(8, np.int32), 1)
    check(sample(8, np.int32, 1), 1)
    weights[3] = 100
    check(sample(8, np.int32), 2)
    settings["step"] = 2
    check(sample(8, np.int32), 3)
    check(sample((2, 8), np.int32), 4)
    check(sample(8, np.int32), 4)
    function(sample(8, np.int32))  # from another line
    assert len(loads) == 4


def test_a_variable_needs_no_new_design(loads):
    x, function = sample((5, 8), np.int32), tw.jit(lambda x, n: x[n] + 1)
    for n in (1, 4):
        np.testing.assert_array_equal(function(x, tw.Variable(n, 4)), x[n] + 1)
    assert len(loads) == 1


def test_an_edited_header_is_followed(tmp_path):
    (tmp_path / "k.cpp").write_text(
        '#include "k.h"\nextern "C" void add(int* in, int* out) { out[0] = in[0] + STEP; }'
    )
    (tmp_path / "k.h").write_text("#define STEP 1\n")
    kernel = tw.Kernel(tmp_path / "k.cpp", outputs={"out": "in"})
    function = tw.jit(lambda x: kernel(x * 2))
    assert function(np.ones(1, np.int32)) == 3
    (tmp_path / "k.h").write_text("#define STEP 100\n")
    assert function(np.ones(1, np.int32)) == 102


def test_arguments_and_results():
    x, offset = np.arange(12, dtype=F32).reshape(3, 4).T[::-1], np.ones(3, F32)
    result = scaled(gain=3, offset=offset, x=x)
    assert (type(result["sum"]), result["sum"]) == (np.float32, 210)
    assert result["same"] is x
    assert scaled.__doc__ == "Its own words."
    assert pickle.loads(pickle.dumps(scaled)) is scaled
    assert tw.jit(lambda x: scaled(x, offset=1)["sum"] + 1)(x) == 145
    np.testing.assert_array_equal(tw.jit(np.transpose)(x), x.T)


def test_results_are_not_shared_between_calls_or_threads():
    function = tw.jit(lambda x: x + 1)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(function, (np.full(1 + i % 6, i, np.int32) for i in range(24))))
    assert [result.tolist() for result in results] == [[i + 1] * (1 + i % 6) for i in range(24)]


def test_a_method():
    class Model:
        def __init__(self, gain):
            self.gain = gain

        @tw.jit(device="npu2")
        def forward(self, x):
            return x * self.gain

    assert [Model(gain).forward(np.ones(1, F32))[0] for gain in (2, 3)] == [2, 3]


def test_a_wrong_option_is_refused_at_once():
    with pytest.raises(TypeError, match="no option 'devise'"):
        tw.jit(np.add, devise="npu2")
