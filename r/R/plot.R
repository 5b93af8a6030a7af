#' Plot the groups' profiles
#'
#' Draws a line for each group, with 95% intervals: its rates of each answer, its means, or its curve over time.
#'
#' @param x A fit of [fabmix()].
#' @param what `"rates"`, `"means"` or `"curves"`. By default it is the kind that the fit has most of. Means are in
#'   standard deviations from the whole table's, so that columns of any scale fit in one plot.
#' @param most The most rates or means to show. Those that differ most between the groups are kept.
#' @param col A colour for each group.
#' @param ... Graphical parameters for [graphics::plot.default()], such as `main` or `ylim`.
#' @return The data frame that was drawn, invisibly.
#' @examples
#' plot(fabmix(iris, ignore = "Species", components = 3))
#' @export
plot.fabmix <- function(x, what = NULL, most = 30, col = NULL, ...) {
  estimates <- tidy(x)
  is_rate <- !is.na(estimates$level)
  curves <- tidy(x, "curve_points")
  sizes <- c(curves = nrow(curves), rates = sum(is_rate), means = sum(!is_rate))
  what <- match.arg(what %||% if (nrow(curves) > 0) "curves" else names(which.max(sizes)), names(sizes))
  if (sizes[[what]] == 0) {
    refuse("what: this fit has no ", what)
  }
  points <- switch(what,
    curves = cbind(curves, at = curves$time, estimate = curves$fitted),
    rates = most_telling(estimates[is_rate, ], x$shares, as_count(most, "most")),
    means = most_telling(standardised(estimates[!is_rate, ], x$shares), x$shares, as_count(most, "most"))
  )
  axes <- switch(what,
    curves = list(xlab = "Time", ylab = "Mean"),
    rates = list(xlab = "", ylab = "Share of the group", xaxt = "n", ylim = 0:1),
    means = list(xlab = "", ylab = "Standard deviations from the mean", xaxt = "n")
  )
  key <- sprintf("%s (%.0f%%)", x$group_names, 100 * x$shares)
  draw_lines(points, key, col, utils::modifyList(axes, list(...)))
  invisible(points)
}

# The mean over the groups of each row's term.
pooled <- function(values, estimates, shares) {
  stats::ave(values * shares[estimates$group], estimates$term, FUN = sum)
}

standardised <- function(estimates, shares) {
  centre <- pooled(estimates$estimate, estimates, shares)
  # A count that has no standard deviation of its own has Poisson's.
  within <- ifelse(is.na(estimates$sd), abs(estimates$estimate), estimates$sd^2)
  spread <- sqrt(pooled(within + (estimates$estimate - centre)^2, estimates, shares))
  figures <- c("estimate", "conf.low", "conf.high")
  estimates[figures] <- (estimates[figures] - centre) / spread
  estimates[c("group", "term", figures)]
}

most_telling <- function(estimates, shares, most) {
  between <- pooled((estimates$estimate - pooled(estimates$estimate, estimates, shares))^2, estimates, shares)
  telling <- utils::head(unique(estimates$term[order(-between)]), most)
  kept <- estimates[estimates$term %in% telling, c("group", "term", "estimate", "conf.low", "conf.high")]
  cbind(kept, at = match(kept$term, unique(kept$term)))
}

# `points` has a factor `group` with a level for each entry of the key, and `term` if the axis has names.
draw_lines <- function(points, key, col, axes) {
  col <- rep_len(col %||% grDevices::hcl.colors(length(key), "Dark 3"), length(key))
  pch <- rep_len(c(16, 17, 15, 18, 1, 2, 0, 5), length(key))
  terms <- unique(points$term)
  inches <- function(words) max(0, graphics::strwidth(words, "inches", cex = 0.8))
  # However long the names are, the plot keeps most of the figure.
  room <- pmin(c(inches(terms) + 0.3, inches(key) + 0.7), 0.4 * rev(graphics::par("fin")))
  margins <- graphics::par("mai")
  before <- graphics::par(mai = c(max(margins[[1]], room[[1]]), margins[2:3], room[[2]]))
  on.exit(graphics::par(before))

  # Bars at one place would hide each other.
  nudge <- if (is.null(terms)) 0 else 0.25 * ((as.integer(points$group) - 0.5) / length(key) - 0.5)
  at <- points$at + nudge
  heights <- range(points$estimate, points$conf.low, points$conf.high, finite = TRUE)
  do.call(graphics::plot.default, utils::modifyList(list(x = range(at), y = heights, type = "n", las = 1), axes))
  if (!is.null(terms)) {
    graphics::axis(1, seq_along(terms), terms, las = 2, cex.axis = 0.8)
  }
  if (!is.null(points$conf.low)) {
    graphics::segments(at, points$conf.low, at, points$conf.high, col = col[points$group])
  }
  for (line in seq_along(key)) {
    own <- as.integer(points$group) == line
    graphics::lines(at[own], points$estimate[own], type = "o", col = col[[line]], pch = pch[[line]], lwd = 1.5)
  }
  graphics::legend("topleft", key, col = col, pch = pch, lty = 1, inset = c(1, 0), xpd = TRUE, bty = "n", cex = 0.8)
}
