"""With `state=`, a sandbox survives a crash at any instant."""

import errno
import functools
import random
import subprocess
import sys
import time

import pytest

from hutch import Call, Error, Limits, Sandbox, replay
from support import error_of, eventually, value_of

POLICY = "allow call pay\nlimit call pay to 1 calls per n"
SCRIPT = (
    "var done = []; for (let n = 0; n < 4; n += 2) done.push(...await Promise.all([pay({n}), pay({n: n + 1})])); done"
)


class Store:
    def __init__(self, content=b""):
        self.content = content

    def read(self):
        return self.content

    def append(self, data):
        self.content += data


def test_a_state_file_carries_a_sandbox_over(tmp_path):
    path = tmp_path / "state"
    with Sandbox(state=path, files={"a": "given"}) as box:
        box.run("var n = 1")
        box.run("echo changed > a; x=2", "sh")
        with pytest.raises(Error, match="held by another"):
            Sandbox(state=path)
    with Sandbox(state=path, files={"a": "given"}) as box:
        assert (value_of(box.run("n")), box.run("cat a; echo $x", "sh").stdout) == (1, "changed\n2\n")
    assert len(replay(path.read_bytes())) == 4
    assert path.stat().st_mode & 0o777 == 0o600
    assert [file.name for file in tmp_path.iterdir()] == ["state"]


def test_another_file_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("mine")
    with pytest.raises(Error, match="not a hutch save"):
        Sandbox(state=path)
    assert path.read_text() == "mine"


def finish(box, made):
    """What a careful application does: it asks the other side whether a call in doubt was made."""
    if not box.log:
        return box.run(SCRIPT)
    if box.log[0].status:
        return box.run("done")
    for call in box.pending:
        assert call.in_doubt
        if call.args["n"] in made:
            box.settle(call.id, call.args["n"])
        else:
            box.approve(call.id)
    return box.resume()


@pytest.mark.parametrize("key", [None, bytes(16)])
def test_a_crash_at_any_byte(key):
    store, written_when_made, keys = Store(), {}, {}

    def pay(n, call: Call):
        written_when_made[n] = len(store.content)
        keys[n] = call.idempotency_key
        return n

    box = Sandbox([pay], policy=POLICY, state=store, key=key)
    opened = len(store.content)
    value_of(box.run(SCRIPT))

    def pay_again(made, size, n, call: Call):
        assert size < opened or call.idempotency_key == keys[n]
        made.append(n)
        return n

    for size in [*range(32, opened, 17), *range(opened, len(store.content) + 1, 3)]:
        made = [n for n, written in written_when_made.items() if written <= size]

        torn = Store(store.content[:size])
        tools = {"pay": functools.partial(pay_again, made, size)}
        assert value_of(finish(Sandbox(tools, policy=POLICY, state=torn, key=key), made)) == [0, 1, 2, 3]
        assert sorted(made) == [0, 1, 2, 3]
        reopened = Sandbox(tools, policy=POLICY, state=torn, key=key)
        assert value_of(reopened.run("[done, await pay({n: 3}).catch(e => e.code)]")) == [[0, 1, 2, 3], "DENIED"]


def test_a_torn_record_that_its_mark_happens_to_complete():
    for _ in range(100_000):
        store = Store()
        with Sandbox(state=store) as box:
            box.files.write("a", "kept")
            box.files.write("b", "torn")
        whole, store.content = store.content, store.content[:-1]
        with Sandbox(state=store) as box:
            box.files.write("c", "later")
        if store.content.startswith(whole):  # once in 256 times
            break
    assert store.content.startswith(whole)
    box = Sandbox(state=store)
    assert [box.files.read(name) for name in "ac"] == [b"kept", b"later"]
    with pytest.raises(Error):
        box.files.read("b")


WORKER = """
import sys, hutch
def pay(n: int):
    with open(sys.argv[2], "a") as file: file.write(f"{n}\\n")
    return n
box = hutch.Sandbox([pay], state=sys.argv[1])
made = open(sys.argv[2]).read().split()
for call in box.pending:
    box.settle(call.id, call.args["n"]) if str(call.args["n"]) in made else box.approve(call.id)
result = box.resume() if box.log else box.run("let s = 0; for (let n = 0; n < 400; n++) s += await pay({n}); s")
print(result.value)
"""


def test_kill_9(tmp_path):
    effects, chance = tmp_path / "effects", random.Random(5)
    effects.touch()
    command = [sys.executable, "-c", WORKER, tmp_path / "state", effects]
    for _ in range(4):
        size = effects.stat().st_size
        with subprocess.Popen(
            [command[0], "-c", WORKER.replace("return n", "import time; time.sleep(0.02); return n"), *command[3:]]
        ) as worker:
            eventually(lambda size=size: effects.stat().st_size > size)
            time.sleep(chance.random() / 20)
            worker.kill()
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == f"{sum(range(400))}\n"
    assert effects.read_text().split() == [str(n) for n in range(400)]


def test_a_call_that_cannot_be_written_down_is_not_made():
    store, made = Store(), []
    box = Sandbox({"pay": lambda: made.append(1)}, state=store)
    box.run("var kept = 1")
    written = store.content

    class Full(bytes):
        def __add__(self, data):
            raise OSError(errno.ENOSPC, "full")

    store.content = Full()
    assert "could not be written" in error_of(box.run("await pay()"))
    with pytest.raises(Error, match="open the state again"):
        box.run("1")
    assert (made, value_of(Sandbox(state=Store(written)).run("kept"))) == ([], 1)


def test_a_state_stays_small_and_quick_to_open(tmp_path):
    path, limits = tmp_path / "state", Limits(history_mb=0.2)
    for round_ in range(6):
        with Sandbox({"big": lambda: random.randbytes(30_000)}, state=path, limits=limits) as box:
            for _ in range(25):
                count = value_of(
                    box.run("var n = (globalThis.n ?? 0) + 1; require('fs').writeFileSync('f', await big()); n")
                )
            assert count == 25 * (round_ + 1)
    assert path.stat().st_size < 3_000_000


def test_a_forks_spending_is_in_the_state():
    store, tools = Store(), {"pay": lambda n: n}
    box = Sandbox(tools, policy=POLICY, state=store)
    box.fork().run("await pay({n: 1})")
    box.run("1")
    assert "limit call" in error_of(Sandbox(tools, policy=POLICY, state=Store(store.content)).run("await pay({n: 1})"))


ASKING = "allow call pay\nask call pay"


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda box, id: box.approve(id),
        lambda box, id: box.reject(id),
        lambda box, id: box.settle(id, 1),
        lambda box, id: box.files.write("a", "b"),
    ],
    ids=["approve", "reject", "settle", "write"],
)
def test_a_wait_is_free_when_the_state_is_opened_again(meanwhile):
    store = Store()
    reopen = functools.partial(Sandbox, {"pay": lambda: 1}, policy=ASKING, state=store, limits=Limits(wall_seconds=0.5))
    box = reopen()
    (call,) = box.run("const t = performance.now(); await pay().catch(() => {}); performance.now() - t").pending
    time.sleep(0.6)
    meanwhile(box, call.id)
    box = reopen()
    for call in box.pending:
        box.approve(call.id)
    assert value_of(box.resume()) < 500


def test_the_sandbox_of_a_replay_has_spent_what_the_state_has():
    store, tools = Store(), {"pay": lambda n: n}
    Sandbox(tools, policy=POLICY, state=store).run("await pay({n: 1})")
    loaded = Sandbox.load(replay(store.content).sandbox.save(), tools, policy=POLICY)
    assert "limit call" in error_of(loaded.run("await pay({n: 1})"))


def test_a_file_cut_inside_its_first_copy_is_not_a_new_sandbox(tmp_path):
    path = tmp_path / "state"
    Sandbox(state=path).close()
    path.write_bytes(cut := path.read_bytes()[:-5])
    for attempt in (lambda: Sandbox(state=path), lambda: Sandbox.load(cut), lambda: replay(cut)):
        with pytest.raises(Error, match="cut short"):
            attempt()
    assert path.read_bytes() == cut


def test_a_call_in_doubt_cannot_be_forked():
    store, at_the_call = Store(), []
    tools = {"pay": lambda n: at_the_call.append(store.content)}
    Sandbox(tools, policy=POLICY, state=store).run("await pay({n: 1})")
    with pytest.raises(Error, match="in doubt"):
        Sandbox(tools, policy=POLICY, state=Store(at_the_call[0])).fork()


def test_what_a_full_history_clipped_is_never_used():
    store, midway = Store(), []

    def write():
        box.files.write("f", "f" * 5000)
        midway.append(store.content)

    tools = {"big": lambda: "x" * 50_000, "pay": write}
    reopen = functools.partial(Sandbox, tools, policy="allow call *\nask call pay", limits=Limits(history_mb=0.01))
    box = reopen(state=store)
    first, second = box.run("await big(); (await Promise.all([pay(), pay()]))[0].length").pending
    box.settle(first.id, "s" * 5000)
    box = reopen(state=store)
    box.approve(second.id)
    assert value_of(box.resume()) == 5000
    with pytest.raises(Error, match="history_mb"):
        reopen(state=Store(midway[0]))


def test_a_crash_among_the_first_files_loses_none():
    store, files = Store(), {"a": "1", "b": "2"}
    Sandbox(state=store, files={"a": "1"}).files.write("a", "mine")
    box = Sandbox(state=store, files=files)
    assert box.run("cat a b; rm b", "sh").stdout == "mine2"
    assert Sandbox(state=store, files=files).files.list() == ["a"]


def test_an_async_store_is_refused():
    class Later(Store):
        async def append(self, data):
            self.content += data

    with pytest.raises(Error, match="cannot be written"):
        Sandbox(state=Later())
