# What the scripts of this folder share. Run them from the project's root, each with its own R:
#   micromamba create -y -p DIR -c conda-forge r-base=4.5 r-mixomics r-gparotation
#   micromamba create -y -p DIR2 -c conda-forge r-pma
#   DIR/bin/Rscript tests/reference/simulated.R    # then mixomics.R and gparotation.R, and pma.R with DIR2

read_table <- function(...) read.delim(file.path(...), row.names = 1, check.names = FALSE)

example <- lapply(c(x = "gene.tsv", y = "lipid.tsv"), \(file) as.matrix(read_table("resources/nutrimouse", file)))
example$class <- factor(read_table("resources/nutrimouse/samples.tsv")[rownames(example$x), "diet"])

table <- read_table("tests/reference/simulated.tsv")
simulated <- lapply(c(x = "x", y = "y", z = "z"), \(block) as.matrix(table[startsWith(names(table), block)]))
simulated$class <- factor(table$class)

cohorts <- list(example = example, simulated = simulated)

# Each of `cases` is a list of matrices. A line of the file is a column of one of them.
store <- function(cases, package) {
  lines <- paste("#", package, packageVersion(package))
  for (case in names(cases)) for (part in names(cases[[case]])) {
    values <- apply(as.matrix(cases[[case]][[part]]), 2, \(column) paste(signif(column, 12), collapse = " "))
    lines <- c(lines, paste(case, part, values, sep = "\t"))
  }
  writeLines(lines, file.path("tests/reference", paste0(tolower(package), ".tsv")))
}
