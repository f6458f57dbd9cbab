"""What we know of a paper: its datasets, the figures that it prints, and how its experiment is run again."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from churnlab.data.inference.known_files import KNOWN_FILES
from churnlab.data.schema import Schema, name_key
from churnlab.research.cells import PredictionCell
from churnlab.research.design import ExperimentBuilder
from churnlab.search.space import Settings


@dataclass(frozen=True)
class PublicFile:
    """It is known by the columns in its `signature`, and the whole of it has so many `customers`."""

    name: str
    customers: int
    signature: tuple[str, ...] = ()

    def has(self, columns: Iterable[str]) -> bool:
        return bool(self.signature) and {name_key(name) for name in columns} >= set(
            map(name_key, self.signature)
        )


_KNOWN = {known.name: known.signature for known in KNOWN_FILES}
TELCO = PublicFile("Telco", 7043, _KNOWN["Telco"])
CELL2CELL = PublicFile("Cell2Cell", 51_047, _KNOWN["Cell2Cell"])
TIC = PublicFile("TIC", 5822, _KNOWN["TIC"])
BIGML = PublicFile(
    "BigML", 3333, ("Account length", "International plan", "Total day minutes", "Total intl calls")
)
KDD = PublicFile("KDD 2009", 50_000, ("Var6", "Var73", "Var126", "Var218"))
WATSON = PublicFile(
    "Watson", 9134, ("Customer Lifetime Value", "Renew Offer Type", "Monthly Premium Auto")
)
SANTANDER = PublicFile("Santander", 200_000, ("var_0", "var_81", "var_139", "var_199"))
# Its table is built from several files, and says so itself.
INSTACART = PublicFile("Instacart", 206_209)
PUBLIC_FILES = {
    file.name: file for file in (TELCO, CELL2CELL, TIC, BIGML, KDD, WATSON, SANTANDER, INSTACART)
}


def identify_public_file(columns: Collection[str]) -> str | None:
    return next((file.name for file in PUBLIC_FILES.values() if file.has(columns)), None)


@dataclass(frozen=True)
class PublishedTable:
    """A table or figure of a paper, with a row for each of our models. Its numbers are as printed, `out_of` 1 or 100.

    The `quoted` rows come from other work. With a `test_share`, it is about that split only.
    """

    name: str
    files: tuple[PublicFile, ...]
    metrics: tuple[str, ...]
    rows: Mapping[str, tuple[float, ...]]
    out_of: int = 1
    quoted: Collection[str] = ()
    test_share: float | None = None

    def covers(self, file: str | None, cell: PredictionCell) -> bool:
        same_split = self.test_share in (None, cell.holdout.test_share)
        return file in [own.name for own in self.files] and cell.model in self.rows and same_split


@dataclass(frozen=True)
class PublishedFigure:
    value: float
    source: str
    is_quoted: bool


@dataclass(frozen=True)
class PublishedRankTests:
    """Friedman's statistic and p-value, and Wilcoxon's for the paper's method against each other one."""

    source: str
    friedman: tuple[float, float]
    wilcoxon: Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Paper:
    """`metrics` are those that it reports, its headline first. Its networks ran for so many `epochs`, if it says.

    `settings` and `rank_tests` are by file. `notes` say how we read its figures.
    """

    name: str
    system: str
    citation: str
    files: tuple[PublicFile, ...]
    metrics: tuple[str, ...]
    tables: tuple[PublishedTable, ...]
    design: Callable[[ExperimentBuilder], None]
    notes: tuple[str, ...]
    epochs: int | None = None
    needs_outcome: bool = True
    published_settings: Mapping[str, tuple[str, Settings]] = field(default_factory=dict)
    published_rank_tests: Mapping[str, PublishedRankTests] = field(default_factory=dict)

    def check_schema(self, schema: Schema) -> None:
        if self.needs_outcome:
            schema.required_outcome()

    def published(
        self, file: str | None, cell: PredictionCell, metric: str
    ) -> PublishedFigure | None:
        for table in self.tables:
            if metric in table.metrics and table.covers(file, cell):
                value = table.rows[cell.model][table.metrics.index(metric)] / table.out_of
                return PublishedFigure(round(value, 6), table.name, cell.model in table.quoted)
        return None
