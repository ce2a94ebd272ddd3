/* "Did you mean": finds the candidate that a misspelt word is nearest to.
 *
 *   bsm_suggestion s = {.word = "wieght"};
 *   bsm_suggest(&s, "height");
 *   bsm_suggest(&s, "weight");
 *   if (s.best) ...
 */
#ifndef BSM_SUGGEST_H
#define BSM_SUGGEST_H

#include <stddef.h>

#include "base/context.h"
#include "base/text.h"

typedef struct {
  const char *word;
  const char *best; /* NULL while no candidate is near enough; the first wins a tie */
  size_t distance;
} bsm_suggestion;

void bsm_suggest(bsm_suggestion *suggestion, const char *candidate);

/* The same for a list. NULL if none is near enough. */
const char *bsm_nearest(const char *word, const char *const *candidates, size_t count);

/* A user's text, cut short and made safe for a terminal. */
const char *bsm_excerpt(bsm_context *context, bsm_span text);
/* "; did you mean 'x'?", or nothing if `best` is NULL. */
const char *bsm_did_you_mean(bsm_context *context, const char *best);

#endif
