"""Which model, and how long may it take?"""

from churnlab.ui import jobs, parts, shell, training

current, _ = shell.enter_with_dataset()
outcome = shell.required_outcome(current)

tested = "The latest period" if current.roles.period and not current.roles.built_from else "A fifth of the customers"
parts.headline(
    f"Train a model of who will {outcome.words.verb}",
    f"Run one of five published systems, or any model below; Auto suits most files. {tested} is set aside for the "
    "test. The work goes on if you close this tab.",
)
jobs.under_way()
training.systems(current)
training.form(current)
jobs.history(current)
