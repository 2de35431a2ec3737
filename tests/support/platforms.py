"""Filling the platforms' string files with scripted texts, and reading them with each platform's own tool."""

import base64
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from lxml import etree

from latticemt.formats.strings.messages import Translation

HOSTILE = [
    "It's \"so\", isn't it",
    "a ]]> b <![CDATA[ c",
    "*/ d /* e // f",
    "--> <!-- g",
    "back\\slash \\n \\u0041 \\",
    "@string/other",
    "?attr/colour",
    '</string></value></translation><x y="1"> &amp; & <',
    '"; "key" = "value',
    "  two  spaces  ",
    "line\n  next=1\n#third\ttab\r",
    "=: # !",
    "50% off, 20% on",
    "größer 日本語 🙂\u2028\xa0.",
]

_JAVA = """
import java.io.*; import java.text.*; import java.util.*;
class Read {
    static String encoded(String text) throws Exception {
        return Base64.getEncoder().encodeToString(text.getBytes("UTF-8"));
    }
    public static void main(String[] args) throws Exception {
        var bundle = new PropertyResourceBundle(new FileInputStream(args[0]));
        for (String key : bundle.keySet()) {
            String value = bundle.getString(key);
            try {
                if (args.length > 1) value = MessageFormat.format(value, Integer.valueOf(args[1]), "B");
            } catch (IllegalArgumentException error) { value = "REFUSED"; }
            System.out.println(encoded(key) + " " + encoded(value));
        }
    }
}
"""


def load(kind, text):
    return kind(text if isinstance(text, bytes) else text.encode(), Path("file"))


def texts_of(messages):
    return {each.key: each.texts.get("", each.texts) for each in messages}


def fill(source, earlier, texts, language="de", needs_review=True):
    """`texts` has a text, or a plural's texts, for each key."""
    new = {key: {"": each} if isinstance(each, str) else each for key, each in texts.items()}
    for message in source.messages:
        if message.key in new:
            source.check(message, new[message.key])
    return source.filled(
        earlier, {key: Translation(each, needs_review) for key, each in new.items()}, language
    )


def run(program, *arguments):
    found = shutil.which(program, path=f"/usr/lib/qt6/bin{os.pathsep}{os.environ['PATH']}")
    if not found:
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([found, *map(str, arguments)], capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()[:2000]
    return done.stdout + done.stderr


def saved(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path


def aapt(data, folder):
    """The compiled resources, in which each string is a field of a protocol buffer."""
    manifest = saved(folder / "AndroidManifest.xml", b'<manifest package="org.example"/>')
    run("aapt2", "compile", saved(folder / "values/strings.xml", data), "-o", folder)
    flat = folder / "values_strings.arsc.flat"
    run(
        "aapt2",
        "link",
        "--proto-format",
        "--manifest",
        manifest,
        flat,
        "-o",
        folder / "app.zip",
    )
    with zipfile.ZipFile(folder / "app.zip") as archive:
        return archive.read("resources.pb")


def java(data, folder, *count):
    """A bundle's values; with a `count`, as `MessageFormat` formats them with it and `B`."""
    program = saved(folder / "Read.java", _JAVA.encode())
    rows = run("java", program, saved(folder / "a.properties", data), *count).decode().splitlines()
    return dict([base64.b64decode(each).decode() for each in row.split(" ")] for row in rows)


def lrelease(data, folder):
    """The forms of each source, as the compiled file has them."""
    report = run("lrelease", saved(folder / "a.ts", data), "-qm", folder / "a.qm")
    assert b"Removed plural forms" not in report
    run("lconvert", folder / "a.qm", "-o", folder / "back.ts")
    return {
        each.findtext("source"): [
            form.text for form in each.findall("*/numerusform") or each.findall("translation")
        ]
        for each in etree.parse(folder / "back.ts").iter("message")
    }


def resgen(data, folder):
    run("resgen", saved(folder / "a.resx", data), folder / "a.resources")
    return (folder / "a.resources").read_bytes()


def gnustep(data, folder):
    assert b"a dictionary" in run("plparse", saved(folder / "a.strings", data))


def is_field(text, compiled):
    """Whether a short `text` stands whole in `compiled`, after its length."""
    return bytes([len(text.encode())]) + text.encode() in compiled
