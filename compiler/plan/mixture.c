/* Finds the labels of mixtures, whose exchange leads from one mode to another. */
#include "algebra/range.h"
#include "algebra/substitute.h"
#include "plan/choices.h"

typedef struct {
  const Joint *joint;
  Mixture *mixtures;
} Search;

static bool spans(const Variable *labels, const Axis *axis)
{
  return labels->lower && labels->upper && range_at_most(axis->lo, labels->lower) &&
         range_at_most(labels->lower, axis->lo) && range_at_most(labels->upper, axis->hi) &&
         range_at_most(axis->hi, labels->upper);
}

static void note_axis(Search *search, Variable *labels, LabelledAxis found)
{
  Mixture *mixture = NULL;
  each (known, search->mixtures)
    mixture = known->labels == labels ? known : mixture;
  if (!mixture) {
    arrput(search->mixtures, (Mixture){.labels = labels});
    mixture = &arrlast(search->mixtures);
  }
  each (axis, mixture->axes)
    if (axis->variable == found.variable && axis->axis == found.axis)
      return;
  arrput(mixture->axes, found);
}

static bool find_labelled(Expr *e, void *context)
{
  Search *search = context;
  if (e->op != OP_REF || !variables_have(search->joint->unknowns, e->variable))
    return e->varies;
  for (int k = 0; k < expr_arity(e); k++) {
    Variable *labels = e->args[k]->op == OP_REF ? e->args[k]->variable : NULL;
    if (labels && labels != e->variable && variables_have(search->joint->unknowns, labels) &&
        spans(labels, &e->variable->axes[k]))
      note_axis(search, labels, (LabelledAxis){e->variable, k});
  }
  return true;
}

Mixture *mixtures_of(const Joint *joint)
{
  Search search = {joint, NULL};
  each (factor, joint->factors)
    expr_walk(factor->value, find_labelled, &search);
  return search.mixtures;
}
