/* The descriptor and the kernels of the toy model. */
#include "toy.h"

#include "base/context.h"
#include "bsm_random.h"

#include <check.h>
#include <math.h>
#include <string.h>

struct Data {
  bsm_int lo, hi;
};

struct State {
  double *x, *free, *raw, *gradient;
};

static toy loaded;

static void prepare(Data *d, bsm_context *context)
{
  (void)context;
  *d = (Data){1, loaded.size};
}

static void precompute(Data *d, bsm_context *context)
{
  (void)d;
  (void)context;
}

static void allocate(const Data *d, State *s, bsm_context *context)
{
  double **arrays[] = {&s->x, &s->free, &s->raw, &s->gradient};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
    *arrays[k] = bsm_allocate(context, (double)d->hi);
}

static void forward(const Data *d, State *s, bsm_rng *rng, double *wanted)
{
  for (bsm_int j = 0; wanted[0] != 0 && j < d->hi; j++)
    s->x[j] = (loaded.prior_sd > 0 ? loaded.prior_sd : 1) * bsm_standard_normal_draw(rng);
}

static double log_joint(const Data *d, State *s)
{
  return loaded.density(d->hi, s->x, s->gradient);
}

static void find_zero_density(const Data *d, State *s, bsm_context *context)
{
  if (!isfinite(log_joint(d, s)))
    bsm_fail(context, "x is impossible");
}

static void constrain(const Data *d, State *s)
{
  memcpy(s->x, s->raw, sizeof(double) * (size_t)d->hi);
}

static void unconstrain(const Data *d, State *s)
{
  memcpy(s->raw, s->x, sizeof(double) * (size_t)d->hi);
}

static double gradient(const Data *d, State *s)
{
  constrain(d, s);
  return log_joint(d, s);
}

static double work(const Data *d, State *s)
{
  (void)s;
  /* Overstated, so that warm-up uses the pool. */
  return 2000 + 10 * (double)d->hi;
}

bsm_instance *toy_load(toy description)
{
  static const bsm_axis axis = {
      .lo = BSM_FIELD(Data, lo), .hi = BSM_FIELD(Data, hi), .label_set = -1};
  static bsm_variable variable = {.name = "x",
                                  .rank = 1,
                                  .axes = &axis,
                                  .value = BSM_FIELD(State, x),
                                  .free = BSM_FIELD(State, free)};
  static const bsm_coordinates coordinates = {.raw = BSM_FIELD(State, raw),
                                              .gradient = BSM_FIELD(State, gradient)};
  static const bsm_target target = {.coordinates_count = 1,
                                    .coordinates = &coordinates,
                                    .gradient = gradient,
                                    .constrain = constrain,
                                    .unconstrain = unconstrain,
                                    .work = work};
  static const bsm_int first = 0;
  static const bsm_update update = {.kind = BSM_COUPLED, .variable_count = 1, .variables = &first};
  static const bsm_plan plan = {.general = &target,
                                .fast = &target,
                                .log_joint = log_joint,
                                .update_count = 1,
                                .updates = &update};
  static const bsm_model model = {.file = "toy.bsm",
                                  .data_size = sizeof(Data),
                                  .state_size = sizeof(State),
                                  .lanes = 1,
                                  .variable_count = 1,
                                  .variables = &variable,
                                  .prepare = prepare,
                                  .precompute = precompute,
                                  .precompute_complete = precompute,
                                  .allocate = allocate,
                                  .forward = forward,
                                  .find_zero_density = find_zero_density,
                                  .plan = &plan};
  loaded = description;
  variable.proper = variable.drawable = description.prior_sd > 0;
  bsm_error error = {""};
  bsm_instance *instance = bsm_instance_load(&model, &(bsm_sources){0}, &error);
  ck_assert_msg(instance != NULL, "%s", error.text);
  return instance;
}
