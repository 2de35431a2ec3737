"""Two replicas behind a real balancer. Envoy runs with the shipped settings, but for the addresses."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import yaml

from latticemt_client import Client
from support import ROOT
from support.servers import answer, eventually, free_port, item, listens, program, running, serve

HAPROXY = """
defaults
  mode http
  timeout connect 2s
  timeout client 1h
  timeout server 1h
  option redispatch 1
listen latticemt
  bind 127.0.0.1:{port} proto h2
  balance leastconn
  server first {0} proto h2 check inter 200ms
  server second {1} proto h2 check inter 200ms
"""


def haproxy(port, replicas):
    return HAPROXY.format(*replicas, port=port), ["-db", "-f"]


def envoy(port, replicas):
    def address(port):
        return {"socket_address": {"address": "127.0.0.1", "port_value": int(port)}}

    settings = yaml.safe_load((ROOT / "docker/envoy/envoy.yaml").read_text())
    settings["static_resources"]["listeners"][0]["address"] = address(port)
    del settings["static_resources"]["listeners"][1], settings["static_resources"]["clusters"][1]
    settings["static_resources"]["clusters"][0]["load_assignment"]["endpoints"][0]["lb_endpoints"] = [
        {"endpoint": {"address": address(each.rpartition(":")[2])}} for each in replicas
    ]
    return json.dumps(settings), ["--disable-hot-restart", "--config-path"]


@pytest.mark.parametrize("stop", ["terminate", "kill"])
@pytest.mark.parametrize("balancer", [haproxy, envoy])
def test_nothing_is_lost_when_a_replica_stops_midway(balancer, stop, tmp_path):
    path, port, numbers = program(balancer.__name__), free_port(), range(1500)
    flags = "--model", "none", "--workers", 1, "--drain-seconds", 0.2
    with ExitStack() as stack:
        replicas = [stack.enter_context(serve(tmp_path, *flags)) for _ in range(2)]
        settings, arguments = balancer(port, [each.address for each in replicas])
        (tmp_path / "settings.json").write_text(settings)
        stack.enter_context(
            running([path, *arguments, tmp_path / "settings.json"], stderr=subprocess.DEVNULL)
        )
        eventually(lambda: listens(port))
        client = stack.enter_context(Client(f"127.0.0.1:{port}"))
        threads = stack.enter_context(ThreadPoolExecutor(8))

        streams = [
            threads.submit(lambda: [each.text for each in client.translate_many(item(n, 5) for n in numbers)])
            for _ in range(4)
        ]
        singles = threads.map(lambda number: client.translate(*item(number)).text, numbers[:400])
        eventually(lambda: all(each.metric("sentences_total") for each in replicas))
        victim = max(replicas, key=lambda each: each.metric("streams"))
        assert victim.metric("streams")
        getattr(victim.process, stop)()

        assert list(singles) == [answer(number) for number in numbers[:400]]
        assert [each.result() for each in streams] == [[answer(number, 5) for number in numbers]] * 4
