#' Find the groups in a table
#'
#' Fits a mixture model, as in latent class analysis or latent profile analysis, to binary, categorical, count and
#' Gaussian columns with missing values. By default one run chooses the number of components and their distributions by
#' the factorised information criterion (FIC), and then joins into one group those that could be one population.
#'
#' Each argument is the flag of that name of the program `fabmix`, and `NULL` leaves it at its default. Lists of columns
#' take names, ranges such as `"q1:q9"`, or positions.
#'
#' @section How columns are read:
#' | Column | Read as |
#' | --- | --- |
#' | Factor | Its levels, in their order. The first is a covariate's reference; of two, rates are of the second |
#' | Ordered factor | The same, and FIC may model it as ordinal |
#' | Logical | Binary, with rates of `TRUE` |
#' | Numbers | Binary with two values, levels with up to 12 whole numbers, and otherwise a measurement or a count |
#' | Text | As in a CSV file, where an empty cell and the word `NA` are missing |
#' | haven's labelled | Codes become their labels, and user-defined missing values are missing |
#'
#' `NA`, `NaN` and blank text are missing values, and their rows are kept. Spaces around a level do not count.
#' A row with no value at all has no group. Identifiers,
#' dates and constant columns are set aside, with a note. A contingency table is fitted with its counts as `weights`.
#'
#' @section Conditions:
#' Notes have the class `fabmix_note`. One that only says how the table was read is a message, and one that could change
#' the answer is a warning. Errors have the class `fabmix_error`. An interrupt stops a fit.
#'
#' @param data A data frame, tibble, matrix, contingency table, or sparse `Matrix` of 0 and 1.
#' @param formula poLCA's formula, `cbind(a, b, c) ~ x`, which may also come before `data`. The right side is `1`, or
#'   covariates as in [lm()]: a number gets a slope. As in poLCA they are fitted jointly, unless `one_step = FALSE`.
#' @param ... Nothing: the arguments after it must be named in full.
#' @param groups Give exactly this many groups, in place of those that the table holds.
#' @param components Fit exactly this many components, like poLCA's `nclass`. Each is a group, unless `groups` is given.
#' @param method `"fab"`, the default; `"em"` for maximum likelihood; or `"paper"` for FAB as it was published.
#' @param columns,ignore The columns to fit, or to leave out.
#' @param id Identifiers, which are left out of the fit and name rows in the report.
#' @param describe Distal outcomes and other outside variables, which are compared between the groups with the BCH
#'   correction.
#' @param covariates Predictors of membership. Their types are guessed like any column's, so a few whole numbers are
#'   levels unless `type` says otherwise.
#' @param one_step Whether the covariates are fitted jointly with the groups, and not after them.
#' @param truth Known labels, against which [summary()] scores the groups.
#' @param by Known samples to compare, such as countries. This and the four below take a column's name, or a vector with
#'   a value for each row, as `truth` does.
#' @param weights Frequencies: a row of weight w counts as w rows.
#' @param sampling_weights,cluster,strata A survey's weights, primary sampling units and strata.
#' @param times The columns that are one measure over time, or their times by name, as in `c(y0 = 0, y1 = 2)`.
#' @param degree,growth The degree of every curve over time, and `"classes"` or `"mixed"` for a random intercept and
#'   slope. By default FIC chooses.
#' @param type A type for every column, or types by name, as in `c(visits = "count")`: `"binary"`, `"categorical"`,
#'   `"ordinal"`, `"count"`, `"negative-binomial"`, `"zero-inflated"`, `"gaussian"`, `"student-t"`, `"log-normal"` or
#'   `"log-t"`.
#' @param order The levels of some columns from low to high, as in `list(size = c("small", "large"))`.
#' @param missing Codes that mean a missing value, in every column or as in `list(income = c(98, 99))`.
#' @param keep_codes Whether numbers that look like missing codes, such as 999 among ages, are values.
#' @param gaps_as_level Whether a missing value in a binary or categorical column is a level of its own.
#' @param binarise Whether any number but 0 is a 1.
#' @param split Columns whose cells list ticked options, each of which becomes a binary column.
#' @param where The rows to use: a logical vector, or conditions such as `"sex=F"` or `"age>=18"`, which compare
#'   numbers and not a factor's order. In a survey those rows are a subpopulation.
#' @param names A name for each group, largest first.
#' @param reference The group that covariates are compared with, by its number or its name. The default is group 1.
#' @param from An earlier fit to go on from. Its groups keep their numbers and names.
#' @param max_components The most components to try.
#' @param min_share Join any group with less than this share of the rows to its nearest.
#' @param replicates The refits to halves of the rows that measure stability, by default 6. At 0 nothing is joined.
#' @param distributions `"auto"` chooses a latent factor, ordinal, count and amount distributions, heavy tails and
#'   outliers by FIC. `"plain"` has none.
#' @param covariance `"auto"`, `"full"`, `"diag"`, `"spherical"`, `"tied"` or `"tied-diag"`.
#' @param structure `"auto"` lets each component choose which columns are its own, and `"full"` gives it all.
#' @param guard Whether small components are checked against their exact evidence, as they are by default.
#' @param prior,prior_loss,inverse_temperature The Beta prior behind the leave-one-out losses, as `c(1, 1)` or `"fit"`;
#'   the loss that a fitted prior minimises; and the power of the likelihood. They do not change the fit.
#' @param seed By default it is drawn from R's generator, so [set.seed()] fixes the fit. With the same seed, the program
#'   and Python give the same model. Their default is 0.
#' @param restarts The number of starts. By default they end once three agree.
#' @param max_iter,tol The most iterations of one run, and the gain in nats per row at which it stops.
#' @param threads The number of threads: by default the option `fabmix.threads`, or else all cores. The model does not
#'   depend on it.
#' @param verbose Whether to say in messages what was tried, and why the winner won.
#'
#' @return A list of class `fabmix`, which [saveRDS()] keeps whole. Like a fit of [lm()] it holds the data, and
#'   [write_fabmix()] saves it without them. Groups and components are numbered from 1, largest first.
#'
#'   | Element | What it is |
#'   | --- | --- |
#'   | `n_groups`, `group_names`, `shares` | The groups |
#'   | `n_components`, `kind` | The components that they are made of, and the kind of answer that they are |
#'   | `log_likelihood`, `n_parameters`, `total_weight` | The terms of the criteria |
#'   | `fic`, `bic`, `aic` | Higher FIC is better, and `-2 * fic` is on BIC's scale |
#'   | `entropy`, `loocv` | The relative entropy, and the binary columns' leave-one-out loss |
#'   | `g_squared`, `degrees_of_freedom` | The misfit to the table's cells |
#'   | `columns` | Each fitted column's type and distribution |
#'   | `notes`, `converged`, `seed`, `call` | How the fit went |
#'   | `changes` | After `from`, how the groups have moved |
#'
#' @seealso [summary.fabmix()], [plot.fabmix()], [predict.fabmix()], [tidy.fabmix()], [fabmix_compare()],
#'   [fabmix_report()], and `vignette("fabmix")`.
#' @examples
#' set.seed(1)
#' fit <- fabmix(iris, truth = "Species")
#' fit
#' table(predict(fit), iris$Species)
#'
#' @examplesIf requireNamespace("poLCA", quietly = TRUE)
#' # Two latent classes by maximum likelihood, with poLCA's formula.
#' data(cheating, package = "poLCA")
#' fabmix(cbind(LIEEXAM, LIEPAPER, FRAUD, COPYEXAM) ~ GPA, cheating, components = 2, method = "em")
#' @export
fabmix <- function(data, formula = NULL, ..., groups = NULL, components = NULL, method = NULL,
                   columns = NULL, ignore = NULL, id = NULL, describe = NULL, covariates = NULL, one_step = NULL,
                   truth = NULL, by = NULL, weights = NULL, sampling_weights = NULL, cluster = NULL, strata = NULL,
                   times = NULL, degree = NULL, growth = NULL, type = NULL, order = NULL, missing = NULL,
                   keep_codes = FALSE, gaps_as_level = FALSE, binarise = FALSE, split = NULL, where = NULL,
                   names = NULL, reference = NULL, from = NULL, max_components = NULL, min_share = NULL,
                   replicates = NULL, distributions = NULL, covariance = NULL, structure = NULL, guard = NULL,
                   prior = NULL, prior_loss = NULL, inverse_temperature = NULL, seed = NULL, restarts = NULL,
                   max_iter = NULL, tol = NULL, threads = NULL, verbose = FALSE) {
  check_argument_names(list(...), fit_arguments())
  arguments <- mget(fit_arguments())
  setup <- new_setup(data, formula, arguments)
  setup$keeps_roles <- !is.null(from)
  earlier <- if (!is.null(from)) check_fit(from, "from")$setup$vectors
  for (name in setdiff(earlier, c("truth", "where", names(Filter(Negate(is.null), arguments))))) {
    refuse(name, ": the earlier fit had it as a vector, so give it for these rows too")
  }
  fit <- new_fit(learn("fit", setup, arguments, model = from$model), setup, fit_call(match.call(), data))
  signal_notes(fit$notes)
  fit
}

fit_arguments <- function() {
  setdiff(names(formals(fabmix)), c("data", "formula", "..."))
}

# A call of `fabmix()` that has the table as `data`, whichever came first, so that `update()` can change it.
fit_call <- function(call, data) {
  if (inherits(data, "formula")) {
    names(call)[match(c("data", "formula"), names(call))] <- c("formula", "data")
  }
  call[[1]] <- quote(fabmix::fabmix)
  call[!names(call) %in% comparison_options]
}

learn <- function(command, setup, arguments, ...) {
  settings <- list(
    options = setup$options,
    threads = arguments[["threads"]],
    verbose = as_flag(arguments[["verbose"]] %||% FALSE, "verbose"),
    names = if (!is.null(arguments[["names"]])) as_text(arguments[["names"]]),
    reference = as_reference(arguments[["reference"]])
  )
  do.call(engine, c(command, table_request(setup), settings, list(...)))
}

as_reference <- function(group) {
  if (length(group) > 1) {
    refuse("reference: give one group")
  }
  if (!is.null(group)) as_text(group)
}

new_fit <- function(fitted, setup, call) {
  fitted$columns <- list2DF(fitted$columns)
  fitted$notes <- list2DF(fitted$notes)
  names(fitted$shares) <- fitted$group_names
  if (!is.null(fitted$changes)) {
    fitted$changes[c("groups", "shifts")] <- lapply(fitted$changes[c("groups", "shifts")], list2DF)
  }
  setup$fitted <- fitted$columns$column
  structure(c(fitted, list(call = call, setup = setup)), class = "fabmix")
}

check_fit <- function(fit, name = "fit") {
  if (!inherits(fit, "fabmix")) {
    refuse(name, ": give a fit of fabmix(), or one that read_fabmix() has read")
  }
  fit
}

# Asks the engine about a fit and a table: its own, or `data`.
ask <- function(command, fit, data, ..., needs_roles = TRUE) {
  vectors <- check_fit(fit)$setup$vectors
  if (!is.null(data) && needs_roles && length(vectors) > 0) {
    refuse("data: the fit had `", vectors[[1]], "` as a vector, which another table lacks; fit it by a column's name")
  }
  do.call(engine, c(list(command, model = fit$model), table_request(fit$setup, data), list(...)))
}

#' Cut or name a fit's groups
#'
#' Joins the same components into another number of groups, names the groups, or changes the group that covariates are
#' compared with. Nothing is refitted.
#'
#' @param fit A fit of [fabmix()].
#' @param groups A number of groups, up to `fit$n_components`.
#' @inheritParams fabmix
#' @return The fit, with those changes.
#' @examples
#' fit <- fabmix(faithful, components = 2)
#' fabmix_regroup(fit, names = c("long", "short"))
#' @export
fabmix_regroup <- function(fit, groups = NULL, names = NULL, reference = NULL) {
  fitted <- engine(
    "regroup",
    model = check_fit(fit)$model, groups = as_count(groups, "groups"),
    names = if (!is.null(names)) as_text(names), reference = as_reference(reference)
  )
  new_fit(fitted, fit$setup, fit$call)
}
