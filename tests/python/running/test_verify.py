import numpy as np
import pytest
from frontend_kernels import ADD, SCALE, Rows, add_model, adder, app_of, copier, frames, noise

import tilewright as tw
from tilewright import testing


def wrong_at_199(k):
    add_model(k)
    k.out_buffer.array[k.in_buffer.array == 199] = 0


def test_agreement_gives_the_results_of_run():
    x, out = frames()
    assert Rows().verify(x, out) is None
    np.testing.assert_array_equal(out, x + 3)


def test_the_first_difference_is_named():
    first, second = adder(), tw.Kernel(ADD, wrong_at_199, name="second")

    def callgraph(x, out):
        for r in range(len(x)):
            out[r] = second(first(x[r], 64, 50), 64, r)

    x = noise(6, 4, 16)
    x[3, 2, 5] = x[3, 3, 0] = x[5, 0, 0] = 149
    with pytest.raises(tw.Mismatch) as raised:
        app_of(callgraph).verify(x, np.zeros_like(x))
    for part in (
        "'second'",
        "firing 3",
        "out_buffer[2, 5] is 202 in C++ and 0",
        "2 of its 64",
        "out[r] = second(",
    ):
        assert part in str(raised.value)


def test_floats_have_tolerances():
    def app_with(error):
        def model(k):
            k.y.array = k.x.array * np.float32(k.factor.value * (1 + error))

        kernel = tw.Kernel(SCALE, model).specialize(np.float32, 8)
        return app_of(lambda x: kernel(x, 0.5))

    x = np.float32([1, 2, 3, 4, 5, np.nan, np.inf, 0])
    app_with(1e-6).verify(x)
    app_with(1e-3).verify(x, rtol=1e-2)
    for error, options in (1e-3, {}), (1e-6, {"rtol": 0}):
        with pytest.raises(tw.Mismatch, match=r"y\[0\]"):
            app_with(error).verify(x, **options)


def test_a_stateful_model_sees_each_firing_once_and_in_order():
    source = 'extern "C" void total(int *x, int *y) { static int sum; *y = sum += *x; }'

    def model(k):
        k.y.array = k.model_state["sum"] = k.model_state.get("sum", np.int32(0)) + k.x.array

    kernel = tw.Kernel(source, model)
    app = app_of(lambda x: [kernel(item) for item in x])
    for _ in range(2):
        assert app.verify(np.int32([1, 2, 3])) == [1, 3, 6]


def test_kernels_without_a_model_are_reported():
    with pytest.warns(tw.TilewrightWarning, match="no model: copy_"):
        app_of(copier()).verify(noise(8))


def test_assert_fits():
    assert testing.assert_fits(Rows(), *frames(), columns=1).report()["columns"] == 1
    with pytest.raises(AssertionError, match="does not fit with columns=1"):
        testing.assert_fits(Rows(), *frames(2, 1 << 20), columns=1)


def test_assert_matches_models():
    testing.assert_matches_models(Rows(), *frames())
    with pytest.raises(AssertionError, match="differs from its model"):
        testing.assert_matches_models(Rows(tw.Kernel(ADD, wrong_at_199)), *np.full((2, 1, 4), 199, np.uint8))


def test_assert_placement(tmp_path):
    app, stored = Rows(), tmp_path / "placement.json"
    design = app.compile(*frames())
    with pytest.raises(AssertionError, match="update=True"):
        testing.assert_placement(design, stored)
    testing.assert_placement(design, stored, update=True)
    testing.assert_placement(design, stored)
    testing.assert_placement(design, {"add": (0, 2)})
    app.kernel.tloc = (0, 4)
    with pytest.raises(AssertionError, match=r"add: expected tile \(0, 2\), found tile \(0, 4\)"):
        testing.assert_placement(app.compile(*frames()), stored)
