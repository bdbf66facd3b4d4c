"""on_effect for files."""

import asyncio
import gc
import time
import weakref
from pathlib import Path
from typing import Any

import pytest

from hutch import Effect, Mount, Sandbox, replay
from mount_support import code_of, file_log, make_tree, sh


@pytest.fixture
def data(tmp_path: Path) -> Path:
    return make_tree(tmp_path)


def watched(data: Path, on_effect: Any) -> Sandbox:
    policy = "allow read /data/**\ndeny read /data/keys/**\nallow write /data/**"
    return Sandbox(mounts={"/data": Mount(data, "rw")}, policy=policy, on_effect=on_effect)


def test_it_sees_what_the_policy_allows_before_it_happens(data: Path) -> None:
    seen = []
    box = watched(data, lambda e: seen.append((e.kind, e.path, getattr(e, "to", None), (data / "n").exists())))
    box.run("cd /data; cat sub/../a.txt keys/k; ls sub; echo > n; mv n m; rm m; : <> /tmp/t", "sh")
    assert seen == [
        ("read", "/data/a.txt", None, False),
        ("list", "/data/sub", None, False),
        ("write", "/data/n", None, False),
        ("rename", "/data/n", "/data/m", True),
        ("remove", "/data/m", None, False),
        ("read", "/tmp/t", None, False),
        ("write", "/tmp/t", None, False),
    ]


async def waits(effect: Effect) -> None:
    await asyncio.sleep(0)


async def denies(effect: Effect) -> None:
    effect.deny("not today")


@pytest.mark.parametrize(
    ("on_effect", "note"),
    [
        (lambda effect: effect.deny("over budget"), "over budget"),
        (lambda effect: False, "The application denied the remove of /data/a.txt."),
        (lambda effect: 1 / 0, "ZeroDivisionError"),
        (lambda effect: "yes", "returned a str"),
        (lambda effect: setattr(effect, "path", 7), "must be a str"),
        (waits, "cannot wait"),
        (denies, "not today"),
    ],
)
def test_it_denies_also_by_failing(data: Path, on_effect: Any, note: str) -> None:
    box = watched(data, on_effect)
    result = box.run("rm /data/a.txt", "sh")
    assert "Permission denied" in result.stderr
    assert note in result.notes[0]
    assert (data / "a.txt").exists()
    assert file_log(box, "op", "verdict") == [("remove", "deny")]


def test_a_change_is_checked_again(data: Path) -> None:
    def redirect(effect: Effect) -> None:
        effect.path = {"/workspace/b": "/data/sub/b.txt", "/workspace/k": "/data/sub/../keys/k"}.get(
            effect.path, effect.path
        )
        if effect.kind == "rename":
            effect.to += ".moved"

    box = watched(data, redirect)
    assert sh(box, "cat b; mv /data/a.txt /data/z") == "beta\n"
    assert (data / "z.moved").exists()
    assert code_of(box, "fs.readFileSync('k')") == "EACCES"
    assert code_of(box, "fs.readdirSync('b')") == "ENOTDIR"
    assert file_log(box, "path", "changed")[0] == ("/data/sub/b.txt", True)
    assert [result.value or result.stdout for result in replay(box.save())] == ["beta\n", "EACCES", "ENOTDIR"]


def test_it_answers_in_place_of_the_files(data: Path) -> None:
    box = watched(data, lambda e: e.answer({"read": f"made up: {e.path}\n", "list": ["z", "d/"]}.get(e.kind)))
    printed = sh(box, "cat /data/no/such; echo gone > /data/a.txt; rm /data/a.txt; echo /data/sub/*")
    assert printed == "made up: /data/no/such\n/data/sub/d /data/sub/z\n"
    assert (data / "a.txt").read_text() == "alpha\n"
    assert set(file_log(box, "answered")) == {(True,)}
    assert replay(box.save())[0].stdout == printed
    assert code_of(watched(data, lambda e: e.answer(["../up"])), "fs.readdirSync('/data')") == "EACCES"


def test_a_hard_link_does_not_get_round_it() -> None:
    box = Sandbox(files={"secret": "s"}, on_effect=lambda e: (e.kind, e.path) != ("read", "/workspace/secret"))
    assert box.run("ln secret other; cat other", "sh").stdout == ""


def test_it_serves_forks_and_arun_and_does_not_keep_the_sandbox_alive() -> None:
    class Agent:
        def __init__(self) -> None:
            self.box = Sandbox(on_effect=self.on_effect)

        def on_effect(self, effect: Effect) -> None:
            effect.answer("hello")

    agent = Agent()
    assert asyncio.run(agent.box.fork().arun("cat x", "sh")).stdout == "hello"
    alive = weakref.ref(agent)
    del agent
    deadline = time.monotonic() + 30  # the worker thread lets go a moment after it reports
    while alive() and time.monotonic() < deadline:
        gc.collect()
    assert alive() is None
