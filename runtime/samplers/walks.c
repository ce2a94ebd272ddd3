/* Random-walk Metropolis, and slice sampling along the metric's axes. Each knows in advance what it
 * will try next if a trial fails, so a vector of trials is scored at once and the first success is
 * taken. The chain is the same as if they had been tried in turn. */
#include "samplers/walks.h"

#include "base/kernel.h"
#include "math/dense.h"

enum { FEWEST_WALKS = 4, MOST_WALKS = 64, MOST_STEPS_OUT = 32, MOST_SHRINKS = 200 };
static const double slice_width = 10, stepping_share = 0.125;

struct bsm_trials {
  bsm_int width;      /* how many are worth scoring at once */
  bsm_octet *offsets; /* from `here`, for each coordinate */
  double *strip;
  double log_densities[BSM_STRIP];
};

void bsm_walker_add_trials(bsm_walker *walker)
{
  const bsm_density *density = walker->density;
  const bsm_crew *crew = density->crew;
  walker->trials = bsm_crew_bytes(crew, sizeof *walker->trials);
  *walker->trials =
      (struct bsm_trials){density->target->batch ? crew->model->lanes : 1,
                          (bsm_octet *)bsm_crew_doubles(crew, BSM_PADDING * density->size),
                          .strip = bsm_crew_doubles(crew, BSM_STRIP * density->size)};
}

BSM_KERNEL static void lay_out(bsm_int size, const double *x, const struct bsm_trials *trials)
{
  for (bsm_int j = 0; j < size; j++)
    *(bsm_octet *)(trials->strip + j * BSM_STRIP) = x[j] + trials->offsets[j];
}

static void score_trials(const bsm_walker *walker, bsm_int count)
{
  struct bsm_trials *trials = walker->trials;
  lay_out(walker->density->size, walker->here.x, trials);
  bsm_density_of_points(walker->density, walker->chain, trials->strip, count,
                        trials->log_densities);
}

static void take_trial(bsm_walker *walker, bsm_int trial)
{
  bsm_strip_get(walker->density->size, walker->trials->strip, trial, walker->here.x);
  walker->here.log_density = walker->trials->log_densities[trial];
}

static void draw_offset(const bsm_walker *walker, double step, bsm_int trial)
{
  double *offset = walker->ends[0].velocity;
  bsm_rng_fill_normals(&walker->chain->rng, offset, walker->density->size);
  bsm_metric_make_displacement(walker->metric, walker->work, offset);
  for (bsm_int j = 0; j < walker->density->size; j++)
    walker->trials->offsets[j][trial] = step * offset[j];
}

bsm_draw bsm_walk_move(bsm_walker *walker, double step)
{
  const struct bsm_trials *trials = walker->trials;
  const bsm_int size = walker->density->size;
  const bsm_int total = size < FEWEST_WALKS ? FEWEST_WALKS : size > MOST_WALKS ? MOST_WALKS : size;
  bsm_draw all = {.repeated = true};
  /* An offset whose score was never looked at is as good as new. */
  for (bsm_int left = total, used = trials->width; left > 0; left -= used) {
    const bsm_int count = left < trials->width ? left : trials->width;
    for (bsm_int k = 0; k < used && k < count; k++)
      draw_offset(walker, step, k);
    score_trials(walker, count);
    bool moved = false;
    for (used = 0; used < count && !moved; used++) {
      const double chance = bsm_acceptance(trials->log_densities[used] - walker->here.log_density);
      all.acceptance += chance / (double)total;
      moved = bsm_rng_uniform(&walker->chain->rng) < chance;
    }
    if (moved)
      take_trial(walker, used - 1);
    all.repeated &= !moved;
  }
  return all;
}

BSM_KERNEL static void spread_along(bsm_int size, const double *axis, const bsm_octet *distances,
                                    bsm_octet *offsets)
{
  for (bsm_int j = 0; j < size; j++)
    offsets[j] = axis[j] * *distances;
}

static void score_along(const bsm_walker *walker, const double *axis, const bsm_octet *distances,
                        bsm_int count)
{
  spread_along(walker->density->size, axis, distances, walker->trials->offsets);
  score_trials(walker, count);
}

static double step_out(const bsm_walker *walker, const double *axis, double level, double end,
                       bsm_int steps)
{
  for (; steps > 0; steps--) {
    score_along(walker, axis, &(bsm_octet){end}, 1);
    if (!(walker->trials->log_densities[0] > level))
      break;
    end += copysign(slice_width, end);
  }
  return end;
}

/* Neal (2003), "Slice sampling". Stepping out cannot be foreseen, so the first interval is wide and
 * only some moves do it. A far wider one would cross to places where the density is mere rounding.
 */
static void slice_along(bsm_walker *walker, const double *axis)
{
  const struct bsm_trials *trials = walker->trials;
  bsm_rng *rng = &walker->chain->rng;
  const double level = walker->here.log_density - bsm_standard_exponential_draw(rng);
  double left = -slice_width * bsm_rng_uniform(rng), right = left + slice_width;
  if (bsm_rng_uniform(rng) < stepping_share) {
    const bsm_int leftward = bsm_rng_below(rng, MOST_STEPS_OUT);
    left = step_out(walker, axis, level, left, leftward);
    right = step_out(walker, axis, level, right, MOST_STEPS_OUT - 1 - leftward);
  }
  for (bsm_int shrinks = 0; shrinks < MOST_SHRINKS; shrinks += trials->width) {
    bsm_octet distances = {0};
    for (bsm_int k = 0; k < trials->width; k++) {
      distances[k] = left + (right - left) * bsm_rng_uniform(rng);
      *(distances[k] < 0 ? &left : &right) = distances[k];
    }
    score_along(walker, axis, &distances, trials->width);
    for (bsm_int k = 0; k < trials->width; k++)
      if (trials->log_densities[k] > level) {
        take_trial(walker, k);
        return;
      }
  }
}

bsm_draw bsm_slice_move(bsm_walker *walker)
{
  const bsm_int size = walker->density->size;
  double *axis = walker->ends[0].velocity;
  for (bsm_int j = 0; j < size; j++) {
    bsm_clear(size, axis);
    axis[j] = 1;
    bsm_metric_make_displacement(walker->metric, walker->work, axis);
    slice_along(walker, axis);
  }
  return (bsm_draw){.acceptance = 1};
}
