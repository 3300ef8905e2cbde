# CPU seconds of one peer's call: Rscript speed_peers.R spls|permute X Y COMPONENTS KEEP_X KEEP_Y
options(rgl.useNULL = TRUE)
arguments <- commandArgs(TRUE)
blocks <- lapply(arguments[2:3], function(file) as.matrix(read.table(file)))
sizes <- as.integer(arguments[4:6])
seconds <- function(work, times) sum(system.time(for (i in seq_len(times)) work())[1:2]) / times

if (arguments[1] == "spls") {
  work <- function() {
    mixOmics::spls(blocks[[1]], blocks[[2]], sizes[1], "canonical",
                   keepX = rep(sizes[2], sizes[1]), keepY = rep(sizes[3], sizes[1]))
  }
  invisible(suppressMessages(seconds(work, 3)))  # loads and compiles
  cat(seconds(work, 50))
} else {
  invisible(loadNamespace("PMA"))
  cat(seconds(function() PMA::CCA.permute(blocks[[1]], blocks[[2]], nperms = 25, trace = FALSE), 1))
}
