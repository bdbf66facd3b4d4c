"""One step of a tool call: its sandbox is loaded, a script is run or ruled on, and the sandbox is saved again."""

from __future__ import annotations

import hashlib
import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .. import Error, Result, Sandbox
from ._adapting import Toolkit
from ._conversations import Kept, Pause
from ._validators import problems

Rulings: TypeAlias = Callable[[Pause], Mapping[str, bool | str]]

_IS_PAUSED = 1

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
_CUT_OFF = (
    "An earlier script was cut off after its approval. It may have made some or all of its calls, those that had "
    "waited too: check before you repeat any."
)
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
        turn: The same for the tool calls of one model response. Empty where the framework keeps them in line.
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


class Step:
    """A sandbox, from being loaded to being saved again."""

    def __init__(
        self, request: Request, options: dict[str, Any], get: Callable[[], Kept | None], put: Callable[[Kept], None]
    ) -> None:
        if request.call is None and options.get("on_ask") is None:
            options["on_ask"] = lambda call: _NOBODY_TO_ASK
        elif callable(on_ask := options.get("on_ask")):
            options["on_ask"] = _noting_approvals(on_ask, request)
        self._request, self._options, self._get, self._put = request, options, get, put
        self._is_open = False
        self._note = ""
        self._pauses = 0
        self.script: Script | None = None

    def begin(self) -> Answer | None:
        """Readies the sandbox to run `script`, or to resume if there is none. An answer means that it must not."""
        request, kept = self._request, self._get()
        if request.rulings:
            # Some models give every tool call the same id, and an approver may have edited the script.
            if not (kept and kept.pause and (kept.pause.call, kept.pause.script) == (request.call, _digest(request))):
                return refusal(_NOT_WAITING)
            self._pauses = kept.pause.number
            return self._rule(kept, request.rulings(kept.pause))
        try:
            self.script = _script_of(request.arguments)
        except ValidationError as failure:
            return refusal(f'error: {problems(failure)}. Send {{"code": "...", "lang": "js" or "sh"}}.')
        if kept and kept.pause and request.turn and kept.pause.turn == request.turn:
            return refusal(_BUSY)
        self.open(kept)
        if kept and self.box._machine.condition() & _IS_PAUSED:  # it may be so with no call left pending
            stopped = self.box.cancel()
            if kept.pause is None:
                return refusal(f"error: {_CUT_OFF}{_RESEND}")
            if any(call.verdict == "allow" for call in stopped.calls):
                return refusal(f"error: {_GIVEN_UP}{stopped}{_RESEND}")
        return None

    def _rule(self, kept: Kept, rulings: Mapping[str, bool | str]) -> Answer | None:
        self.open(kept)
        if not (pending := self.box.pending):
            return refusal(_NOT_WAITING)
        self._put(Kept(kept.saved, None, kept.note))  # so that the approval is spent even if this step is never saved
        for call in pending:
            if (ruling := rulings.get(call.id)) is True:
                self.box.approve(call.id)
                self._request.approved.append((call.tool, call.args))
            elif ruling is not None:
                self.box.reject(call.id, ruling or None)
        return None

    def open(self, kept: Kept | None) -> None:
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
            self.open(kept)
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
                request, number = self._request, self._pauses + 1
                pause = Pause(request.call or "", _digest(request), request.turn, number, ids) if ids else None
                self._put(Kept(self.box.save(), pause, self._note))


def _script_of(arguments: object) -> Script:
    return Script.model_validate_json(arguments) if isinstance(arguments, str) else Script.model_validate(arguments)


def _digest(request: Request) -> str:
    try:
        script = _script_of(request.arguments)
    except ValidationError:
        return ""
    return hashlib.sha256(json.dumps([script.lang, script.code]).encode()).hexdigest()


def _noting_approvals(on_ask: Callable[[Any], Any], request: Request) -> Callable[[Any], Any]:
    def note(call: Any, ruling: object) -> object:
        if ruling is True:
            request.approved.append((call.tool, call.args))
        return ruling

    async def note_later(call: Any, ruling: Awaitable[object]) -> object:
        return note(call, await ruling)

    def ask(call: Any) -> object:
        ruling = on_ask(call)
        return note_later(call, ruling) if inspect.isawaitable(ruling) else note(call, ruling)

    return ask
