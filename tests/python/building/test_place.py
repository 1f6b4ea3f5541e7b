"""Bare netlists, judged by a checker that sees only the netlist and the result."""

import copy
import json

import numpy as np
import pytest
from netlists.check import faults
from netlists.generate import planted

import tilewright as tw
from tilewright.cli import main


def net(id, source, *sinks, size=256):
    return {"id": id, "source": source, "sinks": list(sinks), "depths": [2] * (1 + len(sinks)), "bytes": size}


def nodes(kind, *names):
    return [{"name": name, "kind": kind} for name in names]


PIPELINE = {
    "nodes": nodes("interface", "host") + nodes("memory", "buffer") + nodes("compute", "a", "b"),
    "nets": [
        net(0, "host", "buffer"),
        net(1, "buffer", "a"),
        net(2, "a", "b"),
        net(3, "b", "b"),
        net(4, "b", "host"),
    ],
    "links": [{"from": [0], "to": [1]}],
}


def untimed(result):
    return {key: value for key, value in result.items() if key != "seconds"}


def test_a_pipeline_takes_the_fewest_hops():
    result = tw.place(PIPELINE)
    assert faults(PIPELINE, result) == []
    assert [result["nets"][id]["kind"] for id in "01234"] == [
        "stream",
        "stream",
        "shared",
        "shared",
        "stream",
    ]
    assert result["stream_hops"] == 4


@pytest.mark.parametrize("columns", [1, 2, 3, 4, 8])
def test_netlists_with_a_known_layout_are_placed(columns):
    for seed in range(8 // columns):
        netlist, known = planted(seed, columns, tries_per_core=3)
        assert faults(netlist, known, columns) == []
        result = tw.place(netlist, "npu1" if columns <= 4 else "npu2", columns=columns, seed=seed)
        assert faults(netlist, result, columns) == []
        assert result["stream_hops"] <= known["stream_hops"]


def test_a_shuffled_mesh_finds_its_shape():
    cells = [(7 * i % 16 // 4, 7 * i % 4) for i in range(16)]
    pairs = [(a, b) for a in cells for b in cells if b in [(a[0] + 1, a[1]), (a[0], a[1] + 1)]]
    mesh = {
        "nodes": nodes("compute", *map(str, cells)),
        "nets": [net(i, str(a), str(b)) for i, (a, b) in enumerate(pairs)],
    }
    result = tw.place(mesh, "npu1")
    assert faults(mesh, result, 4) == []
    assert result["stream_hops"] == 0


def test_the_checker_notices_damage():
    sound = tw.place(PIPELINE, columns=1)
    for path, value in [
        (("placement", "a"), {"column": 0, "row": 1}),
        (("nets", "2", "memory"), [3, 5]),
        (("nets", "0", "hops"), [[[0, 1], [0, 0]]]),
        (("nets", "1", "hops"), [[[0, 1], [1, 1]]]),
    ]:
        holder = damaged = copy.deepcopy(sound)
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = value
        assert faults(PIPELINE, damaged)


def test_the_result_depends_on_neither_spelling_nor_reference(tmp_path):
    expected = untimed(tw.place(PIPELINE))
    path = tmp_path / "netlist.json"
    text = json.dumps(PIPELINE | {"reference": {"placement": "nonsense"}}, indent=1)
    text = text.replace('"id": 1', '"id": 1.0')
    path.write_bytes(text.replace("256", "256.0").replace("\n", "\r\n").encode("utf-8-sig"))
    assert untimed(tw.place(path)) == expected
    with_numpy = PIPELINE | {
        "nets": [each | {"depths": np.array(each["depths"])} for each in PIPELINE["nets"]]
    }
    assert untimed(tw.place(with_numpy)) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"nodes"', '"knots"', 'has no "nodes"'),
        ('"links"', '"link"', '"link" holds links, whose key is "links"'),
        ('"memory"', '"mem"', 'nodes[1].kind must be "compute", "memory" or "interface", not "mem"'),
        ('"name": "b"', '"name": "a"', "nodes[3].name repeats 'a'"),
        ('"id": 4', '"id": "3"', "nets[4].id repeats '3'"),
        ('["host"]', '["guest"]', 'nets[4].sinks[0] must be the name of a node, not "guest"'),
        ('["host"]', "[]", "nets[4].sinks is empty"),
        ('["host"]', '"host"', "nets[4].sinks must be an array"),
        ("[2, 2]", "[2]", "nets[0].depths must have 2 entries"),
        ("[2, 2]", "[2, 0]", "nets[0].depths[1] must be a whole number from 1"),
        ("256", "1e40", "nets[0].bytes must be a whole number"),
        ("256", "2.5", "not 2.5"),
        ("256", '256, "bytes": 4', 'the key "bytes" twice'),
        ("256", "256,", "not JSON in UTF-8: parse error at line 1"),
        ('"to": [1]', '"to": [9]', "links[0].to[0] must be the id of a net"),
        ('"to": [1]', '"to": [2]', "leaves 'a', which is not a memory node"),
        ('"to": [1]', '"to": [1, 1]', "links net 1 at 'buffer' again"),
        ('"from": [0]', '"from": [2]', "net 2, which does not end at 'buffer'"),
        ("256", "[" * 100_000 + "]" * 100_000, "not an array"),
        ('"links": [', '"links": [' + "{}," * 10_000, "more than 8,192"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_netlist_is_explained(tmp_path, old, new, message):
    path = tmp_path / "bad.json"
    path.write_text(json.dumps(PIPELINE).replace(old, new, 1))
    with pytest.raises(tw.GraphError, match=r"\[netlist-format\].*bad\.json") as caught:
        tw.place(path)
    assert message in str(caught.value)


def test_other_mistakes_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.json"):
        tw.place(tmp_path / "absent.json")
    with pytest.raises(tw.GraphError, match="npu3"):
        tw.place(PIPELINE, "npu3")
    with pytest.raises(tw.MappingError, match="npu1 has 4 columns"):
        tw.place(PIPELINE, "npu1", columns=5)
    with pytest.raises(tw.GraphError, match="holds a set"):
        tw.place({"nodes": set()})
    with pytest.raises(tw.MappingError, match='(?s)no more free CT tiles.*"npu2"') as caught:
        tw.place({"nodes": nodes("compute", *"abcdefghijklmnopq"), "nets": []}, "npu1")
    assert caught.value.proven


def test_the_command(tmp_path, capsys):
    path = tmp_path / "pipeline.json"
    path.write_text(json.dumps(PIPELINE))
    assert main(["place", str(path), "--json", "--seed", "3"]) == 0
    assert untimed(json.loads(capsys.readouterr().out)) == untimed(tw.place(PIPELINE, seed=3))

    assert main(["place", str(path), "--device", "npu1", "--columns", "1"]) == 0
    assert (
        "row 1   buffer\nrow 0   host\ncolumn  0\n\nshared nets: 2, streams: 3, stream hops: 4"
        in capsys.readouterr().out
    )

    path.write_text("")
    assert main(["place", str(path)]) == 1
    assert "pipeline.json" in capsys.readouterr().err
