#' Print and summarise a fit
#'
#' `print()` shows the groups, what marks each, and any covariates. `summary()` adds how the table was read, the outside
#' variables, the components, the criteria, the columns that still depend on each other, and the notes.
#' [tidy.fabmix()] has the same figures as data frames.
#'
#' @param x,object A fit of [fabmix()], or its summary.
#' @param data Another table than the fitted one. A model that was read from a file has none of its own.
#' @param all_pairs Whether to look for dependent columns in the whole table, and not in up to 5,000 rows.
#' @param ... Unused.
#' @return `summary()` gives a list of class `summary.fabmix` with the `text`, the `notes`, and the data frames
#'   `groups`, `estimates` and `criteria`. `print()` gives its argument, invisibly.
#' @examples
#' fit <- fabmix(iris, describe = "Species", seed = 0)
#' summary(fit)
#' @export
summary.fabmix <- function(object, data = NULL, all_pairs = FALSE, ...) {
  refuse_others(...)
  text <- if (is.null(data %||% object$setup$table)) {
    engine("summary", model = object$model)
  } else {
    ask("summary", object, data, all_pairs = as_flag(all_pairs, "all_pairs"))
  }
  tables <- list(groups = tidy(object, "groups"), estimates = tidy(object), criteria = glance(object))
  text <- paste(c(text, object$changes$text), collapse = "\n")
  structure(c(list(text = text, notes = object$notes), tables), class = "summary.fabmix")
}

#' @rdname summary.fabmix
#' @export
print.summary.fabmix <- function(x, ...) {
  show_text(x$text)
  if (nrow(x$notes) > 0) {
    writeLines(c("", "Notes", strwrap(x$notes$text, screen_width(), indent = 2, exdent = 4)))
  }
  invisible(x)
}

#' @rdname summary.fabmix
#' @export
print.fabmix <- function(x, ...) {
  show_text(c(engine("print", model = x$model), x$changes$text))
  invisible(x)
}

# Prose is wrapped to the console. A table's lines, which have wider spaces in them, stay whole.
show_text <- function(parts) {
  wrap <- function(line) {
    indent <- regexpr("[^ ]", line) - 1
    is_long_prose <- nchar(line, "width") > screen_width() && !grepl("[^ ]  ", line)
    if (is_long_prose) strwrap(line, screen_width(), indent = indent, exdent = indent + 2) else line
  }
  writeLines(unlist(lapply(strsplit(paste(parts, collapse = "\n"), "\n")[[1]], wrap)))
}

# A narrower screen would have no room for the tables.
screen_width <- function() {
  max(getOption("width"), 80L)
}
