"""The tools of other MCP servers, in a sandbox."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
from urllib.parse import urlsplit

import pytest

from environments import HOME, LISTS, python_of
from hutch import Error, Limits, Sandbox
from hutch._mcp import config, connection
from hutch.integrations.mcp import connect
from mcp_support import HERE, http_server, is_alive, odd_server, wait_until


def servers(**entries):
    return {"mcpServers": entries}


def value_of(box, code):
    result = box.run(code)
    assert result.status == "ok", str(result)
    return result.value


@pytest.fixture(scope="module")
def odd():
    with connect(servers(odd=odd_server())) as tools:
        yield tools


@pytest.fixture(scope="module")
def npm_programs():
    folder = HOME / "mcp-servers"
    shutil.copytree(LISTS / "mcp-servers", folder, dirs_exist_ok=True)
    subprocess.run(
        ["npm", "ci", "--silent", "--ignore-scripts", "--prefer-offline", "--no-audit"], cwd=folder, check=True
    )
    return folder / "node_modules/.bin"


def test_the_reference_servers(npm_programs, tmp_path):
    (tmp_path / "a.txt").write_text("héllo")
    entries = servers(
        files={"command": npm_programs / "mcp-server-filesystem", "args": [tmp_path]},
        everything={"command": npm_programs / "mcp-server-everything"},
        time={"command": python_of("mcp-older").with_name("mcp-server-time")},
    )
    with connect(entries, timeout=120) as tools:
        assert "everything.simulate-research-query" not in tools  # it needs MCP's tasks
        box = Sandbox(tools, policy="allow call files.read_*\nallow call everything.*\nallow call time.*")
        assert value_of(box, f"await files.read_text_file({{path: '{tmp_path}/a.txt'}})") == {"content": "héllo"}
        assert "ENOENT" in box.run(f"await files.read_text_file({{path: '{tmp_path}/b.txt'}})").error
        assert "denied" in box.run(f"await files.write_file({{path: '{tmp_path}/b.txt', content: ''}})").error
        assert value_of(box, "await everything['get-sum']({a: 1, b: 2})") == "The sum of 1 and 2 is 3."
        assert "humidity" in value_of(box, "await everything['get-structured-content']({location: 'Chicago'})")
        assert value_of(box, "await everything['get-tiny-image']()")[1]["data"].startswith(b"\x89PNG")
        shell = "tool time.convert_time --source_timezone UTC --time 12:00 --target_timezone Asia/Tokyo | jq -r .time_difference"
        assert box.run(shell, "sh").stdout == "+9.0h\n"
        assert "Invalid timezone" in box.run("await tools.time.get_current_time({timezone: 'Mars'})").error


def test_http_and_sse_servers_on_the_older_sdk():
    with subprocess.Popen(
        [python_of("mcp-older"), HERE / "mcp_older_sdk.py", "server"], stdout=subprocess.PIPE
    ) as process:
        try:
            base = f"http://127.0.0.1:{int(process.stdout.readline())}"
            with connect(servers(a={"url": f"{base}/mcp"}, b={"url": f"{base}/sse"}), timeout=120) as tools:
                code = "[await tools.a.add({a: 1, b: 2}), await tools.b.add({a: 3, b: 4})]"
                assert value_of(Sandbox(tools), code) == [{"result": 3}, {"result": 7}]
        finally:
            process.kill()


def test_an_http_server_that_goes_and_comes_back(tmp_path):
    (tmp_path / "bearers").write_text(bearer := "a" * 16)
    flags, code = ["--bearer-file", tmp_path / "bearers"], "(await tools.far.run({code: '6 * 7'})).text.slice(0, 2)"
    with http_server(tmp_path, *flags) as url:
        with pytest.raises(Error, match=r'HTTP 401; give its credentials in "headers"'):
            connect(servers(far={"url": url}))
        tools = connect(servers(far={"url": f"{url}?key=secret", "headers": {"Authorization": f"Bearer {bearer}"}}))
        box = Sandbox(tools)
        assert value_of(box, code) == "42"
    with tools:
        for error in (box.run(code).error, box.run(code).error):
            assert "far" in error
            assert "secret" not in error
        with http_server(tmp_path, *flags, port=urlsplit(url).port):
            assert value_of(box, code) == "42"


def text(content):
    return {"type": "text", "text": content}


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ({"structuredContent": {"a": 1}, "content": [text("ignored")]}, {"a": 1}),
        ({"structuredContent": {}, "content": [text("ignored")]}, {}),
        ({"content": [text(' {"id": 18446744073709551617}\n')]}, {"id": 2**64 + 1}),
        ({"content": [text("[1]"), text("two"), text("3.5"), text("null")]}, [[1], "two", 3.5, None]),
        *(({"content": [text(it)]}, it) for it in ("plain", "", "1.10", "12e4567", "007", "NaN", "{cut")),
        ({"content": []}, None),
        ({"content": [{"type": "image", "mimeType": "image/png", "data": "/wA="}]}, {"type": "image", "mimeType": "image/png", "data": b"\xff\0"}),
        ({"content": [{"type": "resource", "resource": {"uri": "a:b", "blob": "/wA="}}]}, {"type": "resource", "resource": {"uri": "a:b", "blob": b"\xff\0"}}),
    ],
)  # fmt: skip
def test_results_are_unwrapped(odd, reply, value):
    assert value_of(Sandbox(odd), f"await odd.reply({json.dumps(reply)})") == value


def test_errors_throw(odd):
    box = Sandbox(odd)
    pid = value_of(box, "await odd.pid()")
    assert "out of stock" in value_of(
        box, "await odd.reply({isError: true, content: [{type: 'text', text: 'out of stock'}]}).catch(e => e.message)"
    )
    assert "gave no reason" in box.run("await odd.reply({isError: true})").error
    assert "odd: not today" in box.run("await odd.refuse()").error
    assert box.run("await odd.reply({content: 5})").status == "error"
    assert value_of(box, "await odd.pid()") == pid


def test_arguments(odd):
    box = Sandbox(odd)
    sent = value_of(
        box, "await odd.echo({self: null, big: 2n ** 64n, bytes: new Uint8Array([255, 0]), date: new Date(0)})"
    )
    assert sent == {"self": None, "big": 2**64, "bytes": "/wA=", "date": "1970-01-01T00:00:00+00:00"}
    assert box.run("await odd.typed({n: 'one'})").calls[0].verdict == "invalid"


def test_every_page_is_read_and_every_name_made_fit(odd):
    assert len(odd) == 12  # of 14: one name is too long, and one is taken
    code = "[await odd.repo_list_issues(), await odd.a_b(), await odd.remote_ref({a: 1}), await odd.typed({n: 1})]"
    assert value_of(Sandbox(odd), code) == ["repo/list issues", "a_b", "remote_ref", {"doubled": 2}]


def test_any_event_loop_may_call(odd):
    code = "(await Promise.all([1, 2, 3].map(n => odd.echo({n})))).map(it => it.n)"
    assert [asyncio.run(Sandbox(odd).arun(code)).value for _ in range(2)] == [[1, 2, 3]] * 2


def test_a_server_that_dies_fails_that_call_alone(tmp_path, monkeypatch):
    with connect(servers(a=odd_server(), b=odd_server())) as tools:
        box = Sandbox(tools)
        before = value_of(box, "[await a.pid(), await b.pid()]")
        error, *after = value_of(
            box, f"[await a.die({{log: '{tmp_path}/log'}}).catch(e => e.message), await a.pid(), await b.pid()]"
        )
        assert "may or may not have been made" in error
        assert (after[0] != before[0], after[1]) == (True, before[1])
        assert (tmp_path / "log").read_text() == "die\n"

        monkeypatch.setattr(connection, "_TRUSTED_SECONDS", 0)
        os.kill(after[1], signal.SIGKILL)
        last = value_of(box, "await b.pid()")
    assert not is_alive(last)
    assert "has closed" in box.run("await b.pid()").error


def test_a_server_that_hangs_fails_that_call_alone():
    with connect(servers(odd=odd_server()), timeout=3) as tools:
        box, hasty = Sandbox(tools), Sandbox(tools, limits=Limits(tool_seconds=0.5))
        pid = value_of(box, "await odd.pid()")
        assert hasty.run("await odd.ignore()").calls[0].outcome == "timeout"
        assert value_of(box, "await odd.pid()") == pid
        assert hasty.run("await odd.freeze()").calls[0].outcome == "timeout"
        wait_until(lambda: not is_alive(pid))
        assert value_of(box, "await odd.pid()") != pid


def test_servers_that_do_not_start():
    with pytest.raises(Error, match=r"the server mute could not be started: it did not answer within 0\.1 s"):
        connect(servers(mute=odd_server("mute")), timeout=0.1)
    entries = servers(
        early=odd_server("early"),
        endless=odd_server("endless"),
        exits={"command": "false"},
        absent={"command": "no such"},
    )
    with connect(entries, skip_failed=True) as tools:
        assert "early.pid" in tools
        assert {name: reason.partition("started: ")[2] for name, reason in tools.failed.items()} == {
            "endless": "its list of tools never ends",
            "exits": "it closed the connection, or exited",
            "absent": 'no such: No such file or directory; "command" is the program alone, and its words go in "args"',
        }


def test_what_an_entry_hands_in(monkeypatch):
    monkeypatch.setenv("KEY", "k")
    env = {"A": "${KEY}-${env:KEY}-${UNSET:-d}", "B": 8080, "C": True}
    entries = {
        "my.server": odd_server(env=env, includeTools=["getenv", "die"], disabledTools=["die"]),
        "off": {"command": "false", "disabled": True},
    }
    with connect(servers(**entries)) as tools:
        assert list(tools) == ["my_server.getenv"]
        code = "Promise.all(['A', 'B', 'C', 'KEY'].map(name => my_server.getenv({name})))"
        assert value_of(Sandbox(tools), code) == ["k-k-d", "8080", "true", None]


ENTRY = '{"é": {"command": "x", "args": ["http://a.test/*b*/", ",]"]}}'


@pytest.mark.parametrize(
    "saved",
    [
        *(f'{{"mcpServers":\r\n{ENTRY}}}'.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be")),
        f'// mine\n{{"inputs": [], /* "a" */ "servers": {ENTRY}, // last\n}}'.encode(),
        f'{{"mcp": {{"servers": {ENTRY}}}}}'.encode(),
        ENTRY.encode(),
    ],
)  # fmt: skip
def test_files_as_people_save_them(tmp_path, saved):
    (tmp_path / "config").write_bytes(saved)
    ((name, entry),) = config.read(tmp_path / "config").items()
    assert (name, entry.target, entry.args) == ("é", "x", ["http://a.test/*b*/", ",]"])


@pytest.mark.parametrize(
    ("saved", "complaint"),
    [
        (b'/* a\n*/ {"mcpServers": {"a" {}}}', "config:2:24: this is not valid JSON"),
        (b'{\n"\xe9": 1}', "config:2: .* Save the file as UTF-8"),
        (b"", "not valid JSON"),
        (b'{"mcpservers": {"a": {}}}', "no servers in it"),
        (b'{"mcpServers": {"a": {"command": "x"}, "a": {"command": "y"}}}', '"a" is repeated'),
        (
            b'{"mcpServers": {"a b": {"command": "x"}, "a_b": {"command": "y"}}}',
            'two servers would have the name "a_b"',
        ),
        (b'{"mcpServers": {"a": {}}}', 'the server "a": it needs a "command" or a "url"'),
        (b'{"a": {"command": "x", "args": "-y z"}}', '"args" must be a list'),
        (b'{"a": {"command": "x", "disabled": "true"}}', "true or false"),
        (b'{"a": {"command": "x", "env": {"K": "${input:key}"}}}', "is not a variable that is set"),
        (b'{"a": {"command": "x", "envFile": ".env"}}', '"envFile" is not read'),
        (b'{"a": {"command": "x", "type": "ws"}}', '"type" must be'),
        (b'{"a": {"url": "http://127.0.0.1:1", "headers": {"Key": "a\\u00a0b"}}}', '"Key" has a character that is not'),
        (b'{"a": {"url": "localhost:1"}}', "starts with http://"),
    ],
)
def test_mistakes_in_a_file(tmp_path, saved, complaint):
    (tmp_path / "config").write_bytes(saved)
    with pytest.raises(Error, match=complaint):
        connect(tmp_path / "config")


def test_a_file_that_leads_back_to_itself(tmp_path, monkeypatch):
    (tmp_path / "config").write_text('{"wrapped": {"command": "./start-hutch.sh"}}')
    for name, value in config.read(tmp_path / "config")["wrapped"].env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(Error, match="reads this same file"):
        config.read(tmp_path / "config")
