/* Cuts sections outward from each mode along each axis, for as long as they have mass. */
#include "samplers/ridges.h"

#include "math/dense.h"
#include "samplers/sections.h"

enum { MOST_CUTS = 40, MOST_FAILURES = 4 };
static const double negligible_share = 1e-4, neglected_weight = 2, least_weight = 0.003;
/* What a climb gains on a straight guess: where the ridge bends, and where it does not. */
static const double bent_gain = 3, straight_gain = 0.7, growth = 1.5;
static const double ridge_cost = 2e9;

typedef struct Walk {
  const bsm_density *density;
  bsm_sample *sample;
  /* What becomes of each section. A strip of draws from it has been made and scored. */
  void (*visit)(struct Walk *walk, const bsm_mode *section, double share);
  bsm_proposal *proposal;
  bsm_int capacity;
  bsm_cutter *cutter;
  bsm_mode last, next;
  double *strip, *direction, *x;
  double log_densities[BSM_STRIP];
  double last_evaluation;
} Walk;

/* By the mean weight of the draws. */
static void cover_if_neglected(Walk *walk, const bsm_mode *section, double share)
{
  double *weights = walk->log_densities, total = 0;
  bsm_sample_weigh(walk->sample, walk->proposal, walk->strip, weights);
  for (bsm_int p = 0; p < BSM_STRIP; p++)
    total += weights[p];
  if (total > neglected_weight * BSM_STRIP)
    bsm_proposal_cover(walk->proposal, section->peak.x, section->factor,
                       fmin(fmax(share, least_weight), 0.2));
}

static void keep_draws(Walk *walk, const bsm_mode *section, double share)
{
  (void)section;
  (void)share;
  bsm_sample *sample = walk->sample;
  if (sample->count + BSM_STRIP > walk->capacity)
    return;
  bsm_copy(BSM_STRIP * walk->density->size, walk->strip, bsm_sample_strip(sample, sample->count));
  bsm_copy(BSM_STRIP, walk->log_densities, sample->log_densities + sample->count);
  sample->count += BSM_STRIP;
}

static void visit(Walk *walk, const bsm_mode *section, double share)
{
  const bsm_int size = walk->density->size;
  bsm_chain *chain = walk->density->crew->chains[0];
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    bsm_rng_fill_normals(&chain->rng, walk->direction, size);
    bsm_mode_colour(size, section, walk->direction, walk->x);
    bsm_strip_put(size, walk->strip, p, walk->x);
  }
  bsm_density_of_strip(walk->density, chain, walk->strip, walk->log_densities);
  walk->visit(walk, section, share);
}

/* Cuts the next section, from a straight guess at its peak. Returns what the climb gained, or NaN.
 */
static double step_on(Walk *walk, bsm_int axis, double centre, double spacing)
{
  const bsm_int size = walk->density->size;
  const double sd = bsm_mode_regression(size, &walk->last, axis, walk->direction);
  bsm_copy(size, walk->last.peak.x, walk->next.peak.x);
  bsm_axpy(size, (centre - walk->last.peak.x[axis]) / sd, walk->direction, walk->next.peak.x);
  bsm_copy(size * size, walk->last.factor, walk->next.factor);
  return bsm_cut(walk->cutter, axis, centre, fabs(spacing), &walk->next);
}

static void follow(Walk *walk, const bsm_mode *mode, bsm_int axis, double side)
{
  const bsm_int size = walk->density->size;
  bsm_point_copy(size, &mode->peak, &walk->last.peak);
  bsm_copy(size * size, mode->factor, walk->last.factor);
  double centre = mode->peak.x[axis];
  double spacing = side * bsm_mode_regression(size, mode, axis, walk->direction);
  for (int cuts = 0, failures = 0; cuts < MOST_CUTS && failures < MOST_FAILURES; cuts++) {
    if ((double)bsm_crew_evaluations(walk->density->crew) > walk->last_evaluation)
      return;
    const double gain = step_on(walk, axis, centre + spacing, spacing);
    if (isnan(gain)) {
      failures++;
      spacing /= 2;
      continue;
    }
    const double share = exp(walk->next.log_mass - walk->sample->log_mass);
    if (share < negligible_share)
      return;
    visit(walk, &walk->next, share);
    const bsm_mode left = walk->last;
    walk->last = walk->next;
    walk->next = left;
    centre += spacing;
    spacing *= gain > bent_gain ? 1 / growth : gain < straight_gain ? growth : 1;
  }
}

static Walk new_walk(bsm_sample *sample)
{
  const bsm_density *density = sample->density;
  const bsm_crew *crew = density->crew;
  return (Walk){density,
                sample,
                .cutter = bsm_cutter_new(density),
                .last = bsm_mode_new(density),
                .next = bsm_mode_new(density),
                .strip = bsm_crew_doubles(crew, BSM_STRIP * density->size),
                .direction = bsm_crew_doubles(crew, density->size),
                .x = bsm_crew_doubles(crew, density->size),
                .last_evaluation = (double)bsm_crew_evaluations(crew) + ridge_cost / density->cost};
}

static void follow_all(Walk *walk, const bsm_modes *modes)
{
  for (const bsm_mode *mode = modes->list; mode < modes->list + modes->count; mode++)
    for (bsm_int axis = 0; axis < walk->density->size; axis++) {
      follow(walk, mode, axis, -1);
      follow(walk, mode, axis, 1);
    }
}

bool bsm_ridges_cover(const bsm_modes *modes, bsm_sample *sample, bsm_proposal *proposal,
                      bool follows)
{
  const bsm_int count = proposal->count;
  Walk walk = new_walk(sample);
  walk.visit = cover_if_neglected;
  walk.proposal = proposal;
  /* Fitting may have carried a light mode's own component away. */
  for (const bsm_mode *mode = modes->list; mode < modes->list + modes->count; mode++)
    visit(&walk, mode, exp(mode->log_mass - sample->log_mass));
  if (follows)
    follow_all(&walk, modes);
  return proposal->count > count;
}

void bsm_ridges_add_points(const bsm_modes *modes, bsm_sample *sample, bsm_int capacity)
{
  Walk walk = new_walk(sample);
  walk.visit = keep_draws;
  walk.capacity = capacity;
  follow_all(&walk, modes);
}
