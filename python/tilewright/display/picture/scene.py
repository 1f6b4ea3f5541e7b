"""What the picture shows, before anything has a position."""

from dataclasses import dataclass, field

Tile = tuple[int, int]  # column, row


@dataclass
class SlotGroup:
    """The slots of one name in one tile's memory. `colour` is None for the stack and the like."""

    name: str
    colour: int | None
    slots: list[tuple[int, int]] = field(default_factory=list)  # address, bytes


@dataclass
class LegendRow:
    """A row of a card's legend."""

    text: str
    detail: str
    colour: int | None


@dataclass
class Cell:
    tile: Tile
    kind: str  # "interface", "memory" or "compute"
    capacity: int = 0
    kernels: list[str] = field(default_factory=list)
    buffers: list[SlotGroup] = field(default_factory=list)
    transfers: list[LegendRow] = field(default_factory=list)  # data that has no place in this memory

    @property
    def used(self) -> int:
        return sum(size for buffer in self.buffers for _, size in buffer.slots)

    def lines(self) -> list[LegendRow]:
        data = [buffer for buffer in self.buffers if buffer.colour is not None]
        own = f"{self.kernels[0]}." if len(self.kernels) == 1 else ""
        lines = [
            LegendRow(buffer.name.removeprefix(own), _slot_sizes(buffer), buffer.colour) for buffer in data
        ]
        return lines + self.transfers


@dataclass
class StreamPath:
    """A route through the switches. Each branch lists the tiles from the source to one sink."""

    label: str
    colour: int
    branches: list[list[Tile]]


@dataclass(frozen=True)
class Bridge:
    """Data that a core reads from or writes to a neighbour's memory, or sends it on the cascade."""

    label: str
    colour: int
    source: Tile
    sink: Tile
    is_cascade: bool = False


@dataclass
class Scene:
    title: str
    device: str
    columns: int
    rows: int
    cells: dict[Tile, Cell]
    streams: list[StreamPath] = field(default_factory=list)
    bridges: list[Bridge] = field(default_factory=list)
    configurations: int = 1  # it shows the first


def size_text(size: int) -> str:
    for unit, name in ((1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")):
        if size >= unit:
            return f"{size / unit:.2f}".rstrip("0").rstrip(".") + f" {name}"
    return f"{size} B"


def _slot_sizes(buffer: SlotGroup) -> str:
    sizes = [size for _, size in buffer.slots]
    if len(sizes) > 1 and len(set(sizes)) == 1:
        return f"{len(sizes)}×{size_text(sizes[0])}"
    return size_text(sum(sizes))


def empty_cells(columns: int, rows: int) -> dict[Tile, Cell]:
    kinds = ["interface", "memory", *["compute"] * rows]
    return {
        (column, row): Cell((column, row), kinds[row]) for column in range(columns) for row in range(rows)
    }
