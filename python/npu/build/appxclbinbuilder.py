from typing import NoReturn

from tilewright.errors import Error


class AppXclbinBuilder:
    """Riallto's step from MLIR to an xclbin. Tilewright builds from the callgraph, and reads no MLIR."""

    def build(self, *arguments: object, **options: object) -> NoReturn:
        raise Error.of(
            NotImplementedError,
            id="mlir-build",
            message="building an xclbin from MLIR is not offered",
            hint="call build() of the AppBuilder whose callgraph describes the application",
        )
