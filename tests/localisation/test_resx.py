""".NET's resources."""

import pytest

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.resx import ResxFile
from support.platforms import HOSTILE, fill, is_field, load, resgen, texts_of

HEADERS = {
    "resmimetype": "text/microsoft-resx",
    "version": "2.0",
    "reader": "System.Resources.ResXResourceReader, System.Windows.Forms",
    "writer": "System.Resources.ResXResourceWriter, System.Windows.Forms",
}


def data(name, value, attributes=' xml:space="preserve"', comment=""):
    comment = comment and f"\n    <comment>{comment}</comment>"
    return f'\n  <data name="{name}"{attributes}>\n    <value>{value}</value>{comment}\n  </data>'


def root(*entries):
    head = "".join(
        f'\n  <resheader name="{key}"><value>{each}</value></resheader>' for key, each in HEADERS.items()
    )
    return f"<root>\n  <!-- Schema -->{head}{''.join(entries)}\n</root>"


def resx(*entries):
    return load(ResxFile, root(*entries))


def test_objects_and_the_designers_data_are_left():
    source = resx(
        '\n  <assembly alias="System.Drawing" name="System.Drawing"/>',
        data("ok.Size", "75, 23", ' type="System.Drawing.Size, System.Drawing"'),
        data("ok.Image", "AAEC", ' mimetype="application/x-microsoft.net.object.binary.base64"'),
        data("ok.ImageKey", "tick"),
        data("&gt;&gt;ok.Name", "ok"),
        data("ok.Text", "&amp;Save", comment="A verb"),
        data("Brand", "Word", comment="{Locked}"),
    )
    assert texts_of(source.messages) == {"ok.Text": "&Save"}
    assert fill(source, None, {"ok.Text": "&Los"}).decode() == root(
        data("ok.Text", "&amp;Los", comment="A verb")
    )


def test_only_what_is_missing_is_added():
    source = resx(data("a", "A"), data("b.c", "B"), data("d", "D"))
    filled = fill(source, resx(data("b.c", "&#223;"), data("d", "")), {"a": "Ä", "d": "Đ"})
    assert filled.decode() == root(data("a", "Ä"), data("b.c", "&#223;"), data("d", "Đ"))


def test_a_translation_stays_text(tmp_path):
    texts = {f"s{at}": each for at, each in enumerate(HOSTILE)}
    filled = fill(resx(*(data(key, "x", "") for key in texts)), None, texts)
    assert texts_of(load(ResxFile, filled).messages) == texts
    compiled = resgen(filled, tmp_path)
    assert [each for each in HOSTILE if not is_field(each, compiled)] == []


def test_a_stray_brace_is_refused():
    source = resx(data("a", "{0:N2} left"))
    assert b"{{{0:N2}}}" in fill(source, None, {"a": "{{{0:N2}}}"})
    with pytest.raises(InvalidTranslation, match="brace"):
        fill(source, None, {"a": "{0:N2} }"})
