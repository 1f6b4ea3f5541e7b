"""A netlist as people type it."""

import tilewright as tw


def placed(host, core, host_kind, core_kind):
    nodes = [{"name": host, "kind": host_kind}, {"name": "core", "kind": core_kind}]
    nets = [{"id": 0, "source": "host", "sinks": [core], "bytes": 256, "depths": [2, 2]}]
    return tw.place({"nodes": nodes, "nets": nets}) | {"seconds": 0}


def test_capitals_in_a_kind_and_spaces_round_a_word_change_nothing():
    clean = placed("host", "core", "interface", "compute")
    assert placed(" host", "core ", "INTERFACE", " Compute\t") == clean
