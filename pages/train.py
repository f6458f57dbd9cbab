"""Which model, and how long may it take?"""

from churnlab.data.sources import data_source
from churnlab.ui import jobs, parts, shell, training
from churnlab.workflows.windows import window_of

current, _ = shell.enter_with_dataset()
outcome = shell.required_outcome(current)

tested = data_source(current.roles).tested_on(current.roles)
window = window_of(current.roles, current.assumptions)
parts.headline(
    f"Train a model of who will {outcome.words.verb}" + (f" {window.ahead}" if window else ""),
    f"Run one of five published systems, or any model below; Auto suits most files. {tested} is set aside for the "
    "test. The work goes on if you close this tab.",
)
jobs.under_way()
training.systems(current)
training.form(current)
jobs.history(current)
