"""Random graphs of compiled kernels give what NumPy gives, on both devices and at every width."""

import numpy as np
import pytest
from dataflow_kernels import application, check_calls
from random_graphs import random_graph
from random_programs import RandomProgram

WIDTHS = [("npu1", columns) for columns in (None, 1, 2, 3, 4)] + [("npu2", n) for n in (None, *range(1, 9))]
GRAPHS_FOR_EACH_WIDTH = 4


def seeds_of(device, columns):
    first = GRAPHS_FOR_EACH_WIDTH * WIDTHS.index((device, columns))
    return range(first, first + GRAPHS_FOR_EACH_WIDTH)


@pytest.mark.parametrize(("device", "columns"), WIDTHS)
def test_a_random_graph_is_right(device, columns):
    for seed in seeds_of(device, columns):
        app, x, out, expected = random_graph(seed)
        app.run(x, out, seed=seed, schedule_seed=seed, device=device, columns=columns)
        np.testing.assert_array_equal(out, expected, f"seed {seed}")


@pytest.mark.filterwarnings(r"ignore:warning\[call-order\]")
@pytest.mark.parametrize(("device", "columns"), WIDTHS)
def test_a_random_program_is_right(device, columns):
    for seed in seeds_of(device, columns):
        program = RandomProgram(seed, columns or 4)
        design = application(program).compile(*program.arguments(), seed=seed, device=device, columns=columns)
        calls = [program.arguments(call) for call in range(3)]
        check_calls(design, program, calls, schedule_seed=seed if seed % 2 else None)
