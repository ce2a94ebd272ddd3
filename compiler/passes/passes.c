/* The order of the passes. */
#include "passes/passes.h"

#include "passes/gradient.h"
#include "passes/hoist.h"
#include "passes/tidy.h"
#include "passes/work.h"

static void tidy(Procedure *procedure)
{
  procedure->steps = tidy_first_additions(tidy_fuse(tidy_unused(procedure->steps)));
}

static void run(Hoisting *hoisting, Procedure *procedure)
{
  hoist_procedure(hoisting, procedure);
  if (procedure->gradient)
    gradient_add(procedure, hoisting_tables(hoisting));
  tidy(procedure);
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
  tidy(program->precompute);
  tidy(program->precompute_complete);
}
