"""Pre-translating three of the installed German catalogues, with a domain trained on all the others."""

import os
import re
import subprocess
import tempfile
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from statistics import median

import polib
from sacrebleu import corpus_chrf

from benchmarks.common import LANGUAGES, ROUNDS, fresh_server, report, timed
from support import T5
from support.servers import LATTICEMT

_INSTALLED = Path("/usr/share/locale/de/LC_MESSAGES")
_TEST, _DEV = ("coreutils", "gtk20", "psql-15"), ("make", "tar", "wget")
_FOLDER = tempfile.TemporaryDirectory()


def _faults(path: Path) -> list[int]:
    """The lines of which `msgfmt` complains."""
    done = subprocess.run(
        ["msgfmt", "-c", "--use-fuzzy", "-o", os.devnull, path], capture_output=True, text=True
    )
    return [int(each) for each in re.findall(r":(\d+): (?!warning)", done.stderr)]


def _original(name: str, folder: Path) -> polib.POFile:
    """An MO file has no flags. `c-format` is put back on each message that passes the check with it."""
    path = folder / f"{name}.original"
    path.write_bytes(
        subprocess.run(["msgunfmt", _INSTALLED / f"{name}.mo"], capture_output=True, check=True).stdout
    )
    catalogue = polib.pofile(path)
    for entry in catalogue:
        entry.flags = ["c-format"] * ("%" in entry.msgid + entry.msgid_plural)
    catalogue.save()
    catalogue = polib.pofile(path)
    for line in _faults(path):
        next((each for each in catalogue[::-1] if each.linenum <= line), catalogue[0]).flags = []
    catalogue.save()
    return catalogue


@cache
def _prepared(names: tuple[str, ...]) -> Path:
    """A folder with the domain, the catalogues as they were, and in `empty` without their translations."""
    folder = Path(_FOLDER.name, names[0])
    for part in ("memory", "empty"):
        (folder / part).mkdir(parents=True)
    for path in _INSTALLED.glob("*.mo"):
        if path.stem not in names:
            (folder / "memory" / path.name).symlink_to(path)
    command = [*LATTICEMT, "train", *LANGUAGES, "--corpus", folder / "memory", "--out", folder / "domain"]
    print(" ", subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[0])
    for name in names:
        catalogue = _original(name, folder)
        for entry in catalogue:
            entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        catalogue.save(folder / f"empty/{name}.po")
    return folder


def _translate(address: str, *arguments: object) -> None:
    command = [*LATTICEMT, "translate", "--server", address, *map(str, arguments)]
    assert subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode < 2


def _kind(source: str) -> str:
    words = len(source.split())
    return (
        "multi-line"
        if "\n" in source.strip()
        else "1-2 words"
        if words < 3
        else "3-5 words"
        if words < 6
        else "longer"
    )


def quality(names: tuple[str, ...] = _TEST) -> None:
    folder = _prepared(names)
    with fresh_server(T5, "int8", f"--domain=debian={folder / 'domain'}") as (server, _):
        for label, flags in (("domain", ["--domain=debian"]), ("model", [])):
            _translate(server.address, "--source", folder / "empty", "--out", folder / f"by-{label}", *flags)
            pairs, entries, failed, errors, stored = defaultdict(list), 0, 0, 0, 0
            for name in names:
                errors += len(_faults(path := folder / f"by-{label}/{name}.po"))
                for old, new in zip(
                    polib.pofile(folder / f"{name}.original"), polib.pofile(path), strict=True
                ):
                    texts = [each.msgstr or each.msgstr_plural.get(0, "") for each in (new, old)]
                    pairs[_kind(old.msgid)].append(texts)
                    entries, failed, stored = (
                        entries + 1,
                        failed + (not texts[0]),
                        stored + bool(texts[0] and not new.fuzzy),
                    )
            scores = {
                f"chrF {kind} ({len(own)})": corpus_chrf(
                    [each[0] for each in own], [[each[1] for each in own]]
                ).score
                for kind, own in sorted(pairs.items())
            }
            report(label, entries=entries, from_memory=stored, failed=failed, msgfmt_errors=errors, **scores)


def speed() -> None:
    """The one-line messages of one catalogue, as a catalogue and as lines."""
    folder = _prepared(_TEST)
    catalogue = polib.pofile(folder / f"empty/{_TEST[2]}.po")
    catalogue[:] = [each for each in catalogue if "\n" not in each.msgid.strip() and not each.msgid_plural]
    catalogue.save(folder / "lines.po")
    (folder / "lines.txt").write_text("".join(each.msgid.strip("\n") + "\n" for each in catalogue))
    with fresh_server(T5, "int8", f"--domain=debian={folder / 'domain'}") as (server, _):
        run, ratios = partial(_translate, server.address, "--domain=debian", "--source"), []
        run(folder / "lines.txt")
        for turn in range(ROUNDS):
            as_lines = timed(partial(run, folder / "lines.txt"))[0]
            ratios.append(
                as_lines / timed(partial(run, folder / "lines.po", "--out", folder / f"{turn}.po"))[0]
            )
    report(_TEST[2], messages=len(catalogue), lines_a_second=len(catalogue) / as_lines, ratio=median(ratios))


CASES = {"quality": quality, "speed": speed, "dev": partial(quality, _DEV)}
