# Prints the seconds of one iteration: Rscript peers.R poLCA|mclust TABLE.csv COUNT
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))
table <- read.csv(arguments[2], colClasses = "numeric")
count <- as.integer(arguments[3])

run <- function(iterations) {
  set.seed(1)
  if (arguments[1] == "poLCA") {
    columns <- as.formula(paste0("cbind(", paste(names(table), collapse = ","), ") ~ 1"))
    poLCA(columns, table + 1, nclass = count, maxiter = iterations, tol = 0, calc.se = FALSE, verbose = FALSE)
  } else {
    start <- unmap(sample(count, nrow(table), replace = TRUE))
    meVVV(as.matrix(table), z = start, control = emControl(tol = 0, itmax = iterations))
  }
}
seconds <- function(iterations) system.time(suppressWarnings(run(iterations)))[["elapsed"]]
cat((seconds(9) - seconds(1)) / 8)
