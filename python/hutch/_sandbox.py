"""The Sandbox class. This is all the Python that a plain run needs: the rest is imported when it is first used."""

from _thread import get_ident

from ._native import Error, Machine, Result, forks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, Literal, TypeAlias

    from ._files import Files
    from ._limits import Limits
    from ._records import CallRecord, ScriptRecord
    from ._toolbox import Handler

    Tools: TypeAlias = Mapping[str, Any] | Iterable[Any]  # to mypy, a mix of functions is not a list of Callable
    OnOutput: TypeAlias = Callable[[str], object] | Callable[[str, str], object]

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
        known_tools: Tools that the policy may name though they are absent here.
        files: Text or bytes by path, there from the start. A relative path starts from /workspace.
        env: The environment variables that scripts see.
        timezone: An IANA name.
        limits: What a run may use.
    """

    __module__ = "hutch"

    def __init__(
        self,
        tools: "Tools | None" = None,
        *,
        policy: str | None = None,
        context: "Mapping[str, Any] | None" = None,
        known_tools: "Iterable[str] | None" = None,
        files: "Mapping[str, str | bytes] | None" = None,
        env: "Mapping[str, str] | None" = None,
        timezone: str = "UTC",
        limits: "Limits | None" = None,
    ) -> None:
        self._queue: list[Ticket] = []
        self._handlers: tuple[Handler, ...] = ()
        if tools is policy is context is known_tools is env is limits is None and timezone == "UTC":  # type: ignore[comparison-overlap]
            self._machine = Machine((), None, None, (), (), None, ())
        else:
            options = _load("_options")
            self._machine, self._handlers = options.build(tools, policy, context, known_tools, env, timezone, limits)
        if files is not None:
            _load("_files").write_all(self._machine, files)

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
        script, language, data = _request(code, lang, stdin)
        output = None if on_output is None else _load("_output").for_run(on_output)
        machine, queue, ticket = self._machine, self._queue, Ticket()
        ticket.thread, ticket.forks = get_ident(), forks()
        try:
            queue.append(ticket)
            if queue[0] is not ticket:
                _load("_turns").wait(machine, queue, ticket)
            try:
                machine.start(script, language, data, output)
                event = machine.step()
                result: Result = (
                    event if type(event) is Result else _load("_driver").drive(machine, self._handlers, ticket, event)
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
        request = _request(code, lang, stdin)
        result: Result = await _load("_async").arun(self._machine, self._handlers, self._queue, request, on_output)
        return result

    def describe(self) -> str:
        """What to tell the model: how to write a script, the typed tools, the rules, the limits and the files."""
        return self._machine.describe()

    @property
    def files(self) -> "Files":
        """Reads, writes, lists and removes the files that scripts see."""
        files: Files = _load("_files").Files(self._machine)
        return files

    @property
    def log(self) -> "list[CallRecord | ScriptRecord]":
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
