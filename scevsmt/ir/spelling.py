"""Between the IR's spelling of a name or string and the text that it stands for."""

import re


def unescaped(token: str) -> str:
    """`%"a\\20b"` is `a b`, and `@f` is `f`."""
    quoted = (token[1:] if token[0] in "%@" else token).strip('"').replace("\\\\", "\\5C")
    raw = re.sub(rb"\\([0-9A-Fa-f]{2})", lambda match: bytes([int(match[1], 16)]), quoted.encode())
    return raw.decode(errors="backslashreplace")
