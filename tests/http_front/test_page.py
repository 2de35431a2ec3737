"""The page at `/`, in Chromium, against a real server."""

import shutil

import polib
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from latticemt import train
from latticemt_client import Client
from support import EXAMPLES, T5, memory
from support.browser import chromium
from support.servers import config, eventually, serving

READER, TEACHER = "reader-key", "teacher-key"
SOURCE, OTHER = "Cannot open the branch within 2.5 seconds.", "You must lock the stash right now."
STORED, LOSSY = memory.PAIRS[0], "Open the file 4711"
MARKUP = '<img src="x" onerror="document.title=1">'
HOLD_ANSWERS = """
    const [fetch, words] = [window.fetch, arguments[0]];
    const {promise, resolve} = Promise.withResolvers();
    Object.assign(window, {held: 0, release: resolve});
    window.fetch = async (url, {signal, ...request}) => {
        if (!request.body.includes(words)) return fetch(url, request);
        const answer = await (await fetch(url, request)).json();
        window.held++;
        return promise.then(() => ({ok: true, json: async () => answer}));
    };"""
"""The answers to requests with some words wait for `release()`, and come even if they were aborted."""
WAIT = """
    const isBusy = () => [...document.querySelectorAll("[role=status]")].some((e) => /…$/.test(e.innerText));
    const check = () => (isBusy() ? setTimeout(check, 20) : arguments[0]());
    check();"""
DROP = """
    const dataTransfer = new DataTransfer();
    for (const [name, text] of arguments) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("domains")
    (folder / "terms.csv").write_text("en,de,kind\nfile 4711,Akte,exact\n")
    train(folder / "live", "en", "de", parallel=[memory.write(folder)], glossary=folder / "terms.csv")
    shutil.copytree(folder / "live", folder / "fixed")
    domains = {name: str(folder / name) for name in ("live", "fixed")}
    keys = {"api_key": READER, "learn_key": TEACHER}
    with serving(config(T5, "none", domains=domains, learn=["live"], http_port=0, **keys)) as server:
        yield server


@pytest.fixture(scope="module")
def client(server):
    with Client(server.address, api_key=READER) as client:
        yield client


@pytest.fixture(scope="module")
def browser(server):
    with chromium() as browser:
        browser.get(f"http://{server.http_address}/")
        yield browser


class Page:
    """The page, as a user works it. `page[id]` is an element."""

    def __init__(self, browser, address):
        self.browser, self.address, self.run = browser, address, browser.execute_script

    def __getitem__(self, name):
        return self.browser.find_element(By.ID, name)

    def open(self, path="", key=TEACHER):
        self.run("sessionStorage.setItem('latticemt-key', arguments[0])", key)
        self.browser.get(f"http://{self.address}/{path}")
        self.wait()
        return self

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return self.run(script, selector)

    def type(self, name, text):
        """Replace a field's text at one stroke, as pasting does."""
        self.run("arguments[0].select(); arguments[0].focus()", self[name])
        self.browser.execute_cdp_cmd("Input.insertText", {"text": text})

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def choose(self, name, text):
        Select(self[name]).select_by_visible_text(text)
        self.wait()

    def wait(self):
        self.browser.execute_async_script(WAIT)

    def translate(self, source):
        self.type("source", source)
        self["translate"].click()
        self.wait()
        return self["translation"].get_property("value")

    def teach(self, target):
        self.type("translation", target)
        self["teach"].click()
        self.wait()
        return self["teach-status"].text


@pytest.fixture
def page(browser, server):
    """The page at `/`. It may raise nothing, and break no rule of its content security policy."""
    yield Page(browser, server.http_address).open()
    assert [each for each in browser.get_log("browser") if each["source"] != "network"] == []


def test_a_translation_stands_beside_the_models_with_its_match_and_lattice(page, client):
    result = client.translate(SOURCE, domain="live", excerpt_arcs=30)
    assert page.translate(SOURCE) == result.text
    assert page["own-text"].text == client.translate(SOURCE).text != result.text
    assert page["own"].rect["x"] > page["translation"].rect["x"]
    assert int(page["confidence"].text.partition("%")[0]) == pytest.approx(100 * result.confidence, abs=0.51)
    assert page.texts("#closest p") == [result.closest.source, result.closest.target]
    assert page["match"].text == f"{result.match}% alike" and not page["warnings"].is_displayed()

    arcs = result.excerpts[0].arcs
    assert page.texts("#drawing .chosen text") == [each.words for each in arcs if each.chosen and each.words]
    assert len(page.texts("#drawing path")) == len(page.texts("#arc-rows tr")) == len(arcs)
    boxes = page.run("return [...document.querySelectorAll('#drawing rect')].map((each) => each.getBBox())")
    assert len(boxes) > 5
    for at, box in enumerate(boxes):
        beside = [each for each in boxes[:at] if abs(each["y"] - box["y"]) < box["height"]]
        assert all(not -each["width"] < each["x"] - box["x"] < box["width"] for each in beside)
    loaded = page.run("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert all(each.startswith(f"http://{page.address}/") for each in loaded)


def test_each_line_has_its_lattice_and_a_stored_text_has_none(page):
    page.choose("model", "none")
    assert page.translate(f"{SOURCE}\n{OTHER}").count("\n") == 1
    assert "No neural model" in page["own"].text and "Stash" not in page.texts("#drawing")[0]
    page.choose("sentence", OTHER)
    assert "Stash" in page.texts("#drawing")[0]
    assert page.translate(STORED[0]) == STORED[1] and page["origin"].text == "from the memory"
    assert not page["drawing"].is_displayed() and "the memory has" in page["lattice"].text


def test_warnings_are_listed(page, client):
    page.choose("model", "none")
    page.translate(LOSSY)
    assert page.texts("#warnings li") == client.translate(LOSSY, domain="live", model="none").warnings
    assert "4711" in page["warnings"].text


def test_with_no_domain_the_languages_are_chosen(page, client):
    assert not page["languages"].is_displayed()
    page.choose("domain", "No domain")
    page.type("target-lang", "fr")
    assert page.translate("Good morning.") == client.translate("Good morning.", target_lang="fr").text
    assert not any(page[each].is_displayed() for each in ("own", "teach", "closest", "lattice"))
    page.type("target-lang", "ja")
    page.translate("Good morning.")
    assert "ja" in page["error"].text and not page["result"].is_displayed()


def test_the_address_chooses_the_domain(page, client):
    assert page.open("d/fixed/")["domain"].get_property("value") == "fixed"
    assert page.translate(STORED[0]) == STORED[1]
    assert page["own-text"].text == client.translate(STORED[0]).text != STORED[1]
    assert not page["teach"].is_displayed() and "does not learn" in page["teach-hint"].text


def test_an_edit_is_taught_and_a_refusal_has_its_cause(page):
    source, target = "Cannot lock %s.", "Kann %s nicht verriegeln."
    page.translate(source)
    assert page.teach("Kann nicht verriegeln.").startswith("Refused: the placeholders or tags differ")
    assert page.teach(target).startswith("Learnt")
    page.type("source", OTHER)
    assert not page["teach"].is_enabled()
    assert page.translate(source) == target and page["origin"].text == "from the memory"
    page.choose("domain", "fixed (en → de)")
    assert page["origin"].text != "from the memory"


def test_a_key_is_asked_for_and_the_call_is_made_again(page):
    assert not page["key"].is_displayed()
    page.open(key="")
    page.press("wrong", Keys.ENTER)
    eventually(page["key"].is_displayed)
    assert "key" in page["error"].text and not page["translate"].is_enabled()
    page.press(READER, Keys.ENTER)
    eventually(page["translate"].is_enabled)
    assert not page["error"].text and not page["key"].is_displayed()
    page.translate("The cherry is ripe.")
    assert page.teach("Die Kirsche ist reif.").startswith("Not learnt")
    page.press(TEACHER, Keys.ENTER)
    eventually(lambda: page["teach-status"].text.startswith("Learnt"))
    assert page.run("return [localStorage.length, document.cookie, location.search]") == [0, "", ""]


def test_a_chosen_file_is_translated_and_downloaded(page, tmp_path):
    page.browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    page["file"].send_keys(str(EXAMPLES / "app.pot"))
    page.wait()
    assert page["file-summary"].text
    page["download"].click()
    saved = tmp_path / page["download"].get_attribute("download")
    eventually(lambda: saved.exists() and saved.stat().st_size)
    assert "Branch" in polib.pofile(saved)[0].msgstr


def test_a_dropped_file_shows_its_problems_and_a_bad_one_its_error(page):
    page.run(DROP, ["de.json", f'{{"good": "{STORED[0]}", "long": "{"word " * 3000}"}}'])
    page.wait()
    assert "limit" in page["file-problems"].text
    page.run(DROP, ["broken.json", '{"a": '])
    assert "broken.json" in eventually(lambda: page["error"].text) and not page["download"].is_displayed()
    page.run(DROP, ["a.txt", "One."], ["b.txt", "Two."])
    assert "one file at a time" in page["error"].text


def test_users_text_stays_text(page):
    page.translate(f"Open {MARKUP} the hook")
    assert page.teach(f"{MARKUP} Hook öffnen").startswith("Learnt")
    assert MARKUP in page.translate(f"Open {MARKUP} the patch")
    for place in ("#own-text", "#closest-source", "#closest-target", "#drawing", "#arc-rows"):
        assert MARKUP in page.texts(place)[0]
    assert "<img" in page.teach("Patch öffnen")
    assert page.texts("main img") == [] and page.browser.title == "latticemt"


def test_a_late_answer_never_replaces_a_newer_one(page):
    page.run(HOLD_ANSWERS, SOURCE)
    page.type("source", SOURCE)
    page["translate"].click()
    eventually(lambda: page.run("return held") == 2)
    assert page.translate(STORED[0]) == STORED[1]
    before = page.texts("main")
    page.browser.execute_async_script("release(); setTimeout(arguments[0], 50)")
    assert page.texts("main") == before and page["translation"].get_property("value") == STORED[1]


def test_a_server_that_cannot_be_reached_is_reported(page):
    page.run("window.fetch = () => Promise.reject(new TypeError('Failed to fetch'))")
    page.translate(SOURCE)
    assert page["error"].text == "Error: the server cannot be reached" and not page["status"].text


def test_the_keyboard_reaches_every_control_and_each_has_a_name(page):
    eventually(lambda: page.browser.switch_to.active_element == page["source"])
    page.press(OTHER)
    ActionChains(page.browser).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(Keys.CONTROL).perform()
    page.wait()
    names = []
    for _ in range(6):
        page.press(Keys.TAB)
        names.append(page.browser.switch_to.active_element.accessible_name)
    assert names == ["Translate", "Choose a file…", "Translation", "Teach", "Lattice", "The arcs as a table"]
    assert [page[each].accessible_name for each in ("model", "domain", "source")] == [
        "Model",
        "Domain",
        "Source",
    ]
    assert page["drawing"].find_element(By.TAG_NAME, "svg").accessible_name.startswith("Chosen path: Sie")


def test_a_phone_in_dark_mode(page):
    def emulate(width, scheme):
        size = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def red(element, name):
        return int(element.value_of_css_property(name).partition("(")[2].partition(",")[0])

    try:
        emulate(320, "dark")
        page.translate(f"{SOURCE}\nOpen {'x' * 60} now.")
        assert page.run("const page = document.documentElement; return page.scrollWidth <= page.clientWidth")
        assert page["own"].rect["y"] > page["teach"].rect["y"]
        label = page["drawing"].find_element(By.TAG_NAME, "text")
        assert red(page["lattice"], "background-color") < 50 and red(label, "fill") > 200
    finally:
        emulate(0, "")
