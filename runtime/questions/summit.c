/* Climbs from many starts and from each relabelling, and finishes the best climb without a gradient
 * if it ends at a wall or a kink. A bound lies at infinity, which a climb nears geometrically. */
#include "questions/summit.h"

#include "math/dense.h"
#include "questions/lattice.h"
#include "questions/swarm.h"
#include "samplers/moves.h"
#include "samplers/parabolas.h"

#include <math.h>

enum { MOST_STARTS = 12, TRIES = 8, FEW_COORDINATES = 16, MOST_ROUNDS = 40, FEW_LEFTOVERS = 8 };
static const double affordable_cost = 3e8, rough = 1e-2, fine = 1e-7, finest = 1e-15;
static const double huge_value = 1e12, last_digits = 1e-15;

typedef struct {
  bsm_point point;
  double *leftovers;
  bsm_int runaway;
  bool mirage;
} Peak;

typedef struct {
  struct Search *search;
  bsm_optimiser *optimiser;
  Peak here, best;
  double *spare;
  bsm_int runaway; /* that any of its climbs met, or -1 */
} Climber;

typedef struct Search {
  const bsm_density *density;
  const bsm_crew *crew;
  const bsm_starts *starts;
  bsm_slots leftovers;
  Climber *climbers; /* for each chain */
  bsm_int start_count;
  double *variances;    /* rough ones, of the posterior */
  double *factor;       /* of a rough covariance, if that is small; or NULL */
  bsm_laplace *laplace; /* or NULL */
} Search;

static Peak new_peak(const Search *search)
{
  return (Peak){bsm_point_new(search->density),
                bsm_crew_doubles(search->crew, search->leftovers.count), .runaway = -1};
}

static void copy_peak(const Search *search, const Peak *from, Peak *to)
{
  bsm_point_copy(search->density->size, &from->point, &to->point);
  bsm_copy(search->leftovers.count, from->leftovers, to->leftovers);
  to->runaway = from->runaway;
  to->mirage = from->mirage;
}

/* Far out on a logarithm or a logit, a finite peak has no slope left. */
static bsm_int find_runaway(const Search *search, const bsm_point *point)
{
  bsm_int runaway = -1;
  double strongest = 0;
  for (bsm_int j = 0; j < search->density->size; j++) {
    const double reach = fabs(point->x[j]), push = point->gradient[j] * copysign(1, point->x[j]);
    if (reach < 25 || push < (reach > 200 ? 1e-6 : 0.2) || push <= strongest)
      continue;
    const bsm_int variable = bsm_density_variable(search->density, j);
    const bsm_bounds bounds = bsm_variable_bounds(search->crew, variable);
    if (isfinite(bounds.lo) || isfinite(bounds.hi)) {
      runaway = variable;
      strongest = push;
    }
  }
  return runaway;
}

static void use_jacobian(const Search *search, bsm_chain *chain, bool jacobian)
{
  *bsm_field_values(chain->state, search->crew->plan->use_jacobian, 0) = jacobian;
}

/* After a great gain it pauses, so as not to follow a runaway to the end of the numbers. */
static void optimise(Climber *climber, bsm_chain *chain, bool jacobian, double tolerance)
{
  const Search *search = climber->search;
  bsm_point *point = &climber->here.point;
  use_jacobian(search, chain, jacobian);
  bsm_climb climb = {search->factor, tolerance, tolerance == finest ? 5000 : 1000,
                     jacobian ? 0 : 50 + 20 * (double)search->density->size};
  for (;; climb.most_gain *= 4) {
    const double before = jacobian ? 0 : bsm_density_at(search->density, chain, point->x, NULL);
    bsm_optimise(climber->optimiser, chain, climb, point);
    if (jacobian || !(point->log_density >= before + climb.most_gain) || !isfinite(before) ||
        find_runaway(search, point) >= 0)
      return;
  }
}

/* With few coordinates, Newton's method at chain 0's point gives later climbs the true curvature.
 */
static void learn_curvature(Search *search, bool jacobian)
{
  const bsm_density *density = search->density;
  if (!search->laplace)
    return;
  bsm_point *point = &search->climbers->here.point;
  bsm_mode mode = bsm_mode_new(density);
  bsm_point_copy(density->size, point, &mode.peak);
  bsm_copy(density->size * density->size, search->factor, mode.factor);
  for (bsm_int c = 0; c < search->crew->count; c++)
    use_jacobian(search, search->crew->chains[c], jacobian);
  bsm_laplace_fit(search->laplace, &mode);
  for (bsm_int c = 0; c < search->crew->count; c++)
    use_jacobian(search, search->crew->chains[c], false);
  if (!mode.converged || mode.flat)
    return;
  bsm_point_copy(density->size, &mode.peak, point);
  search->factor = mode.factor;
}

/* ---- Discrete unknowns that are not summed out ---- */

static double score_here(void *shared, bsm_chain *chain)
{
  const Climber *climber = shared;
  return bsm_density_at(climber->search->density, chain, climber->here.point.x, NULL);
}

/* The height of the coordinates' peak, so that the two kinds move along a ridge together. */
static double score_profile(void *shared, bsm_chain *chain)
{
  Climber *climber = shared;
  const bsm_int size = climber->search->density->size;
  bsm_copy(size, climber->here.point.x, climber->spare);
  optimise(climber, chain, false, 1e-11);
  bsm_copy(size, climber->spare, climber->here.point.x);
  return climber->here.point.log_density;
}

static void settle_leftovers(Climber *climber, bsm_chain *chain)
{
  const Search *search = climber->search;
  const bool few = search->leftovers.count <= FEW_LEFTOVERS;
  const double scores = few ? 200 : affordable_cost / 10 / search->density->cost;
  for (bsm_int round = 0; round < MOST_ROUNDS; round++) {
    const bsm_score score = {few ? score_profile : score_here, climber};
    const double gain = bsm_lattice_ascend(&search->leftovers, chain, score, scores);
    optimise(climber, chain, false, fine);
    if (!(gain > 0))
      return;
  }
}

/* ---- Climbs ---- */

static double greatest_size(const Search *search, bsm_chain *chain, const double *x,
                            bsm_int variable)
{
  bsm_density_write(search->density, chain, x);
  double size = 0;
  for (bsm_int e = 0; e < search->crew->instance->shapes[variable].count; e++)
    size = fmax(size, fabs(bsm_chain_values(search->crew, chain, variable)[e]));
  return size;
}

static double gain_from_stretch(Climber *climber, bsm_chain *chain, const bsm_part *part,
                                double stretch)
{
  const bsm_density *density = climber->search->density;
  const bsm_point *point = &climber->here.point;
  bsm_copy(density->size, point->x, climber->spare);
  for (bsm_int j = part->first; j < part->first + part->count; j++)
    climber->spare[j] *= 1 + stretch;
  return bsm_density_at(density, chain, climber->spare, NULL) - point->log_density;
}

/* Huge terms that should cancel can swallow the rest of the density. What is left is level, as no
 * proper prior is so far out, or else is noise in the last digits. */
static bool is_mirage(Climber *climber, bsm_chain *chain)
{
  const Search *search = climber->search;
  const bsm_density *density = search->density;
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++) {
    const bsm_int v = part->fields->variable;
    const bsm_bounds bounds = bsm_variable_bounds(search->crew, v);
    if (!search->crew->model->variables[v].proper || isfinite(bounds.hi - bounds.lo) ||
        greatest_size(search, chain, climber->here.point.x, v) < huge_value)
      continue;
    const double noise = gain_from_stretch(climber, chain, part, last_digits);
    if ((isfinite(noise) && fabs(noise) > 1) || gain_from_stretch(climber, chain, part, rough) == 0)
      return true;
  }
  return false;
}

static bool is_better(const Peak *a, const Peak *b)
{
  if (!isfinite(a->point.log_density) || !isfinite(b->point.log_density))
    return isfinite(a->point.log_density);
  if (a->mirage != b->mirage)
    return b->mirage;
  if ((a->runaway < 0) != (b->runaway < 0))
    return a->runaway < 0;
  return a->point.log_density > b->point.log_density + fine;
}

/* With the Jacobian, a climb keeps away from the bounds, near which it would feel no slope. */
static bool climb(Climber *climber, bsm_chain *chain, bool from_inside)
{
  const Search *search = climber->search;
  if (from_inside)
    optimise(climber, chain, true, rough);
  optimise(climber, chain, false, fine);
  if (search->leftovers.count > 0 && isfinite(climber->here.point.log_density))
    settle_leftovers(climber, chain);
  bsm_slots_get(&search->leftovers, chain->state, climber->here.leftovers);
  climber->here.mirage = is_mirage(climber, chain);
  climber->here.runaway = climber->here.mirage ? -1 : find_runaway(search, &climber->here.point);
  if (climber->here.runaway >= 0)
    climber->runaway = climber->here.runaway;
  const bool better = is_better(&climber->here, &climber->best);
  if (better)
    copy_peak(search, &climber->here, &climber->best);
  return better;
}

static void climb_from_starts(void *shared, bsm_chain *chain)
{
  const Search *search = shared;
  Climber *climber = &search->climbers[chain->index];
  Peak *here = &climber->here;
  for (bsm_int attempt = 0, done = 0;
       done < search->start_count && attempt < TRIES * search->start_count; attempt++) {
    bsm_starts_propose(search->starts, chain, attempt + chain->index, here->point.x);
    bsm_slots_get(&search->leftovers, chain->state, here->leftovers);
    if (bsm_slots_put(&search->leftovers, chain->state, here->leftovers) &&
        isfinite(score_here(climber, chain)))
      climb(climber, chain, done++ % 3 != 1);
  }
}

/* Puts chain 0 at the best peak. */
static void return_to_best(const Search *search)
{
  Climber *climber = search->climbers;
  copy_peak(search, &climber->best, &climber->here);
  bsm_slots_put(&search->leftovers, search->crew->chains[0]->state, climber->here.leftovers);
  bsm_density_write(search->density, search->crew->chains[0], climber->here.point.x);
}

static bool try_relabellings(const Search *search, const bsm_mixture *mixture)
{
  bsm_chain *chain = search->crew->chains[0];
  const bsm_int count = bsm_labels_count(search->crew, mixture);
  const bsm_int reach = count <= TRIES ? count : 1;
  bool improved = false;
  for (bsm_int a = 0; a < count; a++)
    for (bsm_int b = a + 1; b < count && b <= a + reach; b++) {
      return_to_best(search);
      bsm_density_restore(search->density, chain);
      bsm_labels_exchange(search->crew, mixture, chain, a, b);
      bsm_density_read(search->density, chain, search->climbers->here.point.x);
      improved |= climb(search->climbers, chain, false);
    }
  return improved;
}

/* Standardises the hierarchies, learns the coordinates' scales, and makes the first climb. */
static void set_out(Search *search)
{
  const bsm_density *density = search->density;
  bsm_chain *chain = search->crew->chains[0];
  Climber *climber = search->climbers;
  double *x = climber->here.point.x;
  bsm_starts_find(search->starts, chain, 4, x);
  bsm_parabolas *parabolas = bsm_parabolas_new(density);
  for (int round = 0; parabolas && round < 2; round++) {
    optimise(climber, chain, true, rough);
    bsm_density_write(density, chain, x);
    bsm_density_restore(density, chain);
    bsm_parabolas_observe(parabolas, chain);
    bsm_parabolas_adopt(parabolas);
    bsm_density_read(density, chain, x);
  }
  optimise(climber, chain, true, rough);
  search->variances = bsm_crew_doubles(search->crew, density->size);
  bsm_copy(density->size, bsm_optimiser_variances(climber->optimiser), search->variances);
  if (density->size <= BSM_LAPLACE_SIZE) {
    double *factor = bsm_crew_doubles(search->crew, density->size * density->size);
    bsm_optimiser_factor(climber->optimiser, factor);
    search->factor = factor;
    search->laplace = density->leftover_count == 0 ? bsm_laplace_new(density) : NULL;
  }
  learn_curvature(search, true);
  climb(climber, chain, false);
}

/* ---- The finish ---- */

static bool is_steep(const Search *search, const bsm_point *point)
{
  const bsm_int size = search->density->size;
  double *slopes = search->climbers->spare;
  if (search->factor)
    bsm_lower_transpose_times(size, search->factor, point->gradient, slopes);
  for (bsm_int j = 0; !search->factor && j < size; j++)
    slopes[j] = point->gradient[j] * sqrt(search->variances[j]);
  return bsm_dot(size, slopes, slopes) > 1e-8 + 1e-12 * fabs(point->log_density);
}

/* Steps along each axis, growing after a gain and shrinking after a loss. */
static void search_axes(const Search *search, bsm_point *point)
{
  bsm_chain *chain = search->crew->chains[0];
  for (bsm_int j = 0; j < search->density->size; j++) {
    const double scale = fmax(sqrt(search->variances[j]), 1e-6 * fabs(point->x[j]));
    double step = scale;
    for (int k = 0; k < 200 && fabs(step) > 1e-11 * scale; k++) {
      const double old = point->x[j];
      point->x[j] += step;
      const double height = bsm_density_at(search->density, chain, point->x, NULL);
      const bool gains = height > point->log_density;
      *(gains ? &point->log_density : &point->x[j]) = gains ? height : old;
      step *= gains ? 1.5 : -0.4;
    }
  }
}

static void score_strip(void *shared, const double *strip, double *scores)
{
  const bsm_density *density = shared;
  bsm_density_of_strip(density, density->crew->chains[0], strip, scores);
}

static void search_around(const Search *search, bsm_point *point, double reach)
{
  const bsm_int size = search->density->size;
  bsm_rng *rng = &search->crew->chains[0]->rng;
  bsm_swarm swarm = bsm_swarm_new(search->crew, size);
  swarm.score = score_strip;
  swarm.shared = (void *)search->density;
  double scores[BSM_STRIP];
  for (int strip = 0; strip < TRIES; strip++) {
    for (bsm_int k = 0; k < size * BSM_STRIP; k++)
      swarm.trials[k] = point->x[k / BSM_STRIP] +
                        reach * sqrt(search->variances[k / BSM_STRIP]) * bsm_rng_normal(rng);
    bsm_swarm_recruit(&swarm, scores);
  }
  const double rounds =
      fmin(3000, fmax(100, affordable_cost / 4 / BSM_STRIP / search->density->cost));
  const bsm_int best = bsm_swarm_climb(&swarm, rng, (bsm_int)rounds);
  if (swarm.scores[best] > point->log_density) {
    point->log_density = swarm.scores[best];
    bsm_strip_get(size, swarm.strip, best, point->x);
  }
}

/* Whether it is sure of having reached the top. */
static bool polish(Search *search)
{
  bsm_chain *chain = search->crew->chains[0];
  bsm_point *point = &search->climbers->here.point;
  const bool few = search->density->size <= FEW_COORDINATES;
  const double limit = (double)chain->evaluations + 3 * affordable_cost / search->density->cost;
  optimise(search->climbers, chain, false, finest);
  for (bsm_int round = 0; is_steep(search, point); round++) {
    if (round == MOST_ROUNDS || (double)chain->evaluations > limit)
      return false;
    const double before = point->log_density;
    learn_curvature(search, false);
    optimise(search->climbers, chain, false, finest);
    if (!is_steep(search, point) || find_runaway(search, point) >= 0)
      return true;
    search_axes(search, point);
    if (few)
      search_around(search, point, round % 2 ? 0.01 : 1);
    optimise(search->climbers, chain, false, finest);
    if (round > 0 && point->log_density < before + 1e-9)
      return few || !search->crew->model->has_require;
  }
  return true;
}

/* Whether the density is as high with the improper unknowns twice as far out. */
static const char *find_endless_rise(const Search *search)
{
  const bsm_density *density = search->density;
  const bsm_point *point = &search->climbers->here.point;
  bsm_chain *chain = search->crew->chains[0];
  double *far = search->climbers->spare;
  bsm_int count = 0, *suspects = BSM_NEW(search->crew->context, bsm_int, density->part_count);
  bsm_copy(density->size, point->x, far);
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++) {
    const bsm_int v = part->fields->variable;
    if (search->crew->model->variables[v].proper)
      continue;
    bool moved = false;
    for (bsm_int j = part->first; j < part->first + part->count; j++) {
      moved |= fabs(far[j]) > fmin(5, 0.01 * sqrt(search->variances[j]));
      far[j] *= 2;
    }
    if (moved &&
        greatest_size(search, chain, far, v) > 1.5 * greatest_size(search, chain, point->x, v))
      suspects[count++] = v;
    else
      bsm_copy(part->count, point->x + part->first, far + part->first);
  }
  if (count == 0 || bsm_density_at(density, chain, far, NULL) < point->log_density - 1e-9)
    return NULL;
  return bsm_format(search->crew->context,
                    "the density does not fall as %s grows; give it a proper prior",
                    bsm_crew_names(search->crew, suspects, count));
}

static Search *new_search(const bsm_density *density, const bsm_starts *starts)
{
  const bsm_crew *crew = density->crew;
  Search *search = BSM_NEW(crew->context, Search, 1);
  *search = (Search){density, crew, starts,
                     bsm_slots_of(crew, density->leftovers, density->leftover_count),
                     .climbers = BSM_NEW(crew->context, Climber, crew->count)};
  for (bsm_int c = 0; c < crew->count; c++)
    search->climbers[c] = (Climber){search,
                                    bsm_optimiser_new(density),
                                    new_peak(search),
                                    new_peak(search),
                                    bsm_crew_doubles(crew, density->size),
                                    -1};
  return search;
}

static void explore(Search *search)
{
  const bsm_crew *crew = search->crew;
  Climber *first = search->climbers;
  const double first_cost = (double)crew->chains[0]->evaluations * search->density->cost;
  search->start_count = (bsm_int)fmax(1, fmin(MOST_STARTS, affordable_cost / 8 / first_cost));
  bsm_crew_run(crew, first_cost * (double)search->start_count, climb_from_starts, search);
  for (const Climber *other = first + 1; other < first + crew->count; other++) {
    if (is_better(&other->best, &first->best))
      copy_peak(search, &other->best, &first->best);
    first->runaway = first->runaway < 0 ? other->runaway : first->runaway;
  }
  for (bsm_int m = 0; m < crew->plan->mixture_count; m++)
    for (bsm_int round = 0; round < TRIES && try_relabellings(search, &crew->plan->mixtures[m]);)
      round++;
}

bsm_summit bsm_summit_find(const bsm_density *density, const bsm_starts *starts)
{
  Search *search = new_search(density, starts);
  Climber *first = search->climbers;
  set_out(search);
  if (!density->target->log_concave || density->leftover_count > 0)
    explore(search);
  return_to_best(search);
  bsm_summit summit = {.runaway = first->runaway};
  if (first->here.runaway < 0) {
    summit.doubt = polish(search)
                       ? find_endless_rise(search)
                       : "the climb ended at a wall or a kink, and may be short of the top";
    if (is_mirage(first, search->crew->chains[0]))
      summit.doubt = "the climb ended at values so large that rounding swamps the density";
    first->here.runaway = find_runaway(search, &first->here.point);
  }
  summit.local = summit.runaway >= 0 && first->here.runaway < 0;
  summit.runaway = first->here.runaway >= 0 ? first->here.runaway : summit.runaway;
  summit.log_density = score_here(first, search->crew->chains[0]);
  return summit;
}
