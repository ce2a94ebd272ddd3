/* Draws from a mixture of Student-t densities and evaluates it, a strip of points at a time. */
#include "samplers/proposal.h"

#include "base/kernel.h"
#include "bsm_math.h"

#include <float.h>

static const double first_tail_share = 0.05;
/* An approximate mass may be far off, and a mode that is never visited is never corrected. */
static const double least_mode_weight = 0.05;

static void copy_component(const bsm_proposal *owner, const bsm_component *from, bsm_component *to)
{
  if (!to->mean) {
    to->mean = bsm_crew_doubles(owner->crew, owner->size);
    to->factor = bsm_crew_doubles(owner->crew, owner->size * owner->size);
  }
  to->weight = from->weight;
  bsm_copy(owner->size, from->mean, to->mean);
  bsm_copy(owner->size * owner->size, from->factor, to->factor);
}

bsm_component *bsm_proposal_add(bsm_proposal *proposal, const bsm_component *like)
{
  bsm_component *added = &proposal->components[proposal->count++];
  copy_component(proposal, like, added);
  return added;
}

bsm_proposal *bsm_proposal_new(const bsm_modes *modes)
{
  const bsm_density *density = modes->density;
  bsm_proposal *proposal = BSM_NEW(density->crew->context, bsm_proposal, 1);
  proposal->crew = density->crew;
  proposal->size = density->size;
  proposal->df = 8 + 4 * density->size;
  proposal->tail_share = first_tail_share;
  proposal->unimodal = modes->count == 1;
  proposal->warps = BSM_NEW(density->crew->context, bsm_warp, density->size);
  for (const bsm_mode *mode = modes->list; mode < modes->list + modes->count; mode++) {
    const double weight = fmax(least_mode_weight, exp(mode->log_mass - modes->list->log_mass));
    bsm_proposal_add(proposal, &(bsm_component){weight, mode->peak.x, mode->factor, 0, 0});
  }
  bsm_proposal_prepare(proposal);
  return proposal;
}

void bsm_proposal_copy(const bsm_proposal *from, bsm_proposal *to)
{
  to->count = 0;
  to->df = from->df;
  to->tail_share = from->tail_share;
  to->unimodal = from->unimodal;
  to->warped = from->warped;
  memcpy(to->warps, from->warps, sizeof(bsm_warp) * (size_t)from->size);
  for (bsm_int k = 0; k < from->count; k++)
    bsm_proposal_add(to, &from->components[k]);
  bsm_proposal_prepare(to);
}

bsm_proposal *bsm_proposal_clone(const bsm_proposal *proposal)
{
  bsm_proposal *clone = BSM_NEW(proposal->crew->context, bsm_proposal, 1);
  clone->crew = proposal->crew;
  clone->size = proposal->size;
  clone->warps = BSM_NEW(proposal->crew->context, bsm_warp, proposal->size);
  bsm_proposal_copy(proposal, clone);
  return clone;
}

static double log_height(double df, double size)
{
  return bsm_lgamma((df + size) / 2) - bsm_lgamma(df / 2) - size / 2 * log(df * M_PI);
}

void bsm_proposal_prepare(bsm_proposal *proposal)
{
  const double size = (double)proposal->size;
  const double body = log_height((double)proposal->df, size), tail = log_height(1, size);
  double total = 0, least = INFINITY, log_volumes[BSM_MOST_COMPONENTS];
  for (bsm_int k = 0; k < proposal->count; k++) {
    total += proposal->components[k].weight;
    log_volumes[k] = bsm_factor_log_volume(proposal->size, proposal->components[k].factor);
    least = fmin(least, log_volumes[k]);
  }
  proposal->log_unit = body - least;
  for (bsm_int k = 0; k < proposal->count; k++) {
    bsm_component *component = &proposal->components[k];
    component->weight /= total;
    const double height = component->weight * exp(least - log_volumes[k]);
    component->body_height = height * (1 - proposal->tail_share);
    component->tail_height = height * proposal->tail_share * exp(tail - body);
  }
}

bool bsm_proposal_cover(bsm_proposal *proposal, const double *mean, const double *factor,
                        double weight)
{
  if (proposal->count == BSM_MOST_COMPONENTS)
    return false;
  const bsm_int size = proposal->size;
  const bsm_component *added =
      bsm_proposal_add(proposal, &(bsm_component){weight, (double *)mean, (double *)factor, 0, 0});
  for (bsm_int i = 0; proposal->warped && i < size; i++) {
    double axis[BSM_STRIP] = {mean[i]}, densities[BSM_STRIP] = {1};
    bsm_warp_bend(&proposal->warps[i], axis, densities);
    added->mean[i] = axis[0];
    for (bsm_int j = 0; j <= i; j++)
      added->factor[i * size + j] /= densities[0];
  }
  bsm_proposal_prepare(proposal);
  return true;
}

/* The sum of multiples of a strip's first `count` coordinates. */
BSM_INLINE void combine(bsm_int count, const double *multiples, const double *strip, double *sums)
{
  const bsm_octet *row = (const bsm_octet *)strip;
  bsm_octet a = {0}, b = {0}, c = {0}, d = {0};
  for (bsm_int j = 0; j < count; j++, row += 4) {
    a += multiples[j] * row[0];
    b += multiples[j] * row[1];
    c += multiples[j] * row[2];
    d += multiples[j] * row[3];
  }
  bsm_octet *out = (bsm_octet *)sums;
  out[0] = a;
  out[1] = b;
  out[2] = c;
  out[3] = d;
}

/* Gives the points that chose this component the value mean + scale * factor * z. */
BSM_KERNEL static void colour(bsm_int size, const bsm_component *component,
                              const double *restrict scales, const double *restrict z,
                              double *restrict strip)
{
  for (bsm_int i = 0; i < size; i++) {
    _Alignas(64) double sums[BSM_STRIP];
    combine(i + 1, component->factor + i * size, z, sums);
    const double mean = component->mean[i];
#pragma omp simd
    for (int p = 0; p < BSM_STRIP; p++)
      strip[i * BSM_STRIP + p] += (scales[p] > 0 ? mean : 0) + scales[p] * sums[p];
  }
}

void bsm_proposal_draw(const bsm_proposal *proposal, bsm_rng *rng, double *work, double *strip,
                       double *densities)
{
  double scales[BSM_MOST_COMPONENTS][BSM_STRIP];
  bsm_clear(proposal->count * BSM_STRIP, scales[0]);
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    bsm_int k = 0;
    for (double left = bsm_rng_uniform(rng); k < proposal->count - 1; k++) {
      left -= proposal->components[k].weight;
      if (left < 0)
        break;
    }
    const double half_df =
        bsm_rng_uniform(rng) < proposal->tail_share ? 0.5 : (double)proposal->df / 2;
    scales[k][p] = 1 / sqrt(bsm_gamma_draw(rng, half_df, half_df));
  }
  bsm_rng_fill_normals(rng, work, proposal->size * BSM_STRIP);
  bsm_clear(proposal->size * BSM_STRIP, strip);
  for (bsm_int k = 0; k < proposal->count; k++)
    colour(proposal->size, &proposal->components[k], scales[k], work, strip);
  bsm_proposal_density(proposal, strip, work, densities);
  for (bsm_int j = 0; proposal->warped && j < proposal->size; j++)
    bsm_warp_unbend(&proposal->warps[j], strip + j * BSM_STRIP, densities);
}

void bsm_proposal_bend(const bsm_proposal *proposal, double *strip, double *densities)
{
  for (bsm_int j = 0; proposal->warped && j < proposal->size; j++)
    bsm_warp_bend(&proposal->warps[j], strip + j * BSM_STRIP, densities);
}

/* height * (1 + distance / df)^(-(df + size) / 2), by repeated squaring. */
BSM_INLINE void student_terms(bsm_int size, bsm_int df, double height,
                              const double *restrict distances, double *restrict terms)
{
  double powers[BSM_STRIP];
  const double nu = (double)df;
  for (int p = 0; p < BSM_STRIP; p++) {
    powers[p] = nu / (nu + distances[p]);
    terms[p] = height;
  }
  if ((df + size) % 2)
    for (int p = 0; p < BSM_STRIP; p++)
      terms[p] *= sqrt(powers[p]);
  for (bsm_int exponent = (df + size) / 2; exponent > 0; exponent /= 2) {
    if (exponent % 2)
      for (int p = 0; p < BSM_STRIP; p++)
        terms[p] *= powers[p];
    for (int p = 0; p < BSM_STRIP; p++)
      powers[p] *= powers[p];
  }
}

BSM_KERNEL static void find_terms(const bsm_proposal *proposal, const bsm_component *component,
                                  const double *restrict strip, double *restrict z,
                                  bsm_terms *restrict terms)
{
  const bsm_int size = proposal->size;
  double distances[BSM_STRIP] = {0};
  for (bsm_int i = 0; i < size; i++) {
    const double *row = component->factor + i * size;
    _Alignas(64) double sums[BSM_STRIP];
    combine(i, row, z, sums);
    const double mean = component->mean[i], inverse = 1 / row[i];
#pragma omp simd
    for (int p = 0; p < BSM_STRIP; p++) {
      const double value = (strip[i * BSM_STRIP + p] - mean - sums[p]) * inverse;
      z[i * BSM_STRIP + p] = value;
      distances[p] += value * value;
    }
  }
  bsm_copy(BSM_STRIP, distances, terms->distances);
  student_terms(size, proposal->df, component->body_height, distances, terms->body);
  student_terms(size, 1, component->tail_height, distances, terms->tail);
}

void bsm_proposal_terms(const bsm_proposal *proposal, const bsm_component *component,
                        const double *strip, double *whitened, bsm_terms *terms)
{
  find_terms(proposal, component, strip, whitened, terms);
}

void bsm_proposal_density(const bsm_proposal *proposal, const double *strip, double *work,
                          double *densities)
{
  for (int p = 0; p < BSM_STRIP; p++)
    densities[p] = DBL_MIN;
  for (bsm_int k = 0; k < proposal->count; k++) {
    bsm_terms terms;
    find_terms(proposal, &proposal->components[k], strip, work, &terms);
    for (int p = 0; p < BSM_STRIP; p++)
      densities[p] += terms.body[p] + terms.tail[p];
  }
}
