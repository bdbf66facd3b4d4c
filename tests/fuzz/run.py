"""Runs the fuzz targets, or those that are named.

quick   each past finding, and a fixed number of mutants of each seed. It needs no clang, and is the same each time.
long    libFuzzer, for --seconds of CPU time a target. Corpora are kept, and grow from run to run.

To run one input again:  FUZZ_TARGET=awk build/fuzz/fuzz-guest FILE
Once a finding is mended, keep its input in tests/fuzz/findings/TARGET/.
"""

import argparse
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import seeds

FOLDER = seeds.ROOT / "build/fuzz"

# Each target's program, and how many mutants of each seed the quick pass makes.
TARGETS = {
    "shell": ("guest", 2),
    "commands": ("guest", 1),
    "awk": ("guest", 5),
    "sed": ("guest", 5),
    "regex": ("guest", 5),
    "tar": ("guest", 40),
    "date": ("guest", 5),
    "policy": ("core", 10),
    "token": ("core", 20),
    "save": ("core", 50),
    "requests": ("core", 100),
    "url": ("core", 20),
    "path": ("core", 20),
    "schema": ("core", 5),
}


def environment(target):
    return {**os.environ, "FUZZ_TARGET": target}


def write_seeds(target, folder, programs):
    folder.mkdir(parents=True, exist_ok=True)
    contents = seeds.seeds(target)
    paths = [folder / f"seed-{i}" for i in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    if TARGETS[target][0] == "core":
        subprocess.run([programs / "mutate-core", "prepare", *paths], env=environment(target), check=True)
    return paths


def quick(target, options):
    program, mutants = TARGETS[target]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = [*sorted(seeds.HERE.glob(f"findings/{target}/*")), *write_seeds(target, folder, options.folder)]
        (folder / "words").write_bytes(b"\n".join(seeds.words(target)))
        command = [options.folder / f"mutate-{program}", str(mutants), "words", *inputs]
        done = subprocess.run(command, cwd=folder, env=environment(target), capture_output=True, timeout=600)
        if done.returncode:
            kept = (options.folder / f"{target}-failed").write_bytes((folder / "last-input").read_bytes())
            print(done.stderr.decode(errors="replace")[-6000:])
            print(f"{target}: FAILED. Its last input, of {kept} bytes, is {options.folder / target}-failed")
        else:
            print(f"{target}: {len(inputs) * (1 + mutants)} inputs")
    return done.returncode == 0


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def long(target, options):
    home = options.folder / target
    write_seeds(target, home / "seeds", options.folder)
    for part in ("corpus", "findings"):
        (home / part).mkdir(exist_ok=True)
    (home / "words").write_text(
        "".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in seeds.words(target))
    )
    flags = f"-dict=words -artifact_prefix=findings/ -max_len={seeds.LONGEST} -timeout=120 -report_slow_units=120"
    flags += (
        " -len_control=100 -entropic_scale_per_exec_time=1 -print_final_stats=1 -print_funcs=0 -malloc_limit_mb=1000000"
    )
    command = [options.folder / f"fuzz-{TARGETS[target][0]}", *flags.split(), "corpus", "seeds"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with (
        (home / "log").open("wb") as log,
        subprocess.Popen(command, cwd=home, env=environment(target), stderr=log) as fuzzer,
    ):
        while fuzzer.poll() is None and cpu_seconds(fuzzer.pid) < options.seconds:
            time.sleep(0.5)
        fuzzer.send_signal(signal.SIGUSR1)  # libFuzzer then ends after the input at hand
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    said = (home / "log").read_text(errors="replace")
    inputs, edges = (["0", *re.findall(pattern, said)][-1] for pattern in (r"executed_units: (\d+)", r" cov: (\d+)"))
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    outcome = f"FAILED, see {home / 'log'}" if fuzzer.returncode else "no finding"
    print(f"{target}: {seconds:.0f} CPU seconds, {inputs} inputs, {edges} edges, {outcome}", flush=True)
    return fuzzer.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("how", choices=["quick", "long"])
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument(
        "--folder", type=lambda name: Path(name).resolve(), default=FOLDER, help="of programs and corpora"
    )
    options = parser.parse_intermixed_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}; choose from {', '.join(TARGETS)}")
    run, at_once = (quick, 2) if options.how == "quick" else (long, 1)
    with ThreadPoolExecutor(at_once) as pool:
        passed = list(pool.map(lambda target: run(target, options), options.targets or TARGETS))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
