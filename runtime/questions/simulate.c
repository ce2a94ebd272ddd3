/* The `simulate` command: one draw from the prior, written as a data file. */
#include "base/text.h"
#include "questions/worlds.h"

#include <inttypes.h>
#include <stdlib.h>

/* By way of memory, so that data which fit in no table leave an existing file alone. */
static void write_data(const bsm_call *call, const bsm_instance *instance, const State *world)
{
  const char *path = call->options.output;
  char *text = NULL;
  size_t size = 0;
  FILE *memory = open_memstream(&text, &size);
  if (!memory)
    bsm_fail(call->context, "%s: there is no memory left to write this file", path);
  bool fits = true;
  if (bsm_has_suffix(path, ".csv"))
    fits = bsm_instance_write_csv(instance, world, memory, bsm_context_error(call->context));
  else
    bsm_instance_write_json(instance, world, memory);
  bsm_finish_file(call->context, path, memory);
  bsm_defer(call->context, free, text);
  if (!fits)
    bsm_abandon(call->context);
  FILE *file = bsm_create_file(call->context, path);
  fwrite(text, 1, size, file);
  bsm_finish_file(call->context, path, file);
}

static void write_truth(const bsm_call *call, const bsm_crew *crew, const State *world)
{
  double *shown = bsm_crew_doubles(crew, call->model->variable_count);
  for (bsm_int v = 0; v < call->model->variable_count; v++) {
    const bsm_int role = call->model->variables[v].role;
    shown[v] = role != BSM_NAMED && (role != BSM_OBSERVED || !call->options.output);
  }
  if (!call->options.json) {
    bsm_write_values(crew, world, shown, NULL);
    printf("\nSimulated with seed %" PRId64 "%s.\n", call->options.choices.seed,
           call->options.output ? "" : "; --output FILE writes the data");
    return;
  }
  bsm_json_writer w = {.file = stdout, .indented = 2};
  bsm_json_open(&w, '{');
  bsm_write_values(crew, world, shown, bsm_json_key(&w, "values"));
  bsm_json_integer(bsm_json_key(&w, "seed"), call->options.choices.seed);
  bsm_json_close(&w, '}');
}

int bsm_simulate_command(bsm_call *call)
{
  const char *path = call->options.output;
  if (path && !bsm_has_suffix(path, ".csv") && !bsm_has_suffix(path, ".json"))
    bsm_misuse(call->context, "simulate writes a .json or a .csv file, not '%s'", path);
  const bsm_worlds worlds = bsm_worlds_open(call, false);
  const State *world = bsm_worlds_next(&worlds);
  if (path)
    write_data(call, worlds.crew->instance, world);
  write_truth(call, worlds.crew, world);
  if (call->model->has_factor)
    bsm_warn("the model's factor statements count as likelihood, and had no part in this");
  if (bsm_find_censored(call->model))
    bsm_warn("%s was drawn without censoring, whatever the data say of which rows are censored",
             bsm_find_censored(call->model));
  return BSM_SUCCESS;
}
