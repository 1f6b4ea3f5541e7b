from tilewright._core.bundle import Bundle

def assemble(text: str, /) -> bytes: ...
def disassemble(code: bytes, /) -> list[tuple[int, int, str]]:
    """The address, length and text of each bundle."""

def programs(bundle: Bundle, /) -> list[tuple[int, tuple[int, int], bytes]]:
    """The configuration, tile and machine code of each core that has any."""
