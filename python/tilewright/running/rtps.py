"""A runner's run-time parameters, and the hand-off JSON that gives their first values."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tilewright._core.bundle import is_riallto_stream
from tilewright._core.runtime import Runner
from tilewright.errors import BundleError, GraphError
from tilewright.running.side_files import bad_handoff, stale_file

if TYPE_CHECKING:
    from tilewright.sequence import Sequence


class Rtp:
    """One scalar of one kernel instance. A new `value` holds from the next call on.

    One that `is_size` describes the kernel's buffers, and can have only its traced value.
    """

    __slots__ = ("_instance", "_name", "_runner", "is_size")

    def __init__(self, runner: Runner, instance: str, name: str, is_size: bool) -> None:
        self._runner, self._instance, self._name, self.is_size = runner, instance, name, is_size

    @property
    def value(self) -> int | float:
        return self._runner.parameter(self._instance, self._name)

    @value.setter
    def value(self, value: object) -> None:
        self._runner.set_parameter(self._instance, self._name, value)

    def __repr__(self) -> str:
        return f"<RTP {self._instance}.{self._name} = {self.value}>"


class ForeignRtp:
    """A scalar of another tool's application, known only from its hand-off."""

    is_size = False

    def __init__(self, value: Any) -> None:
        self.value = value


class KernelRtps:
    """The RTPs of one kernel instance, as attributes."""

    def __init__(self, rtps: Mapping[str, Rtp | ForeignRtp]) -> None:
        vars(self).update(rtps)

    def __setattr__(self, name: str, value: object) -> None:
        raise GraphError.of(
            TypeError,
            id="rtp-assignment",
            message=f"assigning to '{name}' would not change what the kernel is passed",
            hint=f"assign to {name}.value" if name in vars(self) else f"its RTPs are {list(vars(self))}",
        )

    def __repr__(self) -> str:
        return f"<RTPs {', '.join(f'{name}={rtp.value}' for name, rtp in vars(self).items())}>"


def require_handoff(handoff: Any, source: object) -> None:
    kernels = handoff.get("kernels") if isinstance(handoff, Mapping) else None
    if not _is_table(kernels) or not all(
        _is_table(kernel.get("ports", {})) for kernel in handoff["kernels"].values()
    ):
        raise bad_handoff(source, "does not list kernels and their ports")


def _is_table(value: object) -> bool:
    return isinstance(value, Mapping) and all(isinstance(item, Mapping) for item in value.values())


def _stated(handoff: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The ports of each kernel that are scalars."""
    return {
        name: {port: entry for port, entry in kernel.get("ports", {}).items() if entry.get("ctype") == "rtp"}
        for name, kernel in handoff.get("kernels", {}).items()
        if kernel.get("type") == "CT"
    }


def _stated_values(runner: Runner, handoff: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """The instance, name and value of each RTP of ours that the hand-off gives a value."""
    for instance in runner.instances():
        ports = handoff["kernels"].get(instance["name"], {}).get("ports", {})
        for parameter in instance["parameters"]:
            value = ports.get(parameter["name"], {}).get("value")
            if parameter["is_runtime"] and not instance["is_copy"] and value is not None:
                yield instance["name"], parameter["name"], value


def apply(runner: Runner, handoff: Mapping[str, Any], source: object) -> None:
    """Give our own application the values of a hand-off that the user named."""
    known = {each["name"]: {port["name"] for port in each["parameters"]} for each in runner.instances()}
    for instance, ports in _stated(handoff).items():
        for name in ports:
            if name not in known.get(instance, ()):
                raise bad_handoff(source, f"sets '{instance}.{name}', which '{runner.application}' lacks")
    for instance, name, value in _stated_values(runner, handoff):
        try:
            runner.set_parameter(instance, name, value)
        except GraphError as error:
            error.add_note(f"The value was read from the hand-off '{source}'.")
            raise


def require_traced_values(runner: Runner, handoff: Mapping[str, Any], path: Path) -> None:
    """Refuse a hand-off beside our xclbin that would change what it computes."""
    for instance, name, value in _stated_values(runner, handoff):
        try:
            agrees = runner.is_traced_value(instance, name, value)
        except GraphError:
            agrees = False
        if not agrees:
            problem = f"gives '{instance}.{name}' the value {value!r}, unlike the xclbin beside it"
            raise stale_file(path, problem, "handoff=", "--handoff")


def is_description(runner: Runner, handoff: Mapping[str, Any]) -> bool:
    """Whether the hand-off has the application's name, kernels, tiles and host buffers."""
    nodes = handoff["kernels"]
    tiles = {name: node.get("tloc") for name, node in nodes.items() if node.get("type") == "CT"}
    shapes = {name: node.get("shape") for name, node in nodes.items() if node.get("type") == "IT"}
    return (
        handoff.get("application") == runner.application
        and tiles == {instance["name"]: list(instance["tile"]) for instance in runner.instances()}
        and shapes == {buffer["node"]: list(buffer["shape"]) for buffer in runner.buffers()}
    )


def describe(runner: Runner) -> dict[str, Any]:
    """What a hand-off would say, from the xclbin alone."""
    kernels = {}
    for instance in sorted(runner.instances(), key=lambda instance: instance["name"]):
        ports: dict[str, Any] = {}
        for parameter in instance["parameters"]:
            name = parameter["name"]
            ports[name] = {
                "c_dtype": parameter["c_type"] if parameter["is_scalar"] else None,
                "direction": "out" if parameter["is_output"] else "in",
                "name": name,
                "ctype": "rtp" if parameter["is_scalar"] else None,
            }
            if parameter["is_runtime"] and not instance["is_copy"]:
                ports[name]["value"] = runner.parameter(instance["name"], name)
        kernels[instance["name"]] = {
            "name": instance["name"],
            "tloc": list(instance["tile"]),
            "ttype": "CT",
            "type": "CT",
            "ktype": instance["entry"],
            "ports": ports,
        }
    return {"application": runner.application, "kernels": kernels}


def collect(runner: Runner, handoff: Mapping[str, Any]) -> dict[str, dict[str, dict[str, Any]]]:
    """`AppRunner.rtps`. Those of another tool's application are known only from its hand-off."""

    def entry(rtp: Rtp | ForeignRtp, c_type: object) -> dict[str, Any]:
        return {"seq_ref": rtp, "dtype": c_type, "init_val": rtp.value}

    if runner.is_foreign:
        return {
            name: {
                port: entry(ForeignRtp(found.get("value")), found.get("c_dtype"))
                for port, found in ports.items()
            }
            for name, ports in _stated(handoff).items()
        }
    rtps: dict[str, dict[str, dict[str, Any]]] = {}
    for instance in runner.instances():
        if instance["is_copy"]:
            continue
        entries = rtps[instance["name"]] = {}
        for parameter in instance["parameters"]:
            if parameter["is_runtime"]:
                rtp = Rtp(runner, instance["name"], parameter["name"], parameter["is_size"])
                entries[parameter["name"]] = entry(rtp, parameter["c_type"])
    return rtps


def require_no_placeholders(sequence: "Sequence", source: object) -> None:
    """Without a hand-off, Riallto's sequence would give each RTP its own number as its value."""
    if sequence.mlir_rtps and is_riallto_stream(sequence.bin):
        raise BundleError.of(
            FileNotFoundError,
            id="no-handoff",
            message=f"'{source}' holds placeholders for RTPs, and no hand-off gives their values",
            hint="pass Riallto's .json as handoff=, or a sequence that holds the values as fw_sequence=",
        )


def fill_placeholders(
    writes: Mapping[tuple[int, int], Mapping[int, Any]],
    handoff: Mapping[str, Any],
    rtps: Mapping[str, Mapping[str, Mapping[str, Any]]],
) -> None:
    """Put the values of `rtps` in Riallto's sequence, which numbers each by its place among the ports."""
    for name, entries in rtps.items():
        kernel = handoff["kernels"][name]
        tile = tuple(kernel.get("tloc") or ())
        for index, port in enumerate(kernel.get("ports", ())):
            if port not in entries or (value := entries[port]["seq_ref"].value) is None:
                continue
            if index not in writes.get(tile, ()):
                raise bad_handoff(name, f"has the RTP '{port}', which the instructions do not write")
            writes[tile][index].value = value
