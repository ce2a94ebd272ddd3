/* Turns mean squared jumps into autocorrelations, and those into a length of trajectory. The log
 * density counts as one more coordinate, since a jump to the far side leaves the tails unmixed. */
#include "samplers/lengths.h"

enum { MOST_STOPS = 16 };
static const double jitter = 0.4;       /* a length lies within this share of its mean */
static const double cost_of_draw = 2.5; /* in gradients */
/* Tails forget more slowly than one move's correlation suggests, and gain from longer moves. */
static const double allowance_for_tails = 1.45;

typedef struct {
  double count;
  double *origin, *sums, *squares; /* of the starting points, taken from the first of them */
  double *jumps;                   /* for each stop */
  bsm_point landing;
} Log;

struct bsm_lengths {
  const bsm_density *density;
  bsm_int width; /* the coordinates, and the log density */
  bsm_int stop_count, spacing;
  Log **logs;
};

bsm_lengths *bsm_lengths_new(const bsm_density *density, double longest)
{
  const bsm_crew *crew = density->crew;
  const bsm_int width = density->size + 1, spacing = (bsm_int)ceil(longest / MOST_STOPS);
  bsm_lengths *lengths = BSM_NEW(crew->context, bsm_lengths, 1);
  *lengths = (bsm_lengths){density, width, (bsm_int)ceil(longest / (double)spacing), spacing,
                           BSM_NEW(crew->context, Log *, crew->count)};
  for (bsm_int c = 0; c < crew->count; c++) {
    lengths->logs[c] = bsm_crew_bytes(crew, sizeof(Log));
    *lengths->logs[c] = (Log){.origin = bsm_crew_doubles(crew, width),
                              .sums = bsm_crew_doubles(crew, width),
                              .squares = bsm_crew_doubles(crew, width),
                              .jumps = bsm_crew_doubles(crew, lengths->stop_count * width),
                              .landing = bsm_point_new(density)};
  }
  return lengths;
}

static void note_start(Log *log, bsm_int size, const bsm_point *point)
{
  for (bsm_int j = 0; j <= size; j++) {
    const double value = j < size ? point->x[j] : point->log_density;
    if (log->count == 0)
      log->origin[j] = value;
    log->sums[j] += value - log->origin[j];
    log->squares[j] += (value - log->origin[j]) * (value - log->origin[j]);
  }
  log->count++;
}

static void note_jump(double *jumps, bsm_int size, double chance, const bsm_point *from,
                      const bsm_point *to)
{
  for (bsm_int j = 0; j < size; j++)
    jumps[j] += chance * (to->x[j] - from->x[j]) * (to->x[j] - from->x[j]);
  const double change = to->log_density - from->log_density;
  jumps[size] += chance * change * change;
}

bsm_draw bsm_lengths_explore(bsm_lengths *lengths, bsm_walker *walker, double step)
{
  const bsm_int size = lengths->density->size;
  bsm_rng *rng = &walker->chain->rng;
  Log *log = lengths->logs[walker->chain->index];
  bsm_particle *particle = &walker->ends[0];
  const bsm_int landing =
      lengths->stop_count / 3 + bsm_rng_below(rng, (lengths->stop_count + 1) / 2);
  const double energy = bsm_walker_launch(walker);
  bsm_draw draw = {.repeated = true};
  note_start(log, size, &walker->here);
  for (bsm_int stop = 0; stop < lengths->stop_count; stop++) {
    const double rise = bsm_walker_leap(walker, particle, step, lengths->spacing) - energy;
    if (!isfinite(particle->point.log_density) || isinf(rise) || bsm_is_divergent(rise))
      break;
    const double chance = bsm_acceptance(-rise);
    note_jump(log->jumps + stop * lengths->width, size, chance, &walker->here, &particle->point);
    draw.acceptance += chance / (double)lengths->stop_count;
    if (stop == landing && bsm_rng_uniform(rng) < chance) {
      bsm_point_copy(size, &particle->point, &log->landing);
      draw.repeated = false;
    }
  }
  if (!draw.repeated)
    bsm_point_copy(size, &log->landing, &walker->here);
  return draw;
}

/* About the mean of all the chains, since one short run understates a slow coordinate's spread. */
static double sum_squares(const bsm_lengths *lengths, bsm_int j)
{
  const bsm_int chains = lengths->density->crew->count;
  const double origin = lengths->logs[0]->origin[j];
  double count = 0, sum = 0, squares = 0;
  for (bsm_int c = 0; c < chains; c++) {
    const Log *log = lengths->logs[c];
    const double shift = log->origin[j] - origin;
    count += log->count;
    sum += log->sums[j] + log->count * shift;
    squares += log->squares[j] + shift * (2 * log->sums[j] + log->count * shift);
  }
  return squares - sum * sum / count;
}

/* For each stop and coordinate, one less the correlation between the ends of a move. */
static double *find_freshness(const bsm_lengths *lengths)
{
  const bsm_crew *crew = lengths->density->crew;
  const bsm_int width = lengths->width;
  double *freshness = bsm_crew_doubles(crew, lengths->stop_count * width);
  for (bsm_int j = 0; j < width; j++) {
    const double squares = sum_squares(lengths, j);
    for (bsm_int k = j; k < lengths->stop_count * width; k += width)
      for (Log **log = lengths->logs; log < lengths->logs + crew->count; log++)
        freshness[k] += squares > 0 ? (*log)->jumps[k] / (2 * squares) : 0;
  }
  return freshness;
}

/* The least freshness of any coordinate, when the length varies about this many stops. */
static double least_freshness(const bsm_lengths *lengths, const double *freshness, double mean)
{
  double shares[MOST_STOPS], total = 0, least = 1;
  const double reach = jitter * mean + 0.5;
  for (bsm_int k = 0; k < lengths->stop_count; k++)
    total += shares[k] = fmin(1, fmax(0, reach + 0.5 - fabs((double)(k + 1) - mean)));
  for (bsm_int j = 0; j < lengths->width; j++) {
    double sum = 0;
    for (bsm_int k = 0; k < lengths->stop_count; k++)
      sum += shares[k] * freshness[k * lengths->width + j];
    least = fmin(least, sum / total);
  }
  return least;
}

double bsm_lengths_choose(const bsm_lengths *lengths)
{
  const double *freshness = find_freshness(lengths);
  double best = 0, chosen = (double)lengths->spacing;
  for (bsm_int halves = 2; halves <= 2 * lengths->stop_count * 4 / 5; halves++) {
    const double mean = (double)halves / 2, steps = mean * (double)lengths->spacing;
    const double least = least_freshness(lengths, freshness, mean);
    const double yield = least / (2 - least) / (steps + cost_of_draw);
    if (yield > best) {
      best = yield;
      chosen = steps;
    }
  }
  return allowance_for_tails * chosen;
}

bsm_int bsm_lengths_draw(double mean, bsm_rng *rng)
{
  const double length = mean * (1 + jitter * (2 * bsm_rng_uniform(rng) - 1));
  return (bsm_int)fmax(1, length + bsm_rng_uniform(rng));
}
