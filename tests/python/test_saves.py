"""Save, load, fork and replay."""

import asyncio
import random

import pytest

from hutch import Call, Error, Limits, Sandbox, replay
from support import error_of, value_of

KEY = bytes(range(32))
BUDGET = "allow call *\nlimit call pay to 10 amount\nlimit call pay to 1 calls per to"
TOOLS = {"pay": lambda amount, to="a": amount}


def whole(results):
    parts = ("status", "exit_code", "value", "stdout", "stderr", "error", "notes", "calls")
    return [[str(result), *(getattr(result, part) for part in parts)] for result in results]


def test_a_save_holds_everything():
    box = Sandbox(TOOLS, policy=BUDGET, files={"a": "one"})
    box.run("let n = 0; const next = () => ++n; next(); await pay({amount: 6, to: 'x'})")
    box.run(
        "mkdir -p d/e; cd d; x=5; f() { echo $x; }; ln ../a hard; ln -s e soft; chmod 700 e; touch -d 2001-02-03 old",
        "sh",
    )
    look = "f; pwd; cat hard; stat -c '%n %a %h %i %y' * ../a; readlink soft"
    data = box.save()
    loaded = Sandbox.load(data, TOOLS, policy=BUDGET)
    assert loaded.log == box.log
    assert loaded.run(look, "sh").stdout == box.run(look, "sh").stdout
    assert value_of(loaded.run("next()")) == 2
    for denied in ("{amount: 5, to: 'y'}", "{amount: 1, to: 'x'}"):
        assert "limit call pay" in error_of(loaded.run(f"await pay({denied})"))
    assert value_of(loaded.run("await pay({amount: 4, to: 'y'})")) == 4
    assert value_of(Sandbox.load(data, TOOLS, policy=BUDGET).run("await pay({amount: 4, to: 'y'})")) == 4


def test_a_save_is_small():
    box = Sandbox()
    box.run("const rows = [1, 2, 3].map(id => ({id})); function total() { return rows.length }; console.log(total())")
    assert len(box.save()) < 16_000


def test_authority_comes_from_whoever_loads():
    data = Sandbox(TOOLS, policy=BUDGET).save()
    with pytest.raises(Error, match="needs one to load"):
        Sandbox.load(data, TOOLS)
    assert "denied" in error_of(Sandbox.load(data, TOOLS, policy="").run("await pay({amount: 1})"))


def test_a_key_encrypts_and_authenticates():
    box = Sandbox()
    box.run("var secret = 'hunter2'")
    data = box.save(key=KEY)
    assert b"hunter2" not in data
    assert value_of(Sandbox.load(data, key=KEY).run("secret")) == "hunter2"
    for saved, key in ((data, None), (data, KEY[::-1]), (box.save(), KEY), (data, b"short")):
        with pytest.raises(Error, match="key"):
            Sandbox.load(saved, key=key)


@pytest.mark.parametrize("key", [None, KEY])
def test_any_damage_is_an_error(key):
    box = Sandbox(files={"a": "x"}, key=key)
    box.run("var a = 1")
    data, chance = box.save(), random.Random(1)
    places = [*range(80), *range(len(data) - 60, len(data)), *chance.sample(range(len(data)), 100)]
    for at in places:
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :], data + data[at:]):
            with pytest.raises(Error):
                Sandbox.load(damaged, key=key)


def test_a_save_past_the_limits_says_which():
    box = Sandbox(files={"a": "x" * 3_000_000})
    box.run("var big = new Uint8Array(30e6)")
    for name, limit in (("files_mb", 1), ("memory_mb", 16)):
        with pytest.raises(Error, match=name):
            Sandbox.load(box.save(), limits=Limits(**{name: limit}))


def test_a_fork_shares_only_the_budget():
    box = Sandbox(TOOLS, policy=BUDGET, files={"a": "1"})
    box.run("var n = 1; Math.random()")
    twin = box.fork()
    twin.run("n = 2; await pay({amount: 8})")
    twin.files.write("a", "2")
    assert (value_of(box.run("n")), box.files.read("a")) == (1, b"1")
    assert "only 2 is left" in error_of(box.run("await pay({amount: 3, to: 'b'})"))
    assert value_of(box.run("Math.random()")) != value_of(twin.run("Math.random()"))
    box.close()
    assert "only 2 is left" in error_of(
        Sandbox.load(twin.save(), TOOLS, policy=BUDGET).run("await pay({amount: 3, to: 'c'})")
    )


def test_an_idempotency_key_is_the_same_in_every_load_and_not_in_a_fork():
    def key(call: Call):
        return call.idempotency_key

    policy = "allow call key\nask call key"
    box = Sandbox([key], policy=policy)
    box.run("Math.random(); [await key(), Math.random()]")
    seen = []
    for copy in (
        Sandbox.load(box.save(), [key], policy=policy),
        Sandbox.load(box.save(), [key], policy=policy),
        box.fork(),
    ):
        copy.approve(box.pending[0].id)
        seen.append(value_of(copy.resume()))
    assert seen[0][0] == seen[1][0] != seen[2][0]
    assert len({draw for _, draw in seen}) == 3


async def slow(n):
    await asyncio.sleep(random.random() / 100)
    if n == 3:
        raise ValueError("three")
    return n


SCRIPTS = [
    (
        "js",
        "[Date.now(), Math.random(), crypto.randomUUID(), performance.now(), process.env.A, new Date(0).toString()]",
    ),
    (
        "js",
        "const order = []; await Promise.allSettled([1, 2, 3, 4, 5, 6].map(async n => order.push(await slow({n})))); order",
    ),
    ("js", "await Promise.race([slow({n: 1}), new Promise(r => setTimeout(r, 5, 'timer'))])"),
    ("js", "console.log(Object.keys(tools), require('fs').readFileSync(0, 'utf8')); await slow({n: 9})"),
    ("js", "await tools.slwo()"),
    ("js", "var spins = 0; for (;;) if (++spins % 1e5 === 0) console.log(spins)"),
    ("js", "spins"),
    (
        "sh",
        "for n in 1 2 4; do tool slow --n $n & done; wait; echo $RANDOM; date +%s%N; cat given; mktemp; ls -l --full-time",
    ),
    ("sh", "i=0; while :; do echo $((i++)) > count; done"),
    ("sh", "cat count; echo $i; tool --list; sleep 0.01 | timeout 0.005 cat; echo $?"),
]


def test_replay_gives_the_same_results():
    policy = "allow call slow if n < 9"
    box = Sandbox([slow], policy=policy, timezone="Asia/Tokyo", files={"given": "g\n"}, limits=Limits(cpu_seconds=0.25))
    results = [box.run(code, lang, stdin="input") for lang, code in SCRIPTS]
    assert [result.status for result in results].count("limit") == 2
    again = replay(box.save())
    assert whole(again) == whole(results)
    assert again.sandbox.files.read("count") == box.files.read("count")
    assert again.sandbox.log == box.log


def test_replay_takes_the_outcome_of_a_hard_stop():
    box = Sandbox(files={"kept": "k", "gone": "g"}, limits=Limits(memory_mb=16))
    stopped = box.run(
        "const fs = require('fs'); fs.rmSync('gone'); fs.writeFileSync('new', 'n'); console.log('hi'); var l; for (;;) l = {l}"
    )
    after = box.run("ls; cat kept new", "sh")
    again = replay(box.save())
    assert (again[0].status, again[0].stdout, again[0].error) == ("limit", "hi\n", stopped.error)
    assert "recorded outcome" in again[0].notes[-1]
    assert whole(again[1:]) == whole([after])


def test_replay_can_stop_at_an_entry():
    box = Sandbox(TOOLS)
    box.run("var n = 1")
    box.run("n = 2; await pay({amount: 1}); n = 3")
    _, second, call = box.log
    assert value_of(replay(box.save(), until=second.entry - 1).sandbox.run("n")) == 1
    midway = replay(box.save(), until=call.entry)
    assert [result.status for result in midway] == ["ok", "paused"]
    midway.sandbox.cancel()
    assert value_of(midway.sandbox.run("n")) == 2


def test_history_is_folded_past_its_limit():
    limits = Limits(history_mb=0.05)
    box = Sandbox({"big": lambda n: "x" * n}, limits=limits)
    for i in range(300):
        box.run(f"var n = {i}; require('fs').writeFileSync('f', String(n)); (await big({{n: 1000}})).length")
    assert value_of(box.run("(await big({n: 500000})).length")) == 500_000
    assert box.log[-2].replayable is False
    last = box.run("[n, Math.random(), require('fs').readFileSync('f', 'utf8')]")
    assert box.log[0].dropped + len(box.log) - 1 == 603
    with pytest.warns(UserWarning, match="will not cross a release"):
        data = box.save()
    assert value_of(Sandbox.load(data, limits=limits).run("n")) == 299
    with pytest.warns(UserWarning, match="not replayed"):
        assert whole(replay(data)) == whole([last])


def test_loading_without_the_variables():
    policy = BUDGET + '\nask call pay if to == "b"'
    box = Sandbox(TOOLS, policy=policy, files={"a": "1"})
    box.run("var n = await pay({amount: 9}); await pay({amount: 1, to: 'b'})")
    loaded = Sandbox.load(box.save(), TOOLS, policy=policy, variables=False)
    result = loaded.run("[typeof n, await pay({amount: 2, to: 'c'}).catch(e => e.code)]")
    assert (value_of(result), loaded.files.read("a"), loaded.log[0].status) == (["undefined", "DENIED"], b"1", "error")
    assert "without" in result.notes[0]


@pytest.mark.parametrize("seed", range(6))
def test_saving_at_every_call_changes_nothing(seed):
    chance = random.Random(seed)

    def branch(depth):
        call = f"add({{a: {chance.randrange(9)}, b: n++}})"
        if depth == 0 or chance.random() < 0.2:
            return call
        if chance.random() < 0.5:
            return f"Promise.all([{', '.join(branch(depth - 1) for _ in range(chance.randint(2, 3)))}])"
        return f"{call}.then(async v => [v, await {branch(depth - 1)}])".replace("n++", "v0")

    js = f"let n = 0; const v0 = 7; console.log(JSON.stringify(await Promise.all([{branch(3)}, {branch(3)}])))"
    sh = f"seq {chance.randint(3, 9)} | xargs -P3 -I@ tool add --a @ --b {seed} | sort -n | paste -sd,"
    tools, asking = {"add": lambda a, b: a + b}, "allow call add\nask call add"
    for lang, code in (("js", js), ("sh", sh)):
        box = Sandbox(tools, policy=asking)
        result = box.run(code, lang)
        while result.status == "paused":
            box = Sandbox.load(box.save(), tools, policy=asking)
            box.approve(chance.choice(box.pending).id)
            result = box.resume()
        assert (result.status, result.stdout) == ("ok", Sandbox(tools).run(code, lang).stdout)
        assert whole(replay(box.save())) == whole([result])


def test_an_approval_cannot_be_forked():
    box = Sandbox(TOOLS, policy="allow call pay\nask call pay")
    box.approve(box.run("await pay({amount: 1})").pending[0].id)
    with pytest.raises(Error, match="resume first"):
        box.fork()
    assert value_of(box.resume()) == 1


def test_a_lower_output_limit_binds_a_paused_run():
    policy = "allow call pay\nask call pay"
    box = Sandbox(TOOLS, policy=policy)
    box.run("console.log('x'.repeat(5000)); await pay({amount: 1}); console.log('y')")
    box = Sandbox.load(box.save(), TOOLS, policy=policy, limits=Limits(output_mb=0.001))
    box.approve(box.pending[0].id)
    assert "output_mb" in error_of(result := box.resume(), "limit")
    assert whole(replay(box.save())) == whole([result])


def test_replay_repeats_the_note_on_lost_variables():
    box = Sandbox.load(Sandbox().save(), variables=False)
    result = box.run("1")
    with pytest.warns(UserWarning, match="folded"):
        assert whole(replay(box.save())) == whole([result])


def test_replay_keeps_the_first_of_two_stops():
    box = Sandbox(limits=Limits(cpu_seconds=0.005, memory_mb=64))
    result = box.run("{ let l; for (;;) l = [l, new Array(1e5).fill(1)] }")
    assert "CPU" in error_of(result, "limit")
    assert replay(box.save())[0].error == result.error
