/* Breaks a line at each gap whose next piece would not fit, so outer groups break first. */
#include "emit/wrap.h"

enum { HANGING = 4, DEEPEST_ALIGNMENT = 56 };

static bool takes_column(char c)
{
  return (c & 0xc0) != 0x80 && c != *WRAP_OPEN && c != *WRAP_CLOSE;
}

/* Whether what comes before the next gap of this group, or of one around it, fits. */
static bool fits(const char *text, int room)
{
  for (int depth = 0, least = 0; *text && room >= 0; text++) {
    depth += (*text == *WRAP_OPEN) - (*text == *WRAP_CLOSE);
    least = depth < least ? depth : least;
    if (*text == *WRAP_BREAK || (*text == *WRAP_GAP && depth == least))
      break;
    room -= takes_column(*text);
  }
  return room >= 0;
}

static void add_spaces(Text *out, int count)
{
  text_add(out, "%*s", count, "");
}

void wrap_line(Text *out, int indent, const char *marked)
{
  int *margins = NULL, column = indent;
  arrput(margins, indent + HANGING);
  add_spaces(out, indent);
  for (const char *c = marked; *c; c++) {
    const int margin = arrlast(margins);
    if (*c == *WRAP_OPEN) {
      const int hanging = margin < DEEPEST_ALIGNMENT ? margin + HANGING : margin;
      arrput(margins, column <= DEEPEST_ALIGNMENT ? column : hanging);
    } else if (*c == *WRAP_CLOSE) {
      (void)arrpop(margins);
    } else if (*c == *WRAP_BREAK ||
               (*c == *WRAP_GAP && column > margin && !fits(c + 1, WRAP_COLUMNS - column - 1))) {
      text_add(out, "\n");
      add_spaces(out, column = margin);
    } else {
      arrput(out->bytes, *c == *WRAP_GAP ? ' ' : *c);
      column += takes_column(*c);
    }
  }
  text_add(out, "\n");
}
