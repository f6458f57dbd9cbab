"""The faults in plant.py still fit the code. Planting them takes too long for a test."""

import ast

import pytest

from tests.faults.plant import FAULTS, faulty_source
from tests.support import ROOT


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_matches_exactly_once_and_changes_the_code(name):
    fault = FAULTS[name]
    source = (ROOT / "churnlab" / fault.file).read_text("utf-8")
    assert source.count(fault.right) == 1
    # Parsing shows that the result is still Python, and that the match is not in a comment.
    assert ast.dump(ast.parse(faulty_source(fault))) != ast.dump(ast.parse(source))
    assert [path for path in fault.tests if not (ROOT / path).exists()] == []
