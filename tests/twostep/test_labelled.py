"""Reading labelled text, and the words of the middle language."""

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticemt import FileError, LanguageError, SettingsError, TwoStep, train
from latticemt.smt.twostep.middle import Middle, is_inflected
from latticemt.text import tagsets
from latticemt.text.labelled import Reader, TextFile, Word, is_labelled, parse
from latticemt.text.tokenizer import tokenize
from support import czech

CONLLU = """\
# text = Abych šel, dej 5 000.
1-2\tAbych\t_\t_\t_\t_\t_\t_\t_\t_
1\tAby\taby\tSCONJ\tJ,-------------\t_\t3\tmark\t_\t_
2\tbych\tbýt\tAUX\tVc-S---1-------\tMood=Cnd\t3\taux\t_\t_
3\tšel\tjít\tVERB\tVpYS----R-AA---\tTense=Past|Gender=Masc\t5\tadvcl\t_\tSpaceAfter=No
3.1\tjít\tjít\tVERB\t_\t_\t_\t_\t3:conj\t_
4\t,\t,\tPUNCT\tZ:-------------\t_\t3\tpunct\t_\t_
5\tdej\tdát\tVERB\tVi-S---2--A----\t_\t0\troot\t_\t_
6\t5 000\t5 000\tNUM\tC=-------------\t_\t5\tobj\t_\tSpaceAfter=No
7\t.\t.\tPUNCT\tZ:-------------\t_\t5\tpunct\t_\t_
"""


@pytest.mark.parametrize(
    ("tag", "reduced"),
    [
        ("NNFS6-----A----", "NFSA"),
        ("PPFS4--3-------", "PFS3"),
        ("AAIP2----2N----", "A2N"),
        ("RV--6----------", "R6"),
        ("VB-S---3P-AA---", "VPAA"),
        ("Dg-------1A----", "D-1A"),
        ("PROPN|Case=Loc|Gender=Fem|Number=Sing", "NOUN:Gender=Fem:Number=Sing"),
        ("DET,Person=3,Case=Loc,Gender=Masc,Neut", "PRON:Gender=Masc,Neut:Person=3"),
        ("ADJ:Case=Gen:Degree=Pos:Number=Plur:Polarity=Neg", "ADJ:Degree=Pos:Polarity=Neg"),
        ("ADP|AdpType=Prep|Case=Loc", "ADP:Case=Loc"),
        ("AUX|Number=Sing|Person=3|Tense=Pres|Voice=Act", "VERB:Tense=Pres:Voice=Act"),
        ("ADV|_", "ADV"),
    ],
)
def test_the_reduced_tag(tag, reduced):
    assert tagsets.reduced(tagsets.full(tag)) == reduced


def test_conllu_has_two_tag_sets_and_its_own_spacing():
    prague, universal = parse(CONLLU, "cs", ""), parse(CONLLU, "cs", "ud")
    assert prague.text == universal.text == "Abych šel, dej 5 000."
    assert prague.words[:2] == [("Abych", "Abych", "J,-------------"), ("šel", "jít", "VpYS----R-AA---")]
    assert universal.words[1].tag == "VERB:Gender=Masc:Tense=Past"


def test_labels_follow_our_own_tokens():
    sentence = parse(
        "Je-li|být|V &quot;|&quot;|Z a&#124;b|x|X &quot;|&quot;|Z dnů|den|N .|.|Z Dnů|den|M", "cs"
    )
    assert sentence.text == 'Je-li "a|b" dnů. Dnů'
    found = list(sentence.labels(["Je", "-li", '"', "a", "|", "b", '"', "dnů"]))
    assert (found[1], found[5], found[7]) == (("-li", "-li", "V"), ("b", "b", "X"), ("dnů", "den", "N"))
    assert list(sentence.labels(["Dnů"], "Dnů")) == [Word("Dnů", "den", "M")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a|a|DT b|b|NN", True),
        ("Files|file|NNS", True),
        (CONLLU, True),
        ("yes|no|never", False),
        ("use a|b|c", False),
    ],
)
def test_what_is_labelled(text, expected):
    assert is_labelled(text) == expected


@pytest.mark.parametrize(
    "text", [CONLLU + "\n" + CONLLU, "".join(line + "\n" for line in czech.MONOLINGUAL[:3])]
)
def test_a_byte_order_mark_and_line_ends_change_nothing(tmp_path, text):
    def read(data):
        (tmp_path / "text").write_bytes(data)
        return [each for each in Reader("cs", "").read(TextFile(tmp_path / "text")) if each.text]

    clean = read(text.encode())
    assert len(clean) > 1 and clean == read(codecs.BOM_UTF8 + f"\n{text}\n\n".replace("\n", "\r\n").encode())


@given(st.text("aZč+|&#43;<>[]%s￭.- ", min_size=1), st.sampled_from("+|"))
def test_a_word_of_the_middle_language_is_read_as_it_was_written(text, divider):
    for token in tokenize(text):
        word = Middle(token, "N+|" * is_inflected(token))
        assert Middle.read(word.written(divider)) == word == Middle.of(word.joined)


def spoil(old, new):
    return lambda text: text.replace(old, new, 1)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (
            "train.cs",
            spoil("server|server|", "server|"),
            r"train.cs, line 2: .* lacks a factor; write every token",
        ),
        ("mono.cs", spoil("|složka|", "||"), r"mono.cs, line 3: .* lacks a factor"),
        ("train.cs", spoil("AAIS1----1A----", "ADJA"), r"train.cs, line 1: the tag 'ADJA' .* --tags full"),
        ("mono.cs", spoil("NNFS1-----A----", "NOUN"), r"mono.cs, line 3: 'NOUN', .* is not a Prague"),
        ("train.cs", spoil("|NNFS1", "|x|NNFS1"), r"train.cs, line 3: .* too many factors"),
        ("mono.cs", lambda _: "\nPrázdný soubor\n", r"mono.cs, line 2: the words lack a lemma and a tag"),
        ("train.cs", lambda _: "Soubor\n" * len(czech.PAIRS), r"mono.cs, line 1: this is labelled text, but"),
        ("mono.cs", lambda _: CONLLU.replace("\n", "\r") + "\n\n", r"mono.cs, line 1: the lines end in a"),
        ("train.cs", lambda text: text.partition("\n")[2], r"has 84 sentences and .* has 83"),
        ("mono.cs", lambda _: CONLLU.replace("\tdát\t", "\t_\t"), r"mono.cs, line 8: 'dej' lacks a factor"),
        ("mono.cs", lambda _: CONLLU.replace("\tdát\t", "\t"), r"mono.cs, line 8: the row has 9 columns"),
        (
            "mono.cs",
            lambda _: CONLLU.replace("\n5\t", "\nx\t"),
            r"mono.cs, line 8: the row is no valid CoNLL-U",
        ),
    ],
)
def test_bad_files(tmp_path, name, change, message):
    files = czech.write(tmp_path)
    (tmp_path / name).write_text(change((tmp_path / name).read_text()))
    with pytest.raises(FileError, match=message):
        train(tmp_path / "domain", "en", "cs", **files, two_step=True)


def test_bad_usage(tmp_path):
    files, out = czech.write(tmp_path), tmp_path / "domain"
    with pytest.raises(FileError, match=r"train.cs, line 1: this is labelled text, .* add --two-step"):
        train(out, "en", "cs", **files)
    with pytest.raises(FileError, match=r"train.en, line 1: this is raw text, and --source-tags"):
        train(out, "en", "cs", **files, two_step=TwoStep(source_tags=True))
    with pytest.raises(LanguageError, match="simplemma has no lemmas for zu"):
        train(out, "en", "zu", **czech.write(tmp_path, czech.raw), two_step=True)
    for wrong in ({"tags": "some"}, {"paths": 5}, {"prune": float("nan")}, {"kept_forms": -1}):
        with pytest.raises(SettingsError, match="--"):
            TwoStep(**wrong)
