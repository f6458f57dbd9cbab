"""What a test shows of whom an offer moves, for the Campaign page, the command line and reports."""

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.effect import Z_95, IntervalEstimate
from churnlab.key_figure import KeyFigure
from churnlab.text import format_count, format_percent, quote_names
from churnlab.uplift.evaluation import HeldOut
from churnlab.uplift.randomised_test import ArmSummary, Measure
from churnlab.uplift.results import MovedGroup
from churnlab.workspace.records.uplift import UpliftRun

_ONE_SIDED_Z_95 = 1.645

QINI_NOTE = (
    "The curve is what contacting a share of the customers adds to contacting nobody. "
    "Where it falls, the offer puts customers off."
)
FIFTHS_NOTE = "The fifths were ranked by learners that never saw these customers."
EARNINGS_NOTE = (
    "The rule by effect contacts those for whom the offer should pay. "
    "The next rule contacts as many, by their predicted outcome."
)


def headline(run: UpliftRun, held_out: HeldOut) -> str:
    """Whether the effect differs between customers at all and, if so, how far."""
    if not run.found:
        return "This test shows no difference between customers, so plan with the average effect"
    offer = run.most_varied_offer
    fifths = held_out.of_offer(offer).fifths()
    best, *_, last = fifths["value"]
    subject = "the effect"
    if len(run.offer_names) > 1:
        subject += f" of {quote_names([run.offer_names[offer]])}"
    if best <= last or not _fall_clearly(fifths):
        return f"Customers seem to differ in {subject}, though the test rows alone do not show it"
    return (
        f"Customers differ: {subject} is {run.measure.format_with_unit(best)} in the best fifth, "
        f"and {run.measure.format(last)} in the last"
    )


def detail(run: UpliftRun) -> str:
    """A paragraph on what an effect is here and, if no difference was found, what test would do."""
    tested = format_count(run.customers, "customer")
    sentence = f"An effect is the {run.measure.effect_name}, in a test of {tested}."
    return sentence if run.found else f"{sentence} {describe_size_needed(run)}"


def describe_size_needed(run: UpliftRun) -> str:
    """Say what difference the test could have found, and how large a test a smaller one needs."""
    # A difference is of interest if it is as large as the effect itself.
    clear = [abs(effect.value) for effect in run.average_effects if effect.excludes_zero]
    wanted = min(run.detectable / 2, max(clear, default=run.detectable))
    size = float(f"{run.customers * (run.detectable / wanted) ** 2:.2g}")
    found, wanted_text = (
        run.measure.format_with_unit(gap).lstrip("+") for gap in (run.detectable, wanted)
    )
    return (
        f"It would probably have shown a gap of {found} between two halves of them. "
        f"To show a gap of {wanted_text}, test about {size:,.0f} customers."
    )


def key_figures(run: UpliftRun) -> list[KeyFigure]:
    """Each offer's average effect, with its interval and the two means behind it."""
    control, *offers = run.arms
    return [
        KeyFigure(
            f"Average effect of {quote_names([arm.name])}" if len(offers) > 1 else "Average effect",
            run.measure.format_with_unit(effect.value),
            f"95% interval: {_span(run.measure, effect)}. "
            f"{_mean(run.measure, arm)}, against {_mean(run.measure, control)}.",
        )
        for arm, effect in zip(offers, run.average_effects, strict=True)
    ]


def describe_groups(run: UpliftRun) -> list[str]:
    """A sentence for each group that an offer moves most or least, or puts off."""
    sentences = [_describe_group(run, group) for group in run.groups if _is_borne_out(run, group)]
    blends = dict(zip(run.offer_names, run.blends, strict=True))
    same = [name for name, blend in blends.items() if not blend.slope]
    if run.found and same:
        sentences.append(f"No difference between customers shows for {quote_names(same)}.")
    return sentences


def describe_reading(run: UpliftRun) -> list[str]:
    """The sentences on how the test was read, and on what was left out."""
    sentences = list(run.notes)
    if not run.campaigns:
        sentences.append("The arms look random: they are alike in every column that is used.")
    for reason in dict.fromkeys(run.left_out.values()):
        labels = [label for label, other in run.left_out.items() if other == reason]
        sentences.append(f"Left out: {quote_names(labels)}. {reason}.")
    return sentences


def _fall_clearly(fifths: pd.DataFrame) -> bool:
    """Whether the measured effect falls from fifth to fifth, by a one-sided test of its slope."""
    weights = fifths["fifth"].mean() - fifths["fifth"]
    standard_errors = (fifths["high"] - fifths["low"]) / (2 * Z_95)
    slope = weights @ fifths["value"]
    return bool(slope > _ONE_SIDED_Z_95 * np.linalg.norm(weights * standard_errors))


def _is_borne_out(run: UpliftRun, group: MovedGroup) -> bool:
    """Whether the test rows put a group on the side of the average effect that its name claims."""
    average = run.average_effects[list(run.offer_names).index(group.offer)]
    return (group.effect.value > average.value) == group.is_most_moved


def _describe_group(run: UpliftRun, group: MovedGroup) -> str:
    if group.is_most_moved:
        kind = "Most moved"
    else:
        kind = "Put off" if group.effect.high < 0 else "Least moved"
    if len(run.offer_names) > 1:
        kind += f" by {quote_names([group.offer])}"
    return (
        f"{kind}: {group.name} ({group.share:.0%} of customers). Their effect is "
        f"{run.measure.format_with_unit(group.effect.value)} ({_span(run.measure, group.effect)})."
    )


def _span(measure: Measure, estimate: IntervalEstimate) -> str:
    return f"{measure.format(estimate.low)} to {measure.format(estimate.high)}"


def _mean(measure: Measure, arm: ArmSummary) -> str:
    mean = measure.format(arm.mean).lstrip("+") if measure.is_amount else format_percent(arm.mean)
    return f"{mean} among {arm.customers:,}"
