"""In: a core's ELF file, one of its functions, and arguments. Out: the cycles of a call, on the emulator."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from elftools.elf.elffile import ELFFile

import tilewright as tw
from tilewright._core import isa

sys.path.append(str(Path(__file__).parents[2] / "tests/python/fixtures"))
import foreign_files  # type: ignore[import-not-found]
import machine_code  # type: ignore[import-not-found]

OWN_MEMORY, NORTH_MEMORY = 0x70000, 0x60000  # as the core sees them
NORTH_TILE = 3 << 20
STACK = NORTH_MEMORY + 0xC000
RINGS = {**machine_code.ring(0, 0xFE00, 0, 1), **machine_code.ring(1, 0xFF00, 3, 2)}


def call_cycles(elf: Path, function: str, *arguments: Any) -> int:
    """Arrays are passed as pointers, and integers in registers."""
    with elf.open("rb") as stream:
        file = ELFFile(stream)
        symbols: Any = file.get_section_by_name(".symtab")
        address = symbols.get_symbol_by_name(function)[0]["st_value"]
        segments = {segment["p_paddr"]: segment.data() for segment in file.iter_segments("PT_LOAD")}
    code = segments.pop(0)
    memory = {machine_code.CORE + start - OWN_MEMORY: data for start, data in segments.items()}
    moves, pointers, registers, offset = [f"movxm sp, #{STACK}"], 0, 0, 0
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            memory[NORTH_TILE + offset] = argument.tobytes()
            moves.append(f"movxm p{pointers}, #{NORTH_MEMORY + offset}")
            pointers, offset = pointers + 1, offset + -(-argument.nbytes // 64) * 64
        else:
            moves.append(f"movxm r{registers}, #{np.uint32(argument % 2**32).view(np.int32)}")
            registers += 1
    setup = " | ".join(moves)
    jump = 6  # the call and its delay slots
    return _issued(code, memory, f"{setup} | jl #{address}") - _issued(code, memory, f"{setup} | nop") + jump


def _issued(code: bytes, memory: dict[int, bytes], body: str) -> int:
    """The file's start-up code is replaced by a jump to `body`, which follows the rest."""
    code = code.ljust(-(-len(code) // 16) * 16, b"\0")
    jump = isa.assemble(f"j #{len(code)}" + "\nnop" * 5)
    locked = (
        f"mov r8, #-1 | acq #49, r8 | acq #50, r8 | {body} | mov r8, #1 | rel #48, r8 | rel #51, r8 | done"
    )
    program = jump + code[len(jump) :] + isa.assemble(machine_code.lines(locked))
    edits = dict(RINGS)
    for start, data in {**memory, machine_code.CORE + 0x20000: program}.items():
        words = np.frombuffer(data + bytes(-len(data) % 4), np.uint32).tolist()
        edits |= {start + 4 * i: word for i, word in enumerate(words)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "final.xclbin")
        path.write_bytes(foreign_files.xclbin({"MLIR_AIE": machine_code.commands("nop", edits)}))
        with tw.AppRunner(path, machine_code.instructions()) as runner:
            runner.call(*np.zeros((2, machine_code.BYTES), np.uint8))
            return int(runner.profile()["cores"][0]["issued"])
