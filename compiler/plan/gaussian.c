/* Finds unknowns that are jointly Gaussian given the rest, and hands their terms to the runtime. */
#include <math.h>

#include "algebra/expand.h"
#include "algebra/normal.h"
#include "algebra/reads.h"
#include "algebra/simplify.h"
#include "bsm_linear.h"
#include "plan/update.h"

static bool is_unbounded(const Expr *end)
{
  return !end || expr_is_infinite(end);
}

/* Whether each row reads one sum over all the rows, as in x[i] - mean(x). The precision is then
 * dense, and a draw is cubic in the rows where a gradient is linear. */
static bool ties_all_rows(const Term *term, const Affine *form)
{
  each (slope, form->slopes)
    each (sum, slope->scope)
      each (plate, term->scope)
        if (sum->index && plate->index && sum->index->lo == plate->index->lo &&
            sum->index->hi == plate->index->hi && sum->index->hi->op != OP_NUMBER &&
            expr_has_index(slope->part, sum->index) && !expr_has_index(slope->part, plate->index) &&
            arrlen(slope->scope) == 1 && !expr_has_index(slope->coefficient, sum->index) &&
            !expr_has_index(slope->mask, sum->index))
          return true;
  return false;
}

/* Whether the factors that mention `newcomers` are at most quadratic in the block. */
static bool is_quadratic(const Joint *joint, Variable **newcomers, Variable **block, bool sparsely)
{
  const Subject subject = {.variables = block};
  each (factor, joint_factors_of(joint, newcomers)) {
    Term *terms = factor->constraint ? NULL : expand(factor->value, subject, factor->scope);
    if (!terms)
      return false;
    each (term, terms) {
      Affine forms[2];
      if (affine_of(term->part, subject, term->scope).offset)
        continue;
      if (!quadratic_of(term->part, subject, term->scope, forms) ||
          (sparsely && (ties_all_rows(term, &forms[0]) || ties_all_rows(term, &forms[1]))))
        return false;
    }
  }
  return true;
}

bool gaussian_admits(const Joint *joint, const Variable *variable)
{
  if (variable->type != TYPE_REAL || !is_unbounded(variable->lower) ||
      !is_unbounded(variable->upper) || variables_have(joint->hidden, variable))
    return false;
  each (statement, joint_priors(joint, variable))
    if ((*statement)->form > FORM_VECTOR)
      return false;
  return true;
}

bool gaussian_is_block(const Joint *joint, Variable **variables)
{
  return is_quadratic(joint, variables, variables, false);
}

static bool may_join(const Joint *joint, Variable *variable, Variable **block)
{
  return gaussian_admits(joint, variable) && !variables_have(joint->crowded, variable) &&
         is_quadratic(joint, variables_just(variable), block, true);
}

Variable **gaussian_block(const Joint *joint, Variable *variable, Variable **candidates)
{
  Variable **block = variables_just(variable), **refused = NULL;
  if (!may_join(joint, variable, block))
    return NULL;
  for (int member = 0; member < arrlen(block); member++)
    each (factor, joint_factors_of(joint, variables_just(block[member])))
      each (other, expr_variables(factor->value)) {
        if (!variables_have(candidates, *other) || variables_have(block, *other) ||
            variables_have(refused, *other))
          continue;
        arrput(block, *other);
        if (!may_join(joint, *other, block))
          arrput(refused, arrpop(block));
      }
  return block;
}

typedef struct {
  Subject subject;
  Expr **starts; /* of each variable among the block's elements, and then their number */
  Expr *handle;
} Block;

static Expr *extent_of(const Axis *axis)
{
  return index_count(index_new("k", axis->lo, axis->hi));
}

static Expr *element_number(const Block *block, const Expr *ref)
{
  int member = 0;
  while (block->subject.variables[member] != ref->variable)
    member++;
  Expr *place = expr_number(0);
  for (int k = 0; k < expr_arity(ref); k++) {
    const Axis *axis = &ref->variable->axes[k];
    place = expr_add(expr_mul(place, extent_of(axis)), expr_sub(ref->args[k], axis->lo));
  }
  return simplify(expr_add(block->starts[member], place));
}

static void write_slopes(Step **steps, const Block *block, const char *symbol, const Affine *form,
                         Expr *scale)
{
  each (slope, form->slopes) {
    Step *call = NULL;
    steps_call(&call, NULL, symbol,
               EXPRS(block->handle, element_number(block, slope->part),
                     normal_mul(scale, slope->coefficient)));
    steps_within(steps, slope->scope, LOOP_ASCENDING, call);
  }
}

static void write_term(Step **steps, const Block *block, const Term *term)
{
  Step *body = NULL;
  Expr *coefficient = term_coefficient(term), *one = expr_number(1);
  Affine forms[2] = {affine_of(term->part, block->subject, term->scope)};
  if (forms[0].offset) {
    write_slopes(&body, block, "bsm_gaussian_linear", &forms[0], coefficient);
  } else {
    quadratic_of(term->part, block->subject, term->scope, forms);
    if (normal_exponent(term->part) != 2) {
      write_slopes(&body, block, "bsm_gaussian_coefficient", &forms[0], one);
      steps_call(&body, NULL, "bsm_gaussian_end_first", EXPRS(block->handle, forms[0].offset));
    }
    write_slopes(&body, block, "bsm_gaussian_coefficient", &forms[1], one);
    steps_call(&body, NULL, "bsm_gaussian_end_square",
               EXPRS(block->handle, forms[1].offset, normal_scaled(-2, coefficient)));
  }
  steps_within(steps, term->scope, LOOP_ASCENDING, body);
}

typedef struct {
  Term term;
  const Statement *statement;
  Expr *group; /* its number, if the block is steady */
} Piece;

/* All else in the joint density goes to `rest`. */
static Piece *pieces_of(const Joint *joint, Subject subject, Factor **rest)
{
  Piece *pieces = NULL;
  each (factor, joint->factors) {
    if (!subject_involves(subject, factor->value)) {
      arrput(*rest, *factor);
      continue;
    }
    each (term, expand(factor->value, subject, factor->scope))
      if (subject_involves(subject, term->part))
        arrput(pieces, ((Piece){*term, factor->statement, NULL}));
      else
        arrput(*rest, ((Factor){term->scope, normal_mul(term_coefficient(term), term->part),
                                .statement = factor->statement}));
  }
  return pieces;
}

static void write_pieces(Step **steps, const Block *block, const Piece *pieces)
{
  steps_call(steps, NULL, "bsm_gaussian_begin", EXPRS(block->handle));
  const Statement *quoted = NULL;
  each (piece, pieces) {
    if (piece->statement != quoted)
      steps_comment(steps, (quoted = piece->statement)->text);
    if (piece->group)
      steps_call(steps, NULL, "bsm_gaussian_group", EXPRS(block->handle, piece->group));
    write_term(steps, block, &piece->term);
  }
}

/* The product of those factors that read unknowns, or of the others. */
static Expr *factors_that_vary(Expr *e, bool varying)
{
  Expr **chosen = EXPRS(expr_number(1));
  each (factor, normal_factors(e))
    if ((*factor)->varies == varying)
      arrput(chosen, *factor);
  return normal_product(chosen);
}

static bool form_varies(const Affine *form)
{
  bool varies = form->offset->varies;
  each (slope, form->slopes) {
    varies |= scope_varies(slope->scope) || term_coefficient(slope)->varies;
    each (index, slope->part->args)
      varies |= (*index)->varies;
  }
  return varies;
}

/* Whether the other unknowns reach each term only through one multiplier of all its rows. */
static bool are_steady(const Piece *pieces, Subject subject)
{
  if (arrlen(pieces) > BSM_GAUSSIAN_GROUPS)
    return false;
  each (piece, pieces) {
    const Term *term = &piece->term;
    Affine forms[2];
    if (scope_varies(term->scope) || term->mask->varies ||
        factors_that_vary(term->coefficient, true)->free ||
        affine_of(term->part, subject, term->scope).offset ||
        !quadratic_of(term->part, subject, term->scope, forms) || form_varies(&forms[0]) ||
        form_varies(&forms[1]))
      return false;
  }
  return pieces;
}

/* Puts each piece in a group, and returns the steps that give their multipliers. */
static Step *group_pieces(const Block *block, Piece *pieces)
{
  Step *steps = NULL;
  Expr **multipliers = NULL;
  each (piece, pieces) {
    Expr *multiplier = factors_that_vary(piece->term.coefficient, true);
    int group = 0;
    while (group < arrlen(multipliers) && multipliers[group] != multiplier)
      group++;
    piece->group = expr_number(group);
    piece->term.coefficient = factors_that_vary(piece->term.coefficient, false);
    if (group < arrlen(multipliers))
      continue;
    arrput(multipliers, multiplier);
    steps_call(&steps, NULL, "bsm_gaussian_multiplier",
               EXPRS(block->handle, piece->group, reads_checked(multiplier)));
  }
  return steps;
}

static void write_once(Step **steps, const Block *block, const Piece *pieces)
{
  Expr *empty = expr_ref(variable_new("empty", STORE_LOCAL, TYPE_REAL, NULL), NULL);
  Step *once = NULL;
  write_pieces(&once, block, pieces);
  steps_call(steps, empty, "bsm_gaussian_is_empty", EXPRS(block->handle));
  steps_if(steps, empty, once, NULL);
}

static void copy_values(Step **steps, const Joint *joint, const Block *block, Variable *values,
                        bool out)
{
  each (variable, block->subject.variables) {
    const Elements elements = elements_of(joint, *variable);
    Expr *value = expr_ref(values, EXPRS(element_number(block, elements.ref)));
    Step *body = NULL;
    steps_set(&body, out ? elements.ref : value, out ? value : elements.ref);
    steps_within(steps, elements.scope, LOOP_ANY_ORDER, body);
  }
}

Variable *gaussian_draw(Step **steps, const Joint *joint, Variable **variables, Step **remainder)
{
  Block block = {{.variables = variables}, EXPRS(expr_number(0)), NULL};
  each (variable, variables) {
    Expr *count = expr_number(1);
    each (axis, (*variable)->axes)
      count = expr_mul(count, extent_of(axis));
    Expr *end = simplify(expr_add(arrlast(block.starts), count));
    arrput(block.starts, end);
  }
  Program *program = joint->frame->program;
  Variable *handle =
      variable_new(format("%s_block", variables[0]->name), STORE_STATE, TYPE_HANDLE, NULL);
  handle->c_type = "bsm_gaussian";
  block.handle = expr_ref(handle, NULL);
  Expr *size = arrlast(block.starts);
  steps_call(&program->allocate->steps, block.handle, "bsm_gaussian_new",
             EXPRS(expr_ref(program->context, NULL), size));
  Variable *values = variable_new(format("%s_values", handle->name), STORE_STATE, TYPE_REAL, NULL);
  values->comment = format("%s, end to end", variables_names(variables));
  arrput(values->axes, ((Axis){expr_number(0), simplify(expr_plus(size, -1)), NULL}));

  Factor *rest = NULL;
  Piece *pieces = pieces_of(joint, block.subject, &rest);
  if (are_steady(pieces, block.subject)) {
    *remainder = group_pieces(&block, pieces);
    steps_append(steps, *remainder);
    steps_return(remainder, factors_density(rest));
    write_once(steps, &block, pieces);
  } else {
    write_pieces(steps, &block, pieces);
  }
  copy_values(steps, joint, &block, values, false);
  steps_call(steps, NULL, "bsm_gaussian_draw",
             EXPRS(block.handle, expr_ref(program->rng, NULL),
                   expr_make(OP_ADDRESS, EXPRS(expr_ref(values, EXPRS(expr_number(0)))))));
  copy_values(steps, joint, &block, values, true);
  return handle;
}
