/* Gauss-Legendre quadrature. */
#ifndef BSM_QUADRATURE_H
#define BSM_QUADRATURE_H

typedef double bsm_integrand(const void *shared, double t);

/* The integral over the range between two points, given in either order. It is right to rounding
 * if the integrand's log is smooth and changes by no more than a few units. */
static inline double bsm_integrate_panel(bsm_integrand *f, const void *shared, double from,
                                         double to)
{
  static const double nodes[] = {0.1252334085114689, 0.3678314989981802, 0.5873179542866175,
                                 0.7699026741943047, 0.9041172563704748, 0.9815606342467192};
  static const double weights[] = {0.2491470458134027, 0.23349253653835464, 0.20316742672306565,
                                   0.1600783285433461, 0.10693932599531888, 0.04717533638651202};
  const double half = (to - from) / 2;
  const double middle = from + half;
  double sum = 0;
  for (int i = 0; i < 6; i++)
    sum += weights[i] * (f(shared, middle - half * nodes[i]) + f(shared, middle + half * nodes[i]));
  return sum * (half < 0 ? -half : half);
}

#endif
