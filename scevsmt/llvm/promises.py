"""Take from an extracted function what tells a pass more about a run than the interpreter checks."""

import re

_ANYWHERE = re.compile(
    r" (noalias|dead_on_unwind|dead_on_return(\(\d+\))?|writable|byval\([^()]*\)"
    r"|initializes\((\([^()]*\),? ?)*\))(?=[ ,)])"
)
# A callee keeps these in every witness. The function itself may break them.
_OF_ITSELF = re.compile(
    r" (readonly|readnone|writeonly|argmemonly|inaccessiblemem\w*only|nocapture|nofree"
    r"|(memory|captures)\([^()]*\))(?=[ ,)])"
)
_LIFETIME = re.compile(r"^ +(tail )?call .*@llvm\.(lifetime|invariant\.end).*\n", re.MULTILINE)
_PRIVATE = re.compile(r"^(define|@\S+ =) (internal|private)\b", re.MULTILINE)


def without_promises(text: str) -> str:
    groups = dict(re.findall(r"^attributes (#\d+) = \{ (.*) \}$", text, re.MULTILINE))

    def header(found: re.Match[str]) -> str:
        inlined = re.sub(r"(?<= )#\d+(?= )", lambda group: groups.get(group[0], ""), found[0])
        plain = _OF_ITSELF.sub("", inlined)
        # An attribute group has its own spelling of this one.
        return found[0] if plain == inlined else re.sub(r"\balignstack=(\d+)", r"alignstack(\1)", plain)

    text = re.sub(r"^define .*", header, text, flags=re.MULTILINE)
    return _PRIVATE.sub(r"\1", _LIFETIME.sub("", _ANYWHERE.sub("", text)))


def has_neighbours(text: str) -> bool:
    """Whether it uses a global or a function, of which the rest of its module or a library may say more."""
    return bool(re.search(r"^(@|declare (?!.*@llvm\.))", text, re.MULTILINE))
