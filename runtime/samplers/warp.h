/* A smooth bend of one axis, after which a skewed posterior looks more nearly normal. The log or
 * logit of an unknown that may lie near its bound has an exponential tail along that axis alone,
 * which no ellipse covers well. */
#ifndef BSM_WARP_H
#define BSM_WARP_H

#include "samplers/density.h"

/* In units of `scale` from `centre`, a side with bend c > 0 maps the bent distance u to the true
 * distance t = u + c u^2, which gives a normal an exponential tail. With c < 0, u = t - c t^2. */
typedef struct {
  double centre, scale;
  double bends[2]; /* below the centre, and above */
} bsm_warp;

/* Each changes one axis of a strip. They keep the points' densities true to the new axis. */
void bsm_warp_bend(const bsm_warp *warp, double *axis, double *densities);
void bsm_warp_unbend(const bsm_warp *warp, double *axis, double *densities);

/* One axis of a weighted sample, whose strips are `stride` apart. The weights' mean is 1. */
typedef struct {
  const double *first_strip, *weights;
  bsm_int stride, count;
} bsm_margin;

typedef struct {
  double mean, sd, skewness;
} bsm_moments;

bsm_moments bsm_margin_moments(bsm_margin margin);
bsm_warp bsm_warp_fit(bsm_margin margin);

#endif
