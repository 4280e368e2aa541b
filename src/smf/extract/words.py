"""Words: their stems, which of them are verbs, and which carry meaning."""

import re
from functools import cache, lru_cache

from smf.extract.cues import grouped, listed

WORD = re.compile(r"[^\W_]+(?:['.+#&][^\W_]+)*[+#]*")
_SAME_LENGTH = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "İ": "I", "\xa0": " "})


def lowered(text: str) -> str:
    """Lower case with plain quotes, every character staying at its offset."""
    return (text if text.isascii() else text.translate(_SAME_LENGTH)).lower()


def capitalised(text: str) -> str:
    """Start with a capital, unless the first word is spelt in a way of its own."""
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.replace("'", "").isalpha() and first.islower() else text


@lru_cache(maxsize=50_000)
def verb_of(word: str) -> str | None:
    """The plain form of a verb that the lists know, from any of its forms."""
    verbs = listed("words.verbs")
    if word in verbs or word in listed("words.task_verbs"):
        return word
    if irregular := grouped("words.irregular").get(word):
        return irregular
    for ending, restored in (("ies", "y"), ("ied", "y"), ("s", ""), ("es", ""), ("ed", "e"), ("ing", "e")):
        if word.endswith(ending):
            root = word.removesuffix(ending)
            forms = [root + restored]
            if restored == "e":
                forms += [root, root[:-1]] if root[-1:] == root[-2:-1] else [root]
            for form in forms:
                if form in verbs or form in listed("words.task_verbs"):
                    return form
    return None


def is_past(word: str) -> bool:
    if word.endswith("ed") and not word.endswith("eed"):
        return len(word) > 3
    return word in grouped("words.irregular") and not word.endswith(("s", "ing")) and verb_of(word) != word


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """One spelling for all the forms of a word. It need not be a word itself."""
    word = word.removesuffix("'s")
    if verb := verb_of(word):
        return verb
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if len(word) > 4 and word.endswith(("ches", "shes", "xes", "sses")):
        return word[:-2]
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        return word[:-1]
    return word


@cache
def stem_groups(name: str) -> dict[str, str]:
    """A grouped word list, keyed and named by stems."""
    return {stem(word): stem(first) for word, first in grouped(name).items()}


def content_words(lower: str) -> list[str]:
    """The words that say what a text is about, in order."""
    empty = listed("words.function")
    return [word for word in WORD.findall(lower) if word not in empty]


@lru_cache(maxsize=64)
def stems(lower: str) -> frozenset[str]:
    """Cached, because each sentence of a long turn asks about the same neighbours."""
    return frozenset(map(stem, content_words(lower)))


def is_common(word: str) -> bool:
    """Whether a capital on this word is explained by its opening a sentence."""
    return (
        word in listed("words.function")
        or word in listed("words.calendar")
        or stem(word) in listed("words.common")
        or (verb_of(word) is not None and word not in listed("words.also_names"))
        or (len(word) > 6 and word.endswith(("tion", "tions", "ment", "ments", "ness", "ally", "ously")))
    )
