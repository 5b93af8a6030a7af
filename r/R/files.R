#' Write a report, or the files of a paper
#'
#' `fabmix_report()` writes one self-contained page that explains the groups to someone who knows no statistics.
#' `fabmix_paper()` writes a paper's tables as CSV, Word and LaTeX, its figures as SVG, and a methods paragraph with
#' references. It compares the counts for the table of class enumeration, under the fit's own options and seed.
#'
#' @param fit A fit of [fabmix()].
#' @param file The HTML file to write.
#' @param folder The folder to write into. It is made if need be.
#' @param data The fitted table, for a model that was read from a file. A report may be on another table too.
#' @param compare Whether the report also has FIC and BIC for every count.
#' @param bootstrap Add the bootstrap test of each count, on this many drawn tables.
#' @inheritParams summary.fabmix
#' @return The paths that were written, invisibly.
#' @examples
#' fit <- fabmix(faithful, components = 2, covariance = "full")
#' fabmix_report(fit, tempfile(fileext = ".html"))
#' basename(fabmix_paper(fit, tempfile()))
#' @export
fabmix_report <- function(fit, file, data = NULL, compare = FALSE, all_pairs = FALSE) {
  ask(
    "report", fit, data,
    path = as_path(file, "file"), options = search_of(fit), call = call_text(fit$call, fit$seed),
    compare = as_flag(compare, "compare"), all_pairs = as_flag(all_pairs, "all_pairs")
  )
  invisible(file)
}

#' @rdname fabmix_report
#' @export
fabmix_paper <- function(fit, folder, data = NULL, bootstrap = NULL) {
  options <- c(search_of(fit), as_options(list(bootstrap = bootstrap)))
  files <- ask("paper", fit, data, path = as_path(folder, "folder"), options = options)
  stale <- sprintf("%s was there before, and is not about this fit", file.path(folder, files$stale))
  signal_notes(list(text = stale, kind = rep("Stale", length(stale))))
  invisible(file.path(folder, files$written))
}

# The options of a fit that a comparison shares with it.
search_of <- function(fit) {
  options <- check_fit(fit)$setup$options
  options[intersect(search_options, names(options))]
}

# The call that gives the fit again. After `do.call`, a call holds the table itself, which must not go into a page.
call_text <- function(call, seed) {
  if (is.null(call)) {
    return(NULL)
  }
  is_code <- function(part) is.language(part) || (is.atomic(part) && length(part) <= 1)
  holds_rows <- names(call) %in% c("data", "formula", "from", "where", single_columns)
  holds_rows <- holds_rows & !vapply(as.list(call), is_code, TRUE)
  call[holds_rows] <- list(quote(...))
  call$seed <- seed
  deparse1(call)
}

#' Save and read a model's file
#'
#' The file is JSON, and opens alike in R, in Python and in the program `fabmix`. Unlike [saveRDS()] it holds no row of
#' the data, and is safe to take from a stranger. Python and the program number its groups from 0.
#'
#' The file has no formula. A model that was read from one needs a column for each of a formula's computed terms, under
#' the term's name.
#'
#' @param fit A fit of [fabmix()].
#' @param file The file's path.
#' @return `write_fabmix()` gives the path, invisibly. `read_fabmix()` gives a fit without data, so [predict()] and
#'   the like need a table.
#' @examples
#' file <- tempfile(fileext = ".json")
#' write_fabmix(fabmix(faithful, components = 2), file)
#' predict(read_fabmix(file), head(faithful))
#' @export
write_fabmix <- function(fit, file) {
  engine("save", model = check_fit(fit)$model, path = as_path(file, "file"))
  invisible(file)
}

#' @rdname write_fabmix
#' @export
read_fabmix <- function(file) {
  new_fit(engine("load", path = as_path(file, "file")), list(keeps_roles = TRUE), NULL)
}
