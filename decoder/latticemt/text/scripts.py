"""The writing systems that put no space between words."""

UNSPACED_LANGUAGES = {"zh", "ja", "th", "lo"}
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}ー"
"""Their characters, for a class of the `regex` module."""
UNJOINED = UNSPACED + r"\p{Hangul}"
"""The characters that start a new word right after a Latin one. Korean's particles do so too."""


def bleu_tokenizer(language: str) -> str:
    """The name of sacreBLEU's tokenizer for a language."""
    return "zh" if language == "zh" else "char" if language in UNSPACED_LANGUAGES else "13a"
