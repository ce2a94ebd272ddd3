/* Escapes comments and strings. */
#include "emit/quote.h"

#include <string.h>
#include <utf8proc.h>

#include "emit/wrap.h"

/* A line of the text stays whole if it can. Otherwise it breaks at the first space past a length.
 */
enum { LONGEST_LITERAL = 82, BREAKABLE_LITERAL = 56 };

/* The length of the character at `text`, or 0 if it is invalid or is a control. */
static int printable_length(const char *text)
{
  utf8proc_int32_t code;
  const int length = (int)utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
  if (length <= 0)
    return 0;
  const utf8proc_category_t category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_CN || category > UTF8PROC_CATEGORY_ZS ? 0 : length;
}

static bool is_dangerous_pair(const char *text)
{
  return !strncmp(text, "*/", 2) || !strncmp(text, "/*", 2) || !strncmp(text, "??", 2);
}

static const char *comment_text(const char *text)
{
  Text safe = {0};
  while (*text) {
    const int length = *text == '\n' ? 1 : printable_length(text);
    text_add(&safe, "%.*s%s", length, text, !length || is_dangerous_pair(text) ? " " : "");
    text += length ? length : 1;
  }
  return text_string(&safe);
}

/* Up to a newline, or to the last space that fits. */
static int line_length(const char *text, int room)
{
  const int whole = (int)strcspn(text, "\n");
  for (int length = room; whole > room && length > room / 2; length--)
    if (text[length] == ' ')
      return length;
  return whole;
}

void quote_comment(Text *out, int indent, const char *text)
{
  const int room = WRAP_COLUMNS - 6 - (indent < WRAP_COLUMNS / 2 ? indent : WRAP_COLUMNS / 2);
  text = comment_text(text);
  for (bool first = true; first || *text; first = false) {
    const int length = line_length(text, room);
    int shown = length;
    while (shown > 0 && text[shown - 1] == ' ')
      shown--;
    const bool continues = shown > 0 && text[shown - 1] == '\\';
    text_add(out, "%s%*s%s%s%.*s%s", first ? "" : "\n", indent, "", first ? "/*" : " *",
             shown ? " " : "", shown, text, continues ? " ." : "");
    text += length + (text[length] != 0);
  }
  text_add(out, " */\n");
}

/* Returns how many bytes it took. */
static int escape(Text *out, const char *text)
{
  const int length = printable_length(text);
  if (*text == '\n')
    text_add(out, "\\n");
  else if (*text == '"' || *text == '\\')
    text_add(out, "\\%c", *text);
  else if (length == 0 || !strncmp(text, "??", 2))
    text_add(out, "\\%03o", (unsigned char)*text);
  else
    text_add(out, "%.*s", length, text);
  return length ? length : 1;
}

const char **quote_string(const char *text)
{
  const char **literals = NULL;
  do {
    Text literal = {0};
    const size_t line = strcspn(text, "\n");
    const bool breaks = line > (text[line] ? LONGEST_LITERAL : BREAKABLE_LITERAL + 12);
    bool ended = false;
    while (*text && !ended) {
      ended =
          *text == '\n' || (breaks && *text == ' ' && arrlen(literal.bytes) > BREAKABLE_LITERAL);
      text += escape(&literal, text);
      ended |= arrlen(literal.bytes) > LONGEST_LITERAL;
    }
    arrput(literals, format("\"%s\"", text_string(&literal)));
  } while (*text);
  return literals;
}
