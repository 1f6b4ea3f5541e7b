"""The picture of the array: what it says, and that its wires can be followed."""

import itertools
import xml.etree.ElementTree as ElementTree

import foreign_files
import numpy as np
import pytest

import tilewright as tw
from tilewright import lib
from tilewright._core.bundle import Bundle
from tilewright.display.picture import draw
from tilewright.display.picture.from_bundle import scene_of_bundle
from tilewright.display.picture.layout import CardGrid
from tilewright.lib.edges import FRAME, EdgeDetect


def texts(svg, tag="text"):
    return [
        element.text for element in ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}")
    ]


class Scattered(tw.AppBuilder):
    """Four groups of kernels, pinned at random, so that streams run every way."""

    def __init__(self, seed):
        super().__init__()
        self.seed = seed

    def callgraph(self, x, y):
        tiles = np.random.default_rng(self.seed).permutation(list(itertools.product(range(8), range(2, 6))))
        kernels = [lib.Inverse() for _ in range(24)]
        for kernel, (column, row) in zip(kernels, tiles.tolist(), strict=False):
            kernel.tloc = (column, row)
        for group in range(4):
            pieces = tw.MTSplit(x[group], 3)
            y[group] = tw.MTConcat([kernels.pop()(kernels.pop()(piece, 64), 64) for piece in pieces])


def test_chain(tmp_path):
    blank = np.zeros(FRAME, np.uint8)
    app = EdgeDetect()
    app.to_metadata(blank, blank)
    app.save(tmp_path / "chain.svg")
    svg = (tmp_path / "chain.svg").read_text(encoding="utf-8")
    expected = {
        "npu1, 1 column, 4 kernels, 2 streams",
        "filter2d_720p_0",
        "2×5 KiB",
        "image",
        "edges",
        "(0, 5)",
    }
    assert expected <= set(texts(svg))
    assert "(0, 3) reads rgba2gray_0.out_buffer in the memory of (0, 2)" in texts(svg, "title")


@pytest.mark.parametrize("seed", range(3))
def test_wires_follow_the_routes_and_never_run_over_each_other_or_a_card(seed):
    x = np.zeros((4, 3, 64), np.uint8)
    description = Bundle(Scattered(seed).compile(x, x, device="npu2")._xclbin).describe()
    scene = scene_of_bundle(description)
    layout = CardGrid(scene)
    routes = [route for route in description["routes"] if route["source"]["channel"] is not None]
    segments = []
    for index, (stream, route) in enumerate(zip(scene.streams, routes, strict=True)):
        assert set(itertools.chain(*stream.branches)) == {tuple(hop["tile"]) for hop in route["hops"]}
        for points, sink in zip(layout.wires(index, stream), route["sinks"], strict=True):
            for (across, down), end in ((points[0], route["source"]), (points[-1], sink)):
                card = layout.cards[tuple(end["tile"])]
                assert across == card.right and card.y < down < card.bottom
            segments += [(index, *sorted(pair)) for pair in itertools.pairwise(points)]
    segments += [(bridge, *sorted(layout.span(bridge))) for bridge in scene.bridges]

    for _, (x0, y0), (x1, y1) in segments:
        assert x0 == x1 or y0 == y1
        assert not any(
            x0 < c.right and c.x < x1 and y0 < c.bottom and c.y < y1 for c in layout.cards.values()
        )
    for (one, a0, a1), (other, b0, b1) in itertools.combinations(segments, 2):
        overlap = [min(a1[axis], b1[axis]) - max(a0[axis], b0[axis]) for axis in (0, 1)]
        assert one == other or min(overlap) < 0 or max(overlap) == 0


def test_names_stay_text(tmp_path):
    name = '<script>&"\x01漢'

    class Awkward(tw.AppBuilder):
        def callgraph(self, x):
            kernel = lib.Inverse()
            return tw.Kernel(kernel.srcfile, kernel.behavioralfx, name=name * 9)(x, 64)

    app = Awkward("]]></text>")
    app.to_metadata(np.zeros(64, np.uint8))
    app.save(tmp_path / "a.svg")
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "]]></text>" in texts(svg)
    assert name.replace("\x01", "\ufffd") * 9 in texts(svg, "title")
    assert max(map(len, texts(svg))) < 40


def test_other_tools_files():
    riallto = Bundle(foreign_files.riallto_xclbin())
    assert {"from host", "to host", "S2MM 0", "2.5 KiB"} <= set(texts(draw(riallto)))
    assert "from host" in texts(draw(Bundle(foreign_files.mlir_aie_xclbin())))


def test_a_runner_names_another_tools_kernels_from_its_handoff(tmp_path):
    handoff = {"kernels": {"blur_0": {"type": "CT", "tloc": [0, 2], "ports": {}}}}
    with tw.AppRunner(foreign_files.riallto_xclbin(), handoff=handoff) as runner:
        runner.save(tmp_path / "a.svg")
    assert "blur_0" in texts((tmp_path / "a.svg").read_text(encoding="utf-8"))


@pytest.mark.parametrize("is_complete", [True, False])
def test_host_streams_carry_their_arguments_names(is_complete, tmp_path):
    class Two(tw.AppBuilder):
        def callgraph(self, left, right, both, either):
            both[:] = lib.BitwiseAnd(left, right, 64)
            either[:] = lib.BitwiseOr(left, right, 64)
            if not is_complete:
                lib.Inverse(left, 64)

    def host_lines(svg):
        return sorted(title for title in texts(svg, "title") if title.endswith(" host"))

    app, arrays = Two(), [np.zeros(64, np.uint8) for _ in range(4)]
    app(*arrays)
    app.save(tmp_path / "a.svg")
    expected = ["both  to host", "either  to host", "left  from host", "right  from host"]
    assert host_lines((tmp_path / "a.svg").read_text(encoding="utf-8")) == expected
