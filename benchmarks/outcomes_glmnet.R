# cv.glmnet at lambda.min on the folds that outcomes_tasks.py writes: Rscript outcomes_glmnet.R FOLDER KIND ALPHA
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
folder <- arguments[1]; kind <- arguments[2]; alpha <- as.numeric(arguments[3])
y <- as.matrix(read.table(file.path(folder, "y")))
folds <- as.matrix(read.table(file.path(folder, "folds")))
x <- matrix(readBin(file.path(folder, "x"), "double", file.size(file.path(folder, "x")) / 8), nrow(y))
family <- if (kind == "number") "gaussian" else if (max(y) > 1) "multinomial" else "binomial"
set.seed(0)
rows <- lapply(2:ncol(folds), function(fold) {
  test <- folds[, fold] > 0
  z <- scale(x, colMeans(x[!test, ], na.rm = TRUE), pmax(apply(x[!test, ], 2, sd, na.rm = TRUE), 1e-12))
  z[is.na(z) | abs(z) > 1e9] <- 0
  groups <- folds[!test, 1]
  shuffled <- sample(unique(groups))
  if (kind == "class") shuffled <- shuffled[order(y[!test][match(shuffled, groups)])]
  seconds <- system.time(fit <- suppressWarnings(cv.glmnet(
    z[!test, ], y[!test, ], family = family, alpha = alpha, standardize = FALSE,
    foldid = match(groups, shuffled) %% 10 + 1
  )))[["user.self"]]
  predicted <- matrix(predict(fit, z[test, ], s = "lambda.min", type = "response"), sum(test))
  if (family == "binomial") predicted <- cbind(1 - predicted, predicted)
  size <- length(unique(unlist(predict(fit, s = "lambda.min", type = "nonzero"))))
  data.frame(`repeat` = max(folds[, fold]) - 1, row = which(test) - 1, size, seconds, output = predicted, check.names = FALSE)
})
write.csv(do.call(rbind, rows), row.names = FALSE)
