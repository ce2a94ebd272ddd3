/* Wraps a partial plan (bsm_cluster.h), so that samplers see the densities of all the rows. */
#include "bsm_plan.h"
#include "cluster/parts.h"

#include <string.h>

/* A kernel is handed nothing through which to reach this. */
static struct {
  const bsm_plan *partial;
  const bsm_instance *instance;
  double *room;
  bsm_plan plan;
  bsm_target fast, general;
} wrap; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static bsm_int carry_array(State *s, bsm_field field, bsm_int variable, bsm_int at, bool back)
{
  const bsm_shape *shape = &wrap.instance->shapes[variable];
  double *values = bsm_field_values(s, field, shape->rank);
  if (!values)
    return at;
  memcpy(back ? values : wrap.room + at, back ? wrap.room + at : values,
         (size_t)shape->count * sizeof *values);
  return at + shape->count;
}

/* Copies the gradient or the parabolas to the room, after its first place, or back from it. */
static bsm_int carry(const bsm_target *target, State *s, bool parabolas, bool back)
{
  bsm_int at = 1;
  for (bsm_int k = 0; k < target->coordinates_count; k++) {
    const bsm_coordinates *c = &target->coordinates[k];
    at = carry_array(s, parabolas ? c->precision : c->gradient, c->variable, at, back);
    at = carry_array(s, parabolas ? c->pull : 0, c->variable, at, back);
  }
  return at;
}

/* One message takes the arrays and the value. */
static double average_arrays(const bsm_target *target, State *s, bool parabolas, double value)
{
  wrap.room[0] = value;
  bsm_job_average(wrap.room, carry(target, s, parabolas, false));
  carry(target, s, parabolas, true);
  return wrap.room[0];
}

static double fast_gradient(const Data *d, State *s)
{
  return average_arrays(&wrap.fast, s, false, wrap.partial->fast->gradient(d, s));
}

static double general_gradient(const Data *d, State *s)
{
  return average_arrays(&wrap.general, s, false, wrap.partial->general->gradient(d, s));
}

static void fast_parabolas(const Data *d, State *s)
{
  wrap.partial->fast->fit_parabolas(d, s);
  average_arrays(&wrap.fast, s, true, 0);
}

static void general_parabolas(const Data *d, State *s)
{
  wrap.partial->general->fit_parabolas(d, s);
  average_arrays(&wrap.general, s, true, 0);
}

static void fast_batch(const Data *d, State *s, double *log_densities)
{
  const bsm_int lanes = wrap.instance->model->lanes;
  wrap.partial->fast->batch(d, s, wrap.room);
  bsm_job_average(wrap.room, lanes);
  memcpy(log_densities, wrap.room, (size_t)lanes * sizeof *log_densities);
}

static double log_joint(const Data *d, State *s)
{
  wrap.room[0] = wrap.partial->log_joint(d, s);
  bsm_job_average(wrap.room, 1);
  return wrap.room[0];
}

static double total(double value)
{
  bsm_job_add(&value, 1);
  return value;
}

static double fast_work(const Data *d, State *s)
{
  return total(wrap.partial->fast->work(d, s));
}

static double general_work(const Data *d, State *s)
{
  return total(wrap.partial->general->work(d, s));
}

const bsm_plan *bsm_averaged_plan(const bsm_plan *partial)
{
  wrap.partial = partial;
  wrap.fast = *partial->fast;
  wrap.fast.gradient = fast_gradient;
  wrap.fast.batch = wrap.fast.batch ? fast_batch : NULL;
  wrap.fast.fit_parabolas = wrap.fast.fit_parabolas ? fast_parabolas : NULL;
  wrap.fast.work = fast_work;
  wrap.general = *partial->general;
  wrap.general.gradient = general_gradient;
  wrap.general.batch = NULL;
  wrap.general.fit_parabolas = wrap.general.fit_parabolas ? general_parabolas : NULL;
  wrap.general.work = general_work;
  wrap.plan = *partial;
  wrap.plan.fast = &wrap.fast;
  wrap.plan.general = &wrap.general;
  wrap.plan.log_joint = log_joint;
  return &wrap.plan;
}

void bsm_averaged_plan_load(bsm_context *context, const bsm_instance *instance)
{
  bsm_int count = instance->model->lanes + 2;
  for (bsm_int k = 0; k < wrap.general.coordinates_count; k++)
    count += 2 * instance->shapes[wrap.general.coordinates[k].variable].count;
  wrap.instance = instance;
  wrap.room = bsm_allocate(context, (double)count);
}
