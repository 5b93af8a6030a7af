#' @useDynLib fabmix, .registration = TRUE, .fixes = "C_"
NULL

# Asks the compiled engine for something. `src/rust/src/lib.rs` lists the commands.
engine <- function(command, ..., threads = NULL) {
  threads <- as_count(threads %||% getOption("fabmix.threads"), "threads", most = 1024)
  request <- list(command = command, threads = threads, width = screen_width(), ...)
  reply <- .Call(C_answer, rapply(request, as_utf8, "character", how = "replace"), poll)
  if (!is.null(reply$error)) {
    refuse(reply$error)
  }
  reply$value
}

# The engine calls this while it works, with any line of its log.
poll <- function(line = NULL) {
  if (!is.null(line)) {
    message(line)
  }
  .Call(C_check_interrupt)
}

as_utf8 <- function(text) {
  text <- enc2utf8(text)
  if (!all(validUTF8(text))) {
    refuse("some text is not valid UTF-8; read its file in the right encoding, or convert it with iconv()")
  }
  text
}

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = "fabmix_error"))
}

# These kinds of note only say how the table was read. Any other could change the answer or its meaning.
routine_notes <- c("SetAside", "Abridged", "EmptyRows", "Selection", "Waves", "Outliers")

signal_notes <- function(notes) {
  for (at in seq_along(notes$text)) {
    kind <- notes$kind[[at]]
    if (kind %in% routine_notes) {
      note <- list(message = paste0(notes$text[[at]], "\n"), call = NULL, kind = kind)
      message(structure(note, class = c("fabmix_note", "message", "condition")))
    } else {
      warning(warningCondition(notes$text[[at]], kind = kind, class = "fabmix_note"))
    }
  }
}

as_count <- function(value, name, least = 1, most = .Machine$integer.max) {
  if (is.null(value)) {
    return(NULL)
  }
  if (!is.numeric(value) || !isTRUE(value == round(value) & value >= least & value <= most)) {
    refuse(name, ": give one whole number from ", least, " to ", most)
  }
  as.integer(value)
}

as_flag <- function(value, name) {
  if (!isTRUE(value) && !isFALSE(value)) {
    refuse(name, ": give TRUE or FALSE")
  }
  isTRUE(value)
}

as_path <- function(value, name) {
  if (!is.character(value) || length(value) != 1 || is.na(value) || !nzchar(value)) {
    refuse(name, ": give one path")
  }
  path.expand(value)
}

# R's methods must take `...`, in which a misspelt argument would vanish.
refuse_others <- function(...) {
  if (...length() > 0) {
    name <- c(...names(), "")[[1]]
    refuse(if (nzchar(name)) paste0("there is no argument `", name, "`") else "give further arguments by name")
  }
}

`%||%` <- function(value, otherwise) {
  if (is.null(value)) otherwise else value
}
