"""The base of the frozen, typed values that pass between layers and into JSON."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Array = NDArray[Any]


class Record(BaseModel):
    """An immutable value whose fields are validated, and which can be written as JSON.

    The field names of a record that reaches the workspace are part of the stored format. An unknown
    field is therefore an error, and is not dropped. To rename such a field in the code, keep its
    stored name with `Field(alias="stored_name")`: both names are read, and the alias is written.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
        # A command uses few of the records, and need not wait for the others' validators.
        defer_build=True,
    )

    def replace(self, **changes: Any) -> Self:
        """Return a validated copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})


def rounded_floats(values: Any, digits: int = 6) -> tuple[float, ...]:
    """Round an array and turn it into a tuple, for a record's field that stays short in JSON."""
    return tuple(np.round(np.asarray(values, dtype=float), digits).tolist())
