"""In: an xclbin's path. Out: the files that lie beside it.

An xclbin without a manifest holds no instructions, and needs those files. Beside one that has a manifest they
may only agree: a file that differs may be an edit or a leftover, and nothing in it tells which.
"""

from pathlib import Path

from tilewright._core.bundle import Bundle, read_file, read_instruction_words
from tilewright.errors import BundleError
from tilewright.files import PathLike


def beside(xclbin: PathLike, suffix: str) -> Path | None:
    path = Path(xclbin).with_suffix(suffix)
    return path if path != Path(xclbin) and path.is_file() else None


def missing_instructions(xclbin: PathLike, bundle: Bundle) -> Path | None:
    """The file that supplies the instructions, if the xclbin has none."""
    return None if bundle.has_manifest else beside(xclbin, ".seq") or beside(xclbin, ".insts.bin")


def require_same_instructions(xclbin: PathLike, bundle: Bundle) -> None:
    """Refuse a NAME.seq that does not repeat the xclbin's own instructions."""
    # An altered xclbin is itself at fault, as loading it will say.
    if not bundle.has_manifest or bundle.altered or (path := beside(xclbin, ".seq")) is None:
        return
    contents = read_file(path)
    try:
        if read_instruction_words(contents) == bundle.instruction_words:
            return
        problem = "holds other instructions than the xclbin beside it"
    except BundleError as error:
        problem = f"does not hold the instructions of the xclbin beside it: {error.diagnostic.message}"
    raise stale_file(path, problem, "fw_sequence=", "--instructions")


def stale_file(path: PathLike, problem: str, argument: str, option: str) -> BundleError:
    return BundleError.of(
        RuntimeError,
        id="stale-file",
        message=f"'{path}' {problem}",
        hint=f"if you edited it, name it with {argument} (or {option}); otherwise delete it, or build again",
    )
