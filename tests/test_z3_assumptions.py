"""What `solve/` takes for granted about Z3. A release that changes one of these must not pass unnoticed."""

import os
import signal
import threading
import time

import pytest
import z3

from scevsmt.solve.session import OutOfTime, Session, Status

STEPS = 100_000
# Factoring the product of two large primes.
HARD = """(declare-const x (_ BitVec 128)) (declare-const y (_ BitVec 128))
    (assert (= (bvmul x y) (_ bv85070591730234614113402964855534653469 128)))
    (assert (and (bvult x (_ bv18446744073709551616 128)) (bvult y (_ bv18446744073709551616 128))))"""
CHOICE = """(declare-const a Int) (declare-const b Int) (declare-const c Int)
    (assert (and (> (+ (* 3 a) (* 5 b)) 1000) (or (< a (- 7)) (= (+ b c) 11)) (distinct a b c)))"""


def ask(session, commands, steps=STEPS, **kind):
    with session.scope(**kind):
        return session.check(commands, steps)


def choice_model(session):
    with session.scope(is_linear=True):
        assert session.check(CHOICE, STEPS) is Status.SAT
        return session.values(["a", "b", "c"])


@pytest.mark.parametrize("remainder", ["bvurem", "bvsmod"])
def test_a_remainder_by_zero_is_the_dividend(remainder):
    """Quotients by zero are guarded, and integer division is never sent."""
    commands = f"""(declare-const x (_ BitVec 4)) (declare-const y (_ BitVec 4))
        (assert (and (= y #x0) (distinct ({remainder} x y) x)))"""
    session = Session()
    with session.scope():
        assert session.check(commands, STEPS, "qfbv") is Status.UNSAT


def test_a_model_gives_every_constant_a_value():
    session, large = Session(), 1 << 300
    with session.scope():
        commands = f"""(declare-const free Int) (declare-const flag Bool) (declare-const low Int)
            (declare-const odd (_ BitVec 3)) (declare-const byte (_ BitVec 8))
            (assert (and (= low (- {large})) (= odd #b101) (= byte #xfe)))"""
        assert session.check(commands, STEPS) is Status.SAT
        values = session.values(["free", "flag", "low", "odd", "byte"])
    assert values == {"free": 0, "flag": False, "low": -large, "odd": 5, "byte": 254}


@pytest.mark.parametrize("tactic", ["", "qfbv"])
def test_running_out_of_steps_is_unknown_and_leaves_nothing_behind(tactic):
    session = Session()
    with session.scope():
        assert session.check(HARD, 5_000, tactic) is Status.UNKNOWN
    assert ask(session, "(declare-const x Int) (assert (> x 1))") is Status.SAT
    assert ask(session, "(assert false)") is Status.UNSAT
    assert ask(session, "") is Status.SAT


def test_the_step_limit_is_for_each_check():
    session = Session()
    with session.scope(is_linear=True):
        session.check(CHOICE, STEPS)
        answers = {session.check(f"(assert (> b {1000 * i}))", 2_000) for i in range(100)}
    assert answers == {Status.SAT}


def test_the_deadline_stops_a_search():
    session = Session()
    session.deadline = time.monotonic() + 0.05
    with pytest.raises(OutOfTime):
        ask(session, HARD, steps=0)
    session.deadline = None
    assert ask(session, "") is Status.SAT


def test_ctrl_c_is_not_taken_for_an_answer():
    session = Session()
    session.deadline = time.monotonic() + 0.3
    timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            try:
                ask(session, HARD, steps=0)
            finally:
                timer.join()
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_malformed_query_is_an_error_and_no_answer():
    with pytest.raises(z3.Z3Exception):
        ask(Session(), "(assert (> undeclared 0)) (assert false)")


def test_a_new_session_gives_the_same_model_whatever_ran_before():
    first = choice_model(Session())
    other = Session()
    ask(other, HARD, 5_000)
    choice_model(other)
    assert choice_model(Session()) == first


def test_a_callers_own_limits_are_kept_and_change_no_answer():
    """Z3 holds its limits for the whole process, and caps a scope by the one in force when it opens."""
    expected = choice_model(Session())
    z3.set_param("rlimit", 3, "timeout", 1, "ctrl_c", True)
    try:
        assert choice_model(Session()) == expected
        assert (z3.get_param("rlimit"), z3.get_param("timeout"), z3.get_param("ctrl_c")) == ("3", "1", "true")
    finally:
        z3.reset_params()
