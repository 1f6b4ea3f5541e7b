"""AppRunner and its buffers, as users call them."""

import json
import pickle
import struct
import xml.etree.ElementTree as ElementTree
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from runner_apps import ROWS, WORDS, play, rows, single, tricks

import tilewright as tw
from tilewright.cli import main
from tilewright.lib import PlusN

pytestmark = pytest.mark.filterwarnings("ignore:.*unportable-call")


@pytest.fixture
def runner():
    with single().load() as loaded:
        yield loaded


@pytest.fixture
def xclbin(tmp_path):
    return single().save(tmp_path / "a folder [é]")


def result_of(runner, x=None):
    y = np.zeros((ROWS, WORDS), np.int32)
    runner.call(rows() if x is None else x, y)
    return y


def id_of(error_class, action):
    with pytest.raises(error_class) as raised:
        action()
    return raised.value.id


def test_shared_buffers_are_raw_bytes(runner):
    x, y = runner.allocate(rows().nbytes), runner.allocate((2, ROWS, WORDS), np.int32)
    x[:] = rows().view(np.uint8).ravel()
    assert runner.call(x, y[1]) is None
    assert np.array_equal(y, [np.zeros_like(rows()), rows() + 100])
    assert runner.backend == "simulator"


def test_any_other_memory_works_by_copying(runner):
    unaligned = runner.allocate(rows().nbytes + 1)[1:]
    unaligned[:] = rows().view(np.uint8).ravel()
    with single().load() as other:
        foreign = other.allocate((ROWS, WORDS), np.int32)
    foreign[:] = rows()
    for x in (unaligned, foreign, rows().tobytes(), np.asfortranarray(rows())):
        assert np.array_equal(result_of(runner, x), rows() + 100)
    wide = np.full((ROWS, 2 * WORDS), -1, np.int32)
    runner.call(rows(), wide[:, ::2])
    assert np.array_equal(wide[:, ::2], rows() + 100) and (wide[:, 1::2] == -1).all()


def test_an_rtp_holds_from_the_first_row_of_the_next_call(runner):
    for amount in (1, 7, np.int16(-3)):
        runner.k.amount.value = amount
        assert runner.k.amount.value == amount
        assert np.array_equal(result_of(runner), rows() + amount)
    entry = runner.rtps["k"]["amount"]
    assert entry == {"seq_ref": runner.k.amount, "dtype": "int32_t", "init_val": 100}
    runner.rtpupdate(entry["seq_ref"], 5)
    assert np.array_equal(result_of(runner), rows() + 5)


def test_the_copies_of_a_replicated_kernel_follow_its_rtps():
    class Rows(tw.AppBuilder):
        plus = PlusN()

        def callgraph(self, x, y):
            for row in range(len(x)):
                y[row] = self.plus(x[row], 64, 1)

    x, y = np.zeros((2, 6, 64), np.uint8)
    design = Rows().compile(x, y, replicate=3)
    with design.load() as runner:
        (parameters,) = runner.rtps.values()
        parameters["n"]["seq_ref"].value = 9
        runner.call(x, y)
    assert len(design.report()["tiles"]) == 3 and (y == 9).all()


def test_a_kernel_without_inputs_sees_its_new_wide_rtps():
    source = 'extern "C" void fill(double *out, long long n, double f) { out[0] = n, out[1] = f; }'

    class Generator(tw.AppBuilder):
        k = tw.Kernel(source, outputs={"out": ((2,), np.float64)}, name="k")

        def callgraph(self, y):
            for row in range(3):
                y[row] = self.k(1, 0.5)

    y = np.zeros((3, 2))
    with Generator().compile(y).load() as runner:
        for n, f in ((1, 0.5), (-(2**40) - 1, 0.1)):
            runner.k.n.value, runner.k.f.value = n, f
            runner.call(y)
            assert y.tolist() == [[n, f]] * 3
            assert (runner.k.n.value, runner.k.f.value) == (n, f)


@pytest.mark.parametrize("value", [2**31, 2**70, 10**400, 1.5, "1", None, np.zeros(2)])
def test_a_bad_rtp_value_is_refused_and_changes_nothing(runner, value):
    with pytest.raises(tw.GraphError, match="k.amount"):
        runner.k.amount.value = value
    assert runner.k.amount.value == 100


def test_assigning_over_an_rtp_is_refused(runner):
    with pytest.raises(TypeError, match="amount.value"):
        runner.k.amount = 3


def test_wrong_calls_are_refused(runner):
    x, y = rows(), rows()
    frozen = np.frombuffer(y.tobytes(), np.int32)
    both = np.zeros((ROWS, 2 * WORDS), np.int32)
    for expected, arguments in (
        ("buffer-count", [x]),
        ("buffer-count", [x, y, y]),
        ("input-too-short", [x[:-1], y]),
        ("output-too-short", [x, y[:-1]]),
        ("output-read-only", [x, frozen]),
        ("output-read-only", [x, np.broadcast_to(np.int32(0), y.shape)]),
        ("buffers-overlap", [x, x]),
        ("buffers-overlap", [both[:, :WORDS], both[:, 1 : WORDS + 1]]),
        ("buffer-type", [x, 3]),
        ("buffer-type", [x, y.astype(object)]),
    ):
        assert id_of(tw.GraphError, lambda arguments=arguments: runner.call(*arguments)) == expected
    assert np.array_equal(result_of(runner), rows() + 100)


def test_statics_last_across_calls_and_are_fresh_for_each_runner(runner):
    play(runner.k, "count")
    assert [result_of(runner)[3, 0] for _ in range(2)] == [3, 3 + ROWS]
    with single().load() as second:
        play(second.k, "count")
        assert result_of(second)[3, 0] == 3


def test_threads_take_turns(runner):
    def work(offset):
        return all(
            np.array_equal(result_of(runner, rows() + offset), rows() + offset + 100) for _ in range(50)
        )

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(1, 9)))


def test_every_firing_can_be_recorded(runner):
    records = []
    runner.call(rows(), rows(), on_firing=records.append)
    assert [(record.instance, record.number) for record in records] == [("k", row) for row in range(ROWS)]
    assert records[2].arguments == [rows()[2].tobytes(), (rows()[2] + 100).tobytes(), 100, 0, 0]
    assert records[2].where[0] == "runner_apps.py"


def test_a_receiver_cannot_call_its_runner_but_can_close_it(runner):
    reenter = {"on_firing": lambda _: result_of(runner)}
    assert id_of(tw.GraphError, lambda: runner.call(rows(), rows(), **reenter)) == "runner-reentered"
    runner.call(rows(), rows(), on_firing=lambda _: runner.close())
    assert id_of(RuntimeError, lambda: result_of(runner)) == "runner-closed"


def test_the_files_of_the_xclbin_can_be_named_but_are_not_needed(xclbin):
    handoff = json.loads(xclbin.with_suffix(".json").read_text())
    handoff["kernels"]["k"]["ports"]["amount"]["value"] = 9
    xclbin.with_suffix(".json").write_text(json.dumps(handoff), encoding="utf-8-sig")
    runner = tw.AppRunner(str(xclbin), handoff=xclbin.with_suffix(".json"))
    assert runner.metadata["application"] == runner.kernel_name == "Single"
    assert np.array_equal(result_of(runner), rows() + 9)

    xclbin.with_suffix(".json").write_text("{")
    assert (
        id_of(tw.BundleError, lambda: tw.AppRunner(xclbin, None, xclbin.with_suffix(".json")))
        == "bad-handoff"
    )
    xclbin.with_suffix(".json").unlink()
    xclbin.with_suffix(".seq").write_text("not hex\n")
    with pytest.raises(tw.BundleError, match="instructions were read from .*Single.seq"):
        tw.AppRunner(xclbin, xclbin.with_suffix(".seq"))
    xclbin.with_suffix(".seq").unlink()
    for source in (xclbin, xclbin.read_bytes()):
        runner = tw.AppRunner(source)
        assert runner.metadata["kernels"]["k"]["ports"]["amount"]["value"] == 100
        assert np.array_equal(result_of(runner), rows() + 100)


def test_a_missing_empty_or_damaged_xclbin(xclbin):
    whole = xclbin.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole.replace(b"in[i] + amount", b"in[i] - amount")):
        with pytest.raises(tw.BundleError):
            tw.AppRunner(damaged)
    with pytest.raises(FileNotFoundError, match="absent.xclbin") as raised:
        tw.AppRunner(xclbin.with_name("absent.xclbin"))
    assert isinstance(raised.value, tw.BundleError)


def test_another_tools_xclbin_opens_and_only_call_refuses_it(xclbin):
    """Without the sections that only we write, it is what MLIR-AIE would give."""
    data = bytearray(xclbin.read_bytes())
    (count,) = struct.unpack_from("<I", data, 0x1C0)
    headers = [data[0x1C8 + 40 * i :][:40] for i in range(count)]
    kept = [header for header in headers if header[0] in (2, 6, 7, 8, 26, 27, 32)]
    data[0x1C8 : 0x1C8 + 40 * len(kept)] = b"".join(kept)
    struct.pack_into("<I", data, 0x1C0, len(kept))
    xclbin.write_bytes(data)

    with tw.AppRunner(xclbin) as runner:
        runner.k.amount.value = 3
        assert runner.rtps["k"]["amount"]["init_val"] == 100 and runner.sequence.operations
        assert id_of(tw.BundleError, lambda: runner.call(runner.allocate(384), rows())) == "foreign-bundle"


@pytest.mark.parametrize(
    "option", [{"backend": "gpu"}, {"timeout": 0}, {"timeout": "1"}, {"schedule_seed": -1}]
)
def test_bad_options(option):
    assert id_of(ValueError, lambda: single().load(**option)) == "runner-option"


def test_edits_to_the_sequence_and_to_rtps_meet(runner):
    (writes,) = runner.sequence.mlir_rtps.values()
    (amount,) = (write for write in writes.values() if write.value == 100)
    amount.value = 11
    assert np.array_equal(result_of(runner), rows() + 11)
    runner.k.amount.value = 12
    assert np.array_equal(result_of(runner), rows() + 12) and amount.value == 12


def test_a_descriptor_edited_in_the_seq_file_deadlocks(xclbin):
    seq = xclbin.with_suffix(".seq")
    seq.write_text(seq.read_text().replace(f"{ROWS * WORDS:08X}", f"{(ROWS - 1) * WORDS:08X}", 1))
    with pytest.raises(tw.Deadlock, match="the host waits"):
        tw.AppRunner(xclbin, seq)


def test_buffers_are_arrays_until_they_are_freed():
    runner = single().load()
    buffer, other = runner.allocate((4, 8), ml_dtypes.bfloat16, cacheable=True), runner.allocate(4)
    buffer[:] = 1.5
    view, copy, picked = buffer[1], buffer.copy(), buffer[[0, 2]]
    assert view.bo is buffer.bo and view.cacheable and buffer.bo.size() == 64
    assert type(other + 1) is np.ndarray and type(other.sum()) is np.uint64
    assert np.array_equal(pickle.loads(pickle.dumps(other)), other)

    buffer.free_memory()
    assert repr(buffer) == "<Freed buffer object>"
    for use in (lambda: view[0], buffer.sync_to_npu, lambda: runner.call(buffer, rows())):
        with pytest.raises(RuntimeError, match="device memory has been freed"):
            use()
    assert copy[0, 0] == picked[0, 0] == 1.5 and other[0] == 0
    runner.__del__()
    runner.__del__()
    assert repr(other) == "<Freed buffer object>"


def test_a_kernel_as_a_function_keeps_its_statics_and_survives_a_crash():
    kernel, x = tricks("k"), rows(0)[0]
    assert [kernel(x, 0, 15, 0)[0] for _ in range(3)] == [0, 1, 2]
    with pytest.raises(tw.KernelFault, match="at byte 64 of 'out'"):
        kernel(x, 0, 2, WORDS)
    assert np.array_equal(kernel(x, 5, 0, 0), x + 5)


def test_the_timeline_draws_and_saves(runner, tmp_path):
    timeline = runner.timeline()
    assert timeline.seconds == single().report()["estimate"]["seconds"]
    timeline.save(tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert sum(event["name"] == "k" for event in events) == ROWS
    assert any("'k' on tile" in text for text in ElementTree.fromstring(timeline._repr_svg_()).itertext())


def test_the_picture_saves(runner, tmp_path):
    runner.save(tmp_path / "p.svg")
    assert "k" in ElementTree.parse(tmp_path / "p.svg").getroot().itertext()


def test_the_xrt_style_classes(xclbin):
    from npu import runtime as xrt

    device, file = xrt.device(0), xrt.xclbin(str(xclbin))
    (name,) = (kernel.get_name() for kernel in file.get_kernels())
    kernel = xrt.kernel(xrt.hw_context(device, device.register_xclbin(file)), name)
    words = xrt.Sequence(xclbin.with_suffix(".seq")).buffer
    words[words == 100] = 4
    instructions = xrt.bo(device, words.nbytes, xrt.bo.flags.cacheable, kernel.group_id(0))
    x, y = (xrt.bo(device, rows().nbytes, xrt.bo.flags.host_only, kernel.group_id(i)) for i in (2, 3))
    instructions.write(words, 0)
    x.write(rows(), 0)
    x.sync(xrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE)
    assert kernel(instructions, len(words), x, y).wait(1000).value == 4
    assert y.map().tobytes() == (rows() + 4).tobytes()
    with pytest.raises(RuntimeError, match="do not lie in a buffer of 384"):
        x.write(rows(), 4)


def test_the_run_command(xclbin, tmp_path, capsys):
    x, y = tmp_path / "x.npy", tmp_path / "y.npy"

    def run(*more):
        return main(["run", str(xclbin), str(x), "-o", str(y), *more])

    for saved in (rows(), np.asfortranarray(rows().astype(">i4"))):
        np.save(x, saved)
        assert run("--set", "k.amount=-0x10") == 0
        assert np.array_equal(np.load(y), rows() - 16) and np.load(y).dtype == np.int32
    assert run(str(tmp_path / "z.npy")) == 2
    assert run("--set", "k.amont=1") == 1 and "'k.amount'" in capsys.readouterr().err
    np.save(x, rows().astype(np.float32))
    assert run() == 1 and "for (6, 16) int32" in capsys.readouterr().err
    x.write_bytes(b"")
    assert run() == 1 and "is not a .npy file" in capsys.readouterr().err
    assert np.array_equal(np.load(y), rows() - 16)


def test_without_its_handoff_a_file_lists_no_rtps_but_they_can_be_set(xclbin):
    xclbin.with_suffix(".json").unlink(missing_ok=True)
    with tw.AppRunner(xclbin) as runner:
        runner.k.amount.value = 3
        assert runner.rtps == {} and runner.k.amount.value == 3


def test_a_wrong_instance_name_lists_the_right_ones(runner):
    (name,) = runner._rtps
    with pytest.raises(AttributeError, match=f"no attribute 'missing'.*{name}"):
        _ = runner.missing
