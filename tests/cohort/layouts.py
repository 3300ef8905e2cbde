"""Writers of one table of samples × features in every layout. Each returns the paths to give to `init`.

They follow the programs' own documentation, and share no code with the readers.
"""

import gzip
import json

import anndata
import h5py
import numpy as np
import pandas as pd
import rdata
from scipy import io, sparse


def lines(path, rows, separator="\t"):
    cells = (["" if pd.isna(cell) else str(cell) for cell in row] for row in rows)
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(separator.join(row) + "\n" for row in cells))
    return [path]


def body(frame, before=(), after=()):
    return [[name, *before, *values, *after] for name, values in zip(frame.index, frame.values, strict=True)]


def long(frame):
    return frame.stack(future_stack=True).dropna().rename_axis(["s", "f"]).reset_index(name="v")


def table(path, frame, **options):
    frame.to_csv(path, **{"sep": "\t", "index": False} | options)
    return [path]


def plain(corner):
    return lambda frame, folder: table(folder / "block.tsv", frame.rename_axis(corner), index=True)


def excel(frame, folder):
    frame.to_excel(folder / "block.xlsx")
    return [folder / "block.xlsx"]


def parquet(frame, folder):
    frame.to_parquet(folder / "block.parquet")
    return [folder / "block.parquet"]


def r_frame(frame, folder):
    rdata.write_rds(folder / "block.rds", frame)
    return [folder / "block.rds"]


def melted(frame, folder):
    return table(folder / "block.csv", long(frame).set_axis(["Var1", "Var2", "Freq"], axis=1), sep=",")


def class_row(frame, folder):
    classes = ["Label", *np.resize(["KO", "WT"], len(frame))]
    return lines(folder / "block.csv", [["Sample", *frame.index], classes, *body(frame.T)], ",")


def tidy(frame, folder):
    rows = long(frame).set_axis(["sample_id", "gene", "value"], axis=1).assign(batch=2)
    rows.sample(frac=1, random_state=0).iloc[:, ::-1].to_parquet(folder / "block.parquet", index=False)
    return [folder / "block.parquet"]


def olink_long(frame, folder):
    rows = long(pd.concat([frame, frame[:1].set_axis(["NEG"])])).set_axis(
        ["SampleID", "Assay", "NPX"], axis=1
    )
    types = np.where(rows["SampleID"] == "NEG", "NEGATIVE_CONTROL", "SAMPLE")
    rows = rows.assign(OlinkID="OID" + rows["Assay"], LOD=1.5, SampleType=types)
    return table(folder / "block.csv", rows, sep=";", decimal=",")


def diann_report(frame, folder):
    rows = long(frame).set_axis(["Run", "Protein.Group", "PG.MaxLFQ"], axis=1)
    precursors = [rows.assign(**{"Precursor.Id": name, "Precursor.Quantity": 7}) for name in ("AAK2", "CCR3")]
    return table(folder / "report.tsv", pd.concat(precursors))


def spectronaut(frame, folder):
    rows = frame.stack(future_stack=True).rename_axis(["R.FileName", "PG.ProteinGroups"])
    return table(folder / "report.tsv.gz", rows.reset_index(name="PG.Quantity"), na_rep="Filtered")


def kinds(frame, *patterns):
    """The first pattern names the measurements, and the others name columns that are not."""
    by_feature = frame.T.fillna(0).reset_index(drop=True)
    tables = [
        (by_feature * 0 + 3 if at else by_feature).rename(columns=each.format)
        for at, each in enumerate(patterns)
    ]
    return pd.concat(tables[::-1], axis=1)


def maxquant(frame, folder):
    rows = kinds(frame, "LFQ intensity {}", "Intensity {}", "Razor + unique peptides {}")
    rows.insert(0, "Protein IDs", frame.columns)
    rows = rows.assign(Score=2.5, Reverse="")
    decoy = rows[:1].assign(**{"Protein IDs": "REV__1", "Reverse": "+"})
    return table(folder / "proteinGroups.txt", pd.concat([rows, decoy]))


def maxquant_through_r(frame, folder):
    rows = kinds(frame, "LFQ.intensity.{}", "Unique.peptides.{}").set_axis(frame.columns)
    return table(folder / "block.csv", rows, sep=",", index=True)


def unknown_kind(frame, folder):
    rows = kinds(frame, "{}_Abundance", "{}_nPep").set_axis(frame.columns)
    return table(folder / "block.csv", rows.where(rows > 0), sep=",", index=True)


def fragpipe(frame, folder):
    rows = kinds(frame, "{} Intensity", "{} Unique Intensity", "{} Spectral Count")
    described = pd.DataFrame({"Protein": frame.columns, "Protein ID": "P1", "Entry Name": "X", "Length": 300})
    return table(folder / "combined_protein.tsv", described.join(rows))


def diann_matrix(frame, folder):
    header = ["Protein.Group", "Protein.Names", "N.Sequences", *frame.index]
    return lines(folder / "report.pg_matrix.tsv", [header, *body(frame.T, ["X_HUMAN", 4])])


def olink_wide(frame, folder):
    width = frame.shape[1]
    rows = [
        ["Project", "NPX Manager"],
        ["NPX data"],
        ["Panel", *["Olink CVD"] * (width + 2)],
        ["Assay", *frame.columns, "Plate ID", "QC Deviation from median"],
        ["Uniprot ID", *["P1"] * width, "", ""],
        ["OlinkID", *(f"OID{at}" for at in range(width)), "", ""],
        [],
        *body(frame, after=["plate1", 0.02]),
        [],
        ["LOD", *[1.5] * width, "", ""],
        ["Missing Data freq.", *["2%"] * width, "", ""],
    ]
    return lines(folder / "npx.csv", rows, ";")


def somascan(frame, folder):
    width = frame.shape[1]
    rows = [["^HEADER"], *([f"!Key{at}", "value"] for at in range(70)), ["^TABLE_BEGIN"]]
    rows += [[""] * 4 + ["SeqId", *frame.columns], [""] * 4 + ["Dilution", *[20] * width]]
    rows += [["PlateId", "SampleId", "SampleType", "NormScale", *[""] * (width + 1)]]
    rows += [["Set1", *row] for row in body(frame, ["Sample", 0.98, ""])]
    rows += [["Set1", "170255", "Calibrator", 1.01, "", *[500] * width]] * 2
    return lines(folder / "block.adat", rows)


def metabolon(frame, folder):
    rows = [
        ["", "", "", "SAMPLE NAME", *(f"LAB-{at}" for at in range(len(frame)))],
        ["", "", "", "CLIENT IDENTIFIER", *frame.index],
        ["", "", "", "RUN DAY", *np.resize([1, 2], len(frame))],
        ["PATHWAY SORTORDER", "BIOCHEMICAL", "MASS", "Group   HMDB", *["case"] * len(frame)],
        *([at, *row] for at, row in enumerate(body(frame.T, [200.5, "HMDB1"]))),
    ]
    with pd.ExcelWriter(folder / "block.xlsx") as book:
        for name in ("OrigScale", "ScaledImpData"):
            pd.DataFrame(rows).to_excel(book, sheet_name=name, header=False, index=False)
    return [folder / "block.xlsx"]


def mwtab(frame, folder):
    rows = [
        ["#METABOLOMICS WORKBENCH"],
        ["VERSION", 1],
        ["MS_METABOLITE_DATA_START"],
        ["Samples", *frame.index],
    ]
    rows += [["Factors", *["Diet:fat | Sex:f"] * len(frame)], *body(frame.T), ["MS_METABOLITE_DATA_END"]]
    return lines(folder / "ST1.txt", [*rows, ["METABOLITES_START"], ["metabolite_name", "ri"], ["x", 1]])


def gct(frame, folder):
    rows = [
        ["#1.3"],
        [*frame.T.shape, 1, 1],
        ["id", "mass", *frame.index],
        ["dose", "na", *range(len(frame))],
    ]
    return lines(folder / "block.gct", [*rows, *body(frame.T, [2.5])])


def firehose(frame, folder):
    rows = [["Hybridization REF", *np.repeat(frame.index, 2)], ["gene", *["RPKM", "raw_counts"] * len(frame)]]
    pairs = ([name, *(cell for value in values for cell in (0.5, value))] for name, *values in body(frame.T))
    return lines(folder / "block.txt", [*rows, *pairs])


def featurecounts(frame, folder):
    header = ["Geneid", "Chr", "Start", "End", "Strand", "Length", *frame.index]
    return lines(folder / "block.txt", [["# Program"], header, *body(frame.T, [1, 100, 200, "+", 101])])


def featurecounts_folders(frame, folder):
    return [featurecounts(frame.loc[[name]], folder / f"run {at}")[0] for at, name in enumerate(frame.index)]


def biom_json(frame, folder):
    cells = sparse.coo_array(frame.T.values)
    content = {
        "matrix_type": "sparse",
        "rows": [{"id": name, "metadata": {"taxonomy": ["k__A", "p__B"]}} for name in frame.columns],
        "columns": [{"id": name, "metadata": None} for name in frame.index],
        "data": np.c_[cells.row, cells.col, cells.data].tolist(),
    }
    (folder / "block.biom").write_text(json.dumps(content))
    return [folder / "block.biom"]


def biom_hdf5(frame, folder):
    matrix = sparse.csr_array(frame.T.values)
    with h5py.File(folder / "block.biom", "w") as file:
        file["sample/ids"], file["observation/ids"] = list(frame.index), list(frame.columns)
        for part in ("data", "indices", "indptr"):
            file[f"observation/matrix/{part}"] = getattr(matrix, part)
    return [folder / "block.biom"]


def h5ad(frame, folder):
    anndata.AnnData(frame).write_h5ad(folder / "block.h5ad")
    return [folder / "block.h5ad"]


def h5ad_of_2018(frame, folder):
    with h5py.File(folder / "block.h5ad", "w") as file:
        file["X"] = frame.values
        for name, index in (("obs", frame.index), ("var", frame.columns)):
            file[name] = np.array([(label,) for label in index], [("index", "S40")])
    return [folder / "block.h5ad"]


def zarr(frame, folder):
    data = anndata.AnnData(frame)
    data.X = sparse.csc_matrix(data.X)
    data.write_zarr(folder / "block.zarr")
    return [folder / "block.zarr"]


def starsolo(frame, folder):
    lines(folder / "solo/barcodes.tsv", zip(frame.index))
    lines(folder / "solo/features.tsv", ([f"ID{name}", name, "Gene Expression"] for name in frame.columns))
    io.mmwrite(folder / "solo/matrix.mtx", sparse.coo_array(frame.T.values))
    return [folder / "solo"]


def tenx_h5(group, names):
    def write(frame, folder):
        matrix, features = sparse.csr_array(frame.values), np.array(frame.columns, "S")
        with h5py.File(folder / "block.h5", "w") as file:
            parts = {part: getattr(matrix, part) for part in ("data", "indices", "indptr")}
            parts |= {"shape": frame.T.shape, "barcodes": np.array(frame.index, "S")}
            parts |= dict.fromkeys(names, features)
            if group == "matrix":
                parts["features/feature_type"] = np.full(len(features), b"Gene Expression")
                file["droplet_latents/cell_probability"] = np.ones(len(frame))
            for name, content in parts.items():
                file[f"{group}/{name}"] = content
        return [folder / "block.h5"]

    return write


def htseq(frame, folder):
    paths = []
    for sample, counts in frame.astype(int).iterrows():
        (folder / sample).mkdir()
        text = counts.to_csv(sep="\t", header=False) + "__no_feature\t900\n"
        paths.append(folder / sample / f"file{len(paths)}.htseq.counts.gz")
        paths[-1].write_bytes(gzip.compress(text.encode()))
    return paths


def salmon(frame, folder):
    header = ["Name", "Length", "EffectiveLength", "TPM", "NumReads"]
    tables = {sample: body(frame.loc[[sample]].T, [900, 750.5, 1.5]) for sample in frame.index}
    return [lines(folder / sample / "quant.sf", [header, *rows])[0] for sample, rows in tables.items()]


def star(frame, folder):
    tables = {sample: body(frame.loc[[sample]].T.astype(int), after=[1, 2]) for sample in frame.index}
    unassigned = [["N_unmapped", 9, 9, 9], ["N_noFeature", 8, 8, 8]]
    return [
        lines(folder / f"{name}_ReadsPerGene.out.tab", unassigned + rows)[0] for name, rows in tables.items()
    ]


# These may have their samples on either axis.
EITHER_WAY = {
    **{f"corner {corner!r}": plain(corner) for corner in ("", "sample", "Sample ID", "gene", "#OTU ID")},
    **{write.__name__: write for write in (excel, parquet, r_frame, melted)},
}
INTENSITIES = (
    class_row, tidy, olink_long, diann_report, spectronaut, maxquant, maxquant_through_r, fragpipe,
    diann_matrix, olink_wide, somascan, metabolon, mwtab, gct, h5ad, h5ad_of_2018, unknown_kind,
)  # fmt: skip
COUNTS = {
    **{
        write.__name__: write
        for write in (firehose, featurecounts, featurecounts_folders, biom_json, biom_hdf5)
    },
    **{write.__name__: write for write in (zarr, starsolo)},
    "CellBender": tenx_h5("matrix", ["features/name", "features/id"]),
    "Cell Ranger 2": tenx_h5("GRCh38", ["gene_names", "genes"]),
}
# These name a sample by its path, so only a sheet says what its id is.
BY_PATH = {write.__name__: write for write in (htseq, salmon, star)}
