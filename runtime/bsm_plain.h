/* What the plain kernels call: failed checks, and the numerical side of draws and densities. */
#ifndef BSM_PLAIN_H
#define BSM_PLAIN_H

#include "bsm_model.h"

/* Ends loading with a message about a place in the model; with a line of 0, the message holds its
 * own place. Doubles follow: one for each {} in `message`, and then the indices of an element of
 * each input that `inputs` names, separated by spaces. The message says where those were read. */
__attribute__((cold, noreturn)) void bsm_check_failed(bsm_context *context, double line,
                                                      double column, const char *message,
                                                      const char *inputs, ...);
/* Fails if any element of the input is missing. */
void bsm_check_complete(bsm_context *context, double line, double column, const char *input);
/* Fails if any element that is not missing lies outside [lo, hi]. */
void bsm_check_bounds(bsm_context *context, double line, double column, const char *input,
                      double lo, double hi);

/* A starting point inside a range, for a density that has no draw. */
double bsm_guess_between(bsm_rng *rng, double lo, double hi, double whole);

/* A draw from [lo, hi] by inverting a distribution function F. Each call gives a point, and the
 * next takes log(F / (1 - F)) there, until the point is NaN. The draw is then in search[0]. */
enum { BSM_SEARCH_SIZE = 16 };
double bsm_search_begin(double *search, bsm_rng *rng, double lo, double hi, double whole);
double bsm_search_next(double *search, double log_odds);

/* The integral of a density over [lo, hi], or its sum over the whole numbers there. Each call puts
 * points at the start of `work` and gives their count; the caller replaces each by its log density
 * and calls again. When the count is 0, the log of the integral is in work[0]: infinite or NaN if
 * there is none. */
enum { BSM_INTEGRAL_SIZE = 32768 };
double bsm_integral_begin(double *work, double lo, double hi, double whole);
double bsm_integral_next(double *work);

#endif
