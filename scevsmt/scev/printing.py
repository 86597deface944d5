"""Spell a tree in the notation that `notation.py` reads."""

from ..ir.widths import type_name
from .expr import BIT_COUNTS, CASTS, COMPARISONS, CONNECTIVES, FLAGS, INFIX, Expr

_SPELLING = {op: text for table in (INFIX, COMPARISONS, CONNECTIVES) for text, op in table.items()}


def show(expr: Expr, typed: bool = False) -> str:
    """With `typed`, literals carry their width, so that the text reads back as the same tree."""
    op, data = expr.op, expr.data
    args = [show(arg, typed) for arg in expr.args]
    flags = "".join(f"<{flag}>" for flag in FLAGS if flag in expr.flags)
    args = [f"({text})" if arg.op == "at" else text for arg, text in zip(expr.args, args)]
    if op in CONNECTIVES.values() or op == "not":
        args = [f"({text})" if arg.op in CONNECTIVES.values() else text for arg, text in zip(expr.args, args)]
        return f"not {args[0]}" if op == "not" else f" {_SPELLING[op]} ".join(args)
    if op in INFIX.values():
        return f"({f' {_SPELLING[op]} '.join(args)}){flags}"
    if op in CASTS:
        source = type_name(expr.args[0].known_width) if op in ("zext", "sext", "trunc") else "ptr"
        return f"({op} {source} {args[0]} to {type_name(expr.known_width)})"
    if op in BIT_COUNTS or op in ("pow2", "select", "is-poison", "samesign"):
        return f"{op.removeprefix('is-')}({', '.join(args)})"
    match op:
        case "name":
            return str(data)
        case "rec":
            return f"{{{',+,'.join(args)}}}{flags}<{data}>"
        case "binomial":
            return f"binomial({args[0]}, {data})"
        case "compare":
            return f" {_SPELLING[data]} ".join(args)
        case "flags":
            return args[0]
        case "divides":
            return " divides ".join(args)
        case "in":
            return f"{args[0]} in [{args[1]},{args[2]})" if args[1:] else f"{args[0]} in empty-set"
        case "value":
            return f"{data} == {args[0]}"
        case "exit-value":
            return f"exit({', '.join([data, *args[1:]])}) == {args[0]}"
        case "count":
            subject = ", ".join(filter(None, (data.loop, data.exit)))
            return f"count({subject}) {_SPELLING[data.predicate]} {args[0]}{' or zero' * data.or_zero}"
        case "multiple":
            return f"{data[1]} divides trips({data[0]})"
        case "invariant" | "computable" | "uniform":
            return f"{args[0]} {op} in {data}"
        case "expandable":
            return f"{args[0]} expandable at {data}"
        case "at":
            return f"{'at' if data[0] == 'block' else f'on {data[0]}'} {data[1]}: {args[0]}"
        case "given":
            return f"{args[0]} given {' through '.join(args[1:])}"
    text = f"iteration({data})" if op == "iteration" else str(op if data is None else data)
    return f"{type_name(expr.width)} {text}" if typed and expr.width is not None else text
