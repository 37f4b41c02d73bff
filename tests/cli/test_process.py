"""What only a real process shows: pipes, limits, locales, terminals and start-up."""

import json
import os
import pty
import re
import resource
import stat
import sys
from pathlib import Path

import pytest

from ascendrun.cli.output import terminal

OUTPUT = Path("output/output.bin")
LOCALES = [
    {"LC_ALL": "C.UTF-8"},
    {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
    {"PYTHONIOENCODING": "latin-1"},
]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits and devices")


def limited(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def test_a_plain_run_imports_nothing_heavy(process, inputs):
    imports = process("add", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.decode()
    names = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "numpy" in names
    assert names & {"rich", "ml_dtypes", "soundfile", "matplotlib", "numpy.random", "multiprocessing"} == set()
    assert "ascendrun.runtime.isolate" not in names


@pytest.mark.parametrize("command", ["socs", "socs --json", "--help", "add"])
def test_a_closed_pipe_ends_quietly(process, inputs, command):
    reader, writer = os.pipe()
    os.close(reader)
    assert process(command, stdout=writer, code=141).stderr == b""
    os.close(writer)


@linux_only
def test_a_full_stdout_is_a_message(process):
    with open("/dev/full", "wb") as full:
        assert process("socs", stdout=full, code=2).stderr.count(b"No space left") == 1


def test_a_write_that_fails_halfway_leaves_the_old_output(process, inputs):
    OUTPUT.parent.mkdir()
    OUTPUT.write_bytes(b"old")
    result = process("add", code=2, env={"PYTHONDONTWRITEBYTECODE": "1"}, **limited(resource.RLIMIT_FSIZE, 100))
    assert b"output.bin: cannot be written" in result.stderr
    assert (os.listdir("output"), OUTPUT.read_bytes()) == (["output.bin"], b"old")


def test_an_output_keeps_its_link_and_its_permissions(cli, inputs):
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    cli("add -o link")
    assert Path("link").is_symlink()
    assert (Path("real").read_bytes(), stat.S_IMODE(os.stat("real").st_mode)) == (inputs, 0o600)


def test_a_pipe_is_written_to_and_not_replaced(cli, inputs):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    cli("add -o pipe")
    assert os.read(reader, 1000) == inputs
    os.close(reader)


@linux_only
def test_running_out_of_memory_is_a_message(process):
    command, env = "gen add d --shape 500000000", {"OPENBLAS_NUM_THREADS": "1"}
    assert b"out of memory" in process(command, code=2, env=env, **limited(resource.RLIMIT_AS, 1 << 30)).stderr
    assert os.listdir() == []


@pytest.mark.parametrize("env", LOCALES, ids=str)
def test_odd_paths_under_any_locale(process, inputs, env):
    name = "输入 [red]data :smile:"
    os.rename("input", name)
    assert b" [red]data :smile:/input_x.bin" in process("add", name, "-o", f"{name}/z.bin", env=env).stdout
    assert Path(name, "z.bin").read_bytes() == inputs
    assert name in json.loads(process("add --json", f"{name}/absent", env=env, code=2).stdout)["error"]


def test_a_name_cannot_carry_escape_sequences(cli):
    assert "a\\x1b[2Jb\\xff" in cli("add", "a\x1b[2Jb\udcff", code=2).stderr


@pytest.mark.parametrize("command", ["socs", "add"])
@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_on_a_terminal_unless_refused(process, inputs, command, no_color):
    screen, line = pty.openpty()
    process(command, stdout=line, env={"TERM": "xterm", "NO_COLOR": no_color})
    assert (b"\x1b[" in os.read(screen, 4096)) == (not no_color)
    os.close(screen)
    os.close(line)


def test_no_colour_off_a_terminal(process):
    assert b"\x1b" not in process("socs", env={"FORCE_COLOR": "1"}).stdout


def test_the_progress_bar_waits_for_a_long_run(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    for delay, shown in ((1000, False), (0, True)):
        monkeypatch.setattr(terminal, "_PROGRESS_DELAY_SECONDS", delay)
        with terminal.progress_bar("[add]") as update:
            update(3, 8)
        assert bool(re.search(r"\[add\].*3/8", capsys.readouterr().err)) is shown


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ti", "plain,tiling"),
        ("gen a", "plain,add"),
        ("add --dtype bf", "plain,bf16"),
        ("tiling add --soc Ascend910B3", "plain,Ascend910B3"),
        ("op my", "file,my"),
        ("sweep my", "file,my"),
    ],
)
def test_shell_completion(process, typed, offered):
    words = {"COMP_WORDS": f"ascendrun {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert process("", env={"_ASCENDRUN_COMPLETE": "bash_complete", **words}).stdout.decode() == f"{offered}\n"
