"""A corpus in a misleading layout gives the same counts, or an error that names an option."""

import base64
import gzip
import hashlib
import io
import random
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pwdist import CorpusError, read_corpus
from pwdist.privacy import MIN_ACCOUNT_COUNT

WORDS = ["maple", "heron", "cedar", "flint", "amber", "raven"]
HEAD = [24, 12, 8, 6, 4, 4, 3, 3, 2, 2, 2, 2]
CLEAN = Counter({f"{WORDS[index % 6]}{WORDS[index // 6 % 6]}{index}": 1 for index in range(240)})
CLEAN.update(dict(zip(CLEAN, [count - 1 for count in HEAD], strict=False)))
ACCOUNTS = random.Random(0).sample([*CLEAN.elements()], 300)


def get_counts(corpus):
    return dict(zip(corpus.passwords, corpus.counts.tolist(), strict=True))


def format_csv(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header.split(","), *rows])


def compute_md5(word):
    return hashlib.md5(word.encode()).hexdigest()


NUMBERED, COUNT_ROWS = list(enumerate(ACCOUNTS, 1)), CLEAN.most_common()
FILES = {
    "clean.txt": "\n".join(ACCOUNTS),
    "other-column-called-total.csv": format_csv(
        "id,email,password,total", [(n, f"u{n}@example.org", word, 2) for n, word in NUMBERED]
    ),
    "row-number-called-num.csv": format_csv(
        "num,username,password", [(n, f"u{n}", word) for n, word in NUMBERED]
    ),
    "total-row-first.csv": format_csv("password,count", [("Total", 300), *COUNT_ROWS]),
    "total-row-in-german.csv": format_csv(
        "Passwort,Anzahl", [*COUNT_ROWS, ("Gesamtergebnis", 300)]
    ),
    "two-line-endings.txt": "\n".join(ACCOUNTS[:150]) + "\n" + "\r".join(ACCOUNTS[150:]),
    "mysql-nulls.tsv": format_csv("id,password", enumerate(ACCOUNTS + ["NULL"] * 110)).replace(
        ",", "\t"
    ),
    "pivot-table.csv": format_csv(
        "Row Labels,Count of password", [*COUNT_ROWS, ("(blank)", 40), ("Grand Total", 340)]
    ),
    "pin-beside-the-password.csv": format_csv(
        "id,login_password,pin", [(n, word, f"{n % 70:04}") for n, word in NUMBERED]
    ),
    "powershell-group.csv": format_csv("Count,Name", [row[::-1] for row in COUNT_ROWS]),
    "partly-hashed.csv": format_csv(
        "id,password", [(n, x if n % 3 else compute_md5(x)) for n, x in NUMBERED]
    ),
}


@pytest.fixture(params=["written here", "research data"])
def directory(request, tmp_path):
    """A directory that contains each of FILES."""
    if request.param == "research data":
        return request.getfixturevalue("data_directory") / "misread"
    for name, text in FILES.items():
        (tmp_path / name).write_bytes(text.encode())
    return tmp_path


@pytest.mark.parametrize(
    ("name", "cause", "option"),
    [
        ("other-column-called-total.csv", None, {}),
        ("row-number-called-num.csv", None, {}),
        ("total-row-first.csv", None, {}),
        ("total-row-in-german.csv", None, {}),
        ("two-line-endings.txt", None, {}),
        ("mysql-nulls.tsv", "110 of the 410 .*--skip", {"skip": "NULL"}),
        ("pivot-table.csv", "40 of the 340 .*--skip", {"skip": ["(blank)"]}),
        ("pin-beside-the-password.csv", None, {}),
        ("powershell-group.csv", "--password-column", {"password_column": "Name"}),
    ],
)
def test_misleading_file_gives_the_clean_counts_or_names_an_option(directory, name, cause, option):
    clean = Counter((directory / "clean.txt").read_text().split())
    for keep_passwords in True, False:
        if cause:
            with pytest.raises(CorpusError, match=cause):
                read_corpus(directory / name, keep_passwords=keep_passwords)
        corpus = read_corpus(directory / name, keep_passwords=keep_passwords, **option)
        assert corpus.spectrum == read_corpus(clean).spectrum
        assert get_counts(corpus) == clean if keep_passwords else corpus.passwords is None


NUMBERS = {
    "row number": lambda rng, row, shared: row + 1,
    "id": lambda rng, row, shared: 70_000 - 3 * row,
    "logins": lambda rng, row, shared: int(rng.paretovariate(1)),
    "orders": lambda rng, row, shared: rng.choice([0, 1, 2, 15, 120]),
    "constant": lambda rng, row, shared: 7,
    "accounts with this password": lambda rng, row, shared: shared,
}
OTHERS = {
    "id": lambda row: row,
    "email": lambda row: f"user{row}@example.org",
    "Kunde": lambda row: f"K-{row}",
    "country": lambda row: "AB"[row % 2],
}


@settings(max_examples=250)
@given(
    st.sampled_from(["count", "num", "total", "frequency", "n", "users", "Anzahl", "hits", None]),
    st.sampled_from(list(NUMBERS)),
    st.sets(st.sampled_from(list(OTHERS))),
    st.sampled_from([None, lambda row: -row["number"], lambda row: row["password"]]),
    st.integers(2, 300),
    st.integers(0, 999),
)
def test_account_table_never_inflates_a_count_to_min_account_count(
    name, kind, others, order, size, seed
):
    rng = random.Random(seed)
    # Without an account column, only repeated passwords distinguish it from a count table.
    accounts = rng.sample(ACCOUNTS, size if name and others - {"country"} else 300)
    true_counts = Counter(accounts)
    rows = [
        {"password": password, "number": NUMBERS[kind](rng, row, true_counts[password])}
        | {other: OTHERS[other](row) for other in others}
        for row, password in enumerate(accounts)
    ]
    columns = rng.sample(sorted(rows[0]), len(rows[0]))
    text = format_csv(
        ",".join(columns).replace("number", name or ""),
        (
            [row[column] for column in columns]
            for row in (sorted(rows, key=order) if order else rows)
        ),
    )
    try:
        corpus = read_corpus(io.BytesIO((text if name else text.partition("\n")[2]).encode()))
    except CorpusError as error:
        assert "--" in str(error)
    else:
        assert all(
            true_counts[password] >= MIN_ACCOUNT_COUNT
            for password, n in get_counts(corpus).items()
            if n >= MIN_ACCOUNT_COUNT
        )


def test_count_column_resolves_an_ambiguous_column(get_read_error, read_counts):
    text = format_csv("password,total", [(password, 3) for password in ACCOUNTS])
    assert re.search("--count-column 2 .*--count-column none", get_read_error(text))
    assert read_counts(text, count_column="none") == CLEAN
    assert read_counts(text, count_column="total") == {word: 3 * n for word, n in CLEAN.items()}


@pytest.mark.parametrize("shape", ["{n:7} {word}\n", "{word},{n}\n"])
def test_concatenated_count_tables_are_summed(read_counts, shape):
    halves = Counter(ACCOUNTS[::2]), Counter(ACCOUNTS[1::2])
    text = "".join(shape.format(word=word, n=n) for half in halves for word, n in half.items())
    assert read_counts(text) == CLEAN


def test_parquet_row_number_column_is_not_a_count(read_counts, build_parquet):
    assert read_counts(build_parquet(num=list(range(1, 301)), password=ACCOUNTS)) == CLEAN


@pytest.mark.parametrize("label", ["Total", "合計", "Итого", "Total général", "Sum of 2027", "*"])
@pytest.mark.parametrize("row_index", [0, 77, 240])
def test_total_row_is_dropped_with_any_label_at_any_index(read_counts, label, row_index):
    rows = CLEAN.most_common()
    rows.insert(row_index, (label, 300))
    assert read_counts(format_csv("password,count", rows)) == get_counts(read_corpus(rows)) == CLEAN


def test_total_row_is_dropped_from_a_count_column(read_content):
    assert read_content("\n".join(map(str, ["count", *CLEAN.values(), 300]))).accounts == 300


@pytest.mark.parametrize(
    "marker",
    ["\\N", "None", "<null>", "(leer)", "N/A", "NaN", "-", "********", "deleted", "неизвестно"],
)
def test_null_marker_raises_unless_skipped_or_kept(get_read_error, read_counts, marker):
    accounts = ACCOUNTS + [marker] * 110
    text = format_csv("id,password", enumerate(accounts))
    assert "--skip" in get_read_error(text)
    assert read_counts(text, skip=marker) == get_counts(read_corpus(accounts, skip=marker)) == CLEAN
    assert read_counts(text, keep_doubtful=True) == Counter(accounts)
    for source in accounts, Counter(accounts):
        with pytest.raises(CorpusError, match="--keep-doubtful"):
            read_corpus(source)


def test_null_marker_among_hashes_raises(get_read_error):
    digests = [*map(compute_md5, ACCOUNTS)] + ["NULL"] * 50
    assert "--skip" in get_read_error(format_csv("id,password_hash", enumerate(digests)))


@pytest.mark.parametrize("accounts", [130, 300, 3000])
def test_frequent_default_password_is_counted(read_counts, accounts):
    counts = CLEAN + Counter({"Xk7#Welcome!q9": accounts})
    assert (
        read_counts(format_csv("password,count", counts.items()))
        == get_counts(read_corpus(counts))
        == counts
    )


def test_pins_are_counted_in_each_format(read_counts):
    pins = [f"{int(np.random.default_rng(index).zipf(1.2)) % 10**4:04}" for index in range(400)]
    assert read_counts("\n".join(pins), format="list") == Counter(pins)
    assert read_counts(format_csv("id,pin", enumerate(pins))) == Counter(pins)
    assert read_counts("".join(f"{n:7} {pin}\n" for pin, n in Counter(pins).items())) == Counter(
        pins
    )


HASHES = {
    "md5": lambda word: hashlib.md5(word).hexdigest(),
    "old mysql": lambda word: hashlib.md5(word).hexdigest()[:16],
    "mysql": lambda word: "*" + hashlib.sha1(word).hexdigest().upper(),
    "ldap": lambda word: "{SHA}" + base64.b64encode(hashlib.sha1(word).digest()).decode(),
    "ldap, unpadded": lambda word: (
        "{SHA384}" + base64.b64encode(hashlib.sha384(word).digest()).decode()
    ),
    "bcrypt": lambda word: "$2y$10$" + hashlib.sha224(word).hexdigest(),
}


@pytest.mark.parametrize("kind", HASHES)
@pytest.mark.parametrize("hashed", [20, 150, 280])
def test_partly_hashed_column_raises(get_read_error, kind, hashed):
    cells = ACCOUNTS[hashed:] + [HASHES[kind](word.encode()) for word in ACCOUNTS[:hashed]]
    for keep_passwords in True, False:
        assert "hashes" in get_read_error(
            format_csv("id,password", enumerate(cells)), keep_passwords=keep_passwords
        )
    with pytest.raises(CorpusError, match="hashes"):
        read_corpus(cells)


def test_partly_hashed_column_is_read_with_either_option(read_content, directory):
    content = (directory / "partly-hashed.csv").read_bytes()
    with pytest.raises(CorpusError, match=r"look like hashes.*--keep-doubtful.*--format digests"):
        read_content(content)
    assert (
        len(read_content(content, keep_doubtful=True).passwords)
        == read_content(content, format="digests").distinct
    )


@pytest.mark.parametrize("kind", [kind for kind in HASHES if kind != "bcrypt"])
def test_hash_column_gives_a_spectrum_without_passwords(read_content, kind):
    cells = [HASHES[kind](word.encode()) for word in ACCOUNTS]
    for corpus in read_content(format_csv("id,password", enumerate(cells))), read_corpus(cells):
        assert (corpus.spectrum, corpus.passwords) == (read_corpus(CLEAN).spectrum, None)


@pytest.mark.parametrize("ends", [("\r", "\n"), ("\r\n", "\r"), ("\n", "\r\r\n")])
def test_mixed_line_endings_give_the_clean_counts(read_counts, ends):
    assert (
        read_counts("".join(word + ends[index // 150] for index, word in enumerate(ACCOUNTS)))
        == CLEAN
    )


@pytest.mark.parametrize(
    ("first", "second", "encoding_option"),
    [
        ("utf-8", "utf-16", None),
        ("utf-8", "utf-16-be", None),
        ("utf-16", "utf-8", "utf-16"),
        ("utf-8", "cp1252", None),
        ("cp1252", "utf-8", "cp1252"),
    ],
)
def test_mixed_encodings_raise(get_read_error, first, second, encoding_option):
    lines = [word.replace("maple", "érable") + "\n" for word in ACCOUNTS]
    content = "".join(lines[:150]).encode(first) + "".join(lines[150:]).encode(second)
    assert "two encodings" in get_read_error(content, encoding=encoding_option)


@pytest.mark.parametrize("copy", [bytes, gzip.compress, lambda text: text.replace(b"\n", b"\r\n")])
def test_duplicate_file_raises_unless_keep_doubtful(tmp_path, copy):
    text = FILES["clean.txt"].encode()
    (tmp_path / "site.txt").write_bytes(text)
    (tmp_path / "site.txt.2").write_bytes(copy(text))
    with pytest.raises(CorpusError, match=r"site\.txt\.2: It is a copy of .*site\.txt\."):
        read_corpus(tmp_path)
    assert read_corpus(tmp_path, keep_doubtful=True).accounts == 600


def test_command_reports_columns_read_and_files_skipped(run_cli, tmp_path):
    for name in "users.csv", "_part2.csv":
        (tmp_path / name).write_text(FILES["row-number-called-num.csv"])
    stderr = run_cli("spectrum", tmp_path).stderr
    assert "Took password from column 3 (password)." in stderr
    assert f"Files passed over: {tmp_path / '_part2.csv'}." in stderr


def test_missing_values_are_skipped():
    corpus = read_corpus([float("nan"), None, *ACCOUNTS, np.float32("nan")])
    assert (get_counts(corpus), corpus.summary()["skipped"]) == (CLEAN, {"empty password": 3})


def test_password_id_pairs_require_count_column_none():
    pairs = [(password, number) for number, password in enumerate(ACCOUNTS, 1)]
    with pytest.raises(CorpusError, match="may not be counts"):
        read_corpus(pairs)
    assert get_counts(read_corpus(pairs, count_column="none")) == CLEAN


def test_non_utf8_file_requires_encoding_to_keep_passwords(
    get_read_error, read_content, read_counts
):
    counts = {word.replace("maple", "érable"): n for word, n in CLEAN.items()}
    content = format_csv("password,count", counts.items()).encode("cp1252")
    assert "not UTF-8. Give --encoding" in get_read_error(content)
    assert read_counts(content, encoding="cp1252") == counts
    assert read_content(content, keep_passwords=False).spectrum == read_corpus(CLEAN).spectrum


@pytest.mark.parametrize(
    "repeated_rows", [NUMBERED[:1] * 4, NUMBERED[:60]], ids=["one often", "many"]
)
def test_repeated_account_raises_unless_keep_doubtful(get_read_error, read_content, repeated_rows):
    rows = [(f"u{n}@example.org", word) for n, word in NUMBERED + repeated_rows]
    text = format_csv("id,email,password", [(index, *row) for index, row in enumerate(rows)])
    assert "column 2, as if an account had several" in get_read_error(text)
    assert read_content(text, keep_doubtful=True).accounts == len(rows)


LARGE = [
    (f"customer{n:05}@example.org", f"maple{n % 9000 if n % 20 else 0}") for n in range(12_000)
]
LOG = random.Random(1).sample(
    LARGE + [("kim@example.org", "secret heron 71")] * MIN_ACCOUNT_COUNT, 12_005
)


@pytest.mark.parametrize("header", ["email,password", "Kunde,password"])
def test_repeated_account_is_detected_at_any_row_under_any_header(
    get_read_error, read_content, header
):
    assert read_content(format_csv(header, LARGE)).accounts == len(LARGE)
    assert "column 1, as if an account had several" in get_read_error(format_csv(header, LOG))
    assert read_content(format_csv(header, LOG), keep_doubtful=True).accounts == len(LOG)


def test_repeated_account_is_detected_in_parquet_and_across_shards(
    get_read_error, build_parquet, tmp_path
):
    user_ids, words = map(list, zip(*LOG, strict=True))
    assert "had several" in get_read_error(build_parquet(uid=user_ids, password=words))
    assert "had several" in get_read_error("\n".join(map(":".join, LOG)), password_column=2)
    (directory := tmp_path / "days").mkdir()
    for day in range(MIN_ACCOUNT_COUNT):
        (directory / f"{day}.csv").write_text(format_csv("uid,password", LARGE[: 1000 + day]))
    with pytest.raises(CorpusError, match="had several"):
        read_corpus(directory)


@pytest.mark.parametrize(
    "other",
    [
        lambda n, word: "NULL" if n % 3 == 0 or word == "fern5" else f"u{n}",
        lambda _, word: compute_md5(word)[:9],
        lambda n, _: f'"line {n}\nand ""another"""' if n % 10 == 9 else f"u{n}",
    ],
    ids=["often null", "made from the password", "with line breaks"],
)
def test_repeating_non_identifier_column_is_accepted(read_counts, other):
    words = [*ACCOUNTS, *["fern5"] * MIN_ACCOUNT_COUNT]
    rows = [(other(n, word), word) for n, word in enumerate(words)]
    assert read_counts(format_csv("note,password", rows)) == Counter(words)


def test_low_cardinality_id_column_is_accepted(read_counts):
    assert read_counts(format_csv("id,password", [(n % 3, word) for n, word in NUMBERED])) == CLEAN


def test_merging_two_collection_exports_raises(tmp_path):
    for name, top in ("a.csv", 9), ("b.csv", 7):
        rows = [("maple0", "", top), ("", 1, 4), ("", 2, 3), ("", 3, 1)]
        (tmp_path / name).write_text(format_csv("password,digest,count", rows))
    with pytest.raises(CorpusError, match=r"Two collections can't be merged, and .*a\.csv"):
        read_corpus(tmp_path)
