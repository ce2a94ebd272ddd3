/* Fits a mixture of Student-t densities by importance-weighted EM (Cappe et al. 2008). Each
 * component is refitted in its own standard units, so scale and correlation cost no digits. */
#include "samplers/fitter.h"

#include "base/kernel.h"
#include "math/dense.h"

#include <float.h>
#include <math.h>

enum { LANES = 8, EM_STEPS = 4, MOST_ADDITIONS = 4, MOST_DF = 2048 };
static const double good_efficiency = 0.8, material_skewness = 0.2, least_weight = 0.004;
/* Where the posterior is nearly normal and costly to score, little is spent on the tails. */
static const double thrifty_efficiency = 0.88, thrifty_cost = 30000, thrifty_tail_share = 0.015;

/* One component's sums over the sample, each in LANES parts. With r its share of a point, u the
 * point's weight within a Student-t, w its importance and c its coefficient, they are of: */
enum {
  MASS,        /* w r */
  PULL,        /* w r u */
  OFFSET,      /* c r */
  MEAN_NOISE,  /* (c r u)^2 |z|^2 */
  SHAPE_NOISE, /* (c r u)^2 |z|^4 */
  MOMENTS,     /* then for each i: c r u z[i], and c r u z[i] z[j] for j up to i */
};

struct bsm_fitter {
  bsm_int size;
  const bsm_sample *sample; /* on the axes of the proposal in hand */
  bsm_sample bent;
  double *bent_strips, *bent_densities;
  bsm_proposal *trial;
  /* The share of efficiency that heavier tails may cost. A sample has few points in the tails, so
   * it flatters light ones; and the tail ESS suffers most from what it misses. */
  double caution;
  bsm_int room; /* components that these three can serve */
  double *sums, *whitened;
  bsm_terms *terms;
  double *weights;
  double *shift, *shape, *moved;
};

static bsm_int sum_count(bsm_int size)
{
  return MOMENTS + size * (size + 3) / 2;
}

bsm_fitter *bsm_fitter_new(const bsm_proposal *proposal, bsm_int capacity)
{
  const bsm_crew *crew = proposal->crew;
  const bsm_int size = proposal->size;
  const bsm_int room =
      proposal->count + 7 < BSM_MOST_COMPONENTS ? proposal->count + 7 : BSM_MOST_COMPONENTS;
  bsm_fitter *fitter = BSM_NEW(crew->context, bsm_fitter, 1);
  *fitter = (bsm_fitter){.size = size,
                         .bent_strips = bsm_crew_doubles(crew, capacity * size),
                         .bent_densities = bsm_crew_doubles(crew, capacity),
                         .trial = bsm_proposal_clone(proposal),
                         .room = room,
                         .sums = bsm_crew_doubles(crew, room * sum_count(size) * LANES),
                         .whitened = bsm_crew_doubles(crew, room * size * BSM_STRIP),
                         .terms = bsm_crew_bytes(crew, (size_t)room * sizeof(bsm_terms)),
                         .weights = bsm_crew_doubles(crew, capacity),
                         .shift = bsm_crew_doubles(crew, size),
                         .shape = bsm_crew_doubles(crew, size * size),
                         .moved = bsm_crew_doubles(crew, size)};
  return fitter;
}

BSM_INLINE void add_products(double *restrict sums, const double *a, const double *b)
{
#pragma omp simd
  for (int l = 0; l < LANES; l++)
    sums[l] += a[l] * b[l] + a[l + LANES] * b[l + LANES] + a[l + 2 * LANES] * b[l + 2 * LANES] +
               a[l + 3 * LANES] * b[l + 3 * LANES];
}
_Static_assert(BSM_STRIP == 4 * LANES, "add_products spans a strip");

typedef struct {
  const double *weights, *inverse_densities;
  double baseline; /* a coefficient is a weight less this */
} Strip;

BSM_KERNEL static void add_strip(const bsm_proposal *proposal, Strip strip,
                                 const bsm_terms *restrict terms, const double *restrict z,
                                 double *restrict sums)
{
  const double df = (double)proposal->df, size = (double)proposal->size;
  double shares[BSM_STRIP], pulls[BSM_STRIP], coefficients[BSM_STRIP], scaled[BSM_STRIP];
  double row[BSM_STRIP];
  for (int p = 0; p < BSM_STRIP; p++) {
    const double distance = terms->distances[p];
    shares[p] = (terms->body[p] + terms->tail[p]) * strip.inverse_densities[p];
    pulls[p] = (terms->body[p] * (df + size) / (df + distance) +
                terms->tail[p] * (1 + size) / (1 + distance)) *
               strip.inverse_densities[p];
    coefficients[p] = strip.weights[p] - strip.baseline;
    scaled[p] = coefficients[p] * pulls[p];
    row[p] = scaled[p] * distance;
  }
  add_products(sums + MASS * LANES, strip.weights, shares);
  add_products(sums + PULL * LANES, strip.weights, pulls);
  add_products(sums + OFFSET * LANES, coefficients, shares);
  add_products(sums + MEAN_NOISE * LANES, row, scaled);
  add_products(sums + SHAPE_NOISE * LANES, row, row);
  sums += MOMENTS * LANES;
  for (bsm_int i = 0; i < proposal->size; i++) {
    add_products(sums, scaled, z + i * BSM_STRIP);
    sums += LANES;
    for (int p = 0; p < BSM_STRIP; p++)
      row[p] = scaled[p] * z[i * BSM_STRIP + p];
    for (bsm_int j = 0; j <= i; j++, sums += LANES)
      add_products(sums, row, z + j * BSM_STRIP);
  }
}

/* The E step. It leaves each component's sums at the start of its room, with the lanes added. */
static void gather_sums(bsm_fitter *fitter, const bsm_proposal *proposal, const double *weights,
                        double baseline)
{
  const bsm_int stride = sum_count(fitter->size) * LANES, strip_size = fitter->size * BSM_STRIP;
  bsm_clear(proposal->count * stride, fitter->sums);
  for (bsm_int first = 0; first < fitter->sample->count; first += BSM_STRIP) {
    double inverses[BSM_STRIP] = {0};
    for (bsm_int k = 0; k < proposal->count; k++) {
      bsm_terms *terms = &fitter->terms[k];
      bsm_proposal_terms(proposal, &proposal->components[k],
                         bsm_sample_strip(fitter->sample, first), fitter->whitened + k * strip_size,
                         terms);
      for (int p = 0; p < BSM_STRIP; p++)
        inverses[p] += terms->body[p] + terms->tail[p];
    }
    for (int p = 0; p < BSM_STRIP; p++)
      inverses[p] = 1 / (inverses[p] + DBL_MIN);
    for (bsm_int k = 0; k < proposal->count; k++)
      add_strip(proposal, (Strip){weights + first, inverses, baseline}, &fitter->terms[k],
                fitter->whitened + k * strip_size, fitter->sums + k * stride);
  }
  for (double *sums = fitter->sums; sums < fitter->sums + proposal->count * stride; sums += stride)
    for (bsm_int s = 0; s * LANES < stride; s++) {
      double total = 0;
      for (int l = 0; l < LANES; l++)
        total += sums[s * LANES + l];
      sums[s] = total;
    }
}

/* James and Stein's factor, for estimates whose squares sum to `signal`. */
static double credence(double signal, double noise)
{
  return signal > noise ? 1 - noise / signal : 0;
}

/* Discounts the changes of mean, of variances and of covariances, each by its own noise. */
static void discount_noise(bsm_fitter *fitter, const double *sums)
{
  const bsm_int size = fitter->size;
  double diagonal = 0, off_diagonal = 0;
  for (bsm_int i = 0; i < size; i++) {
    const double *row = fitter->shape + i * size;
    diagonal += row[i] * row[i];
    off_diagonal += bsm_dot(i, row, row);
  }
  const double noise = sums[SHAPE_NOISE] / (sums[MASS] * sums[MASS] * (double)(size + 2));
  const double of_mean = credence(bsm_dot(size, fitter->shift, fitter->shift),
                                  sums[MEAN_NOISE] / (sums[PULL] * sums[PULL]));
  const double of_variances = credence(diagonal, 2 * noise);
  const double of_covariances = credence(off_diagonal, noise * (double)(size - 1) / 2);
  for (bsm_int i = 0; i < size; i++) {
    fitter->shift[i] *= of_mean;
    for (bsm_int j = 0; j <= i; j++)
      fitter->shape[i * size + j] *= i == j ? of_variances : of_covariances;
  }
}

/* Reads the shift of the mean and the change of the shape from the sums. */
static void read_changes(bsm_fitter *fitter, const double *sums, double trust)
{
  const bsm_int size = fitter->size;
  const double *moments = sums + MOMENTS;
  for (bsm_int i = 0; i < size; i++) {
    fitter->shift[i] = *moments++ / sums[PULL];
    for (bsm_int j = 0; j <= i; j++) {
      const double centred = *moments++ - sums[PULL] * fitter->shift[i] * fitter->shift[j];
      fitter->shape[i * size + j] = trust * (centred - (i == j ? sums[OFFSET] : 0)) / sums[MASS];
    }
  }
}

/* The M step. False, changing nothing, if the new shape is not positive definite. */
static bool move_component(bsm_fitter *fitter, const double *sums, double effective_share,
                           bool discount, bsm_component *component)
{
  const bsm_int size = fitter->size;
  const double points = sums[MASS] * effective_share;
  if (!(points > 1))
    return true;
  read_changes(fitter, sums, discount ? 1 : points / (points + (double)size + 2));
  if (discount)
    discount_noise(fitter, sums);
  for (bsm_int i = 0; i < size; i++)
    fitter->shape[i * size + i] += 1;
  if (!bsm_cholesky_in_place(size, fitter->shape))
    return false;
  bsm_lower_times(size, component->factor, fitter->shift, fitter->moved);
  bsm_axpy(size, 1, fitter->moved, component->mean);
  bsm_factor_stretch(size, component->factor, fitter->shape);
  return true;
}

/* One EM step, with weights whose mean is 1. If the sample came from this very proposal, the
 * unweighted sums have known means and serve as control variates, given a baseline of 1. */
static bool em_step(bsm_fitter *fitter, bsm_proposal *proposal, const double *weights,
                    double baseline)
{
  const bsm_int count = fitter->sample->count;
  const double effective_share = (double)count / bsm_dot(count, weights, weights);
  gather_sums(fitter, proposal, weights, baseline);
  bool sound = true;
  for (bsm_int k = 0; k < proposal->count; k++) {
    const double *sums = fitter->sums + k * sum_count(fitter->size) * LANES;
    bsm_component *component = &proposal->components[k];
    sound &= move_component(fitter, sums, effective_share, baseline != 0, component);
    component->weight =
        fmax(least_weight, baseline * component->weight + sums[OFFSET] / (double)count);
  }
  bsm_proposal_prepare(proposal);
  return sound;
}

/* Sets each weight to its point's part in the proposal's mean squared weight, and returns the
 * efficiency that follows. */
static double forecast(bsm_fitter *fitter, const bsm_proposal *proposal)
{
  const bsm_sample *sample = fitter->sample;
  double sums[BSM_STRIP] = {0}, sum = 0;
  for (bsm_int first = 0; first < sample->count; first += BSM_STRIP) {
    double *parts = fitter->weights + first, densities[BSM_STRIP];
    const double *weights = sample->weights + first;
    bsm_proposal_density(proposal, bsm_sample_strip(sample, first), fitter->whitened, densities);
    for (int p = 0; p < BSM_STRIP; p++) {
      parts[p] = weights[p] * weights[p] * sample->densities[first + p] / densities[p];
      sums[p] += parts[p];
    }
  }
  for (int p = 0; p < BSM_STRIP; p++)
    sum += sums[p];
  const double efficiency =
      (double)sample->count / sum * exp(proposal->log_unit - sample->log_unit);
  return isfinite(efficiency) ? efficiency : 0;
}

/* Flattens the fitter's weights by square roots until `wanted` of them are effective, or nearly
 * all that are not 0, and gives them a mean of 1. */
static void temper(bsm_fitter *fitter, double wanted)
{
  const bsm_int count = fitter->sample->count;
  double *weights = fitter->weights;
  for (bsm_int roots = 0;; roots++) {
    double sum = DBL_MIN;
    for (bsm_int p = 0; p < count; p++)
      sum += weights[p];
    for (bsm_int p = 0; p < count; p++)
      weights[p] = weights[p] / sum * (double)count;
    if (roots == 10 || (double)(count * count) >= wanted * bsm_dot(count, weights, weights))
      return;
    for (bsm_int p = 0; p < count; p++)
      weights[p] = sqrt(weights[p]);
  }
}

/* Keeps the trial if its forecast, less a share, beats the best so far. */
static bool keep_if_better(bsm_fitter *fitter, double handicap, double *best,
                           bsm_proposal *proposal)
{
  const double efficiency = forecast(fitter, fitter->trial);
  if (!(efficiency * (1 - handicap) > *best))
    return false;
  *best = efficiency;
  bsm_proposal_copy(fitter->trial, proposal);
  return true;
}

static bool try_tails(bsm_fitter *fitter, bsm_int df, double stretch, double *best,
                      bsm_proposal *proposal)
{
  bsm_proposal *trial = fitter->trial;
  if (df < 2 || df > MOST_DF)
    return false;
  bsm_proposal_copy(proposal, trial);
  /* Heavier tails go with a narrower middle. */
  stretch *= sqrt((1 + 1 / (double)trial->df) / (1 + 1 / (double)df));
  trial->df = df;
  for (bsm_int k = 0; k < trial->count; k++)
    for (bsm_int e = 0; e < fitter->size * fitter->size; e++)
      trial->components[k].factor[e] *= stretch;
  bsm_proposal_prepare(trial);
  return keep_if_better(fitter, df > proposal->df ? fitter->caution : -fitter->caution, best,
                        proposal);
}

static void tune_tails(bsm_fitter *fitter, double *best, bsm_proposal *proposal)
{
  const bsm_int df = proposal->df;
  while (try_tails(fitter, proposal->df / 2, 1, best, proposal))
    continue;
  while (proposal->df >= df && try_tails(fitter, proposal->df * 3, 1, best, proposal))
    continue;
  for (bsm_int k = 0; k < 4; k++)
    if (!try_tails(fitter, proposal->df, 1 + 0.15 / sqrt((double)fitter->size), best, proposal))
      break;
}

/* Starts a component on the points that the proposal serves worst. */
static void seed_component(bsm_fitter *fitter, const bsm_proposal *proposal)
{
  bsm_proposal *trial = fitter->trial;
  const bsm_int stride = sum_count(fitter->size) * LANES;
  forecast(fitter, proposal);
  for (bsm_int p = 0; p < fitter->sample->count; p++)
    fitter->weights[p] *= fitter->weights[p] / (fitter->sample->weights[p] + DBL_MIN);
  temper(fitter, (double)(2 * fitter->size + 4));
  gather_sums(fitter, proposal, fitter->weights, 0);
  bsm_int worst = 0;
  for (bsm_int k = 1; k < proposal->count; k++)
    if (fitter->sums[k * stride + MASS] > fitter->sums[worst * stride + MASS])
      worst = k;
  bsm_proposal_copy(proposal, trial);
  bsm_component *added = bsm_proposal_add(trial, &proposal->components[worst]);
  const double *sums = fitter->sums + worst * stride;
  move_component(fitter, sums, (double)(2 * fitter->size + 4) / sums[MASS], false, added);
  added->weight *= 0.25;
  bsm_proposal_prepare(trial);
}

static double parameters_of(const bsm_fitter *fitter, bsm_int components)
{
  return (double)(components * (sum_count(fitter->size) - MOMENTS + 1));
}

/* Returns the share by which the forecast flatters what was fitted. */
static double add_components(bsm_fitter *fitter, double effective, double *best,
                             bsm_proposal *proposal)
{
  double flattery = 0;
  for (bsm_int k = 0; k < MOST_ADDITIONS && *best * (1 - flattery) < good_efficiency; k++) {
    const double more = 2 * parameters_of(fitter, proposal->count + 1) / effective;
    if (proposal->count == fitter->room || more > 0.7)
      break;
    seed_component(fitter, proposal);
    for (bsm_int step = 0; step < EM_STEPS; step++)
      em_step(fitter, fitter->trial, fitter->sample->weights, 0);
    if (!keep_if_better(fitter, more - flattery, best, proposal))
      break;
    flattery = more;
  }
  return flattery;
}

static void take_axes(bsm_fitter *fitter, const bsm_sample *sample, const bsm_proposal *proposal)
{
  fitter->sample = proposal->warped ? &fitter->bent : sample;
  if (!proposal->warped)
    return;
  bsm_sample *bent = &fitter->bent;
  *bent = *sample;
  bent->strips = fitter->bent_strips;
  bent->densities = fitter->bent_densities;
  bsm_copy(sample->count * fitter->size, sample->strips, bent->strips);
  bsm_copy(sample->count, sample->densities, bent->densities);
  for (bsm_int first = 0; first < sample->count; first += BSM_STRIP)
    bsm_proposal_bend(proposal, bsm_sample_strip(bent, first), bent->densities + first);
}

static bsm_margin margin_of(const bsm_sample *sample, bsm_int axis)
{
  return (bsm_margin){sample->strips + axis * BSM_STRIP, sample->weights,
                      sample->density->size * BSM_STRIP, sample->count};
}

/* Whether any axis has a skewness that is both material and beyond the sample's noise. */
static bool is_skewed(const bsm_fitter *fitter, const bsm_sample *sample)
{
  const double effective = bsm_tally_efficiency(&sample->tally) * (double)sample->count;
  const double least = fmax(material_skewness, 2.5 * sqrt(6 / effective));
  for (bsm_int j = 0; j < fitter->size; j++)
    if (fabs(bsm_margin_moments(margin_of(sample, j)).skewness) > least)
      return true;
  return false;
}

/* Warps are kept unless they do clear harm, since they mend tails that the sample hardly sees. */
static bool try_warps(bsm_fitter *fitter, const bsm_sample *sample, double handicap, double *best,
                      bsm_proposal *proposal)
{
  bsm_proposal *trial = fitter->trial;
  bsm_proposal_copy(proposal, trial);
  trial->warped = true;
  for (bsm_int j = 0; j < fitter->size; j++)
    trial->warps[j] = bsm_warp_fit(margin_of(sample, j));
  take_axes(fitter, sample, trial);
  for (bsm_int step = 0; step < 2; step++)
    em_step(fitter, trial, sample->weights, 0);
  if (keep_if_better(fitter, handicap - 0.03, best, proposal))
    return true;
  take_axes(fitter, sample, proposal);
  return false;
}

double bsm_fitter_improve(bsm_fitter *fitter, const bsm_sample *sample, bsm_proposal *proposal)
{
  take_axes(fitter, sample, proposal);
  double best = bsm_tally_efficiency(&sample->tally);
  const double effective = best * (double)sample->count;
  const double needed = (double)(3 * fitter->size + 10);
  if (effective < needed) {
    bsm_copy(sample->count, sample->weights, fitter->weights);
    temper(fitter, needed);
    em_step(fitter, proposal, fitter->weights, 0);
    proposal->df = proposal->df > 12 ? proposal->df / 2 : proposal->df;
    bsm_proposal_prepare(proposal);
    return 0;
  }
  bsm_proposal_copy(proposal, fitter->trial);
  if (!em_step(fitter, fitter->trial, sample->weights, 1)) {
    bsm_proposal_copy(proposal, fitter->trial);
    em_step(fitter, fitter->trial, sample->weights, 0);
  }
  double flattery = 0;
  if (keep_if_better(fitter, 0, &best, proposal))
    flattery = fmin(0.9, parameters_of(fitter, proposal->count) *
                             (1 / effective - 1 / (double)sample->count));
  const double more =
      (parameters_of(fitter, proposal->count) + 2 * (double)fitter->size) / effective;
  if (proposal->unimodal && more < 0.5 && (best < good_efficiency || is_skewed(fitter, sample)) &&
      try_warps(fitter, sample, 1.5 * more - flattery, &best, proposal))
    flattery = more;
  const bool thrifty =
      !proposal->warped && best > thrifty_efficiency && sample->density->cost > thrifty_cost;
  fitter->caution = thrifty ? 0.005 : 0.07;
  if (thrifty && proposal->tail_share > thrifty_tail_share) {
    proposal->tail_share = thrifty_tail_share;
    bsm_proposal_prepare(proposal);
    best = forecast(fitter, proposal);
  }
  tune_tails(fitter, &best, proposal);
  const bsm_int count = proposal->count;
  flattery = fmax(flattery, add_components(fitter, effective, &best, proposal));
  if (proposal->count > count)
    tune_tails(fitter, &best, proposal);
  return fmin(best, 1) * (1 - flattery);
}
