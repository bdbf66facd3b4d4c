"""Host folders: their modes, their edges, the policy, and saves."""

import os
import random
import shutil
import threading
from pathlib import Path
from typing import Any

import pytest

from hutch import Audit, Error, Limits, Mount, PolicyError, Sandbox, replay
from mount_support import SECRET, code_of, content_of, file_log, make_tree, sh
from support import in_new_process, value_of


@pytest.fixture
def data(tmp_path: Path) -> Path:
    return make_tree(tmp_path)


def mounted(data: Path, mode: Any = "ro", **options: Any) -> Sandbox:
    return Sandbox(mounts={"/data": Mount(data, mode)}, **options)


def test_both_languages_read_a_mount_on_demand(data: Path) -> None:
    box = Sandbox(mounts={"/mnt/data": str(data)})
    assert sh(box, "ls /mnt /mnt/data/sub; cd /mnt/data/sub; cat ../a.txt; find . -type f | xargs wc -c") == (
        "/mnt:\ndata\n\n/mnt/data/sub:\nb.txt\ndeep\nalpha\n5 ./b.txt\n2 ./deep/c.csv\n7 total\n"
    )
    (data / "late.js").write_text("module.exports = 7")
    assert value_of(box.run("require('/mnt/data/late.js')")) == 7
    assert box.files.read("/mnt/data/a.txt") == b"alpha\n"
    assert box.files.list("/mnt/data/sub") == ["b.txt", "deep"]
    assert '/mnt/data is a folder of the host, read-only. It has "a.txt", "keys" (folder)' in box.describe()


@pytest.mark.parametrize(
    "use",
    [
        "writeFileSync('/data/new', 'x')",
        "appendFileSync('/data/a.txt', 'x')",
        "truncateSync('/data/a.txt')",
        "unlinkSync('/data/a.txt')",
        "mkdirSync('/data/d')",
        "renameSync('/data/a.txt', '/tmp/a')",
        "chmodSync('/data/a.txt', 0)",
        "utimesSync('/data/a.txt', 1, 1)",
        "symlinkSync('a.txt', '/data/l')",
    ],
)
def test_a_mount_is_read_only_by_default(data: Path, use: str) -> None:
    before = content_of(data)
    box = mounted(data)
    assert code_of(box, f"fs.{use}") == "EROFS"
    assert file_log(box, "verdict")[-1] == ("deny",)
    with pytest.raises(OSError, match="Read-only"):
        box.files.write("/data/new", "x")
    assert content_of(data) == before


def test_a_writable_mount_changes_the_host(data: Path) -> None:
    box = mounted(data, "rw")
    sh(box, "cd /data; echo more >> a.txt; mkdir -p x/y; mv sub/b.txt x/y; rm -r sub; echo t > /tmp/t; mv /tmp/t .")
    sh(box, "chmod 4750 /data/t; touch -d '2001-02-03 04:05:06' /data/t")
    assert sorted(content_of(data)) == ["a.txt", "keys", "keys/k", "t", "x", "x/y", "x/y/b.txt"]
    assert (data / "a.txt").read_text() == "alpha\nmore\n"
    assert ((data / "t").stat().st_mode & 0o7777, (data / "t").stat().st_mtime) == (0o750, 981173106)
    box.files.write("/data/p/q", "from the application")
    box.files.remove("/data/x")
    assert (data / "p/q").read_text() == "from the application"
    assert not (data / "x").exists()


@pytest.mark.parametrize("mode", ["ro", "rw", "overlay"])
def test_dots_and_links_do_not_leave_the_mount(data: Path, mode: str) -> None:
    (data / "up").symlink_to("../beside")
    (data / "absolute").symlink_to(data.parent / "beside")
    (data / "parent").symlink_to(data.parent)
    (data / "inside").symlink_to("sub/deep")
    (data / "loop").symlink_to("loop")
    box = mounted(data, mode)
    before = content_of(data.parent)
    for path in ["../beside", "up", "absolute", "parent/beside", "inside/../../../beside"]:
        assert code_of(box, f"fs.readFileSync('/data/{path}')") == "ENOENT"
    for path in ["up", "absolute", "parent/beside"]:
        code_of(box, f"fs.writeFileSync('/data/{path}', 'x')")
    assert content_of(data.parent) == before
    assert sh(box, "cat /data/inside/c.csv /data/inside/../b.txt; realpath /data/inside") == "c\nbeta\n/data/sub/deep\n"
    assert code_of(box, "fs.readFileSync('/data/loop')") == "ELOOP"


@pytest.mark.parametrize("mode", ["rw", "overlay"])
def test_links_cannot_be_made_and_mounts_cannot_be_moved(data: Path, mode: Any) -> None:
    box = Sandbox(mounts={"/mnt/data": Mount(data, mode)})
    assert code_of(box, "fs.symlinkSync('/etc', '/mnt/data/l')") == "EPERM"
    assert code_of(box, "fs.linkSync('/mnt/data/a.txt', '/mnt/data/l')") == "EPERM"
    assert code_of(box, "fs.linkSync('/mnt/data/a.txt', '/tmp/l')") == "EXDEV"
    assert code_of(box, "fs.renameSync('/mnt', '/other')") == "EBUSY"
    assert code_of(box, "fs.rmdirSync('/mnt/data')") == "EBUSY"
    with pytest.raises(OSError, match="busy"):
        box.files.remove("/mnt")


def test_a_folder_that_keeps_turning_into_a_link_gains_nothing(data: Path) -> None:
    (data / "swap").mkdir()
    (data / "swap/beside").write_text("fine")
    (data / "link").symlink_to(data.parent)
    done = threading.Event()

    def swap() -> None:
        while not done.is_set():
            for name in ("swap", "link"):
                (data / name).rename(data / "it")
                (data / "it").rename(data / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        seen = mounted(data).run(
            """const seen = new Set();
            for (let i = 0; i < 5000; i++)
              try { seen.add(require('fs').readFileSync('/data/it/beside', 'utf8')) } catch {}
            [...seen]"""
        )
    finally:
        done.set()
        swapper.join()
    assert value_of(seen) in ([], ["fine"])


def test_a_pipe_of_the_host_is_not_opened(data: Path) -> None:
    os.mkfifo(data / "pipe")
    result = mounted(data, "rw").run("cat /data/pipe; echo x > /data/pipe", "sh")
    assert result.stderr.count("Permission denied") == 2
    assert "Only its files and folders" in result.notes[0]


def test_quotas_cover_what_is_added_to_the_host(data: Path) -> None:
    limits = Limits(files_mb=1, file_count=10)
    box = mounted(data, "rw", limits=limits)
    result = box.run("head -c 3000000 /dev/zero > /data/big", "sh")
    assert "files_mb" in result.notes[0]
    assert (data / "big").stat().st_size == 1 << 20
    loaded = Sandbox.load(box.save(), mounts={"/data": Mount(data, "rw")}, limits=limits)
    assert code_of(loaded, "fs.appendFileSync('/data/a.txt', 'x')") == "ENOSPC"
    assert code_of(box, "fs.truncateSync('/data/a.txt', 2 ** 40)") == "ENOSPC"
    sh(box, "rm /data/big; head -c 500000 /dev/zero > /data/again")
    assert code_of(box, "for (let i = 0; i < 20; i++) fs.mkdirSync('/data/d' + i)") == "ENOSPC"
    assert len(list(data.glob("d*"))) < 10


def test_host_descriptors_are_bounded_and_released(data: Path) -> None:
    def descriptors() -> int:
        return sum(str(path.resolve()).startswith(str(data)) for path in Path("/proc/self/fd").iterdir())

    with mounted(data, tools=[descriptors]) as box:
        script = """const fs = require('fs'), all = Array.from({length: 200}, () => fs.openSync('/data/a.txt'));
            [await tools.descriptors(), all.map(fd => fs.readFileSync(fd, 'utf8')).join('')]"""
        assert value_of(box.run(script)) == [33, "alpha\n" * 200]
        assert descriptors() == 1
    assert descriptors() == 0


@pytest.mark.parametrize(
    ("mounts", "message"),
    [
        ({"/data": "no such folder"}, "No such file"),
        ({"/data": __file__}, "Not a directory"),
        ({"data": "."}, "absolute path"),
        ({"/": "."}, "absolute path"),
        ({"/a/../b": "."}, "absolute path"),
        ({"/dev/x": "."}, "absolute path"),
        ({"/a": ".", "/a/b": "."}, "overlap"),
        ({"/a": ""}, "empty"),
        ({"/a": 1}, "hutch.Mount"),
        ({"/a": Mount(".", "w")}, '"overlay"'),  # type: ignore[arg-type]
        (["/a"], "must be a dict"),
    ],
)
def test_a_bad_mount_is_explained(mounts: Any, message: str) -> None:
    with pytest.raises(Error, match=message):
        Sandbox(mounts=mounts)


# The policy

POLICY = "allow read /data/**\ndeny read /data/keys/**\nallow write /data/**"


@pytest.mark.parametrize("mode", ["rw", "overlay"])
@pytest.mark.parametrize(
    "script",
    [
        "cat /data/keys/k",
        "cat /data/sub/../keys/k",
        "cat /data/alias/k",
        "ln -s /data/keys/k l; cat l",
        "ln /data/keys/k /data/h; cat /data/h",
        "mv /data/keys/k /data/m; cat /data/m",
        "mv /data/keys /data/open; cat /data/open/k",
        "cat <> /data/keys/k",
        "ls /data/keys",
    ],
)
def test_rules_apply_to_the_resolved_path(data: Path, mode: str, script: str) -> None:
    (data / "alias").symlink_to("keys")
    result = mounted(data, mode, policy=POLICY).run(script, "sh")
    assert result.stdout == ""
    assert "Permission denied" in result.stderr
    assert "deny read /data/keys/**" in " ".join(result.notes)


def test_what_may_not_be_read_is_not_shown(data: Path) -> None:
    box = mounted(data, policy="allow read /data/**\ndeny read /data/keys/**\ndeny read /data/a.txt")
    assert sh(box, "ls / /data; grep -r secret /data || true") == "/:\ndata\ndev\ntmp\nworkspace\n\n/data:\nsub\n"
    for path in ["keys/k", "keys/none", "keys/k/x", "keys/none/../../sub", "a.txt"]:
        assert code_of(box, f"fs.statSync('/data/{path}')") == "EACCES"
    assert '"a.txt"' not in box.describe()
    assert box.files.read("/data/keys/k").decode() == SECRET


def test_rules_cover_memory_outside_workspace_and_tmp(data: Path) -> None:
    box = Sandbox(policy="allow read /in/**\nallow write /out/**", files={"/in/a": "a", "/private": "p"})
    assert sh(box, "mkdir /out; cat /in/a > /out/a; echo w > w; echo t > /tmp/t; cat w /tmp/t >/dev/null") == ""
    for use in ["readFileSync('/private')", "readFileSync('/out/a')", "writeFileSync('/in/a', '')", "mkdirSync('/x')"]:
        assert code_of(box, f"fs.{use}") == "EACCES"
    with pytest.raises(PolicyError, match="/data"):
        mounted(data, policy="")


def test_a_read_counts_for_after(data: Path) -> None:
    policy = "allow read /data/**\nallow call send\ndeny call send after read /data/keys/**"
    box = mounted(data, policy=policy, tools={"send": lambda: 1})
    sh(box, "ls /data/keys; cat /data/a.txt; tool send")
    assert box.run("cat /data/keys/k; tool send", "sh").calls[0].verdict == "deny"


def test_a_child_has_the_mounts_and_no_more_rights(data: Path) -> None:
    child = mounted(data, policy=POLICY).child("allow read /data/sub/**\nallow read /data/keys/**")
    codes = [code_of(child, f"fs.readFileSync('/data/{path}')") for path in ("sub/b.txt", "a.txt", "keys/k")]
    assert codes == ["ok", "EACCES", "EACCES"]


def test_a_write_that_cannot_be_audited_does_not_happen(data: Path) -> None:
    def write_line(line: Any) -> None:
        if "/data/a.txt" in str(line) and "remove" in str(line):
            raise OSError("the disk is full")

    result = mounted(data, "rw", audit=Audit(write_line)).run("rm /data/sub/b.txt /data/a.txt", "sh")
    assert result.status == "error"
    assert [(data / name).exists() for name in ("sub/b.txt", "a.txt")] == [False, True]


def test_the_log_has_effects_and_denials_but_not_scratch_work(data: Path) -> None:
    box = mounted(data, "rw", policy=POLICY)
    box.run("echo > w; cat w /data/a.txt /data/none /data/keys/k; mv /data/a.txt /data/z", "sh")
    assert file_log(box, "op", "path", "to", "verdict", "outcome") == [
        ("read", "/data/a.txt", None, "allow", "ok"),
        ("read", "/data/none", None, "allow", "error"),
        ("read", "/data/keys/k", None, "deny", None),
        ("rename", "/data/a.txt", "/data/z", "allow", "ok"),
    ]
    assert file_log(box, "rule")[::2] == [("allow read /data/**",), ("deny read /data/keys/**",)]
    assert file_log(box, "error")[1] == ("No such file or directory",)


def test_operations_stop_when_the_log_can_take_no_more() -> None:
    box = Sandbox(limits=Limits(history_mb=1))
    missing = "('/' + 'x'.repeat(199)).repeat(20)"
    assert (
        code_of(box, f"for (;;) try {{ fs.openSync({missing}) }} catch (e) {{ if (e.code != 'ENOENT') throw e }}")
        == "EIO"
    )
    assert code_of(box, f"fs.openSync({missing})") == "ENOENT"


# Overlays


def test_an_overlay_is_listed_diffed_and_applied(data: Path) -> None:
    before = content_of(data)
    box = mounted(data, "overlay")
    sh(box, "cd /data; echo more >> a.txt; rm -r sub/deep; mkdir n; printf new > n/f; touch sub/b.txt")
    assert content_of(data) == before
    assert [(change.change, change.path) for change in box.files.changes()] == [
        ("modified", "/data/a.txt"),
        ("added", "/data/n"),
        ("added", "/data/n/f"),
        ("removed", "/data/sub/deep/c.csv"),
        ("removed", "/data/sub/deep"),
    ]
    assert box.files.diff().startswith("--- /data/a.txt\n+++ /data/a.txt\n@@ -1 +1,2 @@\n alpha\n+more\nAdded folder")
    box.files.apply()
    assert sorted(content_of(data)) == ["a.txt", "keys", "keys/k", "n", "n/f", "sub", "sub/b.txt"]
    assert box.files.changes() == []
    (data / "a.txt").write_text("the host's again")
    assert sh(box, "cat /data/a.txt") == "the host's again"


@pytest.mark.filterwarnings("ignore:.*folded")
def test_an_overlay_is_in_saves_and_forks(data: Path) -> None:
    box = mounted(data, "overlay")
    sh(box, "echo mine > /data/a.txt; rm /data/sub/b.txt")
    box.files.write("/data/sub/deep/app", "x")
    box.files.remove("/data/keys")
    twin, saved = box.fork(), box.save()
    sh(box, "echo later > /data/a.txt")
    look = "cat /data/a.txt; find /data -type f"
    mounts = {"/data": Mount(data, "overlay")}
    unmounted = Sandbox.load(saved, variables=False)
    assert sh(unmounted, look) == "mine\n/data/a.txt\n/data/sub/deep/app\n"
    for other in (twin, Sandbox.load(saved, mounts=mounts), Sandbox.load(unmounted.save(), mounts=mounts)):
        assert sh(other, look) == "mine\n/data/a.txt\n/data/sub/deep/app\n/data/sub/deep/c.csv\n"
    with pytest.raises(Error, match="with that mount"):
        unmounted.files.apply()
    with pytest.raises(Error, match="as an overlay"):
        Sandbox.load(saved, mounts={"/data": data})


def test_a_folder_keeps_its_mode_unless_a_script_sets_it(data: Path) -> None:
    (data / "keys").chmod(0o700)
    box = mounted(data, "overlay")
    box.files.write("/data/keys/new", "x")
    sh(box, "chmod 750 /data /data/sub")
    box.files.apply()
    assert [(data / name).stat().st_mode & 0o777 for name in ("", "sub", "keys")] == [0o750, 0o750, 0o700]


def random_script(rng: random.Random) -> str:
    def path() -> str:
        return "/".join(rng.choice(["sub", "deep", "a.txt", "b.txt"]) for _ in range(rng.choice([1, 1, 2, 2, 3])))

    forms = [
        "echo $RUN > {}",
        "echo x >> {}",
        "rm {}",
        "rm -r {}",
        "rmdir {}",
        "mkdir {}",
        "mkdir -p {}",
        "mv -T {} {}",
    ]
    forms += ["cp {} {}", "chmod 750 {}", "truncate -s 2 {}"]
    steps = (rng.choice(forms).format(path(), path()) for _ in range(25))
    body = "".join(f"RUN={i}; ({step}) 2>/dev/null; echo {step!r} $?\n" for i, step in enumerate(steps))
    return f"cd /data\n{body}find . -printf '%p %y %m\\n'; grep -r '' . || true"


@pytest.mark.parametrize("seed", range(40))
def test_an_overlay_does_what_the_host_would(tmp_path: Path, seed: int) -> None:
    real, lower = make_tree(tmp_path / "real"), make_tree(tmp_path / "lower")
    direct, overlay = mounted(real, "rw"), mounted(lower, "overlay")
    script = random_script(random.Random(seed))
    printed = sh(direct, script)
    assert sh(overlay, script) == printed
    overlay.files.apply()
    assert content_of(lower) == content_of(real)
    shutil.rmtree(tmp_path)
    assert [replay(box.save())[0].stdout for box in (direct, overlay)] == [printed, printed]
    assert not tmp_path.exists()


# Replay and pauses


def test_replay_needs_no_mounts_and_no_policy(data: Path) -> None:
    box = mounted(data, "rw", policy=POLICY)
    first = box.run("ls /data; cat /data/a.txt /data/keys/k; echo x >> /data/a.txt; cat /data/a.txt", "sh")
    before = content_of(data)
    (again,) = replay(box.save())
    assert (again.stdout, again.stderr, again.notes) == (first.stdout, first.stderr, first.notes)
    assert content_of(data) == before


def test_a_read_too_large_for_the_history_succeeds(data: Path) -> None:
    with (data / "big").open("wb") as big:
        big.truncate(40 << 20)
    box = mounted(data, limits=Limits(history_mb=1))
    assert sh(box, "cat /data/big | wc -c; cat /data/a.txt") == f"{40 << 20}\nalpha\n"
    assert box.log[0]["replayable"] is False
    assert file_log(box, "path", "outcome") == [("/data/big", "ok"), ("/data/a.txt", "ok")]


@pytest.mark.parametrize(
    ("meanwhile", "value"),
    [("nothing", "pha"), ("replaced", "EIO"), ("edited", "EIO"), ("unmounted", "EIO"), ("denied", "EACCES")],
)
def test_a_file_stays_open_across_a_pause_or_fails_loudly(data: Path, meanwhile: str, value: str) -> None:
    calls = "allow call go\nask call go\n"
    options: dict[str, Any] = {"tools": {"go": lambda: 1}, "mounts": {"/data": data}}
    box = Sandbox(**options, policy=calls + "allow read /data/**")
    script = """const fs = require('fs'), fd = fs.openSync('/data/a.txt'), into = Buffer.alloc(3);
        fs.readSync(fd, into, 0, 2); await tools.go();
        try { fs.readSync(fd, into, 0, 3); into.toString() } catch (e) { e.code }"""
    assert box.run(script).status == "paused"
    if meanwhile == "replaced":
        (data / "sub/b.txt").replace(data / "a.txt")
    if meanwhile == "edited":
        os.utime(data / "a.txt", (1, 1))
    if meanwhile == "unmounted":
        del options["mounts"]
    rule = "allow read /data/sub/**" if meanwhile == "denied" else "allow read /data/**"
    loaded = Sandbox.load(box.save(), **options, policy=calls + rule)
    loaded.approve(loaded.pending[0].id)
    result = loaded.resume()
    assert value_of(result) == value
    assert any("/data/a.txt" in note for note in result.notes) == (meanwhile != "nothing")
    assert replay(loaded.save())[-1].value == value


def test_a_state_is_reopened_without_writing_twice(data: Path) -> None:
    state = data.parent / "state"
    with mounted(data, "rw", state=state) as box:
        sh(box, "x=kept; echo once >> /data/a.txt")
    with mounted(data, "rw", state=state) as box:
        assert sh(box, "echo $x; cat /data/a.txt") == "kept\nalpha\nonce\n"


def test_a_crash_after_a_write_is_not_passed_over(data: Path) -> None:
    state = data.parent / "state"
    in_new_process(f"""
        import os
        from hutch import Mount, Sandbox
        box = Sandbox(mounts={{"/data": Mount({str(data)!r}, "rw")}}, state={str(state)!r})
        box.run("echo once >> /data/a.txt; echo now", "sh", on_output=lambda text: os._exit(0))
    """)
    with pytest.raises(Error, match="variables=False"):
        mounted(data, "rw", state=state)
    box = mounted(data, "rw", state=state, variables=False)
    assert file_log(box, "op", "path", "outcome") == [("write", "/data/a.txt", None)]
    assert (data / "a.txt").read_text() == "alpha\nonce\n"
