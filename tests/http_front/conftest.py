import pytest

from support.web import web_server


@pytest.fixture(scope="session")
def web(tmp_path_factory, domain):
    with web_server(tmp_path_factory.mktemp("web"), domain) as server:
        yield server


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """The clients under test would send their calls to the environment's proxy."""
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
