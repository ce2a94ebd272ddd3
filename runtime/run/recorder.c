/* Records draws: the kept ones in their block, and the others as running means and sds. */
#include "run/recorder.h"

#include "base/context.h"
#include "base/kernel.h"
#include "random/rng.h"

#include <math.h>
#include <string.h>

/* For each series that is not kept, the moments are its means and then its sums of squares. */
typedef struct {
  bsm_rng rng;
  double moments[];
} Memory;

typedef struct {
  Memory *memory;
  double *row; /* room to pack any series that is not kept */
} Chain;

typedef struct {
  bsm_field field;
  bsm_int rank, width;
  bool scattered;       /* its columns are not just the State's array */
  bsm_int first_moment; /* if it is not kept */
} Source;

struct bsm_recorder {
  const bsm_instance *instance;
  const bsm_results *results;
  Source *sources;
  double *reads;
  double *wanted; /* by `forward`; NULL if it is not needed */
  Chain *chains;
  size_t memory_size;
};

static bool is_sampled(const bsm_variable *variable)
{
  return variable->role == BSM_UNKNOWN || (variable->role == BSM_OBSERVED && variable->imputed);
}

/* A named value or a prediction may be read by any other, so one needs them all. */
static void want(bsm_context *context, bsm_recorder *recorder, bsm_int variable)
{
  const bsm_model *model = recorder->instance->model;
  if (!recorder->wanted) {
    recorder->wanted = bsm_allocate(context, (double)model->variable_count);
    for (bsm_int v = 0; v < model->variable_count; v++)
      recorder->wanted[v] =
          model->variables[v].role == BSM_PREDICTION || model->variables[v].stored;
  }
  recorder->wanted[variable] = 1;
}

bsm_recorder *bsm_recorder_new(bsm_context *context, const bsm_instance *instance,
                               const bsm_results *results, uint64_t seed, uint64_t first_stream)
{
  const bsm_model *model = instance->model;
  bsm_recorder *recorder = BSM_NEW(context, bsm_recorder, 1);
  *recorder = (bsm_recorder){instance, results, BSM_NEW(context, Source, results->series_count),
                             .reads = bsm_allocate(context, (double)model->variable_count),
                             .chains = BSM_NEW(context, Chain, results->chains)};
  bsm_int moments = 0;
  for (bsm_int s = 0; s < results->series_count; s++) {
    const bsm_series *series = &results->series[s];
    const bsm_int v = bsm_find_variable(model, series->name);
    const bsm_variable *variable = &model->variables[v];
    recorder->sources[s] = (Source){variable->value, variable->rank, series->width,
                                    series->elements || series->shape.defined, moments};
    moments += series->kept ? 0 : 2 * series->width;
    recorder->reads[v] = 1;
    if (!is_sampled(variable))
      want(context, recorder, v);
  }
  recorder->memory_size = sizeof(Memory) + moments * sizeof(double);
  for (bsm_int c = 0; c < results->chains; c++) {
    Chain *chain = &recorder->chains[c];
    chain->memory = (Memory *)bsm_allocate(context, (double)recorder->memory_size / sizeof(double));
    chain->row = bsm_allocate(context, (double)moments / 2);
    bsm_rng_start(&chain->memory->rng, seed, first_stream + c);
  }
  return recorder;
}

const double *bsm_recorder_reads(const bsm_recorder *recorder)
{
  return recorder->wanted ? NULL : recorder->reads;
}

static const double *pack(const bsm_series *series, const double *values, double *row)
{
  for (bsm_int column = 0; column < series->width; column++)
    row[column] =
        bsm_column_exists(series, column) ? values[bsm_series_element(series, column)] : NAN;
  return row;
}

/* Welford's update, for the draw that makes `count`. */
BSM_KERNEL static void accumulate(double *restrict moments, const double *restrict values,
                                  bsm_int width, bsm_int count)
{
  double *squares = moments + width;
  const double share = 1 / (double)count;
  if (count == 1)
    memset(moments, 0, 2 * width * sizeof *moments);
  for (bsm_int i = 0; i < width; i++) {
    const double deviation = values[i] - moments[i];
    moments[i] += share * deviation;
    squares[i] += deviation * (values[i] - moments[i]);
  }
}

void bsm_record_draw(bsm_recorder *recorder, bsm_int chain, State *state, const bsm_block *block,
                     bsm_int draw)
{
  const bsm_instance *instance = recorder->instance;
  if (recorder->wanted)
    instance->model->forward(instance->data, state, &recorder->chains[chain].memory->rng,
                             recorder->wanted);
  bsm_store_draw(recorder, chain, state, block, draw);
}

void bsm_store_draw(bsm_recorder *recorder, bsm_int chain, const State *state,
                    const bsm_block *block, bsm_int draw)
{
  const Chain *own = &recorder->chains[chain];
  const bsm_int row = chain * block->length + draw - block->first;
  for (bsm_int s = 0; s < recorder->results->series_count; s++) {
    const Source *source = &recorder->sources[s];
    const bsm_series *series = &recorder->results->series[s];
    const double *values = bsm_field_values(state, source->field, source->rank);
    if (!block->values[s])
      accumulate(own->memory->moments + source->first_moment,
                 source->scattered ? pack(series, values, own->row) : values, source->width,
                 draw + 1);
    else if (source->scattered)
      pack(series, values, block->values[s] + row * source->width);
    else if (source->width == 1)
      block->values[s][row] = *values;
    else
      memcpy(block->values[s] + row * source->width, values, source->width * sizeof *values);
  }
}

static void pool_moments(const bsm_recorder *recorder, const Source *source, bsm_int column,
                         bsm_summary *summary)
{
  const double length = (double)recorder->results->length;
  double mean = 0;
  double squares = 0;
  for (bsm_int c = 0; c < recorder->results->chains; c++) {
    const double *own = recorder->chains[c].memory->moments + source->first_moment + column;
    const double deviation = own[0] - mean;
    mean += deviation / (double)(c + 1);
    squares += own[source->width] + length * deviation * (own[0] - mean);
  }
  summary->mean = mean;
  summary->sd = sqrt(squares / (length * (double)recorder->results->chains - 1));
}

void bsm_recorder_summarise(const bsm_recorder *recorder)
{
  for (bsm_int s = 0; s < recorder->results->series_count; s++) {
    const bsm_series *series = &recorder->results->series[s];
    for (bsm_int column = 0; !series->kept && !series->exact && column < series->width; column++)
      pool_moments(recorder, &recorder->sources[s], column, &series->summaries[column]);
  }
}

void *bsm_recorder_memory(const bsm_recorder *recorder, bsm_int chain)
{
  return recorder->chains[chain].memory;
}

size_t bsm_recorder_memory_size(const bsm_recorder *recorder)
{
  return recorder->memory_size;
}
