"""hutch.amla against amla-sandbox from PyPI, which is only ever run. amla_observer.py has the cases."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

from environments import python_of
from hutch import amla
from hutch.amla import _cbor, _ed25519
from hutch.amla.auth import EphemeralAuthority

SEED = bytes(range(32))
AUTHORITY = EphemeralAuthority.from_seed(SEED)
Observed = dict[str, list[list[Any]]]


def signed(body: dict[str, Any]) -> bytes:
    return _cbor.encode({**body, "signature": "ed25519:" + _ed25519.sign(SEED, _cbor.encode(body)).hex()})


def unsigned(token: bytes) -> dict[str, Any]:
    return {key: value for key, value in _cbor.decode(token).items() if key != "signature"}


def our_tokens() -> dict[str, bytes]:
    """Those whose names start with "good" must open."""
    token = AUTHORITY.create_pca().to_cbor()
    body = unsigned(token)
    fields = list(body.items())
    return {
        "good": token,
        "good, narrow": AUTHORITY.create_pca(
            ["mcp:a", "é" * 200], 600, EphemeralAuthority().public_key_hex()
        ).to_cbor(),
        "good, empty": AUTHORITY.create_pca([]).to_cbor(),
        "good, chained": signed(dict([*fields[:3], ("prev_hash", "ab" * 32), ("root_hash", "cd" * 32), *fields[3:]])),
        "good, with a payload": signed({**body, "payload": [0, 255]}),
        "good, reordered": _cbor.encode(dict(reversed(_cbor.decode(token).items()))),
        "expired": AUTHORITY.create_pca(None, -1).to_cbor(),
        "from a stranger": EphemeralAuthority().create_pca().to_cbor(),
        "altered": token.replace(b"cap:0", b"cap:1"),
        "with a repeated key": signed({**body, "capabilities": body["capabilities"] * 2}),
        "of an unknown type": signed({**body, "capabilities": [{**body["capabilities"][0], "type": "other"}]}),
    }


@pytest.fixture(scope="module")
def observed(tmp_path_factory: pytest.TempPathFactory) -> tuple[Observed, Observed]:
    """By amla-sandbox, and by hutch.amla."""
    given = json.dumps({"tokens": {name: token.hex() for name, token in our_tokens().items()}})
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}

    def observe(package: str) -> Observed:
        command = [python_of("amla"), Path(__file__).with_name("amla_observer.py"), package]
        done = subprocess.run(
            command, input=given, env=environment, capture_output=True, text=True, timeout=600, check=False
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    with ThreadPoolExecutor(2) as pool:
        theirs, ours = pool.map(observe, ["amla_sandbox", "hutch.amla"])
    return theirs, ours


@pytest.mark.parametrize("topic", ["constraints", "patterns", "programs", "authorisations", "tools", "audit", "tokens"])
def test_they_agree(observed: tuple[Observed, Observed], topic: str) -> None:
    theirs, ours = (each[topic] for each in observed)
    assert theirs
    assert [pair for pair in zip(theirs, ours, strict=True) if pair[0] != pair[1]][:5] == []


def test_every_public_name_has_the_same_signature(observed: tuple[Observed, Observed]) -> None:
    theirs, ours = (dict(each["signatures"]) for each in observed)
    assert len(theirs) > 150
    assert {name: ours.get(name) for name in theirs} == theirs


def test_on_mixed_types_ours_is_only_stricter(observed: tuple[Observed, Observed]) -> None:
    verdicts = set()
    for (case, theirs), (_, ours) in zip(*(each["mixed types"] for each in observed), strict=True):
        assert theirs[0] is None or ours[0] is not None, case
        assert theirs[2] == ours[2], case
        verdicts.add((theirs[0] is None, ours[0] is None))
    assert verdicts == {(True, True), (True, False), (False, False)}


def test_subsumes_differs_only_where_an_equality_covered_a_bound(observed: tuple[Observed, Observed]) -> None:
    def types(constraint: dict[str, Any]) -> set[str]:
        return {constraint["type"]}.union(*map(types, constraint.get("constraints", ())))

    for ((parent, child), theirs), (_, ours) in zip(*(each["subsumes"] for each in observed), strict=True):
        is_their_fault = theirs and "eq" in types(parent) and types(child) & {"lt", "le", "gt", "ge"}
        assert theirs == ours or is_their_fault, (parent, child)
    assert sum(ours for _, ours in observed[1]["subsumes"]) > 300


def test_they_open_our_good_tokens(observed: tuple[Observed, Observed]) -> None:
    opened = [name for name, result in observed[0]["tokens"] if result == "opened\n"]
    assert opened == [name for name in our_tokens() if name.startswith("good")]


def test_we_open_their_tokens_and_make_the_same(observed: tuple[Observed, Observed]) -> None:
    theirs, ours = ({name: bytes.fromhex(token) for name, token in each["new tokens"]} for each in observed)
    for name, allows_all in (("default", True), ("narrow", False)):
        box = amla.Sandbox(
            theirs[name], capabilities=[amla.ToolCallCap("**")], trusted_authorities=[AUTHORITY.public_key_hex()]
        )
        assert (box.can_call("mcp:echo"), box.can_call("mcp:other")) == (True, allows_all)
        assert signed({**unsigned(ours[name]), "expires_at": unsigned(theirs[name])["expires_at"]}) == theirs[name]


def test_pynacl_serves_in_place_of_cryptography() -> None:
    program = f"""
import sys
sys.modules["cryptography"] = None
from hutch.amla import _ed25519
key, signature = _ed25519.public_key({SEED!r}), _ed25519.sign({SEED!r}, b"a")
print(key.hex(), signature.hex(), _ed25519.is_signed(key, b"a", signature), _ed25519.is_signed(key, b"b", signature))
"""
    printed = subprocess.run([python_of("amla"), "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.split() == [AUTHORITY.public_key_bytes().hex(), _ed25519.sign(SEED, b"a").hex(), "True", "False"]
