/* An interpreter of steps, on top of the direct evaluator. */
#include "interpret.h"

#include <check.h>
#include <math.h>
#include <string.h>

#include "algebra/print.h"
#include "algebra/substitute.h"
#include "bsm_linear.h"
#include "passes/effects.h"

typedef struct {
  Environment *environment;
  const Step *whole;
  VariableSet *in_scope;
  bool returned;
  double result;
  Function counted;
  int64_t *work; /* or NULL */
} Machine;

static void run_block(Machine *m, const Step *steps);

static void fail_if_faulty(const Machine *m)
{
  const char *fault = environment_take_fault(m->environment);
  if (fault)
    ck_abort_msg("%s, in\n%.3500s", fault, print_steps(m->whole));
}

/* Counts the work of one evaluation, in which a shared node is computed once. */
static bool count_node(Expr *e, void *context)
{
  Machine *m = context;
  *m->work += e->op == OP_CALL && e->function == m->counted;
  if (!expr_is_binder(e))
    return true;
  const int64_t hi = (int64_t)evaluate(m->environment, e->index->hi);
  for (int64_t k = (int64_t)evaluate(m->environment, e->index->lo); k <= hi; k++) {
    environment_set_index(m->environment, e->index, (double)k);
    *m->work += m->counted == FN_COUNT;
    expr_walk(e->args[0], count_node, m);
  }
  return false;
}

static double value_of(Machine *m, Expr *e)
{
  const double value = evaluate(m->environment, e);
  fail_if_faulty(m);
  if (m->work)
    expr_walk(e, count_node, m);
  return value;
}

static double *address_of(Machine *m, Expr *ref)
{
  double *address = evaluate_address(m->environment, ref);
  fail_if_faulty(m);
  return address;
}

static void run_call(Machine *m, const Step *step)
{
  const double rows = value_of(m, step->args[1]);
  double *at[4] = {0};
  for (int k = 0; k < arrlen(step->args) && rows > 0; k++)
    if (step->args[k]->op == OP_ADDRESS)
      at[k] = address_of(m, step->args[k]->args[0]);
  if (rows <= 0)
    return;
  if (strcmp(step->text, "bsm_cholesky") == 0)
    bsm_cholesky(at[0], rows, at[2]);
  else if (strcmp(step->text, "bsm_cholesky_lanes") == 0)
    bsm_cholesky_lanes(at[0], rows, 1);
  else if (strcmp(step->text, "bsm_inverse") == 0)
    bsm_inverse(at[0], rows, at[2]);
  else if (strcmp(step->text, "bsm_cholesky_adjoint") == 0)
    bsm_cholesky_adjoint(at[0], rows, at[2], at[3]);
  else if (strcmp(step->text, "bsm_inverse_adjoint") == 0)
    bsm_inverse_adjoint(at[0], rows, at[2], at[3]);
  else
    ck_abort_msg("no function %s", step->text);
}

/* A loop that may run in any order runs backwards, which shows up a false claim. */
static void run_loop(Machine *m, const Step *step)
{
  const int64_t lo = (int64_t)value_of(m, step->index->lo);
  const int64_t hi = (int64_t)value_of(m, step->index->hi);
  for (int64_t k = 0; k <= hi - lo && !m->returned; k++) {
    environment_set_index(m->environment, step->index,
                          (double)(step->order == LOOP_ASCENDING ? lo + k : hi - k));
    if (m->work)
      *m->work += m->counted == FN_COUNT;
    run_block(m, step->body);
  }
}

static void bind_variable(Expr *ref, int use, void *context)
{
  Machine *m = context;
  Variable *variable = ref->variable;
  if (!environment_array(m->environment, variable))
    environment_bind(m->environment, variable, NULL);
  if (variable->storage == STORE_LOCAL && use != USE_SET && !set_has(m->in_scope, variable))
    ck_abort_msg("%s is out of scope in\n%.3500s", variable->name, print_steps(m->whole));
}

static void run_step(Machine *m, const Step *step)
{
  switch (step->kind) {
  case STEP_SET:
  case STEP_ADD: {
    const double value = value_of(m, step->value);
    double *target = address_of(m, step->target);
    *target = step->kind == STEP_ADD ? *target + value : value;
    break;
  }
  case STEP_CALL: run_call(m, step); break;
  case STEP_LOOP: run_loop(m, step); break;
  case STEP_IF: run_block(m, value_of(m, step->value) != 0 ? step->body : step->otherwise); break;
  case STEP_WHILE:
    while (!m->returned && value_of(m, step->value) != 0)
      run_block(m, step->body);
    break;
  case STEP_RETURN:
    m->result = step->value ? value_of(m, step->value) : 0;
    m->returned = true;
    break;
  case STEP_COMMENT: break;
  }
}

static void run_block(Machine *m, const Step *steps)
{
  each (step, steps)
    if (!m->returned)
      run_step(m, step);
}

static void bind_block(Machine *m, const Step *steps);

static void bind_step(Machine *m, const Step *step)
{
  Step head = *step;
  head.body = head.otherwise = NULL;
  effects_visit(&head, bind_variable, m);
  if (step->kind == STEP_SET)
    hmput(m->in_scope, step->target->variable, true);
  bind_block(m, step->body);
  bind_block(m, step->otherwise);
}

static void bind_block(Machine *m, const Step *steps)
{
  const ptrdiff_t outer = hmlen(m->in_scope);
  each (step, steps)
    bind_step(m, step);
  while (hmlen(m->in_scope) > outer) {
    Variable *last = m->in_scope[hmlen(m->in_scope) - 1].key;
    (void)hmdel(m->in_scope, last);
  }
}

static double run(Machine m)
{
  /* An earlier step may compute the size of a later one's array. */
  each (step, m.whole) {
    bind_step(&m, step);
    if (!m.returned)
      run_step(&m, step);
  }
  return m.result;
}

double interpret(Environment *environment, const Step *steps)
{
  return run((Machine){.environment = environment, .whole = steps});
}

int64_t count_work(Environment *environment, const Step *steps, Function function)
{
  int64_t work = 0;
  run((Machine){.environment = environment, .whole = steps, .counted = function, .work = &work});
  return work;
}

static const char *heading(const Step *step)
{
  static const char *const orders[] = {"", " ascending", " descending"};
  switch (step->kind) {
  case STEP_SET: return format("%s = %s", print_expr(step->target), print_expr(step->value));
  case STEP_ADD: return format("%s += %s", print_expr(step->target), print_expr(step->value));
  case STEP_CALL: return format("%s(...)", step->text);
  case STEP_LOOP:
    return format("%s%s", print_scope(scope_with_index(NULL, step->index)), orders[step->order]);
  case STEP_IF: return format("if %s", print_expr(step->value));
  case STEP_WHILE: return format("while %s", print_expr(step->value));
  case STEP_RETURN: return format("return %s", step->value ? print_expr(step->value) : "");
  default: return format("# %s", step->text);
  }
}

static void print_block(Text *text, const Step *steps, int indent)
{
  each (step, steps) {
    text_add(text, "%*s%s\n", indent, "", heading(step));
    print_block(text, step->body, indent + 2);
    if (step->otherwise)
      text_add(text, "%*selse\n", indent, "");
    print_block(text, step->otherwise, indent + 2);
  }
}

const char *print_steps(const Step *steps)
{
  Text text = {0};
  print_block(&text, steps, 0);
  return text_string(&text);
}
