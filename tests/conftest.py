import pytest

pytest.register_assert_rewrite("harness", "export_readers", "spec")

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
