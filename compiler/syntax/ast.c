/* Building and inspecting the syntax tree. */
#include "syntax/ast.h"

#include <string.h>

Node *node_leaf(NodeKind kind, Span span, const char *name)
{
  return NEW(Node, .kind = kind, .span = span, .name = name);
}

Node *node_append(Node *node, Node *part)
{
  arrput(node->parts, part);
  if (part && part->depth >= node->depth)
    node->depth = part->depth + 1;
  return node;
}

Node *node_new(NodeKind kind, Span span, const char *name, Node *const *parts, size_t count)
{
  Node *node = node_leaf(kind, span, name);
  for (size_t i = 0; i < count; i++)
    node_append(node, parts[i]);
  return node;
}

Node *node_from_list(Node *list, NodeKind kind, Span span, const char *name)
{
  list->kind = kind;
  list->span = span;
  list->name = name;
  return list;
}

Node *node_choice(Span span, Node *condition, Node *then, Node *otherwise)
{
  if (otherwise->kind != NODE_TRUNCATED || otherwise->parenthesised || then->kind == NODE_TRUNCATED)
    return NODE(NODE_IF, span, NULL, condition, then, otherwise);
  Node *choice = NODE(NODE_IF, span, NULL, condition, then, otherwise->parts[0]);
  return NODE(NODE_TRUNCATED, span, NULL, choice, otherwise->parts[1]);
}

bool node_is_comparison(const Node *node)
{
  return node->kind >= NODE_LESS && node->kind <= NODE_NOT_EQUAL;
}

bool node_is_chain(const Node *node)
{
  return node_is_comparison(node) && node_is_comparison(node->parts[0]) &&
         !node->parts[0]->parenthesised;
}

const Node *node_base(const Node *node)
{
  return node->kind == NODE_SUBSCRIPT ? node->parts[0] : node;
}

int node_subscript_count(const Node *node)
{
  return node->kind == NODE_SUBSCRIPT ? (int)arrlen(node->parts) - 1 : 0;
}

Span node_name_span(const Node *node)
{
  Span span = node->span;
  const int end = span.start + (int)strlen(node->name);
  span.end = end < span.end ? end : span.end;
  return span;
}

const Node *node_find_name(const Node *node, const char *name)
{
  if (!node || (node->kind == NODE_NAME && !strcmp(node->name, name)))
    return node;
  each (part, node->parts) {
    const Node *found = node_find_name(*part, name);
    if (found)
      return found;
  }
  return NULL;
}
