# poLCA's formula: the items in `cbind()` on the left, and any covariates on the right.

# What is needed to make the formula's columns from this table, and from later ones alike. A dot stands for the columns
# that are not `taken`, and `missing` has the codes of missing values.
formula_design <- function(formula, table, taken, missing) {
  if (!inherits(formula, "formula") || length(formula) != 3) {
    refuse("formula: write it as cbind(a, b, c) ~ 1, or with covariates in place of the 1")
  }
  if (is_sparse(table)) {
    refuse("formula: it needs a data frame; for a sparse matrix, give columns")
  }
  free <- as.data.frame(table)[!names(table) %in% expand_ranges(taken, names(table))]
  terms <- stats::delete.response(in_formula(stats::terms(formula, data = free, simplify = TRUE)))
  if (attr(terms, "intercept") == 0 || !is.null(attr(terms, "offset"))) {
    refuse("formula: the groups' shares need an intercept, and take no offset")
  }
  variables <- intersect(c(all.vars(formula[[2]]), all.vars(terms)), names(table))
  design <- list(items = item_calls(formula[[2]]), terms = terms, variables = variables, missing = missing)
  table <- with_gaps(design, table)
  frame <- covariate_frame(design, table)
  written <- c(names(design$items), names(frame))
  if (anyDuplicated(written) > 0) {
    refuse("formula: `", written[[anyDuplicated(written)]], "` is in it twice")
  }
  # A call such as `scale(x)` keeps the centre and the scale of the fitted rows.
  design$items <- Map(stats::makepredictcall, formula_items(design, table), design$items)
  design$terms <- attr(frame, "terms")
  design$levels <- stats::.getXlevels(terms, frame)
  design
}

item_calls <- function(left) {
  items <- if (is.call(left) && identical(left[[1]], quote(cbind))) as.list(left)[-1] else list(left)
  given <- names(items) %||% character(length(items))
  stats::setNames(items, ifelse(nzchar(given), given, vapply(items, deparse1, "")))
}

# The `items` and the `covariates`. New rows may lack some, and the engine then says what follows from that.
formula_columns <- function(design, table) {
  has <- function(expression) all(intersect(all.vars(expression), design$variables) %in% colnames(table))
  table <- with_gaps(design, table)
  design$items <- Filter(has, design$items)
  list(items = formula_items(design, table), covariates = if (has(design$terms)) formula_covariates(design, table))
}

# A term such as `log(age)` would hide a missing code from the engine.
with_gaps <- function(design, table) {
  for (name in intersect(design$variables, colnames(table))) {
    column <- table[[name]]
    applies <- function(setting) name %in% expand_ranges(setting$columns %||% name, colnames(table))
    codes <- unlist(lapply(Filter(applies, design$missing), `[[`, "values"))
    if (is.numeric(column)) {
      column[which(is_declared_missing(column) | unclass(column) %in% suppressWarnings(as.double(codes)))] <- NA
      table[[name]] <- column
    }
  }
  table
}

in_formula <- function(code) {
  tryCatch(code, error = function(error) refuse("formula: ", conditionMessage(error)))
}

check_rows <- function(column, name, table) {
  if (NROW(column) != nrow(table) || is.function(column)) {
    refuse("formula: `", name, "` does not have a value for each of the ", nrow(table), " rows")
  }
  column
}

formula_items <- function(design, table) {
  evaluate <- function(item, name) check_rows(in_formula(eval(item, table, environment(design$terms))), name, table)
  Map(evaluate, design$items, names(design$items))
}

covariate_frame <- function(design, table) {
  frame <- in_formula(stats::model.frame(design$terms, table, na.action = stats::na.pass))
  for (name in names(frame)) {
    check_rows(frame[[name]], name, table)
  }
  frame
}

# A plain term keeps its column, so that a factor's levels are tested together. Any other has its columns of the model
# matrix, as in `lm`.
formula_covariates <- function(design, table) {
  frame <- covariate_frame(design, table)
  variables <- attr(design$terms, "factors")
  columns <- list()
  for (term in seq_along(attr(design$terms, "term.labels"))) {
    used <- frame[variables[, term] > 0]
    is_plain <- length(used) == 1 && NCOL(used[[1]]) == 1
    for (name in if (!is_plain) names(Filter(is_labelled, used))) {
      refuse("formula: `", name, "` is labelled; in an interaction, give haven::as_factor() or as.numeric() of it")
    }
    columns <- c(columns, if (is_plain) as.list(used) else term_columns(design, frame, term))
  }
  columns
}

term_columns <- function(design, frame, term) {
  frame[names(design$levels)] <- Map(factor, frame[names(design$levels)], design$levels)
  # The engine compares each level with the first, whatever R's contrasts are.
  contrasts <- lapply(design$levels, function(levels) "contr.treatment")
  all <- stats::model.matrix(design$terms, frame, contrasts.arg = if (length(contrasts) > 0) contrasts)
  as.list(as.data.frame(all[, attr(all, "assign") == term, drop = FALSE]))
}

# The names that a list of names and ranges stands for.
expand_ranges <- function(entries, all) {
  expand <- function(entry) {
    ends <- match(strsplit(entry, ":", fixed = TRUE)[[1]], all)
    if (entry %in% all || length(ends) != 2 || anyNA(ends)) entry else all[ends[[1]]:ends[[2]]]
  }
  unlist(lapply(c(entries, unlist(strsplit(setdiff(as.character(entries), all), ",", fixed = TRUE))), expand))
}
