"""The tool `run`, on any transport and either version of the protocol."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import secrets
import time
from collections.abc import Coroutine
from typing import Any, NoReturn, TypeAlias

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from .. import Error, Result, __version__
from .asking import can_ask, prompt_for, rule_on
from .sandboxes import Caller, Pool, Question, RefusalError, Seat

Context: TypeAlias = ServerRequestContext[Any, Any]
Reply: TypeAlias = types.CallToolResult | types.InputRequiredResult

CALLER = "hutch.caller"  # the key of an HTTP request's Caller in its ASGI scope

# The official clients give up on a request after this many rounds of prompts.
_MOST_QUESTIONS = 10
# A client need not say that it has dropped a prompt, so another script waits only until the prompt is this old.
_ANSWER_SECONDS = 15.0
_PROGRESS_SECONDS = 10.0
_IS_PAUSED = 1

ARGUMENTS = {
    "code": {"type": "string", "description": "The script."},
    "lang": {"type": "string", "enum": ["js", "sh"], "default": "js", "description": "JavaScript, or bash."},
}
_SANDBOX = {
    "type": "string",
    "description": "The id that an earlier result gave, to go on with its variables and files. "
    "Without it, the script gets a new, empty sandbox.",
}


class Runner:
    """`home` is the one sandbox of a stdio server, or the pool of an HTTP server."""

    def __init__(self, home: Seat | Pool, description: str, reaches_out: bool) -> None:
        self._home = home
        self._description = description
        self._hints = types.ToolAnnotations(destructive_hint=reaches_out, open_world_hint=reaches_out)
        self.server: Server[Any] = Server(
            "hutch", version=__version__, on_list_tools=self._list_tools, on_call_tool=self._call_tool
        )

    def _arguments(self, context: Context) -> dict[str, Any]:
        needs_id = isinstance(self._home, Pool) and _caller(context).session is None
        return ARGUMENTS | {"sandbox": _SANDBOX} if needs_id else ARGUMENTS

    async def _list_tools(self, context: Context, _: object) -> types.ListToolsResult:
        arguments = self._arguments(context)
        schema = {"type": "object", "properties": arguments, "required": ["code"], "additionalProperties": False}
        tool = types.Tool(
            name="run",
            title="Run a script",
            description=self._description,
            input_schema=schema,
            annotations=self._hints,
        )
        return types.ListToolsResult(tools=[tool])

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> Reply:
        if params.name != "run":
            raise MCPError(types.INVALID_PARAMS, f"there is no tool {params.name!r}; `run` is the only one")
        try:
            script, id = _checked(params.arguments or {}, self._arguments(context))
            if params.request_state is not None or params.input_responses:
                seat = self._asked(context, params.request_state, script)
                work = _Turn(context, seat, script, self._patience()).go_on(params)
            else:
                seat = self._home.seat(_caller(context), id) if isinstance(self._home, Pool) else self._home
                work = _Turn(context, seat, script, self._patience()).start()
            with seat.in_use():
                return await work
        except (RefusalError, Error) as problem:
            return types.CallToolResult(content=[types.TextContent(text=str(problem))], is_error=True)

    def _patience(self) -> float | None:
        return self._home.idle_seconds if isinstance(self._home, Pool) else None

    def _asked(self, context: Context, state: str | None, script: tuple[str, str]) -> Seat:
        seats = self._home.seats(_caller(context)) if isinstance(self._home, Pool) else [self._home]
        return next((seat for seat in seats if _answers(seat.question, state, script)), None) or _too_late()


def _caller(context: Context) -> Caller:
    assert context.request is not None
    caller: Caller = context.request.scope[CALLER]
    # The SDK vouches for a session's id only under the protocol that has sessions.
    return caller._replace(session=None) if context.protocol_version in MODERN_PROTOCOL_VERSIONS else caller


def _checked(given: dict[str, Any], known: dict[str, Any]) -> tuple[tuple[str, str], str | None]:
    given = {name: value for name, value in given.items() if value is not None}
    code, lang, id = given.get("code"), given.get("lang", "js"), given.get("sandbox", "")
    if unknown := given.keys() - known.keys():
        raise RefusalError(f"`run` has no argument `{min(unknown)}`. It takes {', '.join(f'`{it}`' for it in known)}.")
    if not isinstance(code, str):
        raise RefusalError("`run` needs `code`: the script, as a string.")
    if lang not in ("js", "sh"):
        raise RefusalError('`lang` must be "js", for JavaScript and TypeScript, or "sh", for bash.')
    if not isinstance(id, str):
        raise RefusalError("`sandbox` must be the id that an earlier result gave, as a string.")
    return (code, lang), id or None


def _answers(question: Question | None, state: str | None, script: tuple[str, str]) -> bool:
    given = (state or "").encode(errors="replace")
    return question is not None and secrets.compare_digest(question.state.encode(), given) and question.script == script


def _too_late() -> NoReturn:
    raise RefusalError(
        "No run is waiting for this answer, so it approved nothing. The prompt was answered already, or its run was "
        "ended by a later script or by the sandbox's release. What that run did before the prompt is not undone."
    )


class _Turn:
    """One request's use of a sandbox."""

    def __init__(self, context: Context, seat: Seat, script: tuple[str, str], patience: float | None) -> None:
        self._context = context
        self._seat = seat
        self._box = seat.box
        self._script = script
        self._patience = patience
        self._beats = itertools.count(1)
        self._preface = ""

    async def start(self) -> Reply:
        seat = self._seat
        while True:
            async with seat.turn:
                question = seat.question
                seconds = question.asked_at + _ANSWER_SECONDS - time.monotonic() if question else 0
                if question is None or seconds <= 0:
                    self._end_paused_run()
                    lang: Any = self._script[1]
                    return await self._finish(await self._attend(self._box.arun(self._script[0], lang)), asked=0)
            with anyio.move_on_after(seconds):
                await question.over.wait()

    async def go_on(self, params: types.CallToolRequestParams) -> Reply:
        async with self._seat.turn:
            question = self._seat.question
            if question is None or not _answers(question, params.request_state, self._script):
                _too_late()
            self._drop_question()
            self._preface = question.preface
            for call in self._box.pending:
                if call.id in (answers := params.input_responses or {}):
                    rule_on(self._box, call, answers[call.id])
            return await self._finish(await self._attend(self._box.aresume()), question.number)

    def _drop_question(self) -> None:
        if self._seat.question:
            self._seat.question.over.set()
            self._seat.question = None

    def _end_paused_run(self) -> None:
        """One whose prompt was never answered, or that a --state kept."""
        self._drop_question()
        if self._box._machine.condition() & _IS_PAUSED:  # it may be so with no call left pending
            calls = (f" {it.tool} {'may have been' if it.in_doubt else 'was not'} called." for it in self._box.pending)
            self._preface = f"note: an earlier run was left unfinished, and is now ended.{''.join(calls)}\n"
            self._box.cancel()

    async def _finish(self, result: Result, asked: int) -> Reply:
        box, context = self._box, self._context
        while result.status == "paused":
            refusal = None
            if not can_ask(context.session.client_capabilities):
                refusal = "it needs a person's approval, and this MCP client cannot ask for one"
            elif context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                if asked < _MOST_QUESTIONS:
                    return self._question(result, asked + 1)
                refusal = (
                    f"the user can be asked only {_MOST_QUESTIONS} times in one run. Make the remaining calls in "
                    "another run, or start them together with Promise.all, which asks once"
                )
            for call in result.pending:
                if refusal:
                    box.reject(call.id, refusal)
                else:
                    rule_on(box, call, await self._attend(self._elicit(prompt_for(call))))
            result = await self._attend(box.aresume())
        return self._reply(result)

    def _question(self, result: Result, number: int) -> Reply:
        question = self._seat.question = Question(secrets.token_urlsafe(24), self._script, number, self._preface)
        prompts: types.InputRequests = {it.id: types.ElicitRequest(params=prompt_for(it)) for it in result.pending}
        return types.InputRequiredResult(input_requests=prompts, request_state=question.state)

    async def _elicit(self, prompt: types.ElicitRequestFormParams) -> types.ElicitResult | None:
        context = self._context
        with anyio.move_on_after(self._patience), contextlib.suppress(MCPError, ValueError):
            return await context.session.elicit_form(prompt.message, prompt.requested_schema, context.request_id)
        return None

    async def _attend(self, work: Coroutine[Any, Any, Any]) -> Any:
        """Reports progress, which keeps a client from timing out. If cancelled, it sees the work stop first."""
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=_PROGRESS_SECONDS))[0]:
                await self._context.session.report_progress(next(self._beats))
            return task.result()
        finally:
            if task.cancel():
                with anyio.CancelScope(shield=True):
                    await asyncio.wait([task])

    def _reply(self, result: Result) -> Reply:
        text, id = self._preface + str(result), self._seat.id
        if id is not None:
            text = f"{text.rstrip()}\n\nsandbox: {id} (pass it to the next call, to keep variables and files)"
        reply = types.CallToolResult(content=[types.TextContent(text=text)], is_error=result.status != "ok")
        if id is not None:  # some clients show the model only this, where there is any
            reply.structured_content = {"sandbox": id, "text": text}
        return reply
