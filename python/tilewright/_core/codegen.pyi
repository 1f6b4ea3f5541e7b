from tilewright._core.bundle import Bundle, SharedBytes
from tilewright._core.graph import TracedGraph
from tilewright._core.support import Diagnostic

class BuildOptions:
    def __init__(self, device: str, columns: int | None, seed: int, copies: int | None, /) -> None:
        """With `copies` None, as many as give the best estimate."""

class MappedGraph:
    def graph(self, traced: TracedGraph, /) -> TracedGraph:
        """The same steps, dealt out among the copies if the design has any."""
    def tiles(self) -> list[tuple[int, int]]:
        """Of each node."""
    def bundle_to_draw(self) -> Bundle: ...
    def host_channels(self) -> dict[tuple[int, bool, int], set[str]]:
        """The host buffers that each interface channel moves, by (column, whether it writes, number)."""
    def riallto_mlir(self) -> str: ...

class CompiledDesign(MappedGraph):
    def mlir_aie_project(self) -> dict[bytes, bytes]:
        """The contents of each file, by relative path."""
    def xclbin(self) -> SharedBytes: ...
    def counted(self) -> Bundle:
        """With the kernels' cycles. This, the next two and `report` count them when first asked."""
    def counted_xclbin(self) -> SharedBytes: ...
    def code_budget_warning(self) -> Diagnostic | None: ...
    def watchdog_warning(self) -> Diagnostic | None: ...
    def seq(self) -> str: ...
    def report(self) -> str:
        """JSON."""
    def kernels(self) -> dict[str, bool]:
        """For each entry, whether the cache had it."""
    def architecture(self) -> int:
        """What the kernels were built for: 20 or 21."""
    def times(self) -> dict[str, float]:
        """The seconds that each stage took."""
    def warnings(self) -> list[Diagnostic]: ...

def map_to_describe(traced: TracedGraph, options: BuildOptions, /) -> MappedGraph: ...
def compile(traced: TracedGraph, options: BuildOptions, machine_code: bool | None, /) -> CompiledDesign: ...
def fingerprint(graph: TracedGraph, /) -> str: ...
def serialize(traced: TracedGraph, /) -> bytes: ...
def kernel_facts(traced: TracedGraph, device: str, /) -> object:
    """Compiles and counts the kernels. The result pickles."""

def report_of(graph: bytes, facts: object, options: BuildOptions, /) -> str:
    """The report that `compile` would give, from what `serialize` and `kernel_facts` gave."""

def refuse_partial_words(graph: TracedGraph, /) -> None: ...
