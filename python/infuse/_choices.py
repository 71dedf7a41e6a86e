"""Options that take one of a few words."""

from collections.abc import Sequence


def number_of(option: str, word: str, words: Sequence[str]) -> int:
    """The words are in the order of the C++ enumeration."""
    if word not in words:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, words))}, not {word!r}")
    return words.index(word)
