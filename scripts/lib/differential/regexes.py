"""Random POSIX extended regexes, each with a way to make text that it is likely to match.

The alphabet is tiny on purpose: alternatives and repeats then overlap, which is where the
leftmost-longest rule and the split between captures show.
"""

from typing import Callable, NamedTuple

LETTERS = "aaabbbc01"


class Regex(NamedTuple):
    text: str
    sample: Callable[[], str]


def valid(rng, depth):
    """A regex with groups nested up to `depth` deep."""
    branches = [_branch(rng, depth) for _ in range(rng.choice((1, 1, 1, 2, 2, 3)))]
    return Regex("|".join(branch.text for branch in branches), lambda: rng.choice(branches).sample())


def everyday(rng):
    """A regex of the kind found in compiler tests."""
    text, samples = rng.choice(_EVERYDAY)
    return Regex(text, lambda: rng.choice(samples))


def with_back_reference(rng):
    """A regex that repeats one of its groups."""
    group, between = valid(rng, 0), _repeated(rng, 0)
    repeat = rng.choice(("", "", "", "*", "+", "?"))

    def sample():
        value = group.sample()
        return value + between.sample() + value

    return Regex(f"({group.text}){between.text}\\{rng.choice('1111112')}{repeat}", sample)


def doubtful(rng):
    """Regex syntax thrown together; more often invalid than not."""
    if rng.random() < 0.3:
        text = rng.choice(_NEAR_MISSES)
    else:
        text = "".join(rng.choices(_TOKENS, k=rng.randint(1, 6)))
    return Regex(text, lambda: "".join(char for char in text if char.isalnum() or rng.random() < 0.3))


_EVERYDAY = (
    ("[0-9]+", ("0", "7", "12", "255")),
    ("v[0-9]+", ("v0", "v1", "v10")),
    ("[sv][0-9]+", ("s4", "v4", "v41")),
    (r"s\[[0-9]+:[0-9]+\]", ("s[0:1]", "s[4:7]")),
    ("%r[0-9]+", ("%r1", "%r12")),
    ("[a-z_]+", ("a", "add", "v_mul")),
    ("[^,]+", ("v1", "a b", "[0]")),
    ("[^ ]*", ("", "ab", "x,")),
    ("(_e32)?", ("", "_e32")),
    ("buffer|flat|global", ("buffer", "flat", "global")),
    ("0x[0-9a-f]+", ("0x1f", "0x0")),
    ("-?[0-9]+", ("-1", "64")),
    (".*", ("", "a", "a b, c")),
    (".+", ("a", "b 1")),
    (" *", ("", " ", "  ")),
    ("[[:space:]]+", (" ", "\n", " \n ")),
    ("^", ("",)),
    ("$", ("",)),
)
_BRACKET_MEMBERS = (
    *((char, char) for char in "aabbc01A _.*$|(&\\"),
    *(("a-c", "abc"), ("0-9", "019"), ("A-Z", "AB"), ("!-/", "!%/"), ("Z-a", "Z_a"), ("\x80-\xff", "\xc3\xa9")),
    *(("[:alpha:]", "aB"), ("[:digit:]", "01"), ("[:alnum:]", "a1"), ("[:upper:]", "A"), ("[:lower:]", "ab")),
    *(("[:space:]", " \n\t\f\v\r"), ("[:blank:]", " \t"), ("[:cntrl:]", "\n\x01\x7f\0"), ("[:xdigit:]", "aF0")),
    *(("[:punct:]", ",_["), ("[:graph:]", "a,"), ("[:print:]", "a ")),
    *(("[.a.]", "a"), ("[.hyphen.]", "-"), ("[.space.]", " "), ("[.newline.]", "\n"), ("[.NUL.]", "\0")),
    *(("[=b=]", "b"), ("[.a.]-c", "ac")),
)
_ZERO_WIDTH = ("^", "$", "[[:<:]]", "[[:>:]]", "()")
_REPEATS = (
    *(("*", 0, 3), ("+", 1, 3), ("?", 0, 1)) * 4,
    *(("{2}", 2, 2), ("{0}", 0, 0), ("{1}", 1, 1), ("{0,1}", 0, 1), ("{0,2}", 0, 2), ("{1,3}", 1, 3)),
    *(("{0,}", 0, 2), ("{2,}", 2, 4)),
)
_NEAR_MISSES = (
    *("", "a|", "|", "(|a)", "a+?", "a++", "(?i)a", "(?=a)", "+", "^+", "$*", "(", "a)", "[", "[]", "[^]", "a\\"),
    *("(a{1}{2})", "(a{255})", "(a{256})", "(a{3,2})", "(a{,2})", "(a{1,x})", "(a{1)", "({1})", "a{2}", "{a"),
    *("[b-a]", "[a-b-c]", "[--a]", "[a--]", "[[:word:]]", "[[:alpha]]", "[[:alpha:]-z]", "[[.ab.]]", "[[==]]"),
    *("\\1", "(a\\1)", "(a)\\2", "(a)|\\1", "(a)\\0", "[[:<:]]*", "[a[:<:]]", "a\0b"),
)
_TOKENS = (*"aab1(())[[]]{}||**+?^$.\\-,: ", "[^", "{1", "{1,2}", "[:", ":]", "[.", ".]", "[=", "=]", "\\1", "alpha")


def _branch(rng, depth):
    parts = [_repeated(rng, depth) for _ in range(rng.choice((1, 1, 2, 2, 3)))]
    return Regex("".join(part.text for part in parts), lambda: "".join(part.sample() for part in parts))


def _repeated(rng, depth):
    roll = rng.random()
    if roll < 0.04:
        return Regex(rng.choice(_ZERO_WIDTH), str)
    atom = _atom(rng, depth)
    if roll < 0.55:
        return atom
    operator, least, most = rng.choice(_REPEATS)
    return Regex(atom.text + operator, lambda: "".join(atom.sample() for _ in range(rng.randint(least, most))))


def _atom(rng, depth):
    roll = rng.random()
    if depth and roll < 0.3:
        inner = valid(rng, depth - 1)
        return Regex(f"({inner.text})", inner.sample)
    if roll < 0.7:
        return _one_of(rng, letter := rng.choice(LETTERS), letter)
    if roll < 0.77:
        return _one_of(rng, ".", LETTERS + " \xe9\0")
    if roll < 0.81:
        return _one_of(rng, "\\" + (char := rng.choice(".*+?()[]{}|^$\\dswbn<")), char)
    if roll < 0.85:
        return _one_of(rng, char := rng.choice(" A_,-:\xe9"), char)
    return _bracket(rng)


def _bracket(rng):
    members = rng.choices(_BRACKET_MEMBERS, k=rng.choice((1, 1, 2, 2, 3)))
    if rng.random() < 0.04:
        members.insert(0, ("]", "]"))
    if rng.random() < 0.08:
        members.append((char := rng.choice("-^"), char))
    text, chars = ("".join(column) for column in zip(*members))
    if rng.random() < 0.25:
        return _one_of(rng, f"[^{text}]", [char for char in "abc1A ,~" if char not in chars] or "#")
    return _one_of(rng, f"[{text}]", chars)


def _one_of(rng, text, chars):
    return Regex(text, lambda: rng.choice(chars))
