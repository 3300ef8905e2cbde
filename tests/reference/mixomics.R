# Writes mixomics.tsv. See common.R.
suppressMessages(library(mixOmics))
source("tests/reference/common.R")

# mixOmics' tolerance bounds the squared change of the weights.
converged <- function(method, ...) method(..., ncomp = 3, tol = 1e-24, max.iter = 10000)
parts <- function(fit) c(weights = fit$loadings, scores = fit$variates)
x_counts <- c(20, 10, 10)
y_counts <- c(5, 5, 3)

cases <- list()
for (name in names(cohorts)) with(cohorts[[name]], {
  for (mode in c("canonical", "regression")) {
    cases[[paste(mode, name)]] <<- parts(converged(spls, x, y, keepX = x_counts, keepY = y_counts, mode = mode))
  }
  cases[[paste("splsda", name)]] <<- parts(converged(splsda, x, class, keepX = x_counts))
  cases[[paste("spca", name)]] <<- parts(converged(spca, x, keepX = x_counts))
})

# Later versions of mixOmics start every block from its own singular vector, as "svd.single" does here.
with(simulated, {
  counts <- list(x = x_counts, z = y_counts)
  cases[["block.spls simulated"]] <<- parts(converged(
    block.spls, list(x = x, z = z), y, keepX = counts, keepY = y_counts, mode = "canonical", init = "svd.single"
  ))
  cases[["block.splsda simulated"]] <<- parts(converged(
    block.splsda, list(x = x, z = z), class, keepX = counts, design = 0.1 * (1 - diag(2)), init = "svd.single"
  ))
})
store(cases, "mixOmics")
