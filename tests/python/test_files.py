"""Files, as the application and both languages share them."""

import errno
import gzip
import io
import random
import tarfile
import zipfile
from pathlib import PurePosixPath

import pytest

from hutch import Error, Limits, Sandbox
from support import error_of, value_of


def shell(box: Sandbox, script: str) -> str:
    result = box.run(script, lang="sh")
    assert result.status == "ok", str(result)
    return result.stdout


def test_the_application_and_both_languages_share_files() -> None:
    box = Sandbox(files={"in/a.txt": "é\n", "/data/raw": b"\0\xff", "empty": ""})
    shell(box, "cat in/a.txt /data/raw > both")
    box.run("require('fs').appendFileSync('both', '!')")
    assert box.files.read(PurePosixPath("/workspace/both")) == b"\xc3\xa9\n\0\xff!"
    assert box.files.read("empty") == b""
    assert box.files.list() == ["both", "empty", "in"]
    assert Sandbox().files.list() == []


def test_a_name_that_is_not_utf8_can_be_listed_and_read() -> None:
    box = Sandbox()
    shell(box, r"echo hi > $'\xff'")
    assert [box.files.read(name) for name in box.files.list()] == [b"hi\n"]


def test_remove_takes_a_whole_folder_and_follows_no_link() -> None:
    box = Sandbox(files={"keep/a": "1", "go/deep/er/b": "2"})
    shell(box, "ln -s ../keep go/link; chmod 0 go/deep")
    box.files.remove("go")
    assert shell(box, "find .") == ".\n./keep\n./keep/a\n"
    for path in ("/workspace", "keep/..", ".", "/"):
        with pytest.raises(Error):
            box.files.remove(path)
    assert box.files.read("keep/a") == b"1"


def test_refusals_are_errors_of_hutch_and_of_the_system() -> None:
    box = Sandbox(files={"d/f": ""})
    with pytest.raises(FileNotFoundError, match="cannot read /workspace/no: No such file") as caught:
        box.files.read("no")
    assert isinstance(caught.value, Error)
    with pytest.raises(IsADirectoryError):
        box.files.write("d", "")
    with pytest.raises(NotADirectoryError):
        box.files.list("d/f")
    with pytest.raises(PermissionError):
        box.files.write("/dev/new", "")


@pytest.mark.parametrize("files", [["a"], {"a": 1}, {1: "a"}, {"a\0b": ""}, {"": ""}, {"a": "\ud800"}, {"a/": ""}])
def test_bad_files_are_refused(files: object) -> None:
    with pytest.raises(Error):
        Sandbox(files=files)  # type: ignore[arg-type]


def test_a_tool_may_use_files_and_on_output_may_not() -> None:
    box: Sandbox = Sandbox({"make": lambda: box.files.write("made", "by a tool")})
    assert value_of(box.run("await tools.make(); require('fs').readFileSync('made', 'utf8')")) == "by a tool"
    with pytest.raises(Error, match="on_output"):
        box.run("console.log(1)", on_output=lambda text: box.files.list())


def test_files_outlive_a_hard_stop() -> None:
    box = Sandbox(limits=Limits(memory_mb=64))
    result = box.run("require('fs').writeFileSync('kept', 'yes'); var l; for (;;) l = {l}")
    error_of(result, "limit")
    assert any("reset" in note for note in result.notes)
    assert shell(box, "cat kept") == "yes"


def test_filling_the_disk_ends_with_a_note_that_cannot_be_hidden() -> None:
    box = Sandbox(limits=Limits(files_mb=2))
    result = box.run("cat /dev/zero > f 2>/dev/null; echo $?; wc -c < f", lang="sh")
    assert result.stdout == f"1\n{2 << 20}\n"
    assert "files_mb" in result.notes[0]
    assert shell(box, "rm f; echo again > g; cat g") == "again\n"


def test_the_count_of_files_has_a_quota() -> None:
    result = Sandbox(limits=Limits(file_count=5)).run("touch {1..9} 2>/dev/null; ls | wc -l", lang="sh")
    assert result.stdout == "5\n"
    assert "file_count" in result.notes[0]


def test_a_write_past_the_quota_leaves_the_old_content() -> None:
    box = Sandbox(files={"f": "old"}, limits=Limits(files_mb=1))
    with pytest.raises(OSError, match="files_mb") as caught:
        box.files.write("f", bytes((1 << 20) + 1))
    assert (caught.value.errno, box.files.read("f")) == (errno.ENOSPC, b"old")
    box.files.write("f", bytes(1 << 20))


def test_an_open_file_gives_back_its_room_when_the_run_ends() -> None:
    box = Sandbox(files={"f": bytes(1 << 20)}, limits=Limits(files_mb=1))
    value_of(box.run("const fs = require('fs'); fs.openSync('f', 'r'); fs.unlinkSync('f')"))
    box.files.write("g", bytes(1 << 20))


def test_appending_and_seeking_do_not_copy_the_file() -> None:
    """A copy of 64 MB for each of these writes would pass the CPU limit many times over."""
    box = Sandbox(files={"big": bytes(64 << 20)}, limits=Limits(cpu_seconds=10))
    shell(box, "for ((i = 0; i < 20000; i++)); do echo x >> big; done")
    script = """
        const fs = require('fs'), fd = fs.openSync('big', 'r+');
        for (let i = 0; i < 20000; i++) fs.writeSync(fd, 'y', i * 3000)"""
    value_of(box.run(script))
    content = box.files.read("big")
    assert (len(content), content.count(b"y"), content[-2:]) == ((64 << 20) + 40000, 20000, b"x\n")


def test_describe_names_a_few_files_as_text() -> None:
    text = Sandbox(files={'a"\nb': "12", **{f"many/{n}": "" for n in range(1000)}}).describe()
    assert '"/workspace/a\\"\\nb" (2)' in text
    assert text.count("/workspace/many/") == 29
    assert "and more" in text
    assert "bash" in text


CONTENTS = {"d/" + "n" * 150: b"long", "d/é": random.Random(1).randbytes(200_000), "d/text": b"line\n" * 50_000}


def tar_of_contents(form: int) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for name, content in CONTENTS.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def zip_of_contents() -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in CONTENTS.items():
            with archive.open(zipfile.ZipInfo(name) if len(content) < 9 else name, "w", force_zip64=True) as member:
                member.write(content)
    return out.getvalue()


ARCHIVES = {
    "gnu": ("tar xf", tar_of_contents(tarfile.GNU_FORMAT)),
    "pax": ("tar xf", gzip.compress(tar_of_contents(tarfile.PAX_FORMAT), mtime=0)),
    "zip": ("unzip -qo", zip_of_contents()),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_archives_made_by_python_are_extracted(kind: str) -> None:
    command, archive = ARCHIVES[kind]
    box = Sandbox(files={"archive": archive})
    shell(box, f"{command} archive")
    assert {name: box.files.read(name) for name in CONTENTS} == CONTENTS


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_that_is_cut_short_is_an_error(kind: str) -> None:
    command, archive = ARCHIVES[kind]
    for length in (1, 100, 700, len(archive) // 2):
        result = Sandbox(files={"archive": archive[:length]}).run(f"{command} archive", lang="sh")
        assert result.exit_code in (2, 9), str(result)


def test_python_reads_our_archives() -> None:
    box = Sandbox(files=CONTENTS)
    shell(box, "tar czf gnu.tgz d; tar cf pax.tar --posix d; zip -qr z d; gzip -k d/text")
    for made in ("gnu.tgz", "pax.tar"):
        with tarfile.open(fileobj=io.BytesIO(box.files.read(made))) as tar:
            assert {m.name: file.read() for m in tar if (file := tar.extractfile(m))} == CONTENTS
    with zipfile.ZipFile(io.BytesIO(box.files.read("z.zip"))) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {"d/": b"", **CONTENTS}
    assert gzip.decompress(box.files.read("d/text.gz")) == CONTENTS["d/text"]
