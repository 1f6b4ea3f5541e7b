"""Shows code and pictures in Jupyter, or as text where IPython is not running."""

from tilewright._extras import require
from tilewright._ipython import running_shell


def show(representations: dict[str, str]) -> None:
    """Show the richest of `representations`, by MIME type, that the front end can."""
    if shell := running_shell():
        shell.display_pub.publish(representations)
    else:
        print(representations["text/plain"])


def show_picture(svg: str, name: str) -> None:
    show({"image/svg+xml": svg, "text/plain": f"<picture of {name}: save() writes it>"})


def show_code(text: str, language: str) -> None:
    if running_shell():
        display = require("IPython.display", "showing code")
        display.display(display.Code(data=text + "\n", language=language))
    else:
        print(text)
