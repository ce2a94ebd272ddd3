/* Builds the world of the passes' tests, and compares procedures in it. */
#include "bench.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "algebra/substitute.h"
#include "passes/passes.h"

Expr *at0(Variable *variable)
{
  return expr_ref(variable, NULL);
}

Expr *at1(Variable *variable, Expr *index)
{
  return expr_ref(variable, EXPRS(index));
}

Expr *at(Variable *variable, Index *index)
{
  return at1(variable, expr_index(index));
}

Step *returning(Expr *e)
{
  Step *steps = NULL;
  steps_return(&steps, e);
  return steps;
}

double bench_uniform(Bench *bench)
{
  return erand48(bench->seed);
}

double *bench_values(const Bench *bench, const Variable *variable)
{
  return environment_array(bench->environment, variable)->values;
}

/* Its values are uniform between lo and hi, and rounded down unless they are real. */
static Variable *add_variable(Bench *bench, Variable like, Index *first, Index *second, double lo,
                              double hi)
{
  Axis *axes = NULL;
  if (first)
    arrput(axes, ((Axis){.lo = first->lo, .hi = first->hi}));
  if (second)
    arrput(axes, ((Axis){.lo = second->lo, .hi = second->hi}));
  Variable *variable =
      variable_new(like.name, like.role == ROLE_INPUT ? STORE_DATA : STORE_STATE, like.type, axes);
  variable->role = like.role;
  variable->lower = like.lower;
  variable->upper = like.upper;
  const Array *array = environment_bind(bench->environment, variable, NULL);
  for (int64_t k = 0; k < array->count; k++) {
    const double value = lo + (hi - lo) * bench_uniform(bench);
    array->values[k] = like.type == TYPE_REAL ? value : floor(value);
  }
  return variable;
}

static Index *add_range(Bench *bench, const char *index, const char *size, int count)
{
  const Variable like = {
      .name = size, .role = ROLE_INPUT, .type = TYPE_SIZE, .lower = expr_number(0)};
  return index_new(index, expr_number(1), at0(add_variable(bench, like, NULL, NULL, count, count)));
}

Bench *bench_begin(int seed, int rows)
{
  session_begin();
  Bench *b = NEW(Bench, .environment = environment_new(NULL), .seed = {7, (unsigned short)seed, 9});
  b->i = add_range(b, "i", "N", rows);
  b->j = add_range(b, "j", "J", GROUPS);
  b->k = add_range(b, "k", "K", COLUMNS);
  b->y = add_variable(b, (Variable){.name = "y", .role = ROLE_INPUT}, b->i, NULL, -1, 1);
  b->x = add_variable(b, (Variable){.name = "x", .role = ROLE_INPUT}, b->i, b->k, -1, 1);
  Variable group = {.name = "h", .role = ROLE_INPUT, .type = TYPE_INT};
  b->h = add_variable(b, group, b->i, NULL, 0, GROUPS + 1);
  group.name = "g", group.lower = b->j->lo, group.upper = b->j->hi;
  b->g = add_variable(b, group, b->i, NULL, 1, GROUPS + 1);
  b->mu = add_variable(b, (Variable){.name = "mu", .role = ROLE_UNKNOWN}, NULL, NULL, -1, 1);
  b->a = add_variable(b, (Variable){.name = "a", .role = ROLE_UNKNOWN}, b->j, NULL, -1, 1);
  b->b = add_variable(b, (Variable){.name = "b", .role = ROLE_UNKNOWN}, b->k, NULL, -1, 1);
  const Variable scale = {.name = "sigma", .role = ROLE_UNKNOWN, .lower = expr_number(0)};
  b->sigma = add_variable(b, scale, NULL, NULL, 0.5, 1.5);
  return b;
}

Variable *bench_output(Bench *bench, const char *name, Index *index)
{
  Variable *output =
      add_variable(bench, (Variable){.name = name, .role = ROLE_NAMED}, index, NULL, -1, 1);
  arrput(bench->outputs, output);
  return output;
}

static double *outputs_of(const Bench *bench)
{
  double *all = NULL;
  each (output, bench->outputs) {
    const Array *array = environment_array(bench->environment, *output);
    for (int64_t k = 0; k < array->count; k++)
      arrput(all, array->values[k]);
  }
  return all;
}

/* Runs from the given outputs, and gives the new ones followed by the result. */
static double *run_from(const Bench *bench, const double *start, const Step *steps)
{
  each (output, bench->outputs) {
    const Array *array = environment_array(bench->environment, *output);
    for (int64_t k = 0; start && k < array->count; k++)
      array->values[k] = *start++;
  }
  const double result = interpret(bench->environment, steps);
  double *all = outputs_of(bench);
  arrput(all, result);
  return all;
}

static bool is_close(double a, double b, double tolerance)
{
  return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= tolerance * (1 + fabs(b));
}

static double result_at(const Bench *bench, const double *start, const Step *steps, double *unknown,
                        double shift)
{
  const double kept = *unknown;
  *unknown += shift;
  const double *results = run_from(bench, start, steps);
  *unknown = kept;
  return arrlast(results);
}

static void check_gradient(const Bench *bench, const double *start, const Step *original,
                           const Step *rewritten, Argument argument)
{
  const double step = 1e-6;
  const Array *unknown = environment_array(bench->environment, argument.variable);
  const double size = fabs(arrlast(run_from(bench, start, original)));
  for (int64_t k = 0; k < unknown->count; k++) {
    const double slope = (result_at(bench, start, original, &unknown->values[k], step) -
                          result_at(bench, start, original, &unknown->values[k], -step)) /
                         (2 * step);
    const double found = bench_values(bench, argument.companion)[k];
    ck_assert_msg(is_close(found, slope, 1e-5 + 1e-8 * size),
                  "by %s[%d]: %g, not %g, from\n%.900s\nin\n%.3000s", argument.variable->name,
                  (int)k + 1, found, slope, print_steps(original), print_steps(rewritten));
  }
}

static Argument *arguments_of(Bench *bench)
{
  Argument *arguments = NULL;
  Variable *const unknowns[] = {bench->mu, bench->sigma, bench->a, bench->b};
  for (size_t k = 0; k < sizeof unknowns / sizeof(Variable *); k++) {
    Variable *companion =
        variable_new(format("d_%s", unknowns[k]->name), STORE_STATE, TYPE_REAL, unknowns[k]->axes);
    arrput(arguments, ((Argument){unknowns[k], companion}));
  }
  return arguments;
}

static bool refuse_arrays(Expr *e, void *context)
{
  (void)context;
  if (e->op >= OP_ARRAY && e->op <= OP_MAHALANOBIS)
    ck_abort_msg("a whole array is left");
  return true;
}

static Expr *refuse_arrays_in(Expr *e, void *context)
{
  expr_walk(e, refuse_arrays, context);
  return e;
}

Step *bench_check(Bench *bench, Step *steps, Style style)
{
  Argument *arguments = arguments_of(bench);
  Argument *gradient = style == AS_GRADIENT || style == AS_COLD_GRADIENT ? arguments : NULL;
  Procedure procedure = {.section = SECTION_DENSITIES,
                         .steps = steps,
                         .cold = style == AS_COLD || style == AS_COLD_GRADIENT,
                         .gradient = gradient,
                         .batch = style == AS_BATCH ? arguments : NULL};
  Program program = {.precompute = NEW(Procedure, 0), .precompute_complete = NEW(Procedure, 0)};
  arrput(program.procedures, &procedure);
  passes_run(&program);
  steps_map(procedure.steps, refuse_arrays_in, NULL);
  interpret(bench->environment, program.precompute->steps);

  const double *start = outputs_of(bench), *expected = run_from(bench, start, steps);
  /* A second run must not depend on what the first left behind. */
  run_from(bench, start, procedure.steps);
  const double *found = run_from(bench, start, procedure.steps);
  /* A batch keeps what it sets to itself. */
  for (int k = style == AS_BATCH ? (int)arrlen(expected) - 1 : 0; k < arrlen(expected); k++)
    ck_assert_msg(is_close(found[k], expected[k], 1e-9),
                  "result %d is %g, not %g, from\n%.900s\nin\n%.3000s", k, found[k], expected[k],
                  print_steps(steps), print_steps(procedure.steps));
  each (argument, gradient)
    check_gradient(bench, start, steps, procedure.steps, *argument);
  return procedure.steps;
}
