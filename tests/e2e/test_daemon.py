import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

import spec
from data_folder import needs_data_folder
from harness import BINARY, BOX_SIZE, PATIENCE, box, ply
from raw_client import begin, head


def refusal(folder, *flags):
    """What the service says as it declines to start."""
    command = [BINARY, "serve", "--port", "0", "--data-dir", folder, *flags]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert ended.returncode in (1, 2) and "Sanitizer" not in ended.stderr, ended.stderr
    return ended.stderr


def test_bad_flags_are_named(tmp_path):
    assert "--wrokers" in refusal(tmp_path, "--wrokers", "2")
    assert "no flag --token;" in refusal(tmp_path, "--token=a-secret-that-no-log-may-hold")
    assert "--workers must be from 1" in refusal(tmp_path, "--workers=0")
    assert "--threads needs a value" in refusal(tmp_path, "--threads")
    assert "an IP address" in refusal(tmp_path, "--host", "scans.example")
    for url in ("scans.example", "https://", "https://me@scans.example", "https://scans.example/?a"):
        assert "--public-url must" in refusal(tmp_path, "--public-url", url)
    for origin in ("app.example", "null", "https://app.example/page", "https://*.example"):
        assert "--cors-origin takes" in refusal(tmp_path, "--cors-origin", origin)
    assert "once" in refusal(tmp_path, "--cors-origin=http://a.example", "--cors-origin=http://b.example")


def test_a_flag_overrides_its_variable(launch):
    service = launch("--workers", "3", env={"SCANFIT_WORKERS": "9", "SCANFIT_THREADS": "5"})
    assert "3 workers share 5 threads" in service.log.read_text()


def test_a_folder_or_port_in_use_is_refused(service, tmp_path):
    assert "another scanfit" in refusal(service.data)
    assert "in use" in refusal(tmp_path / "a" / "b", "--port", str(service.port))
    assert service.get("/readyz")["status"] == "ok"


def test_a_folder_with_other_peoples_files_is_left_alone(tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "scratch" / "thesis.tex").write_text("mine")
    assert "holds files" in refusal(tmp_path)
    assert (tmp_path / "scratch" / "thesis.tex").read_text() == "mine"


def test_a_folder_made_beforehand_shows_other_users_nothing(service):
    needs_data_folder(service)
    service.stop()
    shutil.rmtree(service.data)
    service.data.mkdir(0o755)
    service.start()
    shared = {path.name: path.stat().st_mode & 0o077 for path in service.data.iterdir()}
    assert "scanfit.db-wal" in shared and not any(shared.values()), shared


def test_a_schema_of_another_version_is_refused(service):
    needs_data_folder(service)
    service.stop()
    with closing(sqlite3.connect(service.data / "scanfit.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "schema version 99" in refusal(service.data)


def test_web_pages_cannot_drive_the_service(service):
    own = f"localhost:{service.port}"
    assert service.get("/v1/jobs", {"Host": own, "Origin": f"http://{own}"})["items"] == []
    assert "Host" in service.send("GET", "/v1/jobs", None, {"Host": "rebound.example"}).problem(403, "forbidden")
    reply = service.send("POST", "/v1/clouds", b"1 2 3\n", {"Origin": "https://elsewhere.example"})
    assert "Origin" in reply.problem(403, "forbidden")
    assert service.get("/v1/clouds")["items"] == []


def test_the_service_has_the_methods_of_its_spec_and_no_others(service):
    assert service.send("GET", "/openapi.yaml").body == (spec.ROOT / "openapi.yaml").read_bytes()
    for path, item in spec.SPEC["paths"].items():
        reply = service.send("PUT", path.replace("{id}", "any"), b"a body")
        reply.problem(405, "method-not-allowed")
        assert set(reply.headers["Allow"].lower().split(", ")) == item.keys() - {"parameters"}
    for path in ("/v1", "/v1/jobs/", "/v1/jobs/a/b", "/v1/jobs/%FF%22", "/v1/clouds/" + "a" * 999):
        service.send("GET", path).problem(404, "not-found")


def test_the_spec_lists_every_route_and_problem():
    routes = re.findall(r'\{"[A-Z]+", "(/[^"]*)"', (spec.ROOT / "server/routes/routes.c").read_text())
    assert set(routes) == spec.SPEC["paths"].keys()
    kinds = re.findall(r'X\(API_\w+, "([^"]+)"', (spec.ROOT / "api/problem.h").read_text())
    listed = spec.SPEC["components"]["schemas"]["Problem"]["properties"]["type"]["enum"]
    assert [f"urn:scanfit:problem:{kind}" for kind in kinds] == listed


def test_one_connection_serves_many_requests(service):
    with closing(service.connect()) as connection:
        for method, path, status in (("HEAD", "/healthz", 200), ("GET", "/v1/jobs/no", 404), ("GET", "/healthz", 200)):
            connection.request(method, path)
            reply = connection.getresponse()
            reply.read()
            assert (reply.status, reply.will_close) == (status, False)


def test_the_reply_to_a_head_has_no_body_even_where_that_would_stream(service):
    links = service.fit("cuboid", ply(box()))["links"]
    for path in (links["labels"], links["preview"], links["exports"]["csv"], links["events"]):
        with begin(service, head("HEAD", path) + head("GET", "/healthz", {"Connection": "close"})) as client:
            headers, rest = client.makefile("rb").read().split(b"\r\n\r\n", 1)
        assert b" 200 " in headers and rest[:5] in (b"", b"HTTP/")


def test_the_demo_fits_its_sample_and_prints_a_line_that_works(tmp_path):
    env = {**os.environ, "SCANFIT_PORT": "0", "SCANFIT_DATA_DIR": str(tmp_path), "no_proxy": "*"}
    with subprocess.Popen([spec.ROOT / "scripts/demo", BINARY], stdout=subprocess.PIPE, text=True, env=env) as demo:
        try:
            line = next(line for line in demo.stdout if line.startswith("  curl"))
            job = json.loads(subprocess.run(line, shell=True, capture_output=True, check=True, env=env).stdout)
        finally:
            demo.send_signal(signal.SIGINT)
    assert sorted(job["result"]["shapes"][0]["size"], reverse=True) == pytest.approx(BOX_SIZE, abs=0.003)
    assert demo.returncode == 0
