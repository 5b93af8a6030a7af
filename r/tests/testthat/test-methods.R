test_that("predictions are a factor from 1, with the probabilities behind it", {
  groups <- predict(fit, survey)
  expect_equal(levels(groups), c("1", "2"))
  expect_gt(mean(groups == survey$class), 0.97)
  posterior <- predict(fit, survey[10:1], "posterior")
  expect_equal(max.col(posterior), as.integer(groups))
  expect_equal(rowSums(posterior), rep(1, 300))
  expect_equal(rowSums(predict(fit, type = "bch")), rep(1, 300))
  expect_equal(sum(predict(two_classes(items), type = "log_likelihood")), two_classes(items)$log_likelihood)
  expect_length(predict(fit, survey[0, ]), 0)
  augmented <- augment(fit)
  expect_equal(augmented[names(survey)], survey)
  expect_equal(augmented$.class, groups)
  expect_equal(augmented$.probability, apply(posterior, 1, max))
})

test_that("the criteria are R's", {
  expect_equal(c(AIC(fit), BIC(fit)), c(fit$aic, fit$bic))
  expected <- data.frame(n_groups = 2, df = 13, BIC = BIC(fit), nobs = 300)
  expect_equal(glance(fit)[names(expected)], expected)
})

test_that("the intervals of clear classes are those of known ones", {
  wilson <- function(answers) stats::prop.test(sum(answers), length(answers), correct = FALSE)$conf.int
  known <- rbind(
    wilson(survey$a[survey$class == 1]), wilson(survey$b[survey$class == 2]),
    stats::confint.default(stats::glm(class == 2 ~ age, stats::binomial, survey))["age", ]
  )
  expect_lt(max(abs(confint(fit, c("1:a", "2:b", "2~age")) - known)), 0.01)
  odds <- tidy(fit, "covariates", exponentiate = TRUE)
  expect_equal(c(odds$estimate, odds$conf.low), c(odds$odds_ratio, odds$odds_ratio_lower))
  expect_equal(rownames(confint(fit)), names(coef(fit)))
  expect_equal(tidy(fit, "outcomes")$estimate, c(3, 6), tolerance = 0.05)
})

test_that("every table numbers its groups from 1, or names them", {
  named <- fabmix_regroup(fit, names = c("2", "1"))
  for (what in c(fabmix:::sheets_of_model, fabmix:::sheets_of_outcomes, fabmix:::sheets_of_rows)) {
    table <- tidy(fit, what)
    expect_s3_class(table, "data.frame")
    expect_false(anyNA(table[["group"]]))
    expect_equal(as.integer(tidy(named, what)[["group"]]), as.integer(table[["group"]]))
  }
  expect_equal(tidy(fit, "groups")$components, list(1L, 2L))
  expect_equal(tidy(fit, "classification")$assigned_group, factor(1:2))
  expect_equal(range(tidy(fit, "reasons")$row), c(1, 300))
  expect_equal(tidy(two_classes(replace(items, cbind(5, 2), NA)), "fills")[1:2], data.frame(row = 5L, column = "b"))
  expect_equal(coef(fabmix_regroup(fit, reference = 2))[["1~age"]], -coef(fit)[["2~age"]])
  expect_refusal(fabmix_regroup(fit, reference = 0), "from 1 to 2")
  expect_equal(fabmix_regroup(fit, groups = 1)$shares, c("1" = 1))
})

test_that("broom finds the methods", {
  skip_if_not_installed("broom")
  expect_equal(nrow(broom::tidy(fit, conf.int = TRUE)), 12)
})

test_that("the printed fit is in R's numbers and within the console", {
  text <- utils::capture.output(print(fit), summary(fit))
  expect_match(text, "odds ratios against group 1", all = FALSE)
  expect_match(text, "pay, mean", all = FALSE)
  expect_false(any(grepl("group 0|--[a-z]", text)))
  expect_lte(max(nchar(utils::capture.output(print(fit)), "width")), 80)
})

test_that("drawn tables have the data's coding and the model's rates", {
  typed <- transform(items, a = a == 1, b = factor(b, 1:0, c("on", "off")), c = c("n", "y")[c + 1])
  found <- two_classes(typed)
  set.seed(5)
  state <- .Random.seed
  tables <- simulate(found, 2, seed = 1, rows = 4000)
  expect_identical(.Random.seed, state)
  expect_identical(tables, simulate(found, 2, seed = 1, rows = 4000))
  expect_false(identical(tables[[1]], tables[[2]]))
  expect_equal(tables[[1]][0, ], typed[0, ], ignore_attr = "group")
  expect_equal(mean(tables[[1]]$a[attr(tables[[1]], "group") == 2]), coef(found)[["2:a"]], tolerance = 0.05)
  expect_equal(nrow(simulate(found)[[1]]), 300)
})

test_that("plots draw the estimates, and leave the device as it was", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  margins <- graphics::par("mai")
  expect_equal(plot(fit, main = "Profiles")$estimate, tidy(fit)$estimate)
  expect_equal(nrow(plot(fit, most = 2)), 4)
  expect_equal(graphics::par("mai"), margins)
  expect_refusal(plot(fit, "means"), "no means")
  geyser <- two_classes(faithful)
  means <- plot(geyser)
  expected <- (tidy(geyser)$estimate - colMeans(faithful)) / vapply(faithful, stats::sd, 0)
  expect_equal(means$estimate, unname(expected), tolerance = 0.01)
})

test_that("a comparison has every count, and the fit that fabmix() gives", {
  counts <- quietly(fabmix_compare(items, max_components = 3, folds = 2, seed = 0))
  expect_equal(counts$chosen[c("fic", "bic")], c(fic = 2, bic = 2))
  expect_equal(tidy(counts)$bic[[2]], BIC(two_classes(items)), tolerance = 1e-6)
  expect_equal(predict(counts$best), predict(fabmix(items, max_components = 3, seed = 0)))
  expect_output(print(counts), "#1 \\(300\\) into #1")
})
