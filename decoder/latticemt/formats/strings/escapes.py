"""The escapes of UTF-16 code units, which Android's and Apple's strings share."""


def unit_escapes(text: str, prefix: str = "\\u") -> str:
    """`text` as one escape for each UTF-16 code unit."""
    return "".join(
        prefix + unit for unit in text.encode("utf-16-be", "surrogatepass").hex(" ", 2).upper().split()
    )


def with_joined_surrogates(text: str) -> str:
    """`text` with a character for each surrogate pair, and U+FFFD for a surrogate that has no partner."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
