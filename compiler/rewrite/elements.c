/* Elements of unknowns: f(x[e]) is the sum over j of [e = j] f(x[j]). */
#include "rewrite/elements.h"

#include <math.h>

#include "algebra/normal.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"

Variable *companion_of(const Variable *variable, const char *suffix, const char *comment)
{
  Variable *made =
      variable_new(format("%s_%s", variable->name, suffix), STORE_STATE, TYPE_REAL, variable->axes);
  made->comment = comment;
  return made;
}

static Elements with_probes(Variable *variable, Scope scope, Expr **at)
{
  Elements elements = {variable, scope, expr_ref(variable, at), NULL};
  for (int k = 0; k < arrlen(at); k++) {
    Index *index = at[k]->index;
    const Axis *axis = &variable->axes[k];
    const bool ragged = arrlen(at[k]->free) > 1;
    arrput(elements.probe,
           index_unique(ragged ? index_new(index->name, axis->lo, axis->hi) : index));
  }
  return elements;
}

/* The name that the model uses for an index along this axis. */
static const char *axis_name(const Joint *joint, const Variable *variable, int axis)
{
  each (statement, joint_priors(joint, variable))
    if ((*statement)->target->args[axis]->op == OP_INDEX)
      return (*statement)->target->args[axis]->index->name;
  return "k";
}

Elements elements_of_box(const Joint *joint, Variable *variable)
{
  Scope scope = NULL;
  Expr **at = NULL;
  for (int k = 0; k < variable_rank(variable); k++) {
    const Axis *axis = &variable->axes[k];
    Index *like = index_new(axis_name(joint, variable, k), simplify(axis->lo), simplify(axis->hi));
    Index *index = index_apart(like, at, k);
    scope = scope_with_index(scope, index);
    arrput(at, expr_index(index));
  }
  return with_probes(variable, scope, at);
}

Expr *elements_defined(const Joint *joint, const Elements *elements)
{
  Variable *defined = frame_slot(joint->frame, elements->variable)->defined;
  return defined ? expr_less(expr_number(0), expr_ref(defined, elements->ref->args))
                 : expr_number(1);
}

/* Whether the target's arguments are just the scope's indices. */
static bool is_plain(const Expr *target, Scope scope)
{
  Index **indices = scope_indices(scope);
  each (index, indices) {
    int uses = 0;
    each (arg, target->args)
      uses += *arg == expr_index(*index);
    if (uses != 1)
      return false;
  }
  return arrlen(indices) == expr_arity(target);
}

Elements elements_of(const Joint *joint, Variable *variable)
{
  Statement **statements = joint_priors(joint, variable);
  Scope scope = joint_scope(joint, statements[0]->scope);
  each (index, statements[0]->event)
    scope = scope_with_index(scope, *index);
  Expr *target = simplify(statements[0]->target);
  const bool plain = arrlen(statements) == 1 && is_plain(target, scope);
  Elements elements =
      plain ? with_probes(variable, scope, target->args) : elements_of_box(joint, variable);
  if (!plain)
    elements.scope = scope_with_condition(elements.scope, elements_defined(joint, &elements));
  const Slot *slot = frame_slot(joint->frame, variable);
  if (joint->only_gaps && slot->imputed)
    elements.scope = scope_with_condition(
        elements.scope, expr_call1(FN_IS_NAN, expr_ref(slot->variable, elements.ref->args)));
  return elements;
}

static Expr *is_probed(const Elements *elements, const Expr *ref)
{
  Expr *same = expr_number(1);
  for (int k = 0; k < expr_arity(ref); k++)
    same = expr_and(same, expr_equal(ref->args[k], expr_index(elements->probe[k])));
  return same;
}

static Expr *without_probes(const Elements *elements, Expr *e)
{
  ExprMap *current = NULL;
  for (int k = 0; k < arrlen(elements->probe); k++)
    hmput(current, expr_index(elements->probe[k]), elements->ref->args[k]);
  return simplify(expr_replace_all(e, current));
}

Expr *elements_gather(const Elements *elements, Op op, Scope scope, Expr *ref, Expr *body)
{
  scope = scope_with_condition(scope, is_probed(elements, ref));
  return without_probes(elements, reduce_over(op, scope, body));
}

Expr *elements_density(const Elements *elements, const Factor *factors, Expr **refs)
{
  Expr *total = expr_number(0), *allowed = expr_number(1);
  for (int k = 0; k < arrlen(factors); k++) {
    Scope scope = scope_with_condition(factors[k].scope, is_probed(elements, refs[k]));
    if (factors[k].constraint)
      allowed = expr_and(allowed, all_over(scope, factors[k].value));
    else
      total = normal_add(total, sum_over(scope, factors[k].value));
  }
  return without_probes(elements, expr_select(allowed, total, expr_number(-INFINITY)));
}

Expr *elements_at(const Elements *elements, Expr *e, Expr *ref)
{
  ExprMap *moved = NULL;
  for (int k = 0; k < expr_arity(ref); k++)
    if (elements->ref->args[k] != ref->args[k])
      hmput(moved, elements->ref->args[k], ref->args[k]);
  return expr_replace_all(e, moved);
}

typedef struct {
  const Variable *variable;
  Expr **refs;
} RefSearch;

static bool list_refs(Expr *e, void *context)
{
  RefSearch *search = context;
  const bool repeated = !e->args && search->refs; /* a walk may meet a leaf twice */
  if (e->op == OP_REF && e->variable == search->variable && !repeated)
    arrput(search->refs, e);
  return e->varies;
}

Expr **refs_in(Expr *e, const Variable *variable)
{
  RefSearch search = {variable, NULL};
  expr_walk(e, list_refs, &search);
  return search.refs;
}

typedef struct {
  Expr *ref;
  bool always_read, bound;
} Reading;

static bool find_certain_read(Expr *e, void *context)
{
  Reading *reading = context;
  reading->always_read |= e == reading->ref;
  if (e->op == OP_SELECT || e->op == OP_AND || e->op == OP_OR)
    expr_walk(e->args[0], find_certain_read, reading);
  return e->op != OP_SELECT && e->op != OP_AND && e->op != OP_OR && !expr_is_binder(e);
}

static bool find_binding(Expr *e, void *context)
{
  Reading *reading = context;
  if (expr_is_binder(e) && expr_has_index(reading->ref, e->index) &&
      expr_mentions(e, reading->ref->variable))
    reading->bound = true;
  return e->varies;
}

bool ref_is_bound_in(Expr *e, Expr *ref)
{
  Reading reading = {.ref = ref};
  expr_walk(e, find_binding, &reading);
  return reading.bound;
}

bool factor_belongs_to(const Joint *joint, const Factor *factor, Expr *ref)
{
  Reading reading = {.ref = ref};
  expr_walk(factor->value, find_certain_read, &reading);
  /* Loading has checked the rows that do read it; any others must find an element there too. */
  const bool exists = !frame_slot(joint->frame, ref->variable)->defined && reads_safely(ref);
  return !ref_is_bound_in(factor->value, ref) && (reading.always_read || exists);
}

Expr *refs_coincide(const Expr *a, const Expr *b)
{
  Expr *same = expr_number(1);
  for (int k = 0; k < expr_arity(a); k++)
    same = expr_and(same, expr_equal(a->args[k], b->args[k]));
  return simplify(same);
}

bool ref_precedes(const Expr *earlier, const Expr *later)
{
  for (int k = 0; k < expr_arity(later); k++) {
    const Expr *gap = simplify(expr_sub(later->args[k], earlier->args[k]));
    if (gap->op != OP_NUMBER || gap->number < 0)
      return false;
  }
  return earlier != later;
}
