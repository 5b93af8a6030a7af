#' Assign rows to groups
#'
#' Columns are found by name, in any order, and others are ignored. A matrix without names goes by position. A level
#' that the model has not seen counts as missing, with a warning. So does `newdata` that has drifted from the fitted
#' rows get a warning. A row with no value in any fitted column gets `NA`.
#'
#' @param object A fit of [fabmix()].
#' @param newdata A table of any kind that [fabmix()] takes. By default it is the fitted one.
#' @param type What to give for each row:
#'   * `"class"`: its most probable group.
#'   * `"posterior"`: its probability of each group.
#'   * `"log_likelihood"`: its log-likelihood.
#'   * `"unusual"`: the share of the fitted rows that are more typical.
#'   * `"outlier"`: its probability of belonging to no component.
#'   * `"trait"`: its score on the latent factor, or `NA` if the model has none.
#'   * `"bch"`: its BCH weight in each group, for a further model.
#' @param by Whether `"class"` and `"posterior"` are of each `"group"` or each `"component"`.
#' @param ... Unused.
#' @return A factor for `"class"`, a matrix for `"posterior"` and `"bch"`, and otherwise numbers.
#' @examples
#' fit <- fabmix(faithful, components = 2, names = c("long", "short"))
#' new <- data.frame(eruptions = c(4.5, 2, NA), waiting = c(80, 55, 67))
#' predict(fit, new)
#' predict(fit, new, type = "posterior")
#' @importFrom stats predict
#' @export
predict.fabmix <- function(object, newdata = NULL,
                           type = c("class", "posterior", "log_likelihood", "unusual", "outlier", "trait", "bch"),
                           by = c("group", "component"), ...) {
  refuse_others(...)
  type <- match.arg(type)
  by <- match.arg(by)
  classes <- if (by == "group" || type == "bch") object$group_names else as.character(seq_len(object$n_components))
  figures <- assign_rows(object, newdata, type, by)[[type]]
  switch(type,
    class = factor(figures, seq_along(classes), classes),
    posterior = ,
    bch = matrix(figures, ncol = length(classes), byrow = TRUE, dimnames = list(NULL, classes)),
    figures
  )
}

assign_rows <- function(fit, data, parts, by = "group") {
  rows <- ask("assign", fit, data, parts = parts, by = by, needs_roles = "bch" %in% parts)
  # The fit has said what there is to say of its own rows.
  if (!is.null(data)) {
    signal_notes(rows$notes)
  }
  rows
}
