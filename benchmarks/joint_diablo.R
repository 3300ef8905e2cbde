# mixOmics' block.splsda on breast_tcga, with the settings of its reference output. Prints the test predictions.
suppressMessages({
  library(dplyr) # mixOmics 6.3.2 calls its n() without importing it
  library(mixOmics)
})
folder <- commandArgs(TRUE)[1]
block <- function(name) as.matrix(read.delim(file.path(folder, paste0(name, ".tsv.gz")), row.names = 1, check.names = FALSE))
train <- sapply(c("mrna", "mirna", "protein"), function(name) block(paste0("train_", name)), simplify = FALSE)
test <- sapply(c("mrna", "mirna"), function(name) block(paste0("test_", name)), simplify = FALSE)
sheet <- read.delim(file.path(folder, "samples.tsv"), row.names = 1)
model <- block.splsda(
  train, factor(sheet[rownames(train$mrna), "subtype"]), ncomp = 2, design = 0.1 * (1 - diag(3)),
  keepX = list(mrna = c(16, 7), mirna = c(18, 5), protein = c(5, 5)), tol = 1e-24, max.iter = 10000
)
votes <- suppressWarnings(predict(model, test, dist = "centroids.dist"))$WeightedVote$centroids.dist
write.table(data.frame(sample = rownames(test$mrna), predicted = votes[, 2]), sep = "\t", row.names = FALSE)
