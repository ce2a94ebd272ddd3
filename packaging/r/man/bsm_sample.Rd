\name{bsm_sample}
\alias{bsm_sample}
\alias{bsm_load}
\title{Sample a model, or read a saved run}
\description{
  \code{bsm_sample} runs the \command{bsmc} on the \env{PATH}, or the one that \env{BSMC} names.
  A fault is an error of class \code{bsm_error}. Draws that are not to be trusted come with a
  warning of class \code{bsm_untrusted}.
}
\usage{
bsm_sample(model, data = NULL, ..., output = NULL)
bsm_load(folder)
}
\arguments{
  \item{model}{The path of a \file{.bsm} file.}
  \item{data}{A named list, a data frame or a file's path, or an unnamed list of those.}
  \item{...}{The command's options, such as \code{ess = 4000}, \code{prior_only = TRUE},
    \code{fix = list(sigma = 2)} or \code{column = list(y = "Outcome")}.}
  \item{output}{A folder to save the run in.}
  \item{folder}{A saved run.}
}
\value{
  A \code{bsm_fit}, which \code{posterior::as_draws} accepts. It is a list of:
  \item{draws}{For each kept variable, a labelled array indexed by chain, draw and its own axes.}
  \item{summary}{A data frame with a row for each element.}
  \item{trusted, warnings}{Whether the diagnostics passed, and what they said.}
  \item{record}{All of the run's \file{run.json}.}
}
