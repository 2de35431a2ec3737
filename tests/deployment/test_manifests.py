"""What can be checked of the compose files and the Kubernetes manifests with no container engine."""

import json
import os
import re
import shlex
from dataclasses import fields
from pathlib import Path

import pytest
import yaml

from latticemt.domains.manifest import read_manifest
from latticemt_client.wire import LIVENESS, SERVICE
from latticemt_server.config import Config
from latticemt_server.http_front.deepl import DEEPL
from latticemt_server.http_front.libretranslate import LIBRETRANSLATE
from support import ROOT
from support.servers import LATTICEMT, STORED_DOMAIN, eventually, output_of, serve

DOCKER = ROOT / "docker"
ENVOY = yaml.safe_load((DOCKER / "envoy/envoy.yaml").read_text())["static_resources"]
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
        ("127.0.0.1", port) for port in ("3000", "50051", "8080", "9090")
    ]
    for volume in (volume for service in services.values() for volume in service["volumes"]):
        assert volume["type"] == "volume" or Path(volume["source"]).exists()
    server = services["latticemt"]
    assert set(server["environment"]) <= VARIABLES and server["environment"].get("LATTICEMT_API_KEY") is None
    assert f" AS {server['build']['target']}\n" in (ROOT / "Dockerfile").read_text()
    assert (server["build"]["target"] == "cuda") == ("gpu" in overrides)


def kustomized(folder):
    return list(yaml.safe_load_all(output_of("kubectl", "kustomize", DOCKER / folder)))


@pytest.mark.parametrize("folder", ["kubernetes", "kubernetes-glossaries", "kubernetes-learning"])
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
    assert set(variables) <= VARIABLES | {"NAMESPACE"}
    draining = float(variables["LATTICEMT_DRAIN_DELAY"]) + Config.drain_seconds
    assert pods["latticemt"]["terminationGracePeriodSeconds"] > draining
    assert server["livenessProbe"]["grpc"] == {"port": Config.port, "service": LIVENESS}
    assert server["readinessProbe"]["grpc"] == {"port": Config.port, "service": SERVICE}


def test_envoy_sends_each_callers_documents_to_one_replica_and_spreads_the_rest():
    (manager,) = ENVOY["listeners"][1]["filter_chains"][0]["filters"]
    documents, rest = manager["typed_config"]["route_config"]["virtual_hosts"][0]["routes"]
    assert "hash_policy" in documents["route"] and "hash_policy" not in rest["route"]
    pattern = re.compile(documents["match"]["safe_regex"]["regex"])
    paths = [each.path for each in DEEPL.routes + LIBRETRANSLATE.routes]
    wanted = [each for each in paths if "document" in each or "file" in each]
    for prefix in ("", "/d/main", "/d/document"):
        assert [each for each in paths if pattern.fullmatch(prefix + each)] == wanted != []


def envoy_http_ports():
    """Those on which Envoy listens and calls."""
    (endpoint,) = ENVOY["clusters"][1]["load_assignment"]["endpoints"][0]["lb_endpoints"]
    places = ENVOY["listeners"][1], endpoint["endpoint"]
    return {each["address"]["socket_address"]["port_value"] for each in places}


@pytest.mark.parametrize(("overrides", "front"), [([], "latticemt"), (["replicas"], "envoy")])
def test_compose_answers_http_by_name_and_keeps_glossaries(overrides, front):
    services = composed(*overrides)
    variables = services["latticemt"]["environment"]
    (port,) = (each["target"] for each in services[front]["ports"] if each["published"] == "8080")
    assert {port} == {int(variables["LATTICEMT_HTTP_PORT"])} == envoy_http_ports()
    assert front in variables["LATTICEMT_HTTP_NAMES"].split(",")
    kept = [each["target"] for each in services["latticemt"]["volumes"] if each["type"] == "volume"]
    assert variables["LATTICEMT_GLOSSARY_FOLDER"] in kept


@pytest.mark.parametrize("folder", ["kubernetes", "kubernetes-glossaries", "kubernetes-learning"])
def test_kubernetes_answers_http_by_name_and_no_pod_has_glossaries_of_its_own(folder):
    documents = {(each["kind"], each["metadata"]["name"]): each for each in kustomized(folder)}
    pod = documents["Deployment", "latticemt"]["spec"]["template"]["spec"]
    (server,) = pod["containers"]
    variables = {each["name"]: each.get("value") for each in server["env"]}
    for name in ("latticemt", "latticemt-front"):
        (port,) = (
            each["port"] for each in documents["Service", name]["spec"]["ports"] if each["name"] == "http"
        )
        assert {port} == {int(variables["LATTICEMT_HTTP_PORT"])} == envoy_http_ports()
    names = variables["LATTICEMT_HTTP_NAMES"].split(",")
    assert {"latticemt-front", "latticemt-front.$(NAMESPACE).svc.cluster.local"} <= set(names)
    # A variable can only refer to an earlier one.
    assert list(variables).index("NAMESPACE") < list(variables).index("LATTICEMT_HTTP_NAMES")

    glossaries = Path(variables["LATTICEMT_GLOSSARY_FOLDER"])
    mounted = [
        each["name"] for each in server["volumeMounts"] if glossaries.is_relative_to(each["mountPath"])
    ]
    claims = [
        each["persistentVolumeClaim"]["claimName"] for each in pod["volumes"] if each["name"] in mounted
    ]
    modes = [documents["PersistentVolumeClaim", each]["spec"]["accessModes"] for each in claims]
    assert modes == ([] if folder == "kubernetes" else [["ReadWriteMany"]])
    assert server["securityContext"]["readOnlyRootFilesystem"]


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
