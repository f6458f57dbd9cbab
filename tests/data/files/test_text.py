"""Text files are read however they were saved, or refused with the cause."""

import csv

import numpy as np
import pandas as pd
import pytest

from churnlab.data.files.cells import to_numbers
from churnlab.data.files.formats.text import TextGrid
from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError, InputError
from tests.support import PNG, csv_bytes, on_disk, table_of, upload_of

CLEAN = pd.DataFrame(
    {
        "ID": [f"00{n}" for n in range(40)],
        "City": ["Zürich", "Lyon, Sud", "None", "Köln"] * 10,
        "Spend": np.linspace(-1500.25, 24000.5, 40).round(2),
        "Calls": range(40),
        "Churn": ["Yes", "No"] * 20,
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)

FORMS = {
    "plain": TEXT.encode(),
    "Excel UTF-8": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows code page": TEXT.encode("cp1252"),
    "Unicode text": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "old Mac line ends": TEXT.replace("\n", "\r").encode(),
    "semicolons and decimal commas": csv_bytes(CLEAN, sep=";", decimal=","),
    "all quoted": csv_bytes(CLEAN, quoting=csv.QUOTE_ALL),
    "currency": csv_bytes(CLEAN.assign(Spend=CLEAN["Spend"].map("${:,.2f}".format))),
    "titles": f"Customer export\nMade by, the CRM\n\n{TEXT}".encode(),
    "group names": f"Who,Who,Use,Use,Result\n{TEXT}".encode(),
    "an average": f"{TEXT}Average,,11250.1,19.5,\n".encode(),
    "units": f"{HEADER}\n,,EUR,count,\n{BODY}".encode(),
    "dashes for units": f"{HEADER}\n,,-,-,\n{BODY}".encode(),
    "totals and a footer": f"{TEXT},,,,\nTotal,,450005,780,\nEnd of report\n".encode(),
    "spaces after separators": csv_bytes(CLEAN, sep="\t", quoting=csv.QUOTE_NONNUMERIC).replace(
        b"\t", b", "
    ),
    "aligned with spaces": csv_bytes(CLEAN, sep="\t", quoting=csv.QUOTE_NONNUMERIC).replace(
        b"\t", b"    "
    ),
    "a separator hint": b"sep=;\n" + csv_bytes(CLEAN, sep=";"),
    "zeros kept by a formula": csv_bytes(CLEAN.assign(ID='="' + CLEAN["ID"] + '"')),
    "subtotals and names again": TEXT.replace(
        "\n0020,", f"\nSubtotal,,5,190,\n{HEADER}\n0020,"
    ).encode(),
    "trailing separators": TEXT.replace("\n", ",\n").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_same_table(form):
    table = table_of(FORMS[form])
    assert list(table.cells) == list(CLEAN)
    for name in ("ID", "City", "Churn"):
        assert table.cells[name].tolist() == CLEAN[name].tolist()
    assert to_numbers(table.cells["Spend"], table.decimal).tolist() == CLEAN["Spend"].tolist()


def test_skipped_rows_are_reported():
    assert table_of(FORMS["plain"]).notes == ()
    assert table_of(FORMS["totals and a footer"]).notes[0].startswith("2 rows")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b",,\n,,\n", "no values"),
        (HEADER.encode(), "no customers"),
        (PNG, "picture"),
        (b"one\ntwo\nthree", "only one column"),
        (BODY.encode(), "no column names"),
        (f'{TEXT}9,"open,1,2,No\n'.encode(), "quotation mark"),
        (f"{TEXT}9,Lyon, Sud,1,2,No\n".encode(), "more cells in row 42"),
        (f"{TEXT}{BODY}9,Lyon, Sud,1,2,No\n".encode(), "more cells in row 82"),
        (f"{TEXT}9,Lyon,2,No\n".encode(), "4 cells in row 42"),
        (TEXT.replace(",7,No", ',7,"No').encode(), "quotation mark"),
        (b'[{"a": 1, "b": 2},\n{"a": 1, "b": 2}]', "not a table"),
        ("a,b\n950 €,x\n2.337 €,y\n".encode(), "“2.337 €” in “a”"),
        (b"a;b\n950;1.5\n720;2.5\n800;1\n2.337;1\n4.100;2\n", "“2.337” in “a”"),
        (b"a;b\n1,234;x\n5,678;y\n", "“1,234” in “a”"),
    ],
)
def test_bad_files_name_their_cause(content, cause):
    with pytest.raises(InputError, match=f"“bad.csv” .*{cause}"):
        table_of({"bad.csv": content})


def test_blank_repeated_and_year_names():
    table = table_of(b",a,a,2024,2023\n0,1,2,3,4\n1,5,6,7,8\n")
    assert list(table.cells) == ["Column 1", "a", "a 2", "2024", "2023"]


def test_an_unclear_mark_is_one_question():
    content = b"a;b\n1,234;x\n5,678;y\n"
    with pytest.raises(AmbiguousInputError) as asked:
        table_of(content)
    tables = [table_of(content, **{asked.value.setting: answer}) for answer in asked.value.choices]
    assert [to_numbers(table.cells["a"], table.decimal)[0] for table in tables] == [1234, 1.234]


def test_what_was_used_is_recorded_and_can_be_changed():
    content = "Город;Счёт,руб\nМосква;1,5\nКазань;2,5\n".encode("cp1251")
    upload = upload_of(content, encoding="cp1251", separator="semicolon")
    assert upload.table.cells.to_dict("list") == {
        "Город": ["Москва", "Казань"],
        "Счёт,руб": ["1,5", "2,5"],
    }
    assert (
        upload.origin.files[0].description
        == "text in Cyrillic (Windows-1251), separated by semicolons"
    )
    assert (
        upload_of(FORMS["Unicode text"]).origin.files[0].description
        == "text in UTF-16, separated by tabs"
    )
    assert upload_of(b"a,b\n1,x\n").origin.files[0].encoding == "utf-8"
    for wrong in ("utf-8", "klingon", "rot13"):
        with pytest.raises(AmbiguousInputError, match="encoding"):
            table_of(content, encoding=wrong)


@pytest.mark.parametrize("seed", range(5))
def test_damage_gives_a_table_or_a_message(seed):
    rng = np.random.default_rng(seed)
    results = set()
    for content in FORMS.values():
        damaged = bytearray(content[: rng.integers(1, 2 * len(content))])
        for place in rng.integers(len(damaged), size=rng.integers(4)):
            damaged[place] = rng.choice(list(b'",;\n\r\0 \xff'))
        try:
            results.add(type(table_of(bytes(damaged))).__name__)
        except InputError as error:
            results.add(str(error)[:15])
    assert results == {"Table", "“customers.csv”"}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("ends_last_line", [True, False])
def test_rows_are_counted_with_or_without_a_last_line_end(
    tmp_path, line_end, encoding, ends_last_line
):
    lines = ["a,b", "1,x", "2,y", "3,z"]
    if ends_last_line:
        lines.append("")
    with on_disk({"a.csv": line_end.join(lines).encode(encoding)}) as (file,):
        assert TextGrid(file, ReadOptions(), tmp_path).max_rows() == 3


def test_a_row_that_equals_numeric_names_is_kept():
    table = table_of(b"1,2,3\n4,5,6\n1,2,3\n7,8,9\n")
    assert table.cells["1"].tolist() == ["4", "1", "7"]


@pytest.mark.parametrize("sign", ["£", "¥", "€"])
@pytest.mark.parametrize("encoding", [None, "cp1252", "cp1250", "cp1251"])
def test_amounts_are_read_whatever_their_sign_is_decoded_as(sign, encoding):
    lines = ["id,fee", *(f"C{row},{sign}{20 + row}.50" for row in range(40))]
    table = table_of("\n".join(lines).encode("cp1252"), encoding=encoding)
    assert to_numbers(table.cells["fee"], ".").tolist() == [20.5 + row for row in range(40)]
