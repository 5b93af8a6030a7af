test_that("known samples get shares of their own, and notes count groups from 1", {
  data <- cbind(items, site = ifelse(survey$class == 1 & seq_len(300) %% 2 == 0 & rowSums(items) < 2, "x", "y"))
  found <- two_classes(data, by = "site")
  expect_match(found$notes$text, "Group 2 has no rows where `site` is `x`", all = FALSE)
  expect_match(found$model, "Group 1 has no rows")
  expect_equal(read_fabmix(write_fabmix(found, tempfile()))$notes$text, found$notes$text)
  expect_equal(nrow(tidy(found, "invariance")), 3)
  expect_output(print(summary(found)), "Shares by site")
})

test_that("waves at given times make curves", {
  set.seed(3)
  slope <- rep(c(0, 2), c(60, 40))
  times <- c(w1 = 0, w2 = 1, w3 = 4, w4 = 5)
  found <- two_classes(outer(slope, times) + stats::rnorm(400), times = times, degree = 1, growth = "classes")
  expect_equal(tidy(found, "curves")$estimate, c(0, 0, 0, 2), tolerance = 0.2)
  by_age <- outer(slope, c(y10 = 0, y11 = 1, y14 = 4, y15 = 5)) + stats::rnorm(400)
  advice <- two_classes(by_age, times = 1:4, degree = 1, growth = "classes")$notes$text
  expect_match(advice, 'times = c("y10" = 10, "y11" = 11, "y14" = 14, "y15" = 15)', fixed = TRUE, all = FALSE)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_equal(plot(found)$at, rep(unname(times), 2))
})

test_that("a survey's weights count as their effective size", {
  weights <- rep(c(100, 300), 150)
  found <- two_classes(items, sampling_weights = weights, cluster = rep(1:30, 10))
  expect_equal(nobs(found), sum(weights)^2 / sum(weights^2), tolerance = 1e-6)
  expect_equal(BIC(found), found$bic)
  expect_output(print(summary(found)), "clusters: \\(cluster\\) \\(30\\)")
})

test_that("conditions choose rows, and each has one note", {
  found <- two_classes(survey, columns = 1:6, where = c("sex=F", "age>=30"))
  expect_equal(logLik(found), logLik(two_classes(items[survey$sex == "F" & survey$age >= 30, ])), tolerance = 1e-6)
  expect_equal(sum(found$notes$kind == "Selection"), 2)
  expect_false(anyNA(predict(found, survey)))
  expect_length(predict(found), 300)
})

test_that("a refit keeps the groups' names, and says what changed", {
  old <- two_classes(items[1:150, ], names = c("few", "many"))
  new <- quietly(fabmix(items[151:300, ], from = old))
  expect_equal(levels(predict(new)), c("few", "many"))
  expect_equal(new$changes$groups$weight_before, unname(old$shares))
  expect_output(print(summary(new)), "Since the old model")
})

test_that("a logical vector chooses rows, and NA is not chosen", {
  chosen <- replace(survey$age > 35, 1:20, NA)
  found <- two_classes(items, where = chosen)
  expect_equal(logLik(found), logLik(two_classes(items[which(chosen), ])), tolerance = 1e-6)
  expect_length(predict(found, items[1:5, ]), 5)
})

test_that("weights that were a vector are not dropped in silence", {
  old <- two_classes(items, weights = rep(1:2, 150))
  expect_refusal(fabmix(items, from = old), "weights: the earlier fit")
  expect_equal(nobs(quietly(fabmix(items, from = old, weights = rep(2, 300)))), 600)
  expect_refusal(summary(old, data = items), "as a vector")
})
