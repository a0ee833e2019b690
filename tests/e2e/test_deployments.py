"""Runs nodes with the settings of the Compose profile and of the Kubernetes manifests, on the tests' stores."""

import re
import subprocess

import pytest
import yaml

from harness import BINARY, box, ply
from observe import metric
from spec import ROOT

STOP_SECONDS = 2  # that a node may take after its drain


def manifests(name):
    return list(yaml.safe_load_all((ROOT / f"docker/kubernetes/{name}.yaml").read_text()))


def pod(name):
    return manifests(name)[0]["spec"]["template"]["spec"]


def kubernetes_node(role):
    """Its variables, and the seconds from SIGTERM to SIGKILL."""
    (container,) = pod(role)["containers"]
    pause = int(container["lifecycle"]["preStop"]["exec"]["command"][1]) if "lifecycle" in container else 0
    return {row["name"]: row["value"] for row in container["env"]}, pod(role)["terminationGracePeriodSeconds"] - pause


def compose_node(role):
    node = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"][role]
    return {name: value or "" for name, value in node["environment"].items()}, int(node["stop_grace_period"][:-1])


@pytest.mark.parametrize("node", [compose_node, kubernetes_node])
def test_a_deployment_splits_the_roles_and_scales_on_unfinished_jobs(launch, cluster, node):
    known = re.findall(r"SCANFIT_\w+", subprocess.check_output([BINARY, "serve", "--help"], text=True))
    (shared,) = pod("node")["containers"]

    def start(role):
        variables, grace = node(role)
        assert {name for name in variables if name.startswith("SCANFIT_")} <= set(known)
        assert 0 < int(variables["SCANFIT_DRAIN_TIMEOUT"]) < grace - STOP_SECONDS
        started = launch(env=variables | cluster)
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert started.send("GET", shared[probe]["httpGet"]["path"]).status == 200
        return started

    (trigger,) = manifests("scaling")[1]["spec"]["triggers"]
    name, statuses = re.search(r'(\w+)\{status=~"(.*)"\}', trigger["metadata"]["query"]).groups()
    api = start("api")
    job = api.submit("cuboid", api.upload(ply(box())))
    assert api.get(job["links"]["self"], {"Prefer": "wait=0.2"})["status"] == "queued"
    assert {status: metric(api, name, status=status) for status in statuses.split("|")} == {"queued": 1, "running": 0}
    start("worker")
    assert api.wait(job)["status"] == "succeeded"
