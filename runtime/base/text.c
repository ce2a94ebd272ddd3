/* Case, white space and UTF-8. */
#include "base/text.h"

bool bsm_same_but_case(const char *text, size_t length, const char *other)
{
  for (size_t i = 0; i < length; i++)
    if (!other[i] || bsm_lower(text[i]) != bsm_lower(other[i]))
      return false;
  return !other[length];
}

static bool is_no_break_space(const char *text)
{
  return text[0] == '\xC2' && text[1] == '\xA0';
}

bsm_span bsm_trim(bsm_span span)
{
  while (span.start < span.end) {
    if (bsm_is_space(span.start[0]))
      span.start++;
    else if (bsm_is_space(span.end[-1]))
      span.end--;
    else if (bsm_span_length(span) >= 2 && is_no_break_space(span.start))
      span.start += 2;
    else if (bsm_span_length(span) >= 2 && is_no_break_space(span.end - 2))
      span.end -= 2;
    else
      break;
  }
  return span;
}

size_t bsm_utf8_length(const char *text, const char *end)
{
  static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const unsigned first = (unsigned char)*text;
  if (first < 0x80)
    return 1;
  const size_t length = 2U + (first >= 0xE0) + (first >= 0xF0);
  if (first < 0xC0 || first > 0xF4 || (size_t)(end - text) < length)
    return 0;
  unsigned code = first & (0x7FU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xC0) != 0x80)
      return 0;
    code = code << 6 | (text[i] & 0x3FU);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < smallest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

bool bsm_is_utf8(bsm_span span)
{
  while (span.start < span.end) {
    const size_t length = bsm_utf8_length(span.start, span.end);
    if (length == 0)
      return false;
    span.start += length;
  }
  return true;
}

size_t bsm_count_byte(bsm_span span, char byte)
{
  enum { BLOCK = 192 }; /* whole vectors, and few enough to count in a byte */
  size_t count = 0;
  for (; bsm_span_length(span) >= BLOCK; span.start += BLOCK) {
    unsigned char in_block = 0;
    for (int i = 0; i < BLOCK; i++)
      in_block += span.start[i] == byte;
    count += in_block;
  }
  for (; span.start < span.end; span.start++)
    count += *span.start == byte;
  return count;
}

bool bsm_has_suffix(const char *path, const char *suffix)
{
  const char *dot = strrchr(path, '.');
  return dot && bsm_same_but_case(dot, strlen(dot), suffix);
}
