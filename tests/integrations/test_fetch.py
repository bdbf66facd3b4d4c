"""fetch, through both hosts."""

import socket
import ssl
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from network_support import PATIENCE, Host, Server, failure_of, value_of

KEY = "sk-0123456789abcdef"


def test_a_get(host: Host, server: Server) -> None:
    result = host(
        server.rule,
        f"const r = await fetch('{server.url.upper()}/a b?q=é#part');"
        "[r.status, r.statusText, r.ok, r.url, r.redirected, r.headers.get('content-type'), await r.text()]",
    )
    url = f"{server.url}/a%20b?q=%C3%A9"
    assert value_of(result) == [200, "OK", True, url, False, "text/plain", "hello"]
    (seen,) = server.seen
    assert (seen.target, seen.headers["host"]) == ("/a%20b?q=%C3%A9", f"127.0.0.1:{server.port}")
    (entry,) = result.calls
    assert [entry[key] for key in ("kind", "method", "url", "verdict", "rule", "status", "outcome")] == [
        *("fetch", "GET", url, "allow", server.rule.strip(), 200, "ok")
    ]


def test_bodies_and_headers_arrive_whole(host: Host, server: Server) -> None:
    code = f"""
        const sent = Uint8Array.from({{length: 300000}}, (_, i) => i * 7);
        const r = await fetch('{server.url}/mirror', {{method: 'PUT', body: sent, headers: {{'X-A': 'é', 'X-B': ''}}}});
        await fetch('{server.url}/', {{method: 'POST'}});
        await fetch('{server.url}/', {{method: 'DELETE', body: new URLSearchParams({{a: 'b c'}})}});
        Buffer.from(await r.arrayBuffer()).equals(sent)"""
    assert value_of(host(server.rule, code)) is True
    put, post, delete = server.seen
    assert (put.method, put.headers["x-a"], put.headers["x-b"]) == ("PUT", "é", "")
    assert "content-type" not in put.headers
    assert (post.method, post.headers["content-length"]) == ("POST", "0")
    assert (delete.method, delete.body) == ("DELETE", b"a=b+c")


def test_the_ways_a_response_is_framed(host: Host, server: Server) -> None:
    code = f"""
        const get = (path, init) => fetch('{server.url}' + path, init);
        const text = (path, init) => get(path, init).then((r) => r.text(), (e) => e.code);
        const r = await get('/cookies');
        [await Promise.all(['/chunked', '/hints', '/short', '/chunked-short', '/nonsense', '/status?is=204']
            .map((path) => text(path))), await text('/', {{method: 'HEAD'}}), (await get('/status?is=404')).ok,
         r.statusText, r.headers.getSetCookie(), r.headers.get('x-name'), await r.text()]"""
    texts = ["abc", "abc", "ECONNRESET", "ECONNRESET", "ECONNRESET", ""]
    assert value_of(host(server.rule, code)) == [texts, "", False, "Fine", ["a=1", "b=2"], "café", "abc"]


def test_requests_overlap(host: Host, server: Server) -> None:
    code = f"await Promise.all([1, 2, 3].map(() => fetch('{server.url}/meet').then((r) => r.text())))"
    assert value_of(host(server.rule, code)) == ["met"] * 3


def test_a_denial_names_the_rule(host: Host, server: Server) -> None:
    rule = f"deny fetch {server.url}/admin/**"
    for path in ("/admin/x", "/%61dmin/x", "//admin/x", "/admin%2Fx"):
        code, message = value_of(host(server.rule + rule, failure_of(f"fetch('{server.url}{path}')")))
        assert code == "DENIED"
        assert rule in message
    assert not server.seen


@pytest.mark.parametrize(
    ("path", "headers", "words"),
    [
        ("/v1/..%2fadmin", "{}", "segment"),
        ("/v1/x%5c%2e%2e%5cadmin", "{}", "segment"),
        ("/", "{Host: 'other.test'}", "host may not be set"),
        ("/", "{'X-HTTP-Method-Override': 'DELETE'}", "may not be set"),
        ("/", "{'Transfer-Encoding': 'chunked'}", "may not be set"),
    ],
)
def test_what_is_not_sent(host: Host, server: Server, path: str, headers: str, words: str) -> None:
    result = host(server.rule, failure_of(f"fetch('{server.url}{path}', {{headers: {headers}}})"))
    assert words in value_of(result)[1]
    assert result.calls[0]["verdict"] == "invalid"
    assert not server.seen


def test_a_wildcard_does_not_reach_loopback(host: Host, server: Server) -> None:
    for name in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]"):
        result = host("allow fetch http://*:*/**", failure_of(f"fetch('http://{name}:{server.port}/')"))
        assert value_of(result)[0] == "DENIED"
        assert result.calls[0]["verdict"] == "deny"
    assert not server.seen


def test_proxy_variables_are_ignored(
    host: Host, server: Server, other: Server, monkeypatch: pytest.MonkeyPatch
) -> None:
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, other.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert value_of(host(server.rule, f"(await fetch('{server.url}/')).status")) == 200
    assert (len(server.seen), other.seen) == (1, [])


@pytest.mark.parametrize(("status", "method", "body"), [(302, "GET", b""), (303, "GET", b""), (307, "POST", b"x")])
def test_a_redirect_is_another_request(host: Host, server: Server, status: int, method: str, body: bytes) -> None:
    call = f"fetch('{server.url}/go?status={status}&to=a/../there', {{method: 'POST', body: 'x'}})"
    result = host(server.rule, f"const r = await {call}; [r.url, r.redirected, await r.text()]")
    assert value_of(result) == [f"{server.url}/there", True, "hello"]
    assert (server.seen[1].method, server.seen[1].body) == (method, body)
    assert [entry["status"] for entry in result.calls] == [status, 200]


def test_each_redirect_is_checked(host: Host, server: Server, other: Server) -> None:
    code, message = value_of(host(server.rule, failure_of(f"fetch('{server.url}/go?to={other.url}/')")))
    assert code == "DENIED"
    assert "redirect" in message
    for target in ("file:///x", f"http://user@127.0.0.1:{other.port}/", quote("/a/%2e%2e/b")):
        assert (
            value_of(host(server.rule + other.rule, failure_of(f"fetch('{server.url}/go?to={target}')")))[0] == "EINVAL"
        )
    assert not other.seen


def test_redirects_that_are_not_followed(host: Host, server: Server) -> None:
    go = f"'{server.url}/go'"
    assert value_of(host(server.rule, f"(await fetch({go}, {{redirect: 'manual'}})).headers.get('location')")) == "/go"
    assert value_of(host(server.rule, failure_of(f"fetch({go}, {{redirect: 'error'}})")))[0] == "ELOOP"
    assert value_of(host(server.rule, failure_of(f"fetch({go})")))[0] == "ELOOP"
    assert len(server.seen) == 2 + 21
    assert host(server.rule, f"await fetch({go})", calls=5).status == "limit"


def test_a_secret_goes_only_where_its_pattern_says(host: Host, server: Server, other: Server) -> None:
    back = quote(f"{other.url}/go?to={server.url}/v1/back")
    code = f"""
        const r = await fetch('{server.url}/v1/headers', {{headers: {{authorization: 'mine'}}}});
        await fetch('{server.url}/v2');
        await fetch('{server.url}/go?to={back}', {{headers: {{cookie: 'a=1'}}}});
        [(await r.json()).authorization, r.headers.get('x-echo')]"""
    result = host(server.rule + other.rule, code, secret=(f"{server.url}/v1/**", "Authorization", f"Bearer {KEY}"))
    assert value_of(result) == ["*" * len(f"Bearer {KEY}"), "*" * len(KEY)]
    assert [seen.headers.get("authorization") for seen in server.seen] == [f"Bearer {KEY}", None, None, None]
    assert "cookie" not in other.seen[0].headers
    assert KEY not in repr(result.calls)


def test_a_secret_does_not_follow_a_redirect_elsewhere(host: Host, server: Server, other: Server) -> None:
    code = f"(await fetch('{server.url}/go?to={other.url}/')).status"
    assert value_of(host(server.rule + other.rule, code, secret=(f"{server.url}/**", "X-Key", KEY))) == 200
    assert (server.seen[0].headers["x-key"], other.seen[0].headers.get("x-key")) == (KEY, None)


def test_the_size_cap_holds_after_unpacking(host: Host, server: Server) -> None:
    paths = [
        "as=gzip&size=900000",
        "as=deflate&size=5",
        "as=gzip&size=2000000",
        "as=gzip&size=9&cut=15",
        "as=br&size=1",
    ]
    paths = [f"/packed?{query}" for query in paths] + ["/endless"]
    size = f"fetch('{server.url}' + path).then(async (r) => (await r.text()).length, (e) => e.code)"
    sizes = value_of(host(server.rule, f"await Promise.all({paths}.map((path) => {size}))", value_mb=1))
    assert sizes == [900000, 5, "EFBIG", "EBADMSG", "EBADMSG", "EFBIG"]


def test_a_timeout_hangs_up(host: Host, server: Server) -> None:
    assert value_of(host(server.rule, failure_of(f"fetch('{server.url}/hang')"), tool_seconds=1))[0] == "ETIMEDOUT"
    assert server.hung_up.wait(PATIENCE)


def test_an_abort_does_not_keep_the_run_waiting(host: Host, server: Server) -> None:
    result = host(
        server.rule, f"await fetch('{server.url}/hang', {{signal: AbortSignal.timeout(50)}}).catch((e) => e.name)"
    )
    assert value_of(result) == "TimeoutError"
    assert result.calls[0]["outcome"] == "abandoned"


def test_an_abort_leaves_later_requests_alone(host: Host, server: Server) -> None:
    code = f"""
        const stop = new AbortController(), first = fetch('{server.url}/meet', {{signal: stop.signal}}).catch((e) => e);
        await fetch('{server.url}/');
        stop.abort('enough');
        const met = await Promise.all([1, 2].map(() => fetch('{server.url}/meet').then((r) => r.text())));
        [await first, met, await (await fetch('{server.url}/')).text()]"""
    assert value_of(host(server.rule, code)) == ["enough", ["met", "met"], "hello"]


def test_a_refused_connection(host: Host) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        assert value_of(host(f"allow fetch GET {url}", failure_of(f"fetch('{url}')")))[0] == "ECONNREFUSED"


def test_certificates_are_checked(host: Host, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", str(key), "-out", str(certificate)]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Server(tls) as server:
        code = f"await fetch('{server.url}/').then((r) => r.text(), (e) => e.code)"
        assert value_of(host(server.rule, code)) == "ECERT"
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert value_of(host(server.rule, code)) == "hello"
