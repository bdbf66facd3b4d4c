"""Runs the scripts in tests/cases/ through the hutch command, and compares what they print.

A file is named for its scripts' kind, as in quoting.sh.test or timers.js.test, and holds any number of cases:

    === the case's name
    the script
    --- flags --tool t=cat      optional: flags for `hutch run`
    --- stdin                   optional; its text follows
    --- stdout                  its text follows. `--- stdout unended` is text with no newline at its end
    --- stderr has              optional; each line that follows must be somewhere in stderr
    --- status 1                optional; 0 by default

Without `stderr has`, stderr must hold no note. Lines before the first case are comments. With --record, a case that
has no stdout yet gets it, and its status, from the real bash or node.

The files in samples/ have one case a line, as JSON. They are model-written, with output recorded from the real tools.
known-failures.txt names the cases that fail today. One of those that passes is an error too.
"""

import argparse
import difflib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
BUILD = CASES.parents[1] / "build"
PATIENCE = 60
SECTION = re.compile(r"^--- (flags|stdin|stdout|stderr has|status)\b ?(.*)\n", re.MULTILINE)


@dataclass
class Case:
    name: str
    file: str
    script: str
    stdout: str | None = None
    status: int = 0
    stdin: str = ""
    flags: list[str] = field(default_factory=list)
    stderr_has: list[str] = field(default_factory=list)


def split_cases(path):
    """The comments, then the text of each case."""
    return re.split(r"^(?==== )", path.read_bytes().decode(), flags=re.MULTILINE)


def parse_case(path, text):
    title, _, rest = text.partition("\n")
    script, *sections = SECTION.split(rest)
    group = path.relative_to(CASES).with_suffix("")
    case = Case(f"{group}: {title[4:]}", f"case{group.suffix}", script)
    for kind, detail, body in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        if kind in ("stdin", "stdout"):
            setattr(case, kind, body[:-1] if detail == "unended" else body)
        elif kind == "flags":
            case.flags = shlex.split(detail)
        elif kind == "status":
            case.status = int(detail)
        else:
            case.stderr_has = [line for line in body.splitlines() if line]
    return case


def load(path):
    if path.suffix == ".test":
        return [parse_case(path, text) for text in split_cases(path)[1:]]
    samples = [json.loads(line) for line in path.read_bytes().splitlines()]
    return [Case(**{**sample, "name": f"samples/{path.stem}: {sample['name']}"}, stderr_has=[""]) for sample in samples]


def execute(case, command, env=None):
    with tempfile.TemporaryDirectory() as folder:
        script, cwd = Path(folder, case.file), Path(folder, "workspace")
        script.write_bytes(case.script.encode())
        cwd.mkdir()
        stdin = {"input": case.stdin.encode()} if case.stdin else {"stdin": subprocess.DEVNULL}
        done = subprocess.run([*command, script], cwd=cwd, env=env, capture_output=True, timeout=PATIENCE, **stdin)
    return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")


def execute_and_replay(case, program, replayer):
    """Adds what the replay printed, or None if the case is not replayed."""
    if not replayer:
        return *execute(case, [program, "run", *case.flags]), None
    with tempfile.NamedTemporaryFile() as state:
        outcome = execute(case, [program, "run", "--state", state.name, *case.flags])
        again = subprocess.run([replayer, "replay", state.name], capture_output=True, timeout=PATIENCE)
    never_made = b"not a hutch save" in again.stderr and outcome[0] == 2
    folded = b"folded into a snapshot" in again.stderr
    return *outcome, None if folded or never_made else (again.stdout + again.stderr * bool(again.returncode)).decode(
        errors="replace"
    )


def execute_in_node(case, hosts):
    """Through the npm package, in a process that each thread keeps."""
    if not hasattr(hosts, "node"):
        command = ["node", CASES.parents[1] / "js/test/case-host.mjs", str(PATIENCE)]
        hosts.node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
    print(json.dumps(vars(case)), file=hosts.node.stdin, flush=True)
    return *json.loads(hosts.node.stdout.readline()), None


def fault_of(case, execute_case):
    try:
        status, stdout, stderr, replayed = execute_case(case)
    except subprocess.TimeoutExpired:
        return "it timed out"
    if case.stdout is None:
        return "it has no stdout section; write one, or use --record"
    faults = list(difflib.unified_diff(case.stdout.splitlines(True), stdout.splitlines(True), "want", "got"))[:60]
    faults += [f"status {status}, want {case.status}\n"] * (status != case.status)
    faults += [f"stderr lacks: {line}\n" for line in case.stderr_has if line not in stderr]
    faults += ["there is a note\n"] * (not case.stderr_has and "hutch: note: " in stderr)
    faults += [f"its replay differs: {(replayed or '')[-300:]}\n"] * (replayed not in (None, stdout))
    faults += ["a sanitizer spoke\n"] * bool(re.search(r"AddressSanitizer|: runtime error: ", stderr))
    return "".join([*faults, stderr[:1500]]) if faults else None


def record(path):
    comments, *texts = split_cases(path)
    env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "TZ": "UTC"}
    for i, case in enumerate(load(path)):
        if case.stdout is None:
            peer = "bash" if case.file.endswith(".sh") else os.environ.get("NODE", "node")
            status, stdout, _ = execute(case, [peer], env)
            ending = "\n" + stdout if stdout.endswith("\n") or not stdout else f" unended\n{stdout}\n"
            texts[i] = f"{texts[i].rstrip(chr(10))}\n--- stdout{ending}" + f"--- status {status}\n" * (status != 0)
    path.write_bytes((comments + "".join(texts)).encode())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, help="all of them by default")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases whose names match")
    parser.add_argument("--native", action="store_true", help="use build/hutch-native; leaves out *.wasm.*.test")
    parser.add_argument("--npm", action="store_true", help="use the npm package in js/dist")
    parser.add_argument("--program", type=Path, help="use this in place of build/hutch")
    parser.add_argument("--replay-with", type=Path, metavar="PROGRAM", help="it must replay each case the same")
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--brief", action="store_true", help="only name the cases that fail")
    options = parser.parse_args()
    paths = [path.resolve() for path in options.files] or sorted([*CASES.rglob("*.test"), *CASES.rglob("*.jsonl")])
    for path in paths if options.record else ():
        record(path)
    program = (options.program or BUILD / ("hutch-native" if options.native else "hutch")).resolve()
    # Some cases need what only the real guest has: a memory limit, a hard stop or its speed.
    paths = [path for path in paths if not (options.native and ".wasm." in path.name)]
    cases = [case for path in paths for case in load(path) if re.search(options.only, case.name)]
    known = set((CASES / "known-failures.txt").read_text().splitlines())
    wrong = failing = 0
    execute_case = partial(execute_and_replay, program=program, replayer=options.replay_with)
    if options.npm:
        execute_case = partial(execute_in_node, hosts=threading.local())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for case, fault in zip(cases, pool.map(lambda case: fault_of(case, execute_case), cases), strict=True):
            failing += fault is not None
            if (fault is None) == (case.name in known):
                wrong += 1
                detail = fault or "it passes; take it out of known-failures.txt"
                print(f"FAIL {case.name}" + ("" if options.brief else f"\n{detail}"), flush=True)
    print(f"{len(cases) - failing} of {len(cases)} cases pass; {wrong} unexpected")
    return 1 if wrong or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
