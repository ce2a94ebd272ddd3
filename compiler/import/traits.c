/* What BUGS leaves unsaid of each name: its rank, and whether it is random or a whole number. */
#include <math.h>
#include <string.h>

#include "import/importer.h"

static int highest_rank(Importer *im, const Node *node)
{
  int rank = 0;
  each (part, node->parts) {
    const int own = traits_rank(im, *part);
    rank = own > rank ? own : rank;
  }
  return rank;
}

static int call_rank(Importer *im, const Node *call)
{
  if (!strcmp(call->name, "%*%")) {
    const int rank = traits_rank(im, call->parts[0]) + traits_rank(im, call->parts[1]) - 2;
    return rank > 0 ? rank : 0;
  }
  const Word *word = vocabulary_function(call->name);
  return !word ? 0 : word->rank == RANK_OF_ARGUMENTS ? highest_rank(im, call) : word->rank;
}

int traits_rank(Importer *im, const Node *node)
{
  const Term *term = survey_term(im, node);
  int rank = 0;
  switch (node->kind) {
  case NODE_NAME: return term && term->rank > 0 ? term->rank : 0;
  case NODE_ALL:
  case NODE_RANGE: return 1;
  case NODE_CALL: return call_rank(im, node);
  case NODE_SUBSCRIPT:
    for (int k = 1; k < arrlen(node->parts); k++)
      rank += traits_rank(im, node->parts[k]) > 0;
    return rank;
  default: return highest_rank(im, node);
  }
}

bool traits_random(Importer *im, const Node *node)
{
  if (!node)
    return false;
  const Term *term = survey_term(im, node);
  bool random = term && term->random;
  each (part, node->parts)
    random = random || traits_random(im, *part);
  return random;
}

static bool all_whole(Importer *im, const Node *node)
{
  each (part, node->parts)
    if (!traits_whole(im, *part))
      return false;
  return true;
}

bool traits_whole(Importer *im, const Node *node)
{
  const Term *term = survey_term(im, node);
  const Word *word = node->kind == NODE_CALL ? vocabulary_function(node->name) : NULL;
  switch (node->kind) {
  case NODE_NUMBER: return node->number == floor(node->number);
  case NODE_NAME:
  case NODE_SUBSCRIPT: return !term || !term->fractional;
  case NODE_CALL:
    return word && (word->wholeness == AS_ARGUMENTS ? all_whole(im, node) : word->wholeness);
  case NODE_NEGATE:
  case NODE_ADD:
  case NODE_SUBTRACT:
  case NODE_MULTIPLY: return all_whole(im, node);
  default: return node->kind != NODE_DIVIDE && node->kind != NODE_POWER;
  }
}

static const Word *law_word(const Relation *relation)
{
  const bool drawn = relation->node->kind == NODE_SAMPLE;
  return drawn ? vocabulary_distribution(survey_law(relation)->name) : NULL;
}

static bool gives_whole(Importer *im, const Relation *relation)
{
  const Node *node = relation->node;
  if (node->kind == NODE_DEFINE)
    return !node->name && traits_whole(im, node->parts[1]);
  return law_word(relation) && law_word(relation)->wholeness == WHOLE_VALUED;
}

static void mark_counts(Importer *im, const Node *node, bool counts, Term ***marked)
{
  Term *term = node && node->kind == NODE_NAME ? survey_term(im, node) : NULL;
  if (term && counts && !term->counts) {
    term->counts = true;
    arrput(*marked, term);
  }
  each (part, node ? node->parts : NULL) {
    const bool subscript = node->kind == NODE_SUBSCRIPT && part > node->parts;
    mark_counts(im, *part, subscript || (counts && (node->kind < NODE_LESS)), marked);
  }
}

static void settle_counts(Importer *im)
{
  Term **marked = NULL;
  each (relation, im->relations) {
    mark_counts(im, (*relation)->node, false, &marked);
    if (law_word(*relation) && gives_whole(im, *relation))
      mark_counts(im, node_base((*relation)->node->parts[0]), true, &marked);
  }
  while (arrlen(marked)) {
    const Term *term = arrpop(marked);
    each (relation, term->relations)
      if ((*relation)->node->kind == NODE_DEFINE)
        mark_counts(im, (*relation)->node->parts[1], true, &marked);
  }
}

static bool is_fraction(double value)
{
  return !isnan(value) && !(value == floor(value) && fabs(value) < 0x1p53);
}

static bool in_data_block(const Term *term)
{
  return term->relations && term->relations[0]->in_data_block;
}

/* Sets what does not depend on other terms. */
static void start(Term *term)
{
  const Given *given = term->given;
  if (term->rank < 0 && given)
    term->rank = arrlen(given->values) == 1 ? 0 : given->rank;
  term->random = term->drawn && !in_data_block(term) && (!given || given_has_gaps(given));
  term->fractional = given && (!term->counts || given_any(given, is_fraction));
}

/* Each trait only ever rises. Returns whether one did. */
static bool update(Importer *im, Term *term, bool own_rank)
{
  const Term before = *term;
  each (at, term->relations) {
    const Relation *relation = *at;
    const bool defines = relation->node->kind == NODE_DEFINE;
    term->fractional |= !gives_whole(im, relation);
    each (input, defines ? relation->inputs : NULL)
      term->random |= (*input)->random;
    const int rank = defines              ? traits_rank(im, relation->node->parts[1])
                     : law_word(relation) ? law_word(relation)->rank
                                          : 0;
    if (!own_rank && rank > term->rank && rank <= BSM_MAX_RANK)
      term->rank = rank;
  }
  return term->fractional != before.fractional || term->random != before.random ||
         term->rank != before.rank;
}

void traits_settle(Importer *im)
{
  settle_counts(im);
  struct {
    Term *key;
    bool value;
  } *own_rank = NULL;
  Term **pending = NULL;
  for (ptrdiff_t k = shlen(im->terms) - 1; k >= 0; k--) {
    Term *term = im->terms[k].value;
    start(term);
    hmput(own_rank, term, term->rank >= 0);
    term->rank = term->rank < 0 ? 0 : term->rank;
    arrput(pending, term);
  }
  while (arrlen(pending)) {
    Term *term = arrpop(pending);
    if (update(im, term, hmget(own_rank, term)))
      each (reader, term->readers)
        arrput(pending, *reader);
  }
}
