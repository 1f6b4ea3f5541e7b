import re

import numpy as np
import pytest
from frontend_kernels import Rows, adder, app_of, copier, frames, mixer, noise

import tilewright as tw


def descriptors(text):
    """The buffer, offsets, lengths and strides of each host transfer."""
    found = re.findall(r"dma_memcpy_nd\(%c\d+, %c0, %(\w+)\[(.*?)\]\[(.*?)\]\[(.*?)\]\)", text)
    return [(name, *([int(n) for n in re.findall(r"\d+", part)] for part in parts)) for name, *parts in found]


def test_a_row_loop_has_every_part_in_order(tmp_path):
    app = Rows()
    text = app.to_mlir(*frames())
    parts = [
        "AIE.device(ipu){",
        "%tile00 = AIE.tile(0, 0)",
        "%tile02 = AIE.tile(0, 2)",
        'AIE.buffer(%tile02) { sym_name = "rtp_0_2" } : memref<4xi32>',
        "@itbuffer_0___ITout___add___in_buffer(%tile00, {%tile02}, 2 : i32)",
        "!AIE.objectFifo<memref<16xi32>>",
        "func.func private @add(memref<16xi32>, memref<16xi32>, i32, i32)",
        "AIE.core(%tile02)",
        "0xFFFFFFFF",
        "acquire @itbuffer_0___ITout___add___in_buffer(Consume, 1)",
        "memref.load %rtp_0_2[%slot3]",
        "func.call @add(%elem0, %elem1, %rtp2, %rtp3)",
        "release @add___out_buffer___itbuffer_1___ITin(Produce, 1)",
        "AIE.end",
        'link_with="add.o"',
        "func.func @sequence(%itbuffer_0 : memref<8x16xi32>, %itbuffer_1 : memref<8x16xi32>)",
        "AIEX.ipu.rtp_write(0, 2, 3, 3)",
        "metadata = @add___out_buffer___itbuffer_1___ITin, id = 1 : i32",
        "metadata = @itbuffer_0___ITout___add___in_buffer, id = 0 : i32",
        "AIEX.ipu.sync { column = 0 : i32",
    ]
    positions = [text.index(part) for part in parts]
    assert positions == sorted(positions)
    assert "//" not in text
    assert descriptors(text)[0] == ("itbuffer_1", [0, 0, 0, 0], [1, 1, 8, 16], [0, 0, 0])
    assert app.to_mlir(*frames(), file=tmp_path / "a.mlir") == ""
    assert (tmp_path / "a.mlir").read_text() == text


@pytest.mark.parametrize(
    ("height", "width", "dtype"), [(16, 32, np.uint8), (24, 64, np.uint8), (16, 32, np.int16)]
)
def test_tiles_make_one_descriptor(height, width, dtype):
    def callgraph(move, x, out):
        for r in range(0, height, 8):
            for c in range(0, width, 16):
                out[r : r + 8, c : c + 16] = move(x[r : r + 8, c : c + 16])

    x = noise(height, width, dtype=dtype)
    row, tile = x[0].nbytes // 4, 4 * x.itemsize
    expected = [0, 0, 0, 0], [height // 8, width // 16, 8, tile], [8 * row, tile, row]
    assert descriptors(app_of(callgraph).to_mlir(copier(), x, x))[1] == ("itbuffer_0", *expected)


def test_a_range_moves_only_itself():
    text = app_of(lambda x: copier()(x[32:96])).to_mlir(noise(256))
    assert descriptors(text)[1] == ("itbuffer_0", [0, 0, 0, 8], [1, 1, 1, 16], [0, 0, 0])


def test_scalars_keep_their_place_in_the_call_and_follow_buffers_in_slots():
    text = app_of(lambda a, b: mixer()(a, b, 8)).to_mlir(noise(8), noise(8))
    assert "func.call @mix(%rtp3, %elem0, %elem1, %elem2)" in text


def test_equal_views_are_a_broadcast_and_others_are_not():
    same = app_of(lambda x: (copier()(x[:8]), copier()(x[:8]))).to_mlir(noise(16))
    assert re.search(r"@itbuffer_0__ITout\(%tile00, \{%tile0\d, %tile0\d\}, \[2, 2, 2\]\)", same)
    different = app_of(lambda x: (copier()(x[:8]), copier()(x[8:]))).to_mlir(noise(16))
    assert "itbuffer_0__ITout" not in different
    assert [offsets[-1] for name, offsets, *_ in descriptors(different) if name == "itbuffer_0"] == [0, 2]


def test_links_list_their_legs_in_slice_order():
    def callgraph(x):
        first, second = tw.MTSplit(x, 2)
        return tw.MTConcat([adder(name="z")(first, 8, 1), adder(name="a")(second, 8, 1)])

    links = re.findall(r"link \[(.*)\] -> \[(.*)\] \(\)", app_of(callgraph).to_mlir(noise(16)))
    assert links[0][1] == "@mtbuffer_0___MTout___z___in_buffer, @mtbuffer_0___MTout___a___in_buffer"
    assert links[1][0] == "@z___out_buffer___mtbuffer_1___MTin, @a___out_buffer___mtbuffer_1___MTin"


def rows_of(order, scalar=lambda r: 1):
    def callgraph(x, out):
        kernel = adder()
        for r, source in enumerate(order):
            out[r] = kernel(x[source], 64, scalar(r))

    return callgraph


def twice(x, out):
    kernel = adder()
    out[0] = kernel(kernel(x[0], 64, 1), 64, 1)


def reused(x, out):
    kernel, first = mixer(), copier()(x[0])
    for r in range(4):
        out[r] = kernel(x[r], first, 64)


def recurrence(x, out):
    move = copier()
    for r in range(4):
        x[r + 1] = move(x[r])


def long_chain(x, out):
    y = x[0]
    for _ in range(5):
        y = copier()(y)
    out[0] = y


@pytest.mark.parametrize(
    ("callgraph", "options", "gap"),
    [
        (rows_of([3, 0, 1]), {}, "more than one descriptor"),
        (rows_of([0, 0, 0]), {}, "more than one descriptor"),
        (rows_of(range(4), lambda r: r), {}, "differs from call to call"),
        (rows_of(range(4)), {"device": "npu2"}, "the device is npu2"),
        (lambda x, out: mixer()(x[0], noise(64), 64), {}, "takes a constant array"),
        (twice, {}, "from several places"),
        (reused, {}, "whole, once"),
        (recurrence, {}, "both read and written"),
        (long_chain, {"columns": 1}, "shares tile"),
    ],
)
def test_a_gap_is_a_comment(callgraph, options, gap):
    text = app_of(callgraph).to_mlir(*frames(), **options)
    assert re.search(f"^// This dialect cannot express that .*{gap}", text, re.MULTILINE)
    assert text.endswith("}\n")


def test_names_stay_text():
    name = 'a") }\nINJECTED \\ é'
    text = app_of(lambda x: adder(name=name)(noise(8), 8, 1), name).to_mlir(noise(8))
    assert '@"a\\22) }\\0AINJECTED \\5C \\C3\\A9___out_buffer___itbuffer_1___ITin"' in text
    assert "\nINJECTED" not in text


def test_only_a_complete_graph_has_mlir():
    with pytest.raises(ValueError, match="cannot be zero"):
        app_of(lambda x: x).to_mlir(noise(8))


def test_rialltos_methods_refuse_less_than_a_word(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = app_of(copier())
    for method in app.to_mlir, app.build:
        with pytest.raises(ValueError, match="Cannot move non 4B array"):
            method(noise(2))
    assert "not in whole words" in app.to_mlir(noise(27))
    app.build(noise(27))
    assert tw.validate("App.xclbin") == []
