"""The commands named after job types, in this process and against a service."""

import gzip
import json
import os
import pty
import re
import select
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from subprocess import PIPE

import numpy as np
import pytest

import spec
from bad_network import BadNetwork
from data_folder import StuckCloud, leftovers
from harness import BINARY, BOX_SIZE, PATIENCE, box, eventually, ply
from test_reconstruct import DESIGN, SCAN, STATUSES, statuses

TOKEN = "the-operators-own-long-token"
ENV = {**os.environ, "SCANFIT_TOKEN": "", "no_proxy": "*", "TERM": "xterm"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    folder = tmp_path / "files"
    folder.mkdir()
    monkeypatch.chdir(folder)
    (folder / "box.ply").write_bytes(ply(box()))
    (folder / "pipes.ply").write_bytes(SCAN)
    (folder / "design.json").write_text(json.dumps(DESIGN))
    return folder


def on(service):
    return ["--server", f"http://127.0.0.1:{service.port}/"]


@pytest.fixture(params=["here", "on a service"])
def where(request):
    return [] if request.param == "here" else on(request.getfixturevalue("service"))


def scanfit(*words, code=0, token=""):
    env = ENV | {"SCANFIT_TOKEN": token}
    ended = subprocess.run([BINARY, *words], capture_output=True, text=True, timeout=PATIENCE, env=env)
    assert ended.returncode == code and "Sanitizer" not in ended.stderr, ended.stderr
    return ended


def jobs(*words, **expected):
    return [json.loads(line) for line in scanfit(*words, "--json", **expected).stdout.splitlines()]


def untimed(result):
    return {**result, "timing": None}


def test_each_job_type_of_the_spec_is_a_command_with_help_on_each_option():
    schemas, commands = spec.SPEC["components"]["schemas"], scanfit("--help").stdout
    assert re.findall(r"^  (\w+) +[A-Z]", commands.split("\n\n")[2], re.M) == schemas["JobType"]["enum"]
    for kind in schemas["JobType"]["enum"]:
        options = {
            name for part in schemas[f"{kind.title()}Options"]["allOf"] for name in spec.follow(part)["properties"]
        }
        text = scanfit(kind, "--help").stdout.split("Options of the fit")[1]
        explained = re.findall(r"^ +--(?:\[no-\])?([a-z-]+) \S* +\S", text, re.M)
        assert {name.replace("-", "_") for name in explained} == options
    assert "--cors-origin" in scanfit("serve", "--help").stdout
    assert "no command cubiod" in scanfit("cubiod", code=2).stderr


def test_a_box_is_summed_up(where):
    ended = scanfit("cuboid", "box.ply", "--units", "m", *where)
    assert ended.stdout.startswith("box.ply: 1 cuboid\n  3000 points") and ended.stderr == ""
    sizes = [float(size) for size in re.findall(r"([\d.]+) ±0\.000", ended.stdout)]
    assert sorted(sizes, reverse=True) == pytest.approx(BOX_SIZE, abs=0.002)
    assert scanfit("cuboid", "-q", "box.ply", *where).stdout == ""


def test_results_and_files_are_the_same_here_and_on_a_service(service, files):
    results = {}
    for name, where in (("here", ["--threads", "1"]), ("there", on(service))):
        outputs = [f"-o{name}.{kind}" for kind in ("STP", "ifc", "pcf", "glb", "ply", "csv", "json")]
        [job] = jobs("reconstruct", "pipes.ply", "--prior", "design.json", *outputs, *where)
        assert statuses(job) == STATUSES and json.loads((files / f"{name}.json").read_text()) == job["result"]
        results[name] = untimed(job["result"])
    assert results["here"] == results["there"] == untimed(service.get(f"/v1/jobs/{job['id']}")["result"])
    for kind in ("ply", "csv"):
        assert (files / f"here.{kind}").read_bytes() == (files / f"there.{kind}").read_bytes()
    (files / "line.json").write_text(json.dumps(job))
    for prior in ("here.STP", "there.STP", "here.ifc", "line.json"):
        assert "design: 4 as_designed\n" in scanfit("reconstruct", "pipes.ply", "--prior", prior).stdout


def test_flags_become_the_jobs_options(service, files):
    region = {"center": [0, 0, 0], "size": [9, 9, 9]}
    (files / "region.json").write_text(json.dumps(region))
    for words, options in (
        (
            ["cuboid", "--size", ".6, 0.4,3e-1", "--seed", str(2**60 + 1)],
            {"size": list(BOX_SIZE), "seed": 2**60 + 1},
        ),
        (["segment", "--types", "plane", "--min-points=9"], {"types": ["plane"], "min_points": 9}),
        (["segment", "--types", "plane,cone", "--refine"], {"types": ["plane", "cone"], "refine": True}),
        (["segment", "--stations", "-5,0,2", "--region", "@region.json"], {"stations": [[-5, 0, 2]], "region": region}),
        (["reconstruct", "--no-align", "--stations", "[[1, 2, 3]]"], {"align": False, "stations": [[1, 2, 3]]}),
    ):
        [there], [here] = jobs(*words, "box.ply", *on(service)), jobs(*words, "box.ply")
        assert service.get(f"/v1/jobs/{there['id']}")["options"] == options
        assert untimed(here["result"]) == untimed(there["result"])


def test_a_wrong_command_line_is_refused_before_any_work(files):
    (files / "link.ply").symlink_to("box.ply")
    before = sorted(files.iterdir())
    for words, complaint in (
        ("cuboid", "at least one cloud"),
        ("cuboid box.ply --sise 1", "no flag --sise"),
        ("cuboid box.ply -x", "no flag -x"),
        ("cuboid box.ply --size", "--size needs a value"),
        ("cuboid box.ply --json=1", "--json takes no value"),
        ("cuboid box.ply --size 1,2", "--size must be three lengths above 0, not [1, 2]"),
        ("cuboid box.ply --region @none.json", "none.json"),
        ("cuboid box.ply --units yards", "units must be"),
        ("cuboid box.ply --prior design.json", "no flag --prior"),
        ("cuboid box.ply --server localhost:8080", "must be a URL"),
        ("cuboid box.ply -o box.dwg", "extension"),
        ("cuboid box.ply -o box.pcf", "only reconstruct"),
        ("cuboid box.ply -o missing/box.csv", "cannot write in missing"),
        ("cuboid box.ply -o ./{}.ply", "it is an input"),
        ("cuboid link.ply -o box.ply", "it is an input"),
        ("reconstruct pipes.ply --prior design.json -o design.json", "it is an input"),
        ("cuboid box.ply pipes.ply -o all.csv", "written twice"),
        ("cuboid box.ply elsewhere/box.las -o {}.csv", "written twice"),
    ):
        assert complaint in scanfit(*words.split(), code=2).stderr
    assert sorted(files.iterdir()) == before


def test_a_bad_file_does_not_stop_the_others_or_touch_its_output(where, files):
    (files / "day.2.ply.gz").write_bytes(gzip.compress(ply(box(seed=2))))
    (files / "cut.ply").write_bytes(ply(box())[:5000])
    (files / "cut.csv").write_text("from before")
    clouds = ["box.ply", "cut.ply", "none.ply", "pipes.ply", "..", "day.2.ply.gz"]
    lines = jobs("cuboid", *clouds, "-o", "{}.csv", *where, code=1)
    assert [job["cloud"] for job in lines] == clouds
    kinds = [job["error"]["type"].split(":")[-1] if "error" in job else job["status"] for job in lines]
    assert kinds == ["succeeded", "bad-input", "bad-input", "no-fit", "bad-input", "succeeded"]
    assert sorted(path.name for path in files.glob("*.csv")) == ["box.csv", "cut.csv", "day.2.csv"]
    assert (files / "cut.csv").read_text() == "from before"


def test_a_refused_export_leaves_the_old_file_and_the_job(service, files):
    (files / "far.ply").write_bytes(ply(box() * 1000))
    (files / "far.step").write_text("from before")
    before = sorted(files.iterdir())
    for where in ([], [*on(service), "--delete"]):
        assert "units" in scanfit("cuboid", "far.ply", "-o", "far.step", *where, code=1).stderr
        assert (files / "far.step").read_text() == "from before" and sorted(files.iterdir()) == before
    scanfit("cuboid", "far.ply", "-o", "far.step", "--units", "mm", *on(service), "--delete")
    assert len(service.get("/v1/jobs")["items"]) == len(service.get("/v1/clouds")["items"]) == 1


def test_merged_clouds_are_one_job(where, files):
    for number, half in enumerate(np.split(box(), 2)):
        (files / f"half{number}.ply").write_bytes(ply(half))
    [job] = jobs("cuboid", "--merge", "half0.ply", "half1.ply", *where)
    assert (job["cloud"], job["result"]["points"]) == (["half0.ply", "half1.ply"], 3000)
    assert "none.ply: No such" in scanfit("cuboid", "--merge", "half0.ply", "none.ply", *where, code=1).stderr


def test_names_cannot_drive_the_terminal(where, files):
    design = json.dumps(DESIGN).replace("shifted", "\\u001b[2J\\u009b2J")
    (files / "design.json").write_text(design)
    (files / "pipes.ply").rename('a"\n\x1b.ply')
    said = scanfit("reconstruct", 'a"\n\x1b.ply', "--prior", "design.json", *where).stdout
    assert said.startswith('a"??.ply: 4 cylinders') and "  ?[2J??2J: moved by 0.1" in said


def test_a_service_that_refuses_or_is_absent_ends_the_batch(launch):
    service = launch(env={"SCANFIT_TOKEN": TOKEN})
    words = ["cuboid", "box.ply", "pipes.ply"]
    said = scanfit(*words, *on(service), code=3).stderr
    assert "SCANFIT_TOKEN" in said and "1 of 2 clouds were not tried" in said
    assert "revoked" in scanfit(*words, *on(service), code=3, token="wrong").stderr
    assert "wrote box.step" in scanfit("cuboid", "box.ply", "-o", "box.step", *on(service), token=TOKEN).stdout
    with closing(socket.socket()) as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = "http://127.0.0.1:%d" % unheard.getsockname()[1]
        assert f"the request to {url} failed" in scanfit(*words, "--server", url, code=3).stderr


@contextmanager
def waiting_on_a_terminal(service):
    """A client whose bar shows that its job is queued, behind one that is stuck."""
    stuck = StuckCloud(service)
    stuck.running_job()
    screen, terminal = pty.openpty()
    command = [BINARY, "cuboid", "box.ply", *on(service)]
    with open(screen, "rb", 0) as output, subprocess.Popen(command, env=ENV, stdout=PIPE, stderr=terminal) as client:
        try:
            os.close(terminal)
            shown = b""
            while not re.search(rb"\r\[\.{20}\] +0% +\d+ s +queued +box", shown):
                assert select.select([output], [], [], PATIENCE)[0]
                shown += output.read(1000)
            yield stuck, client, output
        finally:
            client.kill()


def test_an_interruption_clears_the_bar_and_removes_the_job(launch):
    service = launch("--workers", "1")
    with waiting_on_a_terminal(service) as (stuck, client, output):
        client.terminate()
        assert client.wait(PATIENCE) == -signal.SIGTERM
        assert output.read(100000).endswith(b"\r\x1b[K")
    assert [job["status"] for job in service.get("/v1/jobs")["items"]] == ["running"]
    stuck.free_worker()


def test_the_client_waits_out_a_restart_of_the_service(launch):
    service = launch("--workers", "1")
    service.flags += ("--port", str(service.port))
    with waiting_on_a_terminal(service) as (stuck, client, _):
        service.stop(signal.SIGKILL)
        stuck.mend()
        service.start()
        assert b"1 cuboid" in client.communicate(timeout=PATIENCE)[0] and client.returncode == 0


def enlarged(points):
    """A file that is too large for a form."""
    return ply(np.hstack([points, np.zeros((len(points), 1_200_000 // len(points)))]))


def test_large_files_give_the_same_results_and_go_with_their_job(service, files):
    (files / "large.ply").write_bytes(enlarged(box()))
    (files / "bad.ply").write_bytes(enlarged(box())[:-5000])
    words = ["reconstruct", "--merge", "large.ply", "pipes.ply", "--prior", "design.json", "--units", "m"]
    [there], [here] = jobs(*words, *on(service)), jobs(*words)
    assert untimed(there["result"]) == untimed(here["result"])
    assert [cloud["name"] for cloud in service.get("/v1/clouds")["items"]] == ["pipes.ply", "large.ply"]
    assert service.send("DELETE", f"/v1/jobs/{there['id']}").status == 204
    camera = ["--intrinsics", '{"fx": 500, "fy": 500.5, "cx": 2, "cy": 2}']
    said = scanfit("cuboid", "--merge", "large.ply", "bad.ply", *camera, *on(service), "--delete", code=1).stderr
    assert "cloud bad.ply: " in said
    eventually(lambda: leftovers(service) == [])


def test_a_large_file_is_resumed_after_cuts_and_a_kill(service, files):
    (files / "large.ply").write_bytes(enlarged(box()))
    service.flags += ("--port", str(service.port))
    with BadNetwork(service, {"PATCH": [("cut", 3_000_000), ("reply", 503), ("call", service.restart)]}) as network:
        assert "1 cuboid" in scanfit("cuboid", "large.ply", *on(network)).stdout
    assert [headers["Upload-Offset"] for method, headers in network.seen if method == "PATCH"] == ["0"] + 3 * [
        "3000000"
    ]


def test_a_busy_service_is_waited_for_and_a_lost_reply_makes_no_second_job(service):
    with BadNetwork(service, {"POST": [("reply", 429), ("cut", 1000), ("cut", None)]}) as network:
        started = time.monotonic()
        [job] = jobs("cuboid", "box.ply", *on(network))
    assert time.monotonic() - started > 2  # a second for Retry-After, and half of one for each cut
    assert [one["id"] for one in service.get("/v1/jobs")["items"]] == [job["id"]]


def test_an_upload_that_is_interrupted_or_whose_file_changes_is_removed(service, files):
    (files / "large.ply").write_bytes(enlarged(box()))
    with BadNetwork(service, {"PATCH": [("call", lambda: client.terminate())]}) as network:
        client = subprocess.Popen([BINARY, "cuboid", "large.ply", *on(network)], env=ENV)
        assert client.wait(PATIENCE) == -signal.SIGTERM
    with BadNetwork(service, {"PATCH": [("call", lambda: os.truncate("large.ply", 1000))]}) as network:
        assert "changed while" in scanfit("cuboid", "large.ply", *on(network), code=1).stderr
    assert service.get("/v1/clouds")["items"] == [] == service.get("/v1/jobs")["items"]
