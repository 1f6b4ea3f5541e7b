"""ONNX's node tests: each passes or is refused, and the manual lists the promised ones that are refused."""

import re
from pathlib import Path

import onnx.backend.test
import pytest
from node_cases import cases, is_promised, refusal_of

import tilewright as tw

PAGE = Path(__file__).parents[3] / "docs" / "onnx-operators.md"
PARTS = 8


@pytest.mark.parametrize("part", range(PARTS))
def test_none_is_wrong(part):
    listed = set(re.findall(r"`(test_\w+)`", PAGE.read_text()))
    own = cases()[part::PARTS]
    refused = {case.name for case in own if refusal_of(case, f"npu{1 + part % 2}")}
    promised = {case.name for case in own if is_promised(case)}
    assert len(refused & promised) <= 0.05 * len(promised)
    if onnx.__version__.startswith("1.24."):
        assert refused & promised == listed & promised


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_onnxs_own_runner_drives_the_backend():
    runner = onnx.backend.test.BackendTest(tw.onnx.backend, __name__).include("test_(gemm_alpha|slice)_cpu")
    suite = runner.test_cases["OnnxBackendNodeModelTest"]
    for name in ("test_gemm_alpha_cpu", "test_slice_cpu"):
        result = suite(name).run()
        assert result.wasSuccessful() and not result.skipped
    assert not tw.onnx.backend.supports_device("CUDA")
