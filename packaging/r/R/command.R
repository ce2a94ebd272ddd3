# Runs the bsmc command.

doubtful <- 3

fail <- function(message, status = NA) {
  stop(errorCondition(message, status = status, class = "bsm_error"))
}

# A bare name could be taken for an option or a command.
path_word <- function(path) sub("^([^/])", "./\\1", path.expand(path))

option_words <- function(name, value) {
  option <- paste0("--", chartr("_", "-", name))
  if (is.null(value) || isFALSE(value)) return(NULL)
  if (isTRUE(value)) return(option)
  if (is.null(names(value))) return(paste0(option, "=", as_cells(value, identity, "NA")))
  as_headers <- function(headers) paste(csv_quote(headers), collapse = ",")
  texts <- vapply(as.list(value), if (name == "column") as_headers else as_json, "")
  paste0(option, "=", names(value), "=", texts)
}

# What the command said on standard error, having left a saved run.
run_bsmc <- function(words, scratch) {
  bsmc <- Sys.getenv("BSMC", "bsmc")
  if (file.access(bsmc, 1) != 0 && !nzchar(Sys.which(bsmc))) {
    fail(sprintf("cannot run '%s'. Install bsmc, or set BSMC", bsmc))
  }
  log <- file.path(scratch, "messages")
  Encoding(words) <- "unknown"
  status <- system2(bsmc, shQuote(words), stdout = FALSE, stderr = log)
  said <- paste(readLines(log, encoding = "UTF-8"), collapse = "\n")
  said <- gsub(paste0(scratch, "/"), "", said, fixed = TRUE)
  if (!status %in% c(0, doubtful)) {
    fail(if (nzchar(said)) said else paste("bsmc ended with status", status), status)
  }
  said
}

bsm_sample <- function(model, data = NULL, ..., output = NULL) {
  options <- list(...)
  if (sum(nzchar(names(options))) < length(options)) fail("each option needs a name")
  scratch <- tempfile("bsm-")
  dir.create(scratch)
  on.exit(unlink(scratch, recursive = TRUE))

  sources <- if (is.null(names(data))) as.list(data) else list(data)
  files <- Map(as_file, sources, sprintf("%s/data%d", scratch, seq_along(sources)))
  folder <- path.expand(c(output, options[["resume"]], file.path(scratch, "run"))[1])
  said <- run_bsmc(c(
    "run", path_word(c(model, unlist(files))), paste0("--output=", folder),
    unlist(Map(option_words, names(options), options))
  ), scratch)

  fit <- read_fit(folder)
  if (!fit$trusted) {
    warn_if_untrusted(fit, said)
  } else if (nzchar(said)) {
    warning(warningCondition(said, class = "bsm_warning"))
  }
  fit
}
