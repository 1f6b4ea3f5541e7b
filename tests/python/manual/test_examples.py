"""The examples check their own results, and say so when they are right."""

import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"

RUNS = {
    "collatz.py": "the most steps are 237, from 3711",
    "matmul.py": "bfloat16: the 512 x 512 product agrees",
    "whole_array.py": "npu2: the product agrees",
    "decoder_step.py": "128 steps from one design agree",
    "log_mel.py": "198 frames of 80 bands agree",
    "picture.py": "equalise: (767, 1365, 3), levels 1 to 255, as in NumPy",
    "fir.py": "1,048,576 samples agree",
    "digits.py": "All 1,797 predictions are NumPy's. Of the unseen digits, 9",
    "needleman_wunsch.py --kernels 9 --columns 1": "9 kernels on npu1",
    "needleman_wunsch.py": "9 kernels on npu1",
    "needleman_wunsch.py --kernels 32 --device npu2": "32 kernels on npu2",
    "needleman_wunsch.py --kernels 64": "64 kernels on npu1",
}


@pytest.mark.parametrize("command", RUNS)
@pytest.mark.filterwarnings("error::tilewright.TilewrightWarning")
def test_example(command, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", command.split())
    runpy.run_path(str(EXAMPLES / sys.argv[0]), run_name="__main__")
    assert RUNS[command] in capsys.readouterr().out


# These download their models, and are run in tests/python/onnx_models.
MODELS = {"rank_sentences.py", "classify_photograph.py", "generate_text.py"}


def test_every_example_is_run():
    assert {path.name for path in EXAMPLES.glob("*.py")} == {command.split()[0] for command in RUNS} | MODELS


def test_the_product_takes_sixteen_tiles():
    example = runpy.run_path(str(EXAMPLES / "matmul.py"))
    tiles = example["TiledProduct"]().compile(*example["operands"]("int8")).report()["tiles"]
    assert len({tuple(tile) for tile in tiles.values()}) == 16


@pytest.mark.parametrize(
    ("kernels", "options", "tiles"),
    [(9, {"columns": 1}, 3), (9, {}, 9), (32, {"device": "npu2"}, 29), (64, {}, 16)],
)
def test_the_alignment_spreads_over_the_array(kernels, options, tiles):
    example = runpy.run_path(str(EXAMPLES / "needleman_wunsch.py"))
    design = example["Alignment"](kernels - 1).compile(*example["arguments_for"](kernels - 1), **options)
    assert len({tuple(tile) for tile in design.report()["tiles"].values()}) >= tiles


def test_the_plain_alignment_score():
    score = runpy.run_path(str(EXAMPLES / "needleman_wunsch.py"))["plain_score"]
    assert score(b"GATTACA", b"GATTACA") == 7 * 2
    assert score(b"GATTACA", b"GATCACA") == 6 * 2 - 1
    assert score(b"GATTACA", b"ATTAC") == 5 * 2 - 2 * 2
