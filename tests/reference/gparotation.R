# Writes gparotation.tsv. See common.R.
library(GPArotation)
source("tests/reference/common.R")

components <- prcomp(simulated$y, scale. = TRUE, rank. = 3)
input <- components$rotation %*% diag(components$sdev[1:3])
rotated <- function(rotate, ...) list(input = input, pattern = unclass(rotate(input, ..., eps = 1e-8, maxit = 1e5)$loadings))
store(list(
  varimax = rotated(GPForth, method = "varimax"),
  kaiser = rotated(GPForth, method = "varimax", normalize = TRUE),
  quartimin = rotated(GPFoblq, method = "quartimin"),
  oblimin = rotated(GPFoblq, method = "oblimin", methodArgs = list(gam = -0.5)),
  geomin = rotated(GPFoblq, method = "geomin")
), "GPArotation")
