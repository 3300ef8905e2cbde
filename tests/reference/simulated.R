# Writes simulated.tsv: three blocks of 30 samples that share three factors, and three classes. See common.R.
set.seed(1)
factors <- matrix(rnorm(30 * 3), 30) %*% diag(c(1.6, 1.2, 0.9))
block <- function(name, width) {
  weights <- matrix(rnorm(3 * width) * rbinom(3 * width, 1, 0.3), 3)
  values <- factors %*% weights + matrix(rnorm(30 * width), 30)
  round(`colnames<-`(sweep(values, 2, runif(width, 0.5, 3), "*") + 5, paste0(name, seq_len(width))), 3)
}
class <- c("a", "b", "c")[max.col(factors)]
table <- data.frame(sample = sprintf("s%02d", 1:30), class, block("x", 45), block("y", 20), block("z", 12))
write.table(table, "tests/reference/simulated.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
