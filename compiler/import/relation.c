/* Translates the statements of BUGS. */
#include <string.h>

#include "import/importer.h"

static bool same_text(const Node *a, const Node *b)
{
  return !strcmp(print_node(a), print_node(b));
}

/* ---- A sorted sample is an ordered one, which has one mode where the draws have many ---- */

static bool is_whole_of(const Node *vector, const Node *range)
{
  return vector->kind == NODE_NAME || vector->parts[1]->kind == NODE_ALL ||
         same_text(vector->parts[1], range);
}

/* The statement `x[k] ~ D` that alone gives `sort` its argument, if D is the same for every k. */
static const Relation *exchangeable_draws(Importer *im, const Node *sort)
{
  const Term *term = survey_term(im, sort->parts[0]);
  if (!term || term->rank != 1 || term->given || term->defined || !term->fractional ||
      arrlen(term->readers) != 1 || arrlen(term->relations) != 1)
    return NULL;
  const Relation *draws = term->relations[0];
  const Node *node = draws->node, *loop = arrlen(draws->loops) == 1 ? draws->loops[0] : NULL;
  if (!loop || loop->parts[0]->kind != NODE_RANGE || node->parts[0]->kind != NODE_SUBSCRIPT)
    return NULL;
  const Node *index = node->parts[0]->parts[1], *range = loop->parts[0];
  const bool plain = hmget(im->loops, index) == loop && range->parts[0]->number == 1 &&
                     !node->parts[2] && !bounds_is_observable(survey_law(draws)) &&
                     !node_find_name(node->parts[1], loop->name);
  return plain && is_whole_of(sort->parts[0], range) ? draws : NULL;
}

static void find_sorted(Importer *im, Relation *relation)
{
  const Node *node = relation->node, *value = node->parts[1];
  const Term *target = relation->target;
  if (node->kind != NODE_DEFINE || node->name || value->kind != NODE_CALL ||
      strcmp(value->name, "sort") != 0 || arrlen(value->parts) != 1 || relation->loops ||
      target->rank != 1 || target->given || arrlen(target->relations) != 1)
    return;
  const Relation *draws = exchangeable_draws(im, value);
  if (!draws || !is_whole_of(node->parts[0], draws->loops[0]->parts[0]))
    return;
  relation->sorted = draws;
  draws->target->spelling = target->spelling;
}

static void write_order(Importer *im, const Relation *relation, Node *list)
{
  const Node *loop = relation->sorted->loops[0];
  WRITE(list, relation->node->span, "require a[b - 1] <= a[b] for b in 2..c",
        template_name(relation->target->spelling), template_name(survey_spelling(im, loop->name)),
        import_expression(im, loop->parts[0]->parts[1]));
}

/* ---- A Dirichlet weight of 0 makes a share 0; the others are gammas over their sum ---- */

static bool is_zero(double value)
{
  return value == 0;
}

static bool has_structural_zeros(Importer *im, const Relation *relation)
{
  const Node *law = relation->node->parts[1];
  if (law->kind != NODE_CALL || strncmp(law->name, "ddir", 4) != 0 || arrlen(law->parts) != 1 ||
      !vocabulary_distribution(law->name) || relation->target->given || relation->node->parts[2])
    return false;
  const Term *weights = survey_term(im, law->parts[0]);
  return weights && given_any(weights->given, is_zero);
}

static void write_shares(Importer *im, const Relation *relation, Node *list)
{
  const Node *node = relation->node;
  const char *name = format("%s_weight", relation->target->spelling);
  Node *gammas = template_name(survey_fresh_name(im, name));
  Node *index = template_name(survey_spelling(im, "k."));
  Node *one = NODE(NODE_SUBSCRIPT, node->span, NULL, gammas), *all = FILL("a[:]", gammas);
  Node *rest = arrpop(all->parts);
  each (loop, relation->loops) {
    node_append(one, template_name(survey_spelling(im, (*loop)->name)));
    node_append(all, arrlast(one->parts));
  }
  WRITE(list, node->span,
        "a ~ Gamma(b[c], 1) for c in 1..size(b) if b[c] != 0\n"
        "a = 0 for c in 1..size(b) if b[c] == 0\n"
        "d = e / sum(e)",
        node_append(one, index), import_expression(im, node->parts[1]->parts[0]), index,
        import_left_side(im, node->parts[0]), node_append(all, rest));
  relation->target->readers = NULL; /* so that it is reported */
  relation->target->drawn = false;
}

/* ---- Statements ---- */

static void write_definition(Importer *im, const Node *node, Node *list)
{
  const char *inverse = node->name ? vocabulary_inverse_link(node->name) : "a";
  if (!inverse)
    vocabulary_refuse(node, "link function", im->diag);
  else
    WRITE(list, node->span, "a = b", import_left_side(im, node->parts[0]),
          FILL(inverse, import_expression(im, node->parts[1])));
}

static void write_relation(Importer *im, const Relation *relation, Node *list)
{
  if (relation->sorted)
    write_order(im, relation, list);
  else if (relation->node->kind == NODE_DEFINE)
    write_definition(im, relation->node, list);
  else if (bounds_is_observable(survey_law(relation)))
    bounds_write_observable(im, relation, list);
  else if (has_structural_zeros(im, relation))
    write_shares(im, relation, list);
  else
    bounds_write_sample(im, relation, list);
}

static Node *import_loop(Importer *im, const Node *loop)
{
  const Node *values = loop->parts[0];
  Node *range = import_subscript(im, values);
  if (values->kind != NODE_RANGE)
    range = NODE(NODE_RANGE, values->span, NULL, FILL("1", NULL), FILL("size(a)", range));
  return NODE(NODE_LOOP, loop->span, survey_spelling(im, loop->name), range);
}

/* `next` runs through the relations, which are listed in the order that this meets them. */
static Node *write_block(Importer *im, const Node *block, Relation ***next, Node *list)
{
  each (at, block ? block->parts : NULL) {
    const Node *node = *at;
    if (node->kind != NODE_FOR) {
      write_relation(im, *(*next)++, list);
      continue;
    }
    Node *clauses = NODE(NODE_LIST, node->span, NULL, import_loop(im, node->parts[0]->parts[0]));
    Node *body = write_block(im, node->parts[1], next, node_leaf(NODE_LIST, node->span, NULL));
    if (body->parts)
      node_append(list, NODE(NODE_FOR, node->span, NULL, clauses, body));
  }
  return list;
}

Node *relations_import(Importer *im)
{
  bounds_find_censors(im);
  each (relation, im->relations)
    find_sorted(im, *relation);
  Relation **next = im->relations;
  Node *list = node_leaf(NODE_LIST, (Span){0}, NULL);
  return write_block(im, im->file->model, &next, write_block(im, im->file->data, &next, list));
}
