"""In: a Model, and a call's inputs. Out: the Plan of a design that serves it, perhaps with padding."""

import contextlib
from collections.abc import Hashable
from dataclasses import dataclass

from tilewright.errors import Error
from tilewright.onnx.feeds import NodeArg, refuse_feed
from tilewright.onnx.folding import Folder
from tilewright.onnx.graph import Array, Model, Step, Unknown, Values
from tilewright.onnx.padding import Masks, masks_for, padded_size
from tilewright.onnx.patterns import steps_to_run
from tilewright.onnx.support import check_support

# An input that settles shapes is no longer than a list of axes or of parts.
_MOST_SETTINGS = 256


@dataclass
class Plan:
    key: Hashable  # equal for plans with the same design
    steps: list[Step]
    values: Values
    masks: Masks = ()
    size: int = 0  # of the padded dimension, if there is one
    padded: int = 0


def key_of(inputs: Values) -> Hashable:
    return tuple((each.shape, isinstance(each, Unknown) or each.tobytes()) for each in inputs.values())


class Planner:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.settling = check_support(model)
        self._folder = Folder(model)

    def outlines(self, feeds: dict[str, Array]) -> Values:
        for name in self.settling:
            if feeds[name].size > _MOST_SETTINGS:
                raise refuse_feed(
                    f"a shape depends on the data of {name!r}, which has over {_MOST_SETTINGS} elements"
                )
        return {
            name: array.copy() if name in self.settling else Unknown(array.shape, array.dtype)
            for name, array in feeds.items()
        }

    def exact(self, inputs: Values) -> Plan:
        values = self._folder.fold(inputs)
        return Plan(key_of(inputs), steps_to_run(self._model, values), values)

    def padded(self, inputs: Values, exact: Plan) -> Plan:
        """One for a rounder size of the first input's last named dimension, if that is proven safe."""
        declared = {
            each.name: NodeArg.of(each).shape for each in self._model.inputs if each.name not in self.settling
        }
        places = [(name, axis) for name, shape in declared.items() for axis in reversed(range(len(shape)))]
        named = [(name, axis) for name, axis in places if isinstance(declared[name][axis], str)]
        if not named:
            return exact
        first, axis = named[0]
        places = [place for place in named if declared[place[0]][place[1]] == declared[first][axis]]
        size = inputs[first].shape[axis]
        padded = padded_size(size, axis)
        if padded == size or any(inputs[name].shape[axis] != size for name, axis in places):
            return exact
        longer = dict(inputs)
        for name, axis in places:
            shape = longer[name].shape
            longer[name] = Unknown((*shape[:axis], padded, *shape[axis + 1 :]), longer[name].dtype)
        with contextlib.suppress(Error, IndexError, ValueError):  # the model may not take such inputs
            plan = self.exact(longer)
            if plan.steps == exact.steps:
                masks = masks_for(plan.steps, set(inputs), exact.values, plan.values, size, padded)
                if masks is not None:
                    return Plan(
                        (plan.key, masks) if masks else plan.key, plan.steps, plan.values, masks, size, padded
                    )
        return exact
