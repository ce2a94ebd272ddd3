# Writes R's data as the files that a model reads, with every digit kept.

# Each element as text. A factor gives its labels, never its codes.
as_cells <- function(x, quote, missing) {
  cells <- if (is.logical(x)) {
    ifelse(x, "true", "false")
  } else if (is.numeric(x)) {
    sub("Inf", "1e999", sprintf("%.17g", as.double(x)), fixed = TRUE)
  } else {
    quote(as_utf8(as.character(x)))
  }
  replace(cells, is.na(x), missing)
}

# In the C locale, R would spell out the bytes of text that is UTF-8 already.
as_utf8 <- function(text) {
  unmarked <- Encoding(text) == "unknown" & validUTF8(text)
  if (any(unmarked)) Encoding(text[unmarked]) <- "UTF-8"
  enc2utf8(text)
}

json_quote <- function(text) {
  distinct <- unique(text)
  vapply(distinct, jsonlite::toJSON, "", auto_unbox = TRUE, USE.NAMES = FALSE)[match(text, distinct)]
}

csv_quote <- function(text) sprintf('"%s"', gsub('"', '""', text, fixed = TRUE))

# Names that tell the items apart are keys, as for values by label.
json_list <- function(items, keys = NULL) {
  if (is.null(keys) || anyDuplicated(keys)) {
    return(sprintf("[%s]", paste(items, collapse = ",")))
  }
  sprintf("{%s}", paste(json_quote(as_utf8(keys)), items, sep = ":", collapse = ","))
}

json_array <- function(cells, extents) {
  if (length(extents) == 1) return(json_list(cells))
  rows <- matrix(cells, nrow = extents[1])
  json_list(vapply(seq_len(extents[1]), function(k) json_array(rows[k, ], extents[-1]), ""))
}

as_json <- function(x) {
  if (is.data.frame(x)) x <- as.matrix(x)
  if (is.list(x)) return(json_list(vapply(x, as_json, ""), names(x)))
  cells <- as_cells(x, json_quote, "null")
  if (length(dim(x)) > 1) return(json_array(cells, dim(x)))
  if (length(x) == 1 && is.null(names(x))) cells else json_list(cells, names(x))
}

as_csv <- function(frame) {
  # A matrix column X spreads into X.1, X.2 and so on.
  columns <- do.call(c, unname(Map(function(name, column) {
    if (!is.matrix(column)) return(structure(list(column), names = name))
    places <- seq_len(ncol(column))
    structure(lapply(places, function(k) column[, k]), names = paste0(name, ".", places))
  }, names(frame), frame)))
  cells <- lapply(unname(columns), as_cells, csv_quote, "NA")
  c(paste(csv_quote(as_utf8(names(columns))), collapse = ","), do.call(paste, c(cells, sep = ",")))
}

# A path to the source: its own, or that of a new file named after the stem.
as_file <- function(source, stem) {
  if (is.character(source)) return(source)
  if (!is.list(source) || is.null(names(source))) {
    stop("data must be a named list, a data frame or a path", call. = FALSE)
  }
  table <- is.data.frame(source)
  path <- paste0(stem, if (table) ".csv" else ".json")
  writeLines(if (table) as_csv(source) else as_json(source), path, useBytes = TRUE)
  path
}
