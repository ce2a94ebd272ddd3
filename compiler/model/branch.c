/* Which branch of a `~` statement gives its draws. */
#include "model/branch.h"

bool branch_can_draw(const Statement *statement, const Branch *branch)
{
  return branch->draw &&
         (!branch->truncated || (!statement->event && branch->log_cdf && branch->log_ccdf));
}

const Branch *branch_uncensored(const Statement *statement, const Branch *branch)
{
  const Branch *found = branch;
  each (other, branch->censored ? statement->branches : NULL)
    if (!other->censored && (found == branch || other->log_cdf == branch->log_cdf))
      found = other;
  return found;
}
