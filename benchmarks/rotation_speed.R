# Time GPArotation on the loadings and starts in a folder. Prints the CPU seconds, then each start's criterion.
suppressMessages(library(GPArotation))
arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[2]
tolerance <- as.numeric(arguments[3])
loadings <- as.matrix(read.table(file.path(arguments[1], "loadings.txt")))
stacked <- as.matrix(read.table(file.path(arguments[1], "starts.txt")))
k <- ncol(loadings)
starts <- lapply(seq_len(nrow(stacked) / k), function(i) stacked[(i - 1) * k + seq_len(k), ])

solver <- if (method == "varimax") GPForth else GPFoblq
options <- if (method == "oblimin") list(gam = as.numeric(arguments[4]))
fit <- function(start) solver(loadings, start, method = method, methodArgs = options, eps = tolerance)

invisible(lapply(starts[1:2], fit)) # R compiles a function on its second call
invisible(gc())
spent <- system.time(fits <- lapply(starts, fit))
values <- sapply(fits, function(result) result$Table[nrow(result$Table), 2])
cat(format(c(spent[["user.self"]] + spent[["sys.self"]], values), digits = 15), "\n")
