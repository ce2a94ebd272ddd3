/* Makes the commands' chains, and writes their values, warnings and files. */
#include "questions/answers.h"

#include "results/table.h"
#include "run/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { NAME_WIDTH = 16 };

uint64_t bsm_seed_for(const bsm_call *call, uint64_t purpose)
{
  bsm_rng rng;
  bsm_rng_start(&rng, call->options.choices.seed, 2 * (uint64_t)BSM_SAMPLER_STREAMS + purpose);
  return bsm_rng_bits(&rng);
}

bsm_crew *bsm_crew_for(const bsm_call *call, const bsm_instance *instance, bsm_int count,
                       uint64_t purpose)
{
  bsm_crew *crew = bsm_crew_new(call->context, instance, count, bsm_seed_for(call, purpose));
  crew->pool = call->pool;
  return crew;
}

void bsm_warn(const char *pattern, ...)
{
  char text[BSM_ERROR_SIZE];
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  fflush(stdout);
  for (char *rest = text; rest;) {
    const char *line = strsep(&rest, "\n");
    bsm_write_warnings(&(bsm_record){.warnings = {&line, 1}}, stderr);
  }
}

static void list_values(bsm_context *context, const bsm_series *series, const double *values)
{
  const bsm_excerpt excerpt = bsm_excerpt_of(series);
  for (bsm_int k = 0; k < excerpt.count; k++) {
    if (k == excerpt.gap_at)
      printf("... %" PRId64 " more\n", excerpt.left_out);
    const char *name = bsm_column_name(context, series, excerpt.columns[k]);
    bsm_write_text(name, stdout);
    const int gap = NAME_WIDTH - bsm_text_width(name);
    printf("%*s % .*g\n", gap > 0 ? gap : 0, "", series->type == BSM_REAL ? 7 : 15,
           values[bsm_series_element(series, excerpt.columns[k])]);
  }
}

void bsm_write_values(const bsm_crew *crew, const State *state, const double *shown,
                      bsm_json_writer *writer)
{
  if (writer)
    bsm_json_open(writer, '{');
  for (bsm_int v = 0; v < crew->model->variable_count; v++) {
    if (shown[v] == 0)
      continue;
    const bsm_series series = bsm_series_of(crew->context, crew->instance, v, false);
    const double *values = bsm_state_values(crew->instance, state, v);
    if (!writer)
      list_values(crew->context, &series, values);
    for (bsm_int column = 0; writer && column < series.width; column++)
      if (bsm_column_exists(&series, column))
        bsm_json_number(bsm_json_key(writer, bsm_column_name(crew->context, &series, column)),
                        values[bsm_series_element(&series, column)]);
  }
  if (writer)
    bsm_json_close(writer, '}');
}

FILE *bsm_create_file(bsm_context *context, const char *path)
{
  FILE *file = fopen(path, "w");
  if (!file)
    bsm_fail(context, "%s: cannot write this file: %s", path, strerror(errno));
  return file;
}

void bsm_finish_file(bsm_context *context, const char *path, FILE *file)
{
  const bool failed = ferror(file);
  if (fclose(file) != 0 || failed)
    bsm_fail(context, "%s: cannot write this file: %s", path, strerror(errno));
}
