/* Bridge sampling (Meng and Wong 1996), between the posterior and a stand-in fitted to it: a normal
 * density of the coordinates, times a table for each discrete element that is left. The two need
 * only overlap. The draws that fit the stand-in take no part in the estimate. */
#include "questions/mass.h"

#include "math/dense.h"
#include "questions/slots.h"
#include "questions/trace.h"
#include "samplers/metric.h"
#include "samplers/parabolas.h"

#include <math.h>

enum { FITTING_ESS = 300, PARABOLA_DRAWS = 16, MOST_FITTED = 500, MOST_VALUES = 4096 };
static const double most_lost = 0.003;
static const double least_overlap = 25; /* effective points on each side */

/* Of a discrete element: bins of equal width from `lo`. */
typedef struct {
  double lo, width;
  bsm_int count;
  double *chances;
} Table;

typedef struct {
  const bsm_density *density;
  const bsm_crew *crew;
  bsm_slots sampled, leftovers;
  bsm_trace trace;
  bsm_int fitted_length; /* so many draws of each chain went to the fit */
  double *mean;
  bsm_metric *metric;
  double log_height; /* of the normal density at its mean */
  Table *tables;
  double **rooms; /* for three points, for each chain */
  /* Logs of the posterior's density over the stand-in's, at draws from each. */
  bsm_int length; /* for each chain */
  double *at_posterior, *at_stand_in;
} Bridge;

static void read_values(void *shared, bsm_int chain, State *state, double *row)
{
  (void)chain;
  bsm_slots_get(&((const Bridge *)shared)->sampled, state, row);
}

/* Sets the chain's values to one of its draws, and returns their coordinates. */
static double *recall(const Bridge *bridge, bsm_chain *chain, bsm_int draw)
{
  double *x = bridge->rooms[chain->index];
  bsm_slots_put(&bridge->sampled, chain->state, bsm_trace_row(&bridge->trace, draw, chain->index));
  bsm_density_read(bridge->density, chain, x);
  return x;
}

/* ---- The stand-in ---- */

static void fit_parabolas(const Bridge *bridge)
{
  bsm_parabolas *parabolas = bsm_parabolas_new(bridge->density);
  if (!parabolas)
    return;
  for (bsm_int c = 0; c < bridge->crew->count; c++)
    for (bsm_int k = 0; k < PARABOLA_DRAWS; k++) {
      recall(bridge, bridge->crew->chains[c], k * bridge->fitted_length / PARABOLA_DRAWS);
      bsm_parabolas_observe(parabolas, bridge->crew->chains[c]);
    }
  bsm_parabolas_adopt(parabolas);
}

static void centre(bsm_int count, bsm_int size, double *rows, double *mean)
{
  for (bsm_int k = 0; k < count; k++)
    bsm_axpy(size, 1 / (double)count, rows + k * size, mean);
  for (bsm_int k = 0; k < count; k++)
    bsm_axpy(size, -1, mean, rows + k * size);
}

static void fit_normal(Bridge *bridge)
{
  const bsm_crew *crew = bridge->crew;
  const bsm_int size = bridge->density->size;
  const bsm_int length = bridge->fitted_length < MOST_FITTED ? bridge->fitted_length : MOST_FITTED;
  bsm_history history = {0, bsm_crew_doubles(crew, crew->count * length * size),
                         bsm_crew_doubles(crew, crew->count * length * size), .ceiling = 1.5};
  for (bsm_int k = 0; k < crew->count * length; k++) {
    bsm_chain *chain = crew->chains[k / length];
    const double *x = recall(bridge, chain, k % length * bridge->fitted_length / length);
    double *gradient = history.gradients + history.count * size;
    bsm_copy(size, x, history.points + history.count * size);
    history.count += isfinite(bsm_density_at(bridge->density, chain, x, gradient)) &&
                     isfinite(bsm_dot(size, gradient, gradient) + bsm_dot(size, x, x));
  }
  bridge->mean = bsm_crew_doubles(crew, size);
  centre(history.count, size, history.points, bridge->mean);
  centre(history.count, size, history.gradients, bsm_crew_doubles(crew, size));
  bsm_metric *metric = bridge->metric = bsm_metric_new(bridge->density);
  if (size > 0)
    bsm_metric_fit(metric, bridge->density, history);
  bridge->log_height = -0.5 * log(2 * M_PI) * (double)size;
  for (bsm_int j = 0; j < size; j++)
    bridge->log_height -=
        log(metric->scales[j]) + (j < metric->rank ? log(metric->variances[j]) / 2 : 0);
}

static Table fit_table(const Bridge *bridge, bsm_int column)
{
  const bsm_int count = bridge->fitted_length * bridge->trace.chains, stride = bridge->trace.width;
  const double *values = bridge->trace.rows + column;
  double lo = INFINITY, hi = -INFINITY;
  for (bsm_int k = 0; k < count; k++) {
    lo = fmin(lo, values[k * stride]);
    hi = fmax(hi, values[k * stride]);
  }
  Table table = {lo, .width = ceil((hi - lo + 1) / fmin(MOST_VALUES, 2 * sqrt((double)count)))};
  table.count = (bsm_int)((hi - lo) / table.width) + 1;
  table.chances = bsm_crew_doubles(bridge->crew, table.count);
  for (bsm_int k = 0; k < count; k++)
    table.chances[(bsm_int)((values[k * stride] - lo) / table.width)] += 1 / (double)count;
  return table;
}

static void fit_stand_in(Bridge *bridge)
{
  bridge->fitted_length = bridge->trace.length;
  fit_parabolas(bridge);
  fit_normal(bridge);
  bridge->tables = BSM_NEW(bridge->crew->context, Table, bridge->leftovers.count);
  const bsm_density *density = bridge->density;
  for (bsm_int column = 0, k = 0; column < bridge->sampled.count; column++)
    if (bsm_is_listed(density->leftovers, density->leftover_count,
                      bridge->sampled.items[column].variable))
      bridge->tables[k++] = fit_table(bridge, column);
}

/* At x, and the chain's values of the leftovers. */
static double log_stand_in(const Bridge *bridge, const bsm_chain *chain, const double *x)
{
  const bsm_metric *metric = bridge->metric;
  double *z = bridge->rooms[chain->index] + metric->size;
  for (bsm_int j = 0; j < metric->size; j++)
    z[j] = (x[j] - bridge->mean[j]) / metric->scales[j];
  double squares = bsm_dot(metric->size, z, z);
  for (bsm_int k = 0; k < metric->rank; k++) {
    const double along = bsm_dot(metric->size, z, metric->directions + k * metric->size);
    squares += along * along * (1 / metric->variances[k] - 1);
  }
  double log_density = bridge->log_height - squares / 2;
  for (bsm_int k = 0; k < bridge->leftovers.count; k++) {
    const Table *table = &bridge->tables[k];
    const double bin =
        floor((*bsm_slot_value(&bridge->leftovers, chain->state, k) - table->lo) / table->width);
    log_density += bin >= 0 && bin < (double)table->count
                       ? log(table->chances[(bsm_int)bin] / table->width)
                       : -INFINITY;
  }
  return log_density;
}

/* NULL if a discrete value is out of bounds. */
static double *draw_stand_in(const Bridge *bridge, bsm_chain *chain)
{
  const bsm_int size = bridge->metric->size;
  double *x = bridge->rooms[chain->index];
  bsm_rng_fill_normals(&chain->rng, x, size);
  bsm_metric_make_displacement(bridge->metric, x + size, x);
  bsm_axpy(size, 1, bridge->mean, x);
  for (bsm_int k = 0; k < bridge->leftovers.count; k++) {
    const Table *table = &bridge->tables[k];
    bsm_int bin = 0;
    for (double left = bsm_rng_uniform(&chain->rng);
         bin + 1 < table->count && left > table->chances[bin]; bin++)
      left -= table->chances[bin];
    const double value =
        table->lo + floor(((double)bin + bsm_rng_uniform(&chain->rng)) * table->width);
    if (!bsm_slots_allow(&bridge->leftovers, k, value))
      return NULL;
    *bsm_slot_value(&bridge->leftovers, chain->state, k) = value;
  }
  return x;
}

/* ---- The estimate ---- */

/* NaN for a draw that rounding has put on a bound, which has no coordinates. */
static double log_ratio(const Bridge *bridge, bsm_chain *chain, const double *x)
{
  if (!isfinite(bsm_dot(bridge->density->size, x, x)))
    return NAN;
  const double stand_in = log_stand_in(bridge, chain, x);
  return stand_in > -INFINITY ? bsm_density_at(bridge->density, chain, x, NULL) - stand_in
                              : INFINITY;
}

static void score_chain(void *shared, bsm_chain *chain)
{
  const Bridge *bridge = shared;
  for (bsm_int d = 0; d < bridge->length; d++) {
    const bsm_int place = chain->index * bridge->length + d;
    bridge->at_posterior[place] =
        log_ratio(bridge, chain, recall(bridge, chain, bridge->fitted_length + d));
    const double *x = draw_stand_in(bridge, chain);
    bridge->at_stand_in[place] = x ? log_ratio(bridge, chain, x) : -INFINITY;
  }
}

typedef struct {
  double sum, squares;
} Terms;

/* Of the chances that each point came from the other side, if the mass is as given. */
static Terms cross_over(bsm_int count, const double *log_ratios, double sign, double log_mass,
                        double *chances)
{
  Terms terms = {0};
  for (bsm_int k = 0; k < count; k++) {
    chances[k] = isnan(log_ratios[k]) ? 0 : 1 / (1 + exp(sign * (log_ratios[k] - log_mass)));
    terms.sum += chances[k];
    terms.squares += chances[k] * chances[k];
  }
  return terms;
}

/* The best estimate makes the two sides' totals equal. Its variance is Fruhwirth-Schnatter's
 * (2004), with the chains' ESS for the posterior's side. */
static bsm_mass estimate(const Bridge *bridge)
{
  const bsm_crew *crew = bridge->crew;
  const bsm_int count = crew->count * bridge->length;
  double *chances = bsm_crew_doubles(crew, count), lo = INFINITY, hi = -INFINITY;
  for (bsm_int k = 0; k < 2 * count; k++) {
    const double ratio = bridge->at_posterior[k];
    lo = isfinite(ratio) ? fmin(lo, ratio - 20) : lo;
    hi = isfinite(ratio) ? fmax(hi, ratio + 20) : hi;
  }
  Terms fresh = {0}, drawn = {0};
  for (int k = 0; k < 1100 && hi - lo > 1e-6 + 1e-15 * fabs(hi); k++) {
    const double middle = (lo + hi) / 2;
    fresh = cross_over(count, bridge->at_stand_in, -1, middle, chances);
    drawn = cross_over(count, bridge->at_posterior, 1, middle, chances);
    *(fresh.sum > drawn.sum ? &lo : &hi) = middle;
  }
  const bsm_chains halves = {
      2 * crew->count, bridge->length / 2,
      bsm_crew_doubles(crew, bsm_mixing_room(2 * crew->count, bridge->length / 2))};
  const double n = (double)count, ess = fmin(n, bsm_mixing_of_any(halves, chances).ess);
  const double fresh_spread = n * fresh.squares / (fresh.sum * fresh.sum);
  const double drawn_spread = n * drawn.squares / (drawn.sum * drawn.sum);
  const bool overlap = fmin(n / fresh_spread, ess / drawn_spread) > least_overlap && drawn.sum > 1;
  return (bsm_mass){(lo + hi) / 2, sqrt(fmax(0, (fresh_spread - 1) / n + (drawn_spread - 1) / ess)),
                    "bridge sampling",
                    bridge->trace.doubt ? bridge->trace.doubt
                    : overlap           ? NULL
                              : "the posterior is too far from normal for bridge sampling"};
}

static bool lost_to_rounding(const Bridge *bridge)
{
  const bsm_int count = bridge->crew->count * bridge->length;
  double lost = 0;
  for (bsm_int k = 0; k < count; k++)
    lost += isnan(bridge->at_posterior[k]);
  return lost > most_lost * (double)count;
}

static double spent(const Bridge *bridge)
{
  const bsm_sampler_record record = bsm_sampler_describe(bridge->trace.sampler);
  return (double)(bridge->trace.length * bridge->trace.chains) *
         (record.cost + 2 * bridge->density->cost);
}

/* False if the trace can grow no longer. */
static bool draw_more(Bridge *bridge, double ess)
{
  bsm_trace *trace = &bridge->trace;
  const bsm_int attempt = bsm_sampler_describe(trace->sampler).attempt, before = trace->length;
  bsm_trace_extend(trace, ess);
  const bool restarted = bsm_sampler_describe(trace->sampler).attempt != attempt;
  if (!bridge->metric || restarted) {
    const bsm_int length = trace->length;
    trace->length = length / 6 * 2;
    fit_stand_in(bridge);
    trace->length = length;
  }
  return restarted || trace->length > before;
}

bsm_mass bsm_bridge(bsm_call *call, bsm_instance *instance, const bsm_density *density,
                    bsm_method method)
{
  const bsm_crew *crew = density->crew;
  const bsm_sampler_settings settings = {
      method, (int)crew->count,       bsm_seed_for(call, 2 + instance->prior_only),
      -1,     .ess = 3 * FITTING_ESS, .pool = call->pool};
  Bridge bridge = {density, crew, bsm_slots_of(crew, crew->sampled, crew->sampled_count),
                   bsm_slots_of(crew, density->leftovers, density->leftover_count),
                   .rooms = BSM_NEW(crew->context, double *, crew->count)};
  bridge.trace =
      (bsm_trace){crew->context,     bsm_open_sampler(crew->context, instance, &settings),
                  crew->count,       bridge.sampled.count,
                  read_values,       &bridge,
                  .pool = call->pool};
  for (bsm_int c = 0; c < crew->count; c++)
    bridge.rooms[c] = bsm_crew_doubles(crew, 3 * density->size);
  bsm_mass mass = {.error = INFINITY};
  for (double ess = settings.ess; draw_more(&bridge, ess); ess = 2 * bridge.trace.ess) {
    bridge.length = bridge.trace.length - bridge.fitted_length;
    const bsm_int count = crew->count * bridge.length;
    bridge.at_posterior = bsm_crew_doubles(crew, 2 * count);
    bridge.at_stand_in = bridge.at_posterior + count;
    bsm_crew_run(crew, 2 * (double)count * density->cost, score_chain, &bridge);
    mass = estimate(&bridge);
    if (lost_to_rounding(&bridge)) {
      mass.doubt = "many draws are too near a bound for bridge sampling to tell them apart";
      break;
    }
    if (bridge.trace.doubt ||
        !bsm_mass_wants_more(call, mass.doubt ? INFINITY : mass.error, 2 * spent(&bridge)))
      break;
  }
  return mass;
}
