"""Another tool's xclbin, as users run it."""

import json

import foreign_files as files
import machine_code
import numpy as np
import pytest
from machine_code import lines, program

import tilewright as tw
from tilewright import pyxrt
from tilewright.cli import main

X = np.arange(64, dtype=np.int32)


def adding(amount):
    return program(f"event #0 | lda r2, [p0], #4 | add r2, r2, #{amount} | st r2, [p1], #4")


def failure(kind, action):
    with pytest.raises(kind) as raised:
        action()
    return raised.value


def test_call_after_call_with_a_profile_and_a_timeline(emulate):
    runner = emulate.load(adding(5)).runner
    assert runner.backend == "emulator"
    assert failure(tw.GraphError, runner.profile).id == "no-profile"
    assert [emulate.call(np.int32([n]), np.int32)[0] for n in range(3)] == [5, 6, 7]
    profile = runner.profile()
    (core,) = profile["cores"]
    assert (core["tile"], core["issued"]) == ([0, 2], 13 * 13 + 6)
    assert core["stalled"] > 1000 and profile["kernels"]["core (0, 2)"]["firings"] == 1
    assert [link["bytes"] for link in profile["links"]] == [256, 256]
    assert runner.timeline().seconds == profile["seconds"] and "core (0, 2)" in runner.timeline()._repr_svg_()


@pytest.mark.parametrize(
    ("body", "checks", "id", "text"),
    [
        (
            "movxm p2, #0x40000 | lda r0, [p2, #8]",
            False,
            "kernel-bad-access",
            "(lda r0, [p2, #8]) reads 4 bytes at 0x40008",
        ),
        ("paddb [sp], #1056 | st r0, [sp, #-4]", False, "kernel-stack-overflow", "has 1,024 bytes"),
        ("mov r0, #1 | rel #48, r0 | lda r0, [p0, #0]", True, "kernel-unheld-buffer", "0x70400 of S2MM 0"),
        ("vldb.compr.fill [p0]", False, "not-emulated", "vldb.compr.fill"),
        ("mov r0, srSS0", False, "not-emulated", "status register"),
        ("mov r0, #254 | vmul cm0, x0, x0, r0", False, "not-emulated", "mode 0xfe"),
        ("j #9000", False, "kernel-crash", "0x2328"),
        ("acq #3, r0", False, "lock-unreachable", "lock 3"),
        ("spin: j #spin", False, "kernel-timeout", "is still running"),
    ],
)
def test_faults_name_the_core_and_its_instruction(emulate, body, checks, id, text):
    error = failure(tw.KernelFault, lambda: emulate(body, checks=checks, timeout=0.2))
    assert error.id == id and "core (0, 2) at 0x" in str(error) and text in str(error)


def test_a_deadlock_says_who_waits_where(emulate):
    text = str(failure(tw.Deadlock, lambda: emulate("acq #55, r0")))
    assert "(acq #55, r0) waits for lock 7 of (0, 2)" in text and "the host waits" in text


def test_a_call_ends_though_a_core_spins_on(emulate):
    emulate.load(adding(1).replace("j #forever", "spin: j #spin"), timeout=5)
    assert emulate.call(dtype=np.int32)[0] == 1


def test_a_sequence_of_rialltos_may_hold_values_in_place_of_placeholders(tmp_path):
    (tmp_path / "a.xclbin").write_bytes(files.riallto_xclbin())
    words = list(files.RIALLTO_WORDS)
    words[words.index(0x2C00) + 1] = 16384
    (tmp_path / "a.seq").write_text(files.hex_text(words))
    x = np.arange(640, dtype=np.int32)
    tw.AppRunner(tmp_path / "a.xclbin").call(x, np.zeros(0), y := np.zeros_like(x))
    np.testing.assert_array_equal(y, x)


def test_a_design_of_ours_that_needs_no_core():
    stage = tw.MTPassThrough()

    class Transposed(tw.AppBuilder):
        def callgraph(self, x, y):
            for row in range(len(y)):
                y[row] = stage(x[:, row])

    x = np.arange(96 * 40, dtype=np.int32).reshape(96, 40)
    Transposed().run(x, y := np.zeros((40, 96), np.int32), backend="emulator")
    np.testing.assert_array_equal(y, x.T)


def test_files_that_cannot_run(emulate):
    emulate.instructions.write_bytes(machine_code.instructions(generation=4))
    assert "AIE2P is not emulated yet" in str(failure(tw.BundleError, emulate.load(adding(1)).call))
    assert failure(tw.BundleError, lambda: emulate.load(adding(1), backend="emulator")).id == "not-emulated"
    frame = np.zeros((720, 1280, 4), np.uint8)
    ours = tw.lib.RGB720pBuilder(tw.lib.PlusN()).compile(frame, frame.copy()).save()
    assert "Peano" in str(failure(tw.BundleError, lambda: tw.AppRunner(ours, backend="emulator")))


def test_each_kernel_of_a_merged_file_as_a_pyxrt_script_runs_it(emulate):
    kernels = {name: machine_code.commands(adding(n)) for name, n in (("ADDONE", 1), ("ADDTWO", 2))}
    emulate.xclbin.write_bytes(files.xclbin(kernels))
    unchosen = tw.AppRunner(emulate.xclbin, emulate.instructions)
    assert "'ADDONE' and 'ADDTWO'" in str(failure(tw.BundleError, lambda: unchosen.call(X, X.copy())))

    device, file = pyxrt.device(0), pyxrt.xclbin(str(emulate.xclbin))
    device.register_xclbin(file)
    context = pyxrt.hw_context(device, file.get_uuid())
    words = np.fromfile(emulate.instructions, np.uint32)
    for amount, declared in enumerate(file.get_kernels(), 1):
        kernel = pyxrt.kernel(context, declared.get_name())
        instructions = pyxrt.bo(device, words.nbytes, pyxrt.bo.cacheable, kernel.group_id(1))
        x, y, unused = (pyxrt.bo(device, 256, pyxrt.bo.host_only, kernel.group_id(i)) for i in (3, 4, 5))
        instructions.write(words, 0)
        x.write(X + 10, 0)
        assert kernel(3, instructions, len(words), x, y, unused).wait() == pyxrt.ERT_CMD_STATE_COMPLETED
        assert y.read(4, 0).view(np.int32) == 10 + amount

    emulate.instructions.write_bytes(machine_code.in_elf(words.tobytes()))
    module = pyxrt.module(pyxrt.elf(str(emulate.instructions)))
    pyxrt.ext.kernel(context, module, "ADDONE")(3, 0, 0, x, y := pyxrt.ext.bo(device, 256)).wait2()
    assert y.read(4, 0).view(np.int32) == 11


def test_the_commands(emulate, tmp_path, capsys):
    emulate.load(adding(5))
    x, y = tmp_path / "x.npy", tmp_path / "y.npy"
    np.save(x, X)
    given = [str(emulate.xclbin), str(x), "--instructions", str(emulate.instructions)]
    assert main(["run", *given, "-o", str(y)]) == 0 and np.load(y).view(np.int32)[0] == 5
    assert main(["profile", *given, "--json"]) == 0
    issued = json.loads(capsys.readouterr().out)["cores"][0]["issued"]
    assert main(["profile", *given]) == 0 and f"{issued:,}" in capsys.readouterr().out
    assert (
        main(["disassemble", given[0], "--tile", "0,2"]) == 0 and "add r2, r2, #5" in capsys.readouterr().out
    )
    assert (
        main(["disassemble", given[0], "--tile", "0,3"]) == 1 and "only for (0, 2)" in capsys.readouterr().err
    )


def test_streams_and_the_cascade(emulate):
    """The lower core sends each word to the upper one's stream, and gets it back on the cascade."""
    upper = lines("next: mov r0, ss | add r0, r0, #9 | vbcst.32 x0, r0 | vmov mcd, x0 | j #next")
    code = np.frombuffer(machine_code.isa.assemble(upper + ".align 4"), np.uint32).tolist()
    edits = {0x320000 + 4 * i: word for i, word in enumerate(code)} | {0x332000: 1}
    edits |= {0x23F100: 0x80000000, 0x23F034: 0x80000000, 0x33F114: 0x80000000, 0x33F000: 0x80000005}
    body = "lda r0, [p0, #4] | mov ms, r0 | vmov x0, scd | vst wh0, [p1, #0]"
    assert emulate(body, X, edits=edits)[:8].tolist() == [10] * 8
