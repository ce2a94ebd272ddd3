/* Which branch of a `~` statement gives its draws. */
#ifndef BSMC_BRANCH_H
#define BSMC_BRANCH_H

#include "model/model.h"

/* A censored row is drawn as if it had been seen, from this branch. */
const Branch *branch_uncensored(const Statement *statement, const Branch *branch);
bool branch_can_draw(const Statement *statement, const Branch *branch);

#endif
