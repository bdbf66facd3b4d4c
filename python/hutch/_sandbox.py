"""The Sandbox class. This is all the Python that a plain run needs: the rest is imported when it is first used."""

from _thread import get_ident

from ._native import Error, Machine, Result, forks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping
    from os import PathLike
    from typing import Any, Literal, TypeAlias

    from ._asking import OnAsk
    from ._audit import Audit
    from ._effects import OnEffect
    from ._files import Files
    from ._limits import Limits
    from ._mounts import Mount
    from ._records import CallRecord, FetchRecord, FileRecord, Gap, Pending, ScriptRecord
    from ._saves import Store
    from ._toolbox import Handler

    Tools: TypeAlias = Mapping[str, Any] | Iterable[Any]  # to mypy, a mix of functions is not a list of Callable
    Request: TypeAlias = tuple[bytes, int, bytes] | None
    OnOutput: TypeAlias = Callable[[str], object] | Callable[[str, str], object]

_IS_LOADED = 2
_LANGUAGES = {"js": 0, "sh": 1}


class Ticket:
    """A run's place in its sandbox's queue. The run at the front has the sandbox."""

    thread: int  # which must stay free for the run to finish; 0 once that is no longer so
    forks: int
    loop: object = None  # the caller's event loop under arun; None when the caller's thread is blocked
    wake: "Callable[[], object] | None" = None  # ends the wait that the run is in, from any thread


class Sandbox:
    """A place where scripts compute freely, and reach the world only through the tools that the policy allows.

    Args:
        tools: Functions or `Tool` objects, in a list or under dotted names.
        policy: The rules. Without one, every tool and variable given is allowed.
        context: Values for the policy's `$names`. Tools get them as `Call.context`.
        token: A signed policy, from `hutch.tokens`. With a policy too, both must allow.
        trusted_keys: The public keys of those who may issue the token.
        audience: Who this application is, for a token that names its audience.
        revoked: The ids of revoked tokens.
        known_tools: Tools that the policy may name though they are absent here.
        files: Text or bytes by path, there from the start of a new sandbox. A relative path starts from /workspace.
        mounts: Host folders, by where scripts see them. Each is read-only, unless it is a `Mount` with another mode.
        env: The environment variables that scripts see.
        timezone: An IANA name.
        limits: What a run may use.
        secret_headers: Headers by URL pattern, which requests carry and scripts never see.
        on_effect: Given each `Effect` that the policy allows, before it happens. It may deny, change or answer it.
        on_ask: Given each call that an `ask` rule holds back. True approves it; False, or a reason, rejects it; None
            leaves it pending.
        audit: An `Audit`, or a path, that every script and effect is written to before it happens.
        state: A file or a store that the sandbox is written to as it works, and comes back from after a crash.
        key: 16 or more random bytes, to encrypt and authenticate saves and the state.
        variables: False loads only files, log and budgets. It is the way on when a replay diverges.
    """

    __module__ = "hutch"

    def __init__(
        self,
        tools: "Tools | None" = None,
        *,
        policy: str | None = None,
        context: "Mapping[str, Any] | None" = None,
        token: str | None = None,
        trusted_keys: "Iterable[str] | None" = None,
        audience: str | None = None,
        revoked: "Collection[str] | None" = None,
        known_tools: "Iterable[str] | None" = None,
        files: "Mapping[str, str | bytes] | None" = None,
        mounts: "Mapping[str, str | PathLike[str] | Mount] | None" = None,
        env: "Mapping[str, str] | None" = None,
        timezone: str = "UTC",
        limits: "Limits | None" = None,
        secret_headers: "Mapping[str, Mapping[str, str]] | None" = None,
        on_effect: "OnEffect | None" = None,
        on_ask: "OnAsk | None" = None,
        audit: "Audit | str | PathLike[str] | None" = None,
        state: "str | PathLike[str] | Store | None" = None,
        key: bytes | None = None,
        variables: bool = True,
        _origin: "dict[str, Any] | None" = None,
    ) -> None:
        self._queue: list[Ticket] = []
        self._settings: dict[str, Any] = {}
        self._handlers: list[Handler] = []
        self._on_ask = on_ask
        if not (tools is policy is context is known_tools is env is limits is None and timezone == "UTC"):  # type: ignore[comparison-overlap]
            options = _load("_options")
            self._settings, self._handlers = options.build(tools, policy, context, known_tools, env, timezone, limits)
        if audit is not None:
            self._settings["audit"] = _load("_audit").handle_of(audit, state)
        if token is not None or trusted_keys is not None or audience is not None or revoked:
            self._settings["credentials"] = _load("_options").credentials(token, trusted_keys, audience, revoked)
        if secret_headers is not None:
            self._settings["secret_headers"] = _load("_options").secret_headers(secret_headers)
        if on_effect is not None:
            self._handlers.append(_load("_review").Reviewer(on_effect))
            self._settings.update(reviews=True, on_file_effect=_load("_file_effects").for_machine(on_effect))
        if on_ask is not None and not callable(on_ask):
            raise Error(f"on_ask must be a function, not {type(on_ask).__name__}")
        if mounts is not None:
            self._settings["mounts"] = _load("_mounts").declare(mounts)
        if state is key is _origin is None:  # type: ignore[comparison-overlap]
            self._machine = Machine(**self._settings)
        else:
            self._machine = _load("_saves").open_machine(self._settings, state, key, variables, _origin or {})
        if files is None:
            return
        try:
            if _origin or not self._machine.condition() & _IS_LOADED:
                _load("_files").write_all(self._machine, files)
            elif not self._machine.log():  # a crash may have come before all were written
                _load("_files").write_all(self._machine, files, keep_existing=True)
        except BaseException:
            self._machine.close()  # let go of the state
            raise

    @classmethod
    def load(cls, data: bytes, tools: "Tools | None" = None, **options: "Any") -> "Sandbox":
        """Brings a save back. It takes the arguments of `Sandbox`: tools and policy never come from the data."""
        return cls(tools, _origin={"saved": _load("_saves").as_bytes(data, "a save")}, **options)

    def save(self, key: bytes | None = None) -> bytes:
        """Variables, files, budgets, the log and any paused run. `key` defaults to the sandbox's own."""
        data: bytes = _load("_saves").save(self._machine, key)
        return data

    def fork(self) -> "Sandbox":
        """A copy that shares nothing with this sandbox but its budgets."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _queue=[], _machine=Machine(**self._settings, fork_of=self._machine))
        return twin

    def child(self, policy: str) -> "Sandbox":
        """A new sandbox for a sub-agent, with this one's tools, mounts and environment.

        An effect must pass both sandboxes' rules, and draws on this one's budgets. A policy with no `allow` only
        restricts.
        """
        settings = {**self._settings, "policy": _load("_options").utf8(policy, "policy")}
        settings.pop("credentials", None)  # the parent's token comes with its other rules
        made = object.__new__(type(self))
        vars(made).update(vars(self), _queue=[], _settings=settings, _machine=Machine(**settings, parent=self._machine))
        return made

    def run(
        self,
        code: str,
        lang: 'Literal["js", "sh"]' = "js",
        stdin: str | bytes | None = None,
        on_output: "OnOutput | None" = None,
    ) -> Result:
        """Runs a script to its end. What the script does wrong is in the result, and raises nothing.

        `on_output` is called with each piece of text as it is printed.
        """
        return self._drive(_request(code, lang, stdin), on_output)

    def _drive(self, request: "Request", on_output: "OnOutput | None", cancel: bool = False) -> Result:
        """Starts the script in `request`, or resumes the paused run if that is None."""
        output = None if on_output is None else _load("_output").for_run(on_output)
        machine, queue, ticket = self._machine, self._queue, Ticket()
        ticket.thread, ticket.forks = get_ident(), forks()
        try:
            queue.append(ticket)
            if queue[0] is not ticket:
                _load("_turns").wait(machine, queue, ticket)
            try:
                if request:
                    machine.start(request[0], request[1], request[2], output)
                else:
                    machine.resume(output)
                if cancel:
                    machine.interrupt()
                event = machine.step()
                result: Result = (
                    event
                    if type(event) is Result and self._on_ask is None
                    else _load("_driver").drive(machine, self._handlers, ticket, event, None, self._on_ask, output)
                )
            except BaseException:
                machine.stop()
                raise
        finally:
            leave(queue, ticket)
        if output is not None:
            output.flush()
        return result

    async def arun(
        self,
        code: str,
        lang: 'Literal["js", "sh"]' = "js",
        stdin: str | bytes | None = None,
        on_output: "OnOutput | None" = None,
    ) -> Result:
        """Like `run`, without blocking the event loop. Cancelling it stops the script."""
        return await self._adrive(_request(code, lang, stdin), on_output)

    async def _adrive(self, request: "Request", on_output: "OnOutput | None") -> Result:
        arun = _load("_async").arun
        result: Result = await arun(self._machine, self._handlers, self._queue, request, on_output, self._on_ask)
        return result

    @property
    def pending(self) -> "list[Pending]":
        """The calls that the paused run waits for."""
        found: list[Pending] = _load("_records").records(self._machine.pending())
        return found

    def approve(self, id: str, by: str | None = None) -> None:
        """Lets a pending call be made, if the policy still allows it when the run is resumed."""
        self._machine.approve(*_load("_saves").words(id=id, by=by))

    def reject(self, id: str, reason: str | None = None, by: str | None = None) -> None:
        """Makes a pending call fail in the script, with this reason."""
        self._machine.reject(*_load("_saves").words(id=id, reason=reason, by=by))

    def settle(self, id: str, value: object) -> None:
        """Gives a pending call this result, without making it. For one in doubt that turns out to have been made."""
        self._machine.settle(_load("_saves").words(id=id)[0], self._machine.encode(_load("_review").settlement(value)))

    def resume(self, on_output: "OnOutput | None" = None) -> Result:
        """Lets the paused run go on. The result has the whole run's output."""
        return self._drive(None, on_output)

    async def aresume(self, on_output: "OnOutput | None" = None) -> Result:
        """Like `resume`, without blocking the event loop."""
        return await self._adrive(None, on_output)

    def cancel(self) -> Result:
        """Ends the paused run. Its pending calls are not made."""
        return self._drive(None, None, cancel=True)

    def describe(self) -> str:
        """What to tell the model: how to write a script, the typed tools, the rules, the limits and the files."""
        return self._machine.describe()

    @property
    def files(self) -> "Files":
        """Reads, writes, lists and removes the files that scripts see."""
        files: Files = _load("_files").Files(self._machine, self._settings)
        return files

    @property
    def log(self) -> "list[CallRecord | FetchRecord | FileRecord | ScriptRecord | Gap]":
        """Every script and every call so far, denied ones included."""
        from ._records import records

        return records(self._machine.log())

    def close(self) -> None:
        """Releases the sandbox, and stops any run in progress. Results stay readable."""
        self._machine.close()
        for ticket in self._queue[:1]:
            if ticket.wake:
                ticket.wake()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Sandbox":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()


def leave(queue: list[Ticket], ticket: Ticket) -> None:
    """Gives up a place in the queue, and lets the next run go."""
    if ticket in queue:
        queue.remove(ticket)
    if queue:
        for front in queue[:1]:  # another thread may have emptied it by now
            if front.wake:
                front.wake()


_loaded: "dict[str, Any]" = {}


def _load(name: str) -> "Any":
    """A module of this package. An import statement would cost a microsecond each time."""
    try:
        return _loaded[name]
    except KeyError:
        module = _loaded[name] = __import__(name, globals(), level=1)
        return module


def _request(code: object, lang: object, stdin: object) -> tuple[bytes, int, bytes]:
    if not isinstance(code, str):
        raise Error(f"code must be a str, not {type(code).__name__}")
    if not isinstance(lang, str) or lang not in _LANGUAGES:
        raise Error(f'lang must be "js" or "sh", not {lang!r}')
    # A lone surrogate can only be meant inside a string literal, where its escape means the same.
    script = code.encode("utf-8", "backslashreplace")
    if stdin is None:
        return script, _LANGUAGES[lang], b""
    return script, _LANGUAGES[lang], _load("_options").input_bytes(stdin)
