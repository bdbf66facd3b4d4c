"""hutch-mcp, as MCP clients meet it."""

import asyncio
import contextlib
import json
import re
import signal
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from environments import python_of
from hutch import Mount, Sandbox
from hutch._mcp import server as served
from hutch._mcp.sandboxes import Caller, Pool, RefusalError, Seat
from mcp_support import COMMAND, HERE, PATIENCE, ROOT, http_server, is_alive, odd_server, wait_until

pytestmark = pytest.mark.anyio

MODERN, LEGACY = "2026-07-28", "2025-11-25"
POLICY = """
allow call pay
ask call pay if amount > 5
allow call once
limit call once to 1 calls
allow call log_in
allow call private after call log_in
"""
BEARERS = ["a" * 32, "b" * 32]


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=[MODERN, LEGACY])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    policy = tmp_path_factory.mktemp("policy") / "policy.txt"
    policy.write_text(POLICY)
    return ["--policy", str(policy), *(f"--tool={name}=cat" for name in ("pay", "once", "log_in", "private"))]


@pytest.fixture(scope="module")
def url(tmp_path_factory, flags):
    with http_server(tmp_path_factory.mktemp("open"), *flags) as address:
        yield address


@pytest.fixture(scope="module")
def guarded_url(tmp_path_factory, flags):
    folder = tmp_path_factory.mktemp("guarded")
    (folder / "bearers").write_text("# one for each client\r\n" + "\r\n".join(BEARERS))
    with http_server(
        folder, *flags, "--bearer-file", folder / "bearers", "--allow-origin", "https://app.test"
    ) as address:
        yield address


@contextlib.asynccontextmanager
async def client_of(target, version=MODERN, **options):
    """`target` is a URL, a list of flags, or what the SDK takes."""
    if isinstance(target, list):
        target = StdioServerParameters(command=COMMAND, args=[str(flag) for flag in target])
    mode = "auto" if version == MODERN else "legacy"
    async with Client(target, mode=mode, read_timeout_seconds=PATIENCE, **options) as client:
        assert client.protocol_version == version
        yield client


@contextlib.asynccontextmanager
async def bearing(url, bearer):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {bearer}"}, timeout=PATIENCE) as http,
        client_of(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def run(client, code, **more):
    """The result's text, without the sandbox's id, and after a ! if it is an error."""
    result = await client.call_tool("run", {"code": code, **more})
    return "!" * result.is_error + result.content[0].text.partition("\n\nsandbox: ")[0].strip()


async def new_sandbox(client, code="1"):
    result = await client.call_tool("run", {"code": code})
    id = result.structured_content["sandbox"]
    assert f"sandbox: {id}" in result.content[0].text
    return id


class Person:
    def __init__(self, *actions):
        self.actions, self.prompts = list(actions), []

    async def __call__(self, _, prompt):
        self.prompts.append(prompt.message)
        return types.ElicitResult(action=self.actions.pop(0))


def in_process(paid):
    box = Sandbox(
        {"pay": lambda amount, memo="": paid.append(amount)}, policy="allow call pay\nask call pay if amount > 5"
    )
    return served.Runner(Seat(box), "", True).server


async def test_with_no_flags_it_is_a_scratch_sandbox(version):
    async with client_of([], version) as client:
        (tool,) = (await client.list_tools()).tools
        assert (tool.name, list(tool.input_schema["properties"])) == ("run", ["code", "lang"])
        assert tool.description == Sandbox().describe()
        assert await run(client, "const n = 21; require('fs').writeFileSync('a', 'héllo'); n") == "21"
        assert await run(client, "n * 2") == "42"
        assert await run(client, "cat a", lang="sh") == "héllo"
        assert (await run(client, f"cat {__file__}", lang="sh")).startswith("!")
        assert (await run(client, "throw new Error('no')")).startswith("!error: Error: no")
        assert '"js"' in await run(client, "1", lang="python")
        assert "no argument `language`" in await run(client, "ls", language="sh")
        assert "needs `code`" in await run(client, 5)
        with pytest.raises(MCPError, match="`run` is the only one"):
            await client.call_tool("walk", {})


async def test_the_flags_reach_the_sandbox(tmp_path):
    for name in ("in:put", "out"):
        (tmp_path / name).mkdir()
    (tmp_path / "in:put/a").write_text("given")
    policy = "allow read /in/**\nallow write /out/**\nallow env WHO\nallow call t.* if n <= $most\n"
    (tmp_path / "policy").write_text(policy, "utf-16", newline="\r\n")
    flags = ["--mount", f"{tmp_path}/in:put:/in", f"--mount={tmp_path}/out:/out:rw", "--policy", tmp_path / "policy"]
    flags += ["--env", "WHO=ann", "--tz", "Asia/Tokyo", "--cpu", "300ms", "--context", '{"most": 2.5}']
    flags += ["--tool", "t.echo=cat", "--tool", "t.text=echo 1.10", "--tool", "t.fail=echo why >&2; exit 3"]
    flags += [
        "--tool",
        "t.flood=yes",
        "--limit",
        "value_mb=64K",
        "--audit",
        tmp_path / "audit",
        "--state",
        tmp_path / "state",
    ]
    async with client_of(flags) as client:
        assert await run(client, "cp /in/a /out/b; echo $WHO $(date +%z)", lang="sh") == "ann +0900"
        assert (tmp_path / "out/b").read_text() == "given"
        assert (await run(client, "touch /in/c", lang="sh")).startswith("!")
        assert await run(client, "var kept = (await t.echo({n: 2})).n; kept") == "2"
        assert "denied" in await run(client, "await t.echo({n: 3})")
        assert await run(client, "await t.text({n: 0})") == "1.1"  # as `hutch run` has it
        assert "status 3: why" in await run(client, "await t.fail({n: 0})")
        assert "value_mb" in await run(client, "await t.flood({n: 0})")
        assert "cpu_seconds" in await run(client, "for (;;);")
    assert "t.fail" in (tmp_path / "audit").read_text()
    async with client_of(flags) as client:
        assert await run(client, "kept") == "2"


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_ask_is_the_clients_prompt(transport, version, url, flags):
    person = Person("accept", "decline", "cancel")
    code = """const all = [];
        for (const amount of [1, 6, 7, 8]) all.push(await tools.pay({amount}).then(r => r.amount, e => e.message));
        console.log(all.join('\\n'))"""
    async with client_of(url if transport == "http" else flags, version, elicitation_callback=person) as client:
        lines = (await run(client, code)).splitlines()
    assert lines[:2] == ["1", "6"]
    assert "declined" in lines[2]
    assert "dismissed" in lines[3]
    assert person.prompts == [
        f'Allow a call to pay?\n\n{{"amount":{n}}}\n\nRule: ask call pay if amount > 5' for n in (6, 7, 8)
    ]


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_client_on_the_older_sdk(transport, url, flags):
    target = [url] if transport == "http" else [COMMAND, *flags]
    printed = subprocess.check_output(
        [python_of("mcp-older"), HERE / "mcp_older_sdk.py", "client", *target], timeout=PATIENCE
    )
    assert [line.strip() for line in json.loads(printed)] == [LEGACY, "run", "21", "42", "Allow a call to pay?", "9"]


async def test_ask_is_a_denial_where_the_client_cannot_prompt(version):
    paid = []
    async with client_of(in_process(paid), version) as client:
        assert "cannot ask" in await run(client, "await pay({amount: 6})")
        assert await run(client, "await pay({amount: 5}); 1") == "1"
    assert paid == [5]


async def test_a_prompt_that_fails_is_a_denial():
    async def broken(*_):
        return types.ErrorData(code=types.INTERNAL_ERROR, message="no window")

    paid = []
    async with client_of(in_process(paid), LEGACY, elicitation_callback=broken) as client:
        assert "no answer" in await run(client, "await pay({amount: 6})")
    assert paid == []


async def test_a_script_cannot_disguise_its_prompt():
    person = Person("decline")
    async with client_of(in_process([]), elicitation_callback=person) as client:
        await run(client, r"await pay({amount: 6, memo: 'é\n\u202e\u2028\u009b'})")
    assert person.prompts[0].splitlines()[2] == r'{"amount":6,"memo":"é\n\u202e\u2028\x9b"}'


async def test_a_request_is_put_to_the_user_too(server):
    rules = f"allow fetch GET {server.url}/**\nask fetch GET {server.url}/**"
    person = Person("decline")
    async with client_of(
        served.Runner(Seat(Sandbox(policy=rules)), "", True).server, elicitation_callback=person
    ) as client:
        assert "declined" in await run(client, f"await fetch('{server.url}/a')")
    assert person.prompts[0].startswith(f'Allow this request?\n\n{{"method":"GET","url":"{server.url}/a"')


async def test_more_prompts_than_a_client_takes_in_turn():
    paid = []
    async with client_of(in_process(paid), elicitation_callback=Person(*["accept"] * 22)) as client:
        assert "Promise.all" in await run(client, "for (let i = 0; i < 12; i++) await pay({amount: 6})")
        assert await run(client, "(await Promise.all(Array.from({length: 12}, () => pay({amount: 7})))).length") == "12"
    assert paid == [6] * 10 + [7] * 12


async def send(client, code, question=None, state=None, answered=True):
    """One round of a call under the 2026 protocol."""
    answers = question and {key: types.ElicitResult(action="accept") for key in question.input_requests if answered}
    state = state or (question and question.request_state)
    return await client.session.call_tool(
        "run", {"code": code}, input_responses=answers, request_state=state, allow_input_required=True
    )


async def test_an_answer_counts_once_and_for_its_own_run():
    paid, code = [], "await pay({amount: 1}); await pay({amount: 6})"
    async with client_of(in_process(paid), elicitation_callback=Person()) as client:
        first = await send(client, code)
        assert (await send(client, code, first, state="mistaken")).is_error
        assert (await send(client, "await pay({amount: 99})", first)).is_error
        again = await send(client, code, first, answered=False)
        assert (again.input_requests.keys(), paid) == (first.input_requests.keys(), [1])
        assert not (await send(client, code, again)).is_error
        assert "approved nothing" in (await send(client, code, again)).content[0].text
    assert paid == [1, 6]


async def test_a_script_waits_for_a_prompt_but_not_for_ever(monkeypatch):
    paid, code = [], "await pay({amount: 6}); var after = 'paid'"
    async with client_of(in_process(paid), elicitation_callback=Person()) as client:
        monkeypatch.setattr(served, "_ANSWER_SECONDS", PATIENCE)
        question = await send(client, code)
        behind = asyncio.create_task(run(client, "after"))
        await asyncio.sleep(0.05)
        await send(client, code, question)
        assert "paid" in await behind

        monkeypatch.setattr(served, "_ANSWER_SECONDS", 0.05)
        dropped = await send(client, code)
        assert (
            await run(client, "7")
            == "note: an earlier run was left unfinished, and is now ended. pay was not called.\n7"
        )
        assert (await send(client, code, dropped)).is_error
    assert paid == [6]


async def test_a_run_that_was_approved_but_never_resumed_is_ended():
    paid = []
    box = Sandbox({"pay": lambda: paid.append(1)}, policy="allow call pay\nask call pay")
    box.approve(box.run("await pay()").pending[0].id)
    async with client_of(served.Runner(Seat(box), "", True).server) as client:
        assert await run(client, "7") == "note: an earlier run was left unfinished, and is now ended.\n7"
    assert paid == []


async def test_a_long_run_reports_progress_and_can_be_cancelled(version, monkeypatch):
    monkeypatch.setattr(served, "_PROGRESS_SECONDS", 0.01)
    beat = asyncio.Event()

    async def on_progress(*_):
        beat.set()

    async with client_of(in_process([]), version) as client:
        await run(client, "var kept = 3")
        code = "await new Promise(done => setTimeout(done, 500_000))"
        call = asyncio.create_task(client.call_tool("run", {"code": code}, progress_callback=on_progress))
        await asyncio.wait_for(beat.wait(), PATIENCE)
        call.cancel()
        assert await run(client, "kept") == "3"


async def test_without_a_session_an_id_names_the_sandbox(url):
    async with client_of(url) as client:
        assert "sandbox" in (await client.list_tools()).tools[0].input_schema["properties"]
        first, second = await new_sandbox(client, "var mine = 1"), await new_sandbox(client, "var mine = 2")
        assert re.fullmatch("[0-9a-f]{32}", first)
        assert [await run(client, "mine", sandbox=id) for id in (first, second)] == ["1", "2"]
        assert "not defined" in await run(client, "mine")
        assert "was not run" in await run(client, "mine", sandbox="0" * 32)


async def test_a_new_sandbox_brings_no_new_budget_and_no_old_grant(url):
    async with client_of(url) as client:
        assert await run(client, "await tools.once(); await tools.log_in(); await tools.private(); 1") == "1"
        assert "limit call once" in await run(client, "await tools.once()")
        assert "denied" in await run(client, "await tools.private()")


async def test_sessions_share_nothing(url):
    async with client_of(url, LEGACY) as one, client_of(url, LEGACY) as other:
        assert await run(one, "var mine = 1; await tools.once(); require('fs').writeFileSync('a', ''); mine") == "1"
        assert (
            await run(other, "await tools.once(); console.log(typeof mine, require('fs').existsSync('a'))")
            == "undefined false"
        )
        assert "limit call once" in await run(one, "await tools.once()")


async def test_bearer_tokens_share_nothing(guarded_url):
    async with bearing(guarded_url, BEARERS[0]) as one, bearing(guarded_url, BEARERS[1]) as other:
        id = await new_sandbox(one, "await tools.once()")
        assert "no sandbox with that id" in await run(other, "1", sandbox=id)
        assert await run(other, "await tools.once(); 1") == "1"


def post(url, method="initialize", **headers):
    params = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    headers = {"accept": "application/json, text/event-stream"} | {k.replace("_", "-"): v for k, v in headers.items()}
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params if method == "initialize" else {}}
    return httpx2.post(url, json=message, headers=headers, timeout=PATIENCE, verify=False)


def test_origin_and_host(url):
    for origin in ("http://localhost:3000", "http://127.0.0.1", "https://[::1]:8"):
        assert post(url, origin=origin).status_code == 200
    for origin in ("https://app.test", "null", "http://localhost.app.test", "http://127.0.0.1.app.test:80", ""):
        assert post(url, origin=origin).status_code == 403
        assert post(url, origin=origin, mcp_protocol_version=MODERN).status_code == 403
    assert post(url, host="app.test").status_code == 421
    assert post(url.removesuffix("mcp")).status_code == 404


def test_bearer_tokens(guarded_url):
    one, other = (f"Bearer {bearer}" for bearer in BEARERS)
    assert post(guarded_url).status_code == 401
    for wrong in (one[:-1], "Bearer", f"Basic {BEARERS[0]}"):
        assert post(guarded_url, authorization=wrong).status_code == 401
    assert post(guarded_url, authorization=one, origin="https://other.test").status_code == 403
    session = post(guarded_url, authorization=one, origin="https://app.test", host="app.test").headers["mcp-session-id"]
    assert post(guarded_url, "ping", authorization=one, mcp_session_id=session).status_code == 200
    assert post(guarded_url, "ping", authorization=other, mcp_session_id=session).status_code == 404


async def test_sandboxes_are_bounded_and_go_with_their_session(tmp_path):
    with http_server(tmp_path, "--max-sandboxes", "1") as address:
        async with client_of(address) as late:
            async with client_of(address, LEGACY) as early:
                assert await run(early, "1") == "1"
                assert "sandboxes are taken" in await run(late, "2")
            assert await run(late, "2") == "2"


def pool_of(most, idle_seconds):
    policy = "allow call once\nlimit call once to 1 calls"
    return Pool(lambda: Sandbox({"once": lambda: 1}, policy=policy), policy, most, idle_seconds)


def test_a_full_pool_takes_from_the_client_that_has_most():
    pool, modest, greedy = pool_of(3, 60), Caller(0, None), Caller(1, None)
    oldest, busy, spare = pool.seat(modest, None), pool.seat(greedy, None), pool.seat(greedy, None)
    with busy.in_use():
        newest = pool.seat(greedy, None)
    assert pool.seats(modest) + pool.seats(greedy) == [oldest, busy, newest]
    with pytest.raises(RefusalError, match="no sandbox with that id"):
        pool.seat(greedy, spare.id)


async def test_an_idle_sandbox_is_released_and_its_budget_is_not():
    pool, idle, busy = pool_of(9, 0.01), Caller(0, "one"), Caller(0, "other")
    assert pool.seat(idle, None).box.run("await once()").status == "ok"
    with pool.seat(busy, None).in_use():
        releasing = asyncio.create_task(pool.release_idle())
        await asyncio.to_thread(wait_until, lambda: not pool.seats(idle))
        releasing.cancel()
    assert pool.seats(busy)
    with pytest.raises(RefusalError, match="Your sandbox is gone"):
        pool.seat(idle, None)
    assert "limit call once" in pool.seat(idle, None).box.run("await once()").error


def test_a_pool_charges_a_call_once_and_keeps_overlays_apart(tmp_path):
    policy = "allow call pay\nlimit call pay to 10 amount\nallow read /m/**\nallow write /m/**"
    options = {"policy": policy, "mounts": {"/m": Mount(tmp_path, "overlay")}}
    pool = Pool(lambda: Sandbox({"pay": lambda amount: 1}, **options), policy, 9, 60)
    one, other = (pool.seat(Caller(0, None), None).box for _ in range(2))
    assert [box.run("await pay({amount: 5})").status for box in (one, other, other)] == ["ok", "ok", "error"]
    assert (one.run("echo a > /m/a; ls /m", "sh").stdout, other.run("ls /m", "sh").stdout) == ("a\n", "")


async def test_the_idle_flag(tmp_path):
    with http_server(tmp_path, "--idle", "50ms") as address:
        async with client_of(address) as client:
            id = await new_sandbox(client)
            for _ in range(PATIENCE):
                await asyncio.sleep(0.3)
                if await run(client, "1", sandbox=id) != "1":
                    break
            assert "released after 0.05 s" in await run(client, "1", sandbox=id)


async def test_a_config_under_a_policy(tmp_path):
    config = tmp_path / "client.json"
    itself = {"command": COMMAND, "args": ["--config", str(config)]}
    config.write_text(json.dumps({"mcpServers": {"odd": odd_server(), "down": {"command": "false"}, "hutch": itself}}))
    (tmp_path / "policy").write_text("allow call odd.typed if n < 5\nallow call odd.pid\nallow call down.get_*")
    async with client_of(["--config", config, "--policy", tmp_path / "policy"]) as client:
        description = (await client.list_tools()).tools[0].description
        assert "doubled: number" in description
        assert "doubled: number" in await run(client, description.split("`")[1].replace("words", "typed"))
        assert description.endswith("\nThe server down did not start, so its tools are absent.")
        assert await run(client, "(await tools.odd.typed({n: 4})).doubled") == "8"
        assert "denied" in await run(client, "await tools.odd.typed({n: 5})")
        assert "denied" in await run(client, "tool odd.die", lang="sh")
        pid = int(await run(client, "await tools.odd.pid()"))
    wait_until(lambda: not is_alive(pid))


@pytest.mark.parametrize("ending", ["signal", "end of input"])
def test_it_leaves_no_process_behind(tmp_path, ending):
    pids = tmp_path / "pids"
    (tmp_path / "config").write_text(json.dumps({"mcpServers": {"odd": odd_server()}}))
    flags = ["--config", tmp_path / "config", "--tool", f"wait=echo $$ $(tr -dc 0-9) > {pids}; exec sleep 600"]
    meta = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": "run", "arguments": {"code": "await tools.wait({pid: await odd.pid()})"}, "_meta": meta}
    with subprocess.Popen(
        [COMMAND, *flags], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}),
            file=process.stdin,
            flush=True,
        )
        wait_until(lambda: pids.exists() and pids.read_text())
        process.terminate() if ending == "signal" else process.stdin.close()
        assert process.wait(PATIENCE) == (128 + signal.SIGTERM if ending == "signal" else 0)
        assert "Traceback" not in process.stderr.read()
    wait_until(lambda: not any(map(is_alive, pids.read_text().split())))


def test_a_bad_policy_stops_it_at_the_start(tmp_path):
    (tmp_path / "policy").write_text("allow call nothing")
    done = subprocess.run(
        [COMMAND, "--policy", "policy"], cwd=tmp_path, input="", capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("hutch-mcp: policy: ")


def test_the_manual(tmp_path):
    """Its clients find hutch-mcp, and the reference server, on the PATH."""
    folders = [COMMAND.rpartition("/")[0], str(python_of("mcp-older").parent), "/usr/bin", "/bin"]
    examples = re.findall(r"^```python\n(.*?)^```$", (ROOT / "docs/mcp.md").read_text(), re.MULTILINE | re.DOTALL)
    assert examples
    program = [sys.executable, "-c", "\n".join(examples)]
    subprocess.run(program, cwd=tmp_path, env={"PATH": ":".join(folders)}, timeout=PATIENCE, check=True)
