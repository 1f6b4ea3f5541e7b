"""Streams that share a link as packets."""

import numpy as np
import pytest
from random_graphs import random_graph

from tilewright._core.bundle import Bundle


@pytest.mark.parametrize(("seed", "columns"), [(0, 1), (20, 1), (113, 1), (13, 2), (47, 2)])
def test_packets_serve_where_circuits_run_out(seed, columns):
    app, x, out, expected = random_graph(seed, (5, 9, 14))
    design = app.compile(x, out, columns=columns)
    routes = Bundle(design._xclbin).describe()["routes"]
    assert any(route["packet_id"] is not None and route["source"]["channel"] is not None for route in routes)
    for order in None, 1, 2, 3:
        result = out.copy()
        with design.load(schedule_seed=order) as runner:
            runner.call(x=x, out=result)
        np.testing.assert_array_equal(result, expected)
