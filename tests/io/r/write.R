# Writes the files beside it: Rscript write.R, with R 4.2 and MultiAssayExperiment 1.24.
# The value of sample i and feature j is i + j / 8, plus 100 in a second block.
suppressMessages({library(MultiAssayExperiment); library(Matrix)})

samples <- sprintf("S%02d", 1:8)
rna <- outer(1:8, 1:6 / 8, "+")
dimnames(rna) <- list(samples, c("A1BG", "NAT2", "ADA", "CDH2", "Größe", "TP53"))
rna[2, 3] <- NA
protein <- outer(1:8, 1:4 / 8, "+") + 100
dimnames(protein) <- list(samples, paste0("P", 1:4))
sheet <- data.frame(group = factor(c(rep(c("a", "b"), 3), "a", NA)), age = 31:38, row.names = samples)

saveRDS(rna, "matrix.rds")
saveRDS(Matrix(t(rna), sparse = TRUE), "sparse.rds", compress = "xz")
saveRDS(data.frame(sample = samples, rna, row.names = NULL, check.names = FALSE), "frame.rds", version = 2)
saveRDS(list(data = list(rna = rna, protein = as.data.frame(t(protein))), samples = sheet), "list.rds")
save(rna, protein, sheet, file = "workspace.RData", compress = "bzip2")
saveRDS(lm(age ~ group, sheet)$call, "call.rds")

assays <- list(first = t(rna), doubled = 2 * t(rna))
genes <- DataFrame(symbol = tolower(colnames(rna)))
experiment <- SummarizedExperiment(assays, colData = sheet, rowData = genes)
saveRDS(experiment, "experiment.rds")
ranges <- GRanges("chr1", IRanges(1:6, width = 5, names = colnames(rna)), symbol = genes$symbol)
saveRDS(SummarizedExperiment(assays, colData = sheet, rowRanges = ranges), "ranged.rds")
saveRDS(Biobase::ExpressionSet(t(rna), Biobase::AnnotatedDataFrame(sheet)), "expression_set.rds")

# The proteins have their own ids, in reverse order, and a second run of S01.
runs <- cbind(t(protein)[, 8:1], 0)
colnames(runs) <- paste0("run", 1:9)
links <- data.frame(
  assay = factor(rep(c("rna", "protein"), 8:9)), primary = c(samples, rev(samples), "S01"),
  colname = c(samples, colnames(runs))
)
saveRDS(MultiAssayExperiment(list(rna = experiment, protein = runs), sheet, links), "study.rds")
