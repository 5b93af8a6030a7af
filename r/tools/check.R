# Checks the installed package against its folder: lint, help, the manual's code, examples, vignette and tests.
# Run it from the top folder.

library(fabmix)
options(fabmix.threads = 2)
package <- normalizePath("r")

faults <- list(
  lintr::lint_dir(package),
  tools::undoc("fabmix"),
  tools::codoc("fabmix"),
  tools::checkDocFiles("fabmix")
)
faults <- unlist(lapply(faults, function(found) if (length(unlist(found)) > 0) utils::capture.output(print(found))))
if (length(faults) > 0) {
  stop(paste(c("", faults), collapse = "\n"))
}

pages <- lapply(c("README.md", "docs/r.md"), readLines)
invisible(file.copy("datasets", tempdir(), recursive = TRUE))
setwd(tempdir())
grDevices::pdf(NULL)
run <- function(code) {
  suppressMessages(suppressWarnings(utils::capture.output(source(exprs = code, local = new.env(), print.eval = TRUE))))
}

for (lines in pages) {
  fences <- startsWith(lines, "```")
  is_code <- !fences & c("", lines[fences])[cumsum(fences) + 1] == "```r"
  stopifnot(any(is_code))
  run(parse(text = lines[is_code]))
}
for (page in setdiff(sub("[.]Rd$", "", dir(file.path(package, "man"))), "reexports")) {
  code <- tempfile()
  tools::Rd2ex(file.path(package, "man", paste0(page, ".Rd")), code)
  if (!file.exists(code)) {
    stop("the help page ", page, " has no example")
  }
  run(parse(code))
}
knitr::opts_chunk$set(error = FALSE)
invisible(knitr::knit(file.path(package, "vignettes", "fabmix.Rmd"), quiet = TRUE, envir = new.env()))

tests <- file.path(package, "tests", "testthat")
testthat::test_dir(tests, reporter = "check", package = "fabmix", load_package = "installed", stop_on_warning = TRUE)
