"""Each case is one stretch of work that both a vendor's C++ and its machine code do.

The cases take turns, in the order listed, between the half that the model was tuned on and the other half.
"""

import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ml_dtypes import bfloat16

import tilewright as tw
from costs.executed import call_cycles

WIDTH, HEIGHT = 1280, 720
rng = np.random.default_rng(0)


class Out(NamedTuple):
    """An argument that the kernel writes."""

    array: Any


class Call(NamedTuple):
    source: Path | str
    entry: str
    arguments: tuple[Any, ...]
    times: float = 1
    options: dict[str, Any] | None = None

    def counted(self) -> float:
        options = dict(self.options or {})
        probe = tw.Kernel(self.source, top_function=self.entry, **options)
        names = [parameter.name for parameter in probe._signature.parameters]
        written = {n: a.array for n, a in zip(names, self.arguments, strict=True) if isinstance(a, Out)}
        outputs = {name: (array.shape, array.dtype) for name, array in written.items()}
        kernel = tw.Kernel(self.source, top_function=self.entry, outputs=outputs, **options)
        given = [argument for argument in self.arguments if not isinstance(argument, Out)]
        arrays = [argument for argument in given if isinstance(argument, np.ndarray)]

        class Once(tw.AppBuilder):
            def callgraph(self, *proxies: Any) -> Any:
                rest = iter(proxies)
                return kernel(*(next(rest) if isinstance(each, np.ndarray) else each for each in given))

        (core,) = Once().profile(*arrays, device="npu1")["cores"]
        clearing = sum(array.nbytes for array in written.values()) // 32  # which vendors' designs do not do
        return float((core["issued"] - clearing) * self.times)


class Case(NamedTuple):
    name: str
    executed: Callable[[], float]
    calls: list[Call]


def vendor(pattern: str) -> Path:
    return next(Path(os.environ["TILEWRIGHT_VENDOR_FILES"]).rglob(pattern))


def numbers(dtype: Any, count: int) -> Any:
    return (rng.normal(size=count) if dtype == bfloat16 else rng.integers(0, 100, count)).astype(dtype)


@functools.cache
def issued_per_row(design: str) -> list[float]:
    frame = rng.integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    with tw.AppRunner(vendor(f"{design}_720p.xclbin")) as runner:
        for _ in range(2):  # the first has the start-up code, and may have no parameters yet
            runner.call(frame, frame.copy())
        return [core["issued"] / HEIGHT for core in runner.profile()["cores"]]


def riallto_designs() -> dict[str, list[list[Call]]]:
    """What each core does for a row, as the designs' MLIR has it."""
    gray, rgba = numbers(np.uint8, WIDTH), numbers(np.uint8, 4 * WIDTH)

    def call(file: str, entry: str, *arguments: Any) -> Call:
        return Call(vendor(f"{file}.cpp"), entry, arguments)

    def threshold(kind: int, row: Any = gray) -> Call:
        return call("threshold_grayscale", "threshold_grayscale", row, Out(row), row.size, 40, 255, kind)

    def add_weighted(row: Any) -> Call:
        return call("addWeighted", "addWeighted", row, row.copy(), Out(row), row.size, 16384, 16384, 0)

    def denoise(row: Any) -> list[Call]:
        to_gray = call("rgba2gray", "rgba2gray", rgba[: 4 * row.size], Out(row), 4 * row.size)
        return [
            to_gray,
            call("median", "median", row, Out(row), row.size),
            add_weighted(row),
            threshold(0, row),
        ]

    to_rgba = call("gray2rgba", "gray2rgba", gray, Out(rgba), WIDTH)
    three_rows = (
        '#include "filter2d.h"\n'
        'extern "C" void filter(uint8_t* a, uint8_t* b, uint8_t* c, int16_t* taps, uint8_t* out, int n) {\n'
        "  filter2d_3lines_aie(a, b, c, out, n, taps);\n}"
    )
    rows = (gray, gray.copy(), gray.copy(), numbers(np.int16, 10), Out(gray), WIDTH)
    correlate = Call(three_rows, "filter", rows, options={"include_dirs": [vendor("filter2d.h").parent]})
    half = rgba[: 2 * WIDTH]
    by_colour = call("threshold_rgba", "thresholdRgba", half, Out(half), half.size, *[200] * 4, *[255] * 4, 0)
    keep = [
        call("bitwiseOr", "bitwiseOr", gray, gray.copy(), Out(gray), WIDTH),
        to_rgba,
        call("bitwiseAnd", "bitwiseand", rgba, rgba.copy(), Out(rgba), rgba.size),
    ]
    in_range = [threshold(3), threshold(1)]
    return {
        "edge_detect": [denoise(gray)[:1], [correlate], [threshold(0)], [to_rgba, add_weighted(rgba)]],
        "color_detect": [
            [call("rgba2hue", "rgba2hue", rgba, Out(gray), rgba.size)],
            in_range,
            in_range,
            keep,
        ],
        "denoise_task_parallel": [[each] for each in denoise(gray)],
        "color_threshold_v1": [[by_colour._replace(times=2)]],
    }


def riallto_cases() -> Iterator[Case]:
    seen = set()
    for design, cores in riallto_designs().items():
        for index, calls in enumerate(cores):
            name = " + ".join(dict.fromkeys(call.entry for call in calls))
            if name not in seen:
                seen.add(name)
                yield Case(name, lambda d=design, i=index: issued_per_row(d)[i], calls)  # type: ignore[misc]


def mlir_aie_cases() -> Iterator[Case]:
    folder = Path(os.environ["MLIR_AIE_SOURCE"], "aie_kernels/aie2")

    def issued(design: str, *arrays: Any) -> float:
        with tw.AppRunner(vendor(f"{design}.xclbin"), vendor(f"{design}.insts.*")) as runner:
            for _ in range(2):
                runner.call(*(array.copy() for array in arrays))
            return float(runner.profile()["cores"][0]["issued"])

    vector, block, sums = numbers(bfloat16, 1024), numbers(np.int16, 1024), numbers(np.int32, 1024)
    add = Call(folder / "add.cc", "eltwise_add_bf16_vector", (vector, vector.copy(), Out(vector)), 4)
    yield Case(add.entry, lambda: issued("single-add", *[np.tile(vector, 4)] * 3), [add])
    sizes = {"defines": {"DIM_M": 32, "DIM_K": 32, "DIM_N": 32, "i16_i32_ONLY": None}}
    product = Call(folder / "mm.cc", "matmul_i16_i32", (block, block.copy(), Out(sums)), 8**3, sizes)
    matrices = np.tile(block, 64), np.tile(block, 64), np.tile(sums, 64)
    yield Case(product.entry, lambda: issued("gemm-256-1col", *matrices), [product])
    by_vector = Call(
        folder / "mv.cc", "matvec_vectorized_i16_i32", (block, block[:32].copy(), Out(sums[:32])), 9**2
    )
    yield Case(by_vector.entry, lambda: issued("gemv-288", np.tile(block, 81), block, sums), [by_vector])


def amanuensis_cases() -> Iterator[Case]:
    """Its two int8 matrix products are left out, as their scripts build them with no optimisation."""

    def case(build: str, file: str, entry: str, *arguments: Any) -> Case:
        elf = vendor(f"{build}.mlir.prj/main_core_0_2.elf")
        plain = [each.array if isinstance(each, Out) else each for each in arguments]
        source = vendor(file)
        text = f'#include <stdint.h>\nextern "C" {{\n#include "{source.name}"\n}}'
        is_c = source.suffix == ".c"
        call = Call(text if is_c else source, entry, arguments, options={"include_dirs": [source.parent]})
        return Case(f"{entry} ({file})", lambda: call_cycles(elf, entry, *plain), [call])

    def narrow(count: int) -> Any:
        return numbers(np.int8, count)

    row, matrix, samples = numbers(bfloat16, 1024), numbers(bfloat16, 4096), numbers(np.int16, 512)
    yield case("gelu_bf16", "gelu_simple_xdna1.cc", "gelu_bf16", row, Out(row))
    yield case("gelu_simple", "gelu_int8.c", "gelu_int8_512", narrow(512), Out(narrow(512)), 512)
    yield case("layernorm_simple", "layernorm_int8.c", "layernorm_int8_256", narrow(768), Out(narrow(256)))
    yield case("attention_simple", "attention_int8.c", "attention_16x16", narrow(768), Out(narrow(256)), 2)
    yield case("mel_fixed_v3", "fft_fixed_point.c", "apply_hann_window_fixed", Out(samples), samples, 400)
    yield case("softmax_bf16", "softmax_bf16_xdna1.cc", "softmax_bf16", row, Out(row))
    yield case("layernorm_bf16", "layernorm_bf16_xdna1.cc", "layernorm_simple_bf16", row, Out(row))
    yield case(
        "build_final/test_nosqrt_ln",
        "layernorm_512_nosqrt.cc",
        "layernorm_512_nosqrt",
        row[:512],
        Out(row[:512]),
    )
    product = (matrix, matrix.copy(), Out(matrix))
    yield case("matmul_bf16_vectorized", "matmul_bf16_vectorized_xdna1.cc", "matmul_bf16_64x64", *product)
    yield case("matmul_bf16", "matmul_bf16_xdna1.cc", "matmul_bf16_64x64", *product)
    spectrum = numbers(np.int16, 1024)
    yield case("mel_fixed_v3", "fft_fixed_point.c", "fft_radix2_512_fixed", samples, Out(spectrum))
    yield case(
        "mel_fixed_v3",
        "fft_fixed_point.c",
        "compute_magnitude_fixed",
        spectrum,
        Out(numbers(np.int32, 256)),
        256,
    )


def all_cases() -> list[Case]:
    return [*riallto_cases(), *mlir_aie_cases(), *amanuensis_cases()]
