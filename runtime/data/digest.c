/* Digests, by which saved runs tell whether they saw the same data. */
#include "data/instance.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t add_text(uint64_t digest, const char *text)
{
  return XXH3_64bits_withSeed(text, strlen(text), digest);
}

/* Each value is mixed with its place in its variable, and the sum ignores the variables' order. */
uint64_t bsm_observed_digest(const bsm_instance *instance)
{
  uint64_t digest = 0;
  for (bsm_int v = 0; v < instance->model->variable_count; v++) {
    const bsm_shape *shape = &instance->shapes[v];
    const double *recorded = bsm_recorded(instance, v);
    for (bsm_int e = 0; recorded && e < shape->count; e++) {
      const double pair[] = {(double)e, recorded[e] + 0.0}; /* -0 becomes 0 */
      if (!isnan(recorded[e]) && bsm_element_exists(shape, e))
        digest += XXH3_64bits(pair, sizeof pair);
    }
  }
  return digest;
}

uint64_t bsm_data_digest(const bsm_instance *instance)
{
  uint64_t digest = 0;
  for (bsm_int i = 0; i < instance->model->input_count; i++) {
    const bsm_loaded *loaded = &instance->inputs[i];
    digest = add_text(digest, instance->model->inputs[i].name);
    digest = XXH3_64bits_withSeed(loaded->values, (size_t)loaded->count * sizeof(double), digest);
    for (size_t label = 0; loaded->labels && label < (size_t)loaded->values[0]; label++)
      digest = add_text(digest, loaded->labels[label]);
  }
  return digest;
}
