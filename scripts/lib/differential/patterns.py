"""Random directive patterns, each with a text that it is meant to match."""

from typing import NamedTuple

from . import numeric, regexes
from .numeric import Format, Number

STRING_NAMES = ("X", "Y", "Z", "reg_1", "$G", "_")
NUMERIC_NAMES = ("N", "M", "K", "$H")
WORDS = ("a", "a", "b", "b", "c", "ab", "ba", "abc", "A", "v1", "v10", "add", "x y", "0", "12", "a,", "f:")
ODD_WORDS = (*"[]{}.*\\$^(|#", "]]", "}}", "a\tb", "a  b", "\xc3\xa9", "\xff", "\0", "\f", "a\\n", "CHECK: a", "COM:")


class Piece(NamedTuple):
    text: str
    sample: str


class Mix(NamedTuple):
    """The relative weight of each kind of piece."""

    word: float = 0
    everyday_regex: float = 0
    intricate_regex: float = 0
    string_use: float = 0
    number: float = 0
    doubtful: float = 0


class PatternMaker:
    """Makes the patterns of one check file, and remembers the variables that they define."""

    def __init__(self, rng, mix):
        self.strings = {}
        self.numbers = {}
        self._rng = rng
        self._mix = mix
        self._line = 0
        self._new_numbers = {}

    def pattern(self, line, length):
        """A pattern of `length` pieces for the directive on `line`."""
        self._line = line
        makers = (self.word, self._everyday, self._intricate, self._string_use, self._number, self._doubtful)
        pieces = [make() for make in self._rng.choices(makers, self._mix, k=length)]
        self.numbers.update(self._new_numbers)
        self._new_numbers = {}
        gap = self._rng.choice(("", " ", " ", ", "))
        return Piece(gap.join(piece.text for piece in pieces), gap.join(piece.sample for piece in pieces))

    def word(self):
        word = self._rng.choice(ODD_WORDS if self._rng.random() < 0.06 else WORDS)
        return Piece(word, word)

    def definition(self):
        """The text after -D."""
        rng = self._rng
        roll = rng.random()
        if roll < 0.08:
            return rng.choice(_DOUBTFUL_DEFINITIONS)
        if roll < 0.6:
            name, value = rng.choice(STRING_NAMES), rng.choice((*WORDS, "", "a=b", "a  b", "a.*", "[[Y]]"))
            self.strings.setdefault(name, value)
            return f"{name}={value}"
        name, value = rng.choice(NUMERIC_NAMES), numeric.expression(rng, self.numbers, line=None, depth=1)
        spec, number_format = self._format_for(name, value)
        self.numbers[name] = Number(value.value, number_format)
        return f"#{spec}{name}={value.text}"

    def forget_locals(self):
        """Drops what --enable-var-scope drops at a label."""
        self.strings = {name: value for name, value in self.strings.items() if name.startswith("$")}
        self.numbers = {name: value for name, value in self.numbers.items() if name.startswith("$")}

    def _everyday(self):
        return self._block(regexes.everyday(self._rng))

    def _intricate(self):
        if self._rng.random() < 0.04:
            return self._block(regexes.with_back_reference(self._rng))
        return self._block(regexes.valid(self._rng, self._rng.choice((0, 0, 1, 1, 2))))

    def _block(self, regex):
        sample = regex.sample()
        if self._rng.random() < 0.5:
            # A bound at the end would run into the closing braces.
            text = f"({regex.text})" if regex.text.endswith("}") and self._rng.random() < 0.95 else regex.text
            return Piece("{{" + text + "}}", sample)
        name = self._rng.choice(STRING_NAMES)
        self.strings[name] = sample
        return Piece(f"[[{name}:{regex.text}]]", sample)

    def _string_use(self):
        if not self.strings:
            return self._everyday()
        name = self._rng.choice(list(self.strings))
        if self._rng.random() < 0.08:
            return Piece(f"[[[{name}]]]", f"[{self.strings[name]}]")
        return Piece(f"[[{name}]]", self.strings[name])

    def _number(self):
        rng = self._rng
        roll = rng.random()
        if roll < 0.05:
            offset = rng.choice((0, 1, 2, -1))
            return Piece(f"[[@LINE{offset:+}]]" if offset else "[[@LINE]]", str(self._line + offset))
        name = rng.choice(NUMERIC_NAMES) if rng.random() < 0.5 else None
        if roll < 0.4:
            value = numeric.Expression("", numeric.some_value(rng) * rng.choice((1, 1, 1, 1, -1)))
        else:
            value = numeric.expression(rng, self.numbers, self._line)
        spec, number_format = self._format_for(name, value)
        if name:
            self._new_numbers[name] = Number(value.value, number_format)
        parts = (spec, f"{name}:" if name else "", "==" if value.text and rng.random() < 0.1 else "", value.text)
        return Piece(f"[[#{rng.choice(('', '', '', ' ')).join(parts)}]]", number_format.show(value.value))

    def _format_for(self, name, value):
        """The format specifier to write, which may be empty, and the format that then applies."""
        rng = self._rng
        implied = next(iter(value.formats), Format()) if len(value.formats) < 2 else None
        earlier = self._new_numbers.get(name) or self.numbers.get(name)
        if rng.random() < 0.03:
            return "", implied or Format()
        if earlier:
            chosen = earlier.format
        elif value.value < 0:
            chosen = Format("d", rng.choice((0, 0, 3)))
        else:
            chosen = implied if implied and rng.random() < 0.5 else numeric.some_format(rng)
        return "" if chosen == implied and rng.random() < 0.8 else f"{chosen.text},", chosen

    def _doubtful(self):
        rng = self._rng
        roll = rng.random()
        if roll < 0.45:
            return self._block(regexes.doubtful(rng))
        if roll < 0.7:
            return Piece(f"[[#{numeric.doubtful(rng, self.numbers)}]]", rng.choice(("1", "2", "-1", "a")))
        if roll < 0.85:
            return Piece(f"[[{''.join(rng.choices(_VARIABLE_TOKENS, k=rng.randint(0, 4)))}]]", rng.choice(WORDS))
        text = "".join(rng.choices(_BLOCK_TOKENS, k=rng.randint(1, 4)))
        return Piece(text, text)


_DOUBTFUL_DEFINITIONS = ("X", "=a", "1X=a", "X Y=a", "@LINE=1", "#N", "#N=", "#=1", "#N=X", "#%q,N=1", "#X=1", "N=a")
_VARIABLE_TOKENS = (*"XXYNU1::$@ +-[]\\a", "@LINE", "@LINE", "X:", "N:", "0x1")
_BLOCK_TOKENS = ("{{", "}}", "[[", "]]", "{", "}", "[", "]", "a", "X", ":", "#", "\\")
