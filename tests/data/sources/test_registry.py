"""The list of the kinds of source."""

from typing import get_args

from churnlab.data.schema import SourceKind
from churnlab.data.sources.registry import SOURCES


def test_every_name_that_a_schema_can_store_has_a_source_and_no_other():
    assert set(SOURCES) == {*get_args(SourceKind), None}
