import pytest

pytest.register_assert_rewrite("harness", "export_readers", "spec")

import s3_server  # noqa: E402
from harness import Service  # noqa: E402


@pytest.fixture
def launch(tmp_path):
    started = []

    def start(*flags, env=None):
        folder = tmp_path / str(len(started))
        folder.mkdir()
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
