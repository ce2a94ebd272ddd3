/* Truncation and censoring: T(,), I(,), and the functions that JAGS lets a model observe. */
#include <math.h>
#include <string.h>

#include "import/importer.h"

/* The values above `lo`, up to and including `hi`; both are translated. */
typedef struct {
  Node *lo, *hi;
} Interval;

bool bounds_is_observable(const Node *call)
{
  const Word *word = vocabulary_distribution(call->name);
  return word && !word->bsm;
}

static bool is_sum(const Node *call)
{
  return vocabulary_distribution(call->name)->count < 0;
}

static bool is_observed(const Term *term)
{
  return term->given || term->defined;
}

static bool same_loops(const Relation *a, const Relation *b)
{
  bool same = arrlen(a->loops) == arrlen(b->loops);
  for (int k = 0; same && k < arrlen(a->loops); k++)
    same = !strcmp(print_node(a->loops[k]), print_node(b->loops[k]));
  return same;
}

/* A gap can be integrated out if only its censor reads it, and data fix the interval. */
static Relation *censored_by(Importer *im, const Relation *censor)
{
  const Node *call = survey_law(censor);
  const Term *term = survey_term(im, call->parts[0]);
  if (!term || (term->given ? !given_has_gaps(term->given) : arrlen(term->relations) != 1) ||
      term->defined || arrlen(term->readers) != 1 || !is_observed(censor->target) ||
      given_has_gaps(censor->target->given) || traits_random(im, call->parts[1]))
    return NULL;
  each (at, term->relations) {
    Relation *relation = *at;
    if (!relation->node->parts[2] && !bounds_is_observable(survey_law(relation)) &&
        same_loops(relation, censor) &&
        !strcmp(print_node(relation->node->parts[0]), print_node(call->parts[0])))
      return relation;
  }
  return NULL;
}

void bounds_find_censors(Importer *im)
{
  each (at, im->relations) {
    Relation *censor = *at;
    const Node *call = censor->node->kind == NODE_SAMPLE ? survey_law(censor) : NULL;
    if (!call || !bounds_is_observable(call) || is_sum(call) || arrlen(call->parts) != 2)
      continue;
    Relation *relation = censored_by(im, censor);
    if (relation) {
      relation->censor = censor;
      censor->censors = true;
    }
  }
}

static bool same_subscripts(const Node *a, const Node *b)
{
  bool same = node_subscript_count(a) == node_subscript_count(b);
  for (int k = 1; same && k <= node_subscript_count(a); k++)
    same = !strcmp(print_node(a->parts[k]), print_node(b->parts[k]));
  return same;
}

/* The usual case: a dinterval with one limit, above which the data put every gap. */
static bool censors_above(Importer *im, const Relation *censor)
{
  const Node *call = survey_law(censor);
  if (!censor->censors || strcmp(call->name, "dinterval") != 0 || traits_rank(im, call->parts[1]) ||
      !same_subscripts(censor->node->parts[0], call->parts[0]))
    return false;
  const Given *flags = censor->target->given, *times = survey_term(im, call->parts[0])->given;
  bool above = flags && times && arrlen(flags->values) == arrlen(times->values);
  for (int k = 0; above && k < arrlen(times->values); k++)
    above = !isnan(times->values[k]) || flags->values[k] == 1;
  return above;
}

/* Where an observed dinterval or dround puts its first argument. */
static Interval observed_interval(Importer *im, const Relation *relation)
{
  const Node *call = survey_law(relation);
  Node *seen = import_expression(im, relation->node->parts[0]);
  Node *second = import_expression(im, call->parts[1]);
  if (!strcmp(call->name, "dround"))
    return (Interval){FILL("a - 10^-b / 2", seen, second), FILL("a + 10^-b / 2", seen, second)};
  if (censors_above(im, relation))
    return (Interval){second, FILL("inf", NULL)};
  if (traits_rank(im, call->parts[1]))
    return (Interval){FILL("cut_point(b, a)", seen, second),
                      FILL("cut_point(b, a + 1)", seen, second)};
  return (Interval){FILL("if a >= 1 then b else -inf", seen, second),
                    FILL("if a >= 1 then inf else b", seen, second)};
}

/* What is observed is a copy with no gaps, whose filling is never read. */
static void write_censored(Importer *im, const Relation *relation, Node *left, Node *law,
                           Interval interval, Node *list)
{
  const Span span = relation->node->span;
  const Term *term = relation->target;
  Node *copy = template_name(survey_fresh_name(im, format("%s_seen", term->spelling)));
  if (left->kind == NODE_SUBSCRIPT) {
    copy = NODE(NODE_SUBSCRIPT, span, NULL, copy);
    for (int k = 1; k < arrlen(left->parts); k++)
      node_append(copy, left->parts[k]);
  }
  WRITE(list, span, term->given ? "a = if missing(b) then 0 else b" : "a = 0", copy, left);
  Node *range = NODE(NODE_RANGE, span, NULL, interval.lo, interval.hi);
  Node *censoring =
      NODE(NODE_CENSORING, span, NULL, range, FILL(term->given ? "missing(a)" : "1", left));
  node_append(list, NODE(NODE_SAMPLE, span, NULL, copy, law, censoring));
}

static Interval written_interval(Importer *im, const Node *range)
{
  return (Interval){range->parts[0] ? import_expression(im, range->parts[0]) : FILL("-inf", NULL),
                    range->parts[1] ? import_expression(im, range->parts[1]) : FILL("inf", NULL)};
}

static Node *truncated(Importer *im, Node *law, const Node *range)
{
  const Interval interval = written_interval(im, range);
  if (!range->parts[0] && !range->parts[1])
    return law;
  return NODE(NODE_TRUNCATED, range->span, NULL, law,
              NODE(NODE_RANGE, range->span, NULL, interval.lo, interval.hi));
}

/* I(lo, hi) rules values out without normalising again, and does nothing to an observed one. */
static void write_indicated(Importer *im, const Relation *relation, Node *left, Node *law,
                            Node *list)
{
  const Node *node = relation->node, *range = node->parts[2]->parts[0];
  const Term *term = relation->target;
  const Interval interval = written_interval(im, range);
  if (term->given && !term->readers && !term->defined && !traits_random(im, range)) {
    write_censored(im, relation, left, law, interval, list);
    return;
  }
  const bool fixed = !term->given && !traits_random(im, node->parts[1]) &&
                     !traits_random(im, range) && law->kind == NODE_CALL;
  node_append(list, NODE(NODE_SAMPLE, node->span, NULL, left,
                         fixed ? truncated(im, law, range) : law, NULL));
  const char *guard = !term->given ? "" : term->defined ? NULL : "if missing(a)";
  if (!guard)
    diag_error(im->diag, node->parts[2]->span,
               "cannot translate I(,) on '%s', which both the data and '<-' define", term->name);
  for (int end = 0; end < 2 && !fixed && guard; end++)
    if (range->parts[end])
      WRITE(
          list, node->span,
          format(*guard ? "if missing(a) { require %s }" : "require %s", end ? "a <= b" : "b <= a"),
          left, end ? interval.hi : interval.lo);
}

void bounds_write_sample(Importer *im, const Relation *relation, Node *list)
{
  const Node *node = relation->node, *call = survey_law(relation);
  const Word *word = vocabulary_distribution(call->name);
  Node *left = import_left_side(im, node->parts[0]), *law = import_distribution(im, call);
  if (word && word->rank > 0 && (call != node->parts[1] || node->parts[2])) {
    diag_error(im->diag, node->span, "cannot translate bounds on '%s', which gives an array",
               call->name);
    return;
  }
  if (call != node->parts[1])
    law = truncated(im, law, node->parts[1]->parts[1]);
  if (node->parts[2]) {
    write_indicated(im, relation, left, law, list);
  } else if (relation->censor) {
    Interval interval = observed_interval(im, relation->censor);
    if (word && word->wholeness == WHOLE_VALUED)
      interval.lo = FILL("floor(a) + 1", interval.lo);
    write_censored(im, relation, left, law, interval, list);
  } else {
    node_append(list, NODE(NODE_SAMPLE, node->span, NULL, left, law, NULL));
  }
}

void bounds_write_observable(Importer *im, const Relation *relation, Node *list)
{
  const Node *node = relation->node, *call = survey_law(relation);
  if (call != node->parts[1] || node->parts[2])
    diag_error(im->diag, node->span, "cannot translate bounds on '%s'", call->name);
  if (!import_check_count(im, call, vocabulary_distribution(call->name)->count))
    return;
  Node *left = import_left_side(im, node->parts[0]);
  const Term *term = relation->target;
  if (!is_observed(term)) {
    WRITE(list, node->span, "a = b", left, import_expression(im, call));
  } else if (is_sum(call)) {
    diag_error(im->diag, node_name_span(call), "cannot translate an observed '%s'", call->name);
    diag_hint(im->diag, "define one of its terms as the total less the others");
  } else if (relation->censors && !survey_term(im, call->parts[0])->given) {
    return;
  } else if (censors_above(im, relation)) {
    WRITE(list, node->span, "if missing(b) { require a == 1 } else { require a == (b > c) }", left,
          import_expression(im, call->parts[0]), import_expression(im, call->parts[1]));
  } else {
    const Interval interval = observed_interval(im, relation);
    const char *text = relation->censors ? "if not missing(b) { require a < b and b <= c }"
                       : given_has_gaps(term->given)
                           ? "if not missing(d) { require a < b and b <= c }"
                           : "require a < b and b <= c";
    WRITE(list, node->span, text, interval.lo, import_expression(im, call->parts[0]), interval.hi,
          left);
  }
}
