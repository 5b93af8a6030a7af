# poLCA's formula: the items in `cbind()` on the left, and any covariates on the right.

# What is needed to make the formula's columns from this table, and from later ones alike.
formula_design <- function(formula, table) {
  if (!inherits(formula, "formula") || length(formula) != 3) {
    refuse("formula: write it as cbind(a, b, c) ~ 1, or with covariates in place of the 1")
  }
  if (is_sparse(table)) {
    refuse("formula: it needs a data frame; for a sparse matrix, give columns")
  }
  left <- formula[[2]]
  items <- if (is.call(left) && identical(left[[1]], quote(cbind))) as.list(left)[-1] else list(left)
  written <- vapply(items, deparse1, "")
  names(items) <- ifelse(nzchar(names(items) %||% character(length(items))), names(items), written)
  terms <- stats::delete.response(stats::terms(formula, data = table))
  if (attr(terms, "intercept") == 0 || !is.null(attr(terms, "offset"))) {
    refuse("formula: the groups' shares need an intercept, and take no offset")
  }
  frame <- covariate_frame(terms, table)
  written <- c(names(items), names(frame))
  if (anyDuplicated(written) > 0) {
    refuse("formula: `", written[[anyDuplicated(written)]], "` is in it twice")
  }
  list(
    items = items,
    terms = attr(frame, "terms"),
    levels = stats::.getXlevels(terms, frame),
    variables = intersect(c(all.vars(left), all.vars(terms)), colnames(table))
  )
}

in_formula <- function(code) {
  tryCatch(code, error = function(error) refuse("formula: ", conditionMessage(error)))
}

covariate_frame <- function(terms, table) {
  in_formula(stats::model.frame(terms, table, na.action = stats::na.pass))
}

formula_items <- function(design, table) {
  evaluate <- function(item, name) {
    column <- in_formula(eval(item, table, environment(design$terms)))
    if (NROW(column) != nrow(table) || is.function(column)) {
      refuse("formula: `", name, "` does not have a value for each of the ", nrow(table), " rows")
    }
    column
  }
  Map(evaluate, design$items, names(design$items))
}

# A plain term keeps its column, so that a factor's levels are tested together. Any other has its columns of the model
# matrix, as in `lm`.
formula_covariates <- function(design, table) {
  frame <- covariate_frame(design$terms, table)
  variables <- attr(design$terms, "factors")
  columns <- list()
  for (term in seq_along(attr(design$terms, "term.labels"))) {
    used <- which(variables[, term] > 0)
    if (length(used) == 1 && NCOL(frame[[used]]) == 1) {
      columns[[names(frame)[[used]]]] <- frame[[used]]
    } else {
      columns <- c(columns, term_columns(design, frame, term))
    }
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

# New rows may lack the covariates, and the engine then says what follows from that.
formula_columns <- function(design, table, is_new) {
  if (is.null(design)) {
    return(list())
  }
  absent <- setdiff(design$variables, colnames(table))
  has <- function(expression) !is_new || !any(all.vars(expression) %in% absent)
  design$items <- Filter(has, design$items)
  c(formula_items(design, table), if (has(design$terms)) formula_covariates(design, table))
}
