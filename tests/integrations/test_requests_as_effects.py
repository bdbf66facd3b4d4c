"""Requests get what calls have: approval, saves, replay and interception."""

import asyncio
import socket
from typing import Any

import pytest

from hutch import Effect, Error, Response, Sandbox, replay
from network_support import Server, failure_of, value_of

KEY = "sk-0123456789abcdef"


@pytest.fixture
def lookups(monkeypatch: pytest.MonkeyPatch) -> list[bytes]:
    """Stands in for the resolver: app.test is this machine, and no other name exists."""
    asked = []

    def resolve(host: bytes, port: int, **_: object) -> list[Any]:
        asked.append(host)
        if host != b"app.test":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return asked


def test_a_name_that_resolves_to_loopback(server: Server, lookups: list[bytes]) -> None:
    url = f"http://app.test:{server.port}/"
    code, message = value_of(Sandbox(policy=f"allow fetch GET {url}").run(failure_of(f"fetch('{url}')")))
    assert (code, server.seen) == ("DENIED", [])
    assert "loopback" in message
    for name in ("localhost", "127.0.0.1"):
        box = Sandbox(policy=f"allow fetch GET {url}\nallow fetch GET {url.replace('app.test', name)}")
        assert value_of(box.run(f"(await fetch('{url}')).status")) == 200
    assert lookups == [b"app.test"] * 3
    assert server.seen[0].headers["host"] == f"app.test:{server.port}"


def test_a_name_that_does_not_resolve(lookups: list[bytes]) -> None:
    assert Sandbox(policy="allow fetch GET http://*.test/**").run("curl absent.test", "sh").exit_code == 6
    assert Sandbox().run("curl app.test", "sh").exit_code == 7
    assert lookups == [b"absent.test"]


def test_replay_needs_no_network_and_a_save_has_no_secret(server: Server) -> None:
    box = Sandbox(policy=server.rule, secret_headers={f"{server.url}/**": {"Authorization": KEY}})
    get = f"fetch('{server.url}' + path).then((r) => r.text(), (e) => e.message)"
    first = box.run(f"await Promise.all(['/go?to=/headers', '/short', '/a%2f..', '/go'].map((path) => {get}))")
    second = box.run(f"curl -iL '{server.url}/go?to=/headers'", "sh")
    made, data = len(server.seen), box.save()
    assert [(again.value, again.stdout) for again in replay(data)] == [(first.value, ""), (None, second.stdout)]
    assert len(server.seen) == made
    assert KEY not in repr(replay(data).sandbox.log) + repr(first.value) + second.stdout + box.describe()
    assert "`authorization`" in box.describe()


def test_a_redirect_can_wait_for_approval_across_a_save(server: Server) -> None:
    policy = f"{server.rule}ask fetch {server.url}/pay"
    box = Sandbox(policy=policy)
    paused = box.run(f"(await fetch('{server.url}/go?status=307&to=/pay', {{method: 'POST', body: 'x'}})).status")
    (pending,) = paused.pending
    assert (pending.tool, pending.args["url"], pending.args["body"]) == ("@fetch", f"{server.url}/pay", "x")
    data = box.save()
    approved, rejected, settled = (Sandbox.load(data, policy=policy) for _ in range(3))
    rejected.reject(pending.id, "not today")
    assert "not today" in str(rejected.resume())
    with pytest.raises(Error, match="status"):
        settled.settle(pending.id, 5)
    settled.settle(pending.id, Response(status=201))
    assert value_of(settled.resume()) == 201
    assert len(server.seen) == 1
    approved.approve(pending.id)
    assert value_of(approved.resume()) == 200
    assert [replay(each.save())[-1].value for each in (approved, settled)] == [200, 201]


def test_a_request_in_flight_at_a_crash_is_in_doubt(server: Server) -> None:
    class Store:
        def __init__(self, pieces: list[bytes]) -> None:
            self.pieces = pieces

        def read(self) -> bytes:
            return b"".join(self.pieces)

        def append(self, data: bytes) -> None:
            if not server.seen:  # the process dies once the request is out
                self.pieces.append(data)

    pieces: list[bytes] = []
    Sandbox(policy=server.rule, state=Store(pieces)).run(f"(await fetch('{server.url}/', {{method: 'POST'}})).status")
    box = Sandbox(policy=server.rule, state=Store(pieces))
    (pending,) = box.pending
    assert (pending.in_doubt, len(server.seen)) == (True, 1)
    box.approve(pending.id)
    assert (value_of(box.resume()), len(server.seen)) == (200, 2)


def test_on_effect_changes_a_request_and_sees_no_secret(server: Server, other: Server) -> None:
    effects = []

    async def on_effect(effect: Effect) -> None:
        effects.append(repr(effect))
        effect.headers["X-Trace"] = "1"
        if effect.url.endswith("/away"):
            effect.url = other.url
        elif effect.body:
            effect.body = b"\xff"

    box = Sandbox(policy=server.rule, on_effect=on_effect, secret_headers={f"{server.url}/**": {"X-Key": KEY}})
    code = f"await fetch('{server.url}/go?to=/b', {{method: 'POST', body: 'x'}});" + failure_of(
        f"fetch('{server.url}/away')"
    )
    result = asyncio.run(box.arun(code))
    assert value_of(result)[0] == "DENIED"
    assert [(seen.headers["x-trace"], seen.headers["x-key"], seen.body) for seen in server.seen] == [
        ("1", KEY, b"\xff"),
        ("1", KEY, b""),
    ]
    assert (len(effects), other.seen) == (3, [])
    assert KEY not in repr(effects) + repr(box.log)
    assert result.calls[2]["url"] == f"{other.url}/"
    assert replay(box.save())[0].value == result.value
