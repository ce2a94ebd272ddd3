# Tests the R package against conjugate posteriors. BSMC names the compiler.
library(bsm)

model <- "packaging/tests/towns.bsm"
odd <- '\u00c5 "b", c'
levels <- structure(c(6, 0), names = c(odd, "NA"))
data <- list(town = c(odd, "NA", odd), y = c(1, 4, 2), level = levels)
folder <- tempfile("it's \"odd\" ")

has_means <- function(fit, wanted) {
  stopifnot(
    identical(dimnames(fit$draws$mu)$towns, c("NA", odd)),
    abs(apply(fit$draws$mu, 3, mean) - wanted) < 0.12,
    abs(summary(fit)["mu[NA]", "mean"] - wanted[1]) < 0.12
  )
}

signals <- function(code, class, words) {
  condition <- tryCatch(code, condition = identity)
  stopifnot(inherits(condition, class), grepl(words, conditionMessage(condition), fixed = TRUE))
}

# A list, with a matrix and an infinity.
x <- matrix(1:6 / 7, 2, 3)
fit <- bsm_sample(model, c(data, list(X = x, ceiling = Inf)), seed = 1, chains = 3, draws = 500)
has_means(fit, c(2, 3))
draws <- posterior::as_draws_array(fit)
stopifnot(
  identical(dim(fit$draws$mu), c(3L, 500L, 2L)),
  identical(unname(fit$draws$echo[1, 1, , ]), x),
  fit$draws$endless == 1,
  setequal(posterior::variables(draws), rownames(fit$summary)),
  draws[, , "echo[2,0]"] == x[2, 1],
  draws[, , "below[2,1]"] == 21,
  as.vector(draws[, 2, "mu[NA]"]) == fit$draws$mu[2, , "NA"],
  abs(posterior::rhat(draws[, , "mu[NA]", drop = TRUE]) - fit$summary["mu[NA]", "rhat"]) < 1e-6,
  any(grepl("mu[NA]", capture.output(print(fit)), fixed = TRUE))
)

# Data frames, with a factor and a missing value.
rows <- data.frame(town = factor(c(odd, "NA", odd, "NA")), "Out, come" = c(1, 4, 2, NA),
  check.names = FALSE)
towns <- data.frame(town = names(levels), level = unname(levels))
fit <- bsm_sample(model, list(rows, towns), column = list(y = "Out, come"), seed = 1)
has_means(fit, c(2, 3))
stopifnot(abs(mean(fit$draws$y[, , "4"]) - 2) < 0.2)

# Options, and saving.
fixed <- structure(list(0.25), names = sprintf("mu[%s]", odd))
fit <- bsm_sample(model, data, keep = "mu", fix = fixed, seed = 1e6, output = folder)
has_means(fit, c(2, 0.25))
stopifnot(identical(names(fit$draws), "mu"), identical(bsm_load(folder), fit))
has_means(bsm_sample(model, data, prior_only = TRUE, seed = 1), c(0, 6))

# Faults and doubts.
wrong <- file.path(folder, "wrong.bsm")
writeLines("x ~ Nromal(0, 1)", wrong)
signals(bsm_sample(wrong), "bsm_error", "wrong.bsm:1:5")
signals(bsm_sample(model, data[1:2]), "bsm_error", "'level'")
signals(bsm_sample(model, data, chians = 2), "bsm_error", "--chains")
signals(bsm_load(tempdir()), "bsm_error", "not a saved run")
signals(bsm_sample(model, data, method = "metropolis", draws = 3, seed = 1, output = folder),
  "bsm_untrusted", "too few draws")
signals(posterior::as_draws(suppressWarnings(bsm_load(folder))), "bsm_untrusted", "NOT TO BE")
cat("The R package passed.\n")
