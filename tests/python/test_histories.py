"""Seeded lives of a sandbox. However it is carried over, nothing changes, and replay gives what it gave."""

import asyncio
import random
import warnings

import pytest

from hutch import Limits, Sandbox, Tool, replay

POLICY = "allow call *\nask call held\ndeny call echo if v == 13"
FS = "var fs = require('fs'); "
LOOK = "find . /tmp -printf '%p %y %s %m %n %i %T@ %C@\\n'; cat * 2>&1 | cksum"
SCRIPTS = [
    ("js", "var n = (globalThis.n ?? 0) + 1; [n, Math.random(), Date.now(), Object.keys(tools)]"),
    ("js", "await Promise.allSettled([held({v: 1}), slow({ms: 3}), echo({v: 13}), held({v: [1e21, 0.1, 2n ** 70n]})])"),
    ("js", "[await held({v: [new Date(5), new Uint8Array(2), -0, 'é']}), Math.random(), new Date().toString()]"),
    ("js", "await slow({ms: 60}).catch(e => e.message)"),
    ("js", "slow({ms: 10}); held({v: 1}); await echo({v: 1}); throw new Error('early')"),
    ("js", "held({v: 1}); await echo({v: 1}); process.exit(3)"),
    ("js", "await Promise.race([held({v: 1}), new Promise(r => setTimeout(r, 3, 'timer'))])"),
    ("js", FS + "await poke(); const a = fs.readFileSync('poked', 'utf8'); await held({v: a}); fs.readdirSync('.')"),
    ("js", FS + "const fd = fs.openSync('kept', 'a'); await held({v: 1}); fs.writeSync(fd, 'x'); fs.closeSync(fd)"),
    ("js", "await held({v: 1}); let text = ''; for await (const piece of process.stdin) text += piece; text"),
    ("js", FS + "await held({v: 0}); for (var i = 0; ; i++) fs.writeFileSync('spin', String(i))"),
    ("js", "setInterval(() => console.log(Date.now()), 20)"),
    ("js", "for (;;) console.log('x'.repeat(999))"),
    ("js", "for (;;) await echo({v: 1})"),
    (
        "js",
        FS + "await held({v: 1}); fs.writeFileSync('oom', 'o'); { let l; for (;;) l = [l, new Array(1e5).fill(1)] }",
    ),
    ("js", "await held({v: 1}); /(a*)*b/.test('a'.repeat(40))"),
    ("js", "function f() { f() } f()"),
    ("js", "await fetch('https://example.com/denied').catch(e => e.message)"),
    ("js", "(await echo({v: 'x'.repeat(30000)})).length"),
    ("js", "await new Promise(() => {})"),
    ("sh", "ls -la . /tmp; tool --list"),
    ("sh", "mkdir -p d$RANDOM/e; x=$((x + 1)); echo $x >> log; mv log old; cp old log; chmod 600 old; cat"),
    ("sh", "seq 3 | while read v; do tool held --v $v; done | sort > out; cat out; date +%N; rm -rf d*"),
    ("sh", "timeout 5 tool held --v 1 & sleep 0.005; tool slow --ms 2; wait; echo $? $SECONDS"),
    ("sh", "yes | cksum"),
    ("sh", "tool held --v 1; sleep 9"),
]


class Life:
    def __init__(self, seed):
        self.chance, self.content = random.Random(seed), b""
        self.has_state, self.history_mb = seed % 2, self.chance.choice([64, 64, 0.02])
        self.box = Sandbox(**self.options(), state=self if self.has_state else None)

    def read(self):
        return self.content

    def append(self, data):
        self.content += data

    def options(self):
        async def slow(ms: int):
            await asyncio.sleep(ms / 1000)

        pick = self.chance.choice
        tools = {"held": lambda v: v, "echo": lambda v: v, "slow": Tool(slow, timeout=0.03)}
        tools |= {"poke": lambda: self.box.files.write("poked", str(pick(range(99)))), pick("ab"): lambda: 1}
        limits = Limits(
            cpu_seconds=pick([0.03, 0.06]),
            wall_seconds=0.2,
            memory_mb=24,
            output_mb=pick([0.01, 0.02]),
            calls=pick([9, 20]),
            concurrent_calls=pick([1, 16]),
            history_mb=self.history_mb,
        )
        return {"tools": tools, "policy": POLICY, "limits": limits, "timezone": pick(["UTC", "Asia/Tokyo"])}

    def carry_over(self):
        old, way = self.box, self.chance.randrange(3)
        before = (old.pending, files_of(old))
        if way == 0:
            old.files.write("app", str(self.chance.random()))
            return
        if self.has_state:
            old.close()
            self.box = Sandbox(**self.options(), state=self)
        else:
            self.box = Sandbox.load(old.save(), **self.options())
        assert (self.box.pending, files_of(self.box)) == before

    def run(self, lang, code):
        result = self.box.run(code, lang, stdin="input")
        while result.status == "paused":
            self.carry_over()
            call, ruling = self.chance.choice(self.box.pending), self.chance.randrange(9)
            if ruling == 0:
                return self.box.cancel()
            if ruling == 1:
                self.box.reject(call.id, "no")
            elif ruling == 2:
                self.box.settle(call.id, "settled")
            else:
                self.box.approve(call.id)
            self.carry_over()
            result = self.box.resume()
        assert "defaults changed" not in str(result)
        return result


def files_of(box):
    return {name: name.startswith("d") or box.files.read(name) for name in box.files.list()}


def essence(result):
    notes = [note for note in result.notes if "recorded outcome" not in note]
    return result.status, result.exit_code, result.value, result.stdout, result.stderr, result.error, notes


@pytest.mark.parametrize("seed", range(8))
def test_a_life(seed):
    life, results = Life(seed), []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*folded")
        for lang, code in [*life.chance.sample(SCRIPTS, 8), ("sh", LOOK)]:
            life.carry_over()
            results.append(life.run(lang, code))
        again = replay(life.content or life.box.save())
    assert len(again) == sum(entry.kind == "script" and "replayable" not in entry for entry in life.box.log)
    assert [essence(result) for result in again] == [essence(result) for result in results[len(results) - len(again) :]]
    assert files_of(again.sandbox) == files_of(life.box)
