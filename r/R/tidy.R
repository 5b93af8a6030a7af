#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

sheets_of_model <- c(
  "estimates", "groups", "components", "marks", "loadings", "covariates", "covariate_tests", "sample_shares",
  "differing_items", "invariance", "curves", "curve_points"
)
sheets_of_outcomes <- c("outcomes", "outcome_pairs", "adjusted", "adjusted_pairs", "outcome_regressions")
sheets_of_rows <- c("classification", "dependence", "drift", "reasons", "fills")

# broom's names for the engine's columns.
broom_names <- c(
  label = "term", standard_error = "std.error", ci_lower = "conf.low", ci_upper = "conf.high", p_value = "p.value",
  degrees_of_freedom = "df", weight = "share", weight_standard_error = "std.error",
  weight_confidence_interval_lower = "conf.low", weight_confidence_interval_upper = "conf.high"
)

#' A fit's results as data frames
#'
#' These are broom's methods. `tidy()` gives one of the tables below, `glance()` one row of criteria, and `augment()`
#' the data with each row's group.
#'
#' | `what` | A row for each |
#' | --- | --- |
#' | `"estimates"` | Rate or mean in each group. `lower` and `upper` are the Beta posterior's |
#' | `"groups"`, `"components"` | Group with its share and stability, or component with its leave-one-out loss |
#' | `"marks"` | Column that tells a group from the rest |
#' | `"loadings"` | Column that moves with a latent factor |
#' | `"covariates"`, `"covariate_tests"` | Log-odds with its odds ratio, or covariate with its Wald test |
#' | `"outcomes"`, `"outcome_pairs"` | Share or mean of an outside variable in each group, or difference of two |
#' | `"adjusted"`, `"adjusted_pairs"` | The same, adjusted for the covariates |
#' | `"outcome_regressions"` | Coefficient of an outcome's regression within a group |
#' | `"classification"` | Assigned group, with its rows' mean probabilities |
#' | `"dependence"` | Pair of columns, of those that go together most inside components |
#' | `"sample_shares"`, `"differing_items"`, `"invariance"` | Share, item or test in a comparison of known samples |
#' | `"curves"`, `"curve_points"` | Coefficient of a group's trajectory, or its value at a wave |
#' | `"reasons"` | Cell that puts a row in its group or makes it odd, up to three of each kind to a row |
#' | `"fills"` | Missing value, with the value that the model would impute |
#' | `"drift"` | Column in which `data` no longer looks like the fitted rows |
#'
#' @param x A fit of [fabmix()].
#' @param what Which table. One that does not apply to the fit has no rows.
#' @param by Whether `"estimates"` and `"outcomes"` are by `"group"` or by `"component"`.
#' @param data Another table than the fitted one.
#' @param newdata The same, under the name that broom also has for it.
#' @param describe Other outside variables than those that were given to [fabmix()].
#' @param conf.int,conf.level Whether to keep the intervals, and their level, which must be 0.95.
#' @param exponentiate Whether the estimates and intervals of `"covariates"` are odds ratios, and not log-odds.
#' @param ... Unused.
#' @return A data frame. In `augment()`'s, `.class` is each row's group, `.probability` is the chance of that, and
#'   `.unusual` is the share of the fitted rows that are more typical.
#' @examples
#' fit <- fabmix(iris, describe = "Species", seed = 0)
#' tidy(fit, "groups")
#' tidy(fit, "outcomes")
#' glance(fit)
#' head(augment(fit))
#' @export
tidy.fabmix <- function(x, what = "estimates", by = c("group", "component"), data = NULL, describe = NULL,
                        conf.int = TRUE, conf.level = 0.95, # nolint: object_name_linter. These are broom's.
                        exponentiate = FALSE, ...) {
  refuse_others(...)
  what <- match.arg(what, c(sheets_of_model, sheets_of_outcomes, sheets_of_rows))
  by <- match.arg(by)
  check_level(conf.level, "conf.level")
  if (!is.null(describe)) {
    x$setup$roles$describe <- as_names(describe, "describe", colnames(data %||% x$setup$table))
  }
  sheet <- if (what %in% sheets_of_model) {
    engine("sheet", model = x$model, what = what, by = by)
  } else {
    ask("sheet", x, data, what = what, by = by, most = 3L, needs_roles = !what %in% c("drift", "reasons", "fills"))
  }
  table <- as_tidy(sheet, x, what)
  if (as_flag(exponentiate, "exponentiate")) {
    if (what != "covariates") {
      refuse("exponentiate: only the table \"covariates\" has log-odds")
    }
    logs <- intersect(c("estimate", "conf.low", "conf.high"), names(table))
    table[logs] <- lapply(table[logs], exp)
  }
  if (as_flag(conf.int, "conf.int")) table else table[setdiff(names(table), c("conf.low", "conf.high"))]
}

as_tidy <- function(sheet, fit, what) {
  if (is.null(sheet)) {
    return(data.frame())
  }
  renames <- c(broom_names, if (what %in% sheets_of_outcomes) c(value = "estimate"))
  known <- names(sheet) %in% names(renames)
  names(sheet)[known] <- renames[names(sheet)[known]]
  # The components' table has their groups' indices, where all others have numbers or names.
  keys <- if (what == "components") seq_len(fit$n_groups) - 1 else fit$group_names
  for (name in intersect(c("group", "against_group", "assigned_group", "runner_up"), names(sheet))) {
    sheet[[name]] <- factor(sheet[[name]], keys, fit$group_names)
  }
  if (what == "components") {
    sheet$component <- seq_len(fit$n_components)
  } else if (what == "covariates") {
    terms <- ifelse(is.na(sheet$level), sheet$column, paste0(sheet$column, "=", sheet$level))
    sheet$term <- ifelse(is.na(terms), "(Intercept)", terms)
  } else if (what %in% c("reasons", "fills")) {
    sheet$row <- sheet$row + 1L
  }
  first <- if (what == "estimates") c("estimate", "std.error", "conf.low", "conf.high")
  list2DF(sheet[union(intersect(c("component", "group", "term", first), names(sheet)), names(sheet))])
}

#' @rdname tidy.fabmix
#' @export
glance.fabmix <- function(x, ...) {
  data.frame(
    n_groups = x$n_groups, n_components = x$n_components, kind = x$kind, logLik = x$log_likelihood,
    df = x$n_parameters, FIC = x$fic, AIC = x$aic, BIC = x$bic, entropy = x$entropy, loocv = x$loocv,
    g.squared = x$g_squared, df.residual = x$degrees_of_freedom, nobs = x$total_weight, converged = x$converged
  )
}

#' @rdname tidy.fabmix
#' @export
augment.fabmix <- function(x, data = NULL, newdata = NULL, ...) {
  refuse_others(...)
  data <- newdata %||% data
  rows <- assign_rows(x, data, c("class", "certainty", "unusual"))
  table <- if (is.null(data)) x$setup$table else as_table(data)
  if (is_sparse(table)) {
    table <- data.frame(.row = rownames(table) %||% seq_len(nrow(table)))
  }
  table$.class <- factor(rows$class, seq_len(x$n_groups), x$group_names)
  table$.probability <- rows$certainty
  table$.unusual <- rows$unusual
  table
}
