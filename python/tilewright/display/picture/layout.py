"""Where everything goes: a grid of cards, with a gutter to the right of each column and above each row.

A stream's switches lie where the gutters cross. Each stream has a lane of its own in every gutter that it
uses, and a gutter is as wide as its lanes need.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from tilewright.display.picture.scene import Bridge, Cell, Scene, StreamPath, Tile

Point = tuple[float, float]

MARGIN = 20
HEADER = 44
CARD_WIDTH = 232
TITLE_HEIGHT = 24
KERNEL_HEIGHT = 24
LINE_HEIGHT = 15
BAR_HEIGHT = 22
MAX_KERNELS = 3
MAX_LINES = 5
_LANE_PITCH = 7
_GUTTER_EDGE = 15


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height


def _assign_lanes(spans: dict[int, set[int]]) -> dict[int, int]:
    """A lane for each stream, given the places that it covers. Short ones lie innermost and cross least."""
    taken: defaultdict[int, set[int]] = defaultdict(set)
    lanes = {}
    for stream, places in sorted(spans.items(), key=lambda item: max(item[1]) - min(item[1])):
        covered = set(range(min(places), max(places) + 1))
        lanes[stream] = next(lane for lane in range(len(spans)) if not taken[lane] & covered)
        taken[lanes[stream]] |= covered
    return lanes


def _gutter(lanes: dict[int, int]) -> float:
    return 2 * _GUTTER_EDGE + _LANE_PITCH * max(lanes.values(), default=0)


def _straightened(points: Iterable[Point]) -> list[Point]:
    """Only the corners. This also drops a detour to a switch and straight back."""
    corners: list[Point] = []
    for point in points:
        while len(corners) >= 2 and any(corners[-2][i] == corners[-1][i] == point[i] for i in (0, 1)):
            corners.pop()
        if not corners or corners[-1] != point:
            corners.append(point)
    return corners


class CardGrid:
    def __init__(self, scene: Scene) -> None:
        in_column: defaultdict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        in_row: defaultdict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for index, stream in enumerate(scene.streams):
            for branch in stream.branches:
                for (column, row), (next_column, _) in zip(branch, [*branch[1:], branch[-1]], strict=True):
                    in_column[column][index].add(row)
                    if next_column != column:
                        in_row[row][index] |= {column, next_column}
        self._column_lanes = [_assign_lanes(in_column[column]) for column in range(scene.columns)]
        self._row_lanes = [_assign_lanes(in_row[row]) for row in range(scene.rows)]
        self._ends = self._order_ends(scene.streams)
        self._bridges: defaultdict[frozenset[Tile], list[Bridge]] = defaultdict(list)
        for bridge in scene.bridges:
            self._bridges[frozenset((bridge.source, bridge.sink))].append(bridge)
            if bridge.source[1] == bridge.sink[1]:  # it shares the western card's edge with the streams
                self._ends.setdefault(min(bridge.source, bridge.sink), []).insert(0, bridge)

        self.cards: dict[Tile, Box] = {}
        lefts = [float(MARGIN)]
        for lanes in self._column_lanes:
            lefts.append(lefts[-1] + CARD_WIDTH + _gutter(lanes))
        y = float(MARGIN + HEADER - _GUTTER_EDGE)
        for row in reversed(range(scene.rows)):
            y += _gutter(self._row_lanes[row])
            height = max(self._card_height(scene.cells[column, row]) for column in range(scene.columns))
            for column in range(scene.columns):
                self.cards[column, row] = Box(lefts[column], y, CARD_WIDTH, height)
            y += height
        self.right = lefts[-1] - _GUTTER_EDGE
        self.bottom = y

    def _order_ends(self, streams: list[StreamPath]) -> dict[Tile, list[Hashable]]:
        """The stream ends on each card's edge, from the top. Those that turn down come last."""
        ends: defaultdict[Tile, dict[Hashable, tuple[int, int]]] = defaultdict(dict)
        for index, stream in enumerate(streams):
            for number, branch in enumerate(stream.branches):
                for key, tiles in (((index, None), branch), ((index, number), branch[::-1])):
                    lane = self._column_lanes[tiles[0][0]][index]
                    turns_down = len(tiles) > 1 and tiles[1][1] < tiles[0][1]
                    ends[tiles[0]].setdefault(key, (1, -lane) if turns_down else (0, lane))
        return {tile: sorted(keys, key=keys.__getitem__) for tile, keys in ends.items()}

    def _card_height(self, cell: Cell) -> float:
        content = KERNEL_HEIGHT * min(len(cell.kernels), MAX_KERNELS)
        content += LINE_HEIGHT * min(len(cell.lines()), MAX_LINES)
        content += BAR_HEIGHT if cell.buffers else 6 if content else 2
        return max(TITLE_HEIGHT + content, 11 * (len(self._ends.get(cell.tile, ())) + 1))

    def _through_switch(self, stream: int, tile: Tile) -> Point:
        card = self.cards[tile]
        x = card.right + _GUTTER_EDGE + _LANE_PITCH * self._column_lanes[tile[0]][stream]
        return x, card.y - _GUTTER_EDGE - _LANE_PITCH * self._row_lanes[tile[1]].get(stream, 0)

    def _on_edge(self, tile: Tile, end: Hashable) -> float:
        card, ends = self.cards[tile], self._ends[tile]
        return round(card.y + card.height * (ends.index(end) + 1) / (len(ends) + 1))

    def _from_card(self, stream: int, branch: int | None, tile: Tile) -> list[Point]:
        y = self._on_edge(tile, (stream, branch))
        return [(self.cards[tile].right, y), (self._through_switch(stream, tile)[0], y)]

    def wires(self, index: int, stream: StreamPath) -> Iterator[list[Point]]:
        """The corners of each branch of a stream, from its source's card to its sink's."""
        for number, branch in enumerate(stream.branches):
            start, end = self._from_card(index, None, branch[0]), self._from_card(index, number, branch[-1])
            yield _straightened([*start, *(self._through_switch(index, tile) for tile in branch), *end[::-1]])

    def span(self, bridge: Bridge) -> list[Point]:
        """Straight across the gutter between two neighbours."""
        a, b = self.cards[bridge.source], self.cards[bridge.sink]
        if a.y == b.y:
            y = self._on_edge(min(bridge.source, bridge.sink), bridge)
            return [(a.right, y), (b.x, y)] if b.x > a.x else [(a.x, y), (b.right, y)]
        others = self._bridges[frozenset((bridge.source, bridge.sink))]
        x = round(a.x + a.width * (others.index(bridge) + 1) / (len(others) + 1))
        return [(x, a.y), (x, b.bottom)] if b.y < a.y else [(x, a.bottom), (x, b.y)]
