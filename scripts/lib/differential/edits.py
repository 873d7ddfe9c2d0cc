"""Small random changes to a text, of the kinds that a changed compiler or a careless edit makes."""

import re

ODD_BYTES = (b" ", b" ", b"  ", b"\t", b"\n", b"\n", b"\r", b"\r\n", b"\n\r", b"\0", b"\f", b"\v", b"\xc3\xa9", b"\xff")

_TOKEN = re.compile(rb"[A-Za-z_]+|[0-9]+|[^\w\s]")


def anywhere(rng, text):
    """Changes one line, the order of lines, or how the whole text is saved."""
    if rng.random() < 0.15:
        return _resave(rng, text)
    lines = text.split(b"\n")
    # The piece after a final line feed is not a line.
    index = rng.randrange(max(1, len(lines) - (not lines[-1])))
    if rng.random() < 0.5:
        lines[index] = within(rng, lines[index])
    else:
        rearrange(rng, lines, index)
    return b"\n".join(lines)


def rearrange(rng, lines, index):
    """Drops, repeats, moves or joins `lines[index]`, or puts an empty line before it."""
    action = rng.choice(("drop", "repeat", "move", "move", "join", "space"))
    if action == "drop":
        del lines[index]
    elif action == "repeat":
        lines.insert(max(0, index + rng.randint(-3, 3)), lines[index])
    elif action == "move":
        lines.insert(max(0, index + rng.choice((-3, -2, -1, 1, 2, 3))), lines.pop(index))
    elif action == "join":
        lines[index : index + 2] = [b" ".join(lines[index : index + 2])]
    else:
        lines.insert(index, b"")


def within(rng, line):
    """Changes one token of a line, or adds or drops a byte."""
    tokens = list(_TOKEN.finditer(line))
    roll = rng.random()
    if not tokens or roll < 0.3:
        at = rng.choice((0, len(line), rng.randint(0, len(line))))
        return line[:at] + rng.choice(ODD_BYTES) + line[at:]
    if roll < 0.4:
        at = rng.randrange(len(line))
        return line[:at] + line[at + 1 :]
    token = rng.choice(tokens)
    old = token[0]
    if old.isdigit():
        choices = (b"%d" % (int(old) + 1), b"%d" % (int(old) - 1), b"0" + old, old + b"0")
    else:
        choices = (old.swapcase(), old + old, b"", rng.choice(tokens)[0])
    return line[: token.start()] + rng.choice(choices) + line[token.end() :]


def _resave(rng, text):
    crlf, tabs = text.replace(b"\n", b"\r\n"), text.replace(b" ", b" \t")
    return rng.choice((crlf, crlf, tabs, text.replace(b"\n", b"\r"), text.rstrip(b"\n"), b"\xef\xbb\xbf" + text, b""))
