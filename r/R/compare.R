#' Compare numbers of classes
#'
#' Fits each number of components, and shows FIC beside BIC, AIC and their kin, with the Lo-Mendell-Rubin test. FIC has
#' its own fit at each count, and the other criteria rate the maximum-likelihood fit.
#'
#' @inheritParams fabmix
#' @param ... Arguments of [fabmix()], other than `components`, `groups` and `from`. `max_components` sets the last
#'   count, which is otherwise two past the choices of FIC and BIC.
#' @param folds Also score each count on held-out rows, by cross-validation with this many folds.
#' @param bootstrap Also test each count against the one before, on this many drawn tables.
#' @param forms When to fit each count under four forms of covariance too, as in latent profile analysis: `"auto"`,
#'   `"always"` or `"never"`.
#' @param x A comparison.
#' @return A list of class `fabmix_comparison`. `fits` has a row for each count, and is what `tidy()` and
#'   `as.data.frame()` give; its columns that begin with `fab_` are of FIC's fit. `forms` has any table of forms,
#'   `chosen` each criterion's count, `advice` their meaning in words, and `best` the fit that [fabmix()] would give.
#' @examples
#' counts <- fabmix_compare(faithful, max_components = 4, forms = "never", seed = 0)
#' counts
#' plot(counts)
#' counts$best
#' @export
fabmix_compare <- function(data, formula = NULL, ..., folds = NULL, bootstrap = NULL, forms = NULL) {
  check_argument_names(list(...), c(setdiff(fit_arguments(), "from"), comparison_options))
  arguments <- list(..., folds = folds, bootstrap = bootstrap, forms = forms)
  setup <- new_setup(data, formula, arguments)
  compared <- learn("compare", setup, arguments)
  compared$fits <- list2DF(compared$fits)
  compared["forms"] <- list(if (!is.null(compared$forms)) list2DF(compared$forms))
  compared$chosen <- unlist(compared$chosen)
  compared$notes <- list2DF(compared$notes)
  compared$best <- new_fit(compared$best, setup, fit_call(match.call(), data))
  signal_notes(compared$notes)
  structure(compared, class = "fabmix_comparison")
}

#' @rdname fabmix_compare
#' @export
print.fabmix_comparison <- function(x, ...) {
  show_text(x$text)
  invisible(x)
}

#' @rdname fabmix_compare
#' @export
tidy.fabmix_comparison <- function(x, ...) {
  x$fits
}

#' @export
as.data.frame.fabmix_comparison <- function(x, ...) {
  x$fits
}

#' @rdname fabmix_compare
#' @export
plot.fabmix_comparison <- function(x, ...) {
  key <- c("-2 FIC", "BIC", "AIC")
  counts <- x$fits$n_components
  points <- data.frame(group = gl(3, length(counts), labels = key), at = counts)
  points$estimate <- c(-2 * x$fits$fic, x$fits$bic, x$fits$aic)
  axes <- list(xlab = "Number of components", ylab = "Criterion (lower is better)", las = 0)
  axes$xaxp <- c(range(counts), max(1, diff(range(counts))))
  draw_lines(points, key, NULL, utils::modifyList(axes, list(...)))
  invisible(x)
}
