"""Read `call` and `invoke`, with the attributes of both the call and its callee."""

from math import prod

from .function import NO_PROMISES, Instruction, Operand, Promises
from .operand_reader import OperandReader
from .types import skip_brackets


class CallReader(OperandReader):
    def _call(self, op: str) -> Instruction:
        tokens, module = self.tokens, self.module
        returned = module.read_attributes(tokens, until_type=True).promises
        kind = self._type()
        if tokens.peek() == "(":
            skip_brackets(tokens)
            tokens.take("*")
        callee, target = tokens.next(), []
        if callee[0] == "%":
            target.append(Operand(callee, module.layout.pointer(0).width))
        elif callee[0] != "@":
            callee = "inline assembly" if callee == "asm" else "a constant expression"
            if callee != "inline assembly":
                skip_brackets(tokens)
            while tokens.peek() != "(":
                tokens.next()
        declared = module.signature(callee)
        operands, promises, words = [], [], set()
        tokens.expect("(")
        while not tokens.take(")"):
            argument = self._type()
            if argument.kind == "metadata":
                while tokens.peek() not in (",", ")"):
                    skip_brackets(tokens)
                operands.append(Operand(0, None))
                promises.append(NO_PROMISES)
            else:
                stated = [module.read_attributes(tokens)]
                stated += (
                    [parameter[1] for parameter in declared.parameters[len(operands) :][:1]]
                    if declared
                    else []
                )
                words |= {f"returned {len(operands)}" for each in stated if "returned" in each.words}
                operands.append(self._value(argument))
                promises.append(stated[0].promises | stated[-1].promises)
            if tokens.peek() != ")":
                tokens.expect(",", ")")
        for attributes in (module.read_attributes(tokens), *([declared.attributes] if declared else ())):
            words |= attributes.words
            sizes = [operands[i].value for i in attributes.allocation if i < len(operands)]
            if sizes and all(isinstance(size, int) and size > 0 for size in sizes):
                returned |= Promises(dereferenceable_or_null=prod(map(int, sizes)))
        if callee.startswith("@llvm.vscale"):
            operands, promises = [self._vscale()], [NO_PROMISES]
        call = self.typed(op, kind, *operands, *target, promises=returned)
        call.operand_promises = (*promises, *[Promises(noundef=True) for _ in target])
        call.promises |= declared.returned.promises if declared else NO_PROMISES
        if "mustprogress" in words:
            # That is the callee's, and not a loop's. A callee that cannot progress must return.
            words = words - {"mustprogress"} | ({"willreturn"} if words & {"readonly", "readnone"} else set())
        call.detail, call.flags = callee, frozenset(words)
        if tokens.peek() == "[":
            self._read_bundles(call)
        if op == "invoke":
            tokens.expect("to")
            normal = self._label()
            tokens.expect("unwind")
            call.labels = (normal, self._label())
        return call

    def _read_bundles(self, call: Instruction) -> None:
        """An assumption's bundles become further operands, each with its promise."""
        tokens = self.tokens
        if call.detail != "@llvm.assume":
            skip_brackets(tokens)
            return
        while tokens.next() != "]":
            tag, values = tokens.next().strip('"'), []
            while tokens.next() != ")" and tokens.peek() != ")":
                values.append(self._typed_value()[1])
            tokens.take(")")
            amount = values[1].value if len(values) == 2 else None
            if tag in ("nonnull", "noundef") and len(values) == 1:
                promise = Promises(noundef=True, nonnull=tag == "nonnull")
            elif tag == "align" and isinstance(amount, int) and amount.bit_count() == 1:
                promise = Promises(noundef=True, align=amount)
            elif tag == "dereferenceable" and isinstance(amount, int):
                promise = Promises(noundef=True, dereferenceable=amount)
            else:
                call.flags |= {"effects"} if tag != "ignore" else set()
                continue
            call.operands += (values[0],)
            call.operand_promises += (promise,)
