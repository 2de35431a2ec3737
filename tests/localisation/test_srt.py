from contextlib import suppress
from pathlib import Path

import pytest
import srt
from hypothesis import given, settings
from hypothesis import strategies as st

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.messages import Translation
from latticemt.formats.strings.srt import SrtFile
from latticemt_client.files import FileError
from support.documents import Files, edit, in_words, shout


def subtitles(*cues):
    """Each cue is the second at which it starts, and its text."""
    return "\n".join(
        f"{number}\n00:00:{start:02},000 --> 00:00:{start + 2:02},000\n{text}\n"
        for number, (start, text) in enumerate(cues, 1)
    )


CUES = [
    (0, "{\\an8}<i>It was a dark night</i>\n<i>in the old town.</i>"),
    (3, "- Who is there?\n- <i>Only me.</i>"),
    (6, "I came to say..."),
    (8, "...that we must go."),
    (14, "♪ La la ♪"),
    (17, "It is <b>now</b> or never."),
]
SOURCE = subtitles(*CUES)
GERMAN = {
    "It was a dark night in the old town.": "Es war dunkel in der alten Stadt.",
    "Who is there?\nOnly me.": "Wer ist da?\nNur ich.",
    "I came to say that we must go.": "Ich wollte sagen, dass wir nun gehen müssen.",
    "La la": "Tra la",
    "It is <b>now</b> or never.": "Es heißt <b>jetzt</b> oder nie, mein lieber alter Freund.",
}
OUTPUT = subtitles(
    (0, "{\\an8}<i>Es war dunkel in\nder alten Stadt.</i>"),
    (3, "- Wer ist da?\n- <i>Nur ich.</i>"),
    (6, "Ich wollte sagen,..."),
    (8, "...dass wir nun gehen müssen."),
    (14, "♪ Tra la ♪"),
    (17, "Es heißt <b>jetzt</b> oder nie,\nmein lieber alter Freund."),
).replace(",...", "...")


@pytest.mark.parametrize(
    "variant", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip, lambda text: text + "\n"]
)
def test_sentences_are_translated_whole_and_all_else_stays(tmp_path, variant):
    files = Files(tmp_path, "srt", variant(SOURCE))
    assert files.fill(GERMAN.get) == variant(OUTPUT)
    assert files.stays() and not files.learnt()


def test_utf16_is_read_and_written(tmp_path):
    files = Files(tmp_path, "srt", SOURCE.encode("utf-16"))
    files.fill(GERMAN.get)
    assert files.out.read_bytes() == OUTPUT.encode("utf-16")


@pytest.mark.parametrize(
    ("translation", "expected"), [("我们必须走了", ["我们必", "须走了"]), ("Gehen!", ["Gehen!", "Gehen!"])]
)
def test_a_translation_with_no_spaces_fills_each_cue(tmp_path, translation, expected):
    files = Files(tmp_path, "srt", subtitles((0, "We have"), (2, "to go.")))
    assert [each.content for each in srt.parse(files.fill(lambda _: translation))] == expected


def test_cues_are_paired_by_time_and_a_missing_one_is_filled(tmp_path):
    source = subtitles((0, "One."), (3, "Two."), (6, "Three."))
    files = Files(tmp_path, "srt", source, subtitles((0, "Eins."), (6, "Drei."), (20, "Übersetzt von A.")))
    assert files.learnt() == {"One.": "Eins.", "Three.": "Drei."}
    assert files.fill() == subtitles((0, "Eins."), (3, "TWO."), (6, "Drei."), (20, "Übersetzt von A."))
    assert files.stays()


def test_a_persons_cue_follows_its_source_to_new_times(tmp_path):
    files = Files(tmp_path, "srt", subtitles((0, "One."), (3, "Two."), (6, "Three.")))
    files.fill()
    edit(files.out, "TWO.", "Zwei.")
    files.source.write_text(subtitles((0, "New."), (3, "One."), (6, "Two."), (9, "Four.")))
    assert files.fill() == subtitles((0, "NEW."), (3, "ONE."), (6, "Zwei."), (9, "FOUR."))
    assert files.stays() and files.learnt() == {"Two.": "Zwei."}


def test_a_changed_source_replaces_a_draft_but_not_a_persons_text(tmp_path):
    files = Files(tmp_path, "srt", subtitles((0, "One."), (3, "Two.")))
    files.fill()
    edit(files.out, "TWO.", "Zwei.")
    files.source.write_text(subtitles((0, "Five."), (3, "Six.")))
    assert files.fill() == subtitles((0, "FIVE."), (3, "Zwei."))
    assert "line 5: a person's text stays" in files.said[0]
    assert files.stays() and not files.learnt()


def test_a_persons_part_of_a_sentence_outlasts_renewing(tmp_path):
    files = Files(tmp_path, "srt", subtitles((0, "We have"), (2, "to go.")), subtitles((0, "Wir müssen")))
    assert files.fill() == subtitles((0, "Wir müssen"), (2, "TO GO."))
    assert files.fill(in_words(str.title), renew=True) == subtitles((0, "Wir müssen"), (2, "To Go."))


def test_a_cue_that_a_person_has_given_other_times_stays(tmp_path):
    files = Files(tmp_path, "srt", subtitles((0, "One."), (3, "Two.")))
    files.fill()
    edit(files.out, "03,000", "03,200")
    before = files.out.read_text()
    assert files.fill(renew=True) == before


def test_a_persons_cue_whose_times_another_has_taken_is_ambiguous(tmp_path):
    files = Files(tmp_path, "srt", subtitles((0, "One."), (3, "Two.")))
    files.fill()
    edit(files.out, "ONE.", "Eins.")
    files.source.write_text(subtitles((0, "Two.")))
    with pytest.raises(FileError, match="line 1 is a person's text whose source is gone"):
        files.fill()


def test_times_that_overlap_in_part_are_ambiguous(tmp_path):
    files = Files(
        tmp_path, "srt", subtitles((0, "One.")), subtitles((0, "Eins.")).replace("00,000", "01,300")
    )
    with pytest.raises(FileError, match=r"line 1 cannot be paired .* same times"):
        files.fill()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Some text\n", 1),
        (SOURCE.replace("00:00:03,000 --> 00:00:05,000\n", ""), 7),
        (SOURCE.replace("03,000 -->", "03,000 ->"), 7),
        (SOURCE.replace("00:00:08,000\n", "8\n"), 12),
    ],
)
def test_a_malformed_cue_is_refused_with_its_line(text, line):
    with pytest.raises(FileError, match=f"a.srt, line {line}: "):
        SrtFile(text.encode(), Path("a.srt"))


SIGNS = [*"<>- \n.", "a", "7", "\n\n", "</i>", "<i>", "{\\an1}", "00:00:01,000", " --> ", "♪", "…"]
texts = st.lists(st.sampled_from(SIGNS), max_size=8).map("".join)


def filled(text, translate):
    file, translations = SrtFile(text.encode(), Path("a.srt")), {}
    for message in file.messages:
        with suppress(InvalidTranslation):
            file.check(message, texts := {"": translate(message.texts[""])})
            translations[message.key] = Translation(texts, True)
    return file.filled(None, translations, "de").decode()


def frames(text):
    return [
        (
            each.index,
            each.start,
            each.end,
            each.content.count("<i>") - each.content.count("</i>"),
            "\n\n" in each.content,
        )
        for each in srt.parse(text)
    ]


@settings(max_examples=200)
@given(texts, texts)
def test_a_translation_never_makes_or_breaks_a_cue(before, after):
    assert frames(filled(SOURCE, lambda text: before + text + after)) == frames(SOURCE)


@settings(max_examples=150)
@given(texts, texts)
def test_any_cues_are_read_and_written_or_refused(first, second):
    source = subtitles((0, first), (2, second))
    with suppress(FileError):
        assert SrtFile(source.encode(), Path("a.srt")).filled(None, {}, "de") == source.encode()
        assert filled(source, shout).count("-->") == source.count("-->")


def test_a_real_translation_stays_and_is_learnt(data, tmp_path):
    english, german = (
        (data / f"formats/localisation/srt/synfig-02-first-animation.{each}.srt").read_bytes()
        for each in ("en", "de")
    )
    files = Files(tmp_path, "srt", english, german)
    assert files.fill() == german.decode()
    assert (
        files.learnt()["All images are saved in the PNG format."]
        == "Alle Bilder sind im PNG-Format gespeichert."
    )
    assert not files.asked
