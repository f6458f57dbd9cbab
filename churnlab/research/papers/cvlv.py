"""The cvlv paper: five networks, and whether routing customers by value and risk earns more.

CVLV is the paper's name for its "Customer Lifetime Value aware Churn" framework.
"""

from churnlab.models.catalogue import MODELS
from churnlab.research.design import ExperimentBuilder
from churnlab.research.paper import Paper, PublishedTable
from churnlab.research.public_files import SANTANDER, TELCO
from churnlab.search.space import Settings

_SYSTEM = "cvlv"
_FILES = (TELCO, SANTANDER)
_NETWORKS = ("rnn-2", "ann-3", "ann-4", "ann-6", "rnn")
# For each metric, the figure that shows it, and its value for each of those networks.
_FIGURES = {
    "accuracy": ("Figure 1", (0.900, 0.875, 0.825, 0.775, 0.850)),
    "log_loss": ("Figure 2", (0.50, 0.25, 0.35, 0.40, 0.45)),
    "r2": ("Figure 3", (0.65, 0.55, 0.75, 0.85, 0.40)),
    "rmse": ("Figure 4", (0.22, 0.25, 0.18, 0.14, 0.30)),
}
_STATED_EPOCHS = 100
_STATED_TRAINING: Settings = {"steps": _STATED_EPOCHS, "patience": 15}
# The models that routing is set against, and how a label words each.
_UNROUTED_MODELS = {"ann-3": "one network for all", "logistic": "logistic regression for all"}


def _design(builder: ExperimentBuilder) -> None:
    # The paper tests on 15%. Parts 2, 7 and 12 of 20 lie within part 2 of 5, the usual test part.
    holdout = builder.holdout(parts=20, held=(2, 7, 12))
    as_published = builder.model_cell(_SYSTEM, preset="paper")
    builder.add_scores(
        builder.tuned_cell(_SYSTEM).replace(holdout=holdout),
        as_published.replace(holdout=holdout),
        # The paper's figures are about these, and they are fast enough to have all their epochs.
        baselines=[
            builder.model_cell(name, preset="paper", steps=_STATED_EPOCHS)
            for name in MODELS[_SYSTEM].baselines
        ],
    )
    builder.add_misleading_splits(_SYSTEM)

    routed = builder.model_cell(_SYSTEM)
    for name, description in _UNROUTED_MODELS.items():
        builder.add_stage_contrast(
            label=f"Routing, against {description}",
            noun="routing",
            first=routed,
            second=builder.model_cell(name),
            claim="profit",
        )
    builder.add_contrast(
        "repair",
        label="Routing repaired, against the published settings",
        noun="the repaired routing",
        first=routed,
        second=as_published,
    )
    builder.add_tuning_contrasts(_SYSTEM, claim=None)


def _published_tables() -> tuple[PublishedTable, ...]:
    tables = []
    for metric, (name, values) in _FIGURES.items():
        rows = {network: (value,) for network, value in zip(_NETWORKS, values, strict=True)}
        tables.append(PublishedTable(name, _FILES, (metric,), rows))
    return tuple(tables)


PAPER = Paper(
    name="cvlv",
    system=_SYSTEM,
    citation=(
        "A Customer Lifetime Value-aware Framework for Strategic Churn Prediction Using Deep "
        "Learning."
    ),
    files=_FILES,
    metrics=(*_FIGURES, "profit"),
    tables=_published_tables(),
    design=_design,
    notes=(
        "The paper gives one set of figures and does not say for which file, so they stand beside "
        "both. They are read from its text about Figures 1 to 4. Its text about Table 3 gives the "
        "six-layer network an accuracy of 0.90.",
        "Its text has no overall figure for the routed system, and no experiment for its 25 to "
        "35% gain in return. Its discussion gives the 0.90 for high-value, high-risk customers and "
        "the 0.875 for high-value, stable ones, while its results name no group. We measure both "
        "on all test customers.",
        "We test on 15% of the customers, as it does. Its text specifies the two-layer RNN and the "
        "three-layer ANN. The other three networks get the same training settings, and their "
        "widths are ours. Our LSTM layers use tanh, where it names ReLU.",
        "Our copy of the paper lacks its tables, figures and equations, which may say more.",
    ),
    file_notes={
        TELCO.name: (
            "This file has the paper's 7,043 customers and 21 columns. The paper gives one set of "
            "figures for its five networks, without saying for which of its two files."
        ),
        SANTANDER.name: (
            "The paper's Santander has 200,000 customers. Nine in ten lack the outcome, so "
            "flagging nobody is about 90% accurate. The paper gives one set of figures for its "
            "five networks, without saying for which of its two files."
        ),
    },
    stated_settings=dict.fromkeys((_SYSTEM, *_NETWORKS), _STATED_TRAINING),
)
