/* Collecting messages, and rendering them with an excerpt and a caret. */
#include "syntax/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

enum { MESSAGE_LIMIT = 20, TEXT_LIMIT = 600, EXCERPT_MARGIN = 90 };

static bool leads(const Message *message)
{
  return message->severity == DIAG_ERROR || message->severity == DIAG_WARNING;
}

static bool is_continuation(char byte)
{
  return ((unsigned char)byte & 0xC0) == 0x80;
}

static bool worth_keeping(const Diagnostics *diag, const Message *message)
{
  int alike = 0;
  each (old, diag->messages) {
    if (old->span.source == message->span.source && old->span.start == message->span.start &&
        !strcmp(old->text, message->text))
      return false;
    alike += old->severity == message->severity;
  }
  return alike < MESSAGE_LIMIT;
}

static void add(Diagnostics *diag, Severity severity, Span span, const char *pattern,
                va_list arguments)
{
  char text[TEXT_LIMIT + 2];
  int length = vsnprintf(text, sizeof text, pattern, arguments);
  const bool cut = length > TEXT_LIMIT;
  if (cut)
    for (length = TEXT_LIMIT; is_continuation(text[length]);)
      length--;
  const Message message = {severity, span, format("%.*s%s", length, text, cut ? "..." : "")};
  diag->errors += severity == DIAG_ERROR;
  if (leads(&message))
    diag->dropping = !worth_keeping(diag, &message);
  if (!diag->dropping)
    arrput(diag->messages, message);
}

#define ADD(severity, span)                                                                        \
  va_list arguments;                                                                               \
  va_start(arguments, pattern);                                                                    \
  add(diag, severity, span, pattern, arguments);                                                   \
  va_end(arguments)

void diag_error(Diagnostics *diag, Span span, const char *pattern, ...)
{
  ADD(DIAG_ERROR, span);
}

void diag_warning(Diagnostics *diag, Span span, const char *pattern, ...)
{
  ADD(DIAG_WARNING, span);
}

void diag_note(Diagnostics *diag, Span span, const char *pattern, ...)
{
  ADD(DIAG_NOTE, span);
}

void diag_hint(Diagnostics *diag, const char *pattern, ...)
{
  ADD(DIAG_HINT, (Span){0});
}

/* Copies text that cannot move a terminal's cursor, and returns how many columns it takes. */
static int add_printable(Text *out, const char *text, int length)
{
  int width = 0;
  for (int at = 0; at < length;) {
    utf8proc_int32_t code;
    const int size = (int)utf8proc_iterate((const utf8proc_uint8_t *)text + at, length - at, &code);
    if (size < 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_CC) {
      text_add(out, size < 0 ? "?" : " ");
      width++;
    } else {
      text_add(out, "%.*s", size, text + at);
      width += utf8proc_charwidth(code);
    }
    at += size < 0 ? 1 : size;
  }
  return width;
}

static void add_excerpt(Text *out, Span span)
{
  const char *text = span.source->text;
  int first = span.start, last = span.start;
  while (first > 0 && text[first - 1] != '\n' &&
         (span.start - first < EXCERPT_MARGIN || is_continuation(text[first])))
    first--;
  while (text[last] && text[last] != '\n' &&
         (last - span.start < EXCERPT_MARGIN || is_continuation(text[last])))
    last++;
  const int end = span.end < last ? span.end : last;

  text_add(out, "%5d | ", span.line);
  const int indent = add_printable(out, text + first, span.start - first);
  const int width = add_printable(out, text + span.start, end - span.start);
  add_printable(out, text + end, last - end);
  text_add(out, "\n      | %*s^", indent, "");
  for (int i = 1; i < width; i++)
    text_add(out, "~");
  text_add(out, "\n");
}

static void add_message(Text *out, const Message *message)
{
  static const char *const words[] = {"error", "warning", "note", "      = hint"};
  const Span span = message->span;
  if (span.source && span.line)
    text_add(out, "%s:%d:%d: ", span.source->path, span.line, span.column);
  else if (span.source)
    text_add(out, "%s: ", span.source->path);
  text_add(out, "%s: ", words[message->severity]);
  add_printable(out, message->text, (int)strlen(message->text));
  text_add(out, "\n");
  if (span.source && span.line)
    add_excerpt(out, span);
}

const char *diag_render(const Diagnostics *diag)
{
  const Message **sorted = NULL;
  int errors = 0;
  each (message, diag->messages) {
    if (!leads(message))
      continue;
    errors += message->severity == DIAG_ERROR;
    arrput(sorted, message);
    for (ptrdiff_t i = arrlen(sorted) - 1;
         i > 0 && sorted[i - 1]->span.source == message->span.source &&
         sorted[i - 1]->span.start > message->span.start;
         i--) {
      sorted[i] = sorted[i - 1];
      sorted[i - 1] = message;
    }
  }
  Text out = {0};
  const Message *end = diag->messages ? diag->messages + arrlen(diag->messages) : NULL;
  each (lead, sorted)
    for (const Message *message = *lead; message == *lead || (message < end && !leads(message));)
      add_message(&out, message++);
  if (errors == MESSAGE_LIMIT && diag->errors > errors)
    text_add(&out, "Only %d errors are shown.\n", MESSAGE_LIMIT);
  return text_string(&out);
}
