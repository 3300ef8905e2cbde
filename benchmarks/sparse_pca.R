# One run of an R peer for sparse_pca.py: method, data, components, keep, seed, output.
options(rgl.useNULL = TRUE)
arguments <- commandArgs(trailingOnly = TRUE)
X <- as.matrix(read.table(arguments[2]))
components <- as.integer(arguments[3])
keep <- rep(as.integer(arguments[4]), components)
set.seed(as.integer(arguments[5]))

invisible(suppressMessages(loadNamespace(arguments[1])))
fit <- switch(arguments[1],
  mixOmics = function() mixOmics::spca(X, ncomp = components, keepX = keep)$rotation,
  elasticnet = function() elasticnet::spca(X, components, keep, type = "predictor", sparse = "varnum")$loadings
)
cpu <- function() sum(proc.time()[1:2])

# R compiles a function on its first calls, which matters only when a fit is short.
start_up <- cpu()
weights <- fit()
if (cpu() - start_up < 1) {
  start_up <- cpu()
  weights <- fit()
}
seconds <- cpu() - start_up

write.table(t(weights), arguments[6], row.names = FALSE, col.names = FALSE)
peak <- as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE)))
cat(sprintf('{"seconds": %f, "start-up": %f, "MB": %f}\n', seconds, start_up, peak / 1024))
