"""The plural forms that Qt gives a language, which are not always CLDR's, or in CLDR's order."""

from latticemt.text.languages import base_language

_LANGUAGES = {
    "other": "bi bo dz fa fj gn hu id ja jv ko ms my na om su th tr tt vi yo za zh",
    "one other zero": "lv",
    "one two other": "dv ga gv ik iu mi mk sa se sm",
    "one few other": "bs cs hr lt ro sk sr",
    "one few many": "be pl ru uk",
    "one two few other": "gd sl",
    "one few many other": "mt",
    "zero one few many other": "cy",
    "zero one two few many other": "ar",
}
_FORMS = {code: tuple(forms.split()) for forms, codes in _LANGUAGES.items() for code in codes.split()}


def numerus_forms(language: str) -> tuple[str, ...]:
    """The nearest CLDR category for each `<numerusform>`, in Qt's order."""
    return _FORMS.get(base_language(language), ("one", "other"))
