"""curl. But for the status line, the space between cookies and its refusals, it sends and prints what curl 7.88 does."""

import email.parser
from typing import Any

import pytest

from network_support import Server, in_python

FORM = "application/x-www-form-urlencoded"
OK = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 5\r\n\r\n"
MOVED = "HTTP/1.1 302 Found\r\nLocation: /\r\nContent-Length: 5\r\n\r\n"


def shell(server: Server, script: str, **limits: Any) -> Any:
    return in_python(server.rule, f"U={server.url}; printf 'a b\\nc\\n' > f.txt; {script}", "sh", **limits)


@pytest.mark.parametrize(
    ("flags", "method", "target", "body", "headers"),
    [
        ("$U", "GET", "/", b"", {"accept": "*/*", "accept-encoding": None}),
        ("${U#http://}/x", "GET", "/x", b"", {}),
        ("-d a=1 -d @f.txt --data-raw @x $U", "POST", "/", b"a=1&a bc&@x", {"content-type": FORM}),
        ("--data-binary @- $U < f.txt", "POST", "/", b"a b\nc\n", {}),
        ("--data-urlencode 'q=a b&é' --data-urlencode f@f.txt $U", "POST", "/", b"q=a+b%26%C3%A9&f=a+b%0Ac%0A", {}),
        ("""--json '{"a":' --json '1}' $U""", "POST", "/", b'{"a":1}', {"accept": "application/json"}),
        ("-XPATCH -H 'content-type: a/b' -d '' $U", "PATCH", "/", b"", {"content-type": "a/b"}),
        ("-G -d a=1 --data-urlencode 'b=x y' \"$U/s?z\"", "GET", "/s?z&a=1&b=x+y", b"", {"content-type": None}),
        ("-T f.txt $U/up/", "PUT", "/up/f.txt", b"a b\nc\n", {"content-type": None}),
        (
            "-u me:pw -A bot -b a=1 -b b=2 $U",
            "GET",
            "/",
            b"",
            {"authorization": "Basic bWU6cHc=", "cookie": "a=1; b=2"},
        ),
        ("http://me:p%77@${U#http://}", "GET", "/", b"", {"authorization": "Basic bWU6cHc="}),
        ("-H 'Accept:' -H 'X-E;' -r 1-2 --url $U", "GET", "/", b"", {"accept": None, "x-e": "", "range": "bytes=1-2"}),
        ('-g "$U/?a[1-2]"', "GET", "/?a[1-2]", b"", {}),
    ],
)
def test_what_is_sent(server: Server, flags: str, method: str, target: str, body: bytes, headers: Any) -> None:
    result = shell(server, f"curl {flags}")
    assert (result.stdout, result.stderr) == ("hello", "")
    (seen,) = server.seen
    assert (seen.method, seen.target, seen.body) == (method, target, body)
    assert {name: seen.headers.get(name) for name in headers} == headers


def test_a_form(server: Server) -> None:
    shell(server, "curl -F a=1 -F b=@f.txt -F 'c=<f.txt' -F 'd=@f.txt;type=a/b;filename=n' --form-string 'e=@;x' $U")
    (seen,) = server.seen
    form: Any = email.parser.BytesParser().parsebytes(
        f"content-type: {seen.headers['content-type']}\r\n\r\n".encode() + seen.body
    )
    parts = [(part.get_filename(), part["content-type"], part.get_payload()) for part in form.get_payload()]
    text = "a b\nc\n"
    assert parts == [
        (None, None, "1"),
        ("f.txt", "text/plain", text),
        (None, None, text),
        ("n", "a/b", text),
        (None, None, "@;x"),
    ]


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("curl -i $U", OK + "hello"),
        ("curl -I $U", OK),
        ('curl "$U/go?to=/"', "moved"),
        ('curl -iL "$U/go?to=/"', MOVED + OK + "hello"),
        ("curl -o out -D heads $U; cat heads out", OK + "hello"),
        ("curl -O --create-dirs --output-dir d/e $U/x/name.txt?q; cat d/e/name.txt", "hello"),
        ("curl -o a $U $U/status?is=404; cat a", "sorryhello"),
        (r"curl -so /dev/null -w '%{http_code} %{size_download} %{content_type} 5%%\n' $U", "200 5 text/plain 5%\n"),
        ("""curl -sLo /dev/null -w '%{num_redirects} %header{content-length}' "$U/go?to=/" """, "1 5"),
        ("""[ "$(curl -so /dev/null -w '%{redirect_url}' "$U/go?to=x")" = $U/x ] && echo same""", "same\n"),
        ('curl --compressed "$U/packed?as=gzip&size=3"; curl "$U/packed?as=gzip&size=2" | gunzip', "aaaaa"),
        ("head -c 99999 /dev/urandom > r; curl --data-binary @r $U/mirror | cmp - r && echo same", "same\n"),
        ("curl -fs --retry 3 --retry-delay 0.01 $U/flaky", "at last"),
        ("for i in 1 2 3; do curl $U/meet & done; wait", "metmetmet"),
    ],
)
def test_what_is_printed(server: Server, script: str, printed: str) -> None:
    result = shell(server, script)
    assert (result.stdout, result.stderr, result.exit_code) == (printed, "", 0)


@pytest.mark.parametrize(
    ("flags", "exit_code", "printed", "words"),
    [
        ("-f $U/status?is=404", 22, "", "curl: (22) The requested URL returned error: 404"),
        ("--fail-with-body $U/status?is=500", 22, "sorry", "error: 500"),
        ("-sS -m 0.05 -w '%{http_code}' $U/hang", 28, "000", "timed out"),
        ("-L --max-redirs 2 $U/go", 47, "", "(2)"),
        ("$U/endless", 63, "", "value_mb"),
        ("$U/short", 56, "", "missing"),
        ("-o no/folder $U", 23, "", "No such file"),
        ("-d @absent $U", 26, "", "absent"),
        ("file:///workspace/f.txt", 1, "", "http://"),
        ("$U/a/%2e%2e/b", 3, "", "segment"),
        ("-H $'X: a\\r\\nY: b' $U", 2, "", "line break"),
        ("-X 'GET /x' $U", 2, "", "method"),
        ("--proxy $U $U", 2, "", "--proxy"),
        ("-w '%{time_connect}' $U", 2, "", "time_connect"),
        ("$U/[1-3]", 2, "", "-g"),
        ("", 2, "", "no URL"),
    ],
)
def test_failures(server: Server, flags: str, exit_code: int, printed: str, words: str) -> None:
    result = shell(server, f"curl {flags}", value_mb=1)
    assert (result.exit_code, result.stdout) == (exit_code, printed)
    assert words in result.stderr
    assert exit_code > 3 or not server.seen


def test_a_silent_denial_still_reaches_the_model(server: Server) -> None:
    rule = f"deny fetch POST {server.url}/**"
    result = in_python(server.rule + rule, f"curl -s --retry 2 --retry-all-errors -d x {server.url}", "sh")
    assert (result.exit_code, result.stderr, len(result.calls), server.seen) == (7, "", 1, [])
    assert rule in result.notes[0]
