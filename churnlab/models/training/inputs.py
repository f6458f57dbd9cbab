"""What each fold's classifiers are given.

Columns are selected, and segments found, once for each fold and without that fold's rows. They are
found in two rounds: first what the analyst asked for, and then what belongs to the model itself.
The baseline gets only the first round.
"""

from dataclasses import dataclass, replace
from functools import partial

from churnlab.data.dataset import Dataset
from churnlab.data.encoding import TableEncoder
from churnlab.data.table import Memo
from churnlab.errors import StoppedError
from churnlab.evaluation.splits import FOLDS, Split
from churnlab.models.classifiers.base import TrainingRows
from churnlab.models.entry import MatrixKind
from churnlab.models.features.combinations import Combination, LabelledRows
from churnlab.models.features.order_encoder import OrderColumns, OrderEncoder
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.models.features.selection import ColumnSelection, SelectionRecipe, select_columns
from churnlab.models.features.target_encoder import fit_target_encoders
from churnlab.models.features.tree_encoder import TreeEncoder
from churnlab.models.features.value_encoder import ValueEncoder, make_value_encoder
from churnlab.models.parallel import for_each_fold
from churnlab.models.training.folds import FoldSample
from churnlab.models.training.plan import TrainPlan
from churnlab.neural.architectures import NETWORK_CLUSTERS
from churnlab.progress import Progress
from churnlab.search.minimise import SearchLimits
from churnlab.segments.catalogue import METHOD_DESCRIPTIONS
from churnlab.segments.segmenter import AnySegmenter, SegmentRecipe, fit_any_segmenter

# Column selection may take this share of the time that is left.
_SELECTION_TIME_SHARE = 0.5
_SUBSETS_PER_STATUS = 25


@dataclass(frozen=True)
class FoldInputs:
    """The choices from which each fold's encoders are fitted.

    Attributes
    ----------
    columns
        The columns that models may read.
    selections
        For each fold, the columns that it keeps. If this is empty, all are kept.
    segmenters
        For each fold, the segments that the analyst asked to add. It may be empty.
    system_segmenters
        For each of the model's own segment methods, the segments of each fold.
    order_columns
        The columns of the orders that are read as a sequence, if any are.
    value_encoder
        The customer's value, if the model reads it.
    uses_target_encoding
        Whether categories with many values are also target encoded.
    combinations
        For each fold, the combinations of columns that a search has found, if it has found any.
    """

    columns: tuple[str, ...]
    selections: tuple[ColumnSelection, ...] = ()
    segmenters: tuple[AnySegmenter, ...] = ()
    system_segmenters: tuple[tuple[AnySegmenter, ...], ...] = ()
    order_columns: OrderColumns = ()
    value_encoder: ValueEncoder | None = None
    uses_target_encoding: bool = False
    combinations: tuple[tuple[Combination, ...], ...] = ()

    def fit_pipeline(self, sample: FoldSample) -> FeaturePipeline:
        """Fit the encoders of one fold's standard matrix."""
        frame = sample.frame
        kept = frame[list(self._kept_columns(sample))]
        return FeaturePipeline(
            encoder=TableEncoder.fit(kept),
            rates=fit_target_encoders(kept, sample.labels) if self.uses_target_encoding else (),
            segmenter=self._segmenter(sample),
            clusters=[by_fold[sample.fold_number] for by_fold in self.system_segmenters],
            orders=OrderEncoder.fit(frame, self.order_columns) if self.order_columns else None,
            value=self.value_encoder,
        )

    def encode_for_trees(
        self, sample: FoldSample, kind: MatrixKind
    ) -> tuple[TreeEncoder, TrainingRows]:
        """Fit one fold's encoder of a matrix for trees, and return it with the encoded sample."""
        encoder, matrix = TreeEncoder.fit_transform(
            sample.frame,
            self._kept_columns(sample),
            LabelledRows(sample.labels, sample.customer),
            self._segmenter(sample),
            self.combinations[sample.fold_number] if kind == "combinations" else (),
        )
        rows = TrainingRows(matrix, sample.labels, sample.weights, encoder.categories, Memo())
        return encoder, rows

    def _kept_columns(self, sample: FoldSample) -> tuple[str, ...]:
        return self.selections[sample.fold_number].kept if self.selections else self.columns

    def _segmenter(self, sample: FoldSample) -> AnySegmenter | None:
        return self.segmenters[sample.fold_number] if self.segmenters else None


def standard_rows(pipeline: FeaturePipeline, sample: FoldSample) -> TrainingRows:
    """Return the standard matrix of the sample that a pipeline was fitted on."""
    matrix = pipeline.transform_for_training(sample.frame, sample.labels, sample.fold)
    return TrainingRows(matrix, sample.labels, sample.weights)


@dataclass(frozen=True)
class InputFinder:
    """Finds a run's FoldInputs, from its development rows alone.

    Attributes
    ----------
    dataset, split, plan, progress
        As for `protocol.train`.
    """

    dataset: Dataset
    split: Split
    plan: TrainPlan
    progress: Progress

    def requested_inputs(self) -> FoldInputs:
        """Return the inputs with the segments and the column selection that the analyst added."""
        inputs = FoldInputs(
            columns=tuple(column.name for column in self.dataset.schema.model_features),
            uses_target_encoding=self.plan.entry.uses_target_encoding,
        )
        if self.plan.segments:
            inputs = replace(inputs, segmenters=self._fit_segmenters(self.plan.segments))
        if self.plan.selection:
            inputs = replace(inputs, selections=self._select(inputs.columns, self.plan.selection))
        return inputs

    def add_model_stages(self, inputs: FoldInputs) -> FoldInputs:
        """Add what belongs to the model itself: its selection, segments, value and orders."""
        entry = self.plan.entry
        schema = self.dataset.schema
        if entry.selection:
            inputs = replace(inputs, selections=self._select(inputs.columns, entry.selection))
        for method in entry.segment_methods:
            recipe = SegmentRecipe(
                method=method,
                k=NETWORK_CLUSTERS,
                columns=inputs.columns,
                preset=entry.segment_preset,
            )
            segmenters = (*inputs.system_segmenters, self._fit_segmenters(recipe))
            inputs = replace(inputs, system_segmenters=segmenters)
        if entry.learner.reads_value:
            tenure = self.plan.tenure if entry.uses_past_value else None
            value_encoder = make_value_encoder(schema, self.plan.value, tenure)
            inputs = replace(inputs, value_encoder=value_encoder)
        if entry.learner.reads_orders and self.plan.read_orders:
            inputs = replace(inputs, order_columns=schema.order_column_names)
        return inputs

    def _fit_segmenters(self, recipe: SegmentRecipe) -> tuple[AnySegmenter, ...]:
        """Find segments once for each fold, without that fold's rows."""
        frame = self.dataset.features[self.split.development]
        fold = self.split.fold[self.split.development]
        method_label = METHOD_DESCRIPTIONS[recipe.method].label
        self.progress.update(stage=f"Finding segments in the training rows: {method_label}")

        def fit_without(fold_number: int) -> AnySegmenter:
            outside = frame[fold != fold_number]
            return fit_any_segmenter(
                outside, recipe, self.plan.seed, self.progress.raise_if_stopped
            )

        return for_each_fold(fit_without)

    def _select(
        self, columns: tuple[str, ...], recipe: SelectionRecipe
    ) -> tuple[ColumnSelection, ...]:
        """Select columns once for each fold, without that fold's rows.

        The clock may cut the first fold's search. The others then try as many subsets as it did,
        so that the run can be repeated.
        """
        seconds_left = self.plan.budget - self.progress.elapsed
        development = self.split.development
        frame = self.dataset.features.loc[development, list(columns)]
        labels = self.dataset.labels[development]
        fold = self.split.fold[development]

        limits = SearchLimits(
            trials=recipe.subsets,
            seconds=seconds_left * _SELECTION_TIME_SHARE / FOLDS,
            stop_requested=lambda: self.progress.stop_requested,
        )
        selections = []
        for fold_number in range(FOLDS):
            outside = fold != fold_number
            selection = select_columns(
                frame[outside],
                labels[outside],
                fold[outside],
                recipe,
                self.plan.seed,
                limits,
                report=partial(self._report_subsets, fold_number),
            )
            if selection is None or self.progress.stop_requested:
                raise StoppedError
            selections.append(selection)
            limits = SearchLimits(trials=len(selection.tried), stop_requested=limits.stop_requested)
        return tuple(selections)

    def _report_subsets(self, fold_number: int, subsets_tried: int) -> None:
        """Show how far a selection is. The count moves in steps, so that it can be read."""
        subset = subsets_tried - subsets_tried % _SUBSETS_PER_STATUS + 1
        stage = f"Choosing columns for fit {fold_number + 1} of {FOLDS}: subset {subset}"
        self.progress.update(stage=stage)
