"""Build, compile and run dataflow graphs for the tile arrays of Ryzen AI NPUs."""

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

__version__ = _version()
_magic.register()
