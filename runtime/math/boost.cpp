/* Boost.Math for C, in plain doubles and with no C++ library. */
#include "math/boost.h"

#define BOOST_MATH_STANDALONE
#define BOOST_NO_EXCEPTIONS
#define BOOST_MATH_PROMOTE_DOUBLE_POLICY false
#define BOOST_MATH_DOMAIN_ERROR_POLICY ignore_error
#define BOOST_MATH_POLE_ERROR_POLICY ignore_error
#define BOOST_MATH_OVERFLOW_ERROR_POLICY ignore_error
#define BOOST_MATH_EVALUATION_ERROR_POLICY ignore_error
#define BOOST_MATH_ROUNDING_ERROR_POLICY ignore_error
#define NDEBUG
/* Boost includes <iostream> without using it, which would bring in the C++ library. */
#define _GLIBCXX_IOSTREAM

/* Boost calls each function at start-up, to fill tables that for doubles are constants already. */
namespace boost::math::detail
{
struct no_warm_up {
  static void force_instantiate()
  {
  }
};
#define SKIP_WARM_UP(name)                                                                         \
  template <class T, class Policy> struct name;                                                    \
  template <class Policy> struct name<double, Policy> : no_warm_up {                               \
  }
#define SKIP_TAGGED_WARM_UP(name)                                                                  \
  template <class T, class Policy, class Tag> struct name;                                         \
  template <class Policy, class Tag> struct name<double, Policy, Tag> : no_warm_up {               \
  }
SKIP_WARM_UP(digamma_initializer);
SKIP_WARM_UP(erf_inv_initializer);
SKIP_WARM_UP(igamma_initializer);
SKIP_WARM_UP(lgamma_initializer);
SKIP_WARM_UP(trigamma_initializer);
SKIP_TAGGED_WARM_UP(erf_initializer);
SKIP_TAGGED_WARM_UP(expm1_initializer);
} // namespace boost::math::detail

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

double bsm_boost_digamma(double x)
{
  return boost::math::digamma(x);
}

double bsm_boost_trigamma(double x)
{
  return boost::math::trigamma(x);
}

double bsm_boost_erfc_inverse(double p)
{
  return boost::math::erfc_inv(p);
}

double bsm_boost_gamma_p(double shape, double x)
{
  return boost::math::gamma_p(shape, x);
}

double bsm_boost_gamma_q(double shape, double x)
{
  return boost::math::gamma_q(shape, x);
}

double bsm_boost_gamma_p_inverse(double shape, double p)
{
  return boost::math::gamma_p_inv(shape, p);
}

double bsm_boost_beta_p(double a, double b, double x)
{
  return boost::math::ibeta(a, b, x);
}

double bsm_boost_beta_q(double a, double b, double x)
{
  return boost::math::ibetac(a, b, x);
}

double bsm_boost_beta_p_inverse(double a, double b, double p)
{
  return boost::math::ibeta_inv(a, b, p);
}
