/* Translates the expressions of BUGS, and its calls of distributions. */
#include <string.h>

#include "import/importer.h"
#include "syntax/load.h"

static Node *nothing(void)
{
  return template_name("inf");
}

static bool is_call(const Node *node, const char *name)
{
  return node->kind == NODE_CALL && !strcmp(node->name, name);
}

bool import_check_count(Importer *im, const Node *call, int count)
{
  const int found = (int)arrlen(call->parts);
  if (count < 0 ? found > 0 : found == count)
    return true;
  diag_error(im->diag, call->span, "'%s' takes %s, but it is given %d", call->name,
             count < 0 ? "arguments" : format("%d argument%s", count, count == 1 ? "" : "s"),
             found);
  return false;
}

static Node **import_parts(Importer *im, const Node *node)
{
  Node **parts = NULL;
  each (part, node->parts)
    arrput(parts, import_expression(im, *part));
  return parts;
}

/* A name that no statement can mean, for the index of a generator. */
static Node *fresh_index(Importer *im)
{
  return template_name(survey_spelling(im, "k."));
}

static bool is_bare_arithmetic(const Node *node)
{
  return node->kind >= NODE_ADD && node->kind <= NODE_DIVIDE && !node->parenthesised;
}

/* `2:n - 1` is 2:(n - 1) to WinBUGS, as it is in the tree, but (2:n) - 1 to JAGS. */
static void check_dialect(Importer *im, const Node *range)
{
  if (!is_bare_arithmetic(range->parts[0]) && !is_bare_arithmetic(range->parts[1]))
    return;
  const char *text = span_text(range->span);
  if (im->for_winbugs)
    diag_warning(im->diag, range->span, "'%s' is read as WinBUGS reads it, with ':' last", text);
  else
    diag_error(im->diag, range->span, "in '%s', JAGS takes ':' first, and WinBUGS last", text);
  diag_hint(im->diag, "parentheses say which is meant, as in '1:(n - 1)'");
}

static Node *import_range(Importer *im, const Node *range)
{
  check_dialect(im, range);
  Node *lo = import_expression(im, range->parts[0]);
  return NODE(NODE_RANGE, range->span, NULL, lo, import_expression(im, range->parts[1]));
}

Node *import_subscript(Importer *im, const Node *node)
{
  if (node->kind == NODE_RANGE)
    return import_range(im, node);
  Node *index = import_expression(im, node);
  return traits_random(im, node) && !traits_whole(im, node) ? FILL("round(a)", index) : index;
}

static Node *import_name(Importer *im, const Node *name)
{
  const Term *term = survey_term(im, name);
  if (term)
    return template_name(term->spelling);
  Node *index = template_name(survey_spelling(im, name->name));
  const Node *values = hmget(im->loops, name)->parts[0];
  /* A loop over a vector runs over its places. */
  return values->kind == NODE_RANGE ? index : FILL("a[b]", import_expression(im, values), index);
}

/* The range that `var` gives an axis, or NULL. */
static Node *declared_range(Importer *im, const Term *term, int axis)
{
  if (!term->declaration || term->given || axis >= node_subscript_count(term->declaration))
    return NULL;
  const Node *size = term->declaration->parts[axis + 1];
  const Term *named = survey_term(im, size);
  if (size->kind != NODE_NUMBER && !(named && named->mentioned))
    return NULL;
  return NODE(NODE_RANGE, size->span, NULL, FILL("1", NULL), import_expression(im, size));
}

static Node *import_element(Importer *im, const Node *node, bool on_left)
{
  Node *name = import_name(im, node->parts[0]);
  Node *element = NODE(NODE_SUBSCRIPT, node->span, NULL, name);
  bool whole = true;
  for (int axis = 0; axis < node_subscript_count(node); axis++) {
    const Node *subscript = node->parts[axis + 1];
    Node *declared = on_left && subscript->kind == NODE_ALL
                         ? declared_range(im, survey_term(im, node), axis)
                         : NULL;
    node_append(element, declared ? declared : import_subscript(im, subscript));
    whole = whole && subscript->kind == NODE_ALL && !declared;
  }
  return whole ? name : element;
}

Node *import_left_side(Importer *im, const Node *node)
{
  return node->kind == NODE_NAME ? import_name(im, node) : import_element(im, node, true);
}

/* ---- The functions that depend on the ranks of their arguments ---- */

static Node *reduction(Importer *im, const Node *call, Node **parts)
{
  const char *name = is_call(call, "dsum") ? "sum" : call->name;
  const char *join = !strcmp(name, "sum")    ? "a + b"
                     : !strcmp(name, "prod") ? "a * b"
                                             : format("%s(a, b)", name);
  Node *all = NULL;
  for (int k = 0; k < arrlen(parts); k++) {
    Node *own = traits_rank(im, call->parts[k]) ? FILL(format("%s(a)", name), parts[k]) : parts[k];
    all = all ? FILL(join, all, own) : own;
  }
  return all;
}

static Node *as_vector(Importer *im, const Node *written, Node *translated)
{
  const int rank = traits_rank(im, written);
  if (rank > 1)
    diag_error(im->diag, written->span, "cannot translate the use of a matrix as a vector");
  return rank ? translated : FILL("[a]", translated);
}

static Node *combination(Importer *im, const Node *call, Node **parts)
{
  Node *all = NULL;
  for (int k = 0; k < arrlen(parts);) {
    Node *run = as_vector(im, call->parts[k], parts[k]);
    const bool scalars = run != parts[k];
    for (k++; scalars && k < arrlen(parts) && !traits_rank(im, call->parts[k]); k++)
      node_append(run, parts[k]);
    all = all ? FILL("join(a, b)", all, run) : run;
  }
  return all;
}

static Node *repetition(Importer *im, const Node *call, Node **parts)
{
  if (traits_rank(im, call->parts[1]))
    return FILL("repeat_each(a, b)", parts[0], parts[1]);
  return FILL("repeat(a, b)", as_vector(im, call->parts[0], parts[0]), parts[1]);
}

static Node *sizes(Importer *im, const Node *call, Node *array)
{
  const int rank = traits_rank(im, call->parts[0]);
  Node *all = node_leaf(NODE_VECTOR, call->span, NULL);
  for (int axis = 1; axis <= rank; axis++)
    node_append(all, FILL(rank == 1 ? "size(a)" : format("size(a, %d)", axis), array));
  if (!rank)
    node_append(all, FILL("1", NULL));
  return is_call(call, "dim") ? all : rank > 1 ? FILL("prod(a)", all) : all->parts[0];
}

static Node *matrix_product(Importer *im, const Node *call, Node **parts)
{
  const int left = traits_rank(im, call->parts[0]), right = traits_rank(im, call->parts[1]);
  if (right == 1 && is_call(call->parts[1], "t"))
    diag_error(im->diag, call->span, "cannot translate a product with a row vector on the right");
  return template_expression(!left || !right     ? "a * b"
                             : left + right == 2 ? "dot(a, b)"
                                                 : "matmul(a, b)",
                             parts);
}

static Node *special_call(Importer *im, const Node *call, Node **parts)
{
  const int rank = traits_rank(im, call->parts[0]);
  if (is_call(call, "c"))
    return combination(im, call, parts);
  if (is_call(call, "rep"))
    return repetition(im, call, parts);
  if (is_call(call, "length") || is_call(call, "dim"))
    return sizes(im, call, parts[0]);
  if (is_call(call, "%*%"))
    return matrix_product(im, call, parts);
  if (is_call(call, "t"))
    return rank > 1 ? FILL("transpose(a)", parts[0]) : parts[0];
  if (is_call(call, "inprod"))
    return template_expression(rank > 1 ? "sum(times(a, b))" : rank ? "dot(a, b)" : "a * b", parts);
  if (is_call(call, "dinterval"))
    return template_expression(traits_rank(im, call->parts[1]) ? "sum(a > b)" : "a > b", parts);
  return reduction(im, call, parts);
}

/* dnorm(x, mu, tau), pnorm, qnorm and logdensity.norm, and so for each distribution; or NULL. */
static Node *distribution_function(Importer *im, const Node *call)
{
  static const char LOG_DENSITY[] = "logdensity.";
  const bool logged = !strncmp(call->name, LOG_DENSITY, strlen(LOG_DENSITY));
  const char kind = call->name[0];
  const Word *word =
      vocabulary_distribution(format("d%s", call->name + (logged ? strlen(LOG_DENSITY) : 1)));
  if (!word || !word->bsm ||
      !(logged || kind == 'd' || kind == 'p' || (kind == 'q' && word->quantile)))
    return NULL;
  if (!import_check_count(im, call, word->count + 1))
    return nothing();
  Node **parts = import_parts(im, call), *x = parts[0];
  arrput(parts, x);
  if (kind == 'q')
    return template_expression(word->quantile, parts + 1);
  return FILL(logged        ? "log_density(a, b)"
              : kind == 'd' ? "exp(log_density(a, b))"
                            : "exp(log_cdf(a, b))",
              template_expression(word->bsm, parts + 1), x);
}

static Node *import_call(Importer *im, const Node *call)
{
  const Word *word = vocabulary_function(call->name);
  if (!word) {
    Node *value = distribution_function(im, call);
    if (!value)
      vocabulary_refuse(call, "function", im->diag);
    return value ? value : nothing();
  }
  if (!import_check_count(im, call, word->count))
    return nothing();
  const Node *first = call->parts[0];
  if (is_call(call, "step") && first->kind == NODE_SUBTRACT)
    return template_expression("a >= b", import_parts(im, first));
  Node **parts = import_parts(im, call);
  return word->bsm ? template_expression(word->bsm, parts) : special_call(im, call, parts);
}

Node *import_distribution(Importer *im, const Node *call)
{
  const Word *word = vocabulary_distribution(call->name);
  if (!word)
    vocabulary_refuse(call, "distribution", im->diag);
  if (!word || !import_check_count(im, call, word->count))
    return FILL("Flat()", NULL);
  return template_expression(word->bsm, import_parts(im, call));
}

/* .bsm keeps `*` from being mistaken for a product of matrices. */
static bool multiplies_arrays(Importer *im, const Node *product)
{
  const int right = traits_rank(im, product->parts[1]);
  return right && right + traits_rank(im, product->parts[0]) > (right > 1 ? right : 2);
}

Node *import_expression(Importer *im, const Node *node)
{
  switch (node->kind) {
  case NODE_NAME: return import_name(im, node);
  case NODE_SUBSCRIPT: return import_element(im, node, false);
  case NODE_CALL: return import_call(im, node);
  case NODE_RANGE: return FILL("[b for b in a]", import_range(im, node), fresh_index(im));
  default: break;
  }
  Node **parts = import_parts(im, node);
  if (node->kind == NODE_MULTIPLY && multiplies_arrays(im, node))
    return template_expression("times(a, b)", parts);
  return node_new(node->kind, node->span, NULL, parts, arrlenu(parts));
}
