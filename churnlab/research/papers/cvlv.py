"""Five networks, and whether routing customers by value and risk earns more than one model for all."""

from churnlab.research.design import ExperimentBuilder
from churnlab.research.paper import SANTANDER, TELCO, Paper, PublishedTable

_SYSTEM = "cvlv"
_NETWORKS = ("rnn-2", "ann-3", "ann-4", "ann-6", "rnn")
_FIGURES = {
    "accuracy": ("Figure 1", (0.900, 0.875, 0.825, 0.775, 0.850)),
    "log_loss": ("Figure 2", (0.50, 0.25, 0.35, 0.40, 0.45)),
    "r2": ("Figure 3", (0.65, 0.55, 0.75, 0.85, 0.40)),
    "rmse": ("Figure 4", (0.22, 0.25, 0.18, 0.14, 0.30)),
}


def _design(d: ExperimentBuilder) -> None:
    holdout = d.holdout(parts=20, held=(2, 7, 12))
    d.scores(
        d.tuned(_SYSTEM).replace(holdout=holdout),
        d.model(_SYSTEM, preset="paper").replace(holdout=holdout),
    )
    d.misleading(_SYSTEM)
    routed = d.model(_SYSTEM)
    for name, words in (
        ("ann-3", "one network for all"),
        ("logistic", "logistic regression for all"),
    ):
        d.contrast("stage", f"Routing, against {words}", "routing", routed, d.model(name))
        d.contrast(
            "stage",
            f"Profit of routing, against {words}",
            "routing",
            routed,
            d.model(name),
            "profit",
        )
    label = "Routing repaired, against the published settings"
    d.contrast("repair", label, "the repaired routing", routed, d.model(_SYSTEM, preset="paper"))
    d.tuning(_SYSTEM)


PAPER = Paper(
    "cvlv",
    _SYSTEM,
    "A Customer Lifetime Value-aware Framework for Strategic Churn Prediction Using Deep Learning.",
    (TELCO, SANTANDER),
    (*_FIGURES, "profit"),
    tuple(
        PublishedTable(
            name,
            (TELCO, SANTANDER),
            (metric,),
            {net: (one,) for net, one in zip(_NETWORKS, row, strict=True)},
        )
        for metric, (name, row) in _FIGURES.items()
    ),
    _design,
    (
        "The paper gives one set of figures and does not say for which file, so they stand beside both. They are read "
        "from its text about Figures 1 to 4. Its text about Table 3 gives the six-layer network an accuracy of 0.90.",
        "It has no figures for the routed system, and describes no experiment for its 25 to 35% gain in return.",
        "We test on 15% of the customers, as it does.",
    ),
    epochs=100,
)
