# Checks that R, the program and Python fit one model from one table and seed, and open each other's files.
# From the top folder: Rscript r/tools/same-model.R PROGRAM PYTHON

library(fabmix)
program <- commandArgs(TRUE)[[1]]
python <- commandArgs(TRUE)[[2]]

run <- function(command, ...) {
  lines <- system2(command, shQuote(c(...)), stdout = TRUE, stderr = FALSE)
  stopifnot(is.null(attr(lines, "status")))
  lines
}

in_python <- "
import sys, pandas as pd
from fabmix import FABMixture
data, ignored, ours, theirs = sys.argv[1:]
table = pd.read_csv(data)
FABMixture(ignore=[ignored], random_state=7).fit(table).save(ours)
print(*FABMixture.load(theirs).predict_group(table), sep='\\n')
"

# They have levels of numbers and of words, logical values, measurements and missing values.
ignored <- c(cheating = "GPA", zoo = "type", penguins = "species", gss82 = "COOPERAT")
for (name in names(ignored)) {
  data <- file.path("datasets", paste0(name, ".csv"))
  table <- utils::read.csv(data)
  files <- c(r = tempfile(), program = tempfile(), python = tempfile())
  fit <- suppressMessages(suppressWarnings(fabmix(table, ignore = ignored[[name]], seed = 7)))
  write_fabmix(fit, files[["r"]])
  run(program, "fit", data, "--ignore", ignored[[name]], "--seed", 7, "--model", files[["program"]])
  by_python <- as.integer(run(python, "-c", in_python, data, ignored[[name]], files[["python"]], files[["r"]]))
  by_program <- utils::read.csv(text = run(program, "predict", files[["r"]], data))$group

  groups <- as.integer(predict(fit))
  stopifnot(identical(by_program + 1L, groups), identical(replace(by_python + 1L, by_python < 0, NA), groups))
  for (theirs in lapply(files, read_fabmix)) {
    stopifnot(
      identical(glance(theirs), glance(fit)),
      identical(unname(coef(theirs)), unname(coef(fit))),
      identical(predict(theirs, table, "posterior"), predict(fit, type = "posterior"))
    )
  }
  cat(sprintf("ok: one model of %s, with %d groups and a FIC of %.6f\n", name, fit$n_groups, fit$fic))
}
