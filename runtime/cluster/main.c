/* The entry point of an executable built with --mpi: it chooses between the whole model and the
 * split one, and refuses what would not give all the ranks one posterior. */
#include "cluster/parts.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  bsm_cluster cluster;
  const bsm_split *split; /* NULL without --shard */
  bsm_share share;
  bsm_model model;
} Launch;

static const bsm_split *split_of(const bsm_call *call)
{
  return ((const Launch *)call->cluster)->split;
}

/* `words` start with names, as in "z" or "z[2]=1". */
static void refuse_rows(bsm_call *call, const char *option, bsm_words words)
{
  for (size_t k = 0; k < words.count; k++) {
    const char *name = bsm_copy_text(call->context, words.items[k], strcspn(words.items[k], "[= "));
    const bsm_int v = bsm_find_variable(call->model, name);
    if (v >= 0 && bsm_is_by_row(call->cluster->share, call->model, v))
      bsm_misuse(call->context, "--%s %s: it has a value for each row, which --shard leaves out",
                 option, name);
  }
}

static void check_sharding(bsm_call *call, const bsm_command *command)
{
  const bsm_split *split = split_of(call);
  const bsm_choices *choices = &call->options.choices;
  const int method = bsm_find_method(choices->method);
  if (!split->model)
    bsm_fail(call->context, "%s", split->refusal);
  if (command->run != bsm_sample_command)
    bsm_misuse(call->context, "--shard does not apply to %s", command->name);
  if (method == BSM_METHOD_ENSEMBLE || method == BSM_METHOD_REJECTION)
    bsm_misuse(call->context, "--shard does not apply to --method %s", choices->method);
  refuse_rows(call, "keep", choices->keep);
  refuse_rows(call, "fix", choices->fix);
  refuse_rows(call, "init", choices->init);
  /* Threads would reach the collective calls in any order. */
  if (split->partial)
    call->options.threads = 1;
}

static bool begin(bsm_call *call, const bsm_command *command)
{
  if (split_of(call))
    check_sharding(call, command);
  if (command->run != bsm_sample_command) {
    const bool leads = call->cluster->leads;
    call->cluster = NULL;
    return leads;
  }
  bsm_job_broadcast(&call->options.choices.seed, sizeof call->options.choices.seed, 0);
  return true;
}

static void admit_share(bsm_call *call, bsm_instance *instance)
{
  const bsm_model *model = instance->model;
  if (instance->prior_only)
    bsm_misuse(call->context, "--shard does not apply to --prior-only");
  bsm_shape *shapes = (bsm_shape *)instance->shapes;
  instance->has_gaps = false;
  for (bsm_int v = 0; v < model->variable_count; v++) {
    if (bsm_is_by_row(instance->share, model, v))
      shapes[v].gaps = 0; /* they are not predicted */
    instance->has_gaps |= shapes[v].gaps > 0;
  }
  if (split_of(call)->partial)
    bsm_averaged_plan_load(call->context, instance);
}

static void admit(bsm_call *call, bsm_instance *instance)
{
  if (!bsm_job_match(bsm_common_digest(instance)))
    bsm_fail(call->context, "%s: the ranks have read different data; give them all the same files",
             call->program);
  if (instance->share)
    admit_share(call, instance);
}

/* To the samplers and the recorder, what has a value for each row is no unknown and no result. */
static void hide_rows(Launch *launch, bsm_variable *variables)
{
  for (bsm_int v = 0; v < launch->model.variable_count; v++) {
    variables[v] = launch->model.variables[v];
    if (!bsm_is_by_row(&launch->share, &launch->model, v) || variables[v].role == BSM_OBSERVED)
      continue;
    if (variables[v].role == BSM_UNKNOWN)
      launch->model.find_zero_density = NULL; /* it would read labels that were never drawn */
    variables[v].role = BSM_NAMED;
  }
  launch->model.variables = variables;
}

static void take_split(Launch *launch, bsm_variable *variables)
{
  const bsm_split *split = launch->split;
  launch->model = *split->model;
  launch->share = (bsm_share){bsm_job_rank(), bsm_job_size(),
                              bsm_find_input(split->model, split->rows), bsm_job_broadcast};
  launch->cluster.share = &launch->share;
  hide_rows(launch, variables);
  if (split->partial) {
    launch->model.plan = bsm_averaged_plan(split->model->plan);
    launch->cluster.advance = bsm_advance_in_step;
  }
}

static bool take_option(int *argc, char **argv, const char *option)
{
  const int count = *argc;
  *argc = 0;
  for (int k = 0; k < count; k++)
    if (strcmp(argv[k], option) != 0)
      argv[(*argc)++] = argv[k];
  argv[*argc] = NULL;
  return *argc < count;
}

int bsm_cluster_main(const bsm_model *whole, const bsm_split *split, int argc, char **argv)
{
  bsm_job_start(&argc, &argv);
  Launch launch = {
      {bsm_job_rank() == 0, NULL, begin, admit, bsm_job_watch, bsm_job_agree, bsm_advance_apart},
      .split = take_option(&argc, argv, "--shard") || split->always ? split : NULL,
      .model = *whole};
  bsm_variable *variables = calloc((size_t)whole->variable_count + 1, sizeof *variables);
  if (!variables) {
    perror(argv[0]);
    return bsm_job_end(BSM_FAULT);
  }
  if (launch.split && split->model)
    take_split(&launch, variables);
  const int status = bsm_main_among(&launch.cluster, &launch.model, argc, argv);
  free(variables);
  return bsm_job_end(status);
}
