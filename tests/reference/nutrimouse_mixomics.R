# Regenerates nutrimouse_mixomics.tsv (made with mixOmics 6.3.2). From the project's root:
#   micromamba create -y -p DIR -c conda-forge r-base=4.5 r-mixomics
#   DIR/bin/Rscript tests/reference/nutrimouse_mixomics.R
suppressMessages(library(mixOmics))

read_block <- function(name) {
  path <- file.path("resources", "nutrimouse", paste0(name, ".tsv"))
  as.matrix(read.delim(path, row.names = 1, check.names = FALSE))
}

rows <- NULL
for (mode in c("canonical", "regression")) {
  # mixOmics' tolerance bounds the squared change of the weights.
  fit <- spls(read_block("gene"), read_block("lipid"), ncomp = 3, keepX = rep(20, 3), keepY = rep(5, 3),
              mode = mode, tol = 1e-24, max.iter = 10000)
  weights <- rbind(fit$loadings$X, fit$loadings$Y)
  kept <- which(weights != 0, arr.ind = TRUE)
  rows <- rbind(rows, data.frame(mode = mode, component = kept[, "col"], feature = rownames(kept),
                                 weight = sprintf("%.12f", weights[kept]), row.names = NULL))
}
write.table(rows, "tests/reference/nutrimouse_mixomics.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
