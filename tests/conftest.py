import os

import pytest

pytest.register_assert_rewrite("harness", "export_readers", "spec")

import postgres_server  # noqa: E402
import s3_server  # noqa: E402
from harness import Service  # noqa: E402
from s3_proxy import Proxy  # noqa: E402

ON_CLUSTER = os.environ.get("STORES") == "cluster"


@pytest.fixture
def new_cluster(request):
    """Each database goes when its test ends, while it is still in memory. Removing them all from a disk is slow."""
    made = []

    def make(bucket):
        made.append(postgres_server.new_database(request.getfixturevalue("postgres_url")))
        return bucket.env | {"SCANFIT_DATABASE": made[-1], "SCANFIT_BLOBS": bucket.url}

    yield make
    for url in made:
        postgres_server.drop_database(url)


@pytest.fixture
def launch(tmp_path, request, monkeypatch, new_cluster):
    started = []

    def start(*flags, env=None):
        folder = tmp_path / str(len(started))
        folder.mkdir()
        if ON_CLUSTER and not {"cluster", "bucket"} & set(request.fixturenames):
            # In the environment, so that scanfit token finds them too.
            bucket = s3_server.Bucket(request.getfixturevalue("s3_variables"))
            for name, value in new_cluster(bucket).items():
                monkeypatch.setenv(name, value)
            monkeypatch.setenv("SCANFIT_LEASE_SECONDS", "3")
        started.append(Service(folder, *flags, env=env))
        return started[-1].start()

    yield start
    for service in started:
        if service.process:
            service.stop()


@pytest.fixture
def service(launch):
    return launch()


@pytest.fixture(scope="session")
def s3_variables():
    if not s3_server.is_installed():
        pytest.skip("SeaweedFS is missing; see scripts/setup-seaweedfs")
    with s3_server.server() as variables:
        yield variables


@pytest.fixture
def bucket(s3_variables):
    return s3_server.Bucket(s3_variables)


@pytest.fixture
def proxy(bucket):
    with Proxy(bucket) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_url():
    with postgres_server.server() as url:
        yield url


@pytest.fixture
def cluster(new_cluster, bucket):
    """The variables of an empty database and bucket. Each `launch(env=cluster)` starts one more node on them."""
    return new_cluster(bucket)
