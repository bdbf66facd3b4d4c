"""Children, and the rules that reach beyond calls."""

import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from hutch import Error, Mount, PolicyError, Sandbox, replay, tokens
from support import error_of, value_of


def pay(amount: int) -> int:
    return amount


TOOLS = {"pay": pay, "send": lambda: "sent", "export": lambda: "rows"}


def pays(box: Sandbox, amount: int) -> bool:
    return box.run(f"await tools.pay({{amount: {amount}}})").status == "ok"


def test_a_child_has_no_more_than_its_parent() -> None:
    parent = Sandbox(TOOLS, policy="allow call pay if amount <= $most", context={"most": 10})
    child = parent.child("allow call *\ndeny call pay if amount < 5")
    assert [pays(child, amount) for amount in (4, 5, 11)] == [False, True, False]
    assert pays(parent, 4)
    assert "denied" in error_of(child.run("await tools.send()"))
    assert "send(" not in child.describe()
    assert "allow call pay if amount <= $most\n# A sub-agent's policy\nallow call *" in child.describe()


def test_a_policy_with_no_allow_only_restricts() -> None:
    for parent in (Sandbox(TOOLS), Sandbox(TOOLS, policy="allow call *")):
        child = parent.child("deny call send")
        assert pays(child, 1)
        assert child.run("await tools.send()").status == "error"
        assert not pays(parent.child("allow call send"), 1)


def test_budgets_flow_up_and_not_down() -> None:
    parent = Sandbox(TOOLS, policy="allow call pay\nlimit call pay to 100 amount")
    assert pays(parent, 30)
    child, sibling = parent.child("limit call pay to 40 amount"), parent.child("limit call pay to 40 amount")
    assert (pays(child, 41), pays(child, 40), pays(child, 1)) == (False, True, False)
    assert (pays(sibling, 31), pays(sibling, 30), pays(parent, 1)) == (False, True, False)


def test_forks_and_grandchildren_keep_every_layer_when_their_elders_close() -> None:
    parent = Sandbox(TOOLS, policy="allow call *\ndeny call send after call export\ndeny call pay if amount > 9")
    child = parent.child("limit call pay to 2 calls")
    grandchild = child.child("deny call pay if amount < 2")
    parent.close()
    child.close()
    twin = grandchild.fork()
    assert [pays(twin, amount) for amount in (1, 10, 5)] == [False, False, True]
    assert (pays(grandchild, 5), pays(twin, 5)) == (True, False)
    value_of(twin.run("await tools.export()"))
    assert "export has been called" in error_of(grandchild.run("await tools.send()"))


def test_a_denial_in_any_layer_beats_an_ask() -> None:
    parent = Sandbox(TOOLS, policy="allow call *\nask call pay", on_ask=lambda pending: True)
    child = parent.child("deny call pay if amount > 5")
    assert "needs approval" not in error_of(child.run("await tools.pay({amount: 6})"))
    assert child.run("await tools.pay({amount: 5})").calls[0]["ruling"] == "approved"


def test_a_tool_can_start_a_child() -> None:
    def delegate() -> object:
        return box.child("allow call pay").run("await tools.pay({amount: 7})").value

    box: Sandbox = Sandbox({"pay": pay, "delegate": delegate}, policy="allow call *\nlimit call pay to 1 calls")
    assert value_of(box.run("await tools.delegate()")) == 7
    assert not pays(box, 1)


def test_a_childs_save_keeps_what_the_family_spent() -> None:
    policy = "allow call pay\nlimit call pay to 10 amount"
    parent = Sandbox(TOOLS, policy=policy)
    child = parent.child("")
    assert pays(parent, 4)
    assert pays(child, 4)
    loaded = Sandbox.load(child.save(), TOOLS, policy=policy)
    assert (pays(loaded, 3), pays(loaded, 2)) == (False, True)
    with pytest.raises(Error, match="had a policy"):
        Sandbox.load(child.save(), TOOLS)
    with pytest.raises(PolicyError, match="matches no tool"):
        parent.child("deny call pai")


def test_variables() -> None:
    env = {"REGION": "eu", "APP_A": "a", "APP_KEY": "k"}
    show = 'echo "$REGION|$APP_A|$APP_KEY"'
    box = Sandbox(policy="allow env REGION\nallow env APP_*\ndeny env *_KEY", env=env)
    assert box.run(show, lang="sh").stdout == "eu|a|\n"
    assert box.child("deny env REGION").run(show, lang="sh").stdout == "|a|\n"
    assert box.child("allow env *").run(show, lang="sh").stdout == "eu|a|\n"
    assert replay(box.save())[0].stdout == "eu|a|\n"
    with pytest.raises(PolicyError, match="no rule allows the variable APP_A"):
        Sandbox(policy="allow env REGION", env=env)


TAINT = "allow call send\nallow read /data/**\nallow write /data/**\ndeny call send after read /data/private/**"


@pytest.fixture
def mounts(tmp_path: Path) -> dict[str, Mount]:
    (tmp_path / "data/private").mkdir(parents=True)
    (tmp_path / "data/private/a").write_text("secret")
    (tmp_path / "data/open").write_text("open")
    return {"/data": Mount(tmp_path / "data", "rw")}


def sends(box: Sandbox) -> bool:
    return box.run("await tools.send()").status == "ok"


def test_after_read_holds_in_parents_saves_and_states(mounts: dict[str, Mount], tmp_path: Path) -> None:
    with Sandbox(TOOLS, policy=TAINT, mounts=mounts, state=tmp_path / "state") as box:
        assert box.run("cat /data/open", lang="sh").stdout == "open"
        assert sends(box)
        assert box.run("cat /data/private/a", lang="sh").stdout == "secret"
        assert not sends(box)
        assert not sends(Sandbox.load(box.save(), TOOLS, policy=TAINT, mounts=mounts))
    assert not sends(Sandbox(TOOLS, policy=TAINT, mounts=mounts, state=tmp_path / "state"))
    parent = Sandbox(TOOLS, policy=TAINT, mounts=mounts)
    assert parent.child("").run("cat /data/private/a", lang="sh").stdout == "secret"
    assert not sends(parent)


@pytest.mark.parametrize("script", ["mv /data/private/a /data/b", "mv /data/private /data/b"])
def test_a_move_counts_as_a_read(mounts: dict[str, Mount], script: str) -> None:
    box = Sandbox(TOOLS, policy=TAINT, mounts=mounts)
    assert box.run(script, lang="sh").exit_code == 0
    assert not sends(box)


def test_rules_may_name_the_workspace() -> None:
    policy = "allow call send\ndeny call send after read /workspace/a\ndeny write /workspace/a"
    box = Sandbox(TOOLS, policy=policy, files={"a": "text"})
    assert box.run("echo x > b", lang="sh").exit_code == 0
    assert box.run("echo x > a", lang="sh").exit_code != 0
    assert sends(box)
    assert box.run("cat a", lang="sh").stdout == "text"
    assert not sends(box)


def test_a_mount_that_no_rule_allows_is_a_mistake_only_for_the_application(mounts: dict[str, Mount]) -> None:
    with pytest.raises(PolicyError, match="the mount /data"):
        Sandbox(TOOLS, policy="allow call send", mounts=mounts)
    child = Sandbox(TOOLS, mounts=mounts).child("allow call send")
    assert child.run("cat /data/open", lang="sh").exit_code != 0


class Echo(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *args: object) -> None:
        pass


@pytest.fixture
def site() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_requests_pass_every_layer(site: str, mounts: dict[str, Mount]) -> None:
    def get(box: Sandbox, path: str) -> str:
        return str(box.run(f"await (await fetch('{site}{path}')).text()"))

    keys = tokens.keygen()
    token = tokens.issue(keys.secret, f"allow fetch GET {site}\nallow read /data/**", expires=600)
    token = tokens.narrow(token, f"ask fetch {site}/pay\ndeny fetch http://*:* after read /data/private/**")
    parent = Sandbox(token=token, trusted_keys=[keys.public], mounts=mounts)
    child = parent.child(f"deny fetch {site}/admin/**")
    assert "denied" not in get(parent, "/admin")
    assert "denied" in get(child, "//%61dmin")
    assert "denied" in get(Sandbox().child(f"allow fetch {site}"), "/")
    get(child, "/pay")
    child.approve(child.pending[0].id)
    assert value_of(child.resume()) == "/pay"
    child.run("cat /data/private/a", lang="sh")
    assert "has been read" in get(parent, "/")
