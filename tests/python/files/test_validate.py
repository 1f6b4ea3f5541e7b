"""`validate` and `inspect` on compiled applications, whole and with single words of the file patched."""

import json
import struct

import numpy as np
import pytest

import tilewright as tw
from tilewright.cli import main
from tilewright.sequence import Sequence

ADD = """
extern "C" void add(uint8_t* in, uint8_t* out, int amount) {
  for (int i = 0; i < 64; ++i) out[i] = in[i] + amount;
}"""
BRANCHES = 5


class Gather(tw.AppBuilder):
    def __init__(self):
        self.split = tw.MTSplit(BRANCHES)
        self.kernels = [tw.Kernel(ADD, outputs={"out": "in"}) for _ in range(BRANCHES)]
        self.concat = tw.MTConcat()
        super().__init__()

    def callgraph(self, x, y):
        for row in range(len(x)):
            parts = self.split(x[row])
            y[row] = self.concat([kernel(parts[i], i) for i, kernel in enumerate(self.kernels)])


@pytest.fixture(scope="module")
def design():
    frame = np.zeros((6, 64 * BRANCHES), np.uint8)
    return Gather().compile(frame, frame.copy())


@pytest.fixture
def xclbin(design, tmp_path):
    return design.save(tmp_path)


def ids(diagnostics):
    return [diagnostic.id for diagnostic in diagnostics]


def configuration_writes(file):
    """The address of each plain write of the CDO, and where in the file its value is."""
    header = file.index(struct.pack("<3I", 4, 0x004F4443, 0x200))
    at = header + 20
    end = at + 4 * struct.unpack_from("<I", file, header + 12)[0]
    while at < end:
        command, operand = struct.unpack_from("<2I", file, at)
        if command == 0x20103:
            yield operand, at + 8
        length = command >> 16 & 0xFF
        at += 4 * (operand + 2 if length == 255 else length + 1)


def patched(file, at, value):
    return file[:at] + struct.pack("<I", value) + file[at + 4 :]


def test_a_built_application_is_sound(xclbin, capsys):
    assert tw.validate(xclbin) == tw.validate(xclbin.read_bytes()) == []
    assert main(["validate", str(xclbin)]) == 0
    assert capsys.readouterr().out == "sound\n"


def test_clearing_any_switch_setting_names_the_cut_connection(xclbin, design):
    file = xclbin.read_bytes()
    reports = []
    for address, at in configuration_writes(file):
        if address & 0xFFE00 in (0x3F000, 0xB0000):
            faults = tw.validate(patched(file, at, 0))
            assert ids(faults) in (["route-cut", "bundle-altered"], ["token-route", "bundle-altered"])
            assert f"({address >> 25}, {address >> 20 & 31})" in faults[0].message
            reports.append(str(faults[0]))
    for instance in design.report()["tiles"]:
        assert any(f"{instance}.out" in report and "nothing reaches" in report for report in reports)


def test_a_broken_rule_stops_the_load(xclbin):
    file = xclbin.read_bytes()
    at = next(at for address, at in configuration_writes(file) if address & 0xFFF00 == 0xB0000)
    with pytest.raises(tw.BundleError, match="route-cut"):
        tw.AppRunner(patched(file, at, 0))


def test_an_edited_seq_beside_the_xclbin_is_checked(xclbin):
    sequence = Sequence(xclbin.with_suffix(".seq"))
    patch = next(operation for operation in sequence.operations if operation.opcode == 0x81)
    patch.words[10] += 4
    sequence.txt(xclbin.with_suffix(".seq"))
    assert ids(tw.validate(xclbin)) == ["host-bounds"]
    assert tw.validate(xclbin.read_bytes()) == []


def test_inspect_agrees_with_the_report(xclbin, design, capsys):
    assert main(["inspect", str(xclbin), "--json"]) == 0
    description = json.loads(capsys.readouterr().out)
    tiles = design.report()["tiles"]
    assert {instance["name"]: instance["tile"] for instance in description["instances"]} == tiles
    assert all(route["complete"] for route in description["routes"])
    assert sum(route["source"]["direction"] == "MM2S" for route in description["routes"]) == 2 * BRANCHES + 2

    assert main(["inspect", str(xclbin)]) == 0
    text = capsys.readouterr().out
    for name, (column, row) in tiles.items():
        assert f"({column}, {row}) compute tile: {name}" in text
