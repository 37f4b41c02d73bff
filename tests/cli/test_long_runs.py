"""Sweeps and tests on a real Dask cluster on this machine, and what is left of them when they are stopped."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ascendrun.cli.output import terminal

ROOT = Path(__file__).parents[2]
SWEEP = "sweep scale --dtype fp32 --soc 910B1 --scale 2 --blocks 1 --cases 12"
# A case of one element waits here for as long as the file `gate` exists. It notes its process when it starts to.
GATE = """    import os, time
    while length == 1 and os.path.exists({gate!r}):
        open({gate!r} + "." + str(os.getpid()), "w").close()
        time.sleep(0.05)
    pipe ="""


def start(*words, **keywords):
    return subprocess.Popen(
        [sys.executable, "-m", *map(str, words)],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | keywords.pop("env", {}),
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | keywords,
    )


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def is_gone(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, 0)
        return False
    return True


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        pytest.importorskip("distributed")
        self._folder, self.workers = folder, []
        self.scheduler = self._start("scheduler", "--port", 0, "--dashboard-address", "127.0.0.1:0")
        self.address = wait_for(self._read_address)

    def _read_address(self):
        with suppress(OSError, ValueError):
            return json.loads((self._folder / "scheduler.json").read_text())["address"]

    def _start(self, role, *options):
        words = ["dask", role, "--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json", *options]
        process = self.enter_context(start(*words, cwd=self._folder, stdout=None, stderr=None))
        self.callback(process.kill)
        return process

    def add_worker(self):
        options = ["--nthreads", 1, "--no-nanny", "--dashboard-address", "127.0.0.1:0", "--local-directory", "."]
        self.workers.append(self._start("worker", *options))


@pytest.fixture
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker()
        yield cluster


@pytest.fixture
def gated(cli, workdir):
    """An operator that is wrong from 513 elements on. Gives a function for the processes that have met its gate."""
    cli("new scale")
    source = Path("scale/kernel.py")
    text = source.read_text().replace("    pipe =", GATE.format(gate=str(workdir / "gate")))
    source.write_text(text.replace("tiling.scale, count", "tiling.scale + (offset >= 512), count"))
    return lambda: [int(path.suffix[1:]) for path in workdir.glob("gate.*")]


def test_a_cluster_gives_the_local_report_though_a_worker_is_killed(cluster, gated, cli_json):
    cluster.add_worker()
    local = cli_json(f"{SWEEP} --profile", code=1)
    assert local["failures"][0]["smallest"]["shape"] == [513]
    Path("gate").touch()
    with start("ascendrun", *SWEEP.split(), "--profile", "--json", "--scheduler", cluster.address) as command:
        [held] = wait_for(gated)
        psutil = pytest.importorskip("psutil")  # Dask's
        above = {each.pid for each in psutil.Process(held).parents()}
        [victim] = [worker for worker in cluster.workers if worker.pid in above]
        victim.kill()
        wait_for(lambda: is_gone(held))
        Path("gate").unlink()
        printed, said = command.communicate(timeout=60)
    assert (command.returncode, json.loads(printed)) == (1, local), said

    def without_times(reply):
        return reply | {"items": [item | {"seconds": 0} for item in reply["items"]]}

    local = cli_json("test scale", code=1)
    assert without_times(cli_json("test scale --scheduler", cluster.address, code=1)) == without_times(local)


def test_a_worker_that_cannot_load_the_operator_fails_the_run_and_no_case(cluster, gated, cli_json):
    source = Path("scale/__init__.py")
    source.write_text(source.read_text() + f"\nassert __import__('os').getpid() == {os.getpid()}, 'not here'\n")
    reply = cli_json(SWEEP, "--scheduler", cluster.address, code=2)
    assert "cannot start" in reply["error"] and "not here" in reply["error"] and reply["cases"] == []


def test_a_run_that_is_stopped_on_a_cluster_leaves_no_process_there(cluster, gated):
    Path("gate").touch()
    with start("ascendrun", *SWEEP.split(), "--json", "--scheduler", cluster.address) as command:
        [held] = wait_for(gated)
        command.send_signal(signal.SIGINT)
        assert json.loads(command.communicate(timeout=60)[0])["status"] == "interrupted"
    assert is_gone(held)
    with start("ascendrun", *SWEEP.split(), "--json", "--scheduler", cluster.address) as command:
        wait_for(lambda: gated()[1:])
        cluster.scheduler.kill()
        reply = json.loads(command.communicate(timeout=60)[0])
    assert command.returncode == 2 and "lost the scheduler" in reply["error"] and reply["unfinished"] > 0


@pytest.mark.parametrize(("command", "address"), [("test scale", "tcp://127.0.0.1:{}"), ("sweep add", "odd://{}")])
def test_a_scheduler_that_cannot_be_reached_is_bad_input(gated, process, command, address):
    pytest.importorskip("distributed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = address.format(closed.getsockname()[1])
        said = process(command, "--scheduler", address, code=2).stderr.decode()
    assert said.startswith(f"error: cannot reach a Dask scheduler at {address}") and said.count("\n") == 1


def test_without_dask_the_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "ascendrun.runtime.isolate.cluster", raising=False)
    assert "extra [cluster]" in cli("sweep add --scheduler anywhere:1", code=2).stderr


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "terminated")])
@pytest.mark.parametrize(("words", "key", "done"), [(SWEEP, "cases", 2), ("test good scale", "items", 1)])
def test_a_run_that_is_stopped_reports_what_it_has(gated, cli, words, key, done, number, status):
    cli("new good")
    Path("gate").touch()
    with start("ascendrun", *words.split(), "--jobs", 1, "--json", "--junit", "report.xml") as command:
        wait_for(gated)
        os.killpg(command.pid, number)
        reply = json.loads(command.communicate(timeout=60)[0])
    assert (command.returncode, reply["status"], len(reply[key])) == (128 + number, status, done)
    *cases, last = ElementTree.parse("report.xml").iter("testcase")
    assert len(cases) == done and f"{reply['unfinished']} {key[:4]}" in last.find("failure").get("message")


def test_a_log_gets_lines_of_progress(cli, monkeypatch):
    monkeypatch.setattr(terminal, "_SECONDS_BETWEEN_LINES", 0)
    assert "progress sweep add: 2 of 3 cases in " in cli("sweep add --cases 3").stderr
    assert cli("sweep add --cases 3 -q").stderr == ""


def test_each_fixed_shape_has_the_estimate_of_its_own_run(cli, cli_json):
    fixed = "--dtype fp32 --kernel tiled --soc 910B1 --profile"
    cases = cli_json(f"sweep add --shape 4096 --shape 33,1000 {fixed} --junit report.xml")["cases"]
    cases = [case for case in cases if not case["attributes"]]
    assert [case["shape"] for case in cases] == [[4096], [33, 1000]]
    alone = cli_json(f"add --shape 33,1000 --random 0 {fixed}")["profile"]
    assert cases[1]["profile"]["duration_us"] == alone["duration_us"] > cases[0]["profile"]["duration_us"]
    values = [each.get("value") for each in ElementTree.parse("report.xml").iter("property")]
    assert str(alone["duration_us"]) in values
    assert f"{alone['duration_us']:.2f}" in cli(f"sweep add --shape 33,1000 {fixed}").stdout


def test_a_projects_other_inputs_follow_a_fixed_shape(any_compiler, cli_json):
    words = "--shape 64,40 --shape 17,33 --dtype fp32 --soc 910B1 --profile"
    cases = cli_json("sweep", ROOT / "examples/row_scale", *words.split())["cases"]
    assert {(*case["shape"], *case["shapes"]["gamma"][0], case["blocks"]) for case in cases} == {
        (64, 40, 40, None),
        (17, 33, 33, None),
    }
