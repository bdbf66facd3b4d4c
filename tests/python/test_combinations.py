"""Restrictions must hold where features meet: open files, interception, rulings, children, saves and states."""

import concurrent.futures
import gc
import json
import os
import time
from pathlib import Path

import pytest

from hutch import Audit, Error, Mount, PolicyError, Sandbox, TokenError, replay, tokens

ASK = "allow call pay\nask call pay\n"
FILES = "allow read /data/**\nallow write /out/**\nallow read /out/**\n"


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/private").mkdir(parents=True)
    Path("data/private/a").write_text("secret\n")
    Path("out").mkdir()


@pytest.fixture
def paid():
    return []


@pytest.fixture
def tools(paid):
    return {"pay": lambda amount=1: paid.append(amount), "send": lambda: "sent"}


def mounts(mode="rw"):
    return {"/data": "data", "/out": Mount("out", mode)}


def parts(result):
    return result.status, result.stdout, result.stderr, result.notes


@pytest.mark.parametrize(("folder", "mode"), [("/out", "rw"), ("/out", "overlay"), ("/workspace", "rw")])
@pytest.mark.parametrize(
    ("lang", "script"),
    [
        ("sh", "cat /data/private/a > FOLDER/d/e/leak"),
        ("sh", "exec 3> /tmp/fine 4> FOLDER/d/e/leak; cat /data/private/a >&3 && cat /tmp/fine >&4"),
        ("js", "fd = fs.openSync('FOLDER/d/e/leak', 'w'); fs.writeSync(fd, fs.readFileSync('/data/private/a'))"),
        ("js", "fd = fs.openSync('FOLDER/d/e/leak', 'w'); fs.ftruncateSync(fd, fs.readFileSync('/data/private/a')[0])"),
    ],
)
def test_a_file_opened_earlier_does_not_get_around_an_after(folder, mode, lang, script):
    rule = f"deny write {folder}/d/e/** after read /data/private/**"
    lines = []
    box = Sandbox(policy=FILES + rule, mounts=mounts(mode), audit=Audit(lines.append))
    assert box.run(f"mkdir -p {folder}/{{a/b,d/c,d/e}}; touch {folder}/{{a/b/c,d/d}}", "sh").status == "ok"
    box.run("var fs = require('fs'), fd")
    result = box.run(script.replace("FOLDER", folder), lang)
    assert (result.status, box.files.read(f"{folder}/d/e/leak")) == ("error", b"")
    assert rule in result.notes[0]
    for log in (box.log, map(json.loads, lines)):
        assert {(e["path"], e["rule"]) for e in log if e.get("verdict") == "deny"} == {(f"{folder}/d/e/leak", rule)}
    assert parts(replay(box.save())[-1]) == parts(result)


def test_an_open_file_is_judged_by_where_it_is_now(tools):
    box = Sandbox(tools, policy="allow call send\ndeny write /workspace/report after call send")
    script = "exec 3> a 4> b; mv a report; echo 1 >&3; tool send; echo 2 >&3; echo 3 >&4"
    assert box.run(script, "sh").status == "ok"
    assert (box.files.read("report"), box.files.read("b")) == (b"1\n", b"3\n")


def test_an_open_file_cannot_be_written_once_the_token_has_expired(tools):
    keys = tokens.keygen()
    token = tokens.issue(keys.secret, ASK + FILES, expires=1.5)
    box = Sandbox(tools, token=token, trusted_keys=[keys.public], mounts=mounts())
    (call,) = box.run("exec 3> /out/a 4> own; tool pay; echo late >&3; echo mine >&4", "sh").pending
    time.sleep(max(0, tokens.inspect(token).expires.timestamp() - time.time()) + 0.01)
    box.reject(call.id)
    assert "expired" in box.resume().notes[-1]
    assert (Path("out/a").read_text(), box.files.read("own")) == ("", b"mine\n")


def test_a_file_open_at_a_pause_meets_the_policy_of_the_load(tools):
    box = Sandbox(tools, policy=ASK)
    (call,) = box.run("exec 3> a; tool pay; echo late >&3", "sh").pending
    box = Sandbox.load(box.save(), tools, policy=ASK + "deny write /workspace/a")
    box.approve(call.id)
    assert (box.resume().status, box.files.read("a")) == ("error", b"")


@pytest.mark.parametrize("name", ["a", "only-answered"])
def test_an_answered_read_counts_for_after(tools, name):
    def on_effect(effect):
        if effect.kind == "read":
            effect.answer("decrypted")

    policy = FILES + "allow call send\ndeny call send after read /data/private/**"
    box = Sandbox(tools, policy=policy, mounts=mounts(), on_effect=on_effect)
    assert box.run(f"require('fs').readFileSync('/data/private/{name}', 'utf8')").value == "decrypted"
    assert box.run("await send()").calls[0].verdict == "deny"


@pytest.mark.parametrize("rule", ["deny read /data/private", "deny write /out"])
def test_a_deny_of_only_a_folder_is_a_mistake(rule):
    with pytest.raises(PolicyError, match=r"line 4.*/\*\*"):
        Sandbox(policy=FILES + rule, mounts=mounts())
    with pytest.raises(PolicyError, match="is a folder"):
        Sandbox(mounts=mounts()).child(rule)
    box = Sandbox(policy=f"{FILES}{rule}\n{rule}/**\ndeny read /data/private/a\ndeny read /out/new", mounts=mounts())
    Path("out/new").mkdir()
    assert box.fork().run("cat /data/private/a", "sh").stdout == ""


def test_a_settled_call_counts_as_made(tools, paid):
    policy = ASK + "limit call pay to 10 amount\nallow call send\ndeny call send after call pay"
    with Sandbox(tools, policy=policy, state="state") as box:
        box.settle(box.run("await pay({amount: 7}); await send()").pending[0].id, "paid by hand")
        assert [call.verdict for call in box.resume().calls[1:]] == ["deny"]
    with Sandbox(tools, policy=policy, state="state") as box:
        assert "only 3 is left" in box.run("await pay({amount: 4})").error
    assert paid == []


def test_on_ask_cannot_edit_what_it_approves(tools, paid):
    def on_ask(call):
        call.args["amount"] = 5
        return True

    with pytest.raises(Error, match="on_effect"):
        Sandbox(tools, policy=ASK, on_ask=on_ask).run("await pay({amount: 9000})")
    assert paid == []


class Store:
    content = b""

    def read(self):
        return self.content

    def append(self, data):
        self.content += data


@pytest.mark.parametrize("state", [lambda: "state", Store])
@pytest.mark.parametrize("helper_of", [Sandbox.fork, lambda box: box.child("")])
def test_closing_a_state_keeps_what_helpers_spent(tools, paid, helper_of, state):
    home = state()
    for _ in range(3):
        with Sandbox(tools, policy="allow call pay\nlimit call pay to 2 calls", state=home) as box:
            helper_of(box).run("await pay()")
    assert paid == [1, 1]


def test_a_sandbox_that_is_collected_leaves_its_store_alone(tools):
    store = Store()
    box = Sandbox(tools, state=store)
    box.fork().run("await pay()")
    before = store.content
    del box
    gc.collect()
    assert store.content == before


@pytest.mark.parametrize("mode", ["rw", "overlay"])
def test_a_mount_that_is_not_given_again_does_not_pass_for_an_empty_folder(tools, mode):
    box = Sandbox(tools, policy=ASK + FILES, mounts=mounts(mode))
    idle = box.save()
    script = "ls /data || echo no list; mkdir -p /out; echo 1 > /out/a || echo no write"
    (call,) = box.run(f"tool pay > /dev/null; {script}", "sh").pending
    box = Sandbox.load(box.save(), tools, policy=ASK + FILES)
    box.approve(call.id)
    assert box.resume().stdout == "no list\nno write\n"
    box = Sandbox.load(idle, tools, policy=ASK + FILES)
    assert box.run(script, "sh").stdout == "no list\nno write\n"
    assert "/data was a folder of the host" in box.describe()
    box = Sandbox.load(box.save(), tools, policy=ASK + FILES, mounts=mounts())
    assert (box.run(script, "sh").stdout, Path("out/a").read_text()) == ("private\n", "1\n")


def test_what_is_replayed_keeps_its_key():
    key = os.urandom(32)
    box = replay(Sandbox(key=key, files={"a": "1"}).save(), key=key).sandbox
    for data in (box.save(), box.fork().save()):
        assert Sandbox.load(data, key=key, policy="").files.read("a") == b"1"


@pytest.mark.parametrize(
    ("rule", "denied"),
    [
        ("deny fetch https://*", [443, 8443]),
        ("deny fetch https://a.test/x", [443, 8443]),
        ("deny fetch https://a.test:443", [443]),
    ],
)
def test_a_deny_that_names_no_port_holds_for_all(rule, denied):
    box = Sandbox(policy=f"allow fetch https://a.test:*\n{rule}", on_effect=lambda effect: effect.answer("ok"))
    assert [port for port in (443, 8443) if box.run(f"await fetch('https://a.test:{port}/x')").error] == denied


@pytest.mark.parametrize(
    ("condition", "value", "holds"),
    [
        ('>= "2025-01-01T12:00:00Z"', "2025-01-01T13:00:00+05:00", False),
        ('>= "2025-01-01T12:00:00Z"', "2025-01-01T08:00:00-0500", True),
        ('>= "2025-01-01T12:00:00Z"', "2025-01-01T12:00:00.000Z", True),
        ('<= "2025-01-01T12:00:00Z"', "2025-01-01T12:00:00.0001Z", False),
        ('< "2025-01-01T12:00:00.5Z"', "2025-01-01T12:00:00.25Z", True),
        ('< "2025-01-01T00:00+14:00"', "2024-12-31 10:00Z", False),
        ('> "2024-02-29T23:00:00Z"', "2024-03-01T00:30+01", True),
        ('> "2024-02-29T23:00:00Z"', "2024-03-01T00:30+02", False),
        ('>= "2025-01-01"', "2025-01-01", True),
        ('>= "2025-01-01"', "2025-01-02T00:30:00+05:00", True),
        ('>= "2025-01-01"', "2024-12-31T23:59:59", False),
        ('>= "2025-01-01"', "2025-01-01T00:30:00+05:00", None),
        ('>= "2025-01-01"', "9/1/2020", None),
        ('>= "2025-01-01"', "yesterday", None),
        ('>= "2025-01-01"', "2025-02-29", None),
        ('>= "2025-01-01"', "2025-06-01T00:00:00Z junk", None),
        ('>= "2025"', "yesterday", True),
    ],
)
def test_dates_are_ordered_in_time(condition, value, holds):
    def passes(policy):
        return Sandbox({"book": lambda start: 1}, policy=policy).run(f"await book({{start: '{value}'}})").status == "ok"

    assert passes(f'allow call book if start == "x"\nallow call book if start {condition}') == (holds is True)
    assert passes(f"allow call book\ndeny call book if start {condition}") == (holds is False)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Sandbox(token="t", trusted_keys=[], revoked=iter([])), "revoked is an iterator"),
        (lambda: Sandbox(context={"user": {"blocked": map(str, [1])}}), "'blocked'] is an iterator"),
        (lambda: Audit(print, redact=iter(["password"])), "redact is an iterator"),
        (lambda: Audit(print, redact=["card", " password"]), "cannot redact"),
        (lambda: Audit(print, redact=["password\n"]), "cannot redact"),
        (lambda: Sandbox.load(Sandbox().save(), variables=None), "True or False"),
        (lambda: Sandbox(audit="same", state="./same"), "a file each"),
    ],
)
def test_options_that_would_drop_a_restriction(make, message):
    with pytest.raises(Error, match=message):
        make()


@pytest.mark.parametrize("option", [{"audience": "support"}, {"revoked": ["0" * 32]}])
def test_a_check_on_a_token_needs_a_token(option):
    with pytest.raises(TokenError, match="no token"):
        Sandbox(**option)


def generator(data):
    yield data


@pytest.mark.parametrize("write", [generator, lambda data: concurrent.futures.Future()])
def test_a_writer_that_has_not_written_yet_lets_nothing_happen(tools, paid, write):
    assert Sandbox(tools, audit=Audit(write)).run("await pay()").status == "error"
    store = Store()
    store.append = write
    with pytest.raises(Error, match="cannot be written"):
        Sandbox(tools, state=store)
    assert paid == []
