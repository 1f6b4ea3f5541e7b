"""In: a Model. Out: the inputs whose values settle shapes; or one error with every node that cannot run."""

import onnx
from onnx import TensorProto, defs

from tilewright.onnx.graph import Model, Step
from tilewright.onnx.operators import LOWERINGS

_INTEGERS = {getattr(TensorProto, f"{sign}INT{bits}") for sign in ("", "U") for bits in (8, 16, 32, 64)}
_WHOLE = {*_INTEGERS, TensorProto.BOOL}
_COMPUTABLE = {*_WHOLE, TensorProto.FLOAT, TensorProto.BFLOAT16}
# ONNX's own evaluator is wrong for some operators, so it is trusted only with these, which are tested.
EVALUATED = frozenset(
    """Acos Acosh Asin Asinh Atan Atanh BitShift Compress Constant Cosh CumSum DepthToSpace Einsum Erf EyeLike
    IsInf Mod NonZero OneHot ReduceProd Resize ScatterElements ScatterND Sinh SpaceToDepth Tan
    TopK""".split()  # noqa: SIM905
)


def type_name(type: onnx.TypeProto) -> str:
    """As onnxruntime spells it."""
    if type.WhichOneof("value") != "tensor_type":
        return str(type.WhichOneof("value")).removesuffix("_type")
    known = type.tensor_type.elem_type in TensorProto.DataType.values()
    return f"tensor({TensorProto.DataType.Name(type.tensor_type.elem_type if known else 0).lower()})"


def reads_data(step: Step) -> tuple[str, ...]:
    """The inputs of which it needs more than the shape and the type."""
    count = {"Shape": 0, "Size": 0, "CastLike": 1}.get(step.op)
    return tuple(filter(None, step.inputs[:count]))


def folds(step: Step) -> bool:
    """Whether it is worked out when compiling, if its operands are known. If not, the array runs it."""
    lowering = LOWERINGS.get(step.op)
    return step.op in EVALUATED or bool(lowering and lowering.folds and not lowering.obstacle(step))


class _Survey:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.inputs = {each.name for each in model.inputs}
        # For each value that is known when compiling if certain inputs are, those inputs.
        self.sources: dict[str, frozenset[str]] = dict.fromkeys(model.constants, frozenset())
        self.sources |= {name: frozenset([name]) for name in self.inputs}
        for step in filter(self.can_fold, model.steps):
            if all(self.is_setting(name, step) for name in reads_data(step)):
                found = frozenset[str]().union(*(self.sources[name] for name in reads_data(step)))
                self.sources |= dict.fromkeys(step.outputs, found)
        settings = [name for step in model.steps for name in self.settings_of(step)]
        self.settling = frozenset[str]().union(*(self.sources.get(name, ()) for name in settings))

    def element_of(self, name: str) -> int:
        """0 if it is not known, and -1 for what is no tensor."""
        type = self.model.types.get(name, onnx.TypeProto())
        return int(type.tensor_type.elem_type) if type.WhichOneof("value") in (None, "tensor_type") else -1

    def is_setting(self, name: str, step: Step) -> bool:
        """Shape arithmetic starts from constants and integers. Anything else is the model's real work."""
        if name not in self.sources:
            return False
        return not self.sources[name] or self.element_of(name) in _WHOLE or name in self.settings_of(step)

    def settings_of(self, step: Step) -> list[str]:
        positions = LOWERINGS[step.op].settings if step.op in LOWERINGS else ()
        return [name for position, name in enumerate(step.inputs) if name and position in positions]

    def can_fold(self, step: Step) -> bool:
        return (
            defs.has(step.op, step.opset)
            and folds(step)
            and all(self.element_of(name) >= 0 for name in (*step.inputs, *step.outputs))
        )

    def is_known(self, name: str) -> bool:
        return name in self.sources and self.sources[name] <= self.settling

    def obstacle(self, step: Step) -> str | None:
        if step.opset < 11:
            return f"opset {step.opset} cannot be converted to 11"
        if all(map(self.is_known, filter(None, step.outputs))):
            return None
        if step.op not in LOWERINGS or not defs.has(step.op, step.opset):
            return "this operator does not run on the array"
        for name in self.settings_of(step):
            if not self.is_known(name):
                return f"{name!r} depends on the data, and must be known when compiling"
        for name in (*reads_data(step), *filter(None, step.outputs)):
            if name not in self.settings_of(step) and self.element_of(name) not in {*_COMPUTABLE, 0}:
                return f"the cores cannot compute in {type_name(self.model.types[name])}"
        return LOWERINGS[step.op].obstacle(step)


def check_support(model: Model) -> frozenset[str]:
    survey = _Survey(model)
    notes = [f"node {step.number}, {step}: {why}" for step in model.steps if (why := survey.obstacle(step))]
    notes += [
        f"the input {each.name!r} is {type_name(each.type)}"
        for each in model.inputs
        if survey.element_of(each.name) not in TensorProto.DataType.values()[1:]
    ]
    if notes:
        raise model.error(
            "onnx-unsupported",
            f"'{model.name}' cannot run on the array, as it has {len(notes)} of these",
            notes=notes,
            hint="docs/onnx-operators.md lists what runs; onnx.utils.extract_model cuts out a part",
        )
    return survey.settling
