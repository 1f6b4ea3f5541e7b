"""`validate`, `inspect` and `Sequence` on the files of other tools."""

import json

import foreign_files as foreign
import numpy as np
import pytest

import tilewright as tw
from tilewright.cli import main
from tilewright.sequence import Sequence


@pytest.fixture
def riallto(tmp_path):
    path = tmp_path / "copy [é].xclbin"
    path.write_bytes(foreign.riallto_xclbin())
    path.with_suffix(".seq").write_text(foreign.hex_text(foreign.RIALLTO_WORDS))
    return path


def ids(diagnostics):
    return [diagnostic.id for diagnostic in diagnostics]


def test_riallto_file_is_sound_and_says_what_was_not_checked(riallto, capsys):
    assert tw.validate(riallto) == []
    assert main(["validate", str(riallto)]) == 0
    report = capsys.readouterr().out
    assert "not checked: core programs" in report
    assert "none were given" not in report
    riallto.with_suffix(".seq").unlink()
    assert main(["validate", str(riallto)]) == 0
    assert "none were given" in capsys.readouterr().out


def test_the_seq_beside_the_file_is_checked(riallto):
    riallto.with_suffix(".seq").write_text(foreign.hex_text(foreign.RIALLTO_WORDS[:-2]))
    assert ids(tw.validate(riallto)) == ["transfer-not-awaited"]


def test_a_cut_route_is_found(riallto, capsys):
    riallto.write_bytes(foreign.riallto_xclbin({0x1B001C: 0}))
    assert main(["validate", str(riallto)]) == 1
    assert "error[route-cut]: the stream from MM2S 1 of (0, 1)" in capsys.readouterr().out


def test_only_files_of_rialltos_time_may_number_their_kernel_freely():
    assert tw.validate(foreign.riallto_xclbin().replace(b"0x901", b"0x100")) == []
    assert ids(tw.validate(foreign.mlir_aie_xclbin().replace(b"0x901", b"0x100"))) == ["xclbin-kernel"]


@pytest.mark.parametrize("generation", [3, 4])
def test_packet_token_route_needs_its_controller_id(generation):
    xclbin = foreign.mlir_aie_xclbin()
    assert tw.validate(xclbin, foreign.pack(foreign.transaction(15, generation))) == []
    assert ids(tw.validate(xclbin, foreign.pack(foreign.transaction(14, generation)))) == ["token-route"]


def test_unreadable_files(tmp_path, capsys):
    assert ids(tw.validate(b"")) == ["xclbin-magic"]
    assert ids(tw.validate(bytearray(foreign.riallto_xclbin()[:-1]))) == ["xclbin-length"]
    with (tmp_path / "huge.xclbin").open("wb") as huge:
        huge.truncate(2**32)
    assert ids(tw.validate(huge.name)) == ["bundle-limit"]
    with pytest.raises(FileNotFoundError):
        tw.validate(tmp_path / "missing.xclbin")
    assert main(["inspect", str(tmp_path / "missing.xclbin")]) == 1
    assert "missing.xclbin" in capsys.readouterr().err


def test_inspect_prints_rings_routes_and_instructions(riallto, capsys):
    assert main(["inspect", str(riallto)]) == 0
    text = capsys.readouterr().out
    assert "descriptor 24: 2,560 bytes at 0x1400; acquire lock 1 -1; release lock 0 +1" in text
    assert "(0, 1) MM2S 1 -> (0, 0) S2MM 0 [buffer 2]" in text
    assert "wait for S2MM 0 of (0, 0)" in text

    assert main(["inspect", str(riallto), "--json"]) == 0
    description = json.loads(capsys.readouterr().out)
    assert (description["application"], description["columns"], description["foreign"]) == ("copy", 1, True)
    assert description["uuid"] == "00010203-0405-0607-0809-0a0b0c0d0e0f"
    assert [lock["value"] for lock in description["tiles"][1]["locks"]] == [1, 0]
    assert [len(route["hops"]) for route in description["routes"]] == [1, 2, 2]
    assert description["unchecked"]


def test_sequence_edits_rialltos_parameters_by_their_index(riallto, tmp_path):
    sequence = Sequence(riallto.with_suffix(".seq"))
    assert sequence.buffer.dtype == np.uint32
    assert sequence.bin == foreign.RIALLTO_WORDS
    assert [operation.opcode for operation in sequence.operations] == [2, 2, 6, 2, 6, 2, 3]
    assert list(sequence.mlir_rtps[0, 2]) == [3, 4]
    sequence.mlir_rtps[0, 2][4].value = -2
    assert sequence.buffer[22] == 0xFFFFFFFE
    with pytest.raises(tw.GraphError, match="cannot hold"):
        sequence.mlir_rtps[0, 2][4].value = 2**32

    for annotated in (False, True):
        sequence.txt(tmp_path / "edited.seq", annotated)
        assert ("wait for S2MM 0" in (tmp_path / "edited.seq").read_text()) == annotated
        again = Sequence(tmp_path / "edited.seq", first_parse=False)
        assert again.bin == sequence.bin
        assert again.mlir_rtps[0, 2][1].value == 0xFFFFFFFE


def test_sequence_reads_a_transaction_saved_on_windows(tmp_path):
    words = foreign.transaction()
    (tmp_path / "a.seq").write_text(foreign.hex_text(words), encoding="utf-8-sig", newline="\r\n")
    sequence = Sequence(tmp_path / "a.seq")
    assert sequence.bin == words
    assert sequence.mlir_rtps[0, 2][0].value == 7
