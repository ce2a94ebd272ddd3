/* The engine that integrates the posterior. Its draws come by rejection from the cubature's cells,
 * and its summaries from weighted points in them. */
#include "questions/cubature.h"
#include "questions/engines.h"
#include "questions/questions.h"
#include "results/sort.h"

#include <inttypes.h>
#include <math.h>

enum { FEWEST_POINTS = 1 << 13, MOST_POINTS = 1 << 17, MOST_NUMBERS = 1 << 23, PROBES = 256 };
static const double headroom = 1.2, tolerable_error = 0.02, exact_error = 0.005;
/* In sds: how well the two sets of points agree on a smooth value, and on a rough one. */
static const double smooth_agreement = 2e-3, rough_agreement = 0.03;

typedef struct {
  bsm_engine engine;
  const bsm_density *density;
  const bsm_cubature *cubature;
  double *ceilings; /* running totals over the cells */
} Quadrature;

const bsm_density *bsm_quadrature_density(const bsm_density *fast)
{
  if (fast->size > BSM_CUBATURE_SIZE || fast->target->removed_count == 0)
    return fast;
  const bsm_density *general = bsm_density_new(fast->crew, fast->crew->plan->general);
  return general->size > fast->size && general->size <= BSM_CUBATURE_SIZE ? general : fast;
}

/* ---- Draws ---- */

static const bsm_cell *pick_cell(const Quadrature *self, bsm_rng *rng)
{
  bsm_int lo = 0, hi = self->cubature->count - 1;
  const double level = bsm_rng_uniform(rng) * self->ceilings[hi];
  while (lo < hi) {
    const bsm_int middle = (lo + hi) / 2;
    if (self->ceilings[middle] < level)
      lo = middle + 1;
    else
      hi = middle;
  }
  return &self->cubature->cells[lo];
}

static bsm_draw advance(bsm_engine *engine, bsm_chain *chain)
{
  const Quadrature *self = (const Quadrature *)engine;
  double shares[BSM_CUBATURE_SIZE], x[BSM_CUBATURE_SIZE];
  for (bsm_draw draw = {.acceptance = 1, .evaluations = 1};; draw.evaluations++) {
    const bsm_cell *cell = pick_cell(self, &chain->rng);
    bsm_rng_fill_uniforms(&chain->rng, shares, self->density->size);
    const double log_factor = bsm_cell_point(self->cubature, cell, shares, x);
    draw.log_density = bsm_density_at(self->density, chain, x, NULL);
    if (!bsm_chain_accepts(chain, draw.log_density + log_factor - log(headroom * cell->ceiling)))
      continue;
    if (engine->restores)
      bsm_density_restore(self->density, chain);
    return draw;
  }
}

static const char *find_fault(bsm_engine *engine)
{
  const Quadrature *self = (const Quadrature *)engine;
  return self->cubature->error > tolerable_error ? "the density is too rough to integrate" : NULL;
}

bsm_engine *bsm_quadrature_new(const bsm_survey *survey)
{
  const bsm_density *density = survey->density;
  const bsm_crew *crew = density->crew;
  bsm_cubature_check(density);
  const bsm_cubature *cubature = bsm_cubature_new(survey->modes);
  double *ceilings = bsm_crew_doubles(crew, cubature->count), total = 0;
  for (bsm_int k = 0; k < cubature->count; k++)
    ceilings[k] = total += cubature->cells[k].ceiling;
  if (!(cubature->error < 0.5) && !bsm_crew_interrupted(crew))
    bsm_fail(crew->context, "the integral over %s does not converge; the posterior may be improper",
             bsm_crew_names(crew, crew->sampled, crew->sampled_count));
  Quadrature *self = BSM_NEW(crew->context, Quadrature, 1);
  *self = (Quadrature){
      {.method = "quadrature",
       .description =
           bsm_format(crew->context,
                      "the log normalising constant is %.8g, to within %.1g, from %" PRId64
                      " points; the draws are independent",
                      cubature->log_mass, cubature->error, cubature->evaluations),
       .thin = 1,
       .ess_per_draw = 1,
       .cost = density->cost * headroom * total / exp(cubature->log_mass - cubature->log_unit),
       .independent = true,
       .restores = bsm_density_removes(density, survey->settings->wanted),
       .advance = advance,
       .find_fault = find_fault},
      density,
      cubature,
      ceilings};
  return &self->engine;
}

/* ---- Summaries ---- */

typedef struct {
  bsm_series *series;
  bsm_int variable, column;
  double *values;    /* at the even points */
  double moments[2]; /* at the nodes, about the even points' mean */
} Column;

typedef struct {
  Quadrature *engine;
  const bsm_crew *crew;
  bsm_chain *chain;
  double *wanted; /* by `forward`, or NULL if no named value is integrated */
  Column *columns;
  bsm_int column_count;
  double *weights; /* of the even points, with a sum of 1 */
  bsm_int count;
} Integration;

static void derive_values(const Integration *job)
{
  if (!job->wanted)
    return;
  bsm_density_restore(job->engine->density, job->chain);
  job->crew->model->forward(job->crew->data, job->chain->state, &job->chain->rng, job->wanted);
}

static double value_of(const Integration *job, const Column *column)
{
  return bsm_chain_values(job->crew, job->chain,
                          column->variable)[bsm_series_element(column->series, column->column)];
}

static bool is_derived(const bsm_series *series)
{
  return series->role == BSM_NAMED || series->role == BSM_REPORTED;
}

static void want_derived(Integration *job)
{
  const bsm_model *model = job->crew->model;
  job->wanted = NULL;
  for (const Column *c = job->columns; c < job->columns + job->column_count; c++) {
    if (!is_derived(c->series))
      continue;
    job->wanted = job->wanted ? job->wanted : bsm_crew_doubles(job->crew, model->variable_count);
    job->wanted[c->variable] = 1;
  }
  for (bsm_int v = 0; job->wanted && v < model->variable_count; v++)
    job->wanted[v] += model->variables[v].stored || model->variables[v].role == BSM_PREDICTION;
}

static void list_columns(Integration *job, bsm_results *results)
{
  enum { MOST_COLUMNS = MOST_NUMBERS / FEWEST_POINTS };
  const bsm_target *target = job->engine->density->target;
  job->columns = BSM_NEW(job->crew->context, Column, MOST_COLUMNS);
  for (bsm_series *s = results->series; s < results->series + results->series_count; s++) {
    const bsm_int v = bsm_find_variable(job->crew->model, s->name);
    const bool moved =
        bsm_is_sampled(job->crew, v) && !bsm_is_listed(target->removed, target->removed_count, v);
    s->exact = (moved || is_derived(s)) && job->column_count + s->width <= MOST_COLUMNS;
    for (bsm_int column = 0; s->exact && column < s->width; column++)
      if (bsm_column_exists(s, column))
        job->columns[job->column_count++] = (Column){s, v, .column = column};
  }
  want_derived(job);
}

/* A value that reads a prediction, or something that is drawn back, is left to the draws. */
static void drop_random_columns(Integration *job)
{
  double *first = bsm_crew_doubles(job->crew, job->column_count);
  for (bsm_int probe = 0; job->wanted && probe < PROBES; probe++) {
    advance(&job->engine->engine, job->chain);
    derive_values(job);
    for (bsm_int k = 0; k < job->column_count; k++)
      first[k] = value_of(job, &job->columns[k]);
    derive_values(job);
    for (bsm_int k = 0; k < job->column_count; k++)
      job->columns[k].series->exact &= value_of(job, &job->columns[k]) == first[k];
  }
  bsm_int kept = 0;
  for (bsm_int k = 0; k < job->column_count; k++)
    if (job->columns[k].series->exact)
      job->columns[kept++] = job->columns[k];
  job->column_count = kept;
  want_derived(job);
}

static double share_of(const bsm_cubature *cubature, const bsm_cell *cell)
{
  return cell->mass / exp(cubature->log_mass - cubature->log_unit);
}

static void visit_evenly(Integration *job, const bsm_cell *cell, bsm_layout layout, double *points)
{
  const bsm_cubature *cubature = job->engine->cubature;
  double *masses = job->weights + job->count, total = 0;
  bsm_cell_weigh(cubature, cell, layout, points, masses);
  for (bsm_int p = 0; p < layout.count; p++)
    total += masses[p];
  for (bsm_int p = 0; p < layout.count; p++) {
    if (masses[p] == 0)
      continue;
    bsm_density_write(job->engine->density, job->chain, points + p * layout.size);
    derive_values(job);
    for (Column *c = job->columns; c < job->columns + job->column_count; c++)
      c->values[job->count] = value_of(job, c);
    job->weights[job->count++] = masses[p] / total * share_of(cubature, cell);
  }
}

/* Cells get points by the roots of their masses, which favours the tails. */
static void spread_points(Integration *job)
{
  const bsm_cubature *cubature = job->engine->cubature;
  const bsm_density *density = job->engine->density;
  const double affordable = fmin(MOST_NUMBERS / (double)job->column_count, 1e9 / density->cost);
  const double count =
      fmax(FEWEST_POINTS, fmin(affordable, density->size == 1 ? MOST_POINTS / 4 : MOST_POINTS));
  const bsm_int room = (bsm_int)count + cubature->count + 1;
  double *points = bsm_crew_doubles(job->crew, room * density->size), roots = 0;
  job->weights = bsm_crew_doubles(job->crew, room);
  for (Column *c = job->columns; c < job->columns + job->column_count; c++)
    c->values = bsm_crew_doubles(job->crew, room);
  for (bsm_int k = 0; k < cubature->count; k++)
    roots += sqrt(cubature->cells[k].mass);
  for (const bsm_cell *cell = cubature->cells; cell < cubature->cells + cubature->count; cell++) {
    const bsm_int own = (bsm_int)ceil(count * sqrt(cell->mass) / roots);
    visit_evenly(job, cell, (bsm_layout){density->size, own, true}, points);
  }
  double total = 0;
  for (bsm_int p = 0; p < job->count; p++)
    total += job->weights[p];
  for (bsm_int p = 0; p < job->count; p++)
    job->weights[p] /= total;
}

static double quantile(const Integration *job, bsm_sorted sorted, double level)
{
  bsm_int p = 0;
  for (; p + 1 < job->count && level > job->weights[sorted.order[p]]; p++)
    level -= job->weights[sorted.order[p]];
  return sorted.values[p];
}

static void summarise_evenly(const Integration *job, const Column *column, bsm_sorted sorted,
                             uint64_t *scratch)
{
  const double *values = column->values;
  double offset = 0, squares = 0, lo = INFINITY, hi = -INFINITY;
  for (bsm_int p = 0; p < job->count; p++) {
    offset += job->weights[p] * values[p];
    lo = fmin(lo, values[p]);
    hi = fmax(hi, values[p]);
  }
  const double mean = lo == hi && !isnan(offset) ? lo : offset;
  for (bsm_int p = 0; p < job->count; p++)
    squares += job->weights[p] * (values[p] - mean) * (values[p] - mean);
  if (!isfinite(squares)) {
    column->series->exact = false;
    return;
  }
  bsm_sort(values, job->count, lo, hi, sorted, scratch);
  bsm_summary *summary = &column->series->summaries[column->column];
  summary->mean = mean;
  summary->sd = sqrt(squares);
  summary->lower = quantile(job, sorted, 0.025);
  summary->median = quantile(job, sorted, 0.5);
  summary->upper = quantile(job, sorted, 0.975);
  summary->mcse = 0;
}

static void visit_nodes(const Integration *job)
{
  const bsm_cubature *cubature = job->engine->cubature;
  const bsm_layout layout = bsm_layout_of_nodes(job->engine->density->size);
  const double unit = exp(cubature->log_unit - cubature->log_mass);
  double *points = bsm_crew_doubles(job->crew, layout.count * layout.size);
  double *masses = bsm_crew_doubles(job->crew, layout.count);
  for (const bsm_cell *cell = cubature->cells; cell < cubature->cells + cubature->count; cell++) {
    bsm_cell_weigh(cubature, cell, layout, points, masses);
    for (bsm_int p = 0; p < layout.count; p++) {
      if (masses[p] == 0)
        continue;
      bsm_density_write(job->engine->density, job->chain, points + p * layout.size);
      derive_values(job);
      for (Column *c = job->columns; c < job->columns + job->column_count; c++) {
        const double deviation = value_of(job, c) - c->series->summaries[c->column].mean;
        c->moments[0] += unit * masses[p] * deviation;
        c->moments[1] += unit * masses[p] * deviation * deviation;
      }
    }
  }
}

/* The nodes are far more accurate for a smooth value. If the two sets differ much, the value has a
 * tail too heavy for its moments to be trusted. */
static void sharpen_moments(const Column *column)
{
  bsm_summary *summary = &column->series->summaries[column->column];
  if (column->series->type != BSM_REAL || summary->sd == 0)
    return;
  const double shift = column->moments[0], sd = sqrt(column->moments[1] - shift * shift);
  const double difference = (fabs(shift) + fabs(sd - summary->sd)) / summary->sd;
  column->series->exact &= difference < rough_agreement;
  if (difference < smooth_agreement) {
    summary->mean += shift;
    summary->sd = sd;
  }
}

void bsm_quadrature_summarise(bsm_context *context, bsm_sampler *sampler, bsm_results *results)
{
  Quadrature *engine = (Quadrature *)bsm_sampler_engine(sampler);
  if (engine->engine.advance != advance || engine->cubature->error > exact_error)
    return;
  /* A copy that allocates from the caller's job. */
  bsm_crew crew = *engine->density->crew;
  crew.context = context;
  const bsm_chain before = *crew.chains[0];
  Integration job = {engine, &crew, .chain = crew.chains[0]};
  list_columns(&job, results);
  drop_random_columns(&job);
  if (job.column_count > 0) {
    spread_points(&job);
    const bsm_sorted sorted = {bsm_crew_doubles(&crew, job.count),
                               BSM_NEW(context, uint32_t, job.count)};
    uint64_t *scratch = BSM_NEW(context, uint64_t, 2 * job.count);
    for (bsm_int k = 0; k < job.column_count; k++)
      summarise_evenly(&job, &job.columns[k], sorted, scratch);
    visit_nodes(&job);
    for (bsm_int k = 0; k < job.column_count; k++)
      sharpen_moments(&job.columns[k]);
  }
  *job.chain = before;
}
