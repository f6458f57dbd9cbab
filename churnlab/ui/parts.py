"""TEMP: delete once ui/campaign imports from ui.widgets."""

from churnlab.ui.widgets.charts import show_chart, show_side_by_side  # noqa: F401  TEMP
from churnlab.ui.widgets.controls import autosave, rename_or_delete  # noqa: F401  TEMP
from churnlab.ui.widgets.downloads import table_button  # noqa: F401  TEMP
from churnlab.ui.widgets.errors import error_boundary, safe_callback, warn_of_damage  # noqa: F401  TEMP
from churnlab.ui.widgets.text import (  # noqa: F401  TEMP
    bullet_list,
    escape_markdown,
    headline,
    key_figures,
    key_figures_with_notes,
)
