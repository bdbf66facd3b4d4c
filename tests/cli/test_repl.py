import fcntl
import os
import select
import subprocess
import termios
from collections.abc import Iterator

import pytest

from cli_support import HUTCH, PATIENCE, hutch

UP, DOWN, LEFT, HOME, DELETE = "\x1b[A", "\x1b[B", "\x1b[D", "\x1b[H", "\x1b[3~"


class Terminal:
    def __init__(self) -> None:
        self.fd, theirs = os.openpty()
        self.unread = b""
        self.process = subprocess.Popen(
            [HUTCH, "repl"],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env={**os.environ, "TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)

    def expect(self, text: str) -> None:
        while text.encode() not in self.unread:
            assert select.select([self.fd], [], [], PATIENCE)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.fd, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def send(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def enter(self, keys: str, value: str) -> None:
        self.send(keys + "\r")
        self.expect(f"\n{value}\r\n\r> ")


@pytest.fixture
def terminal() -> Iterator[Terminal]:
    opened = Terminal()
    try:
        opened.expect("> ")
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()
        os.close(opened.fd)


def test_editing_and_history(terminal: Terminal) -> None:
    terminal.enter(f"9 + 3{LEFT}1{HOME}{DELETE}2", "15")
    terminal.enter("'aé😀\x7f\x7fb'", "'ab'")
    terminal.enter(f"{UP}{UP}{UP}0", "132")
    terminal.enter(f"7{UP}{DOWN}{DOWN} + junk\x178", "15")
    terminal.send("\x04")
    assert terminal.process.wait(PATIENCE) == 0
    assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO


def test_an_unfinished_entry_asks_for_more(terminal: Terminal) -> None:
    terminal.send("[1,\r")
    terminal.expect("... ")
    terminal.enter("2]", "[ 1, 2 ]")
    terminal.send("[1,\r")
    terminal.expect("... ")
    terminal.send("\x03")
    terminal.expect("\r> ")
    terminal.enter("3", "3")


def test_ctrl_c_stops_a_run_and_keeps_variables(terminal: Terminal) -> None:
    terminal.send("let n = 5; console.log('be' + 'gun'); for (;;) {}\r")
    terminal.expect("begun")
    terminal.send("\x03")
    terminal.expect("\r> ")
    terminal.enter("n", "5")


def test_entries_from_a_pipe() -> None:
    done = hutch("repl", stdin="function f(x) {\r\n  return `${x}\n`\n}\n\nf(1)\n[\n")
    assert done.stdout == "undefined\n'1\\n'\n"
    assert done.stderr.count("SyntaxError") == 1
    assert done.returncode == 1


def test_values_print_as_at_nodes_prompt() -> None:
    entries = ["new Map([[1, {a: 2n}]])", "_.size", "const f = () => 1", "f", "path.join('a', 'b')", "0 / 0"]
    done = hutch("repl", stdin="\n".join(entries))
    assert done.stdout.splitlines() == ["Map(1) { 1 => { a: 2n } }", "1", "undefined", "[Function: f]", "'a/b'", "NaN"]
