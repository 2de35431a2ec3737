"""Lists are paired by position, so one whose length is not its source's is neither learnt nor completed."""

import json
import re

import pytest

from latticemt import check_catalogues
from latticemt.formats.memories.reading import gather
from support.filling import fill, write

SHAPES = {
    "xml": '<resources><string name="a">{}</string><string-array name="r">{}</string-array></resources>',
    "json": '{{"a": "{}", "r": {}}}',
    "yml": "a: {}\nr: {}\n",
}


class App:
    def __init__(self, folder, suffix):
        self.suffix, self.source, self.out = suffix, folder / f"en.{suffix}", folder / f"de.{suffix}"

    def say(self, path, *items, other="Done"):
        body = (
            "".join(f"<item>{each}</item>" for each in items) if self.suffix == "xml" else json.dumps(items)
        )
        write(path, SHAPES[self.suffix].format(other, body))

    def items(self):
        return re.findall(r"[A-Z]\w+", self.out.read_text())[1:]

    def learnt(self):
        return {each.source: each.target for each in gather((), [(self.source, self.out)], "en", "de").pairs}


@pytest.fixture(params=SHAPES)
def app(tmp_path, request):
    (app := App(tmp_path, request.param)).say(app.source, "Red", "Green", "Blue")
    return app


def test_a_persons_shorter_list_waits_for_an_empty_item(app):
    app.say(app.out, "Rot", "Blau", other="")
    done = fill(app.source, app.out)
    assert "has a length of 2, and its source of 3" in done.complaints[0] and app.items() == ["Rot", "Blau"]
    assert "XDone" in app.out.read_text() and len(check_catalogues(app.source, app.out).missing) == 1
    app.say(app.out, "Rot", "Blau", other="Fertig")
    assert app.learnt() == {"Done": "Fertig"}
    app.say(app.out, "Rot", "", "Blau", other="Fertig")
    assert fill(app.source, app.out).complaints == [] and app.items() == ["Rot", "XGreen", "Blau"]
    assert app.learnt() == {"Done": "Fertig", "Red": "Rot", "Blue": "Blau"}


def test_a_persons_longer_list_gets_a_warning(app):
    app.say(app.out, "Rot", "Gelb", "Grün", "Blau", other="Fertig")
    assert "warning: the list" in fill(app.source, app.out).complaints[0]
    assert app.learnt() == {"Done": "Fertig"} and check_catalogues(app.source, app.out).passed


def test_a_list_of_drafts_grows(app):
    fill(app.source, app.out)
    app.say(app.source, "Red", "Pink", "Green", "Blue")
    assert fill(app.source, app.out).complaints == []
    assert app.items() == ["XRed", "XPink", "XGreen", "XBlue"]


@pytest.mark.parametrize("items", [("Red", "Pink", "Green", "Blue"), ("Red", "Blue")])
def test_a_draft_that_a_person_shifts_stays_a_draft(app, items):
    fill(app.source, app.out)
    app.say(app.out, "Rot", "XGreen", "XBlue", other="Fertig")
    app.say(app.source, *items)
    assert fill(app.source, app.out).complaints and app.items() == ["Rot", "XGreen", "XBlue"]
    app.say(app.out, "Rot", *("" if each == "Pink" else f"X{each}" for each in items[1:]), other="Fertig")
    assert fill(app.source, app.out).complaints == []
    assert app.learnt() == {"Done": "Fertig", "Red": "Rot"}
