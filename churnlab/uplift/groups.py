"""Say in a few words whom an offer moves most, and whom least."""

import numpy as np
import pandas as pd

from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Schema
from churnlab.trends.rule_search import find_rules
from churnlab.trends.rule_words import describe_rule
from churnlab.uplift.evaluation import mean_with_interval
from churnlab.uplift.model import UpliftFit
from churnlab.uplift.randomised_test import RandomisedTest
from churnlab.uplift.results import MovedGroup

_SHARE_DESCRIBED = 0.25
_MAX_SEARCHED_ROWS = 20_000
_MIN_TEST_ROWS = 30


def find_moved_groups(test: RandomisedTest, fit: UpliftFit, schema: Schema) -> list[MovedGroup]:
    """Describe the two ends of each offer whose effect differs, from the development rows."""
    searched = subsample_rows(np.flatnonzero(~fit.is_test), _MAX_SEARCHED_ROWS)
    features: pd.DataFrame = test.features.iloc[searched]
    groups = []
    for position, blend in enumerate(fit.model.blends):
        if not blend.slope:
            continue
        scores = fit.scores[:, position]
        for sign in (1, -1):
            ranking = sign * fit.ranking[searched, position]
            is_at_end = ranking >= np.quantile(ranking, 1 - _SHARE_DESCRIBED)
            for rule in find_rules(features, is_at_end.astype(int), max_rules=1):
                is_inside = np.all([each.matches(test.features[each.column]) for each in rule], 0)
                tested = scores[is_inside & fit.is_test & ~np.isnan(scores)]
                if len(tested) < _MIN_TEST_ROWS:
                    continue
                group = MovedGroup(
                    offer=test.arm_names[position + 1],
                    name=describe_rule(rule, schema, features),
                    is_most_moved=sign > 0,
                    share=is_inside.mean(),
                    effect=mean_with_interval(tested),
                )
                groups.append(group)
    return groups
