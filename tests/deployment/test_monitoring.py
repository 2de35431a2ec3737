"""A real Prometheus with the shipped settings, rules and dashboard."""

import json
import math
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from latticemt_client import Client
from support import ROOT
from support.servers import (
    STORED_DOMAIN,
    eventually,
    fetch,
    free_port,
    item,
    output_of,
    program,
    running,
    serve,
)

SETTINGS = ROOT / "docker/prometheus/prometheus.yml"
RULES = SETTINGS.with_name("alerts.yml")


def test_promtool_passes_the_settings_and_each_alert_fires_when_it_should():
    assert "7 rules found" in output_of("promtool", "check", "config", SETTINGS)
    assert "SUCCESS" in output_of("promtool", "test", "rules", Path(__file__).with_name("alerts.yml"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    place = tmp_path_factory.mktemp("server")
    learning = "--domain", shutil.copytree(STORED_DOMAIN, place / "git"), "--learn", "git"
    with serve(place, "--model", "none", "--workers", 1, *learning) as server:
        yield server


def test_the_metrics_follow_the_conventions_and_the_rules_and_docs_name_real_ones(server):
    page = fetch(f"http://127.0.0.1:{server.metrics_port}/metrics")
    output_of("promtool", "check", "metrics", input=page)
    exported = set(re.findall(r"^latticemt_\w+", page, re.MULTILINE))
    assert set(re.findall(r"latticemt_\w+", RULES.read_text())) <= exported
    documented = (ROOT / "docs/monitoring.md").read_text()
    for name in re.findall(r"^# TYPE latticemt_(\w+)", page, re.MULTILINE):
        assert name.endswith("_created") or f"`{name}" in documented


def test_every_dashboard_query_returns_data(server, tmp_path):
    settings = yaml.safe_load(SETTINGS.read_text())
    settings["global"]["scrape_interval"], settings["rule_files"] = "200ms", [str(RULES)]
    (job,) = settings["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{server.metrics_port}"]}]
    (tmp_path / "settings.yml").write_text(yaml.safe_dump(settings))
    address = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=settings.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    dashboard = json.loads((ROOT / "docker/grafana/dashboards/latticemt.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]

    def values(query):
        client.translate(*item(1))
        client.learn([("Open the file.", "Die Datei öffnen.", "", "Die Akte öffnen.")], domain="git")
        client.translate("Open the file.", domain="git")
        try:
            reply = fetch(f"http://{address}/api/v1/query?" + urlencode({"query": query}))
        except OSError:  # it is starting
            return []
        found = (float(each["value"][1]) for each in json.loads(reply)["data"]["result"])
        return list(filter(math.isfinite, found))

    with (
        running([program("prometheus"), *flags], cwd=tmp_path, stderr=subprocess.DEVNULL),
        Client(server.address) as client,
    ):
        assert eventually(lambda: values('up{job="latticemt"}')) == [1]
        for query in queries:
            assert eventually(lambda query=query: values(query.replace("$__rate_interval", "1m")), 10), query
        assert 0.2 < values("latticemt_draft_change_ratio_sum / latticemt_draft_change_ratio_count")[0] < 0.6
    assert len(queries) > 20
