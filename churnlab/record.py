"""The base of the frozen, typed values that pass between layers and into JSON."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Array = NDArray[Any]


class Record(BaseModel):
    """Field names of stored records are part of the workspace format, so an unknown field is an error, not dropped."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    def replace(self, **changes: Any) -> Self:
        """Return a validated copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})


def rounded_floats(values: Any, digits: int = 6) -> tuple[float, ...]:
    """Turn an array into a field that stays short in JSON."""
    return tuple(np.round(np.asarray(values, dtype=float), digits).tolist())
