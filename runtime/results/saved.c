/* The reverse of record.c, trusting nothing. */
#include "results/saved.h"

#include "base/context.h"
#include "results/folder.h"
#include "results/npy.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double most_elements = 1e10;

typedef struct {
  bsm_context *context;
  const char *path;
} Reader;

static _Noreturn void refuse(Reader r, const char *key)
{
  bsm_fail(r.context, "%s: the saved run is damaged: '%s' is missing or wrong", r.path, key);
}

static const bsm_json *member(Reader r, const bsm_json *object, const char *key, bsm_json_type type)
{
  const bsm_json *value = bsm_json_get(object, key);
  if (!value || value->type != type)
    refuse(r, key);
  return value;
}

static const char *text(Reader r, const bsm_json *object, const char *key)
{
  return member(r, object, key, BSM_JSON_STRING)->text;
}

static const char *text_or_null(Reader r, const bsm_json *object, const char *key)
{
  const bsm_json *value = bsm_json_get(object, key);
  return value && value->type == BSM_JSON_NULL ? NULL : text(r, object, key);
}

static bool flag(Reader r, const bsm_json *object, const char *key)
{
  return member(r, object, key, BSM_JSON_BOOL)->number != 0;
}

static double amount(Reader r, const bsm_json *object, const char *key)
{
  const double value = member(r, object, key, BSM_JSON_NUMBER)->number;
  if (!(value >= 0 && isfinite(value)))
    refuse(r, key);
  return value;
}

static bsm_int whole_value(Reader r, const bsm_json *value, const char *key, bsm_int lo, bsm_int hi)
{
  if (!value || value->type != BSM_JSON_NUMBER)
    refuse(r, key);
  char *end;
  errno = 0;
  const bsm_int number = strtoll(value->text, &end, 10);
  if (errno || *end || number < lo || number > hi)
    refuse(r, key);
  return number;
}

static bsm_int whole(Reader r, const bsm_json *object, const char *key, bsm_int lo, bsm_int hi)
{
  return whole_value(r, bsm_json_get(object, key), key, lo, hi);
}

static bsm_int choice(Reader r, const bsm_json *object, const char *key, const char *const *names)
{
  const char *name = text(r, object, key);
  for (bsm_int i = 0; names[i]; i++)
    if (strcmp(names[i], name) == 0)
      return i;
  refuse(r, key);
}

static bsm_words words(Reader r, const bsm_json *object, const char *key)
{
  const bsm_json *list = member(r, object, key, BSM_JSON_ARRAY);
  const char **items = BSM_NEW(r.context, const char *, list->count);
  for (size_t i = 0; i < list->count; i++) {
    if (list->items[i].type != BSM_JSON_STRING)
      refuse(r, key);
    items[i] = list->items[i].text;
  }
  return (bsm_words){items, list->count};
}

static uint64_t digest(Reader r, const bsm_json *object, const char *key)
{
  const char *digits = text(r, object, key);
  if (strlen(digits) != 16 || strspn(digits, "0123456789abcdef") != 16)
    refuse(r, key);
  return strtoull(digits, NULL, 16);
}

static bsm_choices read_choices(Reader r, const bsm_json *run)
{
  const bsm_json *options = member(r, run, "options", BSM_JSON_OBJECT);
  bsm_choices c = {.seed = whole(r, run, "seed", 0, INT64_MAX)};
  c.chains = whole(r, run, "chains", 1, BSM_MOST_CHAINS);
  c.ess = amount(r, options, "ess");
  c.draws = whole(r, options, "draws", c.ess > 0 ? 0 : 1, BSM_MOST_DRAWS / c.chains);
  c.warmup = whole(r, options, "warmup", -1, BSM_MOST_DRAWS);
  c.thin = whole(r, options, "thin", 0, BSM_MOST_DRAWS);
  c.method = text(r, options, "method");
  c.keep = words(r, options, "keep");
  c.fix = words(r, options, "fix");
  c.init = words(r, options, "init");
  if (bsm_json_get(options, "proposal"))
    c.proposal = words(r, options, "proposal");
  c.prior_only = flag(r, options, "prior_only");
  return c;
}

static void read_includes(Reader r, const bsm_json *list, bsm_record *record)
{
  bsm_include *includes = BSM_NEW(r.context, bsm_include, list->count);
  for (size_t i = 0; i < list->count; i++)
    includes[i] = (bsm_include){text(r, &list->items[i], "name"), text(r, &list->items[i], "text")};
  record->includes = includes;
  record->include_count = (bsm_int)list->count;
}

static void read_record(Reader r, const bsm_json *run, bsm_record *record)
{
  record->version = text(r, run, "compiler_version");
  record->model_file = text(r, run, "model_file");
  record->model_text = text(r, run, "model_text");
  if (bsm_json_get(run, "includes"))
    read_includes(r, member(r, run, "includes", BSM_JSON_ARRAY), record);
  record->data_digest = digest(r, run, "data_digest");
  record->observed_digest = digest(r, run, "observed_digest");
  record->choices = read_choices(r, run);
  record->posterior = words(r, run, "posterior");

  const bsm_json *sampler = member(r, run, "sampler", BSM_JSON_OBJECT);
  record->method = text(r, sampler, "method");
  record->reasons = text(r, sampler, "reasons");
  record->attempt = whole(r, sampler, "attempt", 0, 100);
  record->thin = whole(r, sampler, "thin", 0, INT64_MAX);
  record->planned_ess = amount(r, sampler, "planned_ess");
  record->warmup_evaluations = whole(r, sampler, "warmup_evaluations", 0, INT64_MAX);
  record->evaluations = whole(r, sampler, "evaluations", 0, INT64_MAX);
  record->divergences = whole(r, sampler, "divergences", 0, INT64_MAX);
  if (bsm_json_get(sampler, "discarded"))
    record->discarded = whole(r, sampler, "discarded", 0, INT32_MAX);

  const bsm_json *diagnostics = member(r, run, "diagnostics", BSM_JSON_OBJECT);
  record->ending = choice(r, diagnostics, "ending", bsm_ending_names);
  record->trusted = flag(r, diagnostics, "trusted");
  record->warnings = words(r, diagnostics, "warnings");
}

static void read_axes(Reader r, const bsm_json *array, bsm_series *series)
{
  const bsm_json *axes = member(r, array, "axes", BSM_JSON_ARRAY);
  if (axes->count > BSM_MAX_RANK)
    refuse(r, "axes");
  bsm_shape *shape = &series->shape;
  *shape = (bsm_shape){.rank = (bsm_int)axes->count, .count = 1};
  for (bsm_int a = 0; a < shape->rank; a++) {
    const bsm_json *axis = &axes->items[a];
    series->axis_names[a] = text_or_null(r, axis, "name");
    shape->axes[a].lo = whole(r, axis, "first", INT64_MIN / 2, INT64_MAX / 2);
    shape->axes[a].extent =
        whole(r, axis, "length", 0, (bsm_int)(most_elements / fmax(1, (double)shape->count)));
    shape->count *= shape->axes[a].extent;
    if (!bsm_json_get(axis, "labels"))
      continue;
    const bsm_words labels = words(r, axis, "labels");
    if ((bsm_int)labels.count != shape->axes[a].extent)
      refuse(r, "labels");
    shape->axes[a].labels = labels.items;
  }
}

/* An ascending list of a series' elements; NULL if there is no such member. */
static const bsm_int *read_elements(Reader r, const bsm_json *array, const char *key, bsm_int limit,
                                    bsm_int *count)
{
  if (!bsm_json_get(array, key))
    return NULL;
  const bsm_json *list = member(r, array, key, BSM_JSON_ARRAY);
  *count = (bsm_int)list->count;
  bsm_int *elements = BSM_NEW(r.context, bsm_int, list->count + 1);
  for (size_t i = 0; i < list->count; i++)
    elements[i] = whole_value(r, &list->items[i], key, i ? elements[i - 1] + 1 : 0, limit - 1);
  return elements;
}

/* `summaries` is how many the file holds, which bounds what may be allocated. */
static void read_columns(Reader r, const bsm_json *array, size_t summaries, bsm_series *series)
{
  const bsm_int count = series->shape.count;
  series->width = count;
  series->elements = read_elements(r, array, "elements", count, &series->width);
  bsm_int undefined_count = 0;
  const bsm_int *undefined =
      series->elements ? NULL : read_elements(r, array, "undefined", count, &undefined_count);
  if (series->width - undefined_count > (bsm_int)summaries)
    refuse(r, "variables");
  if (!undefined)
    return;
  double *defined = BSM_NEW(r.context, double, count);
  for (bsm_int element = 0; element < count; element++)
    defined[element] = 1;
  for (bsm_int i = 0; i < undefined_count; i++)
    defined[undefined[i]] = 0;
  series->shape.defined = defined;
}

static bsm_summary read_summary(Reader r, const bsm_json *figures)
{
  bsm_summary summary = bsm_summary_unknown();
  for (const bsm_figure *figure = bsm_figures; figure->key; figure++) {
    const bsm_json *value = bsm_json_get(figures, figure->key);
    if (!value || (value->type != BSM_JSON_NUMBER && value->type != BSM_JSON_NULL))
      refuse(r, figure->key);
    *(double *)((char *)&summary + figure->offset) = value->number;
  }
  summary.ess_least = fmin(summary.ess_bulk, summary.ess_tail);
  return summary;
}

/* The summaries are in the order of the series and their columns. */
static void read_summaries(Reader r, const bsm_json *variables, size_t *next, bsm_series *series)
{
  series->summaries = BSM_NEW(r.context, bsm_summary, series->width);
  for (bsm_int column = 0; column < series->width; column++) {
    series->summaries[column] = bsm_summary_unknown();
    if (!bsm_column_exists(series, column))
      continue;
    if (*next == variables->count)
      refuse(r, "variables");
    series->summaries[column] = read_summary(r, &variables->items[(*next)++]);
  }
}

static void read_results(Reader r, const bsm_json *run, bsm_results *results)
{
  const bsm_json *arrays = member(r, run, "arrays", BSM_JSON_OBJECT);
  const bsm_json *variables = member(r, run, "variables", BSM_JSON_OBJECT);
  results->length = whole(r, run, "draws", 1, BSM_MOST_DRAWS / results->chains);
  results->series_count = (bsm_int)arrays->count;
  results->series = BSM_NEW(r.context, bsm_series, arrays->count);
  size_t next = 0;
  for (bsm_int s = 0; s < results->series_count; s++) {
    const bsm_json *array = &arrays->items[s];
    bsm_series *series = &results->series[s];
    series->name = array->key;
    series->role = choice(r, array, "role", bsm_role_names);
    series->type = choice(r, array, "type", bsm_type_names);
    series->exact = flag(r, array, "exact");
    const char *file = text_or_null(r, array, "file");
    if (file && strcmp(file, bsm_npy_path(r.context, series->name, s)) != 0)
      refuse(r, "file");
    series->kept = file != NULL;
    read_axes(r, array, series);
    read_columns(r, array, variables->count - next, series);
    read_summaries(r, variables, &next, series);
  }
  if (next != variables->count)
    refuse(r, "variables");
}

bsm_saved *bsm_saved_read_record(bsm_context *context, const char *folder)
{
  const Reader r = {context, bsm_format(context, "%s/" BSM_RECORD_FILE, folder)};
  const bsm_span file = bsm_folder_map(context, folder, BSM_RECORD_FILE);
  const bsm_json *run = bsm_json_parse(context, r.path, file.start, file.end - file.start);
  const bsm_json *format = bsm_json_get(run, "format");
  if (!format || format->type != BSM_JSON_STRING || strcmp(format->text, "bsm run") != 0)
    bsm_fail(context, "%s: this is not a saved run", r.path);
  if (whole(r, run, "format_version", 1, INT64_MAX) > BSM_FORMAT_VERSION)
    bsm_fail(context, "%s: this run was saved in a later format, which needs a newer bsmc", r.path);

  bsm_saved *saved = BSM_NEW(context, bsm_saved, 1);
  saved->folder = bsm_copy_text(context, folder, strlen(folder));
  read_record(r, run, &saved->record);
  saved->results.chains = saved->record.choices.chains;
  saved->results.coupled = strcmp(saved->record.method, "ensemble") == 0;
  read_results(r, run, &saved->results);
  return saved;
}

static void *map_array(bsm_context *context, const bsm_saved *saved, const char *name,
                       bsm_int series)
{
  const void *values =
      bsm_npy_values(bsm_folder_map(context, saved->folder, name), &saved->results, series);
  if (!values)
    bsm_fail(context, "%s/%s: the saved run is damaged: this is not the array that %s describes",
             saved->folder, name, BSM_RECORD_FILE);
  return (void *)values;
}

bsm_saved *bsm_saved_read(bsm_context *context, const char *folder)
{
  bsm_saved *saved = bsm_saved_read_record(context, folder);
  bsm_results *results = &saved->results;
  bsm_block *block = BSM_APPEND(context, results->blocks, results->block_count);
  *block = (bsm_block){.length = results->length,
                       .steps = map_array(context, saved, BSM_STEPS_FILE, BSM_STEPS),
                       .values = BSM_NEW(context, double *, results->series_count)};
  for (bsm_int s = 0; s < results->series_count; s++)
    if (results->series[s].kept)
      block->values[s] =
          map_array(context, saved, bsm_npy_path(context, results->series[s].name, s), s);
  saved->data_path = bsm_folder_find(context, folder, BSM_DATA_FILE);
  return saved;
}

bsm_span bsm_saved_state(bsm_context *context, const bsm_saved *saved)
{
  return bsm_folder_map(context, saved->folder, BSM_STATE_FILE);
}

void bsm_saved_check_data(bsm_context *context, const bsm_saved *saved, uint64_t digest)
{
  if (digest != saved->record.data_digest)
    bsm_fail(context, "%s: these data have changed since the run was saved", saved->data_path);
}
