/* Making variables. */
#include <math.h>

#include "algebra/graph.h"

Variable *variable_new(const char *name, Storage storage, Type type, Axis *axes)
{
  return NEW(Variable, .id = graph_current()->variable_count++, .name = name, .storage = storage,
             .type = type, .axes = axes);
}

int variable_rank(const Variable *variable)
{
  return (int)arrlen(variable->axes);
}

/* It distrusts only those with no bound at all. */
void variable_assume_finite(Variable *variable)
{
  variable->lower = expr_number(-INFINITY);
}
