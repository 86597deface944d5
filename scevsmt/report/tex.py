"""Text, code and formulas as ASCII that pdflatex sets with no package and in any font encoding."""

import re
import unicodedata

from ..ir.module import NAME
from ..scev.expr import CASTS
from .wording import clipped, one_line

MAX_TEXT = 1500
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc")
)
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu"
_GREEK += " nu xi pi rho sigma tau phi chi psi omega"
_MATHS = {
    unicodedata.lookup(f"greek small letter {name.replace('mbd', 'md')}"): name for name in _GREEK.split()
}
_MATHS |= {"\u2264": "le", "\u2265": "ge", "\u2260": "ne", "\u2192": "to", "\u21d2": "Rightarrow"}
_MATHS |= {"\u00d7": "times", "\u00b7": "cdot", "\u2200": "forall", "\u2203": "exists", "\u2208": "in"}
_BEYOND_ASCII = {character: rf"\ensuremath{{\{name}}}" for character, name in _MATHS.items()} | {
    "\u00df": r"\ss{}", "\u00e6": r"\ae{}", "\u00f8": r"\o{}", "\u00d8": r"\O{}", "\u00a0": "~",
    "\u2013": r"\textrm{--}", "\u2014": r"\textrm{---}", "\u2018": "`", "\u2019": "'", "\u2026": "...",
    "\u201c": r"\textrm{``}", "\u201d": r"\textrm{''}",
}  # fmt: skip
# Braces keep a character out of a ligature, and from being read as the option of the command before it.
_IN_BOTH = {"%": r"\%", "&": r"\&", "#": r"\#", "[": "{[}", "*": "{*}", "`": r"\`{}", "'": "'{}"}
_IN_CODE = _IN_BOTH | {" ": "\\ "} | {each: f"\\symbol{{{ord(each)}}}" for each in '\\{}~^_$"'}
_IN_TEXT = _IN_BOTH | {
    "\\": r"\textbackslash{}", "{": r"\{", "}": r"\}", "~": r"\~{}", "^": r"\^{}", "_": r"\_",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
    "$": r"\textup{\symbol{36}}", '"': r"\texttt{\symbol{34}}",
}  # fmt: skip
_LONG_WORD = re.compile(r"[^\s-]{12,40}?[./_:](?=\w)|[^\s-]{40}")


def _beyond_ascii(character: str) -> str:
    parts = unicodedata.normalize("NFD", character)
    base, accent = parts[0], _ACCENTS.get(parts[1:])
    if base.isascii() and base.isalpha() and accent:
        return rf"\textrm{{\{accent}{{{base}}}}}"
    return _BEYOND_ASCII.get(character) or rf"{{[}}U+{ord(character):04X}]\allowbreak{{}}"


def _spelled(text: str, table: dict[str, str]) -> str:
    spelled = "".join([table.get(each, each) if each.isascii() else _beyond_ascii(each) for each in text])
    return re.sub(r"([-,<>])(?=\1)(?![^{}]*})", r"\1{}", spelled)


def _breakable(text: str, table: dict[str, str]) -> str:
    pieces = _LONG_WORD.sub("\\g<0>\n", clipped(one_line(text), MAX_TEXT)).split("\n")
    return r"\allowbreak{}".join(_spelled(piece, table) for piece in pieces)


def text(words: str) -> str:
    return _breakable(words, _IN_TEXT)


def code(words: str) -> str:
    return rf"\texttt{{{_breakable(words, _IN_CODE)}}}"


_FLAG = r"<(?:u )?n[a-z]*w>"
_TOKEN = re.compile(
    rf"(?P<close>[)}}])(?P<flags>(?:{_FLAG})*)(?:<(?P<loop>%{NAME})>(?P<more>(?:{_FLAG})*))?"
    rf"|(?P<name>[%@]{NAME})|(?P<order>[<>]=?|/)(?P<sign>[us])\b|[=!<>]=|,\+,|\w+(?:-set)?|\S"
)
_WIDTH = r"i(\d+|[A-Z]\w*|\([^()]*\))"
_CAST_START = re.compile(rf"\(({'|'.join(sorted(CASTS))}) (?:{_WIDTH}|ptr) ")
_CAST_END = re.compile(rf"to {_WIDTH}(?=\))")
_SYMBOLS = {
    "==": "=", "!=": r"\ne", "<=": r"\le", ">=": r"\ge", "*": r"\cdot", "{": r"\{", ",+,": ",{+},",
    "and": r"\land", "or": r"\lor", "not": r"\lnot", "implies": r"\Rightarrow", "iff": r"\Leftrightarrow",
    "&": r"\mathbin{\&}", "|": r"\mathbin{|}", "^": r"\oplus", "~": r"{\sim}", "divides": r"\mid",
    ",": r",\allowbreak", "empty-set": r"\emptyset", "[": "{[}",
    **{each: each for each in "+-<>=(]:/"},
}  # fmt: skip
_INFIX_WORDS = frozenset(
    {"umin", "umax", "smin", "smax", "umin_seq", "urem", "srem", "shl", "lshr", "ashr", "to", "in", "at"}
    | {"given", "through", "when", "unless", "invariant", "computable", "uniform", "expandable"}
)
_PREFIX_WORDS = frozenset({"on", "entry", "backedge", "exit", "loop", "let", "widths", "ptr", "mustprogress"})
_KEEP_OR = re.compile(r"or (zero|poison)\b(?!\()")


def _name(name: str) -> str:
    """`%n` is n. One that would then read as something else keeps its spelling."""
    if re.fullmatch(r"%[A-Za-z][A-Za-z0-9._]{0,40}", name):
        return rf"\mathit{{{name[1:].replace('_', _IN_TEXT['_'])}}}"
    return rf"\mbox{{{code(clipped(name, 40))}}}"


def _closing(match: re.Match[str]) -> str:
    flags = ",".join(re.findall(r"n[a-z]*w", match["flags"] + (match["more"] or "")))
    return (
        (r"\}" if match["close"] == "}" else ")")
        + (rf"^{{\mathsf{{{flags}}}}}" if flags else "")
        + (f"_{{{_name(match['loop'])}}}" if match["loop"] else "")
    )


def _word(word: str, rest: str) -> str:
    if word.isascii() and word.isdigit():
        return r"\allowbreak ".join(re.findall(".{1,40}", word))
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,40}", word):
        return rf"\mbox{{{code(clipped(word, 40))}}}"
    spelled = word.replace("_", _IN_TEXT["_"])
    if re.fullmatch(r"[A-Z]\d*", word):
        return word
    if re.fullmatch(_WIDTH, word):
        return rf"\mathsf{{i}}\mathit{{{spelled[1:]}}}" + r"\," * bool(re.match(r" [-\w%({]", rest))
    if word == "in" and rest.startswith((" [", " empty")):
        return r"\in"
    if word in _INFIX_WORDS and not rest.startswith("("):
        return rf"\;\mathsf{{{spelled}}}\;\allowbreak"
    if word in _PREFIX_WORDS and not rest.startswith("("):
        return rf"\;\mathsf{{{spelled}}}\;"
    return rf"\mathsf{{{spelled}}}"


def formula(notation: str) -> str:
    """The rule language as mathematics, token by token, so that it keeps the writer's own brackets."""
    notation = clipped(one_line(notation), MAX_TEXT)
    parts: list[str] = []
    casts: list[tuple[int, str, str]] = []
    position = 0
    while match := _TOKEN.search(notation, position):
        token, position = match[0], match.end()
        if start := _CAST_START.match(notation, match.start()):
            casts.append(
                (len(parts), start[1], formula(start[2].strip("()")) if start[2] else r"\mathsf{ptr}")
            )
            parts.append(rf"\mathsf{{{start[1]}}}(")
            position = start.end()
        elif casts and (end := _CAST_END.match(notation, match.start())):
            index, cast, source = casts.pop()
            parts[index] = rf"\mathsf{{{cast}}}_{{{source}\to {formula(end[1].strip('()'))}}}("
            position = end.end()
        elif kept := _KEEP_OR.match(notation, match.start()):
            parts.append(rf"\;\mathsf{{or\;{kept[1]}}}")
            position = kept.end()
        elif match["close"]:
            parts.append(_closing(match))
        elif match["name"]:
            parts.append(_name(token))
        elif match["order"]:
            operator = rf"{_SYMBOLS[match['order']]}_{{\mathsf{{{match['sign']}}}}}"
            parts.append(rf"\mathbin{{{operator}}}" if match["order"] == "/" else operator)
        else:
            parts.append(_SYMBOLS.get(token) or _word(token, notation[position : position + 8]))
    return " ".join(parts) or "{}"


def maths(notation: str) -> str:
    return f"${formula(notation)}$"
