options(fabmix.threads = 2)

quietly <- function(code) {
  withCallingHandlers(code, fabmix_note = function(note) {
    tryInvokeRestart(if (inherits(note, "warning")) "muffleWarning" else "muffleMessage")
  })
}

# Two clear classes of 70% and 30% in six items, a covariate that predicts them, and an outcome that they predict.
survey <- local({
  set.seed(11)
  age <- round(stats::rnorm(300, 40, 10))
  class <- 1 + (stats::runif(300) < stats::plogis(-1 + 0.08 * (age - 40)))
  items <- matrix(as.integer(stats::runif(300 * 6) < c(0.1, 0.85)[class]), 300, dimnames = list(NULL, letters[1:6]))
  data.frame(items, age, sex = sample(c("F", "M"), 300, TRUE), pay = stats::rnorm(300, 3 * class), class)
})
items <- survey[1:6]

two_classes <- function(data, ...) {
  quietly(fabmix(data, ..., components = 2, method = "em", restarts = 3, seed = 0))
}
fit <- two_classes(survey, columns = "a:f", covariates = "age", describe = "pay")

polca_data <- function(name) {
  testthat::skip_if_not_installed("poLCA")
  get(utils::data(list = name, package = "poLCA", envir = environment()))
}

expect_refusal <- function(code, words) {
  testthat::expect_error(code, words, fixed = TRUE, class = "fabmix_error")
}

read_text <- function(file) {
  paste(readLines(file, warn = FALSE, encoding = "UTF-8"), collapse = "\n")
}
