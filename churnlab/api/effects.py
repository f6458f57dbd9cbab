"""The API's `uplift`."""

from collections.abc import Sequence

from churnlab.api.arguments import (
    Data,
    ReadSettings,
    as_files,
    as_tuple,
    checked_kind,
    checked_read_options,
)
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.outcome import OutcomeKind
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.report.uplift_tables import Uplift, uplift_tables
from churnlab.uplift.evaluation import Prices
from churnlab.workflows.campaigns.uplift import learn_from_campaigns, learn_from_files
from churnlab.workspace.store import Workspace
from churnlab.workspace.uplift_files import read_held_out


def uplift(
    data: Data | None = None,
    *,
    arm: str | None = None,
    control: object = None,
    treated: object = None,
    target: str | None = None,
    positive: object = None,
    kind: OutcomeKind | None = None,
    exclude: str | Sequence[str] = (),
    include: str | Sequence[str] = (),
    campaigns: str | None = None,
    amounts: bool = False,
    value: float | None = None,
    contact_cost: float = 0,
    read: ReadSettings | None = None,
) -> Uplift:
    """Learn each customer's effect from a randomised test, as ``churnlab uplift`` does.

    Parameters
    ----------
    data : DataFrame, path or list of paths, optional
        A row for each customer, with their arm, their outcome and what was known of them before.
    arm : str, optional
        The column that says who got which offer. By default it is found by its name and values.
    control, treated : object, optional
        The arm that was left alone, and the one offer to learn. By default all offers are learned.
    target, positive, kind, exclude, read : optional
        As in `train`. The outcome may also be an amount.
    include : str or list of str, optional
        Columns that are from before the offer, although they look as if they came after it.
    campaigns : str, optional
        In place of `data`, the ID of a run. The read-out campaigns of its dataset are pooled.
    amounts : bool, default False
        With `campaigns`, whether the outcome is the amount that their readouts compared.
    value, contact_cost : float, optional
        What a customer kept or won is worth, and what a contact costs with its offer. With them,
        ``earnings`` are in money.

    Returns
    -------
    Uplift
        The stored run's ID, whether customers differ, and the results on the test rows.

    Raises
    ------
    churnlab.errors.ChurnlabError
        If there is no control group, an arm is tiny, or the arms are plainly not random.
    """
    workspace = Workspace()
    if campaigns is not None and data is None:
        dataset_id = workspace.run(campaigns).request.dataset
        run = learn_from_campaigns(workspace, dataset_id, Progress(), amounts)
    elif campaigns is None and data is not None:
        given = {"control": control, "treated": treated, "positive": positive}
        answers = ReadoutAnswers(
            **dict(checked_read_options(read)),
            **{name: str(each) for name, each in given.items() if each is not None},
            arm=arm,
            target=target,
            kind=checked_kind(kind),
        )
        with as_files(workspace, data, answers) as files:
            run = learn_from_files(
                workspace, files, answers, Progress(), as_tuple(exclude), as_tuple(include)
            )
    else:
        raise InputError("Give either the data of a test, or campaigns.")
    held_out = read_held_out(workspace.uplift_runs, run)
    return uplift_tables(run, held_out, Prices(value, contact_cost))
