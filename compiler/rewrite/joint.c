/* Turns a model's statements into factors. */
#include "rewrite/joint.h"

#include <math.h>

#include "algebra/domain.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"

enum { LARGEST_COMPANY = 100 };

bool variables_have(Variable *const *variables, const Variable *variable)
{
  each (other, variables)
    if (*other == variable)
      return true;
  return false;
}

Variable **variables_just(Variable *variable)
{
  Variable **variables = NULL;
  arrput(variables, variable);
  return variables;
}

const char *variables_names(Variable *const *variables)
{
  Text names = {0};
  for (int k = 0; k < arrlen(variables); k++)
    text_add(&names, "%s%s",
             k == 0                      ? ""
             : k + 1 < arrlen(variables) ? ", "
                                         : " and ",
             variables[k]->name);
  return text_string(&names);
}

Procedure *joint_loading(const Joint *joint)
{
  const Program *program = joint->frame->program;
  return joint->imputing ? program->precompute : program->precompute_complete;
}

Statement **joint_priors(const Joint *joint, const Variable *variable)
{
  return frame_slot(joint->frame, variable)->variable->declaration->statements;
}

static bool same_range(const Index *index, const Axis *axis)
{
  return range_at_most(index->lo, axis->lo) && range_at_most(axis->lo, index->lo) &&
         range_at_most(index->hi, axis->hi) && range_at_most(axis->hi, index->hi);
}

static bool is_last_index(const Expr *ref, const Index *index)
{
  for (int k = 0; k + 1 < expr_arity(ref); k++)
    if (expr_has_index(ref->args[k], index))
      return false;
  return ref->args && arrlast(ref->args)->op == OP_INDEX && arrlast(ref->args)->index == index &&
         same_range(index, &arrlast(ref->variable->axes));
}

/* The sum of a whole row of a simplex is 1. */
static Expr *total_of_simplex(Expr *e, void *context)
{
  (void)context;
  const Expr *body = e->op == OP_SUM ? e->args[0] : NULL;
  if (!body || body->op != OP_REF || body->variable->role != ROLE_UNKNOWN ||
      !is_last_index(body, e->index))
    return e;
  each (statement, body->variable->declaration->statements)
    if ((*statement)->form != FORM_SIMPLEX ||
        !is_last_index(simplify((*statement)->target), (*statement)->event[0]))
      return e;
  return expr_number(1);
}

static Expr *unmarked(Expr *e, void *context)
{
  (void)context;
  return e->op == OP_RECORDED || e->op == OP_GIVEN ? e->args[0] : e;
}

Expr *joint_reading(const Joint *joint, Expr *e)
{
  e = expr_transform(joint->imputing ? frame_imputing(joint->frame, e) : e, unmarked, NULL);
  return simplify(expr_transform(simplify(domain_kept(e)), total_of_simplex, NULL));
}

void factors_add(Factor **factors, Factor factor)
{
  Level *fixed = NULL, *varying = NULL;
  each (level, factor.scope) {
    const bool varies = level->index ? expr_index(level->index)->varies : level->condition->varies;
    if (level->condition && expr_is(level->condition, 0))
      return;
    if (varying || varies)
      arrput(varying, *level);
    else
      arrput(fixed, *level);
  }
  factor.scope = fixed;
  factor.cost = fmax(factor.cost, 1);
  factor.value =
      factor.constraint ? all_over(varying, factor.value) : sum_over(varying, factor.value);
  each (part, factor.constraint ? conjuncts_of(factor.value) : EXPRS(factor.value)) {
    factor.value = *part;
    if (!expr_is(*part, factor.constraint))
      arrput(*factors, factor);
  }
}

Expr *factors_density(const Factor *factors)
{
  Expr **terms = NULL, *allowed = expr_number(1);
  each (factor, factors) {
    if (factor->constraint)
      allowed = expr_and(allowed, all_over(factor->scope, factor->value));
    else
      arrput(terms, sum_over(factor->scope, factor->value));
  }
  /* Added, so that the terms stay outside any branch; one that is NaN there means -inf too. */
  arrput(terms, expr_select(allowed, expr_number(0), expr_number(-INFINITY)));
  return expr_make(OP_ADD, terms);
}

static Scope scope_reading(const Joint *joint, Scope scope, ptrdiff_t from)
{
  Scope read = NULL;
  for (ptrdiff_t k = from; k < arrlen(scope); k++)
    read = scope[k].index ? scope_with_index(read, scope[k].index)
                          : scope_with_condition(read, joint_reading(joint, scope[k].condition));
  return read;
}

Scope joint_scope(const Joint *joint, Scope scope)
{
  return scope_reading(joint, scope, 0);
}

/* A missing outcome that nothing reads is a prediction, so its row drops out. */
static Expr *is_present(const Joint *joint, const Statement *statement)
{
  const Slot *slot = frame_slot(joint->frame, statement->target->variable);
  if (!slot->variable->declaration->observed || slot->imputed)
    return expr_number(1);
  Expr *missing = expr_call1(FN_IS_NAN, simplify(statement->target));
  Scope event = NULL;
  each (index, statement->event)
    event = scope_with_index(event, *index);
  return expr_not(event ? all_over(event, missing) : missing);
}

/* Loading has checked what depends on data alone. */
static bool is_checked(const Joint *joint, Scope scope, Expr *holds)
{
  each (level, scope)
    if (level->condition && level->condition->varies)
      return false;
  return !simplify(frame_imputing(joint->frame, holds))->varies;
}

static bool reads_discrete_unknown(const Joint *joint, Expr *e)
{
  each (read, expr_variables(e))
    if ((*read)->storage == STORE_STATE && (*read)->type != TYPE_REAL &&
        frame_slot(joint->frame, *read))
      return true;
  return false;
}

/* What the branch's conditions say at the value that it draws. */
static Expr **facts_of(const Joint *joint, const Statement *statement, const Branch *branch)
{
  Expr **facts = NULL;
  each (condition, branch ? branch->conditions : NULL) {
    Expr *holds = condition->holds;
    for (ptrdiff_t k = arrlen(statement->scope); holds && k < arrlen(condition->scope); k++) {
      Index *index = condition->scope[k].index;
      if (index && !statement->event && index->lo == branch->lower && index->hi == branch->upper)
        holds = expr_substitute(holds, index, statement->target);
      else if (condition->scope[k].condition != branch->guard)
        holds = NULL;
    }
    each (part, holds ? conjuncts_of(joint_reading(joint, holds)) : NULL)
      arrput(facts, *part);
  }
  return facts;
}

/* NaN means a density of zero, but would spoil a sum over the values of a discrete unknown. So
 * where such an unknown decides whether a density has a value, a constraint says so first. */
static void add_density(Joint *joint, Factor factor, const Branch *branch)
{
  factors_add(&joint->factors, factor);
  bool by_guard = false;
  each (level, factor.scope)
    by_guard |= level->condition && reads_discrete_unknown(joint, level->condition);
  if (!by_guard && !reads_discrete_unknown(joint, factor.value))
    return;
  Expr *domain = domain_of(factor.value, facts_of(joint, factor.statement, branch));
  each (part, conjuncts_of(domain))
    if (by_guard || reads_discrete_unknown(joint, *part))
      factors_add(&joint->factors,
                  (Factor){factor.scope, *part, true, .statement = factor.statement});
}

Expr *joint_support_end(const Joint *joint, const Branch *branch, bool upper)
{
  Expr *end = upper ? branch->upper : branch->lower;
  return branch->censored ? expr_select(expr_ref(joint->frame->use_factors, NULL), end,
                                        upper ? branch->gap_upper : branch->gap_lower)
                          : end;
}

/* A censored value that is missing, and that the model reads, is an unknown within its range. The
 * result is the scope of the other censored rows. */
static Scope add_censored_gaps(Joint *joint, const Statement *statement, Scope scope,
                               const Branch *branch)
{
  Expr *x = statement->target;
  Expr *gap = simplify(expr_call1(FN_IS_NAN, expr_ref(x->variable, joint_reading(joint, x)->args)));
  Expr *within = expr_and(expr_less_equal(joint_support_end(joint, branch, false), x),
                          expr_less_equal(x, joint_support_end(joint, branch, true)));
  Scope gaps = scope_with_condition(scope, gap);
  add_density(joint,
              (Factor){gaps, joint_reading(joint, branch->gap_density), .statement = statement},
              branch);
  factors_add(&joint->factors,
              (Factor){gaps, joint_reading(joint, within), true, .statement = statement});
  return scope_with_condition(scope, expr_not(gap));
}

static void add_branch(Joint *joint, const Statement *statement, Scope rows, const Branch *branch)
{
  Scope scope = scope_with_condition(rows, joint_reading(joint, branch->guard));
  Expr *density = joint_reading(joint, frame_log_density(joint->frame, statement, branch));
  const bool imputes = branch->censored && joint->imputing &&
                       frame_slot(joint->frame, statement->target->variable)->imputed;
  Scope seen = imputes ? add_censored_gaps(joint, statement, scope, branch) : scope;
  add_density(joint, (Factor){seen, density, .statement = statement}, branch);
  each (condition, branch->conditions) {
    Scope rows_held = condition - branch->conditions < branch->gap_conditions ? scope : seen;
    Scope inner =
        scope_join(rows_held, scope_reading(joint, condition->scope, arrlen(statement->scope)));
    if (!is_checked(joint, inner, condition->holds))
      factors_add(&joint->factors, (Factor){inner, joint_reading(joint, condition->holds), true,
                                            .statement = statement});
  }
}

static void add_statement(Joint *joint, const Statement *statement)
{
  Scope scope = joint_scope(joint, statement->scope);
  if (statement->kind == STATEMENT_SAMPLE) {
    scope = scope_with_condition(scope, is_present(joint, statement));
    each (branch, statement->branches)
      add_branch(joint, statement, scope, branch);
    return;
  }
  Expr *value = joint_reading(joint, statement->value);
  /* A sum is a plate, whose rows may each belong to one element. */
  while (value->op == OP_SUM && statement->kind == STATEMENT_FACTOR && !scope_indices(scope)) {
    scope = scope_with_index(scope, value->index);
    value = value->args[0];
  }
  if (statement->kind == STATEMENT_REQUIRE)
    factors_add(&joint->factors, (Factor){scope, value, true, .statement = statement});
  else
    add_density(joint, (Factor){scope, value, .statement = statement}, NULL);
}

static void note_reads(Joint *joint, Expr *e, bool through_stored)
{
  each (read, expr_variables(e)) {
    Variable *variable = *read;
    const Slot *slot = frame_slot(joint->frame, variable);
    if (slot && slot->variable->role == ROLE_NAMED && variable->storage == STORE_STATE) {
      if (variables_have(joint->stored, variable))
        continue;
      arrput(joint->stored, variable);
      each (statement, slot->variable->declaration->statements) {
        note_reads(joint, joint_reading(joint, (*statement)->value), true);
      }
    } else if (through_stored && variables_have(joint->unknowns, variable) &&
               !variables_have(joint->hidden, variable)) {
      arrput(joint->hidden, variable);
    }
  }
}

/* To treat each unknown of a factor apart takes time and code that go as the square of their
 * number. Scalars and arrays are counted apart, so that many coefficients leave a latent array
 * alone. */
static void note_crowd(Joint *joint, Variable **reads)
{
  Variable **kinds[2] = {0};
  each (read, arrlen(reads) > LARGEST_COMPANY ? reads : NULL)
    if (variables_have(joint->unknowns, *read))
      arrput(kinds[variable_rank(*read) > 0], *read);
  for (int k = 0; k < 2; k++)
    each (member, arrlen(kinds[k]) > LARGEST_COMPANY ? kinds[k] : NULL)
      if (!variables_have(joint->crowded, *member))
        arrput(joint->crowded, *member);
}

const char *joint_obstacle(const Joint *joint, const Variable *variable)
{
  if (variables_have(joint->hidden, variable))
    return format("it enters the recurrence %s", variables_names(joint->stored));
  if (variables_have(joint->crowded, variable))
    return format("it is one of over %d unknowns in a statement", LARGEST_COMPANY);
  return NULL;
}

Joint joint_of_model(const Frame *frame, bool imputing)
{
  Joint joint = {.frame = frame, .imputing = imputing};
  each (group, frame->model->schedule)
    each (member, group->statements) {
      const Statement *statement = *member;
      if (statement->prediction || statement->kind == STATEMENT_DEFINE)
        continue;
      add_statement(&joint, statement);
      if (statement->kind != STATEMENT_SAMPLE)
        continue;
      const Slot *slot = frame_slot(frame, statement->target->variable);
      const bool sampled = slot->variable->role == ROLE_UNKNOWN || (imputing && slot->imputed);
      if (sampled && !variables_have(joint.unknowns, slot->value))
        arrput(joint.unknowns, slot->value);
    }
  each (factor, joint.factors) {
    note_reads(&joint, factor->value, false);
    note_crowd(&joint, expr_variables(factor->value));
  }
  note_crowd(&joint, joint.hidden);
  return joint;
}

/* Of an array's density, its first element decides. */
static Expr *is_drawn(const Joint *joint, const Statement *statement)
{
  const Slot *slot = frame_slot(joint->frame, statement->target->variable);
  Expr *mask = expr_ref(slot->free, statement->target->args);
  each (index, statement->event)
    mask = expr_substitute(mask, *index, (*index)->lo);
  return joint_reading(joint, mask);
}

Joint joint_of_draws(const Frame *frame, bool predictions)
{
  Joint joint = {.frame = frame, .imputing = true};
  each (member, frame->model->statements) {
    const Statement *statement = *member;
    if (statement->kind == STATEMENT_REQUIRE && !predictions)
      add_statement(&joint, statement);
    if (statement->kind != STATEMENT_SAMPLE || statement->prediction != predictions)
      continue;
    if (frame_is_likelihood(frame, statement))
      continue;
    Scope scope =
        scope_with_condition(joint_scope(&joint, statement->scope), is_drawn(&joint, statement));
    each (branch, statement->branches)
      add_branch(&joint, statement, scope, branch);
  }
  each (factor, joint.factors)
    note_reads(&joint, factor->value, false);
  return joint;
}

Joint joint_masked(const Joint *joint)
{
  Joint masked = *joint;
  masked.masked = true;
  masked.factors = NULL;
  each (old, joint->factors) {
    Factor factor = *old;
    if (factor.statement->kind == STATEMENT_FACTOR)
      factor.value = expr_select(expr_ref(joint->frame->use_factors, NULL), factor.value,
                                 expr_number(factor.constraint));
    arrput(masked.factors, factor);
  }
  return masked;
}

bool variables_read_by(Variable *const *variables, Expr *e)
{
  each (variable, variables)
    if (expr_mentions(e, *variable))
      return true;
  return false;
}

Factor *joint_factors_of(const Joint *joint, Variable **variables)
{
  bool hidden = false;
  each (variable, variables)
    hidden = hidden || variables_have(joint->hidden, *variable);
  Factor *factors = NULL;
  each (factor, joint->factors)
    if (variables_read_by(variables, factor->value) ||
        (hidden && variables_read_by(joint->stored, factor->value)))
      arrput(factors, *factor);
  return factors;
}

void joint_refresh_statement(Step **steps, const Statement *statement, void *joint)
{
  const Joint *own = joint;
  if (statement->kind == STATEMENT_DEFINE &&
      variables_have(own->stored, frame_slot(own->frame, statement->target->variable)->value))
    steps_set(steps, joint_reading(joint, statement->target),
              joint_reading(joint, statement->value));
}

void joint_refresh(const Joint *joint, Step **steps)
{
  each (group, joint->stored ? joint->frame->model->schedule : NULL)
    frame_run_group(steps, joint->frame, group, joint_refresh_statement, (void *)joint);
}

bool joint_provides(const Joint *joint, Expr *e)
{
  each (variable, expr_variables(e))
    if ((*variable)->storage != STORE_DATA && *variable != joint->frame->use_factors &&
        !variables_have(joint->unknowns, *variable) && !variables_have(joint->stored, *variable))
      return false;
  return true;
}
