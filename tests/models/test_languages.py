"""Which of a model's codes a language gets."""

import pytest

from latticemt import LanguageError
from latticemt.models.languages import Languages


def languages(codes):
    return Languages(targets={code: token for token, code in enumerate(codes)})


@pytest.mark.parametrize(
    ("wanted", "codes", "expected", "base"),
    [
        ("zh-TW", "zho_Hans zho_Hant", "zho_Hant", "zh"),
        ("zh-HK", "cmn cmn_Hans cmn_Hant", "cmn_Hant", "zh"),
        ("zh-TW", "zh zht", "zht", "zh"),
        ("zh", "zho_Hant zho_Hans", "zho_Hans", "zh"),
        ("sr-Latn", "srp_Cyrl srp_Latn", "srp_Latn", "sr"),
        ("sr@latin", "sr sh", "sh", "sr"),
        ("sr", "hrv srp_Latn", "srp_Latn", "sr"),
        ("pt-BR", "por pob", "pob", "pt"),
        ("pt-BR", "pt pt_PT pt_br", "pt_br", "pt"),
        ("pt-PT", "pob por", "por", "pt"),
        ("pt-AO", "pt_BR pt_PT", "pt_PT", "pt"),
        ("pt", "pob por", "por", "pt"),
        ("fr-BE", "fr_CA fr", "fr", "fr"),
        ("en-GB", "de_DE en_XX", "en_XX", "en"),
        ("ko-KR", "jpn_Jpan kor_Hang", "kor_Hang", "ko"),
        ("tw", "aka_Latn twi_Latn", "twi_Latn", "ak"),
        ("nb", "nn no", "no", "no"),
        ("nb-NO", "nor nob", "nob", "nb"),
        ("no", "nno_Latn nob_Latn", "nob_Latn", "nb"),
    ],
)
def test_the_nearest_code_in_the_same_script(wanted, codes, expected, base):
    direction = languages(codes.split()).direction("en", wanted)
    assert (codes.split()[direction.start[-1]], direction.target) == (expected, base)


@pytest.mark.parametrize(
    ("wanted", "code"),
    [
        ("zh-TW", "zh"),
        ("zh-Hant", "zh_CN"),
        ("zh-CN", "cmn_Hant"),
        ("sr-Latn", "srp_Cyrl"),
        ("sr-Latn", "sr"),
    ],
)
def test_another_script_is_refused_and_named(wanted, code):
    with pytest.raises(
        LanguageError, match=f"'{wanted}' in that script; set --target-lang to one of: {code}$"
    ):
        languages(["de", code]).direction("en", wanted)


@pytest.mark.parametrize("wanted", ["nn", "not a code"])
def test_another_language_is_refused(wanted):
    with pytest.raises(LanguageError, match="lacks the target language"):
        languages(["nb", "no", "some_thing_else_altogether"]).direction("en", wanted)
