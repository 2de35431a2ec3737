"""Filling files with a stand-in for a translator, which puts a mark before each text."""

from types import SimpleNamespace

from latticemt import GuaranteeError, Hypothesis, Result
from latticemt.localisation.pretranslating import open_catalogues


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def fill(source, out, language="de", mark="X", renew=False, failing=(), stored=()):
    """The sources in `failing` fail, and those in `stored` come from the memory."""
    sent, complaints = [], []

    def translate(items):
        for source, *_ in items:
            sent.append(source)
            result = Result([Hypothesis(mark + source)], "memory" if source in stored else "model")
            yield Result(error=GuaranteeError("it failed")) if source in failing else result

    catalogues = open_catalogues(source, out, "en", language)
    report = catalogues.fill(translate, "en", language, complaints.append, renew)
    return SimpleNamespace(report=report, sent=sent, complaints=complaints)


def snapshot(folder):
    return {str(each.relative_to(folder)): each.read_bytes() for each in folder.rglob("*") if each.is_file()}
