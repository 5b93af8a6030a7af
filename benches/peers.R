# Prints the seconds of one iteration: Rscript peers.R poLCA|mclust TABLE.csv COUNT
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))
table <- read.csv(arguments[2], colClasses = "numeric")
count <- as.integer(arguments[3])

run <- function(iterations) {
  set.seed(1)
  if (arguments[1] == "poLCA") {
    columns <- as.formula(paste0("cbind(", paste(names(table), collapse = ","), ") ~ 1"))
    fit <- poLCA(columns, table + 1, nclass = count, maxiter = iterations, tol = -Inf, calc.se = FALSE, verbose = FALSE)
    stopifnot(fit$numiter == iterations)
  } else {
    start <- unmap(sample(count, nrow(table), replace = TRUE))
    fit <- meVVV(as.matrix(table), z = start, control = emControl(tol = 0, itmax = iterations))
    stopifnot(abs(attr(fit, "info")[["iterations"]]) == iterations)
  }
}
seconds <- function(iterations) system.time(suppressWarnings(run(iterations)))[["elapsed"]]
# poLCA's work after its last iteration varies by seconds, so it needs a long run.
more <- if (arguments[1] == "poLCA") 200 else 8
cat((seconds(1 + more) - seconds(1)) / more)
