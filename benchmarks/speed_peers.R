# CPU seconds of one fit by mixOmics: Rscript speed_peers.R X Y COMPONENTS KEEP_X KEEP_Y
options(rgl.useNULL = TRUE)
arguments <- commandArgs(TRUE)
blocks <- lapply(arguments[1:2], function(file) as.matrix(read.table(file)))
sizes <- as.integer(arguments[3:5])
seconds <- function(work, times) sum(system.time(for (i in seq_len(times)) work())[1:2]) / times

work <- function() {
  mixOmics::spls(blocks[[1]], blocks[[2]], sizes[1], "canonical",
                 keepX = rep(sizes[2], sizes[1]), keepY = rep(sizes[3], sizes[1]))
}
invisible(suppressMessages(seconds(work, 3)))  # loads and compiles
cat(seconds(work, 50))
