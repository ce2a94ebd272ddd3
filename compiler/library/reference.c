/* Writes the reference to the library from its own text and comments. */
#include <string.h>

#include "library/library.h"
#include "syntax/load.h"

/* The comment that ends on the line above a node. */
static const char *comment_of(const Node *node)
{
  const char *text = node->span.source->text, *end = text + node->span.start;
  while (end[-1] != '\n')
    end--;
  const char *start = --end;
  while (start[-1] != '\n')
    start--;
  return format("%.*s", (int)(end - start) - 2, start + 2);
}

static const char *signature(const Node *routine)
{
  Text text = {0};
  each (parameter, routine->parts[0]->parts)
    text_add(&text, "%s%s", text.bytes ? ", " : "", span_text((*parameter)->span));
  return format("%s(%s)", routine->name, text_string(&text));
}

static const char *forms_of(const Node *distribution)
{
  Text text = {0};
  each (line, distribution->parts[1]->parts)
    if ((*line)->kind == NODE_FORM)
      text_add(&text, "%s`%s =` for `%s`", text.bytes ? ", " : "", (*line)->name,
               (*line)->parts[0]->name);
  return text_string(&text);
}

static const char *values_of(const Node *distribution)
{
  each (line, distribution->parts[1]->parts)
    if ((*line)->kind == NODE_VALUE)
      return span_text((*line)->span) + strlen("value ");
  return "";
}

static void add_block(Text *out, const Node *distribution)
{
  const char *start = distribution->span.source->text + distribution->span.start;
  text_add(out, "\n### %s\n\n```\ndistribution %.*s\n}\n```\n", distribution->name,
           (int)(strstr(start, "\n}") - start), start);
}

const char *library_reference(void)
{
  const Node *library = library_parse();
  Text out = {0};
  text_add(&out,
           "# Distributions and library functions\n\n"
           "This page is generated from `compiler/library/*.bsm`; "
           "[the language reference](language.md#adding-a-distribution) says how.\n"
           "`p[K]` is a vector of any length `K`, and `p[:]` one that keeps its own index "
           "range.\n\n## Distributions\n\n"
           "| Distribution | Value | Other forms | What it is |\n| --- | --- | --- | --- |\n");
  each (node, library->parts)
    if ((*node)->kind == NODE_DISTRIBUTION)
      text_add(&out, "| `%s` | `%s` | %s | %s |\n", signature(*node), values_of(*node),
               forms_of(*node), comment_of(*node));
  text_add(&out, "\n## Functions\n\n| Function | What it gives |\n| --- | --- |\n");
  each (node, library->parts)
    if ((*node)->kind == NODE_FUNCTION)
      text_add(&out, "| `%s` | %s |\n", signature(*node), comment_of(*node));
  text_add(&out, "\n## Definitions\n");
  each (node, library->parts)
    if ((*node)->kind == NODE_DISTRIBUTION)
      add_block(&out, *node);
  return text_string(&out);
}
