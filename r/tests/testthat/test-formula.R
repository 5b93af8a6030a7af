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
