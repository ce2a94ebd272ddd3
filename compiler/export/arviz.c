/* Lays out the draws, the sampler's statistics, the data and the pointwise log likelihood as groups
 * of arrays with named dimensions. */
#include "export/arviz.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "export/netcdf.h"
#include "runs/pointwise.h"
#include "runs/tables.h"

static const double LARGEST_UNASKED = 1e9; /* bytes of log likelihoods */

/* A dimension has one name in the whole file, and is defined again in each group that uses it. */
typedef struct {
  const char *wish, *name;
  bsm_extent extent;
  const double *numbers; /* its coordinates, if they are not labels or a range */
  int id, group;
} Dimension;

typedef struct {
  Opened *run;
  Netcdf *file;
  Dimension *dimensions;
  int group;
} Layout;

static void begin_group(Layout *layout, const char *name)
{
  layout->group++;
  netcdf_group(layout->file, name);
  netcdf_attribute(layout->file, "inference_library", "bsmc");
  netcdf_attribute(layout->file, "inference_library_version", layout->run->saved->record.version);
}

/* ---- Names and dimensions ---- */

static bool is_size(const Variable *variable)
{
  return variable->role == ROLE_INPUT && variable->declaration->kind != INPUT_VALUE;
}

static bool is_counter(const char *name)
{
  return strcmp(name, "chain") == 0 || strcmp(name, "draw") == 0;
}

/* No name in a model holds a full stop. */
static const char *name_of(const Variable *variable)
{
  return is_counter(variable->name) ? format("%s.value", variable->name) : variable->name;
}

static bool is_taken(const Layout *layout, const char *name)
{
  each (dimension, layout->dimensions)
    if (strcmp(dimension->name, name) == 0)
      return true;
  const Variable *variable = opened_variable(layout->run, name);
  return variable && !is_size(variable) && !is_counter(name);
}

static void define_dimension(Layout *layout, Dimension *dimension)
{
  const bsm_extent *extent = &dimension->extent;
  dimension->group = layout->group;
  dimension->id = netcdf_dimension(layout->file, dimension->name, extent->extent);
  int *own = NULL;
  arrput(own, dimension->id);
  if (extent->labels) {
    netcdf_texts(layout->file, dimension->name, own, extent->labels);
    return;
  }
  double *numbers = bsm_allocate(layout->run->context, (double)extent->extent);
  for (bsm_int k = 0; k < extent->extent; k++)
    numbers[k] = dimension->numbers ? dimension->numbers[k] : (double)(extent->lo + k);
  netcdf_numbers(layout->file, dimension->name, own, NETCDF_WHOLE, numbers);
}

/* No array may have one dimension twice. */
static bool can_serve(const Layout *layout, const Dimension *old, const Dimension *wanted,
                      const int *ids)
{
  each (id, old->group == layout->group ? ids : NULL)
    if (*id == old->id)
      return false;
  return strcmp(old->wish, wanted->wish) == 0 && old->extent.lo == wanted->extent.lo &&
         old->extent.extent == wanted->extent.extent && old->numbers == wanted->numbers;
}

static void add_dimension(Layout *layout, int **ids, Dimension wanted)
{
  ptrdiff_t k = 0;
  while (k < arrlen(layout->dimensions) &&
         !can_serve(layout, &layout->dimensions[k], &wanted, *ids))
    k++;
  if (k == arrlen(layout->dimensions)) {
    wanted.name = wanted.wish;
    for (int copy = 2; is_taken(layout, wanted.name); copy++)
      wanted.name = format("%s_%d", wanted.wish, copy);
    arrput(layout->dimensions, wanted);
  }
  if (layout->dimensions[k].group != layout->group)
    define_dimension(layout, &layout->dimensions[k]);
  arrput(*ids, layout->dimensions[k].id);
}

static int *draw_dimensions(Layout *layout)
{
  const bsm_results *results = &layout->run->saved->results;
  int *ids = NULL;
  add_dimension(layout, &ids, (Dimension){"chain", .extent = {0, results->chains, NULL}});
  add_dimension(layout, &ids, (Dimension){"draw", .extent = {0, results->length, NULL}});
  return ids;
}

/* An axis is named after its label set or its size, if it has one with a name. */
static int *with_axes(Layout *layout, int *ids, const Variable *variable)
{
  const bsm_shape shape = opened_shape(layout->run, variable);
  for (int a = 0; a < shape.rank; a++) {
    const Axis *axis = &variable->axes[a];
    const Variable *size = axis->hi->op == OP_REF && !axis->hi->args ? axis->hi->variable : NULL;
    size = axis->labels ? axis->labels : size;
    const bool named = size && !strpbrk(size->name, " ([") && !is_counter(size->name);
    add_dimension(layout, &ids,
                  (Dimension){named ? size->name : format("%s_dim_%d", variable->name, a),
                              .extent = shape.axes[a]});
  }
  return ids;
}

/* One dimension for just some elements, whose coordinates are what stands in their brackets. */
static int *with_list(Layout *layout, int *ids, const Variable *variable, const char *suffix,
                      const bsm_int *elements, bsm_int count)
{
  Opened *run = layout->run;
  const bsm_shape shape = opened_shape(run, variable);
  double *numbers = bsm_allocate(run->context, (double)count);
  const char **texts = NULL;
  for (bsm_int k = 0; k < count; k++) {
    numbers[k] = (double)(shape.axes[0].lo + elements[k]);
    if (shape.rank > 1 || shape.axes[0].labels) {
      const char *inside = strchr(opened_element_name(run, variable, elements[k]), '[') + 1;
      arrput(texts, format("%.*s", (int)strlen(inside) - 1, inside));
    }
  }
  add_dimension(layout, &ids,
                (Dimension){format("%s_%s", variable->name, suffix), .extent = {0, count, texts},
                            .numbers = numbers});
  return ids;
}

/* ---- Groups ---- */

static NetcdfType type_for(const Variable *variable, const double *values, int64_t count)
{
  for (int64_t k = 0; k < count; k++)
    if (variable->type == TYPE_REAL || !(fabs(values[k]) < 0x1p53))
      return NETCDF_REAL;
  return NETCDF_WHOLE;
}

static void write_draws(Layout *layout, const char *group)
{
  Opened *run = layout->run;
  begin_group(layout, group);
  draw_dimensions(layout);
  each (variable, run->model->variables) {
    const double *draws = opened_draws(run, *variable);
    const bsm_series *series = opened_series(run, *variable);
    if (!draws || series->width == 0)
      continue;
    int *ids = draw_dimensions(layout);
    ids = series->elements
              ? with_list(layout, ids, *variable, "missing", series->elements, series->width)
              : with_axes(layout, ids, *variable);
    netcdf_numbers(layout->file, name_of(*variable), ids,
                   type_for(*variable, draws, run->draws * series->width), draws);
  }
}

static void write_statistics(Layout *layout, const char *group)
{
  static const struct {
    const char *name;
    NetcdfType type;
  } FIELDS[] = {{"lp", NETCDF_REAL},
                {"acceptance_rate", NETCDF_REAL},
                {"n_steps", NETCDF_WHOLE},
                {"tree_depth", NETCDF_WHOLE},
                {"diverging", NETCDF_FLAG}};
  const Opened *run = layout->run;
  const bsm_step *steps = run->saved->results.blocks->steps;
  double *values = bsm_allocate(run->context, (double)run->draws);
  begin_group(layout, group);
  for (size_t field = 0; field < sizeof FIELDS / sizeof *FIELDS; field++) {
    for (int64_t k = 0; k < run->draws; k++)
      values[k] = (double[]){steps[k].log_density, steps[k].acceptance, steps[k].evaluations,
                             steps[k].depth, steps[k].divergent != 0}[field];
    netcdf_numbers(layout->file, FIELDS[field].name, draw_dimensions(layout), FIELDS[field].type,
                   values);
  }
}

static void write_datum(Layout *layout, const Variable *variable, const Array *array)
{
  const double *values = array->recorded ? array->recorded : array->values;
  const int *ids = with_axes(layout, NULL, variable);
  const bsm_words labels = opened_labels(layout->run, variable->declaration->label_set);
  if (labels.count == 0) {
    netcdf_numbers(layout->file, name_of(variable), ids, type_for(variable, values, array->count),
                   values);
    return;
  }
  const char **texts = BSM_NEW(layout->run->context, const char *, array->count);
  for (int64_t k = 0; k < array->count; k++)
    texts[k] = isnan(values[k]) ? "" : labels.items[(size_t)values[k] - 1];
  netcdf_texts(layout->file, name_of(variable), ids, texts);
}

static void write_data(Layout *layout, const char *group, bool observed)
{
  bool begun = false;
  each (variable, layout->run->model->variables) {
    const Array *array = environment_array(layout->run->environment, *variable);
    if (!array || array->count == 0 || (*variable)->declaration->observed != observed ||
        (!observed && ((*variable)->role != ROLE_INPUT || (*variable)->type == TYPE_SIZE)))
      continue;
    if (!begun)
      begin_group(layout, group);
    begun = true;
    write_datum(layout, *variable, array);
  }
}

/* ---- The log likelihood ---- */

/* Of one variable. Points that come in the order of their columns are written a slab at a time: all
 * the draws, at some places of the first axis. Any others make a single slab. */
typedef struct {
  Layout *layout;
  bsm_int *elements; /* of each point, statement after statement */
  bool whole;        /* the points are the array's elements, so the columns are too */
  bool ordered;
  int variable;
  int64_t stored;       /* how many points */
  int64_t first, width; /* the slab's columns */
  int64_t step;         /* how many columns a place has */
  size_t start[2 + BSM_MAX_RANK], count[2 + BSM_MAX_RANK];
  double *values; /* shaped (draw, column) */
} Likelihoods;

static void store_point(int64_t point, const double *values, void *context)
{
  (void)point;
  Likelihoods *all = context;
  const int64_t width = all->width, draws = all->layout->run->draws;
  double *column =
      all->values + (all->ordered ? all->stored - all->first : all->elements[all->stored]);
  for (int64_t draw = 0; draw < draws; draw++)
    column[draw * width] = values[draw];
  if (++all->stored < all->first + width)
    return;
  all->start[2] = (size_t)(all->first / all->step);
  all->count[2] = (size_t)(width / all->step);
  netcdf_slab(all->layout->file, all->variable, all->start, all->count, all->values);
  all->first += width;
  if (all->first + width > arrlen(all->elements))
    all->width = arrlen(all->elements) - all->first;
}

static Likelihoods list_points(Layout *layout, const Pointwise *parts, int64_t element_count)
{
  Likelihoods all = {layout, .whole = true, .ordered = true, .step = 1};
  bool *seen = BSM_NEW(layout->run->context, bool, element_count);
  each (part, parts)
    for (int64_t k = 0; k < part->points.count; k++) {
      const int64_t element = points_element(layout->run, &part->points, k);
      all.whole &= !seen[element];
      all.ordered &= element == arrlen(all.elements);
      seen[element] = true;
      arrput(all.elements, element);
    }
  all.whole &= arrlen(all.elements) == element_count;
  all.ordered |= !all.whole;
  return all;
}

/* The size of the fewest like parts that hold `total`, if none may be over `most` or under 1. */
static int64_t part_size(int64_t total, int64_t most)
{
  const int64_t parts = most > 1 ? (total + most - 1) / most : total;
  return (total + parts - 1) / parts;
}

/* A chunk is some draws of a slab, which lie together in memory. */
static void plan_slabs(Likelihoods *all, const char *name, const int *ids, bsm_shape shape)
{
  enum { SLAB_COLUMNS = 40, CHUNK_VALUES = 4096 };
  const bsm_results *results = &all->layout->run->saved->results;
  for (bsm_int a = 1; all->whole && a < shape.rank; a++) {
    all->count[2 + a] = (size_t)shape.axes[a].extent;
    all->step *= shape.axes[a].extent;
  }
  const int64_t places = arrlen(all->elements) / all->step;
  all->count[0] = (size_t)results->chains;
  all->count[1] = (size_t)results->length;
  all->count[2] = (size_t)(all->ordered ? part_size(places, SLAB_COLUMNS / all->step) : places);
  all->width = (int64_t)all->count[2] * all->step;
  size_t chunk[2 + BSM_MAX_RANK];
  memcpy(chunk, all->count, sizeof chunk);
  chunk[0] = 1;
  chunk[1] = (size_t)part_size(results->length, CHUNK_VALUES / all->width);
  all->variable = netcdf_chunked(all->layout->file, name, ids, chunk);
}

static void write_likelihood(Layout *layout, Strips *strips, const Variable *variable,
                             const Pointwise *parts)
{
  Opened *run = layout->run;
  const bsm_shape shape = opened_shape(run, variable);
  Likelihoods all = list_points(layout, parts, shape.count);
  if (!all.elements)
    return;
  int *ids = draw_dimensions(layout);
  ids = all.whole
            ? with_axes(layout, ids, variable)
            : with_list(layout, ids, variable, "observed", all.elements, arrlen(all.elements));
  plan_slabs(&all, name_of(variable), ids, shape);
  all.values = table_room(run, run->draws * all.width);
  each (part, parts)
    pointwise_each(strips, run->draws, part, store_point, &all);
}

static const char *write_likelihoods(Layout *layout, LikelihoodChoice choice)
{
  Opened *run = layout->run;
  Points *groups = points_observed(run);
  double bytes = 0;
  each (points, groups)
    bytes += (double)points->count * (double)run->draws * sizeof(double);
  if (bytes > LARGEST_UNASKED && choice == LIKELIHOOD_IF_SMALL)
    return format("it would take %.1f GB; --log-likelihood writes it all the same", bytes / 1e9);
  Strips *strips = strips_new(run, run->draws);
  Pointwise *parts = NULL;
  each (points, groups) {
    arrput(parts, pointwise_of(run, strips, *points));
    if (arrlast(parts).lacking && choice == LIKELIHOOD_IF_SMALL)
      return opened_advice(run, arrlast(parts).lacking, "it");
    opened_require(run, arrlast(parts).lacking, "the log likelihood");
  }
  if (parts)
    begin_group(layout, "log_likelihood");
  each (variable, run->model->variables) {
    Pointwise *own = NULL;
    each (part, parts)
      if (part->points.statement->target->variable == *variable)
        arrput(own, *part);
    if (own)
      write_likelihood(layout, strips, *variable, own);
  }
  return NULL;
}

const char *export_arviz(Opened *run, const char *path, LikelihoodChoice choice)
{
  const bsm_record *record = &run->saved->record;
  const bool prior = record->choices.prior_only;
  Layout layout = {run, .file = netcdf_create(run->context, path)};
  netcdf_attribute(layout.file, "model", record->model_text);
  netcdf_attribute(layout.file, "sampler", record->method);
  netcdf_attribute(layout.file, "seed", format("%" PRId64, record->choices.seed));
  write_draws(&layout, prior ? "prior" : "posterior");
  write_statistics(&layout, prior ? "sample_stats_prior" : "sample_stats");
  if (!prior)
    write_data(&layout, "observed_data", true);
  write_data(&layout, "constant_data", false);
  const char *excuse =
      prior || choice == LIKELIHOOD_NEVER ? NULL : write_likelihoods(&layout, choice);
  netcdf_finish(layout.file);
  return excuse;
}
