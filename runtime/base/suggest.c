/* Edit distance, in which a swap of neighbours is one edit and a change of case is half of one. */
#include "base/suggest.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST = 64, CASE = 1, EDIT = 2, EXCERPT = 60 };

static size_t least(size_t a, size_t b)
{
  return a < b ? a : b;
}

static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
  size_t rows[3][LONGEST + 1] = {{0}};
  for (size_t j = 0; j <= b_length; j++)
    rows[0][j] = j * EDIT;
  for (size_t i = 1; i <= a_length; i++) {
    size_t *row = rows[i % 3];
    const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    row[0] = i * EDIT;
    for (size_t j = 1; j <= b_length; j++) {
      size_t change = bsm_lower(a[i - 1]) == bsm_lower(b[j - 1]) ? CASE : EDIT;
      if (a[i - 1] == b[j - 1])
        change = 0;
      row[j] = least(above[j - 1] + change, least(above[j], row[j - 1]) + EDIT);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = least(row[j], two_above[j - 2] + EDIT);
    }
  }
  return rows[a_length % 3][b_length];
}

void bsm_suggest(bsm_suggestion *suggestion, const char *candidate)
{
  const size_t length = strlen(suggestion->word), other = strlen(candidate);
  if (length > LONGEST || other > LONGEST || other == 0)
    return;
  const size_t found = bsm_same_but_case(suggestion->word, length, candidate)
                           ? CASE
                           : distance(suggestion->word, length, candidate, other);
  /* About one edit in three letters; any one-letter name is an edit from any other. */
  const size_t longer = length > other ? length : other;
  const size_t allowed = CASE + EDIT * least((longer + 1) / 3, 3);
  if (found <= allowed && (!suggestion->best || found < suggestion->distance)) {
    suggestion->best = candidate;
    suggestion->distance = found;
  }
}

const char *bsm_nearest(const char *word, const char *const *candidates, size_t count)
{
  bsm_suggestion suggestion = {.word = word};
  for (size_t i = 0; i < count; i++)
    bsm_suggest(&suggestion, candidates[i]);
  return suggestion.best;
}

const char *bsm_excerpt(bsm_context *context, bsm_span text)
{
  char *excerpt = BSM_NEW(context, char, EXCERPT + 16), *out = excerpt;
  while (text.start < text.end && out - excerpt < EXCERPT) {
    const unsigned char c = (unsigned char)*text.start;
    const size_t length = c < ' ' || c == 0x7F ? 0 : bsm_utf8_length(text.start, text.end);
    if (length > 0)
      out = mempcpy(out, text.start, length);
    else
      out += snprintf(out, 5, "\\x%02X", c);
    text.start += length > 0 ? length : 1;
  }
  if (text.start < text.end)
    memcpy(out, "...", 4);
  return excerpt;
}

const char *bsm_did_you_mean(bsm_context *context, const char *best)
{
  return best ? bsm_format(context, "; did you mean '%s'?", bsm_excerpt(context, bsm_span_of(best)))
              : "";
}
