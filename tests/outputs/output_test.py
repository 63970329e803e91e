"""The writer that all commands share."""

import errno
import itertools
import os
import shutil

import hypothesis
import hypothesis.strategies as st
import pytest

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.outputs import Output, ledger

OLD = {"a.txt": "old a", "model/b.txt": "old b", "stale.txt": "old"}
NEW = {"a.txt": "new a", "model/b.txt": "new b", "model/deep/c.txt": "new c"}
CHANGING_CALLS = ("replace", "rename", "symlink", "link", "unlink", "mkdir", "rmdir")


def write(folder, texts, retiring=(), **options):
    output = Output(folder, **options)
    output.claim(texts)
    output.retire(retiring)
    with output.staging() as draft:
        for name, text in texts.items():
            files.write_text(draft / name, text)


def seen(folder):
    """What a program finds that opens each name."""
    paths = {name: folder / name for name in (*OLD, *NEW)}
    return {name: path.read_text() for name, path in paths.items() if path.exists()}


def everything(folder):
    assert not any(path.is_symlink() for path in folder.rglob("*"))
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def at_call(number, act, patch):
    """Lets `act` come before the call of that number among those that change the disk."""
    calls = itertools.count()

    def counting(call):
        def counted(*arguments, **keywords):
            if next(calls) == number:
                act()
            return call(*arguments, **keywords)

        return counted

    for name in CHANGING_CALLS:
        patch(os, name, counting(getattr(os, name)))


def was_killed(number, job):
    if not (child := os.fork()):
        try:
            at_call(number, lambda: os._exit(9), setattr)
            job()
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_moment_leaves_the_old_output_or_the_new(tmp_path):
    outcomes = []
    for number in itertools.count():
        folder = tmp_path / str(number)
        write(folder, OLD)
        (folder / "model/notes.txt").write_text("mine")
        if not was_killed(number, lambda folder=folder: write(folder, NEW, ["stale.txt"])):
            break
        folder = folder.rename(tmp_path / f"moved{number}")
        outcomes.append([OLD, NEW].index(seen(folder)))
        write(folder, NEW, ["stale.txt"])
        assert seen(folder) == NEW
        assert everything(folder) == {*NEW, "model/notes.txt", ledger.NAME}
    assert outcomes == sorted(outcomes) and min(map(outcomes.count, (0, 1))) > 5


@pytest.mark.parametrize("has_links", [True, False])
def test_ctrl_c_at_any_moment_leaves_the_old_output_or_the_new(tmp_path, has_links):
    def interrupt():
        raise KeyboardInterrupt

    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    outcomes = set()
    for number in itertools.count():
        folder = tmp_path / str(number)
        write(folder, OLD)
        with pytest.MonkeyPatch.context() as patches:
            if not has_links:
                patches.setattr(os, "symlink", refuse)
            at_call(number, interrupt, patches.setattr)
            try:
                write(folder, NEW, ["stale.txt"])
                break
            except KeyboardInterrupt:
                pass
        outcomes.add([OLD, NEW].index(seen(folder)))
        write(folder, NEW, ["stale.txt"])
        assert everything(folder) == {*NEW, ledger.NAME}
    assert outcomes == {0, 1} and seen(folder) == NEW


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    output = Output(tmp_path)
    output.claim(["a.txt"])
    with pytest.raises(InputError, match="not known to come from"), output.staging() as draft:
        (draft / "a.txt").write_text("ours")
        (tmp_path / "a.txt").write_text("mine")
    assert seen(tmp_path) == {"a.txt": "mine"}


def test_a_copy_of_our_folder_is_ours_and_an_edited_file_is_not(tmp_path):
    write(tmp_path / "first", OLD)
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copyfile)
    write(copy, NEW)
    (copy / "a.txt").write_text("new A")
    with pytest.raises(InputError, match=r"a\.txt: This file has changed since"):
        write(copy, OLD)
    write(copy, OLD, overwrite=True)
    assert (copy / "a.txt").read_text() == "old a"


def test_overwrite_reaches_neither_an_input_nor_a_folder_nor_through_a_link(tmp_path):
    (tmp_path / "out/model/b.txt").mkdir(parents=True)
    (tmp_path / "precious").write_text("mine")
    (tmp_path / "out/a.txt").symlink_to(tmp_path / "precious")
    with pytest.raises(InputError, match="reads this file"):
        write(tmp_path / "out", {"a.txt": ""}, overwrite=True, inputs=[tmp_path / "precious"])
    with pytest.raises(InputError, match="This is a folder"):
        write(tmp_path / "out", {"model/b.txt": ""}, overwrite=True)
    write(tmp_path / "out", {"a.txt": "ours"}, overwrite=True)
    assert (tmp_path / "precious").read_text() == "mine"
    assert (tmp_path / "out/a.txt").read_text() == "ours"


def test_a_second_writer_leaves_the_draft_of_a_living_one(tmp_path):
    with Output(tmp_path).staging() as draft:
        (draft / "a.txt").write_text("first")
        write(tmp_path, {"stale.txt": "second"})
    assert seen(tmp_path) == {"a.txt": "first", "stale.txt": "second"}
    write(tmp_path, OLD)


def test_a_full_disk_is_explained_and_leaves_no_new_folder(tmp_path):
    with (
        pytest.raises(InputError, match=r"(?s)No space left.*TMPDIR"),
        Output(tmp_path / "new/deep").staging(),
    ):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert not list(tmp_path.iterdir())


def test_a_bucket_has_the_same_rules():
    bucket = "ram://outputs/test"
    files.write_text(f"{bucket}/mine.txt", "mine")
    write(bucket, OLD)
    write(bucket, NEW, ["stale.txt"])
    with pytest.raises(InputError, match="not known to come from"):
        write(bucket, {"mine.txt": "ours"})
    assert {name: files.read_text(f"{bucket}/{name}") for name in NEW} == NEW
    assert files.read_text(f"{bucket}/mine.txt") == "mine"
    assert not files.exists(f"{bucket}/stale.txt")


@hypothesis.given(
    st.lists(st.tuples(st.booleans(), st.sets(st.sampled_from([*OLD, "[x].txt"]))), max_size=8)
)
def test_whatever_a_user_wrote_last_stays(tmp_path_factory, turns):
    folder, expected = tmp_path_factory.mktemp("shared"), {}
    for number, (is_users, names) in enumerate(turns):
        texts = dict.fromkeys(names, f"{'user' if is_users else 'ours'} {number}")
        if is_users:
            for name, text in texts.items():
                files.write_text(folder / name, text)
        elif any(expected.get(name, "").startswith("user") for name in names):
            with pytest.raises(InputError, match="--overwrite"):
                write(folder, texts)
            continue
        else:
            write(folder, texts)
        expected |= texts
    found = everything(folder) - {ledger.NAME}
    assert {name: (folder / name).read_text() for name in found} == expected
