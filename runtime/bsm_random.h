/* Random draws that generated code calls. A parameter outside its domain gives NaN. */
#ifndef BSM_RANDOM_H
#define BSM_RANDOM_H

#include "bsm_model.h"

double bsm_uniform_draw(bsm_rng *rng); /* strictly between 0 and 1 */
double bsm_standard_normal_draw(bsm_rng *rng);
double bsm_standard_exponential_draw(bsm_rng *rng);
double bsm_gamma_draw(bsm_rng *rng, double shape, double rate);
double bsm_beta_draw(bsm_rng *rng, double a, double b);
double bsm_poisson_draw(bsm_rng *rng, double rate);
double bsm_binomial_draw(bsm_rng *rng, double n, double p);
double bsm_von_mises_draw(bsm_rng *rng, double mean, double concentration);

/* The next `count` draws, at most BSM_PADDING of them, for a vector load. They stay in place until
 * the next draw. */
const double *bsm_uniform_draws(bsm_rng *rng, bsm_int count);
const double *bsm_standard_normal_draws(bsm_rng *rng, bsm_int count);

/* Cut to [lo, hi], and right in the far tails. The gamma's rate and the beta's parameters may be
 * 0 or negative, and the gamma's shape too, where the range keeps the density proper. */
double bsm_normal_draw_between(bsm_rng *rng, double mean, double sd, double lo, double hi);
double bsm_gamma_draw_between(bsm_rng *rng, double shape, double rate, double lo, double hi);
double bsm_beta_draw_between(bsm_rng *rng, double a, double b, double lo, double hi);

/* Generalised inverse Gaussian: density x^(order - 1) exp(-rate x - scale / x). A rate or scale
 * of 0 is allowed where the density stays proper. */
double bsm_gig_draw(bsm_rng *rng, double order, double rate, double scale);
double bsm_gig_draw_between(bsm_rng *rng, double order, double rate, double scale, double lo,
                            double hi);

/* Vectors, and row-major square matrices, with `rows` rows. */
void bsm_dirichlet_draw(bsm_rng *rng, double *out, double rows, const double *alpha);
void bsm_multinomial_draw(bsm_rng *rng, double *out, double rows, double n, const double *weights);
void bsm_mv_normal_draw(bsm_rng *rng, double *out, double rows, const double *mean,
                        const double *cholesky);
void bsm_mv_student_t_draw(bsm_rng *rng, double *out, double rows, double df,
                           const double *location, const double *cholesky);
/* `rate` is the inverse of the scale. Both use the mean of their matrix and its transpose. */
void bsm_wishart_draw(bsm_rng *rng, double *out, double rows, double df, const double *rate);
void bsm_inverse_wishart_draw(bsm_rng *rng, double *out, double rows, double df,
                              const double *scale);
void bsm_lkj_draw(bsm_rng *rng, double *out, double rows, double eta);

#endif
