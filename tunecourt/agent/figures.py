"""The guard on an LLM's prose: a sentence is printed only if each of its figures is in the record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

_NUMBER = r"\d+(?:[.,]\d+)*|(?<![\w.])\.\d+"
_PERCENT = "%|\N{FULLWIDTH PERCENT SIGN}|per ?cent|por ?c[ei]|pour ?cent|prozent"
_FIGURE = re.compile(rf"({_NUMBER})(e[-+]?\d+)?(\s*(?:{_PERCENT}))?", re.IGNORECASE)
_WORD_WITH_DIGITS = re.compile(r"[^\W\d][\w@.]*\d\w*")
_SPELT_OUT = re.compile(
    r"\b(?:eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundreds?|thousands?|millions?|billions?"
    r"|(?:one|two|three|four|five|six|seven|eight|nine|ten) (?:per ?cent|times)"
    r"|point (?:zero|one|two|three|four|five|six|seven|eight|nine))\b|\d[kKMB]\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\N{IDEOGRAPHIC FULL STOP}])")


def _readings(digits: str, exponent: str) -> Iterator[Decimal]:
    """With a decimal point, and with a decimal comma."""
    for group, mark in ((",", "."), (".", ",")):
        whole, _, fraction = digits.partition(mark)
        if re.fullmatch(rf"\d*|[1-9]\d{{0,2}}(?:\{group}\d{{3}})+", whole) and (not fraction or fraction.isdigit()):
            yield Decimal(f"{whole.replace(group, '') or 0}{'.' * bool(fraction)}{fraction}{exponent[:5]}")


def _texts_and_numbers(content: Any) -> Iterator[str | float]:
    if isinstance(content, dict):
        content = [*content, *content.values()]
    if isinstance(content, list | tuple):
        for each in content:
            yield from _texts_and_numbers(each)
    elif isinstance(content, str | int | float) and not isinstance(content, bool):
        yield content


@dataclass(frozen=True)
class Figures:
    """A figure may be rounded, to no fewer than two digits, or be a share written in percent."""

    values: frozenset[Decimal]
    percentages: frozenset[Decimal]
    """Those that the record itself writes in percent, which vouch for no plain score."""
    names: frozenset[str]
    """Words such as `PAY_0`, whose digits are no figure."""

    @classmethod
    def of(cls, record: Any) -> "Figures":
        values, percentages, names = set[Decimal](), set[Decimal](), set[str]()
        for item in _texts_and_numbers(record):
            if not isinstance(item, str):
                values.add(abs(Decimal(repr(item))))
                continue
            names.update(word.casefold() for word in _WORD_WITH_DIGITS.findall(item))
            for digits, exponent, percent in _FIGURE.findall(item):
                for value in list(_readings(digits, exponent))[:1]:
                    (percentages if percent else values).add(value.scaleb(-2) if percent else value)
        return cls(frozenset(values), frozenset(percentages), frozenset(names))

    def _holds(self, figure: Decimal, percent: bool) -> bool:
        _, digits, exponent = (figure := figure.scaleb(-2) if percent else figure).as_tuple()
        slack = Decimal(5).scaleb(int(exponent) - 1) if len(digits) > 1 else 0
        # A count of 1 is no score of 1.0.
        known = [value for value in self.values if int(exponent) >= 0 or int(value.as_tuple().exponent) < 0]
        return any(abs(value - figure) <= slack for value in (*known, *(self.percentages if percent else ())))

    def vouch_for(self, sentence: str) -> bool:
        rest = _WORD_WITH_DIGITS.sub(lambda word: " " if word[0].casefold() in self.names else word[0], sentence)
        if _SPELT_OUT.search(rest) or any(
            char.isnumeric() and not char.isdecimal() and char < "\u3000" for char in rest
        ):
            return False
        return all(
            any(self._holds(value, bool(percent)) for value in _readings(digits, exponent))
            for digits, exponent, percent in _FIGURE.findall(rest)
        )

    def sift(self, text: str) -> tuple[str, int]:
        """The sentences that can be vouched for, and how many could not."""
        sentences = [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]
        sound = [sentence for sentence in sentences if self.vouch_for(sentence)]
        return " ".join(sound), len(sentences) - len(sound)
