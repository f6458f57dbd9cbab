"""The public datasets that the papers use, and how an upload is recognised as one of them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from churnlab.data.known.known_files import KNOWN_FILES
from churnlab.data.schema import name_key


@dataclass(frozen=True)
class PublicFile:
    """A public dataset.

    Attributes
    ----------
    name : str
        Its usual name, which stored experiments use too.
    customers : int
        The number of customers in the whole of it.
    signature : tuple of str
        Columns by which it is recognised.
    """

    name: str
    customers: int
    signature: tuple[str, ...] = ()

    def matches(self, columns: Iterable[str]) -> bool:
        """Say whether a table with these columns is this dataset. Without a signature, none is."""
        if not self.signature:
            return False
        present = {name_key(name) for name in columns}
        return all(name_key(name) in present for name in self.signature)


_KNOWN_SIGNATURES = {known.name: known.signature for known in KNOWN_FILES}

TELCO = PublicFile("Telco", 7043, _KNOWN_SIGNATURES["Telco"])
# IBM's customers, with further columns and some changed values. It is known as "JB Link".
REWORKED_TELCO = PublicFile(
    "Reworked Telco",
    7043,
    ("Tenure in Months", "Total Regular Charges", "Total Customer Svc Requests", "Churn Value"),
)
CELL2CELL = PublicFile("Cell2Cell", 51_047, _KNOWN_SIGNATURES["Cell2Cell"])
# The Insurance Company benchmark, from the CoIL Challenge 2000.
TIC = PublicFile("TIC", 5822, _KNOWN_SIGNATURES["TIC"])
BIGML = PublicFile(
    "BigML", 3333, ("Account length", "International plan", "Total day minutes", "Total intl calls")
)
KDD = PublicFile("KDD 2009", 50_000, ("Var6", "Var73", "Var126", "Var218"))
WATSON = PublicFile(
    "Watson", 9134, ("Customer Lifetime Value", "Renew Offer Type", "Monthly Premium Auto")
)
SANTANDER = PublicFile("Santander", 200_000, ("var_0", "var_81", "var_139", "var_199"))
# It needs no signature: its table is built from several files, by a source that names it.
INSTACART = PublicFile("Instacart", 206_209)

PUBLIC_FILES = {
    file.name: file
    for file in (TELCO, REWORKED_TELCO, CELL2CELL, TIC, BIGML, KDD, WATSON, SANTANDER, INSTACART)
}


def identify_public_file(columns: Collection[str]) -> str | None:
    """Return the name of the public dataset that has these columns, or None."""
    return next((file.name for file in PUBLIC_FILES.values() if file.matches(columns)), None)
