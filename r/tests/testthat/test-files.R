test_that("a fit survives saveRDS", {
  file <- tempfile()
  saveRDS(fit, file)
  expect_equal(readRDS(file), fit)
  expect_equal(predict(readRDS(file), survey, "posterior"), predict(fit, type = "posterior"))
})

test_that("a fit that version 0.1.0 saved still works", {
  saved <- readRDS(test_path("saved", "fit-0.1.0.rds"))
  expect_equal(predict(saved$fit, type = "posterior"), saved$posterior)
  expect_equal(predict(saved$fit, saved$fit$setup$table, "posterior"), saved$posterior)
  expect_equal(tidy(saved$fit, "outcomes"), saved$outcomes)
  expect_output(print(summary(saved$fit)), "log\\(age\\)")
})

test_that("a model's file holds the fit without its rows", {
  loaded <- read_fabmix(write_fabmix(fit, tempfile()))
  expect_equal(coef(loaded), coef(fit))
  expect_equal(predict(loaded, survey), predict(fit))
  expect_equal(tidy(loaded, "outcomes", data = survey), tidy(fit, "outcomes"))
  expect_output(print(summary(loaded)), "log-likelihood")
  expect_equal(dim(simulate(loaded)[[1]]), c(300, 6))
  expect_refusal(predict(loaded), "pass a table")
  expect_error(read_fabmix(tempfile()), class = "fabmix_error")
  expect_error(write_fabmix(fit, file.path(tempfile(), "none", "m.json")), class = "fabmix_error")
})

test_that("the report counts groups from 1, and shows a call without the data in it", {
  called <- quietly(do.call(fabmix, list(cbind(items, who = paste0("secret", 1:300)), max_components = 3)))
  page <- read_text(fabmix_report(called, tempfile(), compare = TRUE))
  badges <- regmatches(page, gregexpr("badge g[0-9]+\">[0-9]+", page))[[1]]
  expect_setequal(badges, c("badge g0\">1", "badge g1\">2"))
  expect_match(page, paste0("fabmix::fabmix(data = ..., max_components = 3, seed = ", called$seed, ")"), fixed = TRUE)
  expect_false(grepl(" --[a-z]+[ <]", page))
  joined <- fabmix_regroup(quietly(fabmix(items, components = 3, method = "em", restarts = 2, seed = 0)), groups = 2)
  page <- read_text(fabmix_report(joined, tempfile()))
  leaves <- regmatches(page, gregexpr("[0-9]+</b> #[0-9]+", page))[[1]]
  expect_setequal(leaves, with(tidy(joined, "components"), paste0(group, "</b> #", component)))
})

test_that("the paper's tables count groups from 1", {
  folder <- tempfile()
  files <- fabmix_paper(two_classes(survey, columns = 1:6, covariates = "age", describe = "pay"), folder)
  expect_true(all(c("tables.docx", "tables.tex", "methods.txt", "enumeration.csv") %in% basename(files)))
  covariates <- utils::read.csv(file.path(folder, "covariates.csv"))
  expect_equal(c(covariates$group[[2]], covariates$against_group[[2]]), c(2, 1))
  expect_equal(covariates$log_odds[[2]], coef(fit)[["2~age"]], tolerance = 1e-3)
  texts <- unlist(lapply(grep("docx$", files, value = TRUE, invert = TRUE), read_text))
  expect_false(any(grepl("[Gg]roup[ _]0", texts)))
  stale <- capture_warnings(fabmix_paper(two_classes(items), folder))
  expect_match(stale, "covariates.csv was there before", all = FALSE)
})
