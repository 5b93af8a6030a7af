test_that("cheating has poLCA's log-likelihood, shares and rates", {
  found <- fabmix(cbind(LIEEXAM, LIEPAPER, FRAUD, COPYEXAM) ~ 1, polca_data("cheating"), components = 2, method = "em")
  expect_equal(round(c(logLik(found)), 4), -440.0271)
  expect_equal(attr(logLik(found), "df"), 9)
  expect_equal(round(c(nobs(found), AIC(found), BIC(found)), 3), c(319, 898.054, 931.941))
  expect_equal(unname(coef(found)[c("2:(share)", "2:LIEEXAM=2")]), c(0.1606, 0.5769), tolerance = 2e-3)
})

test_that("a formula's covariates are fitted as poLCA fits them", {
  cheating <- polca_data("cheating")
  cheating$year <- factor(rep_len(c("b", "a", "a"), nrow(cheating)), c("b", "a"))
  for (right in c("GPA", "GPA * year", "log(GPA) + year")) {
    formula <- stats::as.formula(paste("cbind(LIEEXAM, LIEPAPER, FRAUD, COPYEXAM) ~", right))
    set.seed(1)
    theirs <- poLCA::poLCA(formula, cheating, nclass = 2, nrep = 3, verbose = FALSE, calc.se = FALSE)
    ours <- two_classes(formula, cheating)
    expect_equal(c(ours$log_likelihood, ours$n_parameters), c(theirs$llik, theirs$npar), tolerance = 1e-6)
    sign <- if (theirs$P[[1]] > 0.5) 1 else -1
    expect_equal(sort(tidy(ours, "covariates")$estimate), sort(sign * c(theirs$coeff)), tolerance = 1e-2)
  }
})

test_that("the formula and the data come in either order", {
  formula <- cbind(a, b, c, d, e, f) ~ 1
  expected <- two_classes(items)$log_likelihood
  expect_equal(two_classes(formula, survey)$log_likelihood, expected)
  expect_equal(two_classes(survey, formula)$log_likelihood, expected)
  expect_equal(two_classes(formula, data = survey)$log_likelihood, expected)
})

test_that("computed terms are made for new rows as they were for the fitted ones", {
  found <- two_classes(cbind(a, b, c, yes = d == 1) ~ poly(age, 2) + scale(pay):sex, survey)
  expect_true("yes" %in% found$columns$column)
  rows <- which(survey$sex == "M")[1:3]
  expect_equal(predict(found, survey[rows, ], "posterior"), predict(found, type = "posterior")[rows, ])
  expect_warning(predict(found, items[1:3, ]), "without covariates")
})

test_that("a formula that cannot be meant is refused", {
  expect_refusal(fabmix(~age, survey), "cbind(a, b, c) ~ 1")
  expect_refusal(fabmix(cbind(a, b) ~ 1), "needs its table")
  expect_refusal(fabmix(cbind(a, b, zz) ~ 1, survey), "zz")
  expect_refusal(fabmix(cbind(a, b, c) ~ zz, survey), "zz")
  expect_refusal(fabmix(cbind(a, b, a) ~ 1, survey), "twice")
  expect_refusal(fabmix(cbind(a, b, c) ~ a, survey), "twice")
  expect_refusal(fabmix(cbind(a, b, c) ~ age - 1, survey), "intercept")
  expect_refusal(fabmix(cbind(a, b, c) ~ age, survey, covariates = "sex"), "named them already")
})

test_that("a scaled item keeps the fitted centre and scale", {
  found <- two_classes(cbind(scale(eruptions), scale(waiting)) ~ 1, faithful)
  long <- which(faithful$eruptions > 4)[1:10]
  expect_equal(predict(found, faithful[long, ], "posterior"), predict(found, type = "posterior")[long, ])
})

test_that("a fit keeps the values of variables that are not in its data", {
  outside <- survey$age
  found <- two_classes(cbind(a, b, c, d) ~ outside, items)
  before <- predict(found, type = "posterior")
  expect_refusal(predict(found, items[1:5, ]), "each of the 5 rows")
  rm(outside)
  expect_equal(predict(found, type = "posterior"), before)
})

test_that("a dot leaves out the columns that have another use", {
  found <- two_classes(cbind(a, b, c, d) ~ ., survey, ignore = c("e:f", "sex"), describe = "pay", weights = "class")
  expect_equal(tidy(found, "covariates")$term, c("(Intercept)", "age"))
})

test_that("missing codes are missing in computed terms", {
  skip_if_not_installed("haven")
  formula <- cbind(a, b, c, d) ~ log(age)
  expected <- logLik(two_classes(formula, transform(survey, age = replace(age, 1:9, NA))))
  coded <- transform(survey, age = replace(age, 1:9, 999))
  expect_equal(logLik(two_classes(formula, coded, missing = 999)), expected)
  expect_equal(logLik(two_classes(formula, coded, missing = list("age:pay" = 999))), expected)
  coded$age <- haven::labelled_spss(coded$age, c(Refused = 999), na_values = 999)
  expect_equal(logLik(two_classes(formula, coded)), expected)
  expect_refusal(two_classes(cbind(a, b, c, d) ~ pay * age, coded), "haven::as_factor()")
})

test_that("update changes a fit, whichever of the formula and the data came first", {
  found <- fabmix(cbind(a, b, c, d) ~ 1, survey, components = 2, method = "em", restarts = 2)
  expect_equal(tidy(update(found, . ~ age), "covariates")$term, c("(Intercept)", "age"))
  expect_equal(nobs(update(found, data = survey[1:200, ])), 200)
  best <- quietly(fabmix_compare(cbind(a, b, c, d) ~ 1, survey, max_components = 1, folds = 2))$best
  expect_equal(update(best, max_components = NULL, components = 2)$n_groups, 2)
})
