"""The steps of the protocol that follow a search: the test, the refit and the later months."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from churnlab.data.dataset import Dataset
from churnlab.evaluation.splits import Split
from churnlab.models.parallel import Abandoned
from churnlab.models.report import TrainedModel
from churnlab.models.survival.carry_over import CarryOver
from churnlab.models.survival.hazard import HazardModel
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.models.training.folds import RowPool
from churnlab.models.training.plan import TrainPlan
from churnlab.models.training.refit import refit
from churnlab.models.training.testing.finalists import FinalistTester, choose_finalists
from churnlab.models.training.testing.system_findings import measure_system
from churnlab.models.training.tuning.result import SearchResult
from churnlab.progress import Progress
from churnlab.window import Window

PerModel = TypeVar("PerModel")

# The finalists that every run must have: the model that was asked for, and the baseline.
_ESSENTIAL_FINALISTS = 2


class Baseline(NamedTuple):
    """Plain logistic regression that was fitted beside a search, and what fitted it."""

    fit: CandidateFit
    validator: CrossValidator


class Finisher:
    """Turns the results of one search into finished models.

    Parameters
    ----------
    dataset, split, plan
        As for `protocol.train`.
    validator
        The search's cross-validator.
    baseline
        The baseline, unless it is among the search's own candidates.
    hazard
        The hazard model, if the dataset has snapshots.
    """

    def __init__(
        self,
        dataset: Dataset,
        split: Split,
        plan: TrainPlan,
        validator: CrossValidator,
        baseline: Baseline | None,
        hazard: HazardModel | None,
    ) -> None:
        self.validator = validator
        self.hazard = hazard
        self._dataset = dataset
        self._entry = plan.entry
        self._baseline_fit = baseline.fit if baseline else None
        self._labelled = RowPool.of_rows(dataset, split, split.labelled, plan.row_weights)
        self._tester = FinalistTester(validator, dataset, split)
        self._baseline_tester = self._tester
        if baseline and baseline.validator is not validator:
            self._baseline_tester = FinalistTester(baseline.validator, dataset, split)

    def test(self, search: SearchResult, only_essential: bool) -> list[TrainedModel]:
        """Test the winner, the baseline and, unless `only_essential`, each other learner's best."""
        finalists = choose_finalists(self._entry, search, self._baseline_fit)
        if only_essential:
            finalists = finalists[:_ESSENTIAL_FINALISTS]
        models = self._by_tester(lambda group, tester: tester.test(group), finalists)
        if self._baseline_fit and not self._entry.is_blend:
            findings = measure_system(
                search.best.main_fit, self._baseline_fit, self.validator, self._entry, self._dataset
            )
            models[0] = replace(models[0], report=models[0].report.replace(findings=findings))
        return models

    def refit_all(self, models: list[TrainedModel]) -> list[TrainedModel]:
        """Refit and recalibrate all models, in spite of clock and stop.

        After a test by time, a fit without the latest window would not know the newest channel or
        plan. With row weights, a fit without them would forecast the wrong level.
        """

        def refit_group(group: list[TrainedModel], tester: FinalistTester) -> list[TrainedModel]:
            return refit(group, self._labelled, tester.validator, recalibrate=True)

        return self._by_tester(refit_group, models)

    def refit_in_time(
        self, model: TrainedModel, deadline: float, progress: Progress
    ) -> TrainedModel:
        """Refit a model, unless there is a stop request or the deadline passes.

        Then the search's own fits stay. They too never saw the customers that they score.
        """

        def give_up(seconds: float) -> bool:
            return progress.stop_requested or progress.elapsed > deadline

        if give_up(0):
            return model
        progress.update(stage="Learning from every customer")
        try:
            return refit([model], self._labelled, self.validator, give_up)[0]
        except Abandoned:
            return model

    def with_carry_over(self, model: TrainedModel) -> TrainedModel:
        """Join a model to the hazard model, if there is one."""
        if self.hazard is None:
            return model
        window = Window(self._dataset.schema.outcome_days or 0)
        probability = model.predictions["probability"].to_numpy()
        carry_over = CarryOver.fit(self.hazard, self._dataset, probability, window)
        return replace(model, report=model.report.replace(carry_over=carry_over))

    def _by_tester(
        self,
        work: Callable[[list[PerModel], FinalistTester], list[TrainedModel]],
        items: list[PerModel],
    ) -> list[TrainedModel]:
        """Call `work` on the items that share a tester, and return its results in their order.

        The second item is the baseline's, which may have a tester of its own.
        """
        if self._baseline_tester is self._tester:
            return work(items, self._tester)
        main_item, baseline_item, *other_items = items
        main, *others = work([main_item, *other_items], self._tester)
        (baseline,) = work([baseline_item], self._baseline_tester)
        return [main, baseline, *others]
