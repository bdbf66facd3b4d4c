"""The seeds and the dictionary of each fuzz target. Most come from the cases, the vectors, the manual and the source."""

import gzip
import io
import json
import re
import shlex
import sys
import tarfile
import zipfile
from functools import cache
from itertools import cycle
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(HERE.parent))

import run_cases  # noqa: E402

BREAK = b"\n%%\n"
LONGEST = 4096
TEXT = "id,name,qty\n1,Ann Lee,10\n2,  bob\t-2.5e1\n\nfoo bar foo é€\n3,Ann Lee,10\nlast"
C_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*)"')
ODD = ["\n%%\n", "é", "€", "😀", "\xff", "2147483647", "2147483648", "4294967296", "9223372036854775807", "1e308", "-1"]

# The source whose short strings are each target's keywords.
SOURCES = {
    "policy": "src/core/policy/parse_*.c src/core/policy/scanner.c tests/unit/policy_fixture.h",
    "token": "src/core/policy/token.c src/core/policy/parse_rule.c",
    "save": "src/core/files/imports.c tests/fuzz/core/requests.c",
    "requests": "src/core/imports.c src/core/files/imports.c src/core/net/request.c tests/fuzz/core/requests.c",
    "url": "src/core/net/*.c src/core/policy/url_pattern.c",
    "path": "tests/unit/policy_glob.c",
    "schema": "src/core/tools/compile.c src/core/tools/typescript.c src/core/base/json.h",
    "shell": "guest/shell/*.c guest/shell/builtins/*.c",
    "awk": "guest/commands/awk/*.c",
    "sed": "guest/commands/sed/*.c guest/regex/*.c",
    "regex": "guest/regex/*.c",
    "tar": "guest/commands/archives/tar_format.c",
    "date": "guest/commands/lib/date_*.c guest/js/date/parse.c",
    "commands": "guest/commands/*/*.c",
}
REGEX_WORDS = (
    r"\( \) \{1,2\} {2,} \| \1 \2 \b \B \< \> \w \W \s \` \' [[:alpha:]] [^a] [[=a=]] [[.-.]] .* ()* *(a|b) !(a)"
)
# What the source does not spell out.
WORDS = {
    "policy": '[*] $most $user.domain /** "*" https://*. {"amount":5} "2025-01-31" "2024-02-29T09:30:15.250+05:30"',
    "requests": '\'/tmp/d \'/tmp/d/keys/k /.. \'@fetch /go/ /over/e/k /over/d /ro/d /alias /up \\u0000 {"$hutch:bytes":"AA=="} {"$hutch:decimal":"1.5"}',
    "url": "%2e %2f %5c %00 /../ // [::ffff:1.2.3.4] :80 ; *. ** ? # @ xn--",
    "path": r"/** /../ /./ // [!a-z] [a] \* /workspace /tmp /dev",
    "schema": '{"$ref":"#"} #/$defs/a {"$hutch:bytes":"AA=="} {"$hutch:date":"2024-01-01T00:00:00.000Z"} 1e-400',
    "shell": "${x:-y} ${x//a/b} ${x:1:2} ${!x} ${x@Q} ${a[@]} ${#a[*]} $(( )) $( <( <<E <<< {1..3} $'\\x41' ;;& 2>&1 @(a|b)",
    "awk": "$NF $0 a[1][2] %*.*d %c /a/ |& \\\\& ++ ^= **",
    "sed": rf"s/a/b/g y/a/b/ 1~2 0,/a/ ,+1 $! :a ba ta \U \L \E & {REGEX_WORDS}",
    "regex": REGEX_WORDS,
    "tar": "../ ./ / 00000001000 ustar",
    "date": '%-d %_5H %^a %::z %3N %G %V %s %Ey @ T Z +05:30 TZ="UTC" EST5EDT ,M3.2.0/2 ,J60 <+03>-3',
}


def sections(*parts):
    return BREAK.join(part if isinstance(part, bytes) else part.encode() for part in parts)


def files(patterns):
    return [path for pattern in patterns.split() for path in sorted(ROOT.glob(pattern))]


def c_strings(patterns):
    """The string literals in those files, with adjacent ones joined."""
    for path in files(patterns):
        source = re.sub(r"^#include.*|'\\?\"'", "", path.read_text(), flags=re.MULTILINE)
        for literal in C_STRING.findall(re.sub(r'(?<!\\)"\s+"', "", source)):
            yield re.sub(r'\\(["\\n])', lambda escape: escape[1].replace("n", "\n"), literal)


def words(target):
    found = {word for text in c_strings(SOURCES[target]) if len(text) < 24 for word in text.split() if "%" not in word}
    if target == "commands":
        found |= {f"\n%%\n--{word}" for word in found if re.fullmatch("[a-z-]{4,}", word)}
    return sorted(word.encode() for word in {*found, *ODD, *WORDS.get(target, "").split()})


@cache
def shell_cases():
    paths = files("tests/cases/*/*.sh.test tests/cases/samples/shell.jsonl")
    return [case for path in paths for case in run_cases.load(path)]


@cache
def commands():
    """The words of each simple command in the cases, more or less."""
    found = []
    for case in shell_cases():
        lexer = shlex.shlex(case.script, posix=True, punctuation_chars="();<>|&\n")
        lexer.whitespace, lexer.whitespace_split = " \t", True
        found.append([])
        try:
            for word in lexer:
                if word and not word.strip("();<>|&\n"):
                    found.append([])
                else:
                    found[-1].append(word)
        except ValueError:
            continue
    return [command for command in found if command]


def arguments_of(name):
    """With the file `in` for each that the case made."""
    for first, *rest in commands():
        if first == name:
            yield ["in" if re.fullmatch(r"[a-z]\d?|\w+\.(txt|csv|log|json|zip|gz)", word) else word for word in rest]


def shell():
    for case in shell_cases():
        if not re.search(r"\b(node|jq)\b", case.script):
            yield sections(case.script, *[case.stdin][: len(case.stdin)])
    # These show that the limits hold.
    yield from (b"while :; do :; done", b"x=a; while :; do x=$x$x; done", b"f() { f | f & }; f", b"yes > f; sleep 9999")
    yield b"bc <<< 9^999999"
    yield sections("read -r a b; mapfile -t c; echo $a", "a 'b' $c \\ \t~é\n#")


def awk():
    return (sections(*arguments, TEXT) for arguments in arguments_of("awk"))


def sed():
    return (sections(*arguments, TEXT) for arguments in arguments_of("sed"))


def other_commands():
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(zipfile.ZipInfo("d/stored"), TEXT)
        archive.writestr(zipfile.ZipInfo("packed"), TEXT, zipfile.ZIP_DEFLATED)
    inputs = {
        "unzip": zipped.getvalue(),
        "gunzip": gzip.compress(TEXT.encode(), mtime=0),
        "bc": "scale=5; define f(x) { if (x<2) return 1; return x*f(x-1) }\nf(9)/7; sqrt(2)^3; obase=16; a[1]=255; a[1]\n",
        "patch": "--- /dev/null\n+++ b\n@@ -0,0 +1,2 @@\n+a\n+b\n--- b\n+++ b\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
        "*** b\n--- b\n***************\n*** 1 ****\n! a\n--- 1 ----\n! d\n",
        "jq": '{"a":[1,2.5,"x\\u00e9",null],"b":{"c":true}}\n',
    }
    source = "".join(path.read_text() for path in files("guest/commands/*/*.c"))
    for name in sorted(set(re.findall(r'^const command \w+ = [^"]*"([^"]+)"', source, re.MULTILINE)) - {"awk", "sed"}):
        uses = [[], ["in"], *arguments_of(name)][: 6 if name == "jq" else 30]
        yield from (sections(name, *arguments, inputs.get(name, TEXT)) for arguments in uses)


def regex():
    for name, basic in (("grep", "g"), ("sed", "s")):
        for arguments in arguments_of(name):
            flags = basic + "".join(word for word in arguments if word.startswith("-"))
            pattern = next((word for word in arguments if not word.startswith("-")), "")
            yield sections(flags, pattern.split("/")[1] if pattern.startswith("s/") else pattern, TEXT)
    yield sections("Ea", r"(fo+|ba[rz]){1,3}\y.$", TEXT)


def tar():
    for form in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT):
        for members in (
            [("d", tarfile.DIRTYPE, ""), ("d/f", tarfile.REGTYPE, ""), ("h", tarfile.LNKTYPE, "d/f")],
            [("s", tarfile.SYMTYPE, "d"), ("d", tarfile.SYMTYPE, ".."), ("s/in", tarfile.REGTYPE, "")],
            [("long/" * 25 + "é", tarfile.REGTYPE, ""), ("../p", tarfile.FIFOTYPE, "")],
        ):
            parts = []
            for name, kind, link in members:
                member = tarfile.TarInfo(name)
                member.type, member.linkname, member.mtime, member.size = kind, link, 1.5, 3 * (kind == tarfile.REGTYPE)
                blocks = re.findall(b"(?s).{512}", member.tobuf(form)) + [b"abc"] * bool(member.size)
                parts += [b"H" * (block[257:262] == b"ustar") + block.rstrip(b"\0") for block in blocks]
            yield sections(*parts, "", "", "")
    yield gzip.compress(tarfile.TarInfo("f").tobuf() + bytes(1024), mtime=0)


def date():
    texts = [
        text for path in files("tests/cases/date/*") for text in re.findall(r"""['"]([^'"\n]+)['"]""", path.read_text())
    ]
    formats = [text[1:] for text in texts if text.startswith("+%")]
    zones = ["", "Europe/Paris", "", "EST5EDT,M3.2.0,M11.1.0", "Australia/Lord_Howe"]
    return map(sections, texts, cycle(zones), cycle(formats))


def policy():
    texts = [*c_strings("tests/unit/policy_*.c"), *(ROOT / "docs/policy.md").read_text().splitlines()]
    arguments = (
        '{"amount":5,"currency":"usd","charge":"c","to":"a@example.com","x":[1,"a"],"customer":{"country":"DE"}}'
    )
    for text in texts:
        if re.match(r"(allow|deny|ask|limit) ", text):
            yield sections(text, arguments, "/data/a/b.csv", "https://api.example.com/v1/a")
    yield sections("allow call t if a in $b", '{"a":1}', "/a", "http://a.b/", '{"b":[1,"x"]}')


def token():
    vectors = json.loads((ROOT / "tests/vectors/tokens.json").read_text())
    for vector in (vector for group in vectors.values() if isinstance(group, list) for vector in group):
        yield vector["token"].encode()
        if "blocks" in vector:
            yield sections(*map(json.dumps, vector["blocks"]))


def requests():
    return (script.encode() for script in (HERE / "core/requests.txt").read_text().split("\n\n"))


def save():
    yield from (path.read_bytes() for path in files("tests/vectors/saves/*"))
    yield from (sections(kind, script) for kind in ("save", "state") for script in requests())


def url():
    request = {"method": "post", "url": "https://a.example.com/a?b", "headers": {"A": "b"}, "body": "c"}
    request = json.dumps({**request, "redirect": "follow", "decompress": True, "heads": ""})
    texts = list(c_strings("tests/unit/url.c"))
    for text, reference in zip(texts, reversed(texts), strict=True):
        yield sections(text, reference, "https://*.example.com/**", text)
    for headers, body in (
        ("Location: ../b\r\n", b"x"),
        ("Content-Encoding: gzip", gzip.compress(b"0123456789ab", mtime=0)),
    ):
        yield sections(
            "https://a.example.com/a/b", "c", "https://*", "https://a.example.com/a/*", request, headers, body
        )


def path():
    texts = list(c_strings("tests/unit/policy_glob.c"))
    return map(sections, texts, texts[1:], cycle(["b", "a/b.csv"]), cycle(["/tmp", "/a/b", "a/../c"]))


def schema():
    texts = [text for text in c_strings("tests/unit/schema.c tests/unit/describe.c") if text.startswith("{")]
    texts = [text.replace("'", '"') for text in texts]
    for i, text in enumerate(texts):
        yield from (sections(text, arguments, "12.5e-1", "-0.25") for arguments in texts[i + 1 : i + 3])


def seeds(target):
    make = other_commands if target == "commands" else globals()[target]
    return sorted({seed for seed in make() if len(seed) <= LONGEST or target == "save"})
