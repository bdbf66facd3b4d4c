"""Every release opens the saves in tests/vectors/saves, which earlier builds made with tests/vectors/make_saves.py."""

import runpy
import shutil
from pathlib import Path

import pytest

from hutch import Sandbox, replay
from support import value_of

VECTORS = Path(__file__).parents[1] / "vectors"
MAKER = runpy.run_path(str(VECTORS / "make_saves.py"))
SAVES = sorted(VECTORS.glob("saves/*.hutch"))


def test_there_is_one_of_each_kind():
    assert {path.stem.rpartition("-")[2] for path in SAVES} == {"idle", "keyed", "paused", "state", "stopped", "folded"}


@pytest.mark.parametrize("path", SAVES, ids=lambda path: path.stem)
def test_it_opens_whole(path, tmp_path):
    kind = path.stem.rpartition("-")[2]
    options = {"tools": MAKER["TOOLS"], "policy": MAKER["POLICY"], "key": MAKER["KEY"] if kind == "keyed" else None}
    if kind == "state":
        box = Sandbox(state=shutil.copy(path, tmp_path), **options)
    else:
        box = Sandbox.load(path.read_bytes(), **options)
    assert [entry.kind for entry in box.log[:3]] == ["script", "call", "script"]
    assert box.files.read("d/link") == b"given\n"

    if kind == "paused":
        box.approve(box.pending[0].id)
        assert box.resume().stdout == "before\n60\nhello given\n"
    if kind == "stopped":
        assert box.files.read("late.txt") == b"late"
    elif kind == "folded":
        assert (value_of(box.run("afterwards")), len(box.files.read("large.txt"))) == (1, 20_000)
    else:
        drawn = replay(path.read_bytes(), key=options["key"])[0].value
        assert value_of(box.run("[receipt, draw]")) == [{"paid": 30}, drawn]
        assert box.run("greet; pwd", "sh").stdout == "hello given\n/workspace/d\n"

    denied = "await Promise.all([{amount: 1, to: 'a'}, {amount: 71, to: 'c'}].map(a => pay(a).catch(e => e.code)))"
    assert value_of(box.run(denied)) == ["DENIED", "DENIED"]
