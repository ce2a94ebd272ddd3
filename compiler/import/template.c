/* Makes translated nodes from scraps of .bsm, in which single letters stand for other nodes. */
#include <assert.h>

#include "import/importer.h"

static Node *hole_for(const char *name, Node *const *holes)
{
  return name[1] ? NULL : holes[name[0] - 'a'];
}

static Node *filled(const Node *node, Span span, Node *const *holes)
{
  if (!node)
    return NULL;
  const bool named = node->kind == NODE_NAME || node->kind == NODE_LOOP;
  Node *hole = named ? hole_for(node->name, holes) : NULL;
  if (hole && node->kind == NODE_NAME)
    return hole;
  /* A number is printed from its span. */
  Node *copy = node_leaf(node->kind, node->kind == NODE_NUMBER ? node->span : span,
                         hole ? hole->name : node->name);
  each (part, node->parts)
    node_append(copy, filled(*part, span, holes));
  return copy;
}

static Node *fill(const Node *(*parse)(const Source *, Diagnostics *), const char *text, Span span,
                  Node *const *holes)
{
  const Node *pattern = parse(NEW(Source, .path = "template", .text = text), &(Diagnostics){0});
  assert(pattern);
  return filled(pattern, span, holes);
}

Node *template_expression(const char *text, Node *const *holes)
{
  return fill(parse_expression, text, (Span){0}, holes);
}

void template_write(Node *list, Span span, const char *text, Node *const *holes)
{
  const Node *statements = fill(parse_statements, text, span, holes);
  each (statement, statements->parts)
    node_append(list, *statement);
}

Node *template_name(const char *name)
{
  return node_leaf(NODE_NAME, (Span){0}, name);
}
