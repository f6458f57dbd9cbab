"""The Train page: which model, and how long may it take?"""

from churnlab.data.sources.registry import data_source
from churnlab.ui import shell
from churnlab.ui.train import job_history, model_form, system_cards
from churnlab.ui.widgets.dataset_picker import required_outcome
from churnlab.ui.widgets.jobs.panel import show_active_jobs
from churnlab.ui.widgets.text import headline
from churnlab.value.outcome_window import window_of

stored, _ = shell.enter_with_dataset()
outcome = required_outcome(stored)

goal = f"Train a model of who will {outcome.words.verb}"
if window := window_of(stored.roles, stored.assumptions):
    goal += f" {window.ahead_text}"
test_set = data_source(stored.roles).test_set_name(stored.roles)
headline(
    goal,
    f"Press Train: Auto suits most files. {test_set} is set aside for the test. The work goes on "
    "if you close this tab.",
)
show_active_jobs()
model_form.show(stored)
system_cards.show(stored)
job_history.show(stored)
