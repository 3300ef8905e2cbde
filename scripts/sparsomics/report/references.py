"""The papers that the Methods paragraph may cite."""

# By key: how the text cites it, and its entry in the list.
_PAPERS = {
    "spls": (
        "Lê Cao et al., 2008",
        "Lê Cao KA, Rossouw D, Robert-Granié C, Besse P (2008). A sparse PLS for variable selection when "
        "integrating omics data. Statistical Applications in Genetics and Molecular Biology 7, 35.",
    ),
    "pmd": (
        "Witten et al., 2009",
        "Witten DM, Tibshirani R, Hastie T (2009). A penalized matrix decomposition, with applications to "
        "sparse principal components and canonical correlation analysis. Biostatistics 10, 515–534.",
    ),
    "spca": (
        "Shen and Huang, 2008",
        "Shen H, Huang JZ (2008). Sparse principal component analysis via regularized low rank matrix "
        "approximation. Journal of Multivariate Analysis 99, 1015–1034.",
    ),
    "adjusted variance": (
        "Zou et al., 2006",
        "Zou H, Hastie T, Tibshirani R (2006). Sparse principal component analysis. Journal of Computational "
        "and Graphical Statistics 15, 265–286.",
    ),
    "outcome": (
        "Singh et al., 2019",
        "Singh A, Shannon CP, Gautier B, et al. (2019). DIABLO: an integrative approach for identifying key "
        "molecular drivers from multi-omics assays. Bioinformatics 35, 3055–3062.",
    ),
    "permutations": (
        "Phipson and Smyth, 2010",
        "Phipson B, Smyth GK (2010). Permutation p-values should never be zero. Statistical Applications in "
        "Genetics and Molecular Biology 9, 39.",
    ),
    "holm": (
        "Holm, 1979",
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
        "Statistics 6, 65–70.",
    ),
    "stability": (
        "Shah and Samworth, 2013",
        "Shah RD, Samworth RJ (2013). Variable selection with error control: another look at stability "
        "selection. Journal of the Royal Statistical Society B 75, 55–80.",
    ),
    "fdr": (
        "Benjamini and Hochberg, 1995",
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful "
        "approach to multiple testing. Journal of the Royal Statistical Society B 57, 289–300.",
    ),
    "snakemake": (
        "Mölder et al., 2021",
        "Mölder F, Jablonski KP, Letcher B, et al. (2021). Sustainable data analysis with Snakemake. "
        "F1000Research 10, 33.",
    ),
}


def cite(key: str) -> str:
    return f"({_PAPERS[key][0]})"


def cited_in(passage: str) -> list[str]:
    return sorted(entry for short, entry in _PAPERS.values() if short in passage)
