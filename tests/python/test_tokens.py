import json
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import pytest

from hutch import Error, PolicyError, Sandbox, TokenError, replay, tokens
from support import error_of, eventually, value_of

VECTORS = json.loads((Path(__file__).parents[1] / "vectors" / "tokens.json").read_text())
TOOLS = {"a": lambda: 1, "b": lambda: 2, "c": lambda: 3}
KEYS = tokens.keygen()


def allowed(box: Sandbox) -> list[str]:
    return [name for name in TOOLS if box.run(f"await tools.{name}()").status == "ok"]


def holding(token: str, **options: Any) -> Sandbox:
    return Sandbox(TOOLS, token=token, trusted_keys=[KEYS.public], **options)


def issue(policy: str) -> str:
    return tokens.issue(KEYS.secret, policy, expires=600)


def from_vector(case: dict[str, Any]) -> Sandbox:
    keys = [KEYS.public, VECTORS["public_key"]]
    return Sandbox(
        TOOLS, token=case["token"], trusted_keys=keys, audience=case.get("audience"), revoked=case.get("revoked")
    )


@pytest.mark.parametrize("case", VECTORS["accepted"], ids=lambda case: case["name"])
def test_frozen_tokens_are_accepted(case: dict[str, Any]) -> None:
    assert allowed(from_vector(case)) == case["allows"]
    found = tokens.inspect(case["token"])
    assert found.issuer == VECTORS["public_key"]
    assert [block.id for block in found.blocks] == case["ids"]
    assert [block.policy for block in found.blocks] == [block["policy"] for block in case["blocks"]]


@pytest.mark.parametrize("case", VECTORS["refused"], ids=lambda case: case["name"])
def test_frozen_tokens_are_refused(case: dict[str, Any]) -> None:
    with pytest.raises(TokenError, match=case["error"]):
        from_vector(case)


def test_the_frozen_secret_key_has_the_frozen_public_key() -> None:
    assert tokens.inspect(tokens.issue(VECTORS["secret_key"], "", expires=60)).issuer == VECTORS["public_key"]


def test_no_character_can_change_or_go() -> None:
    token = tokens.narrow(issue("allow call a"), "deny call a")
    for at, character in enumerate(token):
        for damaged in (token[:at], token[:at] + ("B" if character == "A" else "A") + token[at + 1 :]):
            with pytest.raises(TokenError):
                tokens.inspect(damaged)


def test_a_token_and_a_policy_must_both_allow() -> None:
    box = holding(issue("allow call a\nallow call b\nallow call absent"), policy="allow call b\nallow call c")
    assert allowed(box) == ["b"]
    assert "(in the token)" in error_of(box.run("await tools.c()"))
    assert "# The token\nallow call a\nallow call b\nallow call absent\n# The policy\nallow call b" in box.describe()
    assert allowed(holding(issue("allow call *"), policy="deny call a")) == []


def test_expiry_is_checked_at_each_effect() -> None:
    box = holding(tokens.narrow(issue("allow call a"), expires=2))
    child = box.child("")
    assert allowed(box) == ["a"]
    eventually(lambda: not allowed(child))
    assert "expired" in error_of(box.run("await tools.a()"))
    assert replay(box.save())[0].value == 1


def test_budgets_are_per_sandbox_and_kept_by_a_save() -> None:
    token = issue("allow call a\nlimit call a to $most calls")
    box = holding(token, context={"most": 1})
    assert (allowed(box), allowed(box), allowed(box.fork())) == (["a"], [], [])
    assert allowed(holding(token, context={"most": 1})) == ["a"]
    assert allowed(Sandbox.load(box.save(), TOOLS, token=token, trusted_keys=[KEYS.public], context={"most": 1})) == []
    with pytest.raises(Error, match="had a policy or a token"):
        Sandbox.load(box.save(), TOOLS)
    with pytest.raises(TokenError, match="the context has no"):
        holding(token)


def test_a_token_chooses_among_the_variables() -> None:
    box = holding(issue("allow env A"), env={"A": "1", "B": "2"})
    assert value_of(box.run("[process.env.A, process.env.B ?? null]")) == ["1", None]


def test_inspect() -> None:
    moment = datetime(2999, 1, 2, 3, 4, 5, tzinfo=timezone.utc)
    first = tokens.issue(KEYS.secret, "\ufeffallow call a\r\n", expires=moment)
    found = tokens.inspect(f"\ufeff{tokens.narrow(first, audience='é', expires=timedelta(days=1))}\r\n")
    assert (found.blocks[0].expires, found.blocks[1].audience) == (moment, "é")
    assert found.expires == found.blocks[1].expires
    assert found.id != tokens.inspect(first).id == found.blocks[0].id
    assert KEYS.secret not in repr(KEYS)


def test_misuse() -> None:
    token = issue("allow call a")
    for error, message, action in (
        (TokenError, "no token", lambda: Sandbox(trusted_keys=[KEYS.public])),
        (TokenError, "starts with", lambda: holding("")),
        (Error, "needs trusted keys", lambda: Sandbox(token=token)),
        (Error, "must be a list", lambda: Sandbox(token=token, trusted_keys=KEYS.public)),
        (Error, "this is the secret key", lambda: Sandbox(token=token, trusted_keys=[KEYS.secret])),
        (Error, "32 hexadecimal", lambda: holding(token, revoked=[token])),
        (Error, "this is the public key", lambda: tokens.issue(KEYS.public, "", expires=1)),
        (Error, "from now", lambda: tokens.issue(KEYS.secret, "", expires=1.8e9)),
        (Error, "in the past", lambda: tokens.narrow(token, expires=datetime(2020, 1, 1, tzinfo=timezone.utc))),
        (Error, "another audience", lambda: tokens.narrow(tokens.narrow(token, audience="x"), audience="y")),
        (Error, "64 KB", lambda: tokens.narrow(token, "#" * 60000)),
        (PolicyError, "line 1", lambda: tokens.narrow(token, "deny all")),
    ):
        with pytest.raises(error, match=message):
            action()
