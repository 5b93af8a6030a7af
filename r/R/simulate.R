#' Draw tables from a fit
#'
#' @param object A fit of [fabmix()].
#' @param nsim The number of tables.
#' @param seed As in [stats::simulate()]: it is given to [set.seed()], and R's generator is then put back as it was.
#' @param rows The rows in each table: by default [nobs()].
#' @param ... Unused.
#' @return A list of `nsim` data frames with the fitted columns, in the data's own coding. The attribute `group` of each
#'   has the group that drew each row.
#' @examples
#' fit <- fabmix(faithful, components = 2)
#' drawn <- simulate(fit, seed = 1)[[1]]
#' plot(drawn, col = attr(drawn, "group"))
#' @importFrom stats simulate
#' @export
simulate.fabmix <- function(object, nsim = 1, seed = NULL, rows = NULL, ...) {
  refuse_others(...)
  nsim <- as_count(nsim, "nsim")
  rows <- as_count(rows %||% ceiling(round(object$total_weight, 6)), "rows")
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) {
    stats::runif(1)
  }
  session <- globalenv()
  state <- session$.Random.seed
  if (!is.null(seed)) {
    on.exit(session$.Random.seed <- state)
    set.seed(seed)
  }
  table <- object$setup$table
  originals <- c(list(), object$setup$added, if (is.data.frame(table)) table)
  draw <- function(seed) {
    drawn <- engine("sample", model = object$model, rows = rows, seed = seed)
    columns <- Map(as_drawn_column, drawn$columns, originals[names(drawn$columns)])
    structure(list2DF(columns), group = factor(drawn$groups, seq_len(object$n_groups), object$group_names))
  }
  tables <- lapply(sample.int(.Machine$integer.max, nsim), draw)
  structure(tables, names = paste0("sim_", seq_len(nsim)), seed = seed %||% state)
}

as_drawn_column <- function(column, original) {
  if (length(column$levels) == 0) {
    return(column$cells)
  }
  words <- column$levels[column$cells]
  if (is.factor(original)) {
    factor(words, union(levels(original), column$levels), ordered = is.ordered(original))
  } else if (is_labelled(original)) {
    factor(words, column$levels, ordered = length(column$levels) > 2)
  } else if (is.character(original)) {
    words
  } else {
    utils::type.convert(column$levels, as.is = TRUE)[column$cells]
  }
}
