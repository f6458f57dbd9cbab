"""The Results page: how good is the model, and which one is best?"""

from churnlab.ui import cache, shell
from churnlab.ui.results import manage_run, summary
from churnlab.ui.results.tabs import tabs_for
from churnlab.ui.widgets.layout import lazy_tabs
from churnlab.ui.widgets.model_picker import pick_model

stored, toolbar = shell.enter_with_dataset()
leaderboard = pick_model(stored, toolbar)
test_scores = cache.test_scores(leaderboard.chosen)
with toolbar:
    manage_run.show(leaderboard)

summary.show_headline(leaderboard, test_scores)
summary.show_key_figures(leaderboard, test_scores)
lazy_tabs(tabs_for(leaderboard), "view", leaderboard)
