"""Changes one argument a little. It keeps its kind, and stays of an ordinary size."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from random import Random
from typing import Any, TypeVar, cast

from ..case import tag_of
from .constants import Constants

MAX_TEXT = 400
MAX_ITEMS = 40
SMALL = 9
"""Numbers up to this turn up by chance."""
INTEGER = re.compile(r"-?(?:0|[1-9]\d{0,14})")
DECIMAL = re.compile(r"-?(?:0|[1-9]\d{0,14})\.\d{0,5}[1-9]")
CHARACTERS = (*"aZz09 \t\n.,;:/-_=+&%?#@\\'\"<>[]()*|~", "  ", "\r\n")
SPACING = " \t\\"
"""With the backslash, as escaping goes wrong where these meet."""

Item = TypeVar("Item")
Slot = tuple[str, ...]
"""Where a value stands: its callee, its position, and the keys that lead to it."""


class Pool:
    """The values that each slot has been given."""

    def __init__(self) -> None:
        self._values: dict[Slot, dict[str, Any]] = {}
        self.keys: dict[Slot, dict[str, None]] = {}
        self.numeric: set[str] = set()
        """Keys that were guessed to hold text, and turned out to hold numbers."""

    def add(self, slot: Slot, value: Any) -> None:
        if "$saved" not in (text := json.dumps(value, sort_keys=True)) and "$object" not in text:
            self._values.setdefault(slot, {}).setdefault(text, value)
        if isinstance(value, list):
            for item in cast("list[Any]", value):
                self.add((*slot, "[]"), item)
        elif isinstance(value, dict) and not tag_of(value):
            for key, item in cast("dict[str, Any]", value).items():
                self.keys.setdefault(slot, {})[key] = None
                self.add((*slot, key), item)

    def at(self, slot: Slot) -> list[Any]:
        return list(self._values.get(slot, {}).values())


def are_alike(values: Iterable[object]) -> bool:
    return len({type(value) for value in values}) == 1


class Mutator:
    def __init__(self, random: Random, pool: Pool, constants: Constants, names: Collection[str]) -> None:
        """`names` are strings that name something, such as a file or a class, and so must stay as they are."""
        self._random, self._pool, self._constants, self._names = random, pool, constants, names

    def value(self, slot: Slot, value: Any) -> Any:
        others = self._pool.at(slot)
        if others and (value is None or self._random.random() < 0.15):
            return self._random.choice(others)
        if isinstance(value, bool):
            return not value
        if isinstance(value, (int, float)):
            return self.number(value, may_be_negative=len(slot) == 2)
        if isinstance(value, str):
            return self._scalar(slot, value)
        if isinstance(value, list):
            return self._list((*slot, "[]"), cast("list[Any]", value))
        match tag := tag_of(value):
            case "$scalar":
                return {
                    tag: self.text(value[tag]) if isinstance(value[tag], str) else self.value((*slot, tag), value[tag])
                }
            case "$handle" if value.get("mode") != "w":
                return value | {tag: self.text(value[tag])}
            case "$bytes":
                return {tag: self._bytes(bytearray.fromhex(value[tag])).hex()}
            case "$callback" if value[tag]:
                answer = self._random.choice(value[tag])
                returns = [self.value((*slot, tag), each) for each in answer.get("returns", [])]
                return {tag: [each | {"returns": returns} if each is answer else each for each in value[tag]]}
            case "" if value is not None:
                return self._hash(slot, value)
            case _:
                return value

    def boundaries(self, slot: Slot, value: Any) -> Iterator[Any]:
        """The value at and beside each constant; for text and lists, also lengths at and beside each."""
        near = [number + step for number in (0, 1, *self._constants.numbers) for step in (0, 1, -1)]
        lengths = [int(number) for number in near if 0 <= number <= MAX_TEXT]
        is_numeral = isinstance(value, str) and INTEGER.fullmatch(value)
        if type(value) in (int, float) or is_numeral:
            numbers = [n for n in near if (n >= 0 or len(slot) == 2) and (isinstance(n, int) or type(value) is float)]
            yield from (str(number) if is_numeral else type(value)(number) for number in numbers)
        elif isinstance(value, str) and value not in self._names:
            yield from self._constants.texts
            for numeral in list(re.finditer(r"[0-9]+", value))[-1:]:
                yield from (f"{value[: numeral.start()]}{n}{value[numeral.end() :]}" for n in near if n > SMALL)
            yield from (((value or "a") * MAX_TEXT)[:length] for length in lengths)
        elif isinstance(value, list) and (items := cast("list[Any]", value)):
            yield from ((items * MAX_ITEMS)[:length] for length in lengths if length <= 3 * MAX_ITEMS)
            yield from ([*items[:-1], each] for each in self.boundaries((*slot, "[]"), items[-1]))
        elif isinstance(value, dict) and not tag_of(value):
            for key, item in (fields := cast("dict[str, Any]", value)).items():
                yield from (fields | {key: each} for each in self.boundaries((*slot, key), item))

    def number(self, number: float, may_be_negative: bool = False) -> float:
        pick, size = self._random.choice, int(abs(number))
        constant = pick(self._constants.numbers or (10,))
        choices = [0, 1, 2, number + 1, number - 1, number * 2, number // 2, constant + pick((-1, 0, 1))]
        choices += [self._random.randint(0, top) for top in (9, 2 * size + 3, min(10 * size + 100, 2 * size + 1_000))]
        chosen = pick(choices)
        if isinstance(number, float):
            chosen = round(chosen + pick((0.0, 0.5, 0.25, 0.005, self._random.random())), pick((1, 2, 3)))
        if may_be_negative and self._random.random() < 0.1:
            chosen = -chosen
        elif number >= 0:
            chosen = abs(chosen)
        return type(number)(chosen or 0) if abs(chosen) < 2**53 else number

    def _scalar(self, slot: Slot, text: str) -> str:
        if text in self._names:
            return text
        if INTEGER.fullmatch(text) or DECIMAL.fullmatch(text):
            number = self.number(float(text) if "." in text else int(text), may_be_negative=len(slot) == 2)
            return f"{number:.15g}"
        others = [each for each in self._pool.at(slot) if isinstance(each, str)]
        if slot[-1] == "[]" and text.endswith("\n"):  # a line stays one line
            return self.text(text[:-1], others).replace("\n", "") + "\n"
        return self.text(text, others)

    def text(self, text: str, others: Sequence[str] = ()) -> str:
        pick, random = self._random.choice, self._random
        lines = text.splitlines(keepends=True)
        if text.count("\n") > 1 and random.random() < 0.6:
            return "".join(self.rearranged(lines, lines))
        if random.random() < 0.1:
            return self.composed(1)[0] + "\n" * text.endswith("\n")
        piece = pick(self._constants.texts if self._constants.texts and random.random() < 0.6 else CHARACTERS)
        tokens = re.findall(r"\d+|[^\W\d]+|.", text, re.S) or [""]
        at = random.randrange(len(tokens))
        other = re.findall(r"\d+|[^\W\d]+|.", pick(others), re.S) if others else tokens
        numerals = [index for index, token in enumerate(tokens) if re.fullmatch(r"[0-9]{1,9}", token)]
        match random.randrange(14):
            case 0 | 1 | 2 | 3 if numerals:
                at = pick(numerals)
                tokens[at] = str(self.number(int(tokens[at])))
            case 0 | 4:
                tokens.insert(at, piece)
            case 1 | 5:
                tokens[at] = piece
            case 2 | 6:
                tokens.insert(pick((0, len(tokens), len(tokens) - text.endswith("\n"))), piece)
            case 3 | 7:
                del tokens[at : at + pick((1, 1, 2, 3, len(tokens)))]
            case 8:
                tokens[at:at] = tokens[at : at + pick((1, 2, 4))] * pick((1, 1, 2, 5))
            case 9:
                tokens[at] = pick(
                    (tokens[at].swapcase(), tokens[at].title(), tokens[at][1:], tokens[at] + tokens[at][-1:])
                )
            case 10:
                tokens[at:] = other[random.randrange(len(other) + 1) :]
            case 11:
                tokens[at] = pick(other or [""])
            case 12:
                tokens = [pick((piece, piece, "", text.upper(), text.lower()))]
            case _:
                tokens = tokens[at:]
        return "".join(tokens)[: max(MAX_TEXT, len(text))]

    def composed(self, count: int) -> list[str]:
        """Texts that are nearly alike, made of a few characters that the code treats specially, each many times."""
        random, special = self._random, [each for each in self._constants.texts if len(each) == 1 and each != "\n"]
        alphabet = ["a", *random.choices(SPACING, k=2), *random.choices(special or CHARACTERS[:-1], k=2)]
        texts = [random.choices(alphabet, k=random.choice((1, 2, 5, 9)))]
        while len(texts) < count:
            at = random.randint(0, len(other := random.choice(texts)))
            texts.append([*other[:at], *random.choices(alphabet, k=random.randint(0, 2)), *other[at + 1 :]])
        return ["".join(each).replace("\n", "") for each in texts]

    def _bytes(self, data: bytearray) -> bytearray:
        for _ in range(self._random.randint(1, 2) if data else 0):
            at = self._random.randrange(len(data))
            data[at] = self._random.choice((0, 255, 128, data[at] + 1, data[at] - 1, self._random.randrange(256))) % 256
        return data

    def _list(self, slot: Slot, items: list[Any]) -> list[Any]:
        # A record, whose fields differ in kind, keeps its shape.
        is_alike = are_alike(items)
        if items and (not is_alike or self._random.random() < 0.4):
            at = self._random.randrange(len(items))
            return [*items[:at], self.value(slot if is_alike else (*slot, str(at)), items[at]), *items[at + 1 :]]
        alike = [each for each in self._pool.at(slot) if not items or type(each) is type(items[0])]
        return self.rearranged(items, alike or items)

    def rearranged(self, items: Sequence[Item], spare: Sequence[Item]) -> list[Item]:
        random, changed = self._random, list(items)
        at, size = random.randint(0, len(items)), random.choice((1, 1, 2, 3, 8))
        match random.randrange(6):
            case 0:
                del changed[at : at + size]
            case 1:
                changed[at:at] = changed[max(0, at - size) : at]
            case 2 | 3 if spare:
                changed[at : at + random.randint(0, 1)] = random.choices(spare, k=size)
            case 4:
                changed[at : at + size + 1] = reversed(changed[at : at + size + 1])
            case _:
                changed = random.choice((changed[:at], changed[at:], random.sample(changed, len(changed))))
        return changed[: max(MAX_ITEMS, len(items))]

    def _hash(self, slot: Slot, fields: dict[str, Any]) -> dict[str, Any]:
        pick, draw = self._random.choice, self._random.random()
        unused = [key for key in (*self._pool.keys.get(slot, ()), *self._constants.keys) if key not in fields]
        if unused and (draw < 0.4 or not fields):
            key = pick(unused)
            guess = self._random.randint(0, 12) if key in self._pool.numeric else pick(("word", "Two words"))
            return fields | {key: pick(self._pool.at((*slot, key)) or [guess])}
        if not fields:
            return fields
        key = pick(list(fields))
        if draw > 0.85:
            return {name: item for name, item in fields.items() if name != key}
        return fields | {key: self.value((*slot, key), fields[key])}
