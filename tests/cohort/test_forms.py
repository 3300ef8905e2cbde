"""The example, saved again in every form, is prepared to the same bytes."""

import bz2
import csv
import gzip

import anndata
import mudata
import pandas as pd
import pytest
from scipy import io, sparse

from sparsomics.cohort.frames import load_sheet
from sparsomics.cohort.prepared import load_manifest
from sparsomics.workflow.steps import prepare


def text(convert, suffix=".txt", encode=str.encode):
    def write(frame, path):
        path = path.with_suffix(suffix)
        path.write_bytes(encode(convert(frame)))
        return {"path": str(path)}

    return write


def tsv(frame, **options):
    return frame.to_csv(sep="\t", **options)


def excel(frame, path):
    path = path.with_suffix(".xlsx")
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["Exported from the lab's database"]]).to_excel(book, header=False, index=False)
        frame.to_excel(book, startrow=2, startcol=1)
    return {"path": str(path)}


def parquet(frame, path):
    frame.to_parquet(path := path.with_suffix(".parquet"))
    return {"path": str(path)}


def h5ad(frame, path):
    anndata.AnnData(frame).write_h5ad(path := path.with_suffix(".h5ad"))
    return {"path": str(path)}


def h5mu_layer(frame, path):
    data = anndata.AnnData(frame * 2, layers={"measured": sparse.csr_matrix(frame.to_numpy())})
    mudata.MuData({"wanted": data, "other": anndata.AnnData(frame.add_prefix("x"))}).write(
        path := path.with_suffix(".h5mu")
    )
    return {"path": str(path), "modality": "wanted", "layer": "measured"}


def mtx(frame, path):
    io.mmwrite(path.with_suffix(".mtx"), sparse.coo_matrix(frame.T.to_numpy()))
    path.with_suffix(".ids").write_text("\n".join(frame.index))
    path.with_suffix(".names").write_text("\n".join(["feature", *frame.columns]))
    keys = {"path": ".mtx", "sample_ids": ".ids", "features": ".names"}
    return {key: str(path.with_suffix(suffix)) for key, suffix in keys.items()}


def split_in_two(frame, path):
    path.with_suffix(".a.tsv").write_text(tsv(frame.iloc[:15].T))
    path.with_suffix(".b.tsv").write_text(tsv(frame.iloc[15:, ::-1].T))
    return {"path": f"{path}.*.tsv"}


TABLES = {
    "commas": text(lambda frame: frame.to_csv()),
    "commas and spaces": text(lambda frame: frame.to_csv().replace(",", ", ")),
    "decimal commas": text(lambda frame: frame.to_csv(sep=";", decimal=",")),
    "quoted decimal commas": text(lambda frame: frame.to_csv(decimal=",")),
    "pipes": text(lambda frame: frame.to_csv(sep="|")),
    "aligned": text(lambda frame: frame.rename_axis(None).to_string()),
    "all quoted": text(lambda frame: frame.to_csv(quoting=csv.QUOTE_ALL)),
    "gzip": text(tsv, ".gz", lambda content: gzip.compress(content.encode())),
    "bzip2": text(tsv, ".bz2", lambda content: bz2.compress(content.encode())),
    "byte-order mark": text(tsv, encode=lambda content: content.encode("utf-8-sig")),
    "UTF-16": text(tsv, encode=lambda content: content.encode("utf-16")),
    "Windows": text(lambda frame: "Étude à 37 °C\n" + tsv(frame), encode=lambda s: s.encode("cp1252")),
    "CRLF": text(lambda frame: tsv(frame, lineterminator="\r\n")),
    "CR": text(lambda frame: tsv(frame, lineterminator="\r")),
    "blank rows": text(lambda frame: "\n" + tsv(frame).replace("\n", "\n\t\t\n\n")),
    "title and comments": text(lambda frame: f"Nutrimouse\n# by hand; v2\n\n{frame.to_csv()}# end\n"),
    "trailing separators": text(lambda frame: tsv(frame).replace("\n", "\t\n")),
    "R write.table": text(
        lambda frame: frame.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC)
    ),
    "R row numbers": text(lambda frame: frame.reset_index().set_axis(range(1, 41)).to_csv()),
    "commented header": text(lambda frame: "#" + tsv(frame)),
    "shuffled": text(lambda frame: tsv(frame.sample(frac=1, random_state=0).iloc[:, ::-1])),
    "Excel": excel,
    "Parquet": parquet,
}
BLOCKS_ONLY = {
    "samples in columns": text(lambda frame: tsv(frame.T)),
    "h5ad": h5ad,
    "h5mu": h5mu_layer,
    "mtx": mtx,
    "two files": split_in_two,
}


def digests(example, folder, write_block, write_sheet):
    blocks = {name: write_block(example[name], folder / name) for name in ("gene", "lipid")}
    sheet = write_sheet(example["samples"], folder / "samples")
    prepare.run({"blocks": blocks, "samples": sheet, "design": {"covariates": ["diet"]}}, folder / "out")
    manifest = load_manifest(folder / "out")
    sheet = load_sheet(folder / "out").to_dict()
    return [entry["digest"] for entry in manifest["blocks"].values()], manifest["design_digest"], sheet


@pytest.fixture(scope="module")
def clean(example, tmp_path_factory):
    return digests(example, tmp_path_factory.mktemp("clean"), text(tsv), text(tsv))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("form", [*TABLES, *BLOCKS_ONLY])
def test_every_form_gives_the_same_cohort(form, example, clean, tmp_path):
    assert digests(example, tmp_path, (TABLES | BLOCKS_ONLY)[form], TABLES.get(form, text(tsv))) == clean
