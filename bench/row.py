"""A row of the table. Each file in rows/ defines one as ROW, and they are shown in order of file name."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from session import Peer

BENCH = Path(__file__).resolve().parent
OURS = "ours"
PEERS = tuple(sorted(pins.stem for pins in BENCH.glob("peers/*.txt")))


@dataclass(frozen=True)
class Row:
    title: str
    unit: str  # "seconds" or "bytes"
    # Gives one subject's figure, and raises if a result is wrong. Each call has a process of its own: for a peer, in
    # that peer's environment.
    measure: Callable[[str], float]
    against: str | None  # the subject that the ratio is to
    target: float  # the most that the ratio may be or, with nothing to go against, our own figure
    others: tuple[str, ...] = PEERS  # a name that is not a peer's is only a label


def peer(name: str) -> Peer:
    return cast(Peer, importlib.import_module(f"peers.{name}"))


def load(name: str) -> Row:
    return cast(Row, importlib.import_module(f"rows.{name}").ROW)


def hutch_command() -> str:
    return os.environ["HUTCH_COMMAND"]
