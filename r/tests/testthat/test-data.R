test_that("every kind of table gives one fit", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("tibble")
  dense <- as.matrix(items)
  sparse <- Matrix::Matrix(dense, sparse = TRUE)
  tables <- list(
    tibble::as_tibble(items), dense, unname(dense), dense == 1, Matrix::Matrix(dense, sparse = FALSE), sparse,
    sparse > 0, methods::as(sparse, "nMatrix"), methods::as(sparse, "TsparseMatrix"),
    as.data.frame(lapply(items, factor, 0:1, c("never", "ever"))), as.data.frame(ifelse(dense == 1, "yes", "no"))
  )
  expected <- two_classes(items)
  for (table in tables) {
    found <- two_classes(table)
    expect_equal(tidy(found)$estimate, tidy(expected)$estimate)
    expect_equal(predict(found, table), predict(expected))
  }
  expect_equal(predict(expected, unname(dense)), predict(expected))
  expect_refusal(predict(expected, unname(dense)[, 1:3]), "6 columns")
  expect_equal(two_classes(3 * sparse, binarise = TRUE)$log_likelihood, expected$log_likelihood)
  expect_refusal(two_classes(3 * sparse), "binarise = TRUE")
  sparse[1, 1] <- NA
  expect_refusal(two_classes(sparse, binarise = TRUE), "NA")
})

test_that("frequencies come as a column, a vector or a contingency table", {
  counted <- as.data.frame(table(items))
  expected <- c(logLik(two_classes(items)), 300)
  for (found in list(
    two_classes(table(items)), two_classes(counted, weights = "Freq"), two_classes(counted[1:6], weights = counted$Freq)
  )) {
    expect_equal(c(logLik(found), nobs(found)), expected, tolerance = 1e-6)
  }
  expect_refusal(two_classes(items, weights = 1:3), "each of the 300 rows")
})

test_that("a factor's levels are levels, in their order", {
  data <- survey
  data$a <- factor(data$a, 1:0, c("yes", "no"))
  data$area <- factor(rep_len(c(30:44, 999), 300))
  data$land <- factor(rep_len(c("NA", "ZA", "BW"), 300), c("ZA", "NA", "BW", "unused"))
  data$sex <- factor(data$sex, c("M", "F"))
  found <- two_classes(data, columns = c("a:f", "area", "land"), covariates = "sex")
  estimates <- subset(tidy(found), group == 1)
  expect_equal(estimates$level[estimates$column == "a"], "no")
  expect_equal(estimates$level[estimates$column == "area"], levels(data$area))
  expect_equal(estimates$level[estimates$column == "land"], c("ZA", "NA", "BW"))
  expect_equal(tidy(found, "covariates")$term, c("(Intercept)", "sex=F"))
})

test_that("only an ordered factor can be ordinal", {
  set.seed(2)
  trait <- stats::rnorm(300)
  answers <- replicate(5, findInterval(trait + stats::rnorm(300, sd = 0.6), -2:2 / 1.5), simplify = FALSE)
  distributions <- function(ordered) {
    data <- list2DF(stats::setNames(lapply(answers, factor, ordered = ordered), letters[1:5]))
    unique(quietly(fabmix(data, max_components = 2, restarts = 1, replicates = 0, seed = 0))$columns$distribution)
  }
  expect_equal(distributions(TRUE), "ordinal")
  expect_equal(distributions(FALSE), "categorical")
})

test_that("NA is a missing value in every type, and an empty row has no group", {
  gappy <- items
  gappy[1, ] <- NA
  gappy[2:20, 1:4] <- NA
  typed <- transform(gappy, a = a == 1, b = factor(b), c = as.character(c), d = ifelse(is.na(d), NaN, d))
  found <- two_classes(typed)
  expect_equal(logLik(found), logLik(two_classes(gappy)))
  expect_equal(nobs(found), 299)
  expect_equal(which(is.na(predict(found))), 1)
  expect_equal(which(is.na(predict(found, type = "posterior")[, 2])), 1)
  coded <- gappy
  coded[is.na(coded)] <- 7
  expect_equal(logLik(two_classes(coded, missing = 7)), logLik(found))
  expect_equal(logLik(two_classes(coded, missing = list("a:f" = 7))), logLik(found))
})

test_that("haven's labels and missing values mean what they do in SPSS", {
  skip_if_not_installed("haven")
  data <- survey[c(1:6, 7)]
  data$a <- haven::labelled_spss(replace(data$a, 1:9, 8), c(Never = 0, Ever = 1, Refused = 8), na_values = 8)
  data$b <- haven::labelled_spss(replace(data$b, 1:9, -3), c(Low = 0, High = 1), na_range = c(-9, -1))
  data$c <- haven::labelled(replace(as.double(data$c), 1:9, haven::tagged_na("r")), c(Refused = haven::tagged_na("r")))
  data$d <- haven::labelled(c("n", "j")[data$d + 1], c(Nein = "n", Ja = "j"), label = "Ever asked")
  data$age <- haven::labelled(data$age, c(Forty = 40))
  plain <- survey[1:7]
  plain[1:9, 1:3] <- NA
  found <- two_classes(data)
  expect_equal(logLik(found), logLik(two_classes(plain)))
  expect_equal(tidy(found)$level[1:7], c("Ever", "High", "1", "Ja", "1", "1", NA))
  page <- fabmix_report(found, tempfile())
  expect_match(read_text(page), "Ever asked")
})

test_that("a column that cannot be modelled is refused only if it is used", {
  odd <- cbind(items, far = c(1, Inf), wave = 1i)
  odd$nested <- as.list(1:300)
  expect_refusal(two_classes(odd), "column `far`: row 2 is infinite")
  expect_refusal(two_classes(odd, ignore = 7:8), "column `nested`")
  found <- two_classes(odd, columns = -(7:9))
  expect_equal(predict(found, odd), predict(two_classes(items)))
  expect_refusal(tidy(found, "outcomes", describe = "far"), "infinite")
})

test_that("dates and identifiers are set aside, with a message", {
  data <- cbind(items, day = as.Date("2020-01-01") + 1:300, person = factor(paste0("p", 1:300)))
  notes <- capture_messages(found <- fabmix(data, components = 1))
  expect_equal(c(grep("`day`", notes), grep("`person`", notes)) > 0, c(TRUE, TRUE))
  expect_equal(found$columns$column, letters[1:6])
})

test_that("text in any encoding is the same text, and controls are not printed", {
  data <- items
  data$a <- c("th\u00e9", "caf\u00e9\u001b[2J")[data$a + 1]
  found <- two_classes(data)
  data$a <- iconv(data$a, "UTF-8", "latin1")
  expect_equal(expect_silent(predict(found, data)), predict(found))
  expect_false(any(grepl("\033", utils::capture.output(summary(found)))))
  Encoding(data$a) <- "UTF-8"
  expect_refusal(predict(found, data), "not valid UTF-8")
})
