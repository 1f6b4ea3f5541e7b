"""The pictures in renderers that are not browsers."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tilewright.display.picture.style import SHEET
from tilewright.lib.edges import FRAME, EdgeDetect


def test_the_sheet_needs_no_variables_and_keeps_dark_mode():
    assert not re.search(r"var\(|--|font:|transparent", SHEET)
    assert "prefers-color-scheme:dark" in SHEET
    pictures = list((Path(__file__).parents[3] / "docs").glob("*.svg"))
    assert pictures and all(SHEET in picture.read_text() for picture in pictures)


@pytest.mark.skipif(not shutil.which("rsvg-convert"), reason="needs librsvg")
def test_librsvg_draws_dark_text_on_a_light_page():
    def rendered(svg):
        png = subprocess.run(["rsvg-convert"], input=svg.encode(), capture_output=True, check=True).stdout
        return np.asarray(Image.open(io.BytesIO(png)).convert("L"), int)

    blank = np.zeros(FRAME, np.uint8)
    svg = EdgeDetect().compile(blank, blank)._repr_svg_()
    without_text = rendered(re.sub(r"<text.*?</text>", "", svg))
    assert np.median(without_text) > 230
    assert (without_text - rendered(svg) > 60).sum() > 1000
