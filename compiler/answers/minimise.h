/* Finding the least value of a function that may be flat, kinked or discontinuous. */
#ifndef BSMC_MINIMISE_H
#define BSMC_MINIMISE_H

#include <stdbool.h>

/* Neither kind of function gives NaN. */
typedef double Curve(double x, void *context);
typedef double Surface(const double *x, void *context);

typedef struct {
  double x, height;
} Spot;

/* Whether a height is lower than another by more than rounding. */
bool minimise_improves(double height, double other);

/* Tries the ascending `marks`, an stb_ds array, and goes on past their ends while that helps. It
 * then looks between the best of them, to within `tolerance` and six digits. Marks and `start` win
 * ties. If the curve falls for ever, x is infinite. */
Spot minimise_curve(Curve *curve, void *context, const double *marks, Spot start, double tolerance);

/* The simplex method of Nelder and Mead. It moves `x`, an stb_ds array, and returns its height. */
double minimise_surface(Surface *surface, void *context, double *x, const double *steps);

#endif
