"""A real server with its HTTP port open, and the requests that tests send it."""

import json
import shutil
from base64 import b64encode
from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace
from uuid import uuid4

import requests
from standardwebhooks import Webhook

from support import T5
from support.servers import serve

READER, TEACHER, SECRET = "reader-key", "teacher-key", b64encode(b"webhook-secret" * 2).decode()
BEARER = {"authorization": f"Bearer {READER}"}


def send(verb, url, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(verb, url, **{"timeout": 120} | options)


def signed(change, secret=SECRET, when=None):
    """The options of a request as Weblate's webhook makes it, whose timestamp has a fraction."""
    body, name, when = json.dumps(change, ensure_ascii=False), uuid4().hex, when or datetime.now(UTC)
    signature = Webhook(secret).sign(name, when, body)
    headers = {"webhook-id": name, "webhook-timestamp": str(when.timestamp()), "webhook-signature": signature}
    return {"data": body.encode(), "headers": headers | {"content-type": "application/json"}}


@contextmanager
def web_server(place, domain):
    """t5-small with keys, a domain `git` that does not learn, and its copy `live` that does."""
    flags = ["--model", T5, "--device", "cpu", "--workers", 1, "--threads", 1, "--http-port", 0]
    flags += ["--domain", f"git={domain}", "--domain", shutil.copytree(domain, place / "live")]
    flags += ["--learn", "live", "--api-key", READER, "--learn-key", TEACHER, "--webhook-secret", SECRET]
    flags += ["--glossary-folder", place / "glossaries", "--log-level", "debug"]
    with serve(place, *flags) as served:
        yield SimpleNamespace(served=served, url=f"http://{served.http_address}", place=place)
    log = served.log.read_text()
    assert not [each for each in (READER, TEACHER, SECRET, "Branch", "branch", "fault") if each in log]
