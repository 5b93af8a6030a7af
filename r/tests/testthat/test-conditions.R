test_that("set.seed fixes the fit, and threads do not change it", {
  seeded <- function(seed, threads) {
    set.seed(seed)
    fabmix(items, max_components = 3, threads = threads)
  }
  expect_identical(seeded(1, 1)$model, seeded(1, 2)$model)
  expect_false(seeded(1, 2)$seed == seeded(2, 2)$seed)
  expect_identical(fabmix(items, max_components = 3, seed = seeded(1, 2)$seed)$model, seeded(1, 2)$model)
})

test_that("notes are conditions in R's words", {
  note <- expect_warning(fabmix(items, max_components = 2, replicates = 0), "raise max_components$")
  expect_s3_class(note, "fabmix_note")
  expect_equal(note$kind, "ReachedLimit")
  expect_warning(fabmix(survey[c(1:6, 10)], components = 1), "truth = \"class\"")
  lines <- capture_messages(fabmix(items, max_components = 3, verbose = TRUE))
  expect_gt(length(lines), 0)
})

test_that("bad arguments are errors that name them", {
  expect_refusal(fabmix(items, nclass = 2), "use `components`")
  expect_refusal(fabmix(items, componets = 2), "use `components`")
  expect_refusal(fabmix(items, 2), "formula")
  expect_refusal(fabmix(items, NULL, 2), "by name")
  for (bad in list(-1, 0, 2.5, NA, NaN, Inf, 1e30, 1:2, "two", TRUE, list(), sum)) {
    expect_refusal(fabmix(items, components = bad), "components: ")
  }
  expect_refusal(fabmix(items, method = "ml"), "method: `ml`")
  expect_refusal(fabmix(items, guard = "no"), "guard: give TRUE or FALSE")
  expect_refusal(fabmix(items, covariates = survey$class), "each once")
  expect_refusal(tidy(fit, "outcomes", newdata = survey), "no argument `newdata`")
  expect_refusal(fabmix(items, ignore = 9), "from 1 to 6")
  expect_refusal(fabmix(items, type = c(a = "real")), "type: ")
  expect_refusal(fabmix(items, threads = 0), "threads: ")
  expect_refusal(fabmix(items, from = items), "from: ")
  expect_refusal(fabmix_compare(items, components = 2), "max_components")
  expect_refusal(predict(fit, data = survey), "no argument `data`")
  expect_refusal(confint(fit, level = 0.9), "95%")
  expect_refusal(simulate(fit, rows = 1e9), "cells")
})

test_that("bad tables and models are errors", {
  for (bad in list(NULL, 1:3, list(a = 1), items[0, ], items[, 0], items[1, ], cbind(items, a = 1), items * NA)) {
    expect_error(fabmix(bad), class = "fabmix_error")
  }
  expect_refusal(predict(fit, iris), "`a`")
  damaged <- fit
  for (text in list(substr(fit$model, 1, 200), NULL, 3, sub("\"weights\":\\[", "\"weights\":[9,", fit$model))) {
    damaged["model"] <- list(text)
    expect_refusal(predict(damaged), "not a usable model file")
  }
})

test_that("an interrupt stops a fit, and the next one works", {
  skip_on_os("windows")
  # Left alone, this fit would run for days.
  endless <- function() fabmix(faithful, restarts = 1000, tol = 0, max_iter = 1e6)
  system(sprintf("(sleep 1; kill -INT %d)", Sys.getpid()), wait = FALSE)
  expect_equal(tryCatch(endless(), interrupt = function(signal) "stopped"), "stopped")
  expect_equal(two_classes(items)$n_groups, 2)
})
