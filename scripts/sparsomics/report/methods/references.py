"""The papers that the Methods paragraph may cite."""

# By key: how the text cites it, its entry in the list, and its DOI if it has one.
_PAPERS = {
    "spls": (
        "Lê Cao et al., 2008",
        "Lê Cao KA, Rossouw D, Robert-Granié C, Besse P (2008). A sparse PLS for variable selection when "
        "integrating omics data. Statistical Applications in Genetics and Molecular Biology 7, 35.",
        "10.2202/1544-6115.1390",
    ),
    "pmd": (
        "Witten et al., 2009",
        "Witten DM, Tibshirani R, Hastie T (2009). A penalized matrix decomposition, with applications to "
        "sparse principal components and canonical correlation analysis. Biostatistics 10, 515–534.",
        "10.1093/biostatistics/kxp008",
    ),
    "spca": (
        "Shen and Huang, 2008",
        "Shen H, Huang JZ (2008). Sparse principal component analysis via regularized low rank matrix "
        "approximation. Journal of Multivariate Analysis 99, 1015–1034.",
        "10.1016/j.jmva.2007.06.007",
    ),
    "adjusted variance": (
        "Zou et al., 2006",
        "Zou H, Hastie T, Tibshirani R (2006). Sparse principal component analysis. Journal of Computational "
        "and Graphical Statistics 15, 265–286.",
        "10.1198/106186006X113430",
    ),
    "elastic net": (
        "Zou and Hastie, 2005",
        "Zou H, Hastie T (2005). Regularization and variable selection via the elastic net. Journal of the "
        "Royal Statistical Society, Series B 67, 301–320.",
        "10.1111/j.1467-9868.2005.00503.x",
    ),
    "martingale": (
        "Therneau et al., 1990",
        "Therneau TM, Grambsch PM, Fleming TR (1990). Martingale-based residuals for survival models. "
        "Biometrika 77, 147–160.",
        "10.1093/biomet/77.1.147",
    ),
    "groups": (
        "after Yuan and Lin, 2006",
        "Yuan M, Lin Y (2006). Model selection and estimation in regression with grouped variables. Journal "
        "of the Royal Statistical Society B 68, 49–67.",
        "10.1111/j.1467-9868.2005.00532.x",
    ),
    "graph": (
        "Li and Li, 2008",
        "Li C, Li H (2008). Network-constrained regularization and variable selection for analysis of "
        "genomic data. Bioinformatics 24, 1175–1182.",
        "10.1093/bioinformatics/btn081",
    ),
    "diablo": (
        "Singh et al., 2019",
        "Singh A, Shannon CP, Gautier B, et al. (2019). DIABLO: an integrative approach for identifying key "
        "molecular drivers from multi-omics assays. Bioinformatics 35, 3055–3062.",
        "10.1093/bioinformatics/bty1054",
    ),
    "mint": (
        "Rohart et al., 2017",
        "Rohart F, Eslami A, Matigian N, Bougeard S, Lê Cao KA (2017). MINT: a multivariate integrative "
        "method to identify reproducible molecular signatures across independent experiments and platforms. "
        "BMC Bioinformatics 18, 128.",
        "10.1186/s12859-017-1553-8",
    ),
    "multi-block": (
        "Tenenhaus et al., 2014",
        "Tenenhaus A, Philippe C, Guillemot V, Lê Cao KA, Grill J, Frouin V (2014). Variable selection for "
        "generalized canonical correlation analysis. Biostatistics 15, 569–583.",
        "10.1093/biostatistics/kxu001",
    ),
    "splsda": (
        "Lê Cao et al., 2011",
        "Lê Cao KA, Boitard S, Besse P (2011). Sparse PLS discriminant analysis: biologically relevant "
        "feature selection and graphical displays for multiclass problems. BMC Bioinformatics 12, 253.",
        "10.1186/1471-2105-12-253",
    ),
    "fdr under dependence": (
        "Benjamini and Yekutieli, 2001",
        "Benjamini Y, Yekutieli D (2001). The control of the false discovery rate in multiple testing under "
        "dependency. Annals of Statistics 29, 1165–1188.",
        "10.1214/aos/1013699998",
    ),
    "permutations": (
        "Phipson and Smyth, 2010",
        "Phipson B, Smyth GK (2010). Permutation p-values should never be zero. Statistical Applications in "
        "Genetics and Molecular Biology 9, 39.",
        "10.2202/1544-6115.1585",
    ),
    "holm": (
        "Holm, 1979",
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
        "Statistics 6, 65–70.",
        None,
    ),
    "stability": (
        "Shah and Samworth, 2013",
        "Shah RD, Samworth RJ (2013). Variable selection with error control: another look at stability "
        "selection. Journal of the Royal Statistical Society B 75, 55–80.",
        "10.1111/j.1467-9868.2011.01034.x",
    ),
    "fdr": (
        "Benjamini and Hochberg, 1995",
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful "
        "approach to multiple testing. Journal of the Royal Statistical Society B 57, 289–300.",
        "10.1111/j.2517-6161.1995.tb02031.x",
    ),
    "snakemake": (
        "Mölder et al., 2021",
        "Mölder F, Jablonski KP, Letcher B, et al. (2021). Sustainable data analysis with Snakemake. "
        "F1000Research 10, 33.",
        "10.12688/f1000research.29032.2",
    ),
}


def cite(key: str) -> str:
    return f"({_PAPERS[key][0]})"


def cited_in(passage: str) -> list[str]:
    return sorted(
        f"{entry} https://doi.org/{doi}" if doi else entry
        for short, entry, doi in _PAPERS.values()
        if short in passage
    )
