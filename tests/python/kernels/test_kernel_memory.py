"""A kernel's stack, statics and tables get tile memory, or the build is refused."""

import re

import numpy as np
import pytest
from frontend_kernels import app_of

import tilewright as tw

pytestmark = pytest.mark.filterwarnings("error::tilewright.TilewrightWarning")


def by_rows(body, before="", **options):
    source = f'{before}\nextern "C" void k(const unsigned* x, unsigned* y) {{ {body} }}'
    kernel = tw.Kernel(source, outputs={"y": "x"}, **options)

    def callgraph(x, y):
        for r in range(len(x)):
            y[r] = kernel(x[r])

    return app_of(callgraph)


def rows(nbytes, count=4):
    return np.zeros((count, nbytes // 4), np.uint32), np.zeros((count, nbytes // 4), np.uint32)


def with_table(nbytes):
    words = nbytes // 4
    return by_rows(f"y[0] = table[x[0] % {words}];", f"static const unsigned table[{words}] = {{1, 2, 3}};")


def with_state(nbytes):
    words = nbytes // 4
    return by_rows(f"y[0] = state[x[0] % {words}]++;", f"static unsigned state[{words}];")


def with_locals(nbytes, **options):
    words = nbytes // 4
    return by_rows(
        f"volatile unsigned t[{words}]; t[x[0] % {words}] = 7; y[0] = t[x[1] % {words}];", **options
    )


def memory_used(design):
    return sum(tile["memory_bytes"]["used"] for tile in design.report()["resources"])


@pytest.mark.parametrize("make", [with_table, with_state])
def test_statics_and_tables_take_memory_and_too_large_ones_are_refused(make):
    assert memory_used(make(65_000).compile(*rows(256))) > 65_000
    with pytest.raises(tw.MappingError, match=r"data-size.*'k_0' take 70,\d+ bytes") as caught:
        make(70_000).compile(*rows(256))
    assert caught.value.proven


@pytest.mark.parametrize(("statics", "block"), [(20480, 16384), (2048, 15872), (40000, 8192)])
def test_a_lone_kernel_has_room_for_its_statics(statics, block):
    x, y = rows(block)
    with_state(statics).run(x, y)
    assert y[:, 0].tolist() == [0, 1, 2, 3]
    assert memory_used(with_state(statics).compile(x, y)) >= statics + 2 * block


def test_a_stack_that_does_not_fit_is_refused_and_not_shrunk():
    with pytest.raises(tw.MappingError, match="stack-size"):
        with_locals(70_000).compile(*rows(256))
    app = app_of(lambda x, y: [with_locals(59_500).callgraph(x[r : r + 1], y[r : r + 1]) for r in range(2)])
    assert memory_used(app.compile(*rows(40_000, 2))) >= 2 * (59_500 + 2 * 40_000)


def test_a_pinned_stack_below_the_locals_is_refused_with_one_that_works():
    with pytest.raises(tw.KernelError, match="stack-too-small") as caught:
        with_locals(4096, stack=2048).compile(*rows(256))
    with_locals(4096, stack=int(re.findall(r"pass stack=(\d+)", str(caught.value))[0])).compile(*rows(256))


def test_the_build_says_when_it_cannot_tell_the_stack():
    walk = "int walk(const unsigned* x, int n) { return n < 2 ? x[n] : walk(x, n - 1) * walk(x, n - 2); }"
    with pytest.warns(tw.TilewrightWarning, match="stack-unchecked.*cannot tell"):
        by_rows("y[0] = walk(x, x[0]);", walk).compile(*rows(256))
    by_rows("y[0] = walk(x, x[0]);", walk, stack=8192).compile(*rows(256))


def test_the_hand_off_and_explore_place_kernels_as_compile_does():
    app = app_of(lambda x, y: [with_state(60_000).callgraph(x[r : r + 1], y[r : r + 1]) for r in range(2)])
    arrays = rows(40_000, 2)
    report = app.compile(*arrays).report()
    assert report["columns"] > 1  # only because of the statics
    nodes = app.to_json(*arrays)["kernels"]
    assert {name: list(nodes[name]["tloc"]) for name in report["tiles"]} == report["tiles"]
    assert tw.explore(app, *arrays)[0]["resources"] == report["resources"]


def test_a_call_that_would_outlast_the_watchdog_is_warned_of():
    app = by_rows("y[0] = x[0];", cycles=10_000_000)
    with pytest.warns(tw.TilewrightWarning, match=r"watchdog.*10\.00 s.*after 2 s") as caught:
        app.compile(*rows(256, 1600))
    parts = int(re.findall(r"1/(\d+) of the work", str(caught[0].message))[0])
    app.compile(*rows(256, 1600 // parts))
    # The work is as long, but sixteen cores share it.
    by_rows("y[0] = x[0];", cycles=10_000_000, stateless=True).compile(*rows(256, 1600), replicate=16)
