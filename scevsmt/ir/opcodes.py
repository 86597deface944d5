"""The instructions that are known, by family."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BINARY_OPS = _words("add sub mul udiv sdiv urem srem shl lshr ashr and or xor")
CAST_OPS = _words("trunc zext sext ptrtoint ptrtoaddr inttoptr bitcast")
OTHER_CASTS = _words("fptoui fptosi uitofp sitofp fpext fptrunc addrspacecast")
OPAQUE_OPS = _words(
    "fneg fadd fsub fmul fdiv frem fcmp insertelement extractelement shufflevector insertvalue "
    "landingpad catchpad cleanuppad cmpxchg fence va_arg atomicrmw"
)
OTHER_TERMINATORS = _words("indirectbr callbr catchswitch catchret cleanupret resume")
TERMINATORS = OTHER_TERMINATORS | _words("br switch ret unreachable invoke")
OWN_SYNTAX = _words(
    "icmp select freeze phi extractvalue getelementptr load store alloca br switch ret unreachable"
)
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
FLAGS = _words(
    "nuw nsw exact disjoint nneg samesign inbounds nusw volatile atomic inalloca "
    "fast nnan ninf nsz arcp contract afn reassoc"
)
