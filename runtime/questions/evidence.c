/* The `evidence` command: the mass of the joint density, over the mass of the prior. */
#include "questions/mass.h"

#include <inttypes.h>
#include <math.h>

static const double tolerable_error = 0.25;

static void refuse_improper(const bsm_call *call, const bsm_instance *instance)
{
  const bsm_model *model = call->model;
  bool refused = false;
  for (bsm_int v = 0; v < model->variable_count; v++) {
    const bsm_variable *variable = &model->variables[v];
    const bsm_shape *shape = &instance->shapes[v];
    bsm_int existing = 0;
    for (bsm_int e = 0; variable->role == BSM_UNKNOWN && e < shape->count; e++)
      existing += bsm_element_exists(shape, e);
    if (variable->proper || existing <= shape->held)
      continue;
    refused = true;
    bsm_error_add(bsm_context_error(call->context),
                  "%s:%" PRId64
                  ": the prior of '%s' is improper or not normalised, so the model has no evidence",
                  model->file, variable->line, variable->name);
  }
  if (refused)
    bsm_fail(call->context,
             "give a proper prior: in place of Flat(), which is never normalised, Uniform(lo, hi) "
             "or a wide Normal; in place of a Density of several unknowns, a named distribution");
}

/* A `require` cuts the prior, and a value that --fix holds conditions it. */
static void normalise_prior(bsm_call *call, const bsm_instance *instance, bsm_mass *mass)
{
  if (!call->model->has_require && !instance->holds)
    return;
  bsm_instance *unobserved = bsm_keep_instance(
      call->context, bsm_instance_without_outcomes(instance, bsm_context_error(call->context)));
  const bsm_mass prior = bsm_mass_of(call, unobserved, BSM_METHOD_AUTO);
  if (prior.error > mass->error)
    mass->method = prior.method;
  mass->log_mass -= prior.log_mass;
  mass->error = hypot(mass->error, prior.error);
  if (prior.doubt && !mass->doubt)
    mass->doubt = bsm_format(call->context, "in normalising the prior: %s", prior.doubt);
}

static void write_evidence(const bsm_call *call, bsm_mass mass)
{
  if (call->options.json) {
    bsm_json_writer w = {.file = stdout, .indented = 1};
    bsm_json_open(&w, '{');
    bsm_json_number(bsm_json_key(&w, "log_evidence"), mass.log_mass);
    bsm_json_number(bsm_json_key(&w, "error"), mass.error);
    bsm_json_string(bsm_json_key(&w, "method"), mass.method);
    bsm_json_bool(bsm_json_key(&w, "trusted"), !mass.doubt);
    bsm_json_integer(bsm_json_key(&w, "seed"), call->options.choices.seed);
    bsm_json_close(&w, '}');
  } else if (mass.error == 0) {
    printf("log evidence %.10g (%s)\n", mass.log_mass, mass.method);
  } else {
    const int digits = (int)fmax(1, fmin(9, 1 - floor(log10(mass.error))));
    printf("log evidence %.*f, with an error of %.2g (%s; seed %" PRId64 ")\n", digits,
           mass.log_mass, mass.error, mass.method, call->options.choices.seed);
  }
}

int bsm_evidence_command(bsm_call *call)
{
  const bsm_method method = bsm_find_method(call->options.choices.method);
  if (method == BSM_METHOD_ENSEMBLE)
    bsm_misuse(call->context, "evidence needs independent chains, which an ensemble does not have");
  bsm_instance *instance = bsm_load_data(call, &call->options.sources);
  refuse_improper(call, instance);
  bsm_mass mass = bsm_mass_of(call, instance, method);
  normalise_prior(call, instance, &mass);
  if (!mass.doubt && !(mass.error < tolerable_error && isfinite(mass.log_mass)))
    mass.doubt = "its error is too large to be judged well; --error asks for a smaller one";
  write_evidence(call, mass);
  if (mass.doubt)
    bsm_warn("this evidence is not to be trusted: %s", mass.doubt);
  return mass.doubt ? BSM_DOUBTFUL : BSM_SUCCESS;
}
