import os

import pytest

pytest.register_assert_rewrite("harness", "export_readers", "spec")

import postgres_server  # noqa: E402
import s3_server  # noqa: E402
from harness import Service  # noqa: E402

ON_CLUSTER = os.environ.get("STORES") == "cluster"


def new_cluster(postgres_url, bucket):
    return bucket.env | {"SCANFIT_DATABASE": postgres_server.new_database(postgres_url), "SCANFIT_BLOBS": bucket.url}


@pytest.fixture
def launch(tmp_path, request, monkeypatch):
    started = []

    def start(*flags, env=None):
        folder = tmp_path / str(len(started))
        folder.mkdir()
        if ON_CLUSTER and not {"cluster", "bucket"} & set(request.fixturenames):
            # In the environment, so that scanfit token finds them too.
            bucket = s3_server.Bucket(request.getfixturevalue("s3_variables"))
            for name, value in new_cluster(request.getfixturevalue("postgres_url"), bucket).items():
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


@pytest.fixture(scope="session")
def postgres_url():
    with postgres_server.server() as url:
        yield url


@pytest.fixture
def cluster(postgres_url, bucket):
    """The variables of an empty database and bucket. Each `launch(env=cluster)` starts one more node on them."""
    return new_cluster(postgres_url, bucket)
