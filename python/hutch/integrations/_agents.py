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
from collections.abc import Callable, Mapping, MutableMapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .. import Error, Result, Sandbox
from ._adapting import Toolkit, problems
from ._conversations import Conversations, Kept, Pause

Rulings: TypeAlias = Callable[[Pause], Mapping[str, bool | str]]

_T = TypeVar("_T")
_CALLBACKS = {"on_ask", "on_effect"}
_RULES = {"policy", "context", "token", "trusted_keys", "audience", "revoked"}
_OPTIONS = set(inspect.signature(Sandbox).parameters) - {"tools", "state", "variables", "_origin"}
_WHAT_NO_POLICY_ALLOWS = "allow call *\nallow env *\nallow read /**\nallow write /**"

_UNSHOWN_RULES = "More rules apply than are shown here. A denial names its rule.\n"
_LOST = (
    "note: This is a new sandbox. The variables and files of earlier scripts are gone, so make again what you need.\n"
)
_VARIABLES_LOST = (
    "note: The variables of earlier scripts are gone, so make again what you need. Their files are kept.\n"
)
_NOBODY_TO_ASK = "it needs a person's approval, and this application has no way to ask for it"
_BUSY = "error: This script was not run, as another of this turn was waiting for approval. Send it again."
_NOT_WAITING = (
    "error: This script is no longer waiting, so the approval was not used. It may have made some or all of its "
    "calls: check before you repeat any."
)
_GIVEN_UP = "An earlier script was stopped, as its calls were not approved. What it had done is not undone:\n"
_RESEND = "\nThe script that you sent now was not run. Send it again if it repeats none of that."


class Script(BaseModel):
    model_config = ConfigDict(extra="forbid")

    code: str = Field(description="The script.")
    lang: Literal["js", "sh"] = Field("js", description='"js" for JavaScript or TypeScript, "sh" for bash.')


def script_schema() -> dict[str, Any]:
    schema = Script.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        del part["title"]
    return schema


@dataclass(frozen=True)
class Request:
    """One step of one tool call: it starts a script, or rules on the calls that the script waits for.

    Attributes:
        run: The framework's run context, which is given to the options that are functions.
        arguments: What the model sent, as a dict or as JSON.
        rulings: For a script that waits: by the id of a call, True, or the reason to reject it.
        conversation: The framework's idea of it. With none, the script has a sandbox to itself.
        call: The tool call's id, where the framework can pause. Elsewhere a script never waits.
        turn: The same for the tool calls of one model response.
        has_history: Whether the messages show that a script has run in this conversation.
        toolkit: In place of the tool's own.
        is_async: Set by `astep`. It says which form to use of a tool that has both.
    """

    run: Any
    arguments: object = None
    rulings: Rulings | None = None
    conversation: object = None
    call: str | None = None
    turn: str = ""
    has_history: bool = False
    toolkit: Toolkit | None = None
    is_async: bool = False
    approved: list[tuple[str, dict[str, Any]]] = field(default_factory=list)  # in this step, by tool and arguments


@dataclass(frozen=True)
class Answer:
    """What to tell the model, unless there are `pending` calls to ask about first."""

    text: str
    failed: bool = False
    pending: list[dict[str, Any]] = field(default_factory=list)
    exit_code: int = 0


def refusal(text: str) -> Answer:
    return Answer(text, failed=True, exit_code=1)


def call_text(call: Mapping[str, Any]) -> str:
    """A pending call, for a person to read. It is ASCII, so that no argument can redraw their terminal."""
    return f"{call['tool']}({json.dumps(call['args'], default=repr)})"


# For the tools that a script calls.
current: ContextVar[Request] = ContextVar("hutch.request")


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
        self._options = options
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
        with Sandbox(**{**options, "audit": None}) as box:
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
            return await _off_loop(_Step(request, self._options_for(request), *self._access(key)).give_up)

    async def forget(self, request: Request) -> None:
        if (key := self.key(request)) is not None:
            async with self._conversations.aturn(key):
                await _off_loop(functools.partial(self._conversations.put, key, Kept()))

    def _access(self, key: str) -> tuple[Callable[[], Kept | None], Callable[[Kept], None]]:
        return functools.partial(self._conversations.get, key), functools.partial(self._conversations.put, key)

    def step(self, request: Request, get: Callable[[], Kept | None], put: Callable[[Kept], None]) -> Answer:
        """Takes the step in a sandbox that the caller keeps. It is put back however the step ends."""
        step, token = _Step(request, self._options_for(request), get, put), current.set(request)
        try:
            if early := step.begin():
                return early
            script = step.script
            return step.conclude(step.box.run(script.code, script.lang) if script else step.box.resume())
        finally:
            current.reset(token)
            step.end()

    async def astep(self, request: Request, get: Callable[[], Kept | None], put: Callable[[Kept], None]) -> Answer:
        step, token = _Step(request, self._options_for(request), get, put), current.set(replace(request, is_async=True))
        try:
            if early := await _off_loop(step.begin):
                return early
            script = step.script
            return step.conclude(await (step.box.arun(script.code, script.lang) if script else step.box.aresume()))
        finally:
            current.reset(token)
            await _off_loop(step.end)


class _Step:
    """A sandbox, from being loaded to being saved again."""

    def __init__(
        self, request: Request, options: dict[str, Any], get: Callable[[], Kept | None], put: Callable[[Kept], None]
    ) -> None:
        if request.call is None and options.get("on_ask") is None:
            options["on_ask"] = lambda call: _NOBODY_TO_ASK
        self._request, self._options, self._get, self._put = request, options, get, put
        self._is_open = False
        self._note = ""
        self._pauses = 0
        self.script: Script | None = None

    def begin(self) -> Answer | None:
        """Readies the sandbox to run `script`, or to resume if there is none. An answer means that it must not."""
        request, kept = self._request, self._get()
        if request.rulings:
            if not (kept and kept.pause and kept.pause.call == request.call):
                return refusal(_NOT_WAITING)
            self._pauses = kept.pause.number
            return self._rule(kept, request.rulings(kept.pause))
        try:
            self.script = _script_of(request.arguments)
        except ValidationError as failure:
            return refusal(f'error: {problems(failure)}. Send {{"code": "...", "lang": "js" or "sh"}}.')
        if kept and kept.pause and kept.pause.turn == request.turn:
            return refusal(_BUSY)
        self._open(kept)
        if self.box.pending:
            stopped = self.box.cancel()
            if any(call.verdict == "allow" for call in stopped.calls):
                return refusal(f"error: {_GIVEN_UP}{stopped}{_RESEND}")
        return None

    def _rule(self, kept: Kept, rulings: Mapping[str, bool | str]) -> Answer | None:
        self._open(kept)
        if not (pending := self.box.pending):
            return refusal(_NOT_WAITING)
        for call in pending:
            if (ruling := rulings.get(call.id)) is True:
                self.box.approve(call.id)
                self._request.approved.append((call.tool, call.args))
            elif ruling is not None:
                self.box.reject(call.id, ruling or None)
        return None

    def _open(self, kept: Kept | None) -> None:
        if kept and kept.saved:
            self._note = kept.note
            options = {**self._options, "files": None}  # they are for a new sandbox, and scripts may have changed them
            try:
                self.box = Sandbox.load(kept.saved, **options)
            except Error:  # another release may fail to rebuild the variables. Any other problem is raised again
                self.box = Sandbox.load(kept.saved, **options, variables=False)
                self._note = _VARIABLES_LOST
        else:
            self._note = _LOST if kept or self._request.has_history else ""
            self.box = Sandbox(**self._options)
        self._is_open = True

    def conclude(self, result: Result) -> Answer:
        if result.status == "paused":
            if self._request.call is not None:
                pending = [{key: call[key] for key in ("id", "tool", "args", "rule")} for call in result.pending]
                return Answer(str(result), pending=pending)
            result = self.box.cancel()  # on_ask gave no ruling, and nothing else can
        note, self._note = self._note, ""
        return Answer(f"{note}{result}", result.status != "ok", exit_code=result.exit_code)

    def give_up(self) -> str:
        kept = self._get()
        if not (kept and kept.pause and kept.pause.call == self._request.call):
            return ""
        try:
            self._open(kept)
            return (
                f"The script was stopped. What it had done is not undone:\n{self.box.cancel()}"
                if self.box.pending
                else ""
            )
        finally:
            self.end()

    def end(self) -> None:
        if self._is_open:
            with self.box:
                ids = [call.id for call in self.box.pending]
                pause = Pause(self._request.call or "", self._request.turn, self._pauses + 1, ids) if ids else None
                self._put(Kept(self.box.save(), pause, self._note))


def _script_of(arguments: object) -> Script:
    return Script.model_validate_json(arguments) if isinstance(arguments, str) else Script.model_validate(arguments)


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
