"""What holds for the string files of Android, Java, Apple, Qt and .NET alike."""

import gc
import plistlib
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.android import AndroidFile
from latticemt.formats.strings.apple import AppleStringsFile
from latticemt.formats.strings.properties import PropertiesFile
from latticemt.formats.strings.qt import QtFile
from latticemt.formats.strings.resx import ResxFile
from latticemt.formats.strings.stringsdict import StringsdictFile
from latticemt_client.files import FileError
from support import platforms
from support.platforms import fill, load, texts_of

SHAPES = {
    AndroidFile: ("<resources>\n", '  <!-- {0} -->\n  <string name="{0}">Text</string>\n', "</resources>\n"),
    PropertiesFile: ("", "# {0}\n{0}=Text\n", ""),
    AppleStringsFile: ("", '/* {0} */\n"{0}" = "Text";\n', ""),
    StringsdictFile: (
        "<plist><dict>\n",
        "  <key>{0}</key>\n  <dict><key>NSStringLocalizedFormatKey</key><string>Text</string></dict>\n",
        "</dict></plist>\n",
    ),
    QtFile: (
        '<TS language="de"><context>\n  <name>A</name>\n',
        '  <message><source>{0}</source><translation type="unfinished">Text</translation></message>\n',
        "</context></TS>\n",
    ),
    ResxFile: (
        "<root>\n",
        '  <data name="{0}" xml:space="preserve"><value>Text</value></data>\n',
        "</root>\n",
    ),
}
REAL = {
    AndroidFile: ("android/values/strings.xml", "android/values-de/strings.xml", platforms.aapt),
    PropertiesFile: ("properties/Bundle.properties", "properties/Bundle_de.properties", platforms.java),
    AppleStringsFile: (
        *(f"apple-strings/{each}.lproj/Localizable.strings" for each in ("en", "de")),
        lambda data, folder: platforms.gnustep(b"\xef\xbb\xbf" + data, folder),
    ),
    StringsdictFile: (
        *(f"apple-strings/{each}.lproj/Localizable.stringsdict" for each in ("en", "de")),
        lambda data, folder: plistlib.loads(data),
    ),
    QtFile: ("qt/libfm-qt.ts", "qt/libfm-qt_de.ts", platforms.lrelease),
    ResxFile: ("resx/Resources.resx", "resx/Resources.de.resx", platforms.resgen),
}
each_format = pytest.mark.parametrize("kind", SHAPES)


def sample(kind, numbers):
    head, entry, foot = SHAPES[kind]
    return head + "".join(entry.format(f"k{each}") for each in numbers) + foot


def completed(source, earlier, translate=lambda text: "Text"):
    held = texts_of(earlier.translations(source, "de")) if earlier else {}
    texts = {
        each.key: {name: translate(each.texts.get(name) or each.texts["other"]) for name in names}
        for each in source.messages
        if each.key not in held and (names := [""] if "" in each.texts else ["one", "other"])
    }
    return fill(source, earlier, texts), {key: each.get("", each) for key, each in texts.items()}


@each_format
@given(held=st.sets(st.integers(0, 5), min_size=1))
def test_any_part_is_completed_in_the_sources_order(kind, held):
    source = load(kind, sample(kind, range(6)))
    assert completed(source, load(kind, sample(kind, sorted(held))))[0].decode() == sample(kind, range(6))


@each_format
@pytest.mark.parametrize(
    "saved", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), str.rstrip], ids=range(3)
)
def test_a_file_stays_as_it_was_saved(kind, saved):
    whole = sample(kind, range(3))
    assert completed(load(kind, whole), load(kind, saved(sample(kind, [1]))))[0].decode() == saved(whole)
    assert completed(load(kind, saved(whole)), load(kind, sample(kind, [1])))[0].decode() == whole


@each_format
@given(text=st.text(st.sampled_from(list("\\\"'<>&]@?u0 \n\r\t=#*/;{}%")) | st.characters(codec="utf-8")))
def test_any_text_is_read_back(kind, text):
    source = load(kind, sample(kind, [0]))
    texts = {source.messages[0].key: f"{text}a{text}"}
    with suppress(InvalidTranslation):
        assert texts_of(load(kind, fill(source, None, texts)).translations(source, "de")) == texts


@each_format
@given(draws=st.data())
def test_a_damaged_file_is_refused_or_filled(kind, draws):
    text = sample(kind, range(3))
    for _ in range(draws.draw(st.integers(1, 3))):
        at = draws.draw(st.integers(0, len(text)))
        new = draws.draw(st.sampled_from(["", *"\\\"'<>/*=;#\n\r ", "\\u", "\\\n", "<b/>", "/*"]))
        text = text[:at] + new + text[at + draws.draw(st.integers(0, 9)) :]
    try:
        damaged = load(kind, text)
    except FileError:
        return
    clean = load(kind, sample(kind, range(4)))
    for source, earlier in (damaged, None), (damaged, clean), (clean, damaged):
        before = texts_of(earlier.translations(source, "de")) if earlier else {}
        filled, added = completed(source, earlier, lambda text: "Neu")
        after = texts_of(load(kind, filled).translations(source, "de"))
        assert (before | added).items() <= after.items()


@each_format
def test_time_is_linear(kind):
    def seconds(count):
        start = time.process_time()
        completed(load(kind, sample(kind, range(count))), load(kind, sample(kind, range(0, count, 2))))
        return time.process_time() - start

    gc.freeze()  # or a collection would search all that other tests have imported
    try:
        assert seconds(5000) < 40 * seconds(500)
    finally:
        gc.unfreeze()


@each_format
@pytest.mark.parametrize("is_new", [False, True])
def test_a_real_file_is_filled(kind, is_new, data, tmp_path):
    *names, tool = REAL[kind]
    english, german = ((data / "formats/localisation" / each).read_bytes() for each in names)
    source, earlier = load(kind, english), None if is_new else load(kind, german)
    filled, added = completed(source, earlier, lambda text: f"„Ü“ \\ ]]> */ {text}")
    result = load(kind, filled)
    held = texts_of(earlier.translations(source, "de")) if earlier else {}
    assert texts_of(result.translations(source, "de")) == held | added
    assert completed(source, result) == (filled, {})
    if earlier:
        lines = iter(filled.splitlines())
        assert all(each in lines for each in german.splitlines() if b'"unfinished"' not in each)
    tool(filled, tmp_path)
