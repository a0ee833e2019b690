"""Builds docker/Dockerfile from a git clone, and runs jobs in it. It needs no container engine and no image registry:
buildah works in a chroot, on a base that debootstrap makes."""

import json
import os
import re
import shutil
import socket
import ssl
import subprocess

import pytest
import yaml

from harness import box, ply
from installed import Installed, is_the_box, measures_a_box, run
from spec import ROOT

SUITE = "trixie"  # Debian 13, as in the Dockerfile
# As in Debian's slim images.
DPKG_SETTINGS = "force-unsafe-io\npath-exclude /usr/share/doc/*\npath-exclude /usr/share/man/*\n"
# Where the machine sets these, OpenBLAS misjudges its processor without them.
BLAS_SETTINGS = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("OPENBLAS_")]


def clone_working_tree(folder):
    """A clone of the checkout as it would be committed now."""
    git = "git", "--git-dir", folder / "origin", "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test"
    run("git", "init", "--bare", folder / "origin")
    run(*git, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "The working tree")
    run("git", "clone", (folder / "origin").as_uri(), folder / "clone")
    return folder / "clone"


class Buildah:
    """With a store of its own."""

    def __init__(self, folder):
        self.program = "buildah", "--root", folder / "store", "--runroot", folder / "state"

    def __call__(self, *arguments, **options):
        return run(*self.program, *arguments, **options)

    def inside(self, container, *command):
        return *self.program, "run", "--isolation", "chroot", container, "--", "env", *BLAS_SETTINGS, *command

    def make_base(self):
        """A bare Debian that gets its packages from where this machine does."""
        container = self("from", "scratch")
        root = self("mount", container)
        mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
        os.makedirs(f"{root}/etc/dpkg/dpkg.cfg.d")
        with open(f"{root}/etc/dpkg/dpkg.cfg.d/slim", "w") as settings:
            settings.write(DPKG_SETTINGS)
        run("debootstrap", "--variant=minbase", SUITE, root, *mirrors[:1])
        run("chroot", root, "apt-get", "clean")
        shutil.copy(ssl.get_default_verify_paths().cafile, f"{root}/etc/trusted.pem")
        npm = "NODE_EXTRA_CA_CERTS=/etc/trusted.pem", "npm_config_registry=" + run("npm", "config", "get", "registry")
        self("config", *(f"--env={setting}" for setting in npm), container)
        self("commit", "--rm", "--format", "docker", container, "base")


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    """Holds the image `scanfit`, and its first stage as `build`."""
    assert os.geteuid() == 0, "debootstrap and buildah's chroot need root"
    folder = tmp_path_factory.mktemp("image")
    tool = Buildah(folder)
    # The store holds over a gigabyte of small files, which can take minutes just to delete from a disk.
    run("mount", "--types", "tmpfs", "--options", "mode=755", "scanfit-image", folder)
    try:
        tool.make_base()
        clone = clone_working_tree(folder)
        build = "build --isolation chroot --format docker --layers --pull-never -f docker/Dockerfile".split()
        for target in ["--target", "build", "--tag", "build"], ["--tag", "scanfit"]:
            tool(*build, "--build-arg", "BASE=localhost/base", *target, ".", cwd=clone)
        yield tool
    finally:
        run("umount", "--lazy", folder)  # with every mount inside it


@pytest.fixture
def image(buildah):
    return json.loads(buildah("inspect", "--type", "image", "scanfit"))["Docker"]["config"]


@pytest.fixture
def inside(buildah):
    """Gives the command line that runs a command in a new container of the image. A chroot has the machine's network,
    so the container is set to a free port."""
    container = buildah("from", "--pull-never", "scanfit")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return lambda *command: buildah.inside(container, f"SCANFIT_PORT={port}", *command)


@pytest.fixture
def service(image, inside, tmp_path):
    with Installed(tmp_path, *inside(*image["Entrypoint"], *image["Cmd"])) as started:
        started.headers = {"Authorization": "Bearer " + run(*inside("cat", "/data/first-token"))}
        yield started


def test_the_image_runs_jobs_with_all_that_they_load(service):
    assert measures_a_box(service)
    laz = (ROOT / "tests/core/formats/samples/chunks.laz").read_bytes()
    assert service.fit("segment", laz)["result"]["points"] == 120000
    assert service.fit("segment", ply(box()), method="sct_net")["result"]["shapes"][0]["type"] == "plane"


def test_the_image_needs_a_token_and_its_command_makes_one(service, inside):
    service.headers = {}
    service.send("GET", "/v1/jobs").problem(401, "unauthorized")
    service.headers = {"Authorization": "Bearer " + run(*inside("scanfit", "token", "create", "survey"))}
    assert service.get("/v1/jobs")["items"] == []


def test_the_client_in_the_image_works_alone_and_on_a_service(service, inside):
    subprocess.run(inside("sh", "-c", "cat >box.ply"), input=ply(box()), check=True)
    token = "SCANFIT_TOKEN=" + service.headers["Authorization"].split()[1]
    for where in [], ["--server", f"http://127.0.0.1:{service.port}"]:
        job = json.loads(run(*inside(token, "no_proxy=*", "scanfit", "cuboid", "box.ply", "--json", *where)))
        assert is_the_box(job["result"]["shapes"][0]["size"])


def test_jobs_are_kept_in_the_volume(image, service, inside):
    job = service.fit("cuboid", ply(box()))
    service.stop()
    assert service.start().get(job["links"]["self"])["result"] == job["result"]
    assert list(image["Volumes"]) == ["/data"] and "scanfit.db" in run(*inside("ls", "/data")).split()


def test_the_health_check_passes_only_while_it_serves(image, service, inside):
    kind, script = image["Healthcheck"]["Test"]
    check = inside("sh", "-c", script)
    assert kind == "CMD-SHELL" and subprocess.run(check).returncode == 0
    service.stop()
    assert subprocess.run(check).returncode == 1
    service.start()


def test_the_image_has_the_package_and_neither_root_nor_the_build(inside):
    assert run(*inside("id", "-u")) == "10001"
    assert run(*inside("dpkg", "--search", "/usr/bin/scanfit")) == "scanfit: /usr/bin/scanfit"
    run(*inside("sh", "-c", "! command -v cc && ! test -e /src"))


def test_an_install_from_a_clone_outlives_the_clone(buildah, tmp_path):
    container = buildah("from", "--pull-never", "build")
    run(*buildah.inside(container, "sh", "-c", "make install && find /src -mindepth 1 -delete"))
    with Installed(tmp_path, *buildah.inside(container, "scanfit", "serve", "--port", "0")) as service:
        assert measures_a_box(service)


def test_the_compose_file_is_valid_and_agrees_with_the_image(image, inside):
    checked = run("docker-compose", "-f", ROOT / "docker/compose.yaml", "--profile", "cluster", "config")
    compose = yaml.safe_load(checked)["services"]["scanfit"]
    assert os.path.samefile("{context}/{dockerfile}".format(**compose["build"]), ROOT / "docker/Dockerfile")
    written = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]["scanfit"]
    assert [port.rsplit(":", 1)[1] + "/tcp" for port in written["ports"]] == list(image["ExposedPorts"])
    assert [volume.split(":")[1] for volume in written["volumes"]] == list(image["Volumes"])
    assert set(written["environment"]) <= set(re.findall(r"SCANFIT_\w+", run(*inside("scanfit", "serve", "--help"))))
