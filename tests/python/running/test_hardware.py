"""The examples on the NPU beside the simulator, and the Python side of the XRT back end."""

import copy
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import foreign_files as foreign
import numpy as np
import pytest

import tilewright as tw
from tilewright._core import machine
from tilewright.lib import Plus1
from tilewright.riallto.handoff_file import GivenHandoff
from tilewright.riallto.instructions import PlaceholderSequence
from tilewright.riallto.rtps import handoff_rtps

EXAMPLES = Path(__file__).parents[3] / "examples"


class Increment(tw.AppBuilder):
    def __init__(self):
        super().__init__()
        self.plus = Plus1()

    def callgraph(self, x):
        x[:] = self.plus(x, len(x))


def arrays_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


def compare_every_run(monkeypatch, backend, device):
    """Make `run` use the simulator and then `backend`. The list gains an entry for each that agreed."""
    run, agreed = tw.AppBuilder.run, []

    def run_on_both(app, *args, **options):
        options["device"] = device
        copies = copy.deepcopy(args)
        expected = arrays_in([copies, run(app, *copies, **options, backend="simulator")])
        result = run(app, *args, **options, backend=backend)
        for ours, theirs in zip(expected, arrays_in([args, result]), strict=True):
            assert theirs.tobytes() == ours.tobytes(), (
                f"{np.sum(theirs != ours)} of {ours.size} elements differ"
            )
        agreed.append(app)
        return result

    monkeypatch.setattr(tw.AppBuilder, "run", run_on_both)
    return agreed


@pytest.mark.parametrize("example", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_on_the_npu(example, monkeypatch):
    monkeypatch.delenv("TILEWRIGHT_SYSFS")
    if machine.installed_npu() is None:
        pytest.skip("the amdxdna driver serves no NPU")
    _, device = machine.open_npu()
    agreed = compare_every_run(monkeypatch, "xrt", device)
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(str(EXAMPLES / example), run_name="__main__")
    assert agreed


def test_the_comparison_notices_a_difference(monkeypatch):
    def run(app, x, backend, device):
        x += backend == "xrt"

    agreed = compare_every_run(monkeypatch, "simulator", "npu1")
    Increment().run(np.zeros(64, np.uint8))
    assert len(agreed) == 1
    monkeypatch.setattr(tw.AppBuilder, "run", run)
    compare_every_run(monkeypatch, "xrt", "npu1")
    with pytest.raises(AssertionError, match="64 of 64 elements differ"):
        Increment().run(np.zeros(64, np.uint8))


def test_a_build_without_peano_says_what_it_lacks(monkeypatch):
    monkeypatch.delenv("PEANO_INSTALL_DIR", raising=False)
    design = Increment().compile(np.zeros(64, np.uint8))
    assert design.report()["unchecked"] == ["stack size", "program size"]
    with pytest.raises(tw.BundleError, match="no machine code"):
        design.load(backend="xrt")


def test_a_handoff_fills_rialltos_placeholders(tmp_path):
    (tmp_path / "a.seq").write_text(foreign.hex_text(foreign.RIALLTO_WORDS))
    ports = {
        "x": {},
        "y": {},
        "z": {},
        "low": {"ctype": "rtp", "value": 40},
        "high": {"ctype": "rtp", "value": -1},
    }
    kernel = {"type": "CT", "tloc": [0, 2], "ports": ports}
    handoff = GivenHandoff({"kernels": {"k": kernel}})
    sent = []
    runner = SimpleNamespace(instruction_words=bytes, replace_instructions=sent.append)
    placeholders = PlaceholderSequence(runner, tmp_path / "a.seq", is_named=False)
    placeholders.send(handoff_rtps(handoff), handoff)
    assert sent[0][17:23].tolist() == [0x02000200, 0x2C00, 40, 0x02000200, 0x2C04, 0xFFFFFFFF]

    kernel["tloc"] = [0, 3]
    with pytest.raises(tw.BundleError, match="the instructions do not write"):
        placeholders.send(handoff_rtps(handoff), handoff)
