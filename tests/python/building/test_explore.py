"""Replication, and the search over designs."""

import os
import pickle
import signal
import time
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import tilewright as tw

SCALE = """
#include <stdint.h>
extern "C" void scale(const int32_t* x, int32_t* y, int32_t gain, int32_t row) {
  for (int i = 0; i < 64; ++i) y[i] = x[i] * gain + row;
}
"""
RUNNING_SUM = """
#include <stdint.h>
extern "C" void running_sum(const int32_t* x, int32_t* y) {
  static int32_t totals[64];
  for (int i = 0; i < 64; ++i) y[i] = totals[i] += x[i];
}
"""
X = np.arange(96 * 64, dtype=np.int32).reshape(96, 64)
ROWS = np.arange(96, dtype=np.int32)[:, None]


class Pipeline(tw.AppBuilder):
    def __init__(self, summed=False):
        super().__init__()
        self.first, self.last = (
            tw.Kernel(SCALE, outputs={"y": "x"}, name=name, stateless=True, cycles=200_000)
            for name in ("first", "last")
        )
        self.total = tw.Kernel(RUNNING_SUM, outputs={"y": "x"}, name="total") if summed else lambda row: row

    def callgraph(self, x, out):
        for r in range(len(x)):
            out[r] = self.last(self.total(self.first(x[r], 3, r)), 2, 0)


@pytest.mark.parametrize(
    ("device", "replicate"), [("npu1", 3), ("npu1", 20), ("npu1", "auto"), ("npu2", "auto")]
)
def test_copies_give_the_same_result_and_follow_one_parameter(device, replicate):
    out = np.zeros_like(X)
    design = Pipeline().compile(X, out, device=device, replicate=replicate)
    assert len(design.report()["tiles"]) == 2 * design.report()["replication"]["copies"] > 2
    with design.load() as runner:
        runner.call(X, out)
        np.testing.assert_array_equal(out, (X * 3 + ROWS) * 2)
        runner.last.gain.value = -5
        runner.call(X, out)
        np.testing.assert_array_equal(out, (X * 3 + ROWS) * -5)


def test_a_stateful_kernel_stays_single_and_is_named_as_the_limit():
    out = np.zeros_like(X)
    report = Pipeline(summed=True).compile(X, out, replicate=4).report()
    assert (len(report["tiles"]), report["replication"]["limited_by_stateful"]) == (9, ["total"])
    Pipeline(summed=True).run(X, out, replicate=4)
    np.testing.assert_array_equal(out, np.cumsum(X * 3 + ROWS, axis=0) * 2)


def test_a_stateless_kernel_cannot_have_writable_statics():
    app = Pipeline()
    app.total = tw.Kernel(RUNNING_SUM, outputs={"y": "x"}, stateless=True)
    with pytest.raises(tw.KernelError, match=r"declared stateless.*totals"):
        app.compile(X, np.zeros_like(X), replicate=2)


def test_reports_come_best_first_and_misfits_last():
    app, out = Pipeline(), np.zeros_like(X)
    reports = tw.explore(app, X, out, device=["npu1", "npu2"], columns=[1, 8], replicate=[1, "auto"])
    assert [report["fits"] for report in reports] == [True] * 6 + [False] * 2
    seconds = [report["estimate"]["seconds"] for report in reports[:6]]
    assert seconds == sorted(seconds)
    assert "from 1 to 4" in reports[-1]["reason"]
    assert reports[0]["options"] == {"device": "npu2", "columns": 8, "replicate": "auto", "seed": 0}
    assert app.compile(X, out, **reports[0]["options"]).report().items() <= reports[0].items()
    assert pickle.loads(pickle.dumps(reports)) == reports
    page = reports._repr_html_()
    assert (page.count("<tr>"), page.count("<svg"), repr(reports).count("does not fit")) == (9, 1, 2)


@pytest.mark.parametrize(
    "options", [{"colour": [1]}, {"seed": []}, {"seed": range(10**12)}, {"replicate": [0]}]
)
def test_wrong_options_are_refused_before_any_work(options):
    with pytest.raises(tw.GraphError, match="bad-option"):
        tw.explore(Pipeline(), X, np.zeros_like(X), **options)


class Forgetful(ThreadPoolExecutor):
    """Loses the first results of the second seed."""

    def __init__(self, losses):
        super().__init__()
        self.losses = losses

    def submit(self, function, *args):
        if args[-1]["seed"] != 1 or self.losses == 0:
            return super().submit(function, *args)
        self.losses -= 1
        future = Future()
        future.set_exception(OSError("lost"))
        return future


def test_a_lost_result_is_asked_for_once_more():
    def explore(executor):
        with executor:
            return tw.explore(Pipeline(), X, np.zeros_like(X), executor=executor, seed=range(3))

    assert explore(Forgetful(1)) == explore(Forgetful(0))
    with pytest.raises(OSError, match="lost"):
        explore(Forgetful(2))


def die_once(marker, function, *args):
    """The worker that first gets the sixth seed is killed with the task in hand."""
    if args[-1]["seed"] == 5 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(10)
    return function(*args)


def isolate(folder):
    os.environ.update(TILEWRIGHT_CACHE=str(folder / str(os.getpid())), TILEWRIGHT_CXX="no-compiler-here")


def test_a_dask_cluster_survives_a_killed_worker(tmp_path):
    app, out, options = Pipeline(), np.zeros_like(X), {"seed": range(8), "replicate": [1, 4]}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        client.run(isolate, tmp_path)

        class Unlucky(Executor):
            def submit(self, function, *args):
                return client.get_executor().submit(die_once, tmp_path / "killed", function, *args)

        reports = tw.explore(app, X, out, executor=Unlucky(), **options)
    assert (tmp_path / "killed").exists()
    assert reports == tw.explore(app, X, out, **options)
