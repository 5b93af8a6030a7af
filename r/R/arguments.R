# From the arguments of `fabmix()` to the setup: the roles, the reading and the options, as the engine takes them.

column_lists <- c("columns", "ignore", "id", "describe", "covariates")
single_columns <- c("truth", "weights", "sampling_weights", "cluster", "strata", "by")
count_options <- c("groups", "components")
search_options <- c(
  "method", "max_components", "min_share", "replicates", "distributions", "covariance", "structure", "degree", "growth",
  "guard", "seed", "restarts", "max_iter", "tol", "prior", "prior_loss", "inverse_temperature"
)
comparison_options <- c("folds", "bootstrap", "forms")

# What other packages call an argument.
other_names <- c(
  nclass = "components", G = "components", k = "components", n_components = "components", n_groups = "groups",
  nrep = "restarts", maxiter = "max_iter", subset = "where", column_types = "type"
)

check_argument_names <- function(given, known) {
  if (length(given) > 0 && !all(nzchar(names(given) %||% ""))) {
    refuse("give the arguments after data and formula by name")
  }
  for (name in setdiff(names(given), known)) {
    distances <- utils::adist(name, known)
    nearest <- c(intersect(other_names[name], known), known[distances <= 2 & distances == min(distances)])
    refuse("there is no argument `", name, "`", if (length(nearest) > 0) paste0("; use `", nearest[[1]], "`"))
  }
}

# `data` and `formula` may come in either order, as they do in poLCA and in a pipe.
new_setup <- function(data, formula, arguments) {
  if (inherits(data, "formula")) {
    if (is.null(formula)) {
      refuse("data: a formula needs its table too")
    }
    return(new_setup(formula, data, arguments))
  }
  table <- as_table(data)
  if (is.table(data)) {
    arguments[["weights"]] <- arguments[["weights"]] %||% names(table)[[ncol(table)]]
  }
  # R's generator gives the seed, so that `set.seed` fixes the fit.
  arguments[["seed"]] <- arguments[["seed"]] %||% sample.int(.Machine$integer.max, 1)
  setup <- list(table = table, options = as_options(arguments), added = as_vectors(arguments, nrow(table)))
  setup$vectors <- names(setup$added)
  names(setup$added) <- vector_column(setup$vectors)
  arguments[setup$vectors] <- vector_column(setup$vectors)
  setup$roles <- as_roles(arguments, colnames(table))
  setup$reading <- as_reading(arguments, colnames(table))
  if ("where" %in% setup$vectors) {
    setup$reading$where <- paste0(vector_column("where"), "=TRUE")
    setup$roles$ignore <- c(setup$roles$ignore, vector_column("where"))
  }
  if (is.null(formula)) setup else with_formula(setup, formula, arguments)
}

# The arguments that have a value for each row, in place of a column's name.
as_vectors <- function(arguments, n_rows) {
  given <- arguments[intersect(c(single_columns, if (is.logical(arguments[["where"]])) "where"), names(arguments))]
  vectors <- given[lengths(given) > 1]
  for (name in names(vectors)[lengths(vectors) != n_rows]) {
    refuse(name, ": give a column's name, or a value for each of the ", n_rows, " rows")
  }
  vectors
}

vector_column <- function(argument) {
  sprintf("(%s)", argument)
}

# The formula's columns are kept, since the variables that they were made from may change or be gone.
with_formula <- function(setup, formula, arguments) {
  taken <- unlist(setup$roles[c("ignore", "id", "describe", single_columns)], use.names = FALSE)
  setup$design <- formula_design(formula, setup$table, taken, setup$reading$missing)
  made <- formula_columns(setup$design, setup$table)
  for (name in c("columns", if (length(made$covariates) > 0) "covariates")) {
    if (!is.null(arguments[[name]])) refuse(name, ": the formula has named them already")
  }
  is_number <- vapply(made$covariates, function(column) is.numeric(column) && !is_labelled(column), TRUE)
  slopes <- list(columns = as.character(names(made$covariates)[is_number]), values = "gaussian")
  setup$roles$type <- c(list(slopes), setup$roles$type)
  setup$roles$columns <- names(made$items)
  setup$roles$covariates <- c(setup$roles$covariates, names(made$covariates))
  setup$roles$one_step <- arguments[["one_step"]] %||% (length(made$covariates) > 0)
  setup$added <- c(setup$added, made$items, made$covariates)
  setup
}

as_roles <- function(arguments, all) {
  roles <- list(
    type = by_column(arguments[["type"]], "type"),
    order = by_column(arguments[["order"]], "order"),
    times = as_times(arguments[["times"]], all),
    one_step = as_flag(arguments[["one_step"]] %||% FALSE, "one_step"),
    gaps_as_level = as_flag(arguments[["gaps_as_level"]] %||% FALSE, "gaps_as_level")
  )
  if (any(vapply(roles$order, function(setting) is.null(setting$columns), TRUE))) {
    refuse("order: name each column, as in list(size = c(\"small\", \"large\"))")
  }
  for (name in c(column_lists, single_columns)) {
    roles[[name]] <- as_names(arguments[[name]], name, all)
  }
  for (name in single_columns[lengths(roles[single_columns]) > 1]) {
    refuse(name, ": give one column")
  }
  roles
}

as_reading <- function(arguments, all) {
  where <- arguments[["where"]]
  if (!is.null(where) && !is.character(where)) {
    refuse("where: give a logical value for each row, or conditions such as \"sex=F\" or \"age>=18\"")
  }
  list(
    binarise = as_flag(arguments[["binarise"]] %||% FALSE, "binarise"),
    keep_codes = as_flag(arguments[["keep_codes"]] %||% FALSE, "keep_codes"),
    split = as_names(arguments[["split"]], "split", all),
    missing = by_column(arguments[["missing"]], "missing"),
    where = where
  )
}

# The engine parses and checks each option, as it does a flag's value.
as_options <- function(arguments) {
  given <- arguments[intersect(c(count_options, search_options, comparison_options), names(arguments))]
  lapply(Filter(Negate(is.null), given), function(value) {
    if (!is.atomic(value)) {
      return(class(value)[[1]])
    }
    paste(if (is.logical(value)) tolower(value) else as_text(value), collapse = ",")
  })
}

as_text <- function(values) {
  if (is.numeric(values)) trimws(formatC(values, digits = 15, format = "fg")) else as.character(values)
}

# Columns by name, by a range such as "a:f", or by position.
as_names <- function(value, name, all) {
  if (is.null(value)) {
    return(NULL)
  }
  is_position <- is.numeric(value) && all(abs(value) %in% seq_along(all)) && length(unique(sign(value))) < 2
  if (is_position && anyDuplicated(value) > 0) {
    refuse(name, ": give names or positions of columns, each once; a vector of values must be a column of data")
  }
  if (is_position || (is.logical(value) && length(value) == length(all))) {
    value <- all[value]
  }
  if (!is.character(value) || anyNA(value)) {
    refuse(name, ": give names of columns, or their positions from 1 to ", length(all))
  }
  if (name == "columns" && length(value) == 0) {
    refuse("columns: none is given")
  }
  as.character(value)
}

# Values that are named by their columns. Those without a name are for every column.
by_column <- function(value, name) {
  if (!is.atomic(value) && !is.list(value) && !is.null(value)) {
    refuse(name, ": give a named vector or list")
  }
  if (is.null(names(value)) && length(value) > 0) {
    value <- list(unlist(value))
  }
  setting <- function(values, column) list(columns = if (nzchar(column)) column, values = as_text(values))
  unname(Map(setting, value, names(value) %||% character(length(value))))
}

as_times <- function(value, all) {
  if (is.numeric(value) && !is.null(names(value))) {
    list(columns = names(value), values = as.double(value))
  } else if (!is.null(value)) {
    list(columns = as_names(value, "times", all))
  }
}

# The parts of a request that hold a table: the setup's own, or `data`.
table_request <- function(setup, data = NULL) {
  is_new <- !is.null(data)
  table <- if (is_new) as_new_table(data, setup) else setup$table
  if (is.null(table)) {
    refuse("a model that was read from a file has no rows; pass a table")
  }
  check_sparse(table, isTRUE(setup$reading$binarise))
  made <- if (is_new && !is.null(setup$design)) formula_columns(setup$design, table)
  added <- if (is_new) c(made$items, made$covariates) else setup$added
  list(
    data = engine_data(table, added),
    # The model has kept how to read new rows, and which rows to use is no part of that.
    reading = if (!is_new) setup$reading,
    roles = setup$roles,
    keeps_roles = isTRUE(setup$keeps_roles),
    is_new = is_new
  )
}

# A matrix without names goes by position.
as_new_table <- function(data, setup) {
  if (length(dim(data)) == 2 && is.null(colnames(data))) {
    widths <- list(colnames(setup$table), setup$fitted)
    colnames(data) <- Find(function(names) length(names) == ncol(data), widths) %||%
      refuse("a matrix without names must have the model's ", length(setup$fitted), " columns, not ", ncol(data))
  }
  as_table(data)
}
