# A saved run, read into labelled arrays.

format_version <- 1
untrusted <- "THESE DRAWS ARE NOT TO BE TRUSTED"
figures <- c("mean", "sd", "q2.5", "q50", "q97.5", "mcse", "ess_bulk", "ess_tail", "rhat")

# A save that was cut short leaves the newest files in a hidden folder.
locate <- function(folder, name) {
  Encoding(name) <- "unknown"
  newer <- paste(folder, ".bsm-saved", name, sep = "/")
  if (file.exists(newer)) newer else paste(folder, name, sep = "/")
}

# NumPy's order is row-major, and R's column-major.
read_npy <- function(path, extents) {
  connection <- file(path, "rb")
  on.exit(close(connection))
  start <- as.integer(readBin(connection, "raw", 10))
  readBin(connection, "raw", start[9] + 256 * start[10])
  values <- readBin(connection, "double", prod(extents), endian = "little")
  if (length(values) < prod(extents)) fail(paste0(path, ": the saved run is damaged"))
  aperm(array(values, rev(extents)))
}

# Such as "2,3", for each element of an array with these labels, in R's order.
index_texts <- function(labels) {
  do.call(paste, c(unname(expand.grid(labels, stringsAsFactors = FALSE)), sep = ","))
}

axis_labels <- function(entry) {
  labels <- lapply(entry$axes, function(axis) {
    if (is.null(axis$labels)) sprintf("%.0f", axis$first + seq_len(axis$length) - 1)
    else as.character(axis$labels)
  })
  names(labels) <- vapply(entry$axes, function(axis) c(axis$name, "")[1], "")
  if (is.null(entry$elements)) return(labels)
  list(aperm(array(index_texts(labels), lengths(labels)))[unlist(entry$elements) + 1])
}

read_draws <- function(entry, folder, record) {
  labels <- axis_labels(entry)
  extents <- c(record$chains, record$draws, unname(lengths(labels)))
  draws <- read_npy(locate(folder, entry$file), extents)
  dimnames(draws) <- c(list(chain = NULL, draw = NULL), labels)
  draws
}

read_summary <- function(variables) {
  columns <- lapply(figures, function(key) {
    vapply(variables, function(element) c(element[[key]], NA_real_)[1], 0, USE.NAMES = FALSE)
  })
  data.frame(structure(columns, names = figures), row.names = names(variables))
}

read_fit <- function(folder) {
  path <- locate(folder, "run.json")
  if (!file.exists(path)) fail(paste0(folder, ": this is not a saved run"))
  record <- jsonlite::read_json(path)
  if (!identical(record$format, "bsm run") || record$format_version != format_version) {
    fail(paste0(folder, ": this is not a saved run of format version ", format_version))
  }
  kept <- Filter(function(entry) !is.null(entry$file), record$arrays)
  structure(class = "bsm_fit", list(
    draws = lapply(kept, read_draws, folder, record),
    summary = read_summary(record$variables),
    trusted = record$diagnostics$trusted,
    warnings = as.character(record$diagnostics$warnings),
    record = record
  ))
}

# It is shown at once, since R reduces more than ten deferred warnings to a count.
warn_if_untrusted <- function(fit, reasons = fit$warnings) {
  if (fit$trusted) return(invisible())
  before <- options(warn = max(1, getOption("warn")))
  on.exit(options(before))
  warning(warningCondition(paste(c(untrusted, reasons), collapse = "\n"), class = "bsm_untrusted"))
}

bsm_load <- function(folder) {
  fit <- read_fit(path.expand(folder))
  warn_if_untrusted(fit)
  fit
}

summary.bsm_fit <- function(object, ...) {
  warn_if_untrusted(object)
  object$summary
}

print.bsm_fit <- function(x, rows = 30, ...) {
  kept <- which(sub("\\[.*", "", rownames(x$summary)) %in% names(x$draws))
  shown <- x$summary[kept[seq_along(kept) <= rows], ]
  print(shown, digits = 4)
  left <- nrow(x$summary) - nrow(shown)
  if (left > 0) cat("...", left, "more in summary()\n")
  writeLines(c(if (!x$trusted) untrusted, x$warnings))
  invisible(x)
}

as_draws.bsm_fit <- function(x, ...) {
  warn_if_untrusted(x)
  elements <- unlist(use.names = FALSE, Map(function(name, draws) {
    labels <- dimnames(draws)[-(1:2)]
    if (length(labels) == 0) name else sprintf("%s[%s]", name, index_texts(labels))
  }, names(x$draws), x$draws))
  draws <- array(unlist(x$draws, use.names = FALSE),
    c(x$record$chains, x$record$draws, length(elements)), list(NULL, NULL, elements))
  defined <- elements %in% rownames(x$summary)
  posterior::as_draws_array(aperm(draws[, , defined, drop = FALSE], c(2, 1, 3)))
}
