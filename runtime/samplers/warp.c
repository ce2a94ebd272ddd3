/* Applies warps, and fits them by the likelihood of a normal on the bent axis. */
#include "samplers/warp.h"

#include "base/kernel.h"
#include "math/dense.h"

#include <math.h>

enum { CENTRE, SCALE, BELOW, ABOVE, PARAMETERS, STEPS = 4 };
static const double least_bend = -0.3, greatest_bend = 1.5, longest_step = 0.5;

/* A distance t, bent by c: where it goes, and the slope there. */
typedef struct {
  double distance, slope;
} Bent;

BSM_INLINE Bent bend(double t, double c)
{
  const double reach = fabs(c * t), root = sqrt(1 + 4 * reach);
  const double inverse = 1 / (root * (1 + root));
  return (Bent){c > 0 ? 2 * t * root * inverse : t * (1 + reach),
                c > 0 ? (1 + root) * inverse : 1 + 2 * reach};
}

/* The bend of the opposite sign undoes it. */
BSM_KERNEL static void apply(bsm_warp warp, double sign, double *restrict axis,
                             double *restrict densities)
{
  const double inverse = 1 / warp.scale, below = sign * warp.bends[0], above = sign * warp.bends[1];
#pragma omp simd
  for (int p = 0; p < BSM_STRIP; p++) {
    const double t = (axis[p] - warp.centre) * inverse;
    const Bent bent = bend(t, t > 0 ? above : below);
    axis[p] = warp.centre + warp.scale * bent.distance;
    densities[p] /= bent.slope;
  }
}

void bsm_warp_bend(const bsm_warp *warp, double *axis, double *densities)
{
  apply(*warp, 1, axis, densities);
}

void bsm_warp_unbend(const bsm_warp *warp, double *axis, double *densities)
{
  apply(*warp, -1, axis, densities);
}

/* Each point's derivatives of its log likelihood, by the parameters. */
BSM_INLINE void find_scores(bsm_warp warp, const double *restrict axis,
                            double scores[restrict PARAMETERS][BSM_STRIP])
{
  const double inverse = 1 / warp.scale, below = warp.bends[0], above = warp.bends[1];
#pragma omp simd
  for (int p = 0; p < BSM_STRIP; p++) {
    const double t = (axis[p] - warp.centre) * inverse, c = t > 0 ? above : below;
    const Bent bent = bend(t, c);
    const double u = bent.distance, flattening = c > 0 ? bent.slope * bent.slope : 1 / bent.slope;
    const double by_t = -u * bent.slope - 2 * (t > 0 ? c : -c) * flattening;
    const double by_c = fabs(u) * (c > 0 ? u * u * bent.slope : t * t) - 2 * fabs(t) * flattening;
    scores[CENTRE][p] = -by_t;
    scores[SCALE][p] = -by_t * t - 1;
    scores[BELOW][p] = t > 0 ? 0 : by_c;
    scores[ABOVE][p] = t > 0 ? by_c : 0;
  }
}

/* The mean scores, and then their mean products, which estimate the information. */
BSM_KERNEL static void sum_scores(bsm_warp warp, bsm_margin margin, double *means, double *products)
{
  double sums[PARAMETERS][PARAMETERS + 1][BSM_STRIP] = {0}, scores[PARAMETERS][BSM_STRIP];
  const double *axis = margin.first_strip;
  for (bsm_int first = 0; first < margin.count; first += BSM_STRIP, axis += margin.stride) {
    const double *weights = margin.weights + first;
    find_scores(warp, axis, scores);
    for (int a = 0; a < PARAMETERS; a++) {
      for (int p = 0; p < BSM_STRIP; p++)
        sums[a][PARAMETERS][p] += weights[p] * scores[a][p];
      for (int b = 0; b <= a; b++)
        for (int p = 0; p < BSM_STRIP; p++)
          sums[a][b][p] += weights[p] * scores[a][p] * scores[b][p];
    }
  }
  for (int a = 0; a < PARAMETERS; a++)
    for (int p = 0; p < BSM_STRIP; p++) {
      means[a] += sums[a][PARAMETERS][p] / (double)margin.count;
      for (int b = 0; b <= a; b++)
        products[a * PARAMETERS + b] += sums[a][b][p] / (double)margin.count;
    }
}

bsm_moments bsm_margin_moments(bsm_margin margin)
{
  double mean = 0, variance = 0, third = 0;
  for (int pass = 0; pass < 2; pass++) {
    const double *axis = margin.first_strip, centre = mean;
    mean = variance = third = 0;
    for (bsm_int first = 0; first < margin.count; first += BSM_STRIP, axis += margin.stride)
      for (int p = 0; p < BSM_STRIP; p++) {
        const double offset = axis[p] - centre, term = margin.weights[first + p] * offset;
        mean += term;
        variance += term * offset;
        third += term * offset * offset;
      }
    mean = centre + mean / (double)margin.count;
  }
  const double sd = sqrt(variance / (double)margin.count);
  return (bsm_moments){mean, sd, third / variance / sd};
}

/* Small bends of -c and c give a skewness of about 6 c. */
static bsm_warp guess(bsm_moments moments)
{
  const double c = fmax(-0.25, fmin(0.25, moments.skewness / 6));
  return (bsm_warp){moments.mean - c * moments.sd,
                    moments.sd * (1 - fabs(c)),
                    {c > 0 ? -c / 2 : -c, c > 0 ? c : c / 2}};
}

bsm_warp bsm_warp_fit(bsm_margin margin)
{
  bsm_warp warp = guess(bsm_margin_moments(margin));
  for (int k = 0; k < STEPS; k++) {
    double step[PARAMETERS] = {0}, information[PARAMETERS * PARAMETERS] = {0};
    sum_scores(warp, margin, step, information);
    for (int a = 0; a < PARAMETERS; a++)
      information[a * PARAMETERS + a] += 0.1;
    if (!bsm_cholesky_in_place(PARAMETERS, information))
      break;
    bsm_lower_solve(PARAMETERS, information, step);
    const bool close = bsm_dot(PARAMETERS, step, step) < 0.002;
    bsm_lower_transpose_solve(PARAMETERS, information, step);
    const double share = fmin(1, longest_step / sqrt(bsm_dot(PARAMETERS, step, step)));
    warp.centre += share * step[CENTRE] * warp.scale;
    warp.scale *= exp(share * step[SCALE]);
    for (int side = 0; side < 2; side++)
      warp.bends[side] =
          fmax(least_bend, fmin(greatest_bend, warp.bends[side] + share * step[BELOW + side]));
    if (close)
      break;
  }
  return warp;
}
