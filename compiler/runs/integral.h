/* Integrals over one element of an unknown, as expressions of the other unknowns. */
#ifndef BSMC_INTEGRAL_H
#define BSMC_INTEGRAL_H

#include "rewrite/joint.h"
#include "runs/opened.h"

/* Both give the log of the integral of exp(log_density) over the element `ref`, or NULL. */

/* The density must be the element's conditional in `joint`, up to a constant. */
Expr *integral_closed(const Joint *joint, Expr *ref, Expr *log_density);
/* By quadrature, if the density is made of parts that have one mode. */
Expr *integral_numerical(Opened *run, Expr *ref, Expr *log_density);

#endif
