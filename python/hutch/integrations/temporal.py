"""Runs a sandbox as a Temporal workflow. docs/temporal.md is the manual.

Temporal may run an activity any number of times, so each one opens the sandbox's state and does only what that shows
to be left. Ruling on a call and making it are separate activities: a repeat of one that did both would approve the
call again when it came back in doubt.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import dataclasses
import json
import threading
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import Any, TypeVar

from .. import Error, Result, Sandbox, _native, replay

try:
    from temporalio import activity, workflow
    from temporalio.client import WorkflowUpdateFailedError
    from temporalio.common import RetryPolicy
    from temporalio.exceptions import ApplicationError
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[temporal]", name=missing.name) from missing

__all__ = ["Outcome", "PendingCall", "Ruling", "SandboxWorkflow", "Script", "sandbox_activity"]

# Half or less of what a server takes by default: 2 MB a payload, 50 MB a history. It takes 2,000 updates.
_PAYLOAD_BYTES = 1 << 20
_STATE_BYTES = 24 << 20
_STATE_PIECES = 1800
_ARGS_BYTES = _PAYLOAD_BYTES // 4
_TEXT_CHARS = _PAYLOAD_BYTES // 32
_LONGEST_INTEGER = 600  # json.loads may refuse more digits
_ACTIVITY = "hutch.step"
_IS_PAUSED = 1
_T = TypeVar("_T")


@dataclass(frozen=True)
class Script:
    """What to run. A worker that is silent for `heartbeat_seconds` is taken for dead, and another goes on."""

    code: str
    lang: str = "js"
    stdin: str | None = None
    heartbeat_seconds: float = 30


@dataclass(frozen=True)
class Outcome:
    """As `hutch.Result`, with `text` for `str(result)`. `value` is JSON, with the tags of docs/values.md."""

    status: str
    text: str
    value: Any = None
    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0
    error: str | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PendingCall:
    """A call that waits for a ruling. `args` is None if they are too large to show."""

    id: str
    tool: str
    args: Any
    rule: str | None
    in_doubt: bool


@dataclass(frozen=True)
class Ruling:
    """`verdict` is "approve", "reject" (with a `reason`) or "settle" (with a `value`).

    `in_doubt` must be that of the call, so that an approval which is sent twice cannot make the call twice.
    """

    id: str
    verdict: str
    by: str | None = None
    reason: str | None = None
    value: Any = None
    in_doubt: bool = False


@dataclass(frozen=True)
class _Step:
    """Applies the ruling, or sees a script through to its end or next pause, or only looks."""

    number: int
    script: Script | None = None
    ruling: Ruling | None = None
    resumes: bool = False
    logged_before: int = 0  # the least size that the log can have


@dataclass(frozen=True)
class _Report:
    logged: int
    pending: list[PendingCall] = field(default_factory=list)
    outcome: Outcome | None = None


@dataclass(frozen=True)
class _Place:
    """Who appends to the state, and at what size they last saw it."""

    step: int
    attempt: int
    offset: int


# Temporal's own sandbox would import this module again, and with it the native one.
@workflow.defn(name="hutch.Sandbox", sandboxed=False)
class SandboxWorkflow:
    """One sandbox. Given a script, it ends with the outcome; given None, it takes `run_script` until `close`."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._takes_scripts = True
        self._is_in_mid_run = False
        self._pending: list[PendingCall] = []
        self._rulings: list[Ruling] = []
        self._logged: int | None = None
        self._writer = (0, 0)  # the step in progress, and its latest attempt
        self._state = bytearray()
        self._pieces = 0

    @workflow.run
    async def run(self, script: Script | None = None) -> Outcome | None:
        if script:
            self._check_script(script)
            self._takes_scripts = False
        outcome = await self._see_through(script) if script else None
        await workflow.wait_condition(lambda: not self._takes_scripts and workflow.all_handlers_finished())
        return outcome

    @workflow.update
    async def run_script(self, script: Script) -> Outcome:
        """Runs a script after those before it, and returns when it ends, however often it pauses."""
        return await self._see_through(script)

    async def _see_through(self, script: Script) -> Outcome:
        async with self._turn:
            if self._is_in_mid_run:
                raise _mistake("an earlier script could not be seen to its end; start a new workflow")
            self._is_in_mid_run = True
            if self._logged is None:
                self._logged = (await self._take_step(script)).logged
            report = await self._take_step(script, script=script, logged_before=self._logged)
            while not report.outcome:
                ruled = {ruling.id for ruling in self._rulings}
                self._pending = [call for call in report.pending if call.id not in ruled]
                await workflow.wait_condition(lambda: bool(self._rulings))
                while self._rulings:
                    await self._take_step(script, ruling=self._rulings.pop(0))
                report = await self._take_step(script, resumes=True, logged_before=self._logged + 1)
            self._logged, self._pending, self._rulings = report.logged, [], []
            self._is_in_mid_run = False
            return report.outcome

    @run_script.validator
    def _check_script(self, script: Script) -> None:
        if not self._takes_scripts:
            raise _mistake("this workflow takes no more scripts: it was closed, or was started with its only one")
        if script.lang not in ("js", "sh"):
            raise _mistake(f'lang must be "js" or "sh", not {script.lang!r}')
        if not script.heartbeat_seconds > 0:
            raise _mistake("heartbeat_seconds must be above 0")

    @workflow.signal
    def close(self) -> None:
        """Ends the workflow, once the scripts that it has taken are over."""
        self._takes_scripts = False

    @workflow.query
    def pending(self) -> list[PendingCall]:
        """The calls that wait for a ruling."""
        return self._pending

    @workflow.update
    def rule(self, ruling: Ruling) -> None:
        """Rules on a pending call. The update fails if the ruling fits none."""
        self._take_ruling(ruling)

    def _take_ruling(self, ruling: Ruling) -> None:
        self._pending = [call for call in self._pending if call.id != ruling.id]
        self._rulings.append(ruling)

    @rule.validator
    def _check_ruling(self, ruling: Ruling) -> None:
        call = next((call for call in self._pending if call.id == ruling.id), None)
        if ruling.verdict not in ("approve", "reject", "settle"):
            raise _mistake(f'the verdict must be "approve", "reject" or "settle", not {ruling.verdict!r}')
        if call is None:
            raise _mistake(f"no pending call has the id {ruling.id!r}; the query `pending` lists them")
        if call.in_doubt != ruling.in_doubt:
            doubt = "is in doubt: it may have been made" if call.in_doubt else "is not in doubt"
            raise _mistake(f"call {call.id} {doubt}. Rule on it with in_doubt={call.in_doubt}")

    @workflow.signal(name="rule")
    def rule_by_signal(self, ruling: Ruling) -> None:
        """Like `rule`, but a ruling that fits no call is only logged."""
        try:
            self._check_ruling(ruling)
        except ApplicationError as problem:
            workflow.logger.warning("a ruling was ignored: %s", problem.message)
        else:
            self._take_ruling(ruling)

    async def _take_step(self, timing: Script, **work: Any) -> _Report:
        self._writer = (self._writer[0] + 1, 0)
        report: _Report = await workflow.execute_activity(
            _ACTIVITY,
            _Step(self._writer[0], **work),
            result_type=_Report,
            start_to_close_timeout=timedelta(days=365),  # the sandbox's own limits bound a run
            heartbeat_timeout=timedelta(seconds=timing.heartbeat_seconds),
            retry_policy=RetryPolicy(maximum_interval=timedelta(minutes=1)),
        )
        return report

    @workflow.query(name="hutch.state")
    def _read_state(self, offset: int) -> bytes:
        return bytes(self._state[offset : offset + _PAYLOAD_BYTES])

    @workflow.update(name="hutch.append")
    def _append_state(self, place: _Place, data: bytes) -> None:
        self._writer = (place.step, place.attempt)
        self._state += data
        self._pieces += 1

    @_append_state.validator
    def _check_append(self, place: _Place, data: bytes) -> None:
        """A worker that was taken for dead may live on. What it cannot write down, it cannot call."""
        if place.step != self._writer[0] or place.attempt < self._writer[1] or place.offset != len(self._state):
            raise ApplicationError("another worker has taken the sandbox over")
        if self._pieces >= _STATE_PIECES or len(self._state) + len(data) > _STATE_BYTES:
            raise _mistake("the sandbox's state has outgrown a workflow's history; give it a `state` of your own")


def _mistake(message: str) -> ApplicationError:
    return ApplicationError(message, type="hutch.Error", non_retryable=True)


class _HistoryStore:
    """Keeps a state in the history of the activity's workflow."""

    def __init__(self, step: int) -> None:
        info = activity.info()
        self._workflow = activity.client().get_workflow_handle(info.workflow_id or "", run_id=info.workflow_run_id)
        self._place = _Place(step, info.attempt, 0)
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.get_ident()
        self._held_back = b""
        self._is_cut_off: concurrent.futures.Future[None] = concurrent.futures.Future()
        self.refusal: BaseException | None = None

    def read(self) -> bytes:
        return self._wait(self._download)

    def append(self, data: bytes) -> None:
        self._held_back += data
        # The loop's own thread cannot wait for the loop. It writes only as a run starts, and no effect rests on that.
        if threading.get_ident() != self._loop_thread:
            self._wait(self._upload)

    def cut_off(self) -> None:
        self._is_cut_off.set_result(None)

    def _wait(self, work: Callable[[], Coroutine[Any, Any, _T]]) -> _T:
        if not self._is_cut_off.done():
            future = asyncio.run_coroutine_threadsafe(work(), self._loop)
            either: list[concurrent.futures.Future[Any]] = [future, self._is_cut_off]
            concurrent.futures.wait(either, return_when=concurrent.futures.FIRST_COMPLETED)
            if not future.cancel():
                return future.result()
        raise Error("the activity is over")

    async def _download(self) -> bytes:
        content = bytearray()
        while True:
            piece = await self._workflow.query("hutch.state", len(content), result_type=bytes)
            content += piece
            if len(piece) < _PAYLOAD_BYTES:
                self._place = dataclasses.replace(self._place, offset=len(content))
                return bytes(content)

    async def _upload(self) -> None:
        data, self._held_back = self._held_back, b""
        for at in range(0, len(data), _PAYLOAD_BYTES):
            piece = data[at : at + _PAYLOAD_BYTES]
            try:
                await self._workflow.execute_update("hutch.append", args=[self._place, piece])
            except WorkflowUpdateFailedError as problem:
                self.refusal = problem.cause
                raise
            self._place = dataclasses.replace(self._place, offset=self._place.offset + len(piece))


def sandbox_activity(options: Callable[[str], Mapping[str, Any]]) -> Callable[..., Awaitable[Any]]:
    """The activity that `SandboxWorkflow` needs, for a worker's `activities`.

    Args:
        options: Given a workflow's id, returns the arguments of `Sandbox` for it. Without `state` among them, the
            state is kept in the workflow's history.
    """

    @activity.defn(name=_ACTIVITY)
    async def take_step(step: _Step) -> _Report:
        beating = asyncio.create_task(_keep_beating())
        try:
            return await _open_and_work(step, dict(options(activity.info().workflow_id or "")))
        finally:
            beating.cancel()

    return take_step


async def _keep_beating() -> None:
    while timeout := activity.info().heartbeat_timeout:
        activity.heartbeat()
        await asyncio.sleep(timeout.total_seconds() / 4)


async def _open_and_work(step: _Step, options: dict[str, Any]) -> _Report:
    store = _HistoryStore(step.number)
    if options.get("state") is None:
        options["state"] = store
    box: Sandbox | None = None
    try:
        box = await asyncio.to_thread(Sandbox, **options)
        work = asyncio.create_task(_work(box, step, options))
        work.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            # Closing the sandbox ends its run. A shutdown must not, and only our own store can be cut off first.
            if options["state"] is store or not activity.is_worker_shutdown():
                raise
            return await work
    except Error:
        if store.refusal:
            raise store.refusal from None
        raise
    finally:
        store.cut_off()
        if box:
            box.close()


async def _work(box: Sandbox, step: _Step, options: Mapping[str, Any]) -> _Report:
    if step.ruling:
        await asyncio.to_thread(_apply, box, step.ruling)
    logged, last = await asyncio.to_thread(_read_log, box)
    if not step.script and not step.resumes:
        return _Report(logged)
    if logged < step.logged_before:
        raise Error("this worker's `state` lacks what the workflow has done; every worker must reach the same one")
    if step.script and logged == step.logged_before:
        result = await box.arun(step.script.code, "sh" if step.script.lang == "sh" else "js", step.script.stdin)
    elif box._machine.condition() & _IS_PAUSED:
        result = await box.aresume()
    else:
        return _Report(logged, outcome=await asyncio.to_thread(_recover_outcome, box, last, options))
    if result.status == "paused":
        return _Report(logged, pending=_pending_calls(result))
    if "The run is not recorded" in (result.error or ""):
        raise Error(result.error)  # the next attempt learns from the state how far the run got
    return _Report((await asyncio.to_thread(_read_log, box))[0], outcome=_outcome_of(result))


def _read_log(box: Sandbox) -> tuple[int, dict[str, Any] | None]:
    """How many entries the log has ever had, and the last script."""
    log = box.log
    scripts = [entry for entry in log if entry["kind"] == "script"]
    return sum(entry.get("dropped", 1) for entry in log), scripts[-1] if scripts else None


def _apply(box: Sandbox, ruling: Ruling) -> None:
    if not any((call.id, call.in_doubt) == (ruling.id, ruling.in_doubt) for call in box.pending):
        return  # an earlier attempt has done it
    try:
        if ruling.verdict == "approve":
            box.approve(ruling.id, ruling.by)
        elif ruling.verdict == "reject":
            box.reject(ruling.id, ruling.reason, ruling.by)
        else:
            box.settle(ruling.id, ruling.value)
    except Error as problem:
        if all(call.id != ruling.id for call in box.pending):
            raise  # the ruling is sound, but was not written down
        activity.logger.warning("call %s stays pending: %s", ruling.id, problem)


def _recover_outcome(box: Sandbox, script: dict[str, Any] | None, options: Mapping[str, Any]) -> Outcome:
    """For a run whose worker died between ending it and saying so."""
    if script and script.get("replayable", True):
        with contextlib.suppress(Error):
            return _outcome_of(replay(box.save(), key=options.get("key"), limits=options.get("limits"))[-1])
    error = "The script ran to its end, but its result was lost with a worker. Its calls were made: do not repeat them."
    return Outcome("error", error, exit_code=1, error=error)


def _outcome_of(result: Result) -> Outcome:
    parts = (result.stdout, result.stderr, result.exit_code, result.error, result.notes)
    outcome = Outcome(result.status, str(result), _as_json(result.value), *parts)
    if (size := _size_of(vars(outcome))) <= _PAYLOAD_BYTES:
        return outcome
    error = (
        f'The script ran, with the status "{result.status}", and its calls were made. But its result has {size} bytes, '
        f"and a workflow carries {_PAYLOAD_BYTES}. Print and return less."
    )
    return Outcome("limit", f"{outcome.text[:_TEXT_CHARS]}\n{error}", exit_code=1, error=error)


def _pending_calls(result: Result) -> list[PendingCall]:
    """As many as a payload holds. The rest are listed as these are ruled on."""
    calls: list[PendingCall] = []
    room = _PAYLOAD_BYTES
    for call in result.pending:
        args = _as_json(call.args)
        shown = PendingCall(
            call.id, call.tool, args if _size_of(args) <= _ARGS_BYTES else None, call.rule, call.in_doubt
        )
        if (room := room - _size_of(vars(shown))) < 0 and calls:
            break
        calls.append(shown)
    return calls


def _size_of(value: object) -> int:
    return len(json.dumps(value))


def _as_json(value: object) -> Any:
    def fraction(text: str) -> object:
        return float(text) if Decimal(repr(float(text))) == Decimal(text) else {"$hutch:decimal": text}

    def integer(text: str) -> object:
        return int(text) if len(text) <= _LONGEST_INTEGER else {"$hutch:decimal": text}

    return json.loads(_native.encode(value, "value"), parse_float=fraction, parse_int=integer)
