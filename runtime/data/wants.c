/* Which entries of a file are worth reading. */
#include "data/sheet.h"

bsm_int bsm_spread_place(bsm_span header, const char *name)
{
  const size_t length = strlen(name);
  if (bsm_span_length(header) < length + 2 || !bsm_same_but_case(header.start, length, name))
    return 0;
  const char *p = header.start + length;
  const bool bracketed = *p == '[' && header.end[-1] == ']';
  if ((!bracketed && *p != '.') || header.end - p > 10)
    return 0;
  bsm_int place = 0;
  for (p++; p < header.end - bracketed; p++) {
    if (!bsm_is_digit(*p))
      return 0;
    place = place * 10 + (*p - '0');
  }
  return place;
}

bool bsm_is_respelling(bsm_span original, const char *name)
{
  for (const char *p = original.start; p < original.end; p++, name++)
    if (!*name || *name != (*p == '.' ? '_' : *p))
      return false;
  return !name[strspn(name, "_")];
}

static bool answers(const bsm_want *want, bsm_span name, bool is_column)
{
  if (bsm_is_respelling(name, want->name))
    return true;
  if (!is_column || want->exact)
    return bsm_span_is(name, want->name);
  return bsm_same_but_case(name.start, bsm_span_length(name), want->name) ||
         (want->spread && bsm_spread_place(name, want->name) > 0);
}

bsm_reading bsm_wanted(const bsm_wants *wants, bsm_span name, bool is_column)
{
  bsm_reading reading = BSM_UNREAD; /* each way of reading can serve those before it */
  for (size_t i = 0; i < wants->count; i++)
    if (wants->items[i].reading > reading && answers(&wants->items[i], name, is_column))
      reading = wants->items[i].reading;
  return reading;
}

bool bsm_wanted_in_part(const bsm_wants *wants, bsm_span name, bool is_column)
{
  bool wanted = false;
  for (size_t i = 0; i < wants->count; i++) {
    if (!answers(&wants->items[i], name, is_column))
      continue;
    if (!wants->items[i].shared)
      return false;
    wanted = true;
  }
  return wanted;
}
