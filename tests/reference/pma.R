# Writes pma.tsv. See common.R.
library(PMA)
source("tests/reference/common.R")

cases <- list()
for (name in names(cohorts)) with(cohorts[[name]], {
  fit <- CCA(x, y, "standard", "standard", penaltyx = 0.3, penaltyz = 0.5, K = 3, niter = 10000, trace = FALSE)
  cases[[paste("CCA", name)]] <<- list(weights.X = fit$u, weights.Y = fit$v)
  fit <- SPC(scale(x), sumabsv = 3, K = 3, niter = 10000, trace = FALSE)
  cases[[paste("SPC", name)]] <<- list(weights.X = fit$v)
})
store(cases, "PMA")
