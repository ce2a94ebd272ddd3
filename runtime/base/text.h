/* Small questions about text, answered the same in every locale. */
#ifndef BSM_TEXT_H
#define BSM_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
  const char *start, *end;
} bsm_span;

static inline bsm_span bsm_span_of(const char *text)
{
  return (bsm_span){text, text + strlen(text)};
}

static inline size_t bsm_span_length(bsm_span span)
{
  return (size_t)(span.end - span.start);
}

static inline bool bsm_span_is(bsm_span span, const char *text)
{
  return bsm_span_length(span) == strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

static inline bool bsm_is_digit(char c)
{
  return (unsigned char)(c - '0') < 10;
}

static inline bool bsm_is_space(char c)
{
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline char bsm_lower(char c)
{
  return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Whether `length` bytes are the C string `other`, but for the case of ASCII letters. */
bool bsm_same_but_case(const char *text, size_t length, const char *other);
/* Such as ".csv", in either case. */
bool bsm_has_suffix(const char *path, const char *suffix);

/* Without white space, no-break spaces included, at either end. */
bsm_span bsm_trim(bsm_span span);

/* The length of the UTF-8 character at `text`, or 0 if the bytes there are not one. */
size_t bsm_utf8_length(const char *text, const char *end);
bool bsm_is_utf8(bsm_span span);

size_t bsm_count_byte(bsm_span span, char byte);

#endif
