"""How the figures in a table of customers are shown on a page."""

from typing import Any

import pandas as pd
import streamlit as st

_AMOUNT_COLUMNS = 2


def figure_formats(table: pd.DataFrame) -> dict[str, Any]:
    """Return the `column_config` for a probability in per cent and whole amounts.

    The amounts are the first two columns of fractions after "Probability". Any further ones come
    from the analyst's file, and keep their own format.
    """
    after_probability = table.loc[:, "Probability":].iloc[:, 1:]
    amounts = after_probability.select_dtypes("float").columns[:_AMOUNT_COLUMNS]
    formats = {name: st.column_config.NumberColumn(format="%,.0f") for name in amounts}
    return {"Probability": st.column_config.NumberColumn(format="percent", step=0.001), **formats}
