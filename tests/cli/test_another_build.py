"""build/hutch-other has another guest, so it must rebuild by replay whatever build/hutch saves."""

import hashlib
import re
import struct
import subprocess
import zlib

from cli_support import HUTCH, PATIENCE, hutch

FLAGS = ["--tool", "pay=tee -a made", "--policy", "policy", "--state", "state"]


def other(*args, cwd):
    return subprocess.run(
        [f"{HUTCH}-other", *args], cwd=cwd, capture_output=True, text=True, timeout=PATIENCE, check=False
    )


def prepare(folder):
    (folder / "policy").write_text("allow call pay\nask call pay if n == 2\nlimit call pay to 2 calls\n")
    return hutch(
        "run",
        *FLAGS,
        "-e",
        "require('fs').writeFileSync('f', 'kept'); await pay({n: 1}); var x = Math.random(); x",
        cwd=folder,
    )


def test_a_paused_run_crosses(tmp_path):
    drawn = prepare(tmp_path).stdout
    paused = hutch("run", *FLAGS, "-c", "tool pay --n 2 | jq .n; cat f", cwd=tmp_path)
    assert other("approve", re.search(r"call (\S+):", paused.stderr)[1], *FLAGS, cwd=tmp_path).stdout == "2\nkept"
    assert hutch("run", *FLAGS, "-e", "x", cwd=tmp_path).stdout == drawn
    assert "limit call" in other("run", *FLAGS, "-e", "await pay({n: 3})", cwd=tmp_path).stderr
    assert (tmp_path / "made").read_text() == '{"n":1}\n{"n":2}\n'


def test_a_stopped_run_keeps_its_files_and_loses_the_variables(tmp_path):
    prepare(tmp_path)
    hutch("run", *FLAGS, "--cpu", "100ms", "-c", "echo ' more' >> f; while :; do :; done", cwd=tmp_path)
    done = other("run", *FLAGS, "-e", "[typeof x, require('fs').readFileSync('f', 'utf8')]", cwd=tmp_path)
    assert done.stdout == '["undefined","kept more\\n"]\n'
    assert "without some of its variables" in done.stderr


def resealed(data, edit):
    """Rewrites the journal of an unkeyed state, by the format in docs/saves.md."""
    out, rest = data[:32], data[32:]
    chain = hashlib.blake2b(out, digest_size=16).digest()
    while rest:
        (size,) = struct.unpack_from("<I", rest)
        body, rest = rest[8 : size - 8], rest[8 + size :]
        if body[0] == 129:
            body = b"\1" + zlib.decompress(re.sub(rb"(?s)^.[\x80-\xff]*.", b"", body), -15)
        body = edit(body) if body[0] == 1 else body
        chain = hashlib.blake2b(chain + body, digest_size=16).digest()
        out += struct.pack("<II", len(body) + 16, ~(len(body) + 16) & 0xFFFFFFFF) + body + chain
    return out


def test_after_a_divergence_the_rest_still_loads(tmp_path):
    prepare(tmp_path)
    state = tmp_path / "state"
    state.write_bytes(resealed(state.read_bytes(), lambda entries: entries.replace(b"pay({n: 1})", b"pay({n: 7})")))
    refused = other("run", *FLAGS, "-e", "1", cwd=tmp_path)
    assert refused.returncode == 2
    assert re.search(r"diverged at journal entry \d+: .* call .*--reset-variables", refused.stderr)
    code = "[require('fs').readFileSync('f', 'utf8'), await pay({n: 3}), await pay({n: 4}).catch(e => e.code)]"
    assert other("run", *FLAGS, "--reset-variables", "-e", code, cwd=tmp_path).stdout == '["kept",{"n":3},"DENIED"]\n'
