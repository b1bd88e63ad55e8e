import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meter.evaluation.tables import is_reference, read_table, write_passwords
from pwdist.errors import CorpusError

PASSWORDS = ["password", "007", " sé"]


@pytest.fixture
def parse_table(tmp_path):
    def write_and_read_table(text, encoding="utf-8"):
        (tmp_path / "other.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "other.csv")

    return write_and_read_table


@pytest.mark.parametrize(
    "text",
    [
        "password,other\npassword,1\n007,2.5\n sé,1200\n",
        "password\t1\n007\t2.5\n se\u0301\t1.2e3",
        "password,1\n007,2.5\n$HEX[2073c3a9],1200\n007,2.5\n",
        '\ufeff"Password","other"\r\n"password","1"\r\n\r\n,\r\n007, 2.5\r\n" sé","1,200"\r\n',
        "Scores of March;\n\nother;password;\n1;password;\n2,5;007;\n1.200; sé;\n",
        ",password,other,advice\n0,password,1,bad\n1,007,2.5,\n2, sé,1200,good\n",
    ],
)
def test_equivalent_table_formats_give_same_scores(parse_table, text):
    scores = parse_table(text).get_scores(PASSWORDS)
    assert {name: column.tolist() for name, column in scores.items()} == {"other": [1, 2.5, 1200]}


def test_tsv_is_read_with_or_without_quoting(parse_table):
    assert parse_table('"a"\t1\n"b\t2\n').passwords == ['"a"', '"b']
    assert parse_table('"""a"""\t1\n"""b"\t2\n').passwords == ['"a"', '"b']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no scores"),
        ("password,other\nhunter2,1\nhunter3,hunter4\n", "Line 3, column 2: expected a number"),
        ("hunter2,1\nhunter3,nan\n", "Line 2, column 2: expected a number"),
        ("hunter2,1\nhunter,3,4\n", "Line 2 does not have the table's 2 columns"),
        (
            "hunter2;1\nhunter3;1,234\n",
            "Line 2, column 2: ambiguous decimal or thousands separator",
        ),
        ("password,a,a\nhunter2,1,2\n", "repeats"),
        ("hunter2,1\nhunter2,2\n", "two different scores"),
        ("hunter3,1\n", "no score for 1 of the 1 test passwords"),
    ],
)
def test_malformed_table_raises_without_quoting_cells(parse_table, text, message):
    with pytest.raises(CorpusError, match=message) as error_info:
        parse_table(text).get_scores(["hunter2"])
    assert "hunter" not in str(error_info.value)


def test_utf16_table_error_names_expected_encoding(parse_table):
    with pytest.raises(CorpusError, match="UTF-8"):
        parse_table("hunter2,1\n", "utf-16")


@given(st.sets(st.text(), min_size=1))
def test_written_passwords_round_trip_through_csv_writer(tmp_path_factory, passwords):
    path = tmp_path_factory.getbasetemp() / "listed.csv"
    write_passwords(path, sorted(passwords))
    lines = path.read_text("utf-8").splitlines()
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [["password", "other"], *zip(lines, range(len(lines)), strict=True)]
        )
    assert read_table(path).passwords == sorted(passwords)


def test_reference_is_sorted_weakest_first(parse_table):
    table = parse_table("password\tstrength\tweight\tother\nb\t-1\t1\t7\na\t-9\t9\t8\n")
    sample, others = table.to_reference(0)
    assert is_reference(table.path)
    assert (sample.passwords, sample.counts.tolist()) == (["a", "b"], [9, 1])
    assert others.get_scores(["a", "b"])["other"].tolist() == [8, 7]
    assert not is_reference(parse_table("password,count\na,1\n").path)


def test_reference_with_total_row_raises(parse_table):
    rows = "".join(f"word{index},{index},2\n" for index in range(12))
    with pytest.raises(CorpusError, match="Remove the total"):
        parse_table(f"password,strength,weight\n{rows}Summe,66,24\n").to_reference(0)


@pytest.mark.parametrize("name", ["rockyou-offline", "000webhost-online"])
def test_public_references_are_read_completely(data_directory, name):
    path = data_directory / f"benchmark/{name}.tsv"
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]
    assert read_table(path).passwords == [row[0] for row in rows]


@pytest.mark.parametrize(
    "summary", ["Total,43.00,25", "合計,43,25", "Total,7.17,25", "Mean,7.17,4.17"]
)
def test_reference_with_labelled_summary_row_raises(tmp_path, summary):
    rows = "a1,1.5,10\ntotal,2.25,8\nc3,5.5,3\nd4,6.75,2\ne5,14.5,1\nf6,12.5,1\n"
    (path := tmp_path / "reference.csv").write_text(f"password,strength,weight\n{rows}{summary}\n")
    with pytest.raises(CorpusError, match=r"row 7 .*Remove the total"):
        read_table(path).to_reference(0)
    path.write_text(f"password,strength,weight\n{rows}")
    assert len(read_table(path).to_reference(0)[0].passwords) == 6
