/* Escapes, measures and shortens text. */
#include "report/markup.h"

#include <inttypes.h>
#include <string.h>
#include <utf8proc.h>

#include "base/session.h"

enum { REPLACEMENT = 0xfffd };

/* Moves past one character, or one byte that starts none. */
static int32_t next_character(const char **text)
{
  int32_t character;
  const ptrdiff_t length =
      utf8proc_iterate((const uint8_t *)*text, (ptrdiff_t)strnlen(*text, 4), &character);
  *text += length > 0 ? length : 1;
  return length > 0 ? character : REPLACEMENT;
}

static bool is_forbidden(int32_t c)
{
  return (c < ' ' && c != '\n' && c != '\t') || (c >= 0x7f && c < 0xa0) ||
         (c >= REPLACEMENT && c <= 0xffff);
}

const char *markup_escape(const char *text)
{
  Text out = {0};
  while (*text) {
    const char *start = text;
    const int32_t c = next_character(&text);
    if (c < 0x80 && strchr("<>&\"'", c))
      text_add(&out, "&#%d;", c);
    else if (is_forbidden(c))
      text_add(&out, "\uFFFD");
    else
      text_add(&out, "%.*s", (int)(text - start), start);
  }
  return text_string(&out);
}

static double ems(int32_t c)
{
  if (c >= 0x80)
    return utf8proc_charwidth(c) == 2 ? 1 : 0.62 * utf8proc_charwidth(c);
  if (strchr(" ijltfrI.,:;'|[]()", c))
    return 0.33;
  return strchr("mwMW%", c) ? 0.88 : c >= 'A' && c <= 'Z' ? 0.7 : 0.57;
}

double markup_width(const char *text, double size)
{
  double width = 0;
  while (*text)
    width += size * ems(next_character(&text));
  return width;
}

const char *markup_shorten(const char *text, double size, double room)
{
  double left = markup_width(text, size);
  if (left <= room)
    return text;
  const double whole = left, half = (room - size) / 2;
  const char *head = text, *tail = text;
  while (*tail && left > half) {
    left -= size * ems(next_character(&tail));
    head = whole - left <= half ? tail : head;
  }
  return format("%.*s…%s", (int)(head - text), text, tail);
}

const char *markup_count(int64_t count)
{
  if (count < 1000)
    return format("%" PRId64, count);
  return format("%s,%03d", markup_count(count / 1000), (int)(count % 1000));
}
