"""Lines of input, a cursor over their tokens, and errors that point into them."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice, repeat
from pathlib import Path
from typing import NoReturn

MAX_FILE_BYTES = 256 << 20
MAX_NESTING = 500
MAX_WIDTH = 4096
MAX_DIGITS = 2000
# Values and expressions are walked recursively, and a function can chain thousands of them.
RECURSION_LIMIT = 12_000
TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"
TOO_MANY_DIGITS = f"this number is longer than the limit of {MAX_DIGITS} digits"


class InputError(Exception):
    """Input that cannot be used. It names the file and the cause, and the place where there is one."""

    def __init__(self, cause: str, file: str = "", line: int = 0, column: int = 0, text: str = "") -> None:
        super().__init__(cause, file, line, column, text)
        self.cause, self.file, self.line, self.column, self.text = cause, file, line, column, text

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        message = f"{place}: error: {self.cause}" if place else f"error: {self.cause}"
        if not self.column:
            return message
        if not (character := self.text[self.column - 1 : self.column]).isprintable() and character != "\t":
            name = unicodedata.name(character, "control character").lower()
            message += f" (there is an invisible U+{ord(character):04X} here, a {name})"
        start = max(0, self.column - 80)
        excerpt = self.text[start : start + 160].replace("\t", " ")
        return f"{message}\n  {excerpt}\n  {' ' * (self.column - 1 - start)}^"


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Room to read and walk all that is within the limits."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def read_bytes(path: Path) -> bytes:
    chunks: list[bytes] = []
    try:
        # A pipe or a device states no size, and may have no end.
        size = path.stat().st_size
        with path.open("rb") as file:
            while size <= MAX_FILE_BYTES and (chunk := file.read(1 << 20)):
                chunks.append(chunk)
                size = max(size, ((len(chunks) - 1) << 20) + len(chunk))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", str(path)) from None
    if size > MAX_FILE_BYTES:
        raise InputError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB", str(path))
    return b"".join(chunks)


def decode(data: bytes, file: str) -> str:
    if b"\0" in data:
        raise InputError("not UTF-8 text: it holds NUL bytes, as binary and UTF-16 files do", file)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"not UTF-8 text (byte 0x{data[error.start]:02x})", file, line) from None


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


@dataclass(slots=True, unsafe_hash=True)
class Line:
    """Never changed. It is not `frozen`, which would make each one three times slower to build."""

    text: str
    file: str = ""
    number: int = 0

    def __reduce__(self) -> tuple[type["Line"], tuple[object, ...]]:
        return type(self), (self.text, self.file, self.number)

    def error(self, cause: str, column: int = 0) -> InputError:
        column = column or len(self.text) - len(self.text.lstrip()) + 1
        return InputError(cause, self.file, self.number, column, self.text)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str, file: str, first: int = 1) -> list[Line]:
    return list(map(Line, with_plain_line_ends(text).split("\n"), repeat(file), count(first)))


_CODE = re.compile(r'(?:[^;"]++|"[^"]*+"?)*+')


def without_comment(text: str) -> str:
    if ";" not in text:
        return text.rstrip()
    code = _CODE.match(text)
    assert code is not None
    return code.group().rstrip()


class Tokens:
    """A cursor over one line. Columns are worked out only when there is an error to show."""

    __slots__ = ("depth", "index", "items", "line", "pattern", "spans")

    def __init__(self, line: Line, pattern: re.Pattern[str]) -> None:
        self.line, self.pattern = line, pattern
        self.items: list[str] = [*pattern.findall(line.text), "", "", ""]
        self.index = self.depth = 0
        self.spans: list[tuple[int, int]] | None = None

    def peek(self, ahead: int = 0) -> str:
        return self.items[self.index + ahead]

    def next(self) -> str:
        token = self.items[self.index]
        if not token:
            self.expected("more")
        self.index += 1
        return token

    def take(self, token: str) -> bool:
        if self.items[self.index] != token:
            return False
        self.index += 1
        return True

    def expect(self, *choices: str) -> str:
        token = self.items[self.index]
        if token not in choices:
            quoted = [f"`{choice}`" for choice in choices]
            self.expected(" or ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]])))
        self.index += 1
        return token

    def expect_end(self) -> None:
        if self.peek():
            self.expected("the end of the line")

    def name(self, what: str, sigils: str = "%") -> str:
        token = self.items[self.index]
        if len(token) < 2 or token[0] not in sigils:
            self.expected(what)
        self.index += 1
        return token

    def number(self) -> int:
        token = self.items[self.index]
        if len(token) < 20 and token.isascii() and token.isdigit():
            self.index += 1
            return int(token)
        sign = -1 if self.take("-") else 1
        digits = self.peek().removeprefix("-")
        if not (digits.isascii() and digits.isdigit()):
            self.expected("a number")
        if len(digits) > MAX_DIGITS:
            self.fail(TOO_MANY_DIGITS)
        return sign * int(self.next())

    def text_since(self, start: int) -> str:
        """What was written from the token at `start` up to the cursor."""
        self.spans = self.spans or [match.span() for match in self.pattern.finditer(self.line.text)]
        return self.line.text[self.spans[start][0] : self.spans[self.index - 1][1]]

    def descend(self) -> None:
        """Count one level of brackets, until `ascend`."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            self.fail(TOO_DEEP)

    def ascend(self) -> None:
        self.depth -= 1

    def expected(self, what: str) -> NoReturn:
        found = f"`{self.peek()[:40]}`" if self.peek() else "the end of the line"
        self.fail(f"expected {what}, found {found}")

    def fail(self, cause: str, index: int | None = None) -> NoReturn:
        index = self.index if index is None else index
        match = next(islice(self.pattern.finditer(self.line.text), index, None), None)
        raise self.line.error(cause, (match.start() if match else len(self.line.text)) + 1)
