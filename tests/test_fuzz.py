"""Damaged input is read, or refused with its file. `SCEVSMT_TEST_EFFORT=100` makes this a long run."""

import os
from random import Random

import pytest
from fuzzing import READERS
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from scevsmt import InputError

EFFORT = int(os.environ.get("SCEVSMT_TEST_EFFORT", "1"))
BATCHES = 5


@pytest.mark.parametrize("read", READERS, ids=lambda read: read.__name__.removeprefix("fuzz_"))
def test_damaged_input_is_read_or_refused(read, tmp_path):
    accepted = []

    @settings(max_examples=BATCHES * EFFORT, phases=[Phase.generate])
    @given(st.integers(0, 1 << 64))
    def run(seed):
        random = Random(seed)
        for _ in range(READERS[read] // BATCHES):
            try:
                read(random, tmp_path)
                accepted.append(seed)
            except InputError as error:
                assert error.file and error.cause in str(error)

    run()
    assert accepted, "the samples themselves are refused, so the damage tests nothing"
