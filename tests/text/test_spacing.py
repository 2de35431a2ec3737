import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticemt.text.sentences import split_sentences
from latticemt.text.spacing import Spacer


@pytest.mark.parametrize(
    ("language", "source", "words", "expected"),
    [
        ("de", "", "Datei » %s « fehlt .", "Datei »%s« fehlt."),
        ("de", "", "er sagt „ so “ , nicht ‚ anders ‘ .", "er sagt „so“, nicht ‚anders‘."),
        ("de", "", '" so " und " so " !', '"so" und "so"!'),
        ("de", "", "ein ( sehr [ altes ] ) Haus", "ein (sehr [altes]) Haus"),
        ("de", "", "Ein @-@ / Ausgabe mit 5 mg / ml", "Ein-/Ausgabe mit 5 mg/ml"),
        ("de", "", "das » %s « -Feld", "das »%s«-Feld"),
        ("de", "", "{ 0 } : %1$d Dateien", "{0}: %1$d Dateien"),
        ("de", "", "um 50 % höher", "um 50 % höher"),
        ("en", "", "up 50 % , is n't it ?", "up 50%, isn't it?"),
        ("en", "", "“ so ” , the user 's file", "“so”, the user's file"),
        ("fr", "", "l' été : « chaud » !", "l'été : « chaud » !"),
        ("es", "", "¿ qué « pasa » ?", "¿qué «pasa»?"),
        ("zh", "", "我 爱 Python 。", "我爱 Python。"),
        ("de", "set --name=value if a = b", "--name = Wert wenn a = b", "--name=Wert wenn a = b"),
        ("de", "in /tmp", "in / tmp", "in /tmp"),
        ("de", "use <file> here", "nimm < Datei > hier", "nimm <Datei> hier"),
        ("de", "if x < 5", "wenn x < 5", "wenn x < 5"),
    ],
)
def test_finished_text(language, source, words, expected):
    assert Spacer(language, source).join(words.split()) == expected


@given(
    st.sampled_from(["de", "en", "fr", "sv", "ja", ""]),
    st.text("ab /<>=%\"'", max_size=12),
    st.lists(st.text("as.,()\"'«»„“”’`/<>=%-", min_size=1, max_size=2), max_size=10),
)
def test_spacing_changes_only_spaces(language, source, words):
    text = Spacer(language, source).join(words)
    assert (text.replace(" ", ""), text) == ("".join(words), " ".join(text.split()))


@pytest.mark.parametrize(
    ("language", "segment", "expected"),
    [
        ("en", 'Dr. Smith left. "Why?" He said so.', ["Dr. Smith left.", '"Why?"', "He said so."]),
        ("en", "See No. 5, e.g. The End. Done", ["See No. 5, e.g. The End.", "Done"]),
        ("de", "Am 3. Mai kam er. Gut.", ["Am 3. Mai kam er.", "Gut."]),
        ("zh", "你好。再见。", ["你好。", "再见。"]),
    ],
)
def test_sentences(language, segment, expected):
    assert split_sentences(segment, language)[0] == expected


@given(st.text('aA1 .?\n\t"。', max_size=20).filter(str.strip))
def test_splitting_loses_no_character(segment):
    sentences, gaps = split_sentences(segment, "en")
    assert "".join(gap + sentence for gap, sentence in zip(gaps, [*sentences, ""], strict=True)) == segment
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
