"""Cores that run at the same time, and share memory without a lock."""

import numpy as np
import pytest
from machine_code import lines, program, running

import tilewright as tw

NORTH = 3 << 20
# The northern core counts for ever in a word of its neighbour's memory, by a step that it reads from there.
COUNTING = lines(
    """movxm p0, #0x49000
    again: lda r1, [p0, #4] | add r0, r0, #1 | add r0, r0, r1 | st r0, [p0, #0] | j #again"""
)
# The southern one changes that step, dawdles, and notes the count, 64 times.
SAMPLING = program(
    """movxm p2, #0x79000 | mov r3, #64
    sample: st r3, [p2, #4] | mov r4, #300
    dawdle: add r4, r4, #-1 | jnz r4, #dawdle
    lda r2, [p2, #0] | st r2, [p1], #4 | add r3, r3, #-1 | jnz r3, #sample"""
)


def test_a_race_ends_alike_on_any_threads(emulate, monkeypatch):
    outcomes = []
    for threads in "1222":
        monkeypatch.setenv("TILEWRIGHT_THREADS", threads)
        emulate.load(SAMPLING, running(COUNTING, NORTH))
        counts = np.concatenate([emulate.call(dtype=np.int32) for _ in range(2)])
        outcomes.append((counts.tolist(), emulate.runner.profile()))
    assert all(outcome == outcomes[0] for outcome in outcomes)
    # Each core sees the other's writes: the count grows, and more slowly as the step shrinks.
    steps = np.diff(counts[:64])
    assert steps.min() > 0 and steps[4:12].sum() > 4 * steps[-8:].sum()


@pytest.mark.parametrize(
    ("ending", "id"), [("lda r0, [p3, #0]", "kernel-bad-access"), ("spin: j #spin", None)]
)
def test_a_fault_late_in_a_stretch_is_the_same_on_any_threads(emulate, monkeypatch, ending, id):
    north = running(lines(f"movxm r4, #900 | dawdle: add r4, r4, #-1 | jnz r4, #dawdle | {ending}"), NORTH)
    messages = set()
    for threads in "12":
        monkeypatch.setenv("TILEWRIGHT_THREADS", threads)
        with pytest.raises(tw.KernelFault) as raised:
            emulate.load(program("spin: j #spin"), north, timeout=0.2 if id is None else 60).call()
        assert raised.value.id == (id or "kernel-timeout") and "core (0, 3) at 0x" in str(raised.value)
        messages.add(str(raised.value))
    assert id is None or len(messages) == 1


@pytest.mark.parametrize("store", ["st", "st.s8"])
@pytest.mark.parametrize(("gap", "then"), [(0, "nop"), (2, "nop"), (6, "nop"), (0, "acq #56, r5")])
def test_a_store_just_before_a_release_is_seen(emulate, store, gap, then):
    start = """movxm sp, #0x70000 | movxm p0, #0x70400 | movxm p1, #0x78000
        again: mov r0, #-1 | acq #49, r0 | acq #50, r0 | lda r2, [p0, #0] | mov r0, #1 | rel #48, r0"""
    tight = f"{store} r2, [p1, #0] | {'nop | ' * gap} rel #51, r0 | nop | nop | {then}"
    end = "nop | mov r4, #50 | dawdle: add r4, r4, #-1 | jnz r4, #dawdle | j #again"
    emulate.load(lines(start) + lines(tight, spaced=False) + lines(end))
    assert [emulate.call(bytes([n]))[0] for n in (11, 22, 33)] == [11, 22, 33]


@pytest.mark.parametrize("after", ["done", "spin: j #spin"])
def test_a_flag_that_is_set_after_it_was_cleared_stays_set(emulate, after):
    """Both writes fall in one stretch of the core that polls."""
    setting = f"""mov r0, #-1 | acq #7, r0 | mov r4, #40 | dawdle: add r4, r4, #-1 | jnz r4, #dawdle
        movxm p0, #0x49000 | mov r1, #5 | st r1, [p0, #0] | {after}"""
    polling = """movxm p2, #0x79000 | mov r0, #1 | mov r1, #0 | rel #55, r0 | nop | st r1, [p2, #0]
        poll: lda r2, [p2, #0] | jz r2, #poll | st r2, [p1, #0]"""
    assert emulate(polling, edits=running(lines(setting), NORTH), timeout=10)[0] == 5
