/* The order of the passes. */
#include "passes/passes.h"

#include <limits.h>

#include "passes/gradient.h"
#include "passes/hoist.h"
#include "passes/share.h"
#include "passes/tidy.h"
#include "passes/work.h"

static void tidy(Procedure *procedure, int first_private)
{
  Step *steps = tidy_fuse(tidy_unused(procedure->steps, first_private));
  if (!procedure->cold)
    steps = tidy_unused(tidy_promote(steps), first_private);
  procedure->steps = tidy_constants(tidy_first_additions(steps), first_private);
}

static void run(Hoisting *hoisting, Procedure *procedure)
{
  /* What is made from here on is the procedure's own, and so is all that a batch sets. */
  const int first_private =
      procedure->batch ? 0 : variable_new("", STORE_LOCAL, TYPE_REAL, NULL)->id;
  hoist_procedure(hoisting, procedure);
  const bool has_gradient = procedure->gradient != NULL;
  if (has_gradient)
    gradient_add(procedure, hoisting_tables(hoisting));
  tidy(procedure, first_private);
  if (!procedure->cold && (has_gradient || procedure->batch)) {
    procedure->steps = share_exponentials(procedure->steps, has_gradient);
    share_roots(procedure->steps);
  }
  hoist_transposes(hoisting, procedure);
}

void passes_run(Program *program)
{
  Hoisting *hoisting = hoisting_new(program);
  /* Tables that every run needs are made first, so that the other procedures can share them. */
  for (int complete = 0; complete <= 1; complete++)
    each (procedure, program->procedures)
      if ((*procedure)->needs_complete_data == complete)
        run(hoisting, *procedure);
  hoisting_finish(hoisting);
  each (procedure, program->procedures)
    if ((*procedure)->counter)
      steps_return(&(*procedure)->counter->steps, work_of((*procedure)->steps));
  tidy(program->precompute, INT_MAX);
  tidy(program->precompute_complete, INT_MAX);
}
