"""What the models' tests share: a short way from a frame through the whole protocol."""

from churnlab.evaluation.splits import make_split
from churnlab.models.training import protocol
from churnlab.models.training.plan import TrainPlan
from churnlab.progress import Progress
from churnlab.search.optimizers import OPTIMIZERS
from tests.support import dataset_of


def split_frame(frame):
    """Return the split by customer of a table of customers."""
    dataset = dataset_of(frame)
    return make_split(dataset.labels, dataset.customer_numbers)


def train_frame(frame, entry, split=None, progress=None, optimizer=None, **options):
    """Train a catalogue entry on a table of customers. `options` are fields of `TrainPlan`."""
    dataset = dataset_of(frame)
    split = split or make_split(dataset.labels, dataset.customer_numbers)
    plan = TrainPlan(entry, OPTIMIZERS[optimizer or entry.optimizer], **options)
    return protocol.train(dataset, split, plan, progress or Progress())


def trials_without_times(training):
    """Return a run's trials with their times set to 0, so that two runs can be compared."""
    return [trial.replace(seconds=0) for trial in training.trials]
