"""Eight rules of the catalogue as bit-vector queries in SMT-LIB, for any solver to read.

The peers get help that `check` does not. A recurrence that does not wrap is monotonic, so each loop is
already reduced to its last two iterations, and nothing is asked about poison or a loop that never ends.
Flags are spelt with overflow tests, which suit the peers better than wider arithmetic does.
"""

_PRELUDE = """
(set-logic QF_BV)
(define-sort Word () (_ BitVec {width}))
(declare-const a Word) (declare-const b Word) (declare-const c Word) (declare-const d Word)
(declare-const k Word) (declare-const low Word) (declare-const least Word) (declare-const high Word)
(define-fun zero () Word (_ bv0 {width}))
(define-fun one () Word (_ bv1 {width}))
(define-fun smax () Word (bvlshr (bvnot zero) one))
(define-fun umin ((x Word) (y Word)) Word (ite (bvult x y) x y))
(define-fun umax ((x Word) (y Word)) Word (ite (bvult x y) y x))
(define-fun ceiling ((x Word) (y Word)) Word (bvadd (umin one x) (bvudiv (bvsub x (umin one x)) y)))
(define-fun now () Word (bvadd a (bvmul k b)))
(define-fun before () Word (bvsub now b))
(define-fun stays-within ((step Word) (room Word)) Bool
  (and (not (bvumulo k step)) (bvule (bvmul k step) room)))
(define-fun magnitude () Word (ite (bvsge b zero) b (bvneg b)))
(define-fun stride () Word (umax one least))
(define-fun pairs () Word ((_ extract {width} 1) (bvmul (concat #b0 k) (concat #b0 (bvsub k one)))))
(define-fun rise () Word (bvadd (bvmul a d) (bvmul b c) (bvmul b d)))
(define-fun bend () Word (bvadd (bvmul b d) (bvmul b d)))
"""
_LEAVES_ULT = """(distinct b zero) (not (bvumulo k b)) (not (bvuaddo a (bvmul k b)))
    (bvuge now c) (or (= k zero) (bvult before c))"""

# What would have to hold together for each rule to be false.
FAILURES = {
    "ceiling-without-overflow": """(distinct b zero)
        (distinct (ceiling a b) (bvadd (bvudiv a b) (umin one (bvurem a b))))""",
    "ult-count": f"{_LEAVES_ULT} (distinct k (ceiling (bvsub (umax c a) a) b))",
    "slt-count": """(bvsgt b zero) (stays-within b (bvsub smax a))
        (bvsge now c) (or (= k zero) (bvslt before c))
        (distinct k (ceiling (bvsub (ite (bvsgt c a) c a) a) b))""",
    "sgt-count": """(bvslt b zero) (stays-within (bvneg b) (bvsub a (bvnot smax)))
        (bvsle now c) (or (= k zero) (bvsgt before c))
        (distinct k (ceiling (bvsub a (ite (bvslt c a) c a)) (bvneg b)))""",
    "ne-count": """(distinct b zero) (not (bvumulo k magnitude)) (= now zero)
        (distinct k (bvudiv (ite (bvsge b zero) (bvneg a) a) magnitude))""",
    "quotient-of-quotient": """(distinct b zero) (distinct c zero) (not (bvumulo b c))
        (distinct (bvudiv (bvudiv a b) c) (bvudiv a (bvmul b c)))""",
    "product-of-recurrences": """true (distinct (bvmul now (bvadd c (bvmul k d)))
        (bvadd (bvmul a c) (bvmul k rise) (bvmul pairs bend)))""",
    "ult-max-count": f"""{_LEAVES_ULT} (bvule low a) (bvule least b) (bvule c high)
        (bvugt k (ceiling (bvsub (umax (umin high (bvneg stride)) low) low) stride))""",
}
# With the induction done for it, a solver needs only to multiply out.
PRODUCT_STEP = """true (or
    (distinct (bvmul (bvadd a b) (bvadd c d)) (bvadd (bvmul a c) rise))
    (distinct (bvadd (bvmul (bvadd a b) d) (bvmul b (bvadd c d)) (bvmul b d)) (bvadd rise bend)))"""


def query(failure: str, width: int) -> str:
    """Declarations and one assertion, with no `check-sat`."""
    return _PRELUDE.format(width=width) + f"(assert (and {failure}))"
