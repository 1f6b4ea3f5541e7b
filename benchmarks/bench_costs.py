"""Counted cycles against executed ones, and emulated times against published ones (docs/timing.md)."""

import os
import statistics
import warnings

import numpy as np
from frames import SIZES, photograph, print_table, ratio_row, time_interleaved, verdict

import tilewright as tw
from tilewright.lib.edges import EdgeDetect

# xdna-npu-toolkit's, from Python. It gives two times for the product.
PUBLISHED = {"single-add": (0.275e-3,), "gemv-288": (0.376e-3,), "gemm-256-1col": (0.82e-3, 1.10e-3)}


def vendor_rows() -> list[tuple[str, ...]]:
    from costs import cases

    rows: list[tuple[str, ...]] = []
    errors: tuple[list[float], list[float]] = ([], [])
    for index, case in enumerate(cases.all_cases()):
        counted, executed = sum(call.counted() for call in case.calls), case.executed()
        errors[index % 2].append(max(counted / executed, executed / counted))
        what = f"{('Tuned on', 'Held out')[index % 2]}: {case.name}"
        rows.append(
            (what, f"{counted:,.0f} ({counted / executed:.2f}x)", f"executed: {executed:,.0f}", "", "")
        )
    worst, median = max(errors[1]), statistics.median(errors[1]) - 1
    rows.append(("Held out: the worst", f"{worst:.2f}x", "", "2x", verdict(worst <= 2)))
    rows.append(("Held out: the median error", f"{median:.0%}", "", "30%", verdict(median <= 0.3)))

    for design, cores in cases.riallto_designs().items():
        if len(cores) > 1:
            found = np.argmax([sum(call.counted() for call in calls) for calls in cores])
            busiest = np.argmax(cases.issued_per_row(design))
            rows.append(
                (
                    f"Busiest core: {design}",
                    str(found),
                    f"emulator: {busiest}",
                    "the same",
                    verdict(found == busiest),
                )
            )

    for design, times in PUBLISHED.items():
        with tw.AppRunner(cases.vendor(f"{design}.xclbin"), cases.vendor(f"{design}.insts.*")) as runner:
            runner.call(*np.zeros((3, 1 << 18), np.uint8))
            seconds = runner.profile()["seconds"]
        for published in times:
            measured = f"{seconds * 1e3:.3f} ms ({seconds / published:.2f}x)"
            is_met = abs(seconds / published - 1) <= 0.3
            rows.append(
                (f"Emulated: {design}", measured, f"an NPU: {published * 1e3:.3f} ms", "30%", verdict(is_met))
            )
    return rows


def speed_rows() -> list[tuple[str, ...]]:
    frame = photograph(SIZES["1080p"])
    out, app = frame.copy(), EdgeDetect(1920)
    profiled, plain = time_interleaved(
        lambda: app.profile(frame, out), lambda: app.run(frame, out), rounds=3, calls=3
    )
    with app.compile(frame, out).load() as runner:

        def call_and_profile() -> None:
            runner.call(frame, out)
            runner.profile()

        again, call = time_interleaved(call_and_profile, lambda: runner.call(frame, out), rounds=3, calls=5)
    return [
        ratio_row("app.profile, of 1080p edge detection", profiled, "app.run", plain, 5),
        ratio_row("A call and runner.profile", again, "a replayed call", call, 5),
    ]


def main() -> None:
    rows = speed_rows()
    if {"TILEWRIGHT_VENDOR_FILES", "MLIR_AIE_SOURCE"} <= os.environ.keys():
        warnings.simplefilter("ignore")  # about the vendors' sources
        rows += vendor_rows()
    else:
        print("Set TILEWRIGHT_VENDOR_FILES and MLIR_AIE_SOURCE to compare with vendors' binaries.")
    print_table(rows)


if __name__ == "__main__":
    main()
