"""make_saves.py NAME: adds saves of this build to saves/, as NAME-*. Never replace one that is released."""

import sys
import warnings
from pathlib import Path

from hutch import Limits, Sandbox

FOLDER = Path(__file__).parent / "saves"
KEY = bytes(range(32))
TOOLS = {"pay": lambda amount, to: {"paid": amount}}
POLICY = "allow call pay\nask call pay if amount > 50\nlimit call pay to 100 amount\nlimit call pay to 1 calls per to"


def used(**options):
    box = Sandbox(TOOLS, policy=POLICY, files={"given.txt": "given\n"}, **options)
    box.run("const receipt = await pay({amount: 30, to: 'a'}); const draw = Math.random(), when = Date.now(); draw")
    box.run("mkdir d; cd d; ln -s ../given.txt link; greet() { echo hello $name; }; name=$(cat link); greet", "sh")
    return box


def main(name):
    def keep(kind, data):
        with (FOLDER / f"{name}-{kind}.hutch").open("xb") as file:
            file.write(data)

    keep("idle", used().save())
    keep("keyed", used().save(key=KEY))

    paused = used()
    paused.run("echo before; tool pay --amount 60 --to b | jq .paid; greet", "sh")
    keep("paused", paused.save())

    used(state=FOLDER / f"{name}-state.hutch").close()

    stopped = used(limits=Limits(cpu_seconds=0.2))
    stopped.run("require('fs').writeFileSync('/workspace/late.txt', 'late'); for (;;);")
    keep("stopped", stopped.save())

    folded = used(limits=Limits(history_mb=0.01))
    folded.files.write("large.txt", "x" * 20_000)
    folded.run("var afterwards = 1")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        keep("folded", folded.save())


if __name__ == "__main__":
    main(sys.argv[1])
