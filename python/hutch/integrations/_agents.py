"""The tool that runs code, apart from any framework. docs/frameworks.md is the manual.

Between scripts a sandbox is a save, loaded each time under the options that the current run gives. So a policy that
has changed applies at once, and a framework that has a place for state can keep the sandbox there.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import hashlib
import inspect
import json
import uuid
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import replace
from typing import Any, TypeVar

from .. import Error, Sandbox
from ._adapting import Toolkit
from ._conversations import Conversations, Kept
from ._step import Answer, Request, Step, current

_T = TypeVar("_T")
_CALLBACKS = {"on_ask", "on_effect"}
_RULES = {"policy", "context", "token", "trusted_keys", "audience", "revoked", "known_tools"}
_OPTIONS = set(inspect.signature(Sandbox).parameters) - {"tools", "state", "variables", "_origin"}
_WHAT_NO_POLICY_ALLOWS = "allow call *\nallow env *\nallow read /**\nallow write /**"

_UNSHOWN_RULES = "More rules apply than are shown here. A denial names its rule.\n"


class CodeTool:
    """Its keyword arguments are those of every integration's `code_tool`."""

    def __init__(
        self,
        toolkit: Toolkit,
        /,
        *,
        name: str = "run_code",
        tenant: object = None,
        conversation: object = None,
        idle_seconds: float | None = 3600,
        store: MutableMapping[str, bytes] | None = None,
        **options: Any,
    ) -> None:
        if unknown := sorted(options.keys() - _OPTIONS):
            raise Error(f"{unknown[0]} is not an option of this tool; those of the sandbox are {sorted(_OPTIONS)}")
        self.name = name
        self.toolkit = toolkit
        self._tenant = tenant
        self._conversation = conversation
        # Each script reads them afresh, and an iterator of revoked tokens would be empty the second time.
        self._options: dict[str, Any] = {
            key: list(value) if isinstance(value, Iterator) else value for key, value in options.items()
        }
        self._varying = {key for key, value in options.items() if callable(value) and key not in _CALLBACKS}
        if self._varying and tenant is None:
            raise Error(
                f"{min(self._varying)} depends on the run, so say whose run it is, as in tenant=lambda run: ...; "
                "otherwise two tenants with one conversation id would share a sandbox"
            )
        self._conversations = Conversations(idle_seconds, store)

    def describe(self, request: Request | None = None) -> str:
        """Without a request, it leaves out whatever depends on the run."""
        hides_rules = request is None and bool(self._varying & _RULES)
        if request:
            options = self._options_for(request)
        else:
            hidden = self._varying | (_RULES if hides_rules else set())
            options = {key: value for key, value in self._options.items() if key not in hidden}
            options.update(tools=self.toolkit.tools)
            if not hides_rules:
                options.update(policy=_with_asks(options, self.toolkit))
        options["audit"] = None
        with Sandbox(**options) as box:
            return box.describe() + (_UNSHOWN_RULES if hides_rules else "")

    def _options_for(self, request: Request) -> dict[str, Any]:
        options = dict(self._options)
        for key in self._varying:
            options[key] = options[key](request.run)
            if options[key] is None and key in ("policy", "token"):  # which would allow everything
                raise Error(f"the function given as {key} returned None; it must return a str")
        toolkit = request.toolkit or self.toolkit
        return {**options, "tools": toolkit.tools, "policy": _with_asks(options, toolkit)}

    def key(self, request: Request) -> str | None:
        """Names the sandbox. None if the run is part of no conversation."""
        conversation = request.conversation if self._conversation is None else self._conversation
        if conversation is None:
            return None
        tenant = None if self._tenant is None else _identity("tenant", self._tenant, request.run)
        owner = [self.name, tenant, _identity("conversation", conversation, request.run)]
        return hashlib.sha256(json.dumps(owner).encode()).hexdigest()

    def plain_request(self, name: object, arguments: object, run: object) -> Request:
        """For an application that runs its own loop, and says itself which conversation a call is part of."""
        if name != self.name:
            raise Error(f"this is a call of {name!r}, and not of {self.name!r}")
        if self._conversation is None:
            _identity("conversation", run, run)
        return Request(run, arguments, conversation=run)

    def answer(self, request: Request) -> Answer:
        """Takes the step in the conversation's sandbox."""
        if (key := self.key(request)) is None:
            return self.step(request, lambda: None, lambda kept: None)
        with self._conversations.turn(key):
            return self.step(request, *self._access(key))

    async def aanswer(self, request: Request) -> Answer:
        if (key := self.key(request)) is None:
            return await self.astep(request, lambda: None, lambda kept: None)
        async with self._conversations.aturn(key):
            return await self.astep(request, *self._access(key))

    async def give_up(self, request: Request) -> str:
        """Stops the script of this tool call, if it waits. Returns what the model must be told of that."""
        if (key := self.key(request)) is None:
            return ""
        async with self._conversations.aturn(key):
            return await _off_loop(Step(request, self._options_for(request), *self._access(key)).give_up)

    async def forget(self, request: Request) -> None:
        if (key := self.key(request)) is not None:
            async with self._conversations.aturn(key):
                await _off_loop(functools.partial(self._conversations.put, key, Kept()))

    def _access(self, key: str) -> tuple[Callable[[], Kept | None], Callable[[Kept], None]]:
        return functools.partial(self._conversations.get, key), functools.partial(self._conversations.put, key)

    def blank(self, request: Request) -> Kept:
        """A new sandbox. Each run of a script that starts from it has the same idempotency keys."""
        made: list[Kept] = []
        step = Step(request, self._options_for(request), lambda: None, made.append)
        step.open(None)
        step.end()
        return made[0]

    def step(self, request: Request, get: Callable[[], Kept | None], put: Callable[[Kept], None]) -> Answer:
        """Takes the step in a sandbox that the caller keeps. It is put back however the step ends."""
        step, token = Step(request, self._options_for(request), get, put), current.set(request)
        try:
            if early := step.begin():
                return early
            script = step.script
            return step.conclude(step.box.run(script.code, script.lang) if script else step.box.resume())
        finally:
            current.reset(token)
            step.end()

    async def astep(self, request: Request, get: Callable[[], Kept | None], put: Callable[[Kept], None]) -> Answer:
        step, token = Step(request, self._options_for(request), get, put), current.set(replace(request, is_async=True))
        try:
            if early := await _off_loop(step.begin):
                return early
            script = step.script
            return step.conclude(await (step.box.arun(script.code, script.lang) if script else step.box.aresume()))
        finally:
            current.reset(token)
            await _off_loop(step.end)


def _with_asks(options: Mapping[str, Any], toolkit: Toolkit) -> str | None:
    """The policy, with an `ask` for each tool that its framework would hold back."""
    policy: str | None = options.get("policy")
    if not toolkit.held or not isinstance(policy, str | None):
        return policy
    if policy is None and options.get("token") is not None:
        raise Error(f"{min(toolkit.held)} needs approval, which takes a policy beside the token; give one")
    asks = (f"ask call {name}" for name in sorted(toolkit.held))
    return "\n".join((_WHAT_NO_POLICY_ALLOWS if policy is None else policy, *asks))


def _identity(what: str, given: object, run: object) -> object:
    """Only values that cannot be mistaken for each other will do: not None, and no object by its address."""
    value = given(run) if callable(given) else given
    parts = value if isinstance(value, tuple) else (value,)
    if not parts or not all(isinstance(part, str | int | uuid.UUID) and part != "" for part in parts):
        raise Error(f"the {what} must be a non-empty str, an int, a UUID or a tuple of those, not {value!r}")
    return [part if isinstance(part, str | int) else str(part) for part in parts]


async def _off_loop(work: Callable[[], _T]) -> _T:
    """A large sandbox is slow to load and to save. If the caller is cancelled, the work is still seen out."""
    future = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(future)
    finally:
        while not future.done():
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([future])
