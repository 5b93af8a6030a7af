# From data frames, matrices and sparse matrices to the columns that the engine takes.

is_sparse <- function(data) {
  inherits(data, "sparseMatrix")
}

# A data frame, or a sparse matrix with names for its columns.
as_table <- function(data) {
  if (is_sparse(data)) {
    colnames(data) <- colnames(data) %||% paste0("V", seq_len(ncol(data)))
    return(data)
  }
  if (inherits(data, "Matrix")) {
    data <- as.matrix(data)
  }
  if (is.matrix(data) || is.table(data)) {
    return(as.data.frame(data))
  }
  if (!is.data.frame(data)) {
    refuse("data: give a data frame, a matrix or a sparse Matrix; this has the class ", class(data)[[1]])
  }
  data
}

# `added` has further columns, which take the place of any with their names.
engine_data <- function(table, added = list()) {
  columns <- if (is_sparse(table)) list() else as.list(table)
  columns[names(added)] <- added
  if (anyNA(names(columns)) || !all(nzchar(names(columns)))) {
    refuse("data: a column has no name")
  }
  list(
    n_rows = nrow(table),
    sparse = if (is_sparse(table)) engine_sparse(table),
    columns = unname(Map(engine_column, columns, names(columns)))
  )
}

# The caller has checked the values, or asked for any but 0 to be 1.
engine_sparse <- function(table) {
  rows <- methods::as(methods::as(Matrix::drop0(table), "generalMatrix"), "RsparseMatrix")
  list(names = colnames(table), row_starts = rows@p, column_indices = rows@j)
}

check_sparse <- function(table, binarise) {
  if (!is_sparse(table) || !methods::.hasSlot(table, "x")) {
    return()
  }
  values <- methods::as(table, "CsparseMatrix")@x
  if (!all(is.finite(values))) {
    refuse("data: a sparse matrix cannot hold NA or Inf; pass as.matrix(data)")
  }
  if (!binarise && !all(values %in% 0:1)) {
    refuse(
      "data: a sparse matrix may hold only 0 and 1; ",
      "pass binarise = TRUE to model presence, or as.matrix(data) to model the values"
    )
  }
}

engine_column <- function(column, name) {
  label <- attr(column, "label", exact = TRUE)
  c(list(name = name, label = if (is.character(label)) label), engine_cells(column))
}

# A column with a `problem` is refused only if it is used.
engine_cells <- function(column) {
  if (inherits(column, c("Date", "POSIXt", "integer64"))) {
    column <- as.character(column)
  }
  if (is.list(column) || is.complex(column) || is.raw(column) || NCOL(column) != 1) {
    list(problem = "a cell must be one number, word or logical value; convert the column, or list it in ignore")
  } else if (is.factor(column)) {
    list(codes = as.integer(column), levels = levels(column), ordered = is.ordered(column))
  } else if (is_labelled(column)) {
    labelled_cells(column)
  } else if (is.character(column) || is.logical(column)) {
    words <- as.character(column)
    levels <- unique(words[!is.na(words)])
    list(codes = match(words, levels), levels = levels)
  } else {
    # A difference of times picks its own unit, which another table need not share.
    number_cells(if (inherits(column, "difftime")) as.double(column, units = "secs") else as.double(column))
  }
}

number_cells <- function(numbers) {
  row <- match(TRUE, is.infinite(numbers))
  if (is.na(row)) {
    list(numbers = numbers)
  } else {
    list(problem = paste0("row ", row, " is infinite; replace it with a number or NA"))
  }
}

is_labelled <- function(column) {
  inherits(column, "haven_labelled")
}

# haven keeps SPSS's user-defined missing values as they are, and says in attributes which they are.
is_declared_missing <- function(column) {
  cells <- as.vector(unclass(column))
  range <- attr(column, "na_range", exact = TRUE)
  is_within <- if (is.null(range)) FALSE else cells >= range[[1]] & cells <= range[[2]]
  cells %in% attr(column, "na_values", exact = TRUE) | is_within
}

labelled_cells <- function(column) {
  labels <- attr(column, "labels", exact = TRUE)
  labels <- labels[!is.na(labels)]
  cells <- replace(as.vector(unclass(column)), which(is_declared_missing(column)), NA)
  if (is.numeric(cells)) {
    return(c(number_cells(as.double(cells)), list(values = as.double(labels), labels = names(labels))))
  }
  bare <- sort(setdiff(cells, labels))
  list(codes = match(cells, c(labels, bare)), levels = make.unique(c(names(labels), bare)), ordered = FALSE)
}
