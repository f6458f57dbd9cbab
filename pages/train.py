"""Which model, and how long may it take?"""

from churnlab.data.sources import data_source
from churnlab.ui import parts, shell
from churnlab.ui.train import model_form
from churnlab.ui.widgets import jobs
from churnlab.value.outcome_window import window_of

current, _ = shell.enter_with_dataset()
outcome = shell.required_outcome(current)

tested = data_source(current.roles).test_set_name(current.roles)
window = window_of(current.roles, current.assumptions)
parts.headline(
    f"Train a model of who will {outcome.words.verb}" + (f" {window.ahead_text}" if window else ""),
    f"Run one of five published systems, or any model below; Auto suits most files. {tested} is set aside for the "
    "test. The work goes on if you close this tab.",
)
jobs.under_way()
model_form.systems(current)
model_form.form(current)
jobs.history(current)
