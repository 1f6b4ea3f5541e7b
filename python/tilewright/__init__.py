"""Build, compile and run dataflow graphs for the tile arrays of Ryzen AI NPUs."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from tilewright import lib as lib
from tilewright import magic as _magic
from tilewright import nn as nn
from tilewright._core.support import version as _version
from tilewright.appbuilder import AppBuilder as AppBuilder
from tilewright.apprunner import AppRunner as AppRunner
from tilewright.building.cascade import cascade as cascade
from tilewright.building.kernel import Kernel as Kernel
from tilewright.building.kernel import entry_points as entry_points
from tilewright.building.placement import place as place
from tilewright.building.scratch import scratch as scratch
from tilewright.building.transfers import ITRead as ITRead
from tilewright.building.transfers import ITWrite as ITWrite
from tilewright.building.transfers import MTConcat as MTConcat
from tilewright.building.transfers import MTPassThrough as MTPassThrough
from tilewright.building.transfers import MTSplit as MTSplit
from tilewright.building.variables import Variable as Variable
from tilewright.building.variables import range as range
from tilewright.design import Design as Design
from tilewright.errors import BundleError as BundleError
from tilewright.errors import Deadlock as Deadlock
from tilewright.errors import Error as Error
from tilewright.errors import GraphError as GraphError
from tilewright.errors import InternalError as InternalError
from tilewright.errors import KernelError as KernelError
from tilewright.errors import KernelFault as KernelFault
from tilewright.errors import MappingError as MappingError
from tilewright.errors import Mismatch as Mismatch
from tilewright.errors import TilewrightWarning as TilewrightWarning
from tilewright.exploration import explore as explore
from tilewright.jitting import jit as jit
from tilewright.running.validation import validate as validate

if _TYPE_CHECKING:
    from tilewright import onnx as onnx
else:

    def __getattr__(name: str) -> object:
        """`tw.onnx` needs an extra, and so is imported when it is first named."""
        if name != "onnx":
            raise AttributeError(f"module 'tilewright' has no attribute {name!r}")
        return _import_module("tilewright.onnx")


__version__ = _version()
_magic.register()
