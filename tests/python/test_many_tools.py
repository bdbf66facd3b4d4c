"""The overview, the search, /tools, and reading tools on first need."""

import asyncio
import functools
import gc
import itertools
import json
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import pytest

from hutch import Error, Limits, PolicyError, Sandbox, Tool, replay
from support import error_of, in_new_process, value_of

# The real tokenizer of docs/many-tools.md takes fewer than 1,500 tokens for prompts of this size.
MOST_PROMPT_BYTES = 4200

VERBS = ["get", "list", "create", "update", "delete", "archive", "export", "sync", "approve", "restore"]
NOUNS = [
    "account",
    "badge",
    "campaign",
    "dashboard",
    "estimate",
    "forecast",
    "gadget",
    "holiday",
    "incident",
    "journal",
]
NOUNS += ["kiosk", "ledger", "meeting", "network", "opinion", "partner", "quota", "roster", "survey", "timesheet"]
PARTS = ["owner", "history", "settings", "draft", "tags", "version", "summary", "members", "schedule", "permissions"]
SHAPES: dict[str, Callable[[str, str, str], str]] = {
    "one group": lambda verb, noun, part: f"api.{noun}.{verb}_{part}",
    "a few groups": lambda verb, noun, part: f"{verb}.{noun}_{part}",
    "twenty groups": lambda verb, noun, part: f"{noun}.{verb}{part.title()}",
    "hundreds of groups": lambda verb, noun, part: f"{noun}_{part}.{verb}",
    "flat": lambda verb, noun, part: f"{verb}_the_{part}_of_one_{noun}_in_the_enterprise_resource_planning_system",
    "flat capitals": lambda verb, noun, part: f"{noun}_{verb}_{part}_BY_IDENTIFIER".upper(),
    "nothing shared": lambda verb, noun, part: f"{noun}{part}{verb}" * 6,
}


def anything(id: str, amount: int = 0) -> str:
    """Does something to a record."""
    return id


def filler(shape: str = "twenty groups") -> dict[str, Any]:
    return {SHAPES[shape](*words): anything for words in itertools.product(VERBS, NOUNS, PARTS)}


def long_policy(names: list[str]) -> str:
    rules = [f"allow call {name} if amount <= {1000 + i}" for i, name in enumerate(names)]
    return "\n".join([*rules, *(f"allow fetch GET https://api{i}.example.com/v1/**" for i in range(100))])


def refund(charge: str, amount: int, reason: Literal["duplicate", "fraudulent"] = "duplicate") -> str:
    """Returns money to a customer."""
    return f"re_{charge}"


def described(text: str, *fields: str) -> Tool:
    return Tool(lambda **_: text, description=text, schema={"properties": dict.fromkeys(fields, True)})


KNOWN = {
    "stripe.refund": refund,
    "stripe.charges.list": described("Lists payments."),
    "github.createIssue": described("Opens an issue on GitHub."),
    "github.createIssueComment": described("Adds a comment to an issue."),
    "github.listRepositories": described("The user's repositories."),
    "dns.getHTTPStatus": described("Probes a host."),
    "shop.categories": described("All of them.", "postalCode"),
    "wetter": described("Österreichs Wetter, 天气预报."),
    "search": described("The application's own."),
    "describe": described("This too."),
}


@pytest.fixture(scope="module")
def box() -> Sandbox:
    return Sandbox(filler() | KNOWN)


def sh(box: Sandbox, script: str) -> str:
    result = box.run(script, "sh")
    assert (result.status, result.stderr) == ("ok", ""), str(result)
    return result.stdout


# The prompt


@pytest.mark.parametrize("has_policy", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_prompt_is_small(shape: str, has_policy: bool) -> None:
    tools = filler(shape)
    prompt = Sandbox(tools, policy=long_policy(list(tools)) if has_policy else None).describe()
    assert len(prompt.encode()) <= MOST_PROMPT_BYTES
    assert all(
        words in prompt for words in ("(2000)", "tools.$search(", "tools.$describe(", "tool --search", "/tools/")
    )
    assert ("Rules not shown" in prompt) == has_policy


def test_the_overview_says_what_groups_are_about() -> None:
    assert "\nbadge.* (100) about approve archive draft" in Sandbox(filler()).describe()
    prompt = Sandbox(filler("a few groups") | KNOWN).describe()
    assert "\nstripe.* (2): charges.list, refund\n" in prompt
    assert "\nwetter\n" in prompt


def test_what_the_overview_leaves_out_is_counted() -> None:
    lines = Sandbox(filler("hundreds of groups")).describe().partition("Their groups and names:\n")[2].splitlines()
    assert lines[1] == f"and {2000 - 10 * len(lines[0].split())} more tools under other names"


def test_declarations_stay_while_they_fit() -> None:
    assert "refund(args" in Sandbox(filler() | KNOWN, policy="allow call stripe.*").describe()
    assert "t99(args" in Sandbox({f"t{i}": anything for i in range(100)}).describe()
    assert "$search" in Sandbox({f"t{i}": described("Words. " * 1000) for i in range(3)}).describe()


def test_rules_that_are_not_shown_can_be_found() -> None:
    tools = filler()
    policy = long_policy(list(tools))
    box = Sandbox(tools, policy=policy)
    shown = box.describe().split("```")[1].strip().splitlines()
    assert shown[0] == "allow fetch GET https://api0.example.com/v1/**"
    assert f"which apply too: {2100 - len(shown)}." in box.describe()
    assert sh(box, "tool --rules") == policy + "\n"
    assert "// allow call account.getHistory if amount <= 1001\n" in value_of(
        box.run("tools.$describe('account.getHistory')")
    )


# The search


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("refunds", "stripe.refund"),
        ("give money back to a customer", "stripe.refund"),
        ("fraudulent", "stripe.refund"),
        ("charge list", "stripe.charges.list"),
        ("creating issues", "github.createIssue"),
        ("new issue", "github.createIssue"),
        ("comment on an issue", "github.createIssueComment"),
        ("repository", "github.listRepositories"),
        ("repos", "github.listRepositories"),
        ("http statuses", "dns.getHTTPStatus"),
        ("category", "shop.categories"),
        ("postal_code", "shop.categories"),
        ("österreich", "wetter"),
        ("天气", "wetter"),
        ("remove the owner of a badge", "badge.deleteOwner"),
        ("kiosk.syncTags", "kiosk.syncTags"),
    ],
)
def test_the_best_match(box: Sandbox, query: str, best: str) -> None:
    found = value_of(box.run(f"tools.$search({json.dumps(query)})"))
    assert found[0]["name"] == best
    assert sh(box, f"tool --search {query}") == "".join(f"{it['name']}\t{it['description']}\n" for it in found)


def test_the_order_of_the_tools_changes_nothing(box: Sandbox) -> None:
    script = "tools.$search('archive drafts', Infinity)"
    assert value_of(Sandbox(dict(reversed((filler() | KNOWN).items()))).run(script)) == value_of(box.run(script))


def test_limits_and_misses(box: Sandbox) -> None:
    script = "[['badge'], ['badge', 3], ['badge', {limit: 4}], [{query: 'badge', limit: 5}], ['zzz'], ['the']]"
    assert value_of(box.run(f"{script}.map((args) => tools.$search(...args).length)")) == [10, 3, 4, 5, 0, 0]
    assert sh(box, "tool --search badge --limit 3 | wc -l; tool --limit=2 --search=badge | wc -l") == "3\n2\n"
    missed = box.run("tool --search zzz", "sh")
    assert (missed.exit_code, missed.stdout) == (1, "")
    assert "no tool matches" in missed.stderr


@pytest.mark.parametrize(
    ("lang", "script", "advice"),
    [
        ("js", "tools.$search()", "needs a few words"),
        ("js", "tools.$search('word '.repeat(1000))", "needs a few words"),
        ("js", "tools.$search('a', 0)", "from 1 up"),
        ("js", "tools.$describe()", "needs the name"),
        ("js", "tools.$describe('stripe.refnud')", "Did you mean stripe.refund?"),
        ("js", "tools.find('x')", "tools.$search("),
        ("sh", "tool --search", "needs a few words"),
        ("sh", "tool --search x --limit", "from 1 up"),
        ("sh", "tool --search x --json", "takes words"),
    ],
)
def test_a_wrong_question(box: Sandbox, lang: Literal["js", "sh"], script: str, advice: str) -> None:
    result = box.run(script, lang)
    assert result.status == "error"
    assert advice in str(result)


def test_no_tool_is_hidden(box: Sandbox) -> None:
    assert value_of(box.run("[await tools.search(), await tools.describe()]")) == [
        "The application's own.",
        "This too.",
    ]
    assert "$search" not in value_of(box.run("tools.$search('x'); Object.keys(tools)"))


def test_declarations(box: Sandbox) -> None:
    one = value_of(box.run("tools.$describe('stripe.refund')"))
    assert one.startswith("/** Returns money to a customer. */\ntools.stripe.refund(args: {")
    assert value_of(box.run("tools.$describe(tools.$search('refund', 1))")) == one
    assert value_of(box.run("tools.$describe('stripe')")).endswith("Promise<any>;\n" + one)
    assert value_of(box.run("tools.$describe(tools.stripe.refund)")) == one
    assert value_of(box.run("tools.$describe(tools.stripe) === tools.$describe('stripe')"))
    assert value_of(box.run("tools.$describe('badge.*')")).count("\n// badge.") == 100
    assert sh(box, "cat /tools/stripe/refund.d.ts") == box.files.read("/tools/stripe/refund.d.ts").decode() == one


def test_tools_that_are_never_allowed_are_left_out() -> None:
    box = Sandbox(filler() | KNOWN, policy="allow call *\ndeny call stripe.refund\ndeny call github.*")
    assert "github" not in box.describe().partition("Every effect")[0]
    assert (
        value_of(
            box.run(
                "['refund', 'issue', 'github.createIssue'].flatMap((it) => tools.$search(it)).filter((it) => /refund|github/.test(it.name))"
            )
        )
        == []
    )
    assert "allows no call of stripe.refund" in error_of(box.run("tools.$describe('stripe.refund')"))
    assert "allows no call of github.*" in error_of(box.run("tools.$describe('github')"))
    assert "allows no call" in box.run("tool stripe.refund --help", "sh").stderr
    assert (
        sh(box, "ls /tools/stripe; test -e /tools/github || test -e /tools/stripe/refund.d.ts || echo no")
        == "charges\nno\n"
    )
    child = box.child("deny call stripe.*")
    assert sh(child, "test -e /tools/stripe || echo no") == "no\n"


# The files


def test_the_usual_commands(box: Sandbox) -> None:
    assert sh(box, "ls /; cd /tools/stripe; ls -F; ls charges/..; echo /tools/w*") == (
        "dev\ntmp\ntools\nworkspace\ncharges/\nrefund.d.ts\ncharges\nrefund.d.ts\n/tools/wetter.d.ts\n"
    )
    assert sh(box, "find /tools -type f | wc -l; grep -rl 'money' /tools") == "2010\n/tools/stripe/refund.d.ts\n"
    assert (
        sh(box, "f=/tools/search.d.ts; test $(stat -c %s $f) = $(cat $f | wc -c) && cp $f /tmp/a && cmp $f /tmp/a")
        == ""
    )
    assert value_of(box.run("require('fs').readdirSync('/tools/stripe', {recursive: true}).sort()")) == [
        "charges",
        "charges/list.d.ts",
        "refund.d.ts",
    ]


def test_a_tool_that_is_a_group_too() -> None:
    box = Sandbox(dict.fromkeys(["a", "a.b", "a-z", "a.d.ts", "x" * 200], anything))
    assert sh(box, "cd /tools; find . -type f | sort").split() == [
        "./a-z.d.ts",
        "./a.d.ts",
        "./a/b.d.ts",
        "./a/d/ts.d.ts",
        f"./{'x' * 200}.d.ts",
    ]
    assert (
        sh(box, "for p in a.b a.b.d.ts a/b a.d.ts/ a.d.ts/b .d.ts; do test -e /tools/$p && echo $p; done; true") == ""
    )


@pytest.mark.parametrize("policy", [None, "allow call *"])
@pytest.mark.parametrize(
    "script",
    ["echo x > $f", "echo x > /tools/new", "rm -f $f", "mkdir /tools/new", "mv $f /tmp", "chmod 777 $f", "touch $f"],
)
def test_the_files_are_read_only(policy: str | None, script: str) -> None:
    box = Sandbox({"a": anything}, policy=policy)
    assert "Read-only file system" in box.run(f"f=/tools/a.d.ts; {script}", "sh").stderr
    assert sh(box, "ls /tools; head -c 8 /tools/a.d.ts") == "a.d.ts\n/** Does"


def test_the_files_need_no_rule_and_no_quota_but_obey_a_deny() -> None:
    policy = "allow call *\ndeny read /tools/github/**"
    box = Sandbox(KNOWN, policy=policy, limits=Limits(file_count=1, files_mb=0.0001))
    assert sh(box, "cat /tools/stripe/*.ts /tools/*.ts | grep -c ^tools; echo x > mine") == "4\n"
    assert "Permission denied" in box.run("cat /tools/github/createIssue.d.ts", "sh").stderr


@pytest.mark.parametrize("tools", [None, KNOWN])
def test_without_usable_tools_there_is_no_folder(tools: object) -> None:
    box = Sandbox(tools, policy="")  # type: ignore[arg-type]
    assert sh(box, "mkdir d; (mkdir /tools; mv d /tools; ln -s d /tools) 2> /dev/null; ls /") == "dev\ntmp\nworkspace\n"


def test_the_applications_own_folder_comes_first(tmp_path: Path) -> None:
    (tmp_path / "mine").write_text("x")
    for options in ({"mounts": {"/tools": tmp_path}}, {"mounts": {"/m": tmp_path}, "files": {"/tools/mine": "x"}}):
        box = Sandbox(filler(), **options)  # type: ignore[arg-type]
        assert sh(box, "ls /tools") == "mine\n"
        assert "/tools/a/b" not in box.describe()
    guarded = Sandbox(KNOWN, policy="allow call *")
    sh(guarded, "ls /tools")
    guarded.files.write("/tools/mine", "x")
    assert "Permission denied" in guarded.run("cat /tools/mine", "sh").stderr


# Saves


def test_replay_has_no_tools_and_is_exact() -> None:
    box = Sandbox(filler() | KNOWN, policy="allow call *\nask call stripe.refund\ndeny read /tools/dns/**")
    scripts: list[tuple[str, Literal["js", "sh"]]] = [
        ("tools.$describe(tools.$search('badge owner'))", "js"),
        ("ls / /tools; ls -l /tools/stripe; grep -r money /tools/[s-z]*; cat /tools/none; tool --rules", "sh"),
        ("tool --search badge owner; tool --search zzz; cat /tools/stripe/refund.d.ts", "sh"),
    ]
    results = [str(box.run(*script)) for script in scripts]
    paused = (
        "exec 3< /tools/stripe/refund.d.ts; read -u 3; tool stripe.refund --charge c --amount 1; head -1 <&3; ls /tools"
    )
    assert box.run(paused, "sh").status == "paused"
    for twin in (box.fork(), Sandbox.load(box.save(), {"stripe.refund": refund}, policy="allow call *")):
        twin.approve(twin.pending[0].id)
        last = twin.resume()
        assert last.stdout.startswith('"re_c"\ntools.stripe.refund(args: {\n')
        assert [str(result) for result in replay(twin.save())] == [*results, str(last)]
    assert last.stdout.endswith("{\nstripe\n")


# Reading on first need


class Watched:
    """A function that tells when its signature is read."""

    def __init__(self, name: str, read: set[str]) -> None:
        self.name, self.read = name, read

    def __call__(self, amount: int = 0) -> int:
        return amount

    @property
    def __signature__(self) -> None:
        self.read.add(self.name)


def test_only_what_is_needed_is_read() -> None:
    read: set[str] = set()
    tools = {name: Watched(name, read) for name in filler()}
    box = Sandbox(tools, policy="allow call *\ndeny call badge.getTags if amount > 5\nlimit call kiosk.* to 5 calls")
    box.describe()
    sh(box.fork(), "ls /tools /tools/badge; echo /tools/*")
    assert read == {"badge.getTags"}
    assert value_of(box.run("await tools.kiosk.getTags({amount: 2})")) == 2
    assert "amount" in error_of(box.run("await tools.kiosk.getOwner({amount: 'x'})"))
    sh(box, "cat /tools/quota/getTags.d.ts")
    assert read == {"badge.getTags", "kiosk.getTags", "kiosk.getOwner", "quota.getTags"}


def test_mistakes_that_show_at_once() -> None:
    with pytest.raises(PolicyError, match="did you mean `amount`"):
        Sandbox(filler(), policy="allow call badge.* if amont < 5")
    with pytest.raises(PolicyError, match="matches no tool"):
        Sandbox(filler(), policy="allow call badges.*")
    with pytest.raises(Error, match="'bad' must be a function"):
        Sandbox(filler() | {"bad": 5})
    for name, why in (("a b", "cannot name a tool"), ("a\0b", "NUL"), (5, "must be a str")):
        with pytest.raises(Error, match=why):
            Sandbox(filler() | {name: anything})  # type: ignore[operator]


def unreadable(when: "NoSuchType") -> None:  # type: ignore[name-defined]  # noqa: F821
    raise AssertionError("it was called")


@pytest.mark.parametrize(("bad", "why"), [(unreadable, "NoSuchType"), (Tool(unreadable, schema="{"), "input schema")])
def test_mistakes_that_show_on_first_need(bad: object, why: str) -> None:
    with pytest.raises(Error, match=why):
        Sandbox(dict(itertools.islice(filler().items(), 31)) | {"bad": bad})
    with pytest.raises(Error, match=why):
        Sandbox(filler() | {"bad": bad}, policy="allow call bad if when == 1")
    box = Sandbox(dict(itertools.islice(filler().items(), 32)) | {"bad": bad})
    for text in (
        error_of(box.run("await tools.bad({when: 1})")),
        box.run("tool bad --when 1", "sh").stderr,
        sh(box, "cat /tools/bad.d.ts"),
        box.describe(),
    ):
        assert "bad cannot be used" in text
        assert why in text
    assert sh(box, "tool --list | grep 'cannot be used'") == "bad\t(cannot be used)\n"


def test_an_interrupt_is_no_mistake_of_the_tool() -> None:
    program = """
        import signal
        from hutch import Sandbox

        signal.signal(signal.SIGINT, signal.default_int_handler)

        class Slow:
            interrupts = True

            def __call__(self):
                return 1

            @property
            def __signature__(self):
                if self.interrupts:
                    raise KeyboardInterrupt

        box = Sandbox({f"t{i}": Slow() for i in range(40)})
        for act in (lambda: Sandbox({"t": Slow()}), box.describe, lambda: box.run("tools.$search('t')")):
            try:
                act()
            except KeyboardInterrupt:
                print("interrupted")
        Slow.interrupts = False
        print(box.run("await tools.t0()").value)
    """
    assert in_new_process(program).split() == ["interrupted"] * 3 + ["1"]


def test_a_tool_keeps_its_timeout() -> None:
    async def never() -> None:
        await asyncio.Event().wait()

    assert "0.01 s" in error_of(Sandbox(filler() | {"never": Tool(never, timeout=0.01)}).run("await tools.never()"))


def test_tools_that_refer_to_their_sandbox_are_collected() -> None:
    holder: list[Sandbox] = []
    holder.append(Sandbox(filler() | {"own": functools.partial(len, holder)}))
    watcher = weakref.ref(holder[0])
    del holder
    gc.collect()
    assert watcher() is None
    assert b"Does something" in Sandbox(filler()).files.read("/tools/badge/getTags.d.ts")
