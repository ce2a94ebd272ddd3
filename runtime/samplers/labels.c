/* Exchanges two labels of a mixture, with all that they index, subject to a Metropolis test. */
#include "samplers/moves.h"

/* The test costs as much as a sweep, and in most mixtures always or never succeeds. */
static const double share_of_sweeps = 0.5, hopeless_log_ratio = -30, share_if_hopeless = 0.02;

bsm_int bsm_labels_count(const bsm_crew *crew, const bsm_mixture *mixture)
{
  if (crew->instance->holds || mixture->axis_count == 0)
    return 0;
  const bsm_extent range = crew->instance->shapes[mixture->axes[0]].axes[mixture->axes[1]];
  const bsm_bounds bounds = bsm_variable_bounds(crew, mixture->labels);
  if (bounds.lo > (double)range.lo || bounds.hi < (double)(range.lo + range.extent - 1))
    return 0;
  for (bsm_int k = 0; k < mixture->axis_count; k++) {
    const bsm_shape *shape = &crew->instance->shapes[mixture->axes[2 * k]];
    const bsm_extent axis = shape->axes[mixture->axes[2 * k + 1]];
    if (axis.lo != range.lo || axis.extent != range.extent)
      return 0;
    for (bsm_int e = 0; e < shape->count; e++)
      if (!bsm_element_exists(shape, e))
        return 0;
  }
  return range.extent;
}

static bsm_int stride_of(const bsm_shape *shape, bsm_int axis)
{
  bsm_int stride = 1;
  for (bsm_int k = axis + 1; k < shape->rank; k++)
    stride *= shape->axes[k].extent;
  return stride;
}

static void exchange_slices(double *values, const bsm_shape *shape, bsm_int axis, bsm_int a,
                            bsm_int b)
{
  const bsm_int inner = stride_of(shape, axis);
  for (bsm_int first = 0; first < shape->count; first += inner * shape->axes[axis].extent)
    for (bsm_int e = first; e < first + inner; e++) {
      const double value = values[e + a * inner];
      values[e + a * inner] = values[e + b * inner];
      values[e + b * inner] = value;
    }
}

void bsm_labels_exchange(const bsm_crew *crew, const bsm_mixture *mixture, bsm_chain *chain,
                         bsm_int a, bsm_int b)
{
  const bsm_shape *shapes = crew->instance->shapes;
  const bsm_int lo = shapes[mixture->axes[0]].axes[mixture->axes[1]].lo;
  const double first = (double)(lo + a), second = (double)(lo + b);
  double *labels = bsm_chain_values(crew, chain, mixture->labels);
  /* Ranks that share the rows never draw their labels. */
  const bsm_int count = bsm_is_sampled(crew, mixture->labels) ? shapes[mixture->labels].count : 0;
  for (bsm_int e = 0; e < count; e++)
    labels[e] = labels[e] == first ? second : (labels[e] == second ? first : labels[e]);
  bsm_labels_exchange_components(crew, mixture, chain, a, b);
}

void bsm_labels_exchange_components(const bsm_crew *crew, const bsm_mixture *mixture,
                                    bsm_chain *chain, bsm_int a, bsm_int b)
{
  const bsm_shape *shapes = crew->instance->shapes;
  for (const bsm_int *pair = mixture->axes; pair < mixture->axes + 2 * mixture->axis_count;
       pair += 2)
    if (crew->model->variables[pair[0]].role == BSM_UNKNOWN)
      exchange_slices(bsm_chain_values(crew, chain, pair[0]), &shapes[pair[0]], pair[1], a, b);
}

static double sum_of(bsm_int count, const double *values)
{
  double sum = 0;
  for (bsm_int k = 0; k < count; k++)
    sum += values[k];
  return sum;
}

/* A row that sums to 1, as the weights do, goes on doing so. */
static void place_slice(double *values, const bsm_shape *shape, bsm_int axis, bsm_placing placing)
{
  const bsm_int inner = stride_of(shape, axis), extent = shape->axes[axis].extent;
  const bsm_int way = (placing.label - placing.host) * inner;
  for (double *row = values; row < values + shape->count; row += inner * extent) {
    if (inner > 1 || !(fabs(sum_of(extent, row) - 1) < 1e-9)) {
      for (bsm_int e = placing.label * inner; e < (placing.label + 1) * inner; e++)
        row[e] = (1 - placing.distance) * row[e - way] + placing.distance * row[e + way];
    } else if (placing.weight > 0) {
      row[placing.label] = placing.weight * row[placing.host];
      row[placing.host] -= row[placing.label];
      const double total = sum_of(extent, row);
      for (bsm_int k = 0; k < extent; k++)
        row[k] /= total;
    }
  }
}

void bsm_labels_place(const bsm_crew *crew, const bsm_mixture *mixture, bsm_chain *chain,
                      bsm_placing placing)
{
  const bool random = placing.distance == 0;
  for (const bsm_int *pair = mixture->axes; pair < mixture->axes + 2 * mixture->axis_count;
       pair += 2) {
    if (random)
      placing.distance = bsm_rng_uniform(&chain->rng);
    if (crew->model->variables[pair[0]].role == BSM_UNKNOWN && !bsm_is_discrete(crew, pair[0]))
      place_slice(bsm_chain_values(crew, chain, pair[0]), &crew->instance->shapes[pair[0]], pair[1],
                  placing);
  }
}

typedef struct {
  bsm_move move;
  const bsm_crew *crew;
  const bsm_mixture *mixture;
  bsm_int count;
  double share;
  bool *hopeful; /* for each chain */
} Labels;

static void step(bsm_move *move, bsm_chain *chain, const bsm_phase *phase, bsm_draw *draw)
{
  (void)draw;
  const Labels *self = (const Labels *)move;
  if (phase->stage == BSM_FITTING || bsm_rng_uniform(&chain->rng) > self->share)
    return;
  const bsm_int a = bsm_rng_below(&chain->rng, self->count);
  const bsm_int b = (a + 1 + bsm_rng_below(&chain->rng, self->count - 1)) % self->count;
  const double before = bsm_chain_log_joint(self->crew, chain);
  bsm_labels_exchange(self->crew, self->mixture, chain, a, b);
  const double log_ratio = bsm_chain_log_joint(self->crew, chain) - before;
  if (phase->stage != BSM_KEEPING && log_ratio > hopeless_log_ratio)
    self->hopeful[chain->index] = true;
  if (bsm_chain_accepts(chain, log_ratio))
    return;
  bsm_labels_exchange(self->crew, self->mixture, chain, a, b);
  bsm_chain_log_joint(self->crew, chain); /* for the stored named values */
}

static bool adapt(bsm_move *move, const bsm_phase *phase)
{
  Labels *self = (Labels *)move;
  bool hopeful = false;
  for (bsm_int c = 0; c < self->crew->count; c++)
    hopeful |= self->hopeful[c];
  if (phase->stage == BSM_TRYING && !hopeful)
    self->share = share_if_hopeless;
  return true;
}

bsm_move *bsm_labels_new(const bsm_crew *crew, const bsm_mixture *mixture)
{
  Labels *self = BSM_NEW(crew->context, Labels, 1);
  *self = (Labels){{.description = "exchanges of labels", .step = step, .adapt = adapt},
                   crew,
                   mixture,
                   bsm_labels_count(crew, mixture),
                   share_of_sweeps,
                   BSM_NEW(crew->context, bool, crew->count)};
  return &self->move;
}
