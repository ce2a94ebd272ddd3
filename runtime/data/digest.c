/* Digests, by which saved runs tell whether they saw the same data. */
#include "data/loader.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t add_text(uint64_t digest, const char *text)
{
  return XXH3_64bits_withSeed(text, strlen(text), digest);
}

/* Each value is mixed with its place in its variable, and the sum ignores the variables' order. */
static uint64_t observed_digest(const bsm_instance *instance, bsm_int variable, bsm_int first)
{
  const bsm_shape *shape = &instance->shapes[variable];
  const double *recorded = bsm_recorded(instance, variable);
  uint64_t digest = 0;
  for (bsm_int e = 0; recorded && e < shape->count; e++) {
    const double pair[] = {(double)(first + e), recorded[e] + 0.0}; /* -0 becomes 0 */
    if (!isnan(recorded[e]) && bsm_element_exists(shape, e))
      digest += XXH3_64bits(pair, sizeof pair);
  }
  return digest;
}

static uint64_t digest_of_shares(const bsm_instance *instance, bsm_int variable)
{
  const bsm_share *share = instance->share;
  const bsm_cut cut = bsm_cut_of(share, instance->rows);
  const bsm_int width = instance->shapes[variable].count / cut.count;
  const uint64_t own = observed_digest(instance, variable, cut.first * width);
  uint64_t digest = 0;
  for (bsm_int part = 0; part < share->parts; part++) {
    uint64_t other = own;
    share->broadcast(&other, sizeof other, part);
    digest += other;
  }
  return digest;
}

uint64_t bsm_observed_digest(const bsm_instance *instance)
{
  uint64_t digest = 0;
  for (bsm_int v = 0; v < instance->model->variable_count; v++)
    digest += bsm_is_by_row(instance->share, instance->model, v) ? digest_of_shares(instance, v)
                                                                 : observed_digest(instance, v, 0);
  return digest;
}

static uint64_t add_input(uint64_t digest, const bsm_instance *instance, bsm_int input)
{
  const bsm_loaded *loaded = &instance->inputs[input];
  const double rows = (double)instance->rows;
  const double *values = instance->share && input == instance->share->rows ? &rows : loaded->values;
  digest = XXH3_64bits_withSeed(values, (size_t)loaded->count * sizeof(double), digest);
  for (size_t label = 0; loaded->labels && label < (size_t)loaded->values[0]; label++)
    digest = add_text(digest, loaded->labels[label]);
  return digest;
}

static void add_piece(void *state, const double *values, bsm_int first, bsm_int count)
{
  (void)first;
  XXH3_64bits_update(state, values, (size_t)count * sizeof *values);
}

static uint64_t add_shares(uint64_t digest, const bsm_instance *instance, bsm_int input)
{
  XXH3_state_t state = {0};
  XXH3_64bits_reset_withSeed(&state, digest);
  bsm_visit_shares(instance, input, add_piece, &state);
  return XXH3_64bits_digest(&state);
}

static uint64_t digest_of_inputs(const bsm_instance *instance, bool with_shares)
{
  uint64_t digest = 0;
  for (bsm_int i = 0; i < instance->model->input_count; i++) {
    digest = add_text(digest, instance->model->inputs[i].name);
    if (!bsm_is_shared(instance->share, &instance->model->inputs[i]))
      digest = add_input(digest, instance, i);
    else if (with_shares)
      digest = add_shares(digest, instance, i);
  }
  return digest;
}

uint64_t bsm_data_digest(const bsm_instance *instance)
{
  return digest_of_inputs(instance, true);
}

uint64_t bsm_common_digest(const bsm_instance *instance)
{
  return digest_of_inputs(instance, false);
}
