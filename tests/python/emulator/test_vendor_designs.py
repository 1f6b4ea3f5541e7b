"""Binaries that AMD's compilers built, against NumPy."""

import json
import re

import numpy as np
import pytest
from ml_dtypes import bfloat16
from PIL import Image
from side_by_side import side_by_side
from vendor_designs import vendor_file, vendor_files

import tilewright as tw
from tilewright._core import isa
from tilewright.lib import arithmetic, kernels
from tilewright.lib.video.application import VideoApplication
from tilewright.lib.video.graphs import LAPLACIAN, ScaledColorThreshold
from tilewright.lib.video.player import FrameRunner
from tilewright.running.validation import open_bundle

rng = np.random.default_rng(0)


def rows(function, *images):
    return np.stack(
        [np.ravel(function(*(row.ravel() for row in each))) for each in zip(*images, strict=True)]
    )


def threshold(image, red, green, blue, alpha, kind):
    return kernels.ThresholdRgba.compute(image.ravel(), red, green, blue, alpha, 255, 255, 255, 255, kind)


def gray_of(image):
    return kernels.Rgba2Gray.compute(image.ravel()).reshape(image.shape[:2])


def edges(image):
    gray = np.pad(gray_of(image).astype(int), 1, mode="edge")
    height, width = image.shape[:2]
    total = 0
    for tap, weight in enumerate(LAPLACIAN):
        columns = np.arange(width) + tap % 3
        if tap % 3 == 0:
            columns[64::32] -= 1  # Riallto's filter takes these neighbours from two columns back
        total = total + weight * gray[tap // 3 :][:height, columns]
    mask = np.where(np.clip(total, 0, 255) > 40, 255, 0).astype(np.uint8)
    return arithmetic.add_weighted(arithmetic.rgba(mask.ravel()).ravel(), image.ravel(), 16384, 0, 0)


def colours(image):
    hue = kernels.Rgba2Hue.compute(image.ravel())
    mask = ((hue > 150) & (hue <= 190) | (hue > 230)).astype(np.uint8) * 255
    return arithmetic.rgba(mask).ravel() & image.ravel()


def noise(image):
    gray = gray_of(image)
    return np.where(gray.astype(int) - rows(arithmetic.median, gray) > 10, 255, 0)


RIALLTO = {
    "color_threshold_v1": lambda image: threshold(image, 200, 200, 200, 0, 0),
    "color_threshold_v2": lambda image: [
        threshold(part, *settings)
        for part, settings in zip(np.split(image, 4), ScaledColorThreshold.settings, strict=True)
    ],
    "edge_detect": edges,
    "color_detect": colours,
    "denoise_task_parallel": noise,
    "denoise_data_parallel": lambda image: rows(arithmetic.median, gray_of(image)),
}
ISSUED = {"color_threshold_v1": [1_872_040], "edge_detect": [887_440, 723_521, 308_561, 2_897_677]}


@pytest.mark.parametrize("height", [720, 1080])
@pytest.mark.parametrize("name", RIALLTO)
def test_riallto(name, height):
    runner = tw.AppRunner(vendor_file(f"{name}_{height}p.xclbin"))
    assert runner.backend == "emulator"
    for frame in range(3):
        image = rng.integers(0, 256, (height, height * 16 // 9, 4), np.uint8)
        expected = np.ravel(RIALLTO[name](image))
        result = np.zeros(expected.size, np.uint8)
        runner.call(image, result)
        # Its cores read their parameters as soon as they start, before the first call has written any.
        if name != "edge_detect" or frame > 0:
            np.testing.assert_array_equal(result, expected)
    if height == 720 and name in ISSUED:
        # The published counts are of a first frame, and end with its last output.
        assert [core["issued"] for core in runner.profile()["cores"]] == pytest.approx(
            ISSUED[name], rel=0.002
        )


def test_a_video_application_takes_rialltos_file(tmp_path):
    image = rng.integers(0, 256, (720, 1280, 4), np.uint8)
    Image.fromarray(image).save(tmp_path / "frame.png")
    video = VideoApplication(vendor_file("color_threshold_v1_720p.xclbin"), tmp_path / "frame.png")
    video.app.threshold4ChLine_0.thresholdValue1.value = 17
    result = FrameRunner(video.app, video.videores, video.pxtype_in, video.pxtype_out)(image)
    np.testing.assert_array_equal(result.ravel(), threshold(image, 17, 200, 200, 0, 0))
    video.stop()


def widened_product(a, b):
    return a.astype(np.int32) @ b


def small(dtype, *shape):
    return rng.integers(-40, 40, shape).astype(dtype)


@pytest.mark.parametrize("checks", [False, True])
@pytest.mark.parametrize(
    ("name", "operands", "compute", "issued"),
    [
        ("single-add", lambda: (small(bfloat16, 4096), small(bfloat16, 4096)), np.add, 4290),
        (
            "gemv-288",
            lambda: (small(np.int16, 288, 288), small(np.int16, 288)),
            widened_product,
            26_442,
        ),
        (
            "gemm-256-1col",
            lambda: (small(np.int16, 256, 256), small(np.int16, 256, 256)),
            widened_product,
            551_541,
        ),
    ],
)
def test_mlir_aie(name, operands, compute, issued, checks):
    runner = tw.AppRunner(vendor_file(f"{name}.xclbin"), vendor_file(f"{name}.insts.*"), checks=checks)
    for call in range(3):
        a, b = operands()
        result = np.zeros_like(expected := compute(a, b))
        runner.call(a, b, result)
        np.testing.assert_array_equal(result, expected)
        if call == 0:
            assert runner.profile()["cores"][0]["issued"] == pytest.approx(issued, abs=2)


def test_four_columns_give_the_same_on_any_threads(tmp_path, monkeypatch):
    a, b = small(np.int16, 4, 256, 256), small(np.int16, 4, 256, 256)
    expected = np.stack([widened_product(*pair) for pair in zip(a, b, strict=True)])
    narrow = vendor_file("gemm-256-1col.xclbin"), vendor_file("gemm-256-1col.insts.*")
    paths = side_by_side(*narrow, [array[0].nbytes for array in (a, b, expected)], tmp_path)
    profiles = []
    for threads in "12":
        monkeypatch.setenv("TILEWRIGHT_THREADS", threads)
        runner, result = tw.AppRunner(*paths), np.zeros_like(expected)
        runner.call(a, b, result)
        np.testing.assert_array_equal(result, expected)
        profiles.append(runner.profile())
    assert profiles[0] == profiles[1] and len(profiles[0]["cores"]) == 4


def test_every_bundle_decodes_and_its_text_assembles_to_the_same():
    bundles = {
        (code[address : address + size], text)
        for path in vendor_files("*.xclbin")
        for _, _, code in isa.programs(open_bundle(path))
        for address, size, text in isa.disassemble(code)
        if any(code[address : address + 16])  # zeros fill the gaps between functions
    }
    for code, text in bundles:
        again = isa.assemble(text)
        # Slot L alone has two formats, and the assembler takes the shorter.
        assert again == code or (len(again), len(code), isa.disassemble(again)[0][2]) == (6, 8, text)


def test_the_text_agrees_with_the_listings_of_chess():
    def parts(text):
        words = (" ".join(part.lower().split()) for part in text.split(";"))
        return sorted(re.sub(r"#[^\d-]\S*", "#0", word) for word in words if not word.startswith("nop"))

    lines = [
        match
        for path in vendor_files("*.elf.lst")
        for match in re.findall(r"^ +\d+ +((?:0x\w\w )+) +([A-Z].*)", path.read_text(), re.M)
    ]
    assert lines
    for code, text in lines:
        ((_, _, ours),) = isa.disassemble(bytes(int(byte, 16) for byte in reversed(code.split())))
        assert parts(ours) == parts(text)


def captured(name):
    return json.loads(vendor_file(f"{name}.json").read_text())


@pytest.mark.parametrize("mode", [0, 1, 2, 3, 8, 9, 10, 11, 12, 13])
def test_rounding_to_bfloat16_as_on_silicon(emulate, mode):
    capture = captured(f"vec_conv_bf16_edge_r{mode}")
    loads = "vlda amll0, [p0, #0] | vlda amlh0, [p0, #32]"
    body = f"mov crRnd, #{mode} | {loads} | vst.conv.bf16.fp32 bml0, [p1, #0]"
    blocks = np.array(capture["input"], np.uint32).reshape(-1, 16)
    assert np.ravel([emulate(body, block, np.uint16)[:16] for block in blocks]).tolist() == capture["silicon"]


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("vec_convexp_bf16_denorm", "vlda.conv.fp32.bf16 bml0, [p0, #0] | vmov x0, bml0"),
        ("vec_vfloor_bf16_denorm", "vlda wl1, [p0, #0] | vfloor.s32.bf16 x0, wl1, s0"),
    ],
)
def test_denormals_as_on_silicon(emulate, name, body):
    capture = captured(name)
    blocks = np.array(capture["input"], np.uint16).reshape(-1, 16)
    results = [emulate(f"{body} | vst wl0, [p1, #0] | vst wh0, [p1, #32]", b, np.uint32)[:16] for b in blocks]
    np.testing.assert_array_equal(np.ravel(results), np.array(capture["silicon"]) % 2**32)


def test_overflowing_products_as_on_silicon(emulate):
    capture = captured("vec_mac_bf16_ovf")
    a, b = (np.array(capture[key], np.uint16).reshape(-1, 32) for key in ("input_a", "input_b"))
    body = "mov r0, #28 | vmul.f bml0, x0, x1, r0 | vmov x2, bml0"
    results = np.ravel([emulate.vectors(body, *pair, np.float32) for pair in zip(a, b, strict=True)])
    np.testing.assert_array_equal(results, np.array(capture["silicon"], np.uint32).view(np.float32))


def test_a_hand_scheduled_product_takes_its_time_on_silicon(emulate):
    source = vendor_file("tensor_kernel_32x32x32_bf16_bf16_fp32.s").read_text()
    lines = [line.partition("//")[0].strip() for line in source.splitlines()]
    kernel = "\n".join(line for line in lines if not re.match(r"\.(globl|p2align|type|size)", line))
    kernel = re.sub(r"#([-\d(][-+*/\d() ]*)", lambda m: f"#{int(eval(m[1]))}", kernel)
    arguments = "movxm p0, #0x74000\nmovxm p1, #0x78000\nmovxm p2, #0x7c000"
    slots, cycles = "nop | " * 5, []
    for calls in (1, 101):
        # As a compiler writes the loop: the arguments and the count are set in the delay slots.
        loop = f"mov r16, #{calls}\nagain: jl #kernel\n{arguments}\nadd r16, r16, #-1\nnop\njnz r16, #again"
        emulate(
            f"{loop}\n{slots} j #end | {slots} kernel:\n{kernel}\nend:",
            np.zeros(1),
            np.uint8,
            spaced=False,
        )
        cycles.append(emulate.runner.profile()["cores"][0]["issued"])
    # The loop around it takes 12 cycles here.
    assert (cycles[1] - cycles[0]) / 100 == 288 + 12 == pytest.approx(296.4, rel=0.03)
