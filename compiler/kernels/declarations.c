/* Checks the data against their declarations. These bounds are never simplified, since everything
 * else may take them for granted. */
#include <math.h>

#include "kernels/checks.h"

static bool reads_named(Expr *e)
{
  each (variable, expr_variables(e))
    if ((*variable)->role == ROLE_NAMED)
      return true;
  return false;
}

/* Whether the bounds are those of the input's type, which the loader sees to. */
static bool has_plain_bounds(const Variable *variable, Expr *lower, Expr *upper)
{
  const Declaration *declaration = variable->declaration;
  if (declaration->label_set)
    return expr_is(lower, 1) && upper->variable == declaration->label_set;
  if (variable->type == TYPE_BOOL)
    return expr_is(lower, 0) && expr_is(upper, 1);
  return expr_is(lower, -INFINITY) && expr_is(upper, INFINITY);
}

static void check_bounds(Checks *checks, const Variable *variable, bool late)
{
  Expr *lower = variable->lower ? variable->lower : expr_number(-INFINITY);
  Expr *upper = variable->upper ? variable->upper : expr_number(INFINITY);
  if (has_plain_bounds(variable, lower, upper) ||
      late != (reads_named(lower) || reads_named(upper)))
    return;
  gaps_check_axes(checks, lower, variable->span);
  gaps_check_axes(checks, upper, variable->span);
  Expr **args = checks_place(checks, variable->span);
  arrput(args, expr_text(variable->name));
  arrput(args, lower);
  arrput(args, upper);
  Step *call = NULL;
  steps_call(&call, NULL, "bsm_check_bounds", args);
  checks_put(checks, NULL, call);
}

void declarations_check(Checks *checks, bool late)
{
  const Model *model = checks->frame->model;
  checks_section(checks, "The declarations of the data.");
  each (variable, model->variables)
    if ((*variable)->role == ROLE_INPUT && (*variable)->declaration->kind == INPUT_VALUE)
      check_bounds(checks, *variable, late);
  each (shape, model->shapes)
    if (late == reads_named(shape->holds)) {
      gaps_check_axes(checks, shape->holds, shape->span);
      checks_add(checks, *shape);
    }
}
