/* Lays out the arrays of each variable, and starts the program. */
#include "kernels/frame.h"

#include <math.h>

#include "algebra/range.h"
#include "algebra/substitute.h"
#include "model/branch.h"
#include "model/region.h"

typedef struct {
  const Variable *variable;
  const Expr *target; /* reading this very element does not count */
  Scope scope;
  bool found;
} Search;

/* Whether the scope has the condition `not missing(element)`. */
static bool is_known_present(Scope scope, const Expr *element)
{
  each (level, scope)
    if (level->condition && level->condition->op == OP_NOT &&
        expr_tested_for_gap(level->condition->args[0]) == element)
      return true;
  return false;
}

static bool find_reading(Expr *e, void *context)
{
  Search *search = context;
  if (e->op == OP_REF && e->variable == search->variable && e != search->target &&
      !is_known_present(search->scope, e))
    search->found = true;
  return e->op != OP_RECORDED && !search->found;
}

/* Whether the statement needs the variable's true values, other than the one that it observes. */
static bool reads_values(const Statement *statement, const Variable *variable)
{
  /* A gap in a vector depends on the rest of that vector. */
  if (statement->event && statement->target->variable == variable)
    return true;
  bool used = false;
  each (use, statement->uses)
    used |= use->variable == variable && !use->may_be_missing;
  if (!used)
    return false;
  Search search = {variable, statement->target, statement->scope, false};
  if (statement->value)
    expr_walk(statement->value, find_reading, &search);
  each (branch, statement->branches) {
    expr_walk(branch->guard, find_reading, &search);
    expr_walk(branch->log_density, find_reading, &search);
    each (condition, branch->conditions)
      expr_walk(condition->holds, find_reading, &search);
  }
  return search.found;
}

/* A gap that is known to lie in a range is evidence, and so no prediction; but a range that is
 * written in terms of the missing value says nothing. Nor can a gap be predicted without a draw. */
static bool needs_sampling(const Statement *statement, const Branch *branch)
{
  Expr *mass = branch->log_density;
  if (branch->censored)
    return expr_replace(mass, statement->target, expr_number(NAN)) == mass;
  return branch->normalised && !branch_can_draw(statement, branch);
}

static bool is_imputed(const Model *model, const Variable *variable)
{
  /* A value named from data cannot have a gap: the gap that it read would be an error. */
  if (!variable->declaration->observed || variable->role != ROLE_INPUT)
    return false;
  each (statement, model->statements)
    if (reads_values(*statement, variable))
      return true;
  each (statement, variable->declaration->statements)
    each (branch, (*statement)->branches)
      if (needs_sampling(*statement, branch))
        return true;
  return false;
}

static Variable *companion(const Variable *variable, const char *suffix, Storage storage, Type type,
                           const char *comment)
{
  Variable *made =
      variable_new(format("%s_%s", variable->name, suffix), storage, type, variable->axes);
  made->comment = comment;
  return made;
}

/* Whether each element is provably observed, and only once. */
static bool is_all_observed(const Variable *variable)
{
  Region *regions = NULL;
  each (each_statement, variable->declaration->statements) {
    const Statement *statement = *each_statement;
    if (statement->kind == STATEMENT_SAMPLE)
      arrput(regions, ((Region){frame_element_scope(statement), statement->target->args}));
  }
  return regions && region_covers(regions, variable->axes);
}

Scope frame_element_scope(const Statement *statement)
{
  Scope scope = statement->scope;
  each (index, statement->event)
    scope = scope_with_index(scope, *index);
  return scope;
}

bool frame_has_law(const Variable *variable, bool discrete)
{
  each (statement, variable->declaration->statements)
    each (branch, (*statement)->branches)
      if (branch->discrete == discrete)
        return true;
  return false;
}

static bool is_in_an_index(const Model *model, const Variable *variable)
{
  each (statement, model->statements)
    each (use, (*statement)->uses)
      each (index, use->indices)
        if (expr_mentions(*index, variable))
          return true;
  return false;
}

/* A gap takes the values that its distribution gives, whatever those on record were declared as. */
static Type imputed_type(const Model *model, const Variable *variable)
{
  if (frame_has_law(variable, false))
    return variable->type == TYPE_REAL || !is_in_an_index(model, variable) ? TYPE_REAL : TYPE_INT;
  each (statement, variable->declaration->statements)
    each (branch, (*statement)->branches)
      if (range_of(branch->lower).lo < 0 || range_of(branch->upper).hi > 1)
        return TYPE_INT;
  return variable->type == TYPE_BOOL ? TYPE_BOOL : TYPE_INT;
}

static bool reads_outcomes(Expr *e)
{
  each (variable, expr_variables(e))
    if ((*variable)->declaration &&
        ((*variable)->declaration->observed || (*variable)->role == ROLE_NAMED))
      return true;
  return false;
}

/* Whether it has censored rows, which stay the same when outcomes are simulated. */
static bool has_fixed_censoring(const Variable *variable)
{
  bool found = false;
  each (statement, variable->declaration->statements)
    each (branch, (*statement)->branches) {
      if (branch->censored && (branch->guard->varies || reads_outcomes(branch->guard)))
        return false;
      found |= branch->censored;
    }
  return found;
}

bool frame_chooses_statements(const Model *model, const Variable *variable)
{
  each (statement, model->statements)
    each (level, (*statement)->scope)
      if (level->condition && expr_mentions(level->condition, variable))
        return variable->role == ROLE_INPUT;
  return false;
}

bool frame_is_placed_by_outcomes(const Statement *statement)
{
  Expr **places = NULL;
  each (index, statement->kind == STATEMENT_FACTOR ? NULL : scope_indices(statement->scope))
    arrput(places, expr_sub((*index)->hi, (*index)->lo));
  each (index, statement->target ? statement->target->args : NULL)
    arrput(places, *index);
  each (place, places)
    each (read, expr_variables(*place))
      if ((*read)->declaration && (*read)->declaration->observed)
        return true;
  return false;
}

bool frame_is_likelihood(const Frame *frame, const Statement *statement)
{
  if (statement->kind != STATEMENT_SAMPLE)
    return statement->kind == STATEMENT_FACTOR;
  const Slot *slot = frame_slot(frame, statement->target->variable);
  return slot->variable->declaration->observed && !slot->imputed;
}

static Expr *read_given(Expr *e, void *context)
{
  const Expr *ref = e->op == OP_RECORDED && e->args[0]->op == OP_REF ? e->args[0] : NULL;
  const Slot *slot = ref ? frame_slot(context, ref->variable) : NULL;
  return slot && slot->given ? expr_ref(slot->given, ref->args) : e;
}

/* A condition around statements must choose the same ones once the outcomes are left out. */
static Expr *as_given(const Frame *frame, Expr *e)
{
  return expr_transform(e, read_given, (void *)frame);
}

static bool is_chosen_by_outcomes(const Frame *frame, const Statement *statement)
{
  each (level, statement->scope)
    if (level->condition && as_given(frame, level->condition) != level->condition)
      return true;
  return false;
}

static bool needs_prior_only(const Frame *frame)
{
  each (slot, frame->slots)
    if (slot->imputed)
      return true;
  each (statement, frame->model->statements)
    if (frame_is_placed_by_outcomes(*statement) ||
        (!frame_is_likelihood(frame, *statement) && is_chosen_by_outcomes(frame, *statement)))
      return true;
  return false;
}

static Slot slot_new(const Model *model, Variable *variable, int number)
{
  const Declaration *declaration = variable->declaration;
  Slot slot = {.variable = variable, .number = number, .value = variable};
  slot.imputed = is_imputed(model, variable);
  if (variable->storage == STORE_DATA) {
    const Type declared = variable->type == TYPE_SIZE ? TYPE_INT : variable->type;
    const Type type = slot.imputed ? imputed_type(model, variable) : declared;
    slot.value = companion(variable, "value", STORE_STATE, type,
                           declaration->observed ? "as recorded, imputed or simulated" : NULL);
  }
  if (variable->role == ROLE_UNKNOWN || declaration->observed)
    slot.free = companion(variable, "free", STORE_STATE, TYPE_BOOL, "1 where it is sampled");
  if (!(declaration->observed ? is_all_observed(variable) : declaration->covered))
    slot.defined = companion(variable, "defined", STORE_DATA, TYPE_INT,
                             "the line that defines each element, or 0");
  if (slot.imputed)
    variable->may_have_gaps = slot.value->may_have_gaps = slot.defined;
  if ((slot.imputed && declaration->given) || frame_chooses_statements(model, variable)) {
    slot.given = companion(variable, "given", STORE_DATA, slot.value->type,
                           "as loaded, even while the outcomes are left out");
    slot.given->may_have_gaps = true;
  }
  if (has_fixed_censoring(variable))
    slot.bounded = companion(variable, "bounded", STORE_DATA, TYPE_BOOL, "1 where it is censored");
  return slot;
}

/* Whether the integral of a Density differs from one element of its statement to another. */
static bool integral_varies(const Statement *statement, const Branch *branch)
{
  Expr *point = expr_ref(variable_new("x", STORE_LOCAL, TYPE_REAL, NULL), NULL);
  Expr **parts = EXPRS(branch->log_density, branch->guard, branch->lower, branch->upper);
  each (condition, branch->conditions)
    arrput(parts, condition->holds);
  each (part, parts)
    if (*part && arrlen(expr_replace(*part, statement->target, point)->free) > 0)
      return true;
  return false;
}

static Normaliser normaliser_new(const Statement *statement, const Branch *branch)
{
  const Expr *target = statement->target;
  const bool table = integral_varies(statement, branch);
  Variable *variable = variable_new(format("%s_log_area", target->variable->name), STORE_DATA,
                                    TYPE_REAL, table ? target->variable->axes : NULL);
  variable->comment = format("normalises the density on line %d", statement->span.line);
  return (Normaliser){statement, branch, expr_ref(variable, table ? target->args : NULL)};
}

static Variable *handle_new(const char *name, const char *c_type)
{
  Variable *handle = variable_new(name, STORE_PARAMETER, TYPE_HANDLE, NULL);
  handle->c_type = c_type;
  return handle;
}

static Procedure *loading_procedure(const Frame *frame, Section section, const char *name,
                                    const char *comment)
{
  Procedure *procedure = frame_procedure(frame, section, name, comment);
  arrput(procedure->parameters, frame->program->context);
  return procedure;
}

static void start_program(Frame *frame)
{
  Program *program = NEW(Program, .rng = handle_new("rng", "bsm_rng"),
                         .context = handle_new("context", "bsm_context"));
  frame->program = program;
  program->precompute = loading_procedure(frame, SECTION_LOADING, "precompute",
                                          "Fills the tables that depend on data alone.");
  program->precompute_complete =
      loading_procedure(frame, SECTION_LOADING, "precompute_complete",
                        "Fills the tables that serve only data with no gaps.");
  program->precompute_complete->needs_complete_data = true;
  program->allocate =
      loading_procedure(frame, SECTION_PLAIN, "allocate", "Makes the arrays of one chain.");
  program->allocate->cold = true;
}

Frame *frame_new(const Model *model)
{
  Frame *frame = NEW(Frame, .model = model);
  start_program(frame);
  frame->use_factors = variable_new("use_factors", STORE_STATE, TYPE_BOOL, NULL);
  frame->use_factors->comment = "0 leaves out `factor` statements and censoring";
  each (variable, model->variables) {
    /* Until `prepare` is given a check that rules them out. */
    (*variable)->may_have_gaps = (*variable)->role == ROLE_INPUT && (*variable)->type != TYPE_SIZE;
    if ((*variable)->role != ROLE_INPUT || (*variable)->declaration->observed) {
      const Slot slot = slot_new(model, *variable, (int)arrlen(frame->slots));
      arrput(frame->slots, slot);
    }
  }
  frame_find_replayed(frame);
  if (needs_prior_only(frame)) {
    frame->prior_only = variable_new("prior_only", STORE_DATA, TYPE_BOOL, NULL);
    frame->prior_only->comment = "1 if all outcomes will be left out, once they are checked";
  }
  each (statement, model->statements)
    each (branch, (*statement)->branches)
      if (branch->needs_constant)
        arrput(frame->normalisers, normaliser_new(*statement, branch));
  return frame;
}

const Slot *frame_slot(const Frame *frame, const Variable *variable)
{
  each (slot, frame->slots)
    if (slot->variable == variable || slot->value == variable)
      return slot;
  return NULL;
}

Procedure *frame_procedure(const Frame *frame, Section section, const char *name,
                           const char *comment)
{
  Procedure *procedure = NEW(Procedure, .name = name, .comment = comment, .section = section);
  arrput(frame->program->procedures, procedure);
  return procedure;
}

static Expr *given_if_left_out(Expr *e, void *context)
{
  const Frame *frame = context;
  const Slot *slot = e->op == OP_GIVEN ? frame_slot(frame, e->args[0]->variable) : NULL;
  if (!slot || !slot->given)
    return e;
  return expr_select(expr_ref(frame->prior_only, NULL), expr_ref(slot->given, e->args[0]->args),
                     e->args[0]);
}

Expr *frame_imputing(const Frame *frame, Expr *e)
{
  each (slot, frame->slots) {
    if (slot->given && frame->prior_only && expr_mentions(e, slot->variable))
      e = as_given(frame, e);
    if (!(slot->imputed || slot->replayed) || !expr_mentions(e, slot->variable))
      continue;
    if (slot->given)
      e = expr_transform(e, given_if_left_out, (void *)frame);
    e = expr_redirect(e, slot->variable, slot->value);
  }
  return e;
}

/* Imputed data are unknown only at their gaps. */
static Expr *unknown_at_gaps(Expr *e, void *context)
{
  const Frame *frame = context;
  const Slot *slot = e->op == OP_REF ? frame_slot(frame, e->variable) : NULL;
  if (!slot || !slot->imputed || e->variable != slot->value)
    return e;
  Expr *recorded = expr_ref(slot->variable, e->args);
  Expr *gap = expr_or(expr_ref(frame->prior_only, NULL), expr_call1(FN_IS_NAN, recorded));
  return expr_select(gap, e, recorded);
}

Expr *frame_only_at_gaps(const Frame *frame, Expr *imputing)
{
  return expr_transform(imputing, unknown_at_gaps, (void *)frame);
}

Expr *frame_at_gaps(const Frame *frame, Expr *e)
{
  Expr *imputing = frame_imputing(frame, e);
  return imputing == e ? e : frame_only_at_gaps(frame, imputing);
}

Expr *frame_log_density(const Frame *frame, const Statement *statement, const Branch *branch)
{
  each (normaliser, frame->normalisers)
    if (normaliser->statement == statement &&
        normaliser->branch->log_density == branch->log_density &&
        normaliser->branch->guard == branch->guard)
      return expr_sub(branch->log_density, normaliser->value);
  return branch->log_density;
}

typedef struct {
  const Expr *target;
  const Index *row;
  bool found;
} Rows;

static bool find_other_row(Expr *e, void *context)
{
  Rows *rows = context;
  if (!expr_has_index(e, rows->row) || e->op == OP_RECORDED)
    return false;
  rows->found |= e->op == OP_REF && e->variable == rows->target->variable;
  return true;
}

/* As in y[before[i]]: no recurrence, since its density needs no order, but its draws do. */
static bool draws_from_other_rows(const Statement *statement, const Index *row)
{
  Rows rows = {statement->target, row, false};
  each (branch, statement->branches) {
    expr_walk(branch->guard, find_other_row, &rows);
    if (branch->draw)
      expr_walk(branch->draw, find_other_row, &rows);
  }
  return rows.found;
}

static LoopOrder order_of(const Group *group, const Index *index)
{
  if (!group->recurrence)
    return draws_from_other_rows(group->statements[0], index) ? LOOP_ASCENDING : LOOP_ANY_ORDER;
  each (descending, group->descending)
    if (*descending == index)
      return LOOP_DESCENDING;
  return LOOP_ASCENDING;
}

/* `body` inside levels `from` to `to` - 1 of the scope. */
static Step *nested(const Frame *frame, const Group *group, Scope scope, int from, int to,
                    Step *body)
{
  for (int k = to - 1; k >= from && body; k--) {
    Step *outer = NULL;
    if (scope[k].index)
      steps_loop(&outer, scope[k].index, order_of(group, scope[k].index), body);
    else
      steps_if(&outer, as_given(frame, scope[k].condition), body, NULL);
    body = outer;
  }
  return body;
}

void frame_run_group(Step **steps, const Frame *frame, const Group *group,
                     void (*write)(Step **steps, const Statement *statement, void *context),
                     void *context)
{
  Step *shared = NULL;
  each (statement, group->statements) {
    Scope scope = (*statement)->scope;
    Step *body = NULL;
    write(&body, *statement, context);
    steps_append(&shared, nested(frame, group, scope, group->shared, (int)arrlen(scope), body));
  }
  steps_append(steps, nested(frame, group, group->statements[0]->scope, 0, group->shared, shared));
}
