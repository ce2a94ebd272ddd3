/* The functions that come from Boost.Math. A fault gives NaN or an infinity. */
#ifndef BSM_BOOST_H
#define BSM_BOOST_H

#ifdef __cplusplus
extern "C" {
#endif

double bsm_boost_digamma(double x);
double bsm_boost_trigamma(double x);
double bsm_boost_erfc_inverse(double p);
double bsm_boost_gamma_p(double shape, double x);
double bsm_boost_gamma_q(double shape, double x);
double bsm_boost_gamma_p_inverse(double shape, double p);
double bsm_boost_beta_p(double a, double b, double x);
double bsm_boost_beta_q(double a, double b, double x);
double bsm_boost_beta_p_inverse(double a, double b, double p);

#ifdef __cplusplus
}
#endif

#endif
