import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latticemt.localisation.approving import approve
from latticemt.localisation.pretranslating import check_catalogues
from latticemt_client.files import FileError
from support.documents import Files, edit, in_words, shout

FRONT = "---\ntitle: Cats\n---\n"
SOURCE = FRONT + "# Cats\n\nOne cat.\n\nTwo cats.\n\nThree cats.\n\n```\nfeed()\n```\n\n- Milk\n- Fish\n"
OUTPUT = FRONT + "# CATS\n\nONE CAT.\n\nZwei Katzen.\n\nTHREE CATS.\n\n```\nfeed()\n```\n\n- MILK\n- FISH\n"


@pytest.fixture
def files(tmp_path):
    """Drafts, of which a person has edited one."""
    files = Files(tmp_path, "md", SOURCE)
    files.fill()
    edit(files.out, "TWO CATS.", "Zwei Katzen.")
    return files


@pytest.mark.parametrize(
    ("old", "new", "before", "after", "asked"),
    [
        ("Two", "New.\n\nTwo", "Zwei", "NEW.\n\nZwei", ["New."]),
        ("Three", "New.\n\nThree", "THREE", "NEW.\n\nTHREE", ["New."]),
        ("# Cats", "New.\n\n# Cats", "# CATS", "NEW.\n\n# CATS", ["New."]),
        ("- Milk", "- New\n- Milk", "- MILK", "- NEW\n- MILK", ["New"]),
        ("Fish\n", "Fish\n\nNew.", "FISH\n", "FISH\n\nNEW.", ["New."]),
        ("One cat.", "A cat.", "ONE CAT.", "A CAT.", ["A cat."]),
        ("One cat.", "A cat.\n\nNew.", "ONE CAT.", "A CAT.\n\nNEW.", ["A cat.", "New."]),
        ("One cat.\n\n", "", "ONE CAT.\n\n", "", []),
        ("feed()", "feed(2)", "feed()", "feed(2)", []),
        ("# Cats", "## Cats", "# CATS", "## CATS", []),
        (
            "One cat.\n\nTwo cats.",
            "Two cats.\n\nOne cat.",
            "ONE CAT.\n\nZwei Katzen.",
            "Zwei Katzen.\n\nONE CAT.",
            [],
        ),
    ],
)
@pytest.mark.parametrize("has_run_between", [False, True])
def test_a_change_of_the_source_shifts_nothing(files, old, new, before, after, asked, has_run_between):
    if has_run_between:
        assert files.fill() == OUTPUT
    edit(files.source, old, new)
    assert files.fill() == OUTPUT.replace(before, after)
    assert files.asked == asked and not files.said
    assert files.stays()
    assert files.learnt() == {"Two cats.": "Zwei Katzen."}


def test_a_persons_text_stays_when_its_source_changes_and_is_not_learnt_until_edited(files):
    edit(files.source, "Two cats.", "Two dogs.")
    for _ in range(2):
        assert not files.learnt()
        assert files.fill() == OUTPUT
        assert "line 8: a person's text stays" in files.said[0]
    edit(files.out, "Katzen", "Hunde")
    assert files.learnt() == {"Two dogs.": "Zwei Hunde."}


def test_approval_settles_a_persons_text_whose_source_has_changed(files):
    edit(files.source, "Two cats.", "Two cats!")
    files.fill()
    approve(files.out)
    assert files.fill() == OUTPUT and not files.said
    assert files.learnt()["Two cats!"] == "Zwei Katzen."


def test_a_draft_stays_a_draft_when_its_like_is_inserted_before_it(tmp_path):
    files = Files(tmp_path, "md", "# One\n\nYes\n")
    files.fill()
    edit(files.source, "# One", "Yes\n\n# One")
    assert files.fill() == "YES\n\n# ONE\n\nYES\n"
    assert not files.learnt()


def test_a_persons_text_stays_when_its_source_goes(files):
    edit(files.source, "Two cats.\n\n", "")
    assert files.fill() == OUTPUT
    assert "line 8: the source has no such text" in files.said[0]
    assert files.stays() and not files.learnt()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("title: Cats", "title: Katzen"),
        ("feed()", "feed()  # füttern"),
        ("ONE CAT.", "Anmerkung.\n\nONE CAT."),
        ("ONE CAT.", "Eine.\n\nKatze."),
        ("# CATS", "## Katzen"),
        ("ONE CAT.", "One cat."),
    ],
)
def test_any_edit_outlasts_renewing_and_insertions(files, old, new):
    edit(files.out, old, new)
    edit(files.source, "Three cats.\n", "Three cats.\n\nNew.\n")
    expected = OUTPUT.replace(old, new).replace("CATS.\n", "CATS.\n\nNEW.\n")
    assert files.fill(renew=True) == expected
    assert files.stays()


def test_edited_front_matter_stays_before_a_new_first_block(files):
    edit(files.out, "title: Cats", "title: Katzen")
    edit(files.source, "# Cats", "New.\n\n# Cats")
    assert files.fill().startswith("---\ntitle: Katzen\n---\nNEW.\n\n# CATS\n")


def test_code_that_both_have_changed_stays_with_a_warning(files):
    edit(files.out, "feed()", "füttere()")
    edit(files.source, "feed()", "feed(2)")
    assert files.fill() == OUTPUT.replace("feed", "füttere")
    assert "the source has changed in the code" in files.said[0]


def test_a_persons_order_stays(files):
    edit(files.out, "- MILK\n- FISH", "- FISH\n- MILK")
    assert files.fill().endswith("- FISH\n- MILK\n")
    assert files.stays()


def test_a_deleted_paragraph_is_filled_again(files):
    files.fill()
    edit(files.out, "THREE CATS.\n\n", "")
    assert files.fill() == OUTPUT


def test_a_draft_follows_its_sources_link_unless_a_person_has_changed_it(tmp_path):
    files = Files(tmp_path, "md", "See [this](a).\n\nAnd [that](b).\n")
    files.fill()
    edit(files.out, "(b)", "(b-de)")
    edit(files.source, "(a)", "(c)")
    assert files.fill(renew=True) == "SEE [THIS](c).\n\nAND [THAT](b-de).\n"


def test_a_failed_segment_stays_in_the_sources_language_and_is_tried_again(tmp_path):
    files = Files(tmp_path, "md", "One\n\nTwo\n\nThree\n")
    assert files.fill(lambda text: "" if text == "Two" else shout(text)) == "ONE\n\nTwo\n\nTHREE\n"
    assert len(check_catalogues(files.source, files.out, "en", "de").missing) == 1
    assert files.fill() == "ONE\n\nTWO\n\nTHREE\n"
    assert files.asked == ["Two"]


def test_a_translation_that_equals_its_source_is_not_tried_again(tmp_path):
    files = Files(tmp_path, "md", "The Lord of the Rings\n")
    files.fill(str)
    assert files.stays()


def test_approved_drafts_are_learnt_and_never_renewed(files):
    approve(files.out)
    assert files.learnt()["One cat."] == "ONE CAT."
    assert files.fill(in_words(str.lower), renew=True) == OUTPUT


def test_an_ambiguous_place_is_named_and_its_remedy_works(files):
    edit(files.source, "Two cats.", "New.\n\nTwo dogs.")
    with pytest.raises(FileError, match=r"a\.de\.md, line 8 cannot be paired with .*a\.md, line 8"):
        files.fill()
    assert files.out.read_text() == OUTPUT and not files.asked
    edit(files.out, "Zwei", "New.\n\nZwei")
    assert files.fill() == OUTPUT.replace("Zwei", "NEW.\n\nZwei")


ENGLISH = "# Cats\n\nThey sleep.\n\nRun `feed` or `play`.\n\nThey purr.\n\n## FAQ\n\nAsk us.\n"
GERMAN = "# Katzen\n\nSie ruhen.\n\n`play` oder `feed` *ausführen*.\n\nEs brummt.\n\n## FAQ\n\nNur zu.\n"
PAIRS = {
    "Cats": "Katzen",
    "They sleep.": "Sie ruhen.",
    'Run <x id="1"/> or <x id="2"/>.': '<x id="2"/> oder <x id="1"/> ausführen.',
    "They purr.": "Es brummt.",
    "FAQ": "FAQ",
    "Ask us.": "Nur zu.",
}


def test_a_translation_with_no_record_is_paired_by_its_structure(tmp_path):
    files = Files(tmp_path, "md", ENGLISH, GERMAN)
    assert files.learnt() == PAIRS
    edit(files.source, "## FAQ", "- New\n\n## FAQ")
    assert files.fill() == GERMAN.replace("## FAQ", "- NEW\n\n## FAQ")
    assert files.stays() and files.learnt() == PAIRS


def test_with_no_record_only_certain_pairs_are_learnt_and_nothing_is_written(tmp_path):
    files = Files(tmp_path, "md", ENGLISH.replace("They purr.", "They eat.\n\nThey purr."), GERMAN)
    assert files.learnt() == {key: text for key, text in PAIRS.items() if key != "They purr."}
    with pytest.raises(FileError, match="line 7 cannot be paired"):
        files.fill()
    assert files.out.read_text() == GERMAN


def test_paragraphs_that_have_shifted_by_one_are_not_learnt(tmp_path):
    long = "Cats sleep for most of the day, and hunt when the sun has set."
    german = "Katzen schlafen fast den ganzen Tag und jagen nach Sonnenuntergang."
    files = Files(
        tmp_path, "md", f"# Cats\n\nNew.\n\nHello.\n\n{long}\n", f"# Katzen\n\nHallo.\n\n{german}\n\nAlt.\n"
    )
    assert files.learnt() == {"Cats": "Katzen"}


def test_a_copy_of_the_source_is_translated(tmp_path):
    files = Files(tmp_path, "md", ENGLISH, ENGLISH.replace("Ask us.", "Nur zu."))
    assert files.fill().endswith("THEY PURR.\n\n## FAQ\n\nNur zu.\n")


FRAMES = st.sampled_from(["{}", "{}", "# {}", "> {}", "{} `code`", "```\n{}\n```"])
CHANGES = st.tuples(st.sampled_from(["insert", "change", "delete", "edit", "run"]), st.integers(0, 9), FRAMES)


@settings(max_examples=100)
@given(st.lists(FRAMES, min_size=1, max_size=5), st.lists(CHANGES, max_size=8))
def test_no_history_loses_a_persons_text(tmp_path_factory, frames, changes):
    blocks = [frame.format(f"text{chr(97 + at)}") for at, frame in enumerate(frames)] + ["end"]
    files, edited = Files(tmp_path_factory.mktemp("history"), "md", "\n\n".join(blocks) + "\n"), []
    files.fill()
    for number, (change, at, frame) in enumerate([*changes, ("run", 0, "")]):
        at, new = at % max(1, len(blocks) - 1), [frame.format(f"new{chr(97 + number)}")]
        if change == "edit":
            words = [each for each in files.out.read_text().split() if each.isupper()]
            if words:
                edited.append(f"Mensch{words[at % len(words)].lower()}")
                edit(files.out, words[at % len(words)], edited[-1])
        elif change == "run":
            files.source.write_text("\n\n".join(blocks) + "\n")
            try:
                text = files.fill()
            except FileError:
                assert edited
                return
            assert all(text.count(each) == 1 for each in edited)
            assert edited or text.lower() == files.source.read_text()
            assert files.stays()
        elif change == "insert" or len(blocks) > 1:
            blocks[at : at + (change != "insert")] = [] if change == "delete" else new
