"""What MLIR-AIE's designs do is sound, and what cannot be checked in them is said."""

import pytest
from foreign_files import pack, stream, xclbin
from mlir_aie_designs import (
    MM2S,
    S2MM,
    TOKEN_ID,
    Design,
    at,
    control,
    copy,
    host_descriptor,
    patch,
    push,
    transfer,
    wait,
    write,
)

import tilewright as tw
from tilewright.cli import main
from tilewright.running.validation import examine, open_bundle

HOST, MEMORY, CORE = (0, 0), (0, 1), (0, 2)
ONE_COLUMN = Design().pipeline(0).xclbin()
LOAD_IMAGE = [[0x10008, 4096, 0, 0]]


def faults(file, operations):
    return [fault.id for fault in tw.validate(file, pack(stream(operations)))]


def unchecked(file, operations=None, **header):
    """Of a file that must be sound."""
    found, notes = examine(file, None if operations is None else pack(stream(operations, **header)))
    assert [str(fault) for fault in found] == []
    return "\n".join(notes)


@pytest.mark.parametrize(
    ("generation", "columns", "used", "starts"),
    [
        (3, 1, [0], range(4)),
        (3, 4, range(4), [0]),
        (3, 5, range(1, 5), [0]),
        (4, 5, range(5), []),
        (4, 8, range(8), [0]),
    ],
)
def test_every_width_of_both_devices(generation, columns, used, starts):
    design = Design()
    operations = []
    for column in used:
        design.pipeline(column)
        operations += write(at((column, 2), 0x340D0), 0x7A0000) + transfer(column, S2MM, 1, 15, 4)
        operations += copy(column, burst=generation - 1)
    for column in used:
        operations += wait(column)
    file = design.xclbin(columns=columns, starts=starts)
    assert "none were given" in unchecked(file)
    notes = unchecked(file, operations, generation=generation, columns=columns)
    assert "timing" not in notes
    assert "nothing waits" not in notes
    description = open_bundle(file, pack(stream(operations, generation))).describe()
    assert (description["device"], description["device_assumed"]) == (f"npu{generation - 2}", False)
    assert sum(tile["program_bytes"] for tile in description["tiles"]) == 1200 * len(used)
    assert [route["complete"] for route in description["routes"]] == [True] * 7 * len(used)
    with tw.AppRunner(file, backend="simulator") as runner:
        assert runner.kernel_name == "MLIR_AIE"


def test_without_instructions_the_device_is_assumed_from_the_start_columns():
    design = Design().pipeline(0)
    design.block_write(at(HOST, 0x1D000), host_descriptor(burst=3))
    design.start(HOST, MM2S, 0, 0)
    for starts, expected in ((range(1, 5), ("npu1", True)), (range(8), ("npu2", False))):
        description = open_bundle(design.xclbin(starts=starts)).describe()
        assert (description["device"], description["device_assumed"]) == expected
        unchecked(design.xclbin(starts=starts))
    assert faults(design.xclbin(), transfer(0, S2MM, 0, 1, 1) + wait(0)) == ["descriptor-field"]


def test_inspect_shows_padding_packets_and_named_operations(tmp_path, capsys):
    (tmp_path / "final.xclbin").write_bytes(ONE_COLUMN)
    (tmp_path / "insts.bin").write_bytes(pack(stream(LOAD_IMAGE + copy(0, packet=3) + wait(0))))
    assert main(["inspect", str(tmp_path / "final.xclbin")]) == 0
    assert "1 column of npu1 or later" in capsys.readouterr().out
    assert (
        main(["inspect", str(tmp_path / "final.xclbin"), "--instructions", str(tmp_path / "insts.bin")]) == 0
    )
    text = capsys.readouterr().out
    assert "30 steps of 4 (padded by 1 before, 1 after), 18 steps of 120" in text
    assert "(0, 2) Trace 1 -> (0, 0) S2MM 1, packets with id 2" in text
    assert "2,560 bytes, as packet 3" in text
    assert "0  load a device image" in text


def test_queues_that_depend_on_timing_are_not_faults():
    output = transfer(0, S2MM, 0, 15, 1)
    inputs = [transfer(0, MM2S, 0, descriptor, 0) for descriptor in range(14)]
    eager = [operation for each in inputs for operation in each]
    assert "queue-overflow, which depends on timing" in unchecked(ONE_COLUMN, output + eager + wait(0))
    assert "descriptor-live, which" in unchecked(ONE_COLUMN, output + inputs[0] + inputs[0] + wait(0))

    wait_for_room = [[4, 0, 0x1D228, 0, 0, 1 << 22, 28]]
    guarded = [operation for each in inputs for operation in wait_for_room + each]
    assert "timing" not in unchecked(ONE_COLUMN, output + guarded + wait(0))
    assert faults(ONE_COLUMN, output + guarded + wait(0) + wait(0)) == ["sync-without-token"]


def test_tokens_are_counted_past_the_depth_of_the_queue():
    outputs = [operation for descriptor in range(7) for operation in transfer(0, S2MM, 0, descriptor, 1)]
    assert faults(ONE_COLUMN, outputs + wait(0) * 6) == ["transfer-not-awaited"]
    assert faults(ONE_COLUMN, outputs + wait(0) * 7) == []
    assert faults(ONE_COLUMN, outputs + wait(0) * 8) == ["sync-without-token"]


def test_a_wait_for_one_output_may_cover_another():
    file = Design().pipeline(0).pipeline(1).xclbin(columns=2, starts=[1])
    assert "S2MM 0 of (1, 0) ends before" in unchecked(file, copy(0) + copy(1) + wait(0))
    assert faults(file, copy(0) + wait(0) + copy(1)) == ["transfer-not-awaited"]


def test_checking_goes_on_past_operations_that_change_nothing():
    inert = [[5], [0x106], [0x0A, 64, 0, 0], [0x83, 12, 7]]
    assert "do not model what" not in unchecked(ONE_COLUMN, inert + copy(0) + wait(0))
    assert faults(ONE_COLUMN, inert + copy(0)) == ["transfer-not-awaited"]
    assert "from number 0 on (update a register" in unchecked(ONE_COLUMN, [[0x0C, 0, 0x1D004], *copy(0)])


def test_an_array_that_the_call_configures():
    call = copy(0) + wait(0)
    empty = Design().xclbin()
    assert set(faults(empty, call)) == {"token-route", "route-mux"}
    assert "load a device image" in unchecked(empty, LOAD_IMAGE + call)
    assert "routes: the instructions change them" in unchecked(empty, write(0x3F100, 1 << 31) + call)

    overlay = Design()
    overlay.token_route(0)
    overlay.packets(26, (HOST, "South 7", "North 4"), (MEMORY, "South 4", "Control 0"))
    overlay.join_host(0, MM2S, 1)
    assert set(faults(overlay.xclbin(), call)) == {"route-mux"}
    assert "routes: control packets" in unchecked(overlay.xclbin(), transfer(0, MM2S, 1, 2, 2) + call)


def test_host_tasks_that_the_configuration_starts():
    design = Design().pipeline(0)
    design.block_write(at(HOST, 0x1D020), host_descriptor())
    design.write(control(HOST, S2MM, 0), TOKEN_ID << 8)
    design.start(HOST, S2MM, 0, 1 << 31 | 1)
    call = patch(0, 1, 1) + transfer(0, MM2S, 0, 0, 0) + wait(0)
    unchecked(design.xclbin(), call)
    assert faults(design.xclbin(), call + wait(0)) == ["sync-without-token"]


def test_a_descriptor_that_moves_nothing_needs_no_buffer():
    def call(words):
        return [[1, 0, 0x1D040, 48, *host_descriptor(words)], *push(0, MM2S, 0, 2), *copy(0), *wait(0)]

    assert faults(ONE_COLUMN, call(0)) == []
    assert faults(ONE_COLUMN, call(1)) == ["host-unpatched"]


def test_an_out_of_order_channel_ignores_its_first_descriptor():
    def file(mode):
        design = Design().pipeline(0)
        design.circuit((CORE, "Core 0", "South 3"), (MEMORY, "North 3", "DMA 3"))
        design.write(control(MEMORY, S2MM, 3), mode)
        design.start(MEMORY, S2MM, 3, 0)
        return design.xclbin()

    assert [fault.id for fault in tw.validate(file(0))] == ["descriptor-pool"]
    assert "out-of-order" in unchecked(file(8))
    rings = open_bundle(file(8)).describe()["tiles"][1]["rings"]
    assert [ring["descriptors"] for ring in rings if ring["out_of_order"]] == [[]]


def test_instructions_may_be_for_another_kernel_of_the_file():
    kernels = {"left": Design().pipeline(0).commands, "right": Design().pipeline(1).commands}
    notes = unchecked(xclbin(kernels, columns=2, starts=[1]), copy(1) + wait(1))
    assert "1 other kernel" in notes
    assert "which kernel they are for" in notes
