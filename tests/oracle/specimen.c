/* Compiles a model into a shared library or by the JIT, and loads it. */
#include "specimen.h"

#include <dlfcn.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/translate.h"
#include "emit/c.h"
#include "model/density.h"
#include "model/read.h"

/* Below an ABSURD log density, rounding swallows the differences that the checks look for. */
enum { MOST_TRIES = 500, NEGLIGIBLE = -600, ABSURD = -100000000 };

static void bind_field(Specimen *specimen, const void *base, const Field *field)
{
  char *place = (char *)base + field->offset;
  double *values = (double *)place;
  if (field->type == IR_INT)
    values = NEW(double, (double)*(bsm_int *)place);
  else if (field->type == IR_POINTER)
    values = *(double **)place;
  if (values && field->variable->type != TYPE_HANDLE)
    environment_bind(specimen->environment, field->variable, values);
}

void specimen_read_copy(Specimen *specimen, const Slot *slot)
{
  Array *array = specimen_values(specimen, slot->variable);
  array->recorded = array->values;
  array->values = specimen_values(specimen, slot->value)->values;
}

void specimen_read_recorded(Specimen *specimen, bool recorded)
{
  each (slot, specimen->plan->frame->slots)
    if (slot->imputed) {
      Array *array = specimen_values(specimen, slot->variable);
      array->values =
          recorded ? (double *)array->recorded : specimen_values(specimen, slot->value)->values;
    }
}

/* Sizes come first, then the inputs and named data that other axes may depend on. */
static void bind_fields(Specimen *specimen, const Kernels *kernels)
{
  for (int round = 0; round < 3; round++)
    each (field, kernels->data) {
      const Variable *variable = (*field)->variable;
      if (variable && round == (!variable->axes ? 0 : variable->role == ROLE_INPUT ? 1 : 2))
        bind_field(specimen, specimen->data, *field);
    }
  each (field, kernels->state)
    if ((*field)->variable)
      bind_field(specimen, specimen->state, *field);
  each (slot, specimen->plan->frame->slots)
    if (slot->imputed)
      specimen_read_copy(specimen, slot);
}

static bool compile(const char *source, const char *library, const char *optimisation)
{
  const char *words[] = {"cc",         EMIT_C_FLAGS,
                         optimisation, "-march=native",
                         "-Wall",      "-Wextra",
                         "-Werror",    "-shared",
                         "-fPIC",      "-DBSM_MODEL=specimen",
                         "-I",         RUNTIME_FOLDER,
                         source,       "-o",
                         library,      NULL};
  pid_t child;
  int status;
  return posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

/* The library finds the runtime in this program. */
static void *load_library(const char *c_text, const char *optimisation)
{
  char folder[] = P_tmpdir "/bsmc-oracle-XXXXXX";
  if (!mkdtemp(folder))
    return NULL;
  const char *source = format("%s/model.c", folder), *path = format("%s/model.so", folder);
  FILE *file = fopen(source, "w");
  const bool written = file && fputs(c_text, file) >= 0;
  const bool built = file && fclose(file) == 0 && written && compile(source, path, optimisation);
  void *library = built ? dlopen(path, RTLD_NOW) : NULL;
  (void)unlink(source);
  (void)unlink(path);
  (void)rmdir(folder);
  return library;
}

/* Or NULL. */
static const bsm_model *load_model(Specimen *specimen, const Kernels *kernels, const char *how)
{
  static const char BY_JIT[] = "-jit";
  if (strncmp(how, BY_JIT, strlen(BY_JIT)) != 0) {
    specimen->library = load_library(emit_c(kernels), how);
    return specimen->library ? dlsym(specimen->library, "specimen") : NULL;
  }
  void *module = dlopen(JIT_MODULE, RTLD_LAZY);
  if (!module)
    return NULL;
  char *rest;
  const int lanes = (int)strtol(how + strlen(BY_JIT), &rest, 10);
  const JitBackend *backend = specimen->backend = dlsym(module, "JIT_BACKEND");
  const bsm_model *model;
  specimen->jit = backend->open(backend->print(kernels, lanes ? lanes : JIT_ALL_LANES),
                                (JitStore){0}, strcmp(rest, "-O0") == 0, &model);
  return model;
}

Specimen *specimen_load(const Source *source, const bsm_sources *data, const char *optimisation)
{
  Specimen *specimen = session_alloc(sizeof *specimen);
  Diagnostics diag = {0};
  specimen->model = model_read(source, &diag);
  if (!specimen->model) {
    specimen->fault = diag_render(&diag);
    return specimen;
  }
  const Kernels *kernels = translate_planned(specimen->model, &specimen->plan);
  const bsm_model *model = load_model(specimen, kernels, optimisation);
  if (!model) {
    specimen->fault = "the generated C does not compile cleanly, or does not load";
    return specimen;
  }

  bsm_error error = {0};
  specimen->instance = bsm_instance_load(model, data, &error);
  specimen->state = specimen->instance ? bsm_state_new(specimen->instance, &error) : NULL;
  if (!specimen->state) {
    specimen->fault = format("%s", error.text);
    return specimen;
  }
  specimen->generated = model->plan;
  specimen->data = specimen->instance->data;
  bsm_rng_start(&specimen->rng, 1, 0);
  specimen->environment = environment_new(&specimen->rng);
  bind_fields(specimen, kernels);
  return specimen;
}

void specimen_free(Specimen *specimen)
{
  bsm_instance_free(specimen->instance);
  if (specimen->library)
    dlclose(specimen->library);
  if (specimen->jit)
    specimen->backend->close(specimen->jit);
}

Array *specimen_values(Specimen *specimen, const Variable *variable)
{
  return environment_array(specimen->environment, variable);
}

/* The rows of a branch whose censored values are imputed. */
typedef struct {
  Scope rows;
  Expr *x;
  const Branch *branch;
} Censored;

static Censored *censored_gaps(const Specimen *specimen)
{
  Censored *all = NULL;
  each (statement, specimen->model->statements)
    each (branch, (*statement)->branches) {
      Expr *x = (*statement)->target;
      if (!branch->censored || !frame_slot(specimen->plan->frame, x->variable)->imputed)
        continue;
      Expr *gap = expr_call1(FN_IS_NAN, expr_make(OP_RECORDED, EXPRS(x)));
      Scope rows = scope_with_condition((*statement)->scope, expr_and(branch->guard, gap));
      arrput(all, ((Censored){rows, x, branch}));
    }
  return all;
}

/* The evaluator gives a censored gap the mass of its range. This puts in place of that the density
 * of the value that was imputed. */
static double imputed_less_censored(Specimen *specimen, const Censored *gaps)
{
  const Branch *branch = gaps->branch;
  Expr *x = gaps->x;
  Expr *within = expr_and(expr_less_equal(branch->lower, x), expr_less_equal(x, branch->upper));
  Expr *change = expr_select(within, expr_sub(branch->gap_density, branch->log_density),
                             expr_number(-INFINITY));
  return evaluate(specimen->environment, scope_sum(gaps->rows, change));
}

double specimen_density(Specimen *specimen)
{
  double density = density_of_model(specimen->environment, specimen->model, specimen->predicting);
  each (gaps, isfinite(density) ? censored_gaps(specimen) : NULL)
    density += imputed_less_censored(specimen, gaps);
  each (constant, specimen->plan->frame->normalisers)
    if (!constant->statement->prediction)
      density -= evaluate(
          specimen->environment,
          scope_sum(scope_with_condition(constant->statement->scope, constant->branch->guard),
                    constant->value));
  return density;
}

double specimen_quick_density(Specimen *specimen)
{
  return specimen->predicting ? specimen_density(specimen)
                              : specimen->generated->log_joint(specimen->data, specimen->state);
}

void specimen_forward(Specimen *specimen, bool (*wants)(const bsm_variable *variable))
{
  const bsm_model *model = specimen->instance->model;
  double *wanted = session_alloc((size_t)(model->variable_count + 1) * sizeof *wanted);
  for (bsm_int v = 0; v < model->variable_count; v++)
    wanted[v] = wants(&model->variables[v]) || model->variables[v].stored;
  model->forward(specimen->data, specimen->state, &specimen->rng, wanted);
}

static bool is_unknown(const bsm_variable *variable)
{
  return variable->role <= BSM_PREDICTION || variable->imputed;
}

static void move_into_range(Environment *environment, void *context)
{
  const Censored *gaps = context;
  double *x = evaluate_address(environment, gaps->x);
  *x = fmin(fmax(*x, evaluate(environment, gaps->branch->lower)),
            evaluate(environment, gaps->branch->upper));
}

/* Prior draws may be absurd, so they serve only for the discrete unknowns. Returns the target that
 * gave the others. */
static const bsm_target *propose(Specimen *specimen, double spread)
{
  specimen_forward(specimen, is_unknown);
  each (gaps, censored_gaps(specimen))
    evaluate_scope(specimen->environment, gaps->rows, NULL, move_into_range, gaps);
  const bool fast = specimen->instance->complete && !specimen->instance->holds;
  each (mapped, (fast ? &specimen->plan->fast : &specimen->plan->general)->unconstrained.mapped) {
    const Array *raw = specimen_values(specimen, mapped->coordinates->raw);
    for (int64_t k = 0; k < raw->count; k++)
      raw->values[k] = spread * bsm_rng_normal(&specimen->rng);
  }
  const bsm_target *target = fast ? specimen->generated->fast : specimen->generated->general;
  target->constrain(specimen->data, specimen->state);
  if (target->restore)
    target->restore(specimen->data, specimen->state, &specimen->rng);
  return target;
}

bool specimen_move(Specimen *specimen)
{
  for (int tries = 0; tries < MOST_TRIES; tries++) {
    const bsm_target *target = propose(specimen, 0.7 + tries * 0.01);
    const double joint = specimen_density(specimen);
    if (isfinite(joint) && (joint > ABSURD || tries > MOST_TRIES / 2))
      return true;
    /* Far out, the evaluator may underflow where generated code does not. */
    const double density = target->gradient(specimen->data, specimen->state);
    if (density > NEGLIGIBLE && !isfinite(joint))
      specimen_expect(specimen, "the density of an impossible point", density, -INFINITY, 0);
  }
  return false;
}

double *specimen_save(Specimen *specimen, Variable **variables)
{
  double *saved = NULL;
  each (variable, variables) {
    const Array *array = specimen_values(specimen, *variable);
    for (int64_t k = 0; k < array->count; k++)
      arrput(saved, array->values[k]);
  }
  return saved;
}

void specimen_restore(Specimen *specimen, Variable **variables, const double *saved)
{
  each (variable, variables) {
    const Array *array = specimen_values(specimen, *variable);
    for (int64_t k = 0; k < array->count; k++)
      array->values[k] = *saved++;
  }
}

void specimen_expect(Specimen *specimen, const char *what, double found, double right,
                     double tolerance)
{
  const bool both_zero = right == -INFINITY && !(found > -INFINITY);
  if (!specimen->fault && !both_zero && !(fabs(found - right) <= tolerance && isfinite(right)))
    specimen->fault = format("%s is %.17g, not %.17g", what, found, right);
}
