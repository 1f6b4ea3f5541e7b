"""What a hand-off says of a loaded application's RTPs, and what the manifest says in a hand-off's form."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tilewright._core.runtime import Runner
from tilewright.errors import GraphError
from tilewright.riallto.handoff_file import GivenHandoff, bad_handoff
from tilewright.running.rtps import RtpTable, Scalar
from tilewright.running.side_files import stale_file


class HandoffRtp:
    """A scalar of an xclbin without a manifest, known only from its hand-off."""

    is_size = False

    def __init__(self, c_type: str, value: Any) -> None:
        self.c_type, self.value = c_type, value
        self.dtype = _dtype_of(str(c_type), value)


def _dtype_of(c_type: str, value: object) -> str:
    """A hand-off has only the type's spelling. One that says no more is taken for a word."""
    words = c_type.split()
    if isinstance(value, float):
        return "float32"
    if "bool" in words:
        return "bool"
    sized = re.search(r"int\w*?(8|16|32|64)", c_type)
    bits = sized[1] if sized else 8 if "char" in words else 16 if "short" in words else 32
    return f"uint{bits}" if re.search(r"\b(unsigned|uint|size_t)", c_type) else f"int{bits}"


def handoff_rtps(handoff: GivenHandoff) -> RtpTable:
    return {
        instance: {
            name: HandoffRtp(port.get("c_dtype"), port.get("value"))
            for name, port in kernel.get("ports", {}).items()
            if port.get("ctype") == "rtp"
        }
        for instance, kernel in handoff.head["kernels"].items()
        if kernel.get("type") == "CT"
    }


def rtp_dictionary(rtps: RtpTable) -> dict[str, dict[str, dict[str, Any]]]:
    """`AppRunner.rtps`."""

    def entry(rtp: Scalar) -> dict[str, Any]:
        return {"seq_ref": rtp, "dtype": rtp.c_type, "init_val": rtp.value}

    return {instance: {name: entry(rtp) for name, rtp in each.items()} for instance, each in rtps.items()}


def _stated_values(rtps: RtpTable, handoff: GivenHandoff) -> Iterator[tuple[str, str, Any]]:
    """The instance, name and value of each of `rtps` that the hand-off gives a value."""
    for instance, parameters in rtps.items():
        ports = handoff.head["kernels"].get(instance, {}).get("ports", {})
        for name in parameters:
            if (value := ports.get(name, {}).get("value")) is not None:
                yield instance, name, value


def apply_values(runner: Runner, rtps: RtpTable, handoff: GivenHandoff) -> None:
    """Give the manifest's `rtps` the values of a hand-off that the user named."""
    known = {each["name"]: {port["name"] for port in each["parameters"]} for each in runner.instances()}
    for instance, ports in handoff_rtps(handoff).items():
        for name in ports:
            if name not in known.get(instance, ()):
                problem = f"sets '{instance}.{name}', which '{runner.bundle.application}' lacks"
                raise bad_handoff(handoff.source, problem)
    for instance, name, value in _stated_values(rtps, handoff):
        try:
            rtps[instance][name].value = value
        except GraphError as error:
            error.add_note(f"The value was read from the hand-off '{handoff.source}'.")
            raise


def require_traced_values(runner: Runner, rtps: RtpTable, handoff: GivenHandoff) -> None:
    """Refuse a hand-off beside the xclbin whose values are not the manifest's."""
    for instance, name, value in _stated_values(rtps, handoff):
        try:
            agrees = runner.is_traced_value(instance, name, value)
        except GraphError:
            agrees = False
        if not agrees:
            problem = f"gives '{instance}.{name}' the value {value!r}, unlike the xclbin beside it"
            raise stale_file(handoff.source, problem, "handoff=", "--handoff")


def matches_manifest(runner: Runner, handoff: GivenHandoff) -> bool:
    """Whether the hand-off has the application's name, kernels, tiles and host buffers."""
    nodes = handoff.head["kernels"]
    tiles = {name: node.get("tloc") for name, node in nodes.items() if node.get("type") == "CT"}
    shapes = {name: node.get("shape") for name, node in nodes.items() if node.get("type") == "IT"}
    return (
        handoff.head.get("application") == runner.bundle.application
        and tiles == {instance["name"]: list(instance["tile"]) for instance in runner.instances()}
        and shapes == {buffer["node"]: list(buffer["shape"]) for buffer in runner.buffers()}
    )


def handoff_of_manifest(runner: Runner, entries: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The kernels of a hand-off, from the xclbin alone. `entries` is what `rtp_dictionary` gave."""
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
            if entry := entries.get(instance["name"], {}).get(name):
                ports[name]["value"] = entry["init_val"]
        kernels[instance["name"]] = {
            "name": instance["name"],
            "tloc": list(instance["tile"]),
            "ttype": "CT",
            "type": "CT",
            "ktype": instance["entry"],
            "ports": ports,
        }
    return {"application": runner.bundle.application, "kernels": kernels}
