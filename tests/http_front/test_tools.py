"""The protocols of translation tools, called by their own clients, on t5-small with a domain."""

import gzip
import io
import json
import shutil
import subprocess
from base64 import b64decode
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.error import HTTPError

import deepl
import polib
import pytest
from hypothesis import given, settings
from hypothesis_jsonschema import from_schema
from jsonschema import validate
from libretranslatepy import LibreTranslateAPI
from openapi_spec_validator import validate as validate_openapi

import latticemt_client as lc
from latticemt_server.http_front.glossaries import Glossaries
from latticemt_server.http_front.openapi import document
from support import EXAMPLES, memory
from support.servers import output_of, program
from support.web import BEARER, READER, TEACHER, send, signed

OPEN, OPENED = "Cannot open the branch right now.", "Kann den Branch gerade nicht öffnen."
GERMAN = "Die Datei kann nicht geöffnet werden, weil sie zu groß ist."
PO = f'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\nmsgid "{OPEN}"\nmsgstr ""\n'


@pytest.fixture
def client(web):
    with closing(deepl.DeepLClient(READER, server_url=web.url)) as made:
        yield made


def german(client, text, **options):
    return client.translate_text(text, **{"source_lang": "EN", "target_lang": "DE"} | options).text


def libre(web, q, prefix="", **fields):
    fields = {"q": q, "source": "en", "target": "de", "api_key": READER} | fields
    return send("POST", f"{web.url}{prefix}/translate", json=fields)


def test_http_gives_the_texts_of_grpc(web, client):
    sources = [source for source, _ in memory.HELD_OUT[::4]] + ["My colleague is away.\n\nCall  me, A & B."]
    with lc.Client(web.served.address, api_key=READER) as grpc:
        wanted = [each.text for each in grpc.translate_many(sources, domain="git")]
    assert [
        each.text for each in client.translate_text(sources, source_lang="EN", target_lang="DE")
    ] == wanted
    assert libre(web, sources).json() == {"translatedText": wanted}
    assert {"deepl", "libretranslate", "grpc"} <= {each["protocol"] for each in web.served.events("call")}
    assert web.served.metric("sentences_total") >= 3 * len(sources)


def test_deepl_languages_and_usage(client):
    assert [each.code for each in client.get_source_languages()] == ["EN"]
    assert [each.name for each in client.get_target_languages()] == ["German", "French", "Romanian"]
    assert {each.target_lang for each in client.get_glossary_languages()} == {"de", "fr", "ro"}
    before = client.get_usage().character.count
    assert client.translate_text(OPEN, target_lang="DE").billed_characters == len(OPEN)
    assert client.get_usage().character.count == before + len(OPEN)


def test_the_source_language_is_detected(client):
    done = client.translate_text([OPEN, GERMAN, "OK", "Αγίου Δημητρίου 63, Άλιμος, Ελλάδα"], target_lang="DE")
    assert [(each.detected_source_lang, each.text) for each in done[:2]] == [("EN", OPENED), ("DE", GERMAN)]
    assert [each.detected_source_lang for each in done[2:]] == ["EN", "EN"]
    with pytest.raises(deepl.DeepLException, match=r"text 1 seems to be French .* translates en into de"):
        client.translate_text("Impossible d'ouvrir le fichier parce qu'il est trop grand.", target_lang="DE")


def test_the_languages_choose_the_domain_or_the_model(web, client):
    assert german(client, OPEN, target_lang="DE-CH") == OPENED
    assert "ouvrir" in german(client, OPEN, target_lang="FR")
    assert "ouvrir" in libre(web, OPEN, "/d/git", target="fr").json()["translatedText"]
    assert libre(web, OPEN, "/d/none").status_code == 404


def test_tags(client):
    xml = {"tag_handling": "xml", "ignore_tags": ["x"]}
    text = 'could not read the tag &quot;<x id="24"></x>&quot;: <x id="29"></x>'
    assert german(client, text, **xml) == 'konnte das Tag »<x id="24"></x>« nicht lesen: <x id="29"></x>'
    text = '<d><p>Please open the file <x id="1"></x>today<x id="2"></x>, if possible.</p><x>Open</x></d>'
    assert german(client, text, **xml) == (
        '<d><p>Bitte die Datei <x id="1"></x>heute<x id="2"></x> öffnen, falls möglich.</p><x>Open</x></d>'
    )
    text = f'<p title="{OPEN}">{OPEN}</p><pre>{OPEN}</pre><h1>{OPEN}</h1>'
    assert german(client, text, tag_handling="html", ignore_tags="h1") == text.replace(OPEN, OPENED, 2)


def test_what_libreoffice_sends(web):
    form = {"auth_key": READER, "target_lang": "DE", "text": f"<p>{OPEN}</p>"}
    [done] = send("POST", f"{web.url}/v2/translate?tag_handling=html", data=form).json()["translations"]
    assert done["text"] == f"<p>{OPENED}</p>"


@pytest.mark.filterwarnings("ignore:glossary is deprecated")
def test_glossaries_of_both_versions(web, client):
    old = client.create_glossary("Wörter", "EN", "DE", {"branch": "Zweig"})
    assert "Zweig" in german(client, OPEN, glossary=old)
    assert client.get_glossary_entries(old) == {"branch": "Zweig"}
    assert client.get_glossary(old.glossary_id).entry_count == 1
    entries = deepl.MultilingualGlossaryDictionaryEntries
    client.replace_multilingual_glossary_dictionary(old.glossary_id, entries("en", "de", {"branch": "Ast"}))
    assert "Ast" in german(client, OPEN, customizations=deepl.TranslationCustomizations(glossary_ids=[old]))
    lenient = deepl.TranslationCustomizations(glossary_ids=[old], on_no_match="skip")
    assert "ouvrir" in german(client, OPEN, target_lang="FR", customizations=lenient)
    client.update_multilingual_glossary_dictionary(old.glossary_id, entries("en", "de", {"Git": "Git"}))
    client.update_multilingual_glossary_dictionary(old.glossary_id, entries("en", "fr", {"branch": "rameau"}))
    new = client.update_multilingual_glossary_name(old.glossary_id, "Words")
    assert [each.name for each in client.list_multilingual_glossaries()] == ["Words"]
    held = client.get_multilingual_glossary_dictionary_entries(new, "en", "de")
    assert held.entries == {"branch": "Ast", "Git": "Git"}
    assert Glossaries(web.place / "glossaries").get(new.glossary_id).entries("en", "fr") == [
        ("branch", "rameau")
    ]
    client.delete_multilingual_glossary_dictionary(new, source_lang="en", target_lang="fr")
    with pytest.raises(deepl.DeepLException, match="no terms from en into fr"):
        german(client, OPEN, target_lang="FR", glossary=new.glossary_id)
    assert [each.name for each in client.list_glossaries()] == ["Words"]
    client.delete_multilingual_glossary(new)
    with pytest.raises(deepl.DeepLException, match="no such glossary"):
        client.get_multilingual_glossary(new.glossary_id)


def test_a_glossary_as_a_spreadsheet_saves_it(client):
    saved = '\ufeffbranch,Zweig,,\r\n\r\n"a, b",c,EN,DE\r\nhook,crochet,en,fr\r\n'
    made = client.create_glossary_from_csv("csv", "en", "de", saved)
    assert client.get_glossary_entries(made) == {"branch": "Zweig", "a, b": "c"}
    client.delete_glossary(made)
    for row, cause in (
        ("c;d", "comma"),
        (",d", "a source"),
        ("c,d,noun,a note", "no more"),
        ("c,d %s", "placeh"),
    ):
        with pytest.raises(deepl.DeepLException, match=f"line 2.* {cause}"):
            client.create_glossary_from_csv("csv", "en", "de", f"a,b\n{row}\n")


def translated_document(client, name, data, **options):
    out = io.BytesIO()
    client.translate_document(io.BytesIO(data), out, filename=name, target_lang="DE", **options)
    return out.getvalue().decode()


@pytest.fixture
def impatient(monkeypatch):
    """The client sleeps 5 s between two looks at a document."""
    sleep = deepl.deepl_client.time.sleep
    monkeypatch.setattr(deepl.deepl_client.time, "sleep", lambda seconds: sleep(min(seconds, 0.02)))


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("en.json", f'{{"a": "{OPEN}"}}', f'{{"a": "{OPENED}"}}'),
        ("../Read me.MD", f"# {OPEN}\n", f"# {OPENED}\n"),
        ("notes.txt", f"\ufeff{OPEN}\r\n\r\n{OPEN}\r\n", f"{OPENED}\r\n\r\n{OPENED}\r\n"),
    ],
)
def test_deepl_documents(client, impatient, name, text, wanted):
    assert translated_document(client, name, text.encode()) == wanted


def test_a_document_with_a_glossary_is_fetched_once_and_only_with_its_key(client, impatient):
    glossary = client.create_glossary("po", "EN", "DE", {"branch": "Zweig"})
    options = {"filename": "app.pot", "source_lang": "EN", "target_lang": "DE", "glossary": glossary}
    handle = client.translate_document_upload(PO, **options)
    assert client.translate_document_wait_until_done(handle).done
    with pytest.raises(deepl.DeepLException, match="no such document"):
        client.translate_document_get_status(deepl.DocumentHandle(handle.document_id, "0" * 64))
    client.translate_document_download(handle, out := io.BytesIO())
    assert "Zweig" in polib.pofile(out.getvalue().decode())[0].msgstr
    with pytest.raises(deepl.DeepLException, match="no such document"):
        client.translate_document_get_status(handle)
    client.delete_glossary(glossary)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.docx", b"PK\x03\x04", r": a\.docx is an office document"),
        ("a.json", b'{"a": ', r": a\.json, line 1"),
        ("a.txt", "Café".encode("cp1252"), r": a\.txt, line 1: the text is not UTF-8"),
        ("a.txt", GERMAN.encode(), "in German already"),
        ("a.json", b"{}", "no text to translate; check that it is the right file"),
        ("a.po", gzip.compress(PO.encode()), r": a\.po is compressed"),
    ],
)
def test_a_bad_document_is_refused_by_its_own_name(client, impatient, name, data, cause):
    with pytest.raises(deepl.DocumentTranslationException, match=cause):
        translated_document(client, name, data)


def test_deepl_node(web, tmp_path):
    command = [
        program("npm"),
        "install",
        "--prefix",
        tmp_path,
        "--ignore-scripts",
        "--no-audit",
        "deepl-node",
    ]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("npm cannot fetch deepl-node")
    script = shutil.copy(Path(__file__).with_name("deepl_node.mjs"), tmp_path)
    answers = json.loads(output_of("node", script, f"{web.url}/d/git", READER, cwd=tmp_path))
    assert "Zweig" in answers.pop("glossary")
    assert answers == {
        "text": OPENED,
        "tags": "konnte das Tag »<x>v1</x>« nicht lesen: %m",
        "targets": ["de", "fr", "ro"],
        "document": {"busy": OPENED},
    }


def test_libretranslatepy(web):
    api = LibreTranslateAPI(f"{web.url}/d/git", READER)
    text = 'could not read the tag "[X24X]": [X29X]'
    assert api.translate(text, "en", "de") == "konnte das Tag »[X24X]« nicht lesen: [X29X]"
    assert api.detect(GERMAN) == [{"language": "de", "confidence": 100.0}]
    english = {"code": "en", "name": "English", "targets": ["de", "fr", "ro"]}
    assert english in LibreTranslateAPI(web.url).languages()
    with pytest.raises(HTTPError, match="403") as refused:
        LibreTranslateAPI(web.url, "wrong").translate(OPEN, "en", "de")
    refused.value.close()


def test_libretranslate_alternatives_html_and_files(web):
    done = libre(
        web, "My colleague likes <b>new</b> ideas.", source="auto", format="html", alternatives=2
    ).json()
    assert len({done["translatedText"], *done["alternatives"]}) == 3
    assert (
        all("<b>" in each for each in done["alternatives"]) and done["detectedLanguage"]["language"] == "en"
    )
    form, files = {"source": "auto", "target": "de", "api_key": READER}, {"file": ("Zoë's app.pot", PO)}
    url = send("POST", f"{web.url}/d/git/translate_file", data=form, files=files).json()["translatedFileUrl"]
    fetched = send("GET", url)
    assert polib.pofile(fetched.content.decode())[0].msgstr == OPENED
    assert fetched.headers["content-disposition"] == "attachment; filename*=UTF-8''Zo%C3%AB%27s%20app.po"
    assert send("GET", url).status_code == 404


def test_a_suggestion_is_learnt_by_its_domain_alone(web):
    def suggest(prefix, key=TEACHER, s="Der Hook ist jetzt weg."):
        form = {"q": "The hook is gone.", "s": s, "source": "en", "target": "de", "api_key": key}
        return send("POST", f"{web.url}{prefix}/suggest", data=form)

    assert "name one, as in /d/git/" in suggest("").json()["error"]
    assert "--learn git" in suggest("/d/git").json()["error"]
    assert suggest("/d/live", READER).status_code == 403
    assert "placeholders" in suggest("/d/live", s="%s ist weg.").json()["error"]
    assert suggest("/d/live").json() == {"success": True}
    texts = [libre(web, "The hook is gone.", each).json()["translatedText"] for each in ("/d/live", "/d/git")]
    assert texts[0] == "Der Hook ist jetzt weg." != texts[1]


def test_masks_never_take_a_stored_translations_new_order(web):
    pair = {"source": "%s blocked %s", "target": "%2$s wurde von %1$s gesperrt"}
    teacher = {"authorization": f"Bearer {TEACHER}"}
    assert (
        send("POST", f"{web.url}/d/live/api/learn", json={"pairs": [pair]}, headers=teacher).json()["learnt"]
        == 1
    )
    text = libre(web, "[X5X] blocked [X11X]", "/d/live").json()["translatedText"]
    assert "%" not in text and text.index("[X5X]") < text.index("[X11X]") and "von" not in text


def test_opus_cat(web):
    def call(name, **query):
        query = {"tokenCode": READER, "srcLangCode": "eng", "trgLangCode": "deu", "modelTag": ""} | query
        return send("GET", f"{web.url}/{name}", params=query).json()

    assert call("MtRestService/TranslateJson", input=OPEN, modelTag='""')["translation"] == OPENED
    assert call("MTRestService/Translate", input=OPEN, modelTag="live") == OPENED
    tagged = call(
        "MtRestService/TranslateJson",
        input="Please open the file  TAGPAIRSTART today TAGPAIREND , if possible.",
    )
    assert tagged["translation"] == "Bitte die Datei TAGPAIRSTART heute TAGPAIREND öffnen, falls möglich."
    assert call("MtRestService/ListSupportedLanguagePairs") == ["en-de", "en-fr", "en-ro"]
    assert call("MtRestService/GetLanguagePairModelTags") == ["git", "live"]
    assert "the domain live" in call("d/live/MtRestService/CheckModelStatus")
    assert "no domain 'old'" in call("MtRestService/TranslateJson", modelTag="old")["Message"]
    assert send("POST", f"{web.url}/MtRestService/PreOrderBatch?tokenCode={READER}", json=[OPEN]).ok


def test_weblates_webhook(web):
    change = {"action": "Translation changed", "translation": "de_DE", "context": "menu"}
    change |= {
        "source": ["%d note waits", "%d notes wait"],
        "target": ["%d Notiz harrt", "%d Notizen harren"],
    }
    url, late = f"{web.url}/d/live/weblate/webhook", datetime.now(UTC) - timedelta(minutes=10)

    def stored():
        items = [{"source": each, "context": "menu", "form": at} for at, each in enumerate(change["source"])]
        done = send("POST", f"{web.url}/d/live/api/translate", json={"items": items}, headers=BEARER).json()
        return [each["hypotheses"][0]["text"] for each in done["results"]]

    for forged in (
        signed(change, "b3RoZXI="),
        signed(change, when=late),
        {"json": change, "headers": BEARER},
    ):
        assert send("POST", url, **forged).status_code == 403
    for other in (
        {"action": "Automatically translated"},
        {"action": "Marked for edit"},
        {"translation": "fr"},
        {"translation": "de_CH"},
    ):
        assert send("POST", url, **signed(change | other)).json()["learnt"] == 0
    assert stored() != change["target"]
    assert send("POST", url, **(first := signed(change))).json() == {"learnt": 2}
    assert stored() == change["target"]
    later = ["%d Notiz wartet", "%d Notizen warten"]
    assert send("POST", url, **signed(change | {"target": later})).ok and send("POST", url, **first).ok
    assert stored() == later


def test_our_json_has_lattices_scores_and_stacks(web):
    operation = send("GET", f"{web.url}/openapi.json").json()["paths"]["/api/translate"]["post"]
    example = operation["requestBody"]["content"]["application/json"]["example"]
    [result] = send("POST", f"{web.url}/api/translate", data=json.dumps(example), headers=BEARER).json()[
        "results"
    ]
    assert result["hypotheses"][0]["text"] == "Datei öffnen" and result["hypotheses"][0]["model_score"] < 0
    assert result["stacks"][0]["offered"] == 2 and result["size_before"] == {"states": 2, "arcs": 2}
    info = send("GET", f"{web.url}/api/info", headers=BEARER).json()
    assert [each["learns"] for each in info["domains"]] == [False, True] and info["limits"]["batch"] == 1024
    files = {"file": ("strings.xml", (EXAMPLES / "res/values/strings.xml").read_bytes())}
    done = send("POST", f"{web.url}/api/file", data={"domain": "git"}, files=files, headers=BEARER).json()
    assert "Branch" in b64decode(done["content"]).decode() and "0 failed" in done["summary"]
    form = {"domain": "git", "model": "other"}
    assert (
        "no model 'other'" in send("POST", f"{web.url}/api/file", data=form, files=files, headers=BEARER).text
    )


OPENAPI = document()


@pytest.mark.parametrize("path", ["/api/translate", "/api/learn"])
def test_requests_made_up_from_the_openapi_file(web, path):
    validate_openapi(OPENAPI)
    operation, shared = OPENAPI["paths"][path]["post"], {"components": OPENAPI["components"]}

    def schema(part):
        return part["content"]["application/json"]["schema"] | shared

    @settings(max_examples=40)
    @given(from_schema(schema(operation["requestBody"])))
    def check(body):
        reply = send(
            "POST", f"{web.url}/d/live{path}", json=body, headers={"authorization": f"Bearer {TEACHER}"}
        )
        assert reply.status_code in (200, 400, 404) and "ERROR_KIND_INTERNAL" not in reply.text
        validate(reply.json(), schema(operation["responses"]["200" if reply.ok else "default"]))

    check()
