"""Counted cycles: in a profile, in the estimate, and in what the compiler chooses."""

import json
import xml.dom.minidom
from pathlib import Path

import numpy as np
import pytest
from frontend_kernels import app_of
from ml_dtypes import bfloat16

import tilewright as tw
from tilewright import lib
from tilewright._core.bundle import Bundle
from tilewright.cli import main

SLOW = """extern "C" void slow(const float* x, float* y) {
  for (int i = 0; i < 64; ++i) {
    float v = x[i];
    for (int step = 0; step < 500; ++step) v = v * 0.999f + 0.001f;
    y[i] = v;
  }
}"""
STEPS = """extern "C" void steps(const int* x, int* y) {
  int v = x[0];
  for (int i = 0; i < x[0]; ++i) v = v * v + (v >> 3);
  *y = v;
}"""
ADD = """#include <aie_api/aie.hpp>
extern "C" void add(const int8_t* RESTRICT x, int8_t* RESTRICT y, int n) {
  HINT
  for (int i = 0; i < COUNT; i += 64) aie::store_v(y + i, aie::add(aie::load_v<64>(x + i), int8_t(1)));
}"""
PRODUCT = """#include <aie_api/aie.hpp>
template <class T>
void product(const T* __restrict x, T* __restrict y) {
  using Product = aie::mmul<4, K, N, T>;
  Product sums[4];
  const auto b = aie::load_v<Product::size_B>(x);
  for (int i = 0; i < 256; ++i) {
    const auto a = aie::load_v<Product::size_A>(x + i * Product::size_A);
    for (Product& sum : sums) sum.mac(a, aie::shuffle_down_rotate(b, &sum - sums));
  }
  for (int i = 0; i < 4; ++i) aie::store_v(y + i * Product::size_C, sums[i].template to_vector<T>());
}"""
rng = np.random.default_rng(0)


def by_rows(*kernels):
    def callgraph(x, out):
        for r in range(len(x)):
            row = x[r]
            for kernel in kernels:
                row = kernel(row)
            out[r] = row

    return app_of(callgraph)


def slow_then_softmax(**options):
    x = rng.normal(size=(8, 64)).astype(np.float32)
    return by_rows(tw.Kernel(SLOW, outputs={"y": "x"}, name="slow", **options), lib.Softmax()), x, x.copy()


def work_of(kernel, *arguments, **options):
    array, *scalars = arguments
    (work,) = app_of(lambda x: kernel(x, *scalars)).profile(array, **options)["kernels"].values()
    return work


def test_the_slow_kernel_is_found_with_its_line():
    app, x, out = slow_then_softmax()
    profile = app.profile(x, out)
    np.testing.assert_allclose(out.sum(axis=1), 1, rtol=1e-5)
    slow = profile["kernels"]["slow"]
    assert (slow["firings"], slow["macs"], slow["origin"]) == (8, 8 * 64 * 500, "counted")
    assert slow["cycles"] / slow["macs"] == pytest.approx(118 + 180, rel=0.1)  # Peano's product and sum
    assert slow["lines"][0]["line"] == 4
    assert "0.999f" in slow["lines"][0]["text"]
    assert "'slow'" in profile["bottleneck"]
    assert "scalar floats" in profile["advice"]
    for core in profile["cores"]:
        assert core["issued"] + core["stalled"] == profile["cycles"]
    estimate = app.compile(x, out).report()["estimate"]
    assert (estimate["bottleneck"], estimate["bounded"]) == (profile["bottleneck"], [])
    assert estimate["seconds"] == pytest.approx(profile["seconds"], rel=0.01)


def test_declared_cycles_stand():
    app, x, out = slow_then_softmax(cycles=123)
    slow = app.profile(x, out)["kernels"]["slow"]
    assert (slow["cycles"], slow["origin"], slow["macs"]) == (8 * 123, "declared", 8 * 64 * 500)


def test_a_profile_follows_the_latest_calls_data_and_changes_nothing():
    app = by_rows(tw.Kernel(STEPS, outputs={"y": "x"}))
    x, out = np.full((4, 1), 1000, np.int32), np.zeros((4, 1), np.int32)
    design = app.compile(x, out)
    with design.load() as runner:
        with pytest.raises(tw.GraphError, match="no-profile"):
            runner.profile()
        cycles = []
        for count in (1000, 9000):
            x[:] = count
            runner.call(x, out)
            x[:], out[:] = 0, 7
            cycles.append(runner.profile()["kernels"]["steps_0"]["cycles"])
            assert (out == 7).all()
    assert cycles[1] / cycles[0] == pytest.approx(9, rel=0.02)
    estimate = design.report()["estimate"]
    assert estimate["bounded"] == ["steps_0"]
    assert estimate["bottleneck"].startswith("unknown")


def test_an_array_that_is_updated_is_counted_as_it_was():
    kernel = tw.Kernel(STEPS.replace("*y = v", "*y = v == 0"), outputs={"y": "x"})

    def callgraph(x):
        x[:] = kernel(x[:])

    assert app_of(callgraph).profile(np.int32([5000]))["kernels"]["steps_0"]["cycles"] > 10_000


def test_statics_are_left_as_they_were():
    count = tw.Kernel(
        'extern "C" void count(const int* x, int* y) { static int n; *y = ++n; }', outputs={"y": "x"}
    )
    x, out = np.zeros((2, 2, 1), np.int32)
    with by_rows(count).compile(x, out).load() as runner:
        runner.call(x, out)
        runner.profile()
        runner.call(x, out)
    assert out.ravel().tolist() == [3, 4]


def test_parameters_and_variables_are_the_calls():
    source = STEPS.replace("int* y)", "int* y, int n)").replace("< x[0]", "< n")
    kernel = tw.Kernel(source, outputs={"y": "x"})

    def callgraph(x, out, rows):
        for r in tw.range(rows):
            out[r] = kernel(x[r], 100)

    x, out = np.zeros((2, 8, 1), np.int32)
    with app_of(callgraph).compile(x, out, tw.Variable(8, maximum=8)).load() as runner:
        runner.call(x, out)
        before = runner.profile()["kernels"]["steps_0"]
        runner.steps_0.n.value = 10_000
        runner.call(x, out, rows=3)
        after = runner.profile()["kernels"]["steps_0"]
    assert (before["firings"], after["firings"]) == (8, 3)
    assert after["cycles"] / 3 > 50 * before["cycles"] / 8


@pytest.mark.parametrize("fault", ["if (x[0] != 77) __builtin_trap();", "y[x[0] - 77 << 20] = 1;"])
def test_a_kernel_that_made_up_data_breaks_is_only_bounded(fault):
    kernel = tw.Kernel(f'extern "C" void picky(const int* x, int* y) {{ {fault} }}', outputs={"y": "x"})
    x = np.full((4, 1), 77, np.int32)
    app = by_rows(kernel)
    assert app.compile(x, x.copy()).report()["estimate"]["bounded"] == ["picky_0"]
    assert app.profile(x, x.copy())["kernels"]["picky_0"]["origin"] == "counted"


@pytest.mark.parametrize(
    ("restrict", "count", "hint", "each"),
    [
        ("__restrict", 8192, "", 2),  # two stores of 32 bytes
        ("__restrict", "n", '_Pragma("clang loop min_iteration_count(8)")', 2),
        ("__restrict", "n", "", 11),  # a load's 7 cycles, an addition's 2, and the stores
        ("", 8192, "", 11),
    ],
)
def test_a_loop_is_pipelined_when_a_compiler_could(restrict, count, hint, each):
    source = ADD.replace("HINT", hint)
    kernel = tw.Kernel(source, outputs={"y": "x"}, defines={"RESTRICT": restrict, "COUNT": count})
    assert work_of(kernel, np.zeros(8192, np.int8), 8192)["cycles"] / 128 == pytest.approx(each, rel=0.15)


@pytest.mark.parametrize(
    ("device", "dtype", "k", "n", "peak"),
    [
        ("npu1", np.int8, 8, 8, 256),
        ("npu1", np.int16, 4, 4, 64),
        ("npu1", bfloat16, 8, 4, 128),
        ("npu2", np.int16, 4, 8, 128),
    ],
)
def test_products_come_near_the_peak_and_never_pass_it(device, dtype, k, n, peak):
    kernel = tw.Kernel(PRODUCT, outputs={"y": ((128,), dtype)}, defines={"K": k, "N": n})
    work = work_of(kernel, np.ones(256 * 4 * k, dtype), device=device)
    assert work["macs"] == 4 * 256 * 4 * k * n
    assert 0.85 * peak < work["macs"] / work["cycles"] <= peak


def test_a_saved_bundle_has_its_counts_and_reading_it_runs_nothing(tmp_path, monkeypatch):
    app, x, out = slow_then_softmax()
    design = app.compile(x, out)
    path = design.save(tmp_path)
    with tw.AppRunner(path) as saved, design.load() as loaded:
        monkeypatch.setenv("TILEWRIGHT_CXX", "/nonexistent")
        assert saved.timeline().seconds == loaded.timeline().seconds == design.report()["estimate"]["seconds"]
        assert "'slow'" in saved.timeline().bottleneck
    assert Bundle(path.read_bytes()).has_manifest


def test_sharing_and_replication_go_by_the_counts():
    x = np.ones((16, 64), np.float32)
    slow = tw.Kernel(SLOW, outputs={"y": "x"}, name="slow", stateless=True)
    tiles = (
        by_rows(*(lib.Relu() for _ in range(3)), slow, *(lib.Relu() for _ in range(4)))
        .compile(x, x.copy(), columns=1)
        .report()["tiles"]
    )
    assert list(tiles.values()).count(tiles["slow"]) == 1
    assert by_rows(slow).compile(x, x.copy(), replicate="auto").report()["replication"]["copies"] == 16
    best = tw.explore(by_rows(slow), x, x.copy(), replicate=[1, 8])[0]
    assert best["options"]["replicate"] == 8
    assert "slow" in best["estimate"]["bottleneck"]


def test_a_design_past_the_watchdog_warns_when_it_is_saved(tmp_path):
    app, _, _ = slow_then_softmax()
    x = np.ones((400, 64), np.float32)
    design = app.compile(x, x.copy())
    with pytest.warns(UserWarning, match="watchdog"):
        design.save(tmp_path)


def test_short_runs_cost_whole_bursts():
    def estimate(width):
        def callgraph(x, out):
            for column in range(0, 1024, width):
                for block in range(0, 4096, 32768 // width):
                    part = np.s_[block : block + 32768 // width, column : column + width]
                    out[part] = relay(x[part])

        relay, x = tw.MTPassThrough(), np.zeros((4096, 1024), np.uint8)
        profile = app_of(callgraph).profile(x, x.copy(), device="npu1")
        return profile["seconds"] - profile["launch_seconds"], profile["advice"]

    (whole, _), (short, advice) = estimate(1024), estimate(16)
    assert whole == pytest.approx(2**22 / 4 / 1.6e9, rel=0.1)
    assert short == pytest.approx(2**22 / 16 * 256 / 25.9e9, rel=0.1)
    assert "short runs" in advice


def test_it_shows_itself_and_keeps_text_as_text():
    name = "<b>&\x1b"
    source = SLOW.replace("0.001f;", "0.001f;  // </code><script>")
    x = np.ones((2, 64), np.float32)
    app = by_rows(tw.Kernel(source, outputs={"y": "x"}, name=name))
    profile = app.profile(x, x.copy())
    page = profile._repr_html_()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert xml.dom.minidom.parseString(page[page.index("<svg") :]).getElementsByTagName("circle")
    assert "\x1b" not in str(profile)
    assert "multiplies a cycle" in str(profile)
    assert json.loads(json.dumps(profile)) == profile


def test_streams_go_by_their_ends():
    app, x, out = slow_then_softmax()
    with app.compile(x, out).load() as runner:
        names = {event["args"]["name"] for event in runner.timeline().events if event["ph"] == "M"}
    assert {"x → slow.x", "softmax_0.out → out"} <= names


def test_the_command_counts_a_bundle_of_ours(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app, x, out = slow_then_softmax()
    path = str(app.compile(x, out).save())
    np.save("x.npy", x)
    assert main(["profile", path, "x.npy", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["kernels"]["slow"]["macs"] == 8 * 64 * 500
    assert main(["profile", path, "x.npy"]) == 0
    assert "scalar floats" in capsys.readouterr().out


@pytest.mark.parametrize(("device", "name"), [("npu1", "matrices"), ("npu2", "products")])
def test_a_counting_build_computes_what_the_api_does(device, name):
    """The API's own tests, which trap here if a marked function gives another result."""
    source = f"""
        #define main check_all
        #include "{name}.cpp"
        #pragma clang optimize off
        #include "check.cpp"
        #include "rules.cpp"
        extern "C" void checks(const int* x, int* y) {{ if (check_all() != 0) __builtin_trap(); }}"""
    kernel = tw.Kernel(
        source, outputs={"y": "x"}, include_dirs=[Path(__file__).parents[2] / "kernels/aie_api"]
    )
    assert work_of(kernel, np.zeros(1, np.int32), device=device)["cycles"] > 0
