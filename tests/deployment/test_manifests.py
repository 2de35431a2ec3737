"""What can be checked of the compose files and the Kubernetes manifests with no container engine."""

import json
import os
import shlex
from dataclasses import fields
from pathlib import Path

import pytest
import yaml

from latticemt.domains.manifest import read_manifest
from latticemt_client.wire import LIVENESS, SERVICE
from latticemt_server.config import Config
from support import ROOT
from support.servers import LATTICEMT, STORED_DOMAIN, eventually, output_of, serve

DOCKER = ROOT / "docker"
VARIABLES = {f"LATTICEMT_{each.name.upper()}" for each in fields(Config)} | {
    "LATTICEMT_MODEL",
    "LATTICEMT_DOMAIN",
    "LATTICEMT_LEARN",
    "HF_TOKEN",
}


def composed(*overrides):
    files = [f"--file={DOCKER / '.'.join(['compose', *each, 'yaml'])}" for each in [(), *zip(overrides)]]
    environment = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    environment["LATTICEMT_LEARN_KEY"] = "key"
    shown = output_of("docker-compose", *files, "config", "--format=json", env=environment)
    return json.loads(shown)["services"]


@pytest.mark.parametrize(
    "overrides", [[], ["gpu"], ["replicas"], ["gpu", "replicas"], ["replicas", "learning"]], ids=str
)
def test_compose_publishes_on_loopback_only(overrides):
    services = composed(*overrides)
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert sorted((port["host_ip"], port["published"]) for port in ports) == [
        ("127.0.0.1", port) for port in ("3000", "50051", "9090")
    ]
    for volume in (volume for service in services.values() for volume in service["volumes"]):
        assert volume["type"] == "volume" or Path(volume["source"]).exists()
    server = services["latticemt"]
    assert set(server["environment"]) <= VARIABLES and server["environment"].get("LATTICEMT_API_KEY") is None
    assert f" AS {server['build']['target']}\n" in (ROOT / "Dockerfile").read_text()
    assert (server["build"]["target"] == "cuda") == ("gpu" in overrides)


def kustomized(folder):
    return list(yaml.safe_load_all(output_of("kubectl", "kustomize", DOCKER / folder)))


@pytest.mark.parametrize("folder", ["kubernetes", "kubernetes-learning"])
def test_kubernetes_manifests_fit_the_schema_and_the_server(folder):
    schema = pytest.importorskip("kubernetes_validate")
    documents = kustomized(folder)
    for document in documents:
        schema.validate(document, "1.32", strict=True)
    pods = {
        each["metadata"]["name"]: each["spec"]["template"]["spec"]
        for each in documents
        if each["kind"] == "Deployment"
    }
    (settings,) = (each["metadata"]["name"] for each in documents if each["kind"] == "ConfigMap")
    assert pods["latticemt-front"]["volumes"][0]["configMap"]["name"] == settings
    (server,) = pods["latticemt"]["containers"]
    variables = {each["name"]: each.get("value") for each in server["env"]}
    assert set(variables) <= VARIABLES
    draining = float(variables["LATTICEMT_DRAIN_DELAY"]) + Config.drain_seconds
    assert pods["latticemt"]["terminationGracePeriodSeconds"] > draining
    assert server["livenessProbe"]["grpc"] == {"port": Config.port, "service": LIVENESS}
    assert server["readinessProbe"]["grpc"] == {"port": Config.port, "service": SERVICE}


def test_a_domain_that_learns_is_on_a_volume_that_is_kept_and_is_made_only_once(tmp_path):
    services = composed("learning")
    for name in ("latticemt", "domain"):
        (volume,) = (each for each in services[name]["volumes"] if each["target"] == "/domains")
        assert (volume["type"], volume["source"], volume.get("read_only")) == ("volume", "domains", None)
    assert "-g latticemt /models /domains" in (ROOT / "Dockerfile").read_text()

    documents = {(each["kind"], each["metadata"]["name"]): each for each in kustomized("kubernetes-learning")}
    pod = documents["Deployment", "latticemt"]["spec"]["template"]["spec"]
    (first,), (server,) = pod["initContainers"], pod["containers"]
    (claim,) = (each["persistentVolumeClaim"] for each in pod["volumes"] if each["name"] == "domains")
    assert documents["PersistentVolumeClaim", claim["claimName"]]["spec"]["accessModes"] == ["ReadWriteMany"]
    assert all(
        {"name": "domains", "mountPath": "/domains"} in each["volumeMounts"] for each in (first, server)
    )
    assert first["image"] == server["image"]
    for variables in (
        services["latticemt"]["environment"],
        {e["name"]: e.get("value") for e in server["env"]},
    ):
        assert variables["LATTICEMT_DOMAIN"] == f"{variables['LATTICEMT_LEARN']}=/domains/main"

    assert services["domain"]["command"] == first["command"][2:]
    script = first["command"][2].replace("/domains", str(tmp_path))
    output_of("sh", "-c", script.replace("latticemt train", shlex.join([*LATTICEMT, "train"])))
    assert read_manifest(tmp_path / "main").pairs == 0
    output_of("sh", "-c", script.replace("latticemt train", "false"))


def test_the_documented_reload_needs_only_a_shell_and_no_docker_kill(tmp_path):
    page = (ROOT / "docs/deployment.md").read_text()
    (line,) = (each for each in page.splitlines() if each.startswith("docker ") and "HUP" in each)
    *command, script = shlex.split(line)
    assert command == ["docker", "compose", "-f", "docker/compose.yaml", "exec", "latticemt", "sh", "-c"]
    *signalling, target = script.split()
    service = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]["latticemt"]
    assert (target, service["init"], "pid" in service) == ("1", True, False)
    with serve(tmp_path, "--model", "none", "--workers", 1, "--domain", STORED_DOMAIN) as server:
        # The server stands in for process 1, and the empty path for an image with no `kill` program.
        output_of("sh", "-c", " ".join([*signalling, str(server.process.pid)]), env={"PATH": str(tmp_path)})
        eventually(lambda: server.events("domain loaded"))
