#' The likelihood, the estimates and their intervals
#'
#' `logLik()` has the numbers of parameters and of rows, so [AIC()] and [BIC()] give the fit's own criteria. Only under
#' `method = "em"` is it the maximum of the likelihood.
#'
#' `nobs()` is the N of every criterion: the rows that have a value, the sum of their frequencies, or a survey's
#' effective sample size.
#'
#' `coef()` has each group's share, as `2:(share)`; its rates and means, as `2:smokes` or `2:region=north`; and the
#' covariates' log-odds against the reference group, as `2~age`.
#'
#' `confint()` gives 95% intervals, which allow for the uncertain memberships and for any survey design. Those of shares
#' and rates are score intervals, so they stay within 0 and 1. They are `NA` where the fit has no standard errors.
#'
#' @param object A fit of [fabmix()].
#' @param parm Which of the coefficients, by name or position.
#' @param level It must be 0.95, the level at which the fit worked out its intervals.
#' @param ... Unused.
#' @return A `logLik` object, a number, a named vector, and a matrix with two columns.
#' @examples
#' fit <- fabmix(faithful, components = 2, method = "em", covariance = "full")
#' logLik(fit)
#' BIC(fit)
#' cbind(coef(fit), confint(fit))
#' @importFrom stats logLik
#' @export
logLik.fabmix <- function(object, ...) {
  structure(object$log_likelihood, df = object$n_parameters, nobs = object$total_weight, class = "logLik")
}

#' @rdname logLik.fabmix
#' @importFrom stats nobs
#' @export
nobs.fabmix <- function(object, ...) {
  object$total_weight
}

#' @rdname logLik.fabmix
#' @importFrom stats coef
#' @export
coef.fabmix <- function(object, ...) {
  all <- coefficient_table(object)
  stats::setNames(all$estimate, all$name)
}

#' @rdname logLik.fabmix
#' @importFrom stats confint
#' @export
confint.fabmix <- function(object, parm, level = 0.95, ...) {
  refuse_others(...)
  check_level(level, "level")
  all <- coefficient_table(object)
  ends <- matrix(c(all$conf.low, all$conf.high), ncol = 2, dimnames = list(all$name, c("2.5 %", "97.5 %")))
  if (missing(parm)) ends else ends[parm, , drop = FALSE]
}

check_level <- function(level, name) {
  if (!isTRUE(all.equal(level, 0.95))) {
    refuse(name, ": a fit has only 95% intervals; tidy() has the standard errors")
  }
}

coefficient_table <- function(fit) {
  named <- function(table, joint, terms = table$term) {
    data.frame(name = paste0(table$group, joint, terms), table[c("estimate", "conf.low", "conf.high")])
  }
  groups <- tidy(fit, "groups")
  groups$estimate <- groups$share
  covariates <- tidy(fit, "covariates")
  rbind(named(groups, ":", "(share)"), named(tidy(fit), ":"), if (nrow(covariates) > 0) named(covariates, "~"))
}
