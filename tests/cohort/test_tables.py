"""One table at a time: random round trips, notations, and the mistakes that must be named."""

import csv
import gzip
import re

import numpy as np
import pandas as pd
import pytest

from sparsomics.cohort.reading import read_block
from sparsomics.errors import InputError
from sparsomics.io import limits, matrix, table

AWKWARD = [
    "a b",
    'say "hi"',
    "x/y",
    "Größe",
    "<script>",
    "=1+1",
    "007",
    "NA",
    "1e5",
    "a,b",
    "c;d",
    "it's",
    "#5",
]


def random_frame(rng):
    n, p = rng.integers(4, 30, 2)
    values = rng.standard_normal((n, p)) * 10.0 ** rng.integers(-12, 12, p)
    if rng.random() < 0.5:
        values = rng.poisson(rng.choice([0.1, 30]), (n, p)).astype(float)
    values[1:, 1:][rng.random((n - 1, p - 1)) < rng.choice([0, 0.2])] = np.nan

    def names(prefix, count):
        awkward = rng.permutation(AWKWARD)[: rng.integers(count // 2)]
        return rng.permutation([*awkward, *(f"{prefix}{i}" for i in range(count - len(awkward)))])

    return pd.DataFrame(values, pd.Index(names("s", n), name="id"), names("f", p))


@pytest.mark.parametrize("seed", range(150))
def test_random_tables_round_trip(seed, read, assert_holds, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(table, "CHUNK_CHARACTERS", rng.choice([50, 10_000]))
    monkeypatch.setattr(matrix, "SLAB_CELLS", rng.choice([40, 10_000]))
    frame, samples_in = random_frame(rng), rng.choice(["rows", "columns"])
    content = (frame if samples_in == "rows" else frame.T).to_csv(
        sep=rng.choice(list("\t,;|")),
        decimal=rng.choice(list(".,")),
        na_rep=rng.choice(["", "NA", "NaN", "#N/A"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item(),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    content = rng.choice(["", "A title\n\n", "# one\n# two\n"]) + content
    encoded = content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    name, encoded = ("t.gz", gzip.compress(encoded)) if rng.random() < 0.3 else ("t.txt", encoded)
    assert_holds(read(encoded, name, samples_in=samples_in, annotation_columns=[]), frame)


@pytest.mark.parametrize(
    ("cells", "settings", "numbers"),
    [
        (["1,234.5", "2,000"], {}, [1234.5, 2000]),
        (["1.234,5", "2.000"], {}, [1234.5, 2000]),
        (["1 234,5", "0,5"], {}, [1234.5, 0.5]),
        (["1,234", "2,000"], {"decimal": ","}, [1.234, 2]),
        (["1,234", "2,000"], {"decimal": "."}, [1234, 2000]),
        ([" 1.5 ", "−2"], {}, [1.5, -2]),
        (["+1.5E-3", ".5"], {}, [0.0015, 0.5]),
        (["n.d.", "-999.0"], {"missing_values": ["n.d.", -999]}, [np.nan, np.nan]),
        (["Inf", "0.0"], {"missing_values": ["Inf", 0]}, [np.nan, np.nan]),
    ],
)
def test_notations(cells, settings, numbers, read):
    block = read(f"id\ta\tb\ns1\t7\t{cells[0]}\ns2\t8\t{cells[1]}\n", **settings)
    np.testing.assert_array_equal(block.values[:, 1], numbers)


GOOD = "id\ta\tb\tc\ns1\t1.5\t2.5\t3.5\ns2\t4.5\t5.5\t6.5\n"


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (GOOD + "s3\t1\tlow\t2\n", {}, "line 4 ('s3'), column 'b', holds 'low', which is not a number"),
        (GOOD + "s3\t1\t<0.1\t2\n", {}, "`missing_values: ['<0.1']`"),
        (GOOD + "s3\t1\t12%\t2\n", {}, "holds '12%'"),
        (GOOD + "s3\t1\t0,5\t2\n", {}, "The decimal mark was taken to be '.'"),
        (GOOD + "s3\t1\t1,234\t2\n", {}, "could be a decimal or thousands"),
        ("id;a;b\ns1;1.234;12\ns2;845;12.500\ns3;7;310\n", {}, "could be a decimal or thousands"),
        (GOOD + "s3\t1\t-Inf\t2\n", {}, "sample 's3', feature 'b', is -inf"),
        (GOOD + "s3\t1\t1e999\t2\n", {}, "sample 's3', feature 'b', is inf"),
        (GOOD + "s3\t1\t9.97e36\t2\n", {}, "is 9.97e+36, which is too large"),
        (GOOD + "s3\t1\n", {}, "line 4 has 2 cells, but the header has 4. Set `pad_rows: true`"),
        (GOOD + "s3\t1\t2\t3\t4\n", {}, "line 4 has 5 cells"),
        (GOOD + '"s3\t1\t2\t3\ns4\t1\t2\t3\n', {}, "line 4 opens a quote"),
        (GOOD + "s1\t1\t2\t3\n", {}, "sample ids are repeated: 's1'"),
        (GOOD + "\t1\t2\t3\n", {}, "no id: the one after 's2'"),
        (GOOD.partition("\n")[2], {}, "should name the columns, but holds numbers"),
        (GOOD, {"id_column": "name"}, "`id_column` names 'name', but there is no such column"),
        (GOOD, {"id_pattern": "("}, "is not a regular expression"),
        (GOOD, {"encoding": "klingon"}, "klingon"),
        (GOOD, {"exclude_samples": ["s9"]}, "`exclude_samples` lists 's9'"),
        (GOOD, {"sheets": "a"}, "'sheets' is not a setting"),
        ("", {}, "empty"),
        ("id\ta\tb\n", {}, "a header and no rows"),
    ],
)
def test_mistakes_are_named(content, settings, message, read):
    with pytest.raises(InputError, match=re.escape(message)) as error:
        read(content, **settings)
    assert "block.tsv" in str(error.value)


@pytest.mark.parametrize("suffix", [".gz", ".xlsx", ".parquet", ".h5ad", ".h5mu", ".h5", ".mtx"])
def test_damaged_files_get_a_message(suffix, save):
    with pytest.raises(InputError, match="cannot be read as"):
        read_block(save(gzip.compress(GOOD.encode())[:-20], f"block{suffix}"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.tsv: no such file"):
        read_block(tmp_path / "absent.tsv")


def test_a_late_windows_byte_names_the_encoding(read):
    content = (GOOD + "# padding\n" * 110_000 + "é\t1\t2\t3\n").encode("cp1252")
    with pytest.raises(InputError, match="`encoding: cp1252`"):
        read(content)
    assert "é" in read(content, encoding="cp1252").samples
    assert "é" in read(content.decode("cp1252")).samples


def test_quoted_names_keep_line_breaks_and_separators(read):
    block = read('id,"two\nlines","a,b"\n"s ""1""",1,2\ns2,3,4\n')
    assert (block.samples, block.features) == (['s "1"', "s2"], ["a,b", "two\nlines"])


def test_semicolons_in_every_name_are_not_the_separator(read):
    block = read(
        "taxon,s1,s2\n" + "".join(f"k__a;p__b;g__{i},1,{i}\n" for i in range(30)), samples_in="columns"
    )
    assert block.values.shape == (2, 30)


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("name", ["Sample {}", "GENE|{}", "k__a;p__b;g__{}"])
def test_marks_in_the_names_of_a_wide_table_are_not_the_separator(name, separator, read, assert_holds):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(2, 2, (20, 1500)).round(2)).add_prefix("f")
    frame = frame.rename(name.format).rename_axis("id")
    assert_holds(read(frame.to_csv(sep=separator)), frame)


def test_repeated_features_are_kept_apart(read, as_frame):
    block = read("id\tA\tA \tA (2)\ns1\t1\t2\t3\ns2\t4\t5\t6\n")
    assert as_frame(block).loc["s1"].to_dict() == {"A": 1, "A (3)": 2, "A (2)": 3}


def test_genes_turned_into_dates_are_flagged(read):
    block = read("gene\ts1\ts2\n2-Sep\t1\t2\nMar-01\t3\t4\nMARCH7\t5\t6\nDEC1\t7\t8\n", samples_in="columns")
    assert "2 feature names into dates: '2-Sep', 'Mar-01'" in block.notes[0]


def test_totals_and_unassigned_reads_are_no_features(read):
    block = read(
        "gene\ts1\ts2\tTotal\na\t1\t2\t3\n__no_feature\t3\t4\t7\nTotal\t4\t6\t10\n", samples_in="columns"
    )
    assert (block.samples, block.features, len(block.dropped)) == (["s1", "s2"], ["a"], 3)


def test_a_file_for_each_sample(save, as_frame):
    for sample in "123":
        path = save(f"a\t{sample}\nb\t1{sample}\n", f"s{sample}.counts")
    settings = {
        "header_line": 0,
        "samples_in": "columns",
        "id_pattern": r"(\w+)\.counts$",
        "transform": "none",
    }
    assert as_frame(read_block(path.with_stem("*"), **settings))["b"].to_dict() == {
        "s1": 11,
        "s2": 12,
        "s3": 13,
    }


def test_an_oversized_table_is_refused_before_it_is_read(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 1000)
    content = GOOD + "".join(f"t{i}\t1.5\t2.5\t3.5\n" for i in range(2000)) + "broken\t1\n"
    with pytest.raises(InputError, match=r"about 2,\d\d\d × 3 is too large.*GB.*limit is 1,000"):
        read(content)


def test_an_oversized_matrix_is_refused_from_its_header(save):
    path = save("%%MatrixMarket matrix coordinate real general\n900000 900000 5000000000\n", "big.mtx")
    with pytest.raises(InputError, match=r"5,000,000,000 stored values would need 200\.0 GB"):
        read_block(path)
