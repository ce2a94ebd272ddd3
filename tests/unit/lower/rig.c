/* Builds a shared library from procedures, and compares what it does with what they mean. */
#include "rig.h"

#include <check.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../passes/interpret.h"
#include "base/context.h"
#include "emit/c.h"
#include "kernels/frame.h"
#include "lower/lower.h"

enum { ARGUMENTS = 3, FIRST_ARGUMENT = 6, FIRST_RESULT = 9, FIRST_POINTS = 12 };

static Axis axis_to(Variable *size)
{
  return (Axis){.lo = expr_number(1), .hi = expr_ref(size, NULL)};
}

static Variable *add_variable(Rig *rig, const char *name, Storage storage, Type type, Axis first,
                              Axis second)
{
  Axis *axes = NULL;
  if (first.lo)
    arrput(axes, first);
  if (second.lo)
    arrput(axes, second);
  Variable *variable = variable_new(name, storage, type, axes);
  variable->role = storage == STORE_DATA ? ROLE_INPUT : ROLE_UNKNOWN;
  arrput(rig->variables, variable);
  return variable;
}

static Variable *handle(const char *name, const char *c_type)
{
  Variable *variable = variable_new(name, STORE_PARAMETER, TYPE_HANDLE, NULL);
  variable->c_type = c_type;
  return variable;
}

static Procedure *add_procedure(Rig *rig, const char *name, Section section, Variable *parameter)
{
  Procedure *procedure = NEW(Procedure, .name = name, .section = section);
  arrput(procedure->parameters, parameter);
  arrput(rig->program->procedures, procedure);
  return procedure;
}

Rig *rig_new(void)
{
  session_begin();
  Program *program =
      NEW(Program, .rng = handle("rng", "bsm_rng"), .context = handle("context", "bsm_context"));
  Rig *rig = NEW(Rig, .program = program);
  program->precompute = add_procedure(rig, "precompute", SECTION_LOADING, program->context);
  program->precompute_complete = add_procedure(rig, "complete", SECTION_LOADING, program->context);
  program->allocate = add_procedure(rig, "allocate", SECTION_LOADING, program->context);

  const Axis none = {0}, three = {.lo = expr_number(0), .hi = expr_number(2)};
  rig->n = add_variable(rig, "n", STORE_DATA, TYPE_SIZE, none, none);
  rig->m = add_variable(rig, "m", STORE_DATA, TYPE_SIZE, none, none);
  const Axis n = axis_to(rig->n), m = axis_to(rig->m);
  rig->x = add_variable(rig, "x", STORE_DATA, TYPE_REAL, n, none);
  rig->group = add_variable(rig, "group", STORE_DATA, TYPE_INT, n, none);
  rig->by_row = add_variable(rig, "by_row", STORE_DATA, TYPE_REAL, n, m);
  rig->by_col = add_variable(rig, "by_col", STORE_DATA, TYPE_REAL, m, n);
  rig->a = add_variable(rig, "a", STORE_STATE, TYPE_REAL, none, none);
  rig->b = add_variable(rig, "b", STORE_STATE, TYPE_REAL, m, none);
  rig->c = add_variable(rig, "c", STORE_STATE, TYPE_REAL, three, none);
  rig->rows = add_variable(rig, "rows", STORE_STATE, TYPE_REAL, n, none);
  rig->groups = add_variable(rig, "groups", STORE_STATE, TYPE_REAL, m, none);
  rig->scalar = add_variable(rig, "scalar", STORE_STATE, TYPE_REAL, none, none);
  add_variable(rig, "a_points", STORE_STATE, TYPE_REAL, none, none);
  add_variable(rig, "b_points", STORE_STATE, TYPE_REAL, m, none);
  add_variable(rig, "c_points", STORE_STATE, TYPE_REAL, three, none);
  return rig;
}

static Procedure *add_batch(Rig *rig, Step *steps)
{
  Procedure *batch = add_procedure(rig, "batch", SECTION_DENSITIES, handle("results", "double"));
  batch->steps = steps;
  batch->returns_value = true;
  for (int k = 0; k < ARGUMENTS; k++)
    arrput(batch->batch,
           ((Argument){rig->variables[FIRST_ARGUMENT + k], rig->variables[FIRST_POINTS + k]}));
  return batch;
}

void rig_add(Rig *rig, Step *steps, bool cold, bool batch)
{
  Procedure *scalar = add_procedure(rig, "kernel", SECTION_UPDATES, rig->program->rng);
  scalar->steps = steps;
  scalar->returns_value = true;
  scalar->cold = cold;
  Procedure *many = batch ? add_batch(rig, steps) : NULL;
  arrput(rig->kernels, RECORD(NULL, sample_kernel, constant_procedure("scalar", scalar),
                              constant_procedure("batch", many)));
}

static void describe(Rig *rig)
{
  Constant *fields = NULL;
  each (variable, rig->variables)
    arrput(fields, constant_field(NULL, *variable));
  rig->program->descriptor = RECORD(
      NULL, sample_model, {CONSTANT_DATA_SIZE, .field = "data_size"},
      {CONSTANT_STATE_SIZE, .field = "state_size"}, {CONSTANT_LANES, .field = "lanes"},
      constant_text("text", rig->text), constant_procedure("allocate", rig->program->allocate),
      constant_list("fields", "bsm_field", fields),
      constant_list("kernels", "sample_kernel", rig->kernels));
}

static const char *flags_for(int width)
{
  Text flags = {0};
  const char *const usual[] = {EMIT_C_FLAGS};
  for (size_t k = 0; k < sizeof usual / sizeof *usual; k++)
    text_add(&flags, " %s", usual[k]);
  if (width > 0)
    text_add(&flags, " -march=native");
#ifdef __x86_64__
  if (width == 1)
    text_add(&flags, " -mno-avx512f");
#endif
  return text_string(&flags);
}

/* The files stay behind if compiling fails. */
void rig_compile(Rig *rig, int width)
{
  describe(rig);
  rig->source = emit_c(lower_program(rig->program));
  char folder[] = "/tmp/bsmc-lower-XXXXXX";
  ck_assert(mkdtemp(folder));
  const char *source = format("%s/sample.c", folder), *library = format("%s/sample.so", folder);
  FILE *file = fopen(source, "w");
  ck_assert(file && fputs(rig->source, file) >= 0 && fclose(file) == 0);
  const char *command =
      format("%s%s -Wall -Wextra -Werror -shared -fPIC -DBSM_MODEL=sample -I'%s/runtime' "
             "-include '%s/tests/unit/lower/sample.h' %s -o %s",
             getenv("CC") ? getenv("CC") : "cc", flags_for(width), SOURCE_ROOT, SOURCE_ROOT, source,
             library);
  ck_assert_msg(system(command) == 0, "failed: %s", command);
  void *loaded = dlopen(library, RTLD_NOW);
  ck_assert_msg(loaded, "%s", dlerror());
  rig->model = dlsym(loaded, "sample");
  ck_assert(unlink(source) == 0 && unlink(library) == 0 && rmdir(folder) == 0);
}

static void *field_of(const Rig *rig, const Variable *variable)
{
  int number = 0;
  while (rig->variables[number] != variable)
    number++;
  char *owner = variable->storage == STORE_DATA ? (char *)rig->data : (char *)rig->state;
  return owner + rig->model->fields[number] - 1;
}

double *rig_values(const Rig *rig, const Variable *variable)
{
  void *field = field_of(rig, variable);
  return variable->axes || variable == rig->variables[FIRST_POINTS] ? *(double **)field : field;
}

static double size_of(const Rig *rig, const Expr *bound)
{
  return bound->op == OP_NUMBER ? bound->number
                                : (double)*(bsm_int *)field_of(rig, bound->variable);
}

static int count_of(const Rig *rig, const Variable *variable)
{
  double count = 1;
  each (axis, variable->axes)
    count *= size_of(rig, axis->hi) - size_of(rig, axis->lo) + 1;
  return (int)count;
}

static void fill(const Rig *rig, const Variable *variable, unsigned short *seed)
{
  for (int k = 0; k < count_of(rig, variable); k++)
    rig_values(rig, variable)[k] = variable == rig->group
                                       ? 1 + floor(erand48(seed) * count_of(rig, rig->b))
                                       : 4 * erand48(seed) - 2;
}

static void load(bsm_context *context, void *argument)
{
  Rig *rig = argument;
  unsigned short seed[3] = {1, 2, (unsigned short)count_of(rig, rig->x)};
  rig->model->allocate(rig->data, rig->state, context);
  for (int k = 2; k < FIRST_POINTS; k++) {
    const Variable *variable = rig->variables[k];
    if (variable->storage == STORE_DATA)
      *(double **)field_of(rig, variable) = bsm_allocate(context, count_of(rig, variable));
    fill(rig, variable, seed);
  }
}

void rig_load(Rig *rig, int n, int m)
{
  static bsm_context *context;
  bsm_context_free(context);
  context = bsm_context_new(NULL);
  rig->data = session_alloc((size_t)rig->model->data_size);
  rig->state = session_alloc((size_t)rig->model->state_size);
  *(bsm_int *)field_of(rig, rig->n) = n;
  *(bsm_int *)field_of(rig, rig->m) = m;
  bsm_error error = {0};
  ck_assert(bsm_context_try(context, load, rig, &error));
}

/* A copy of the values that the kernels see now. */
static Environment *snapshot(const Rig *rig)
{
  Environment *environment = environment_new(NULL);
  for (int k = 0; k < FIRST_POINTS; k++) {
    Variable *variable = rig->variables[k];
    const Array *array = environment_bind(environment, variable, NULL);
    for (int e = 0; e < array->count; e++)
      array->values[e] =
          k < 2 ? size_of(rig, expr_ref(variable, NULL)) : rig_values(rig, variable)[e];
  }
  return environment;
}

static void expect_same(const Rig *rig, const Step *steps, const char *what, double got,
                        double want)
{
  if (got == want || (isnan(got) && isnan(want)) ||
      (isfinite(want) && fabs(got - want) < 1e-9 * (1 + fabs(want))))
    return;
  (void)fprintf(stderr, "%s\n%s", rig->source, print_steps(steps));
  ck_abort_msg("%s is %.17g, and not %.17g, with n = %d", what, got, want, count_of(rig, rig->x));
}

/* It looks at the padding too, which a masked store must leave as 0. */
static void expect_results(const Rig *rig, const Step *steps, Environment *environment)
{
  for (int k = FIRST_RESULT; k < FIRST_POINTS; k++) {
    const Variable *variable = rig->variables[k];
    const Array *array = environment_array(environment, variable);
    for (int e = 0; e < array->count + (variable->axes ? BSM_PADDING : 0); e++)
      expect_same(rig, steps, variable->name, rig_values(rig, variable)[e],
                  e < array->count ? array->values[e] : 0);
  }
}

static void check_batch(const Rig *rig, const sample_kernel *kernel, const Step *steps)
{
  unsigned short seed[3] = {3, 4, 5};
  double want[BSM_PADDING], got[BSM_PADDING];
  for (int lane = 0; lane < rig->model->lanes; lane++) {
    Environment *environment = snapshot(rig);
    for (int k = 0; k < ARGUMENTS; k++) {
      const Array *array = environment_array(environment, rig->variables[FIRST_ARGUMENT + k]);
      double *points = rig_values(rig, rig->variables[FIRST_POINTS + k]);
      for (int e = 0; e < array->count; e++)
        array->values[e] = points[e * rig->model->lanes + lane] = 4 * erand48(seed) - 2;
    }
    want[lane] = interpret(environment, steps);
  }
  Environment *before = snapshot(rig);
  kernel->batch(rig->data, rig->state, got);
  expect_results(rig, steps, before);
  for (int lane = 0; lane < rig->model->lanes; lane++)
    expect_same(rig, steps, "a batch's result", got[lane], want[lane]);
}

int rig_check(Rig *rig)
{
  int batches = 0;
  for (int k = 0; k < arrlen(rig->kernels); k++) {
    const sample_kernel *kernel = &rig->model->kernels[k];
    const Step *steps = rig->kernels[k].items[0].procedure->steps;
    batches += kernel->batch != NULL;
    for (int n = 0; n <= 17; n++) {
      rig_load(rig, n, 1 + n * 7 % 10);
      if (kernel->batch && n % 4 == 1)
        check_batch(rig, kernel, steps);
      Environment *environment = snapshot(rig);
      const double want = interpret(environment, steps);
      expect_same(rig, steps, "the result", kernel->scalar(rig->data, rig->state, NULL), want);
      expect_results(rig, steps, environment);
    }
  }
  return batches;
}
