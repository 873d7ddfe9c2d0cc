"""Random numeric formats and expressions, with the values that they should have."""

from typing import NamedTuple


class Format(NamedTuple):
    conversion: str = "u"
    precision: int = 0
    radix_mark: str = ""

    @property
    def text(self):
        return f"%{self.radix_mark}{f'.{self.precision}' if self.precision else ''}{self.conversion}"

    def show(self, value):
        digits = format(abs(value), self.conversion.replace("u", "d")).zfill(self.precision)
        return ("-" if value < 0 else "") + ("0x" if self.radix_mark else "") + digits


class Number(NamedTuple):
    value: int
    format: Format


class Expression(NamedTuple):
    """`formats` holds those of the variables in it; FileCheck wants an explicit one if there are several."""

    text: str
    value: int
    formats: frozenset = frozenset()


def some_format(rng):
    conversion = rng.choice("uuddxxX")
    radix_mark = "#" if conversion in "xX" and rng.random() < 0.3 else ""
    return Format(conversion, rng.choice((0, 0, 0, 1, 2, 4, 8)), radix_mark)


def some_value(rng):
    """A value that is not negative: mostly small, sometimes at the edge of a machine word."""
    if rng.random() < 0.9:
        return rng.choice((0, 1, 2, 7, 9, 10, 15, 16, 99, 171, 255, rng.randrange(5000)))
    return 2 ** rng.choice((31, 32, 63, 63, 64, 64, 100, 128)) + rng.randint(-2, 1)


def expression(rng, variables, line, depth=2):
    """An expression over `variables`, a dict of Numbers, for a directive on `line`."""
    result = _operand(rng, variables, line, depth)
    for _ in range(rng.choice((0, 0, 1, 1, 2))):
        right, operator, gap = _operand(rng, variables, line, depth), rng.choice("++-"), rng.choice(("", "", " "))
        value = result.value + right.value if operator == "+" else result.value - right.value
        result = Expression(gap.join((result.text, operator, right.text)), value, result.formats | right.formats)
    return result


def doubtful(rng, names):
    """The inside of a numeric block thrown together; more often invalid than not."""
    return "".join(rng.choices((*_TOKENS, *names), k=rng.randint(1, 6)))


def _divide(left, right):
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1) if right else 0


_FUNCTIONS = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__, "div": _divide, "min": min, "max": max}
_TOKENS = (*"112N++-*(),,::%#.< $@", "==", "%x,", "%d,", "%#u,", "%.2", "%s,")
_TOKENS += ("add(", "pow(", "@LINE", "0x", "08", "N:")


def _operand(rng, variables, line, depth):
    roll = rng.random()
    if depth and roll < 0.15:
        name = rng.choice(list(_FUNCTIONS))
        left, right = (expression(rng, variables, line, depth - 1) for _ in range(2))
        text = f"{name}{rng.choice(('(', '(', ' ( '))}{left.text}{rng.choice((',', ', '))}{right.text})"
        return Expression(text, _FUNCTIONS[name](left.value, right.value), left.formats | right.formats)
    if depth and roll < 0.2:
        inner = expression(rng, variables, line, depth - 1)
        return inner._replace(text=f"({inner.text})")
    if roll < 0.25 and line:
        return Expression("@LINE", line, frozenset([Format()]))
    if variables and roll < 0.7:
        name = rng.choice(list(variables))
        return Expression(name, variables[name].value, frozenset([variables[name].format]))
    value = some_value(rng) * rng.choice((1,) * 7 + (-1,))
    spelling = rng.choice(("{}",) * 10 + ("0x{:x}", "0X{:X}", "0{:o}", "0o{:o}", "0b{:b}"))
    return Expression(("-" if value < 0 else "") + spelling.format(abs(value)), value)
