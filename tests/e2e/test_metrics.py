import shutil

from data_folder import StuckCloud
from harness import box, eventually, ply
from observe import metric, samples
from s3_proxy import error


def test_metrics_count_requests_and_jobs(launch):
    service, file = launch("--workers", "1"), ply(box())
    for _ in range(2):
        service.get(service.fit("cuboid", file)["links"]["self"])
    service.send("GET", "/v1/jobs/none")
    stuck = StuckCloud(service)
    jobs = [stuck.running_job(), stuck.submit(), stuck.submit()]
    assert [metric(service, "scanfit_jobs", status=status) for status in ("queued", "running")] == [2, 1]
    for job in reversed(jobs):
        service.send("POST", f"{job['links']['self']}/cancel")
    stuck.free_worker()
    for value, name, labels in [
        (0, "scanfit_jobs", {}),
        (2, "scanfit_http_requests_total", {"method": "POST", "route": "/v1/jobs", "status": "201"}),
        (1, "scanfit_http_requests_total", {"route": "/v1/jobs/{id}", "status": "404"}),
        (5, "scanfit_http_request_duration_seconds_count", {"route": "/v1/jobs"}),
        (1, "scanfit_http_refusals_total", {"problem": "not-found"}),
        (2, "scanfit_jobs_ended_total", {"type": "cuboid", "status": "succeeded"}),
        (3, "scanfit_jobs_ended_total", {"type": "cuboid", "status": "canceled"}),
        (3, "scanfit_job_duration_seconds_bucket", {"type": "cuboid", "le": "+Inf"}),
        (3, "scanfit_job_wait_seconds_count", {"type": "cuboid"}),
        (0, "scanfit_limit_used", {}),
    ]:
        eventually(lambda: metric(service, name, **labels) == value)
    buckets = [one.value for one in samples(service) if one.name == "scanfit_job_duration_seconds_bucket"]
    assert buckets == sorted(buckets) and buckets[-2] == 3
    assert metric(service, "scanfit_http_received_bytes_total") > 2 * len(file)
    assert metric(service, "scanfit_http_sent_bytes_total") > 0
    assert metric(service, "process_resident_memory_bytes") > 1e6 and 5 < metric(service, "process_open_fds") < 100


def test_clients_cannot_add_series(service):
    for number in range(20):
        service.send(f"M{number}", f"/v{number}")
        service.send("GET", f"/v1/clouds/{number}")
    eventually(lambda: metric(service, "scanfit_http_requests_total", status="404") == 40)
    routes = {(one.labels["method"], one.labels["route"]) for one in samples(service) if "route" in one.labels}
    assert routes <= {("other", "other"), ("GET", "/v1/clouds/{id}"), ("GET", "/metrics")}


def test_metrics_need_a_token_where_the_api_does(launch):
    service = launch(env={"SCANFIT_TOKEN": "the-token-of-the-scraper"})
    service.send("GET", "/metrics").problem(401, "unauthorized")
    service.headers = {"Authorization": "Bearer the-token-of-the-scraper"}
    assert metric(service, "process_max_fds") > 0


def test_a_service_that_cannot_write_is_alive_but_not_ready(service):
    assert service.get("/readyz")["status"] == "ok"
    shutil.rmtree(service.data / "scratch")
    assert "cannot be written" in service.send("GET", "/readyz").problem(503, "not-ready")
    assert service.get("/healthz")["status"] == "ok"


def test_readiness_asks_the_blob_store(bucket, proxy, launch):
    service = launch("--blobs", bucket.url, env=proxy.env)
    proxy.faults = {"GET .*/readiness": [error(404, "NoSuchBucket")]}
    assert "blob store" in service.send("GET", "/readyz").problem(503, "not-ready")
    assert service.get("/readyz")["status"] == "ok"


def test_every_node_counts_the_same_queue_and_only_its_own_endings(cluster, launch):
    api, other = launch("--role", "api", env=cluster), launch("--role", "api", env=cluster)
    job = api.submit("cuboid", api.upload(ply(box())))
    assert [metric(node, "scanfit_jobs", status="queued") for node in (api, other)] == [1, 1]
    worker = launch("--role", "worker", env=cluster)
    assert api.wait(job)["status"] == "succeeded"
    eventually(lambda: [metric(node, "scanfit_jobs_ended_total") for node in (worker, api, other)] == [1, 0, 0])
    assert "a worker" in worker.send("GET", "/v1/jobs").problem(404, "not-found")
    assert worker.get("/readyz")["status"] == "ok"
