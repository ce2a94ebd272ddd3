/* Lists a BUGS model's names and statements, and spells the names for .bsm. */
#include <string.h>

#include "import/importer.h"

enum { RELATION_LIMIT = 10000 };

typedef struct {
  Importer *im;
  const Node **loops;
  Relation *relation; /* the one whose values are being read, or NULL */
  bool in_data_block;
} Survey;

Term *survey_term(Importer *im, const Node *node)
{
  const Node *name = node_base(node);
  return hmget(im->meanings, name);
}

const Node *survey_law(const Relation *relation)
{
  const Node *law = relation->node->parts[1];
  return law->kind == NODE_TRUNCATED ? law->parts[0] : law;
}

static bool is_reserved(const char *name)
{
  return strstr(" and data else factor fn if inf not or report require then ",
                format(" %s ", name));
}

const char *survey_fresh_name(Importer *im, const char *name)
{
  char *spelling = format("%s", name);
  for (char *dot = spelling; (dot = strchr(dot, '.'));)
    *dot = '_';
  while (shget(im->taken, spelling) || is_reserved(spelling))
    spelling = format("%s_", spelling);
  shput(im->taken, spelling, true);
  return spelling;
}

const char *survey_spelling(Importer *im, const char *name)
{
  if (!strchr(name, '.') && !is_reserved(name))
    return name;
  if (!shget(im->spellings, name)) {
    const char *spelling = survey_fresh_name(im, name);
    shput(im->spellings, name, spelling);
  }
  return shget(im->spellings, name);
}

static Term *mention(Survey *s, const Node *name)
{
  Importer *im = s->im;
  for (ptrdiff_t k = arrlen(s->loops) - 1; k >= 0; k--)
    if (!strcmp(s->loops[k]->name, name->name)) {
      hmput(im->loops, name, s->loops[k]);
      return NULL;
    }
  Term *term = shget(im->terms, name->name);
  if (!term) {
    term = NEW(Term, .name = name->name, .first = name, .rank = -1);
    shput(im->terms, name->name, term);
    shput(im->taken, name->name, true);
  }
  hmput(im->meanings, name, term);
  return term;
}

static void note_size(Term *term, int axis, Term *size)
{
  if (size && size != term && (!term->sizes[axis] || arrlast(term->sizes[axis]) != size))
    arrput(term->sizes[axis], size);
}

/* The `n` of a subscript that is `a:n`, or is an index that runs over it. */
static Term *end_of(Importer *im, const Node *subscript)
{
  const Node *loop = hmget(im->loops, subscript), *range = loop ? loop->parts[0] : subscript;
  const bool named = range->kind == NODE_RANGE && range->parts[1]->kind == NODE_NAME;
  return named ? survey_term(im, range->parts[1]) : NULL;
}

static void note_rank(Survey *s, Term *term, const Node *node)
{
  const int rank = node_subscript_count(node);
  if (rank > BSM_MAX_RANK)
    diag_error(s->im->diag, node->span, "an array may have at most %d axes", BSM_MAX_RANK);
  else if (term->rank > 0 && term->rank != rank)
    diag_error(s->im->diag, node->span, "'%s' has %d subscript%s here, and %d elsewhere",
               term->name, rank, rank == 1 ? "" : "s", term->rank);
  else
    term->rank = rank;
}

static void walk(Survey *s, const Node *node);

static Term *walk_variable(Survey *s, const Node *node)
{
  Term *term = mention(s, node_base(node));
  if (term && node->kind == NODE_SUBSCRIPT)
    note_rank(s, term, node);
  for (int axis = 0; axis < node_subscript_count(node); axis++) {
    walk(s, node->parts[axis + 1]);
    if (term && axis < BSM_MAX_RANK)
      note_size(term, axis, end_of(s->im, node->parts[axis + 1]));
  }
  if (term)
    term->mentioned = true;
  return term;
}

static void walk(Survey *s, const Node *node)
{
  Relation *relation = s->relation;
  if (node && node_base(node)->kind == NODE_NAME) {
    Term *term = walk_variable(s, node);
    if (term && relation) {
      arrput(relation->inputs, term);
      arrput(term->readers, relation->target);
    }
    return;
  }
  if (node && node->kind == NODE_CALL &&
      (!strcmp(node->name, "length") || !strcmp(node->name, "dim")))
    s->relation = NULL;
  each (part, node ? node->parts : NULL)
    walk(s, *part);
  s->relation = relation;
}

static void add_relation(Survey *s, const Node *node)
{
  Importer *im = s->im;
  Term *target = walk_variable(s, node->parts[0]);
  if (!target) {
    diag_error(im->diag, node->parts[0]->span, "this is an index here, so it cannot be defined");
    return;
  }
  if (arrlen(im->relations) == RELATION_LIMIT)
    diag_error(im->diag, node->span, "a model may have at most %d statements", RELATION_LIMIT);
  if (s->in_data_block && node->kind == NODE_SAMPLE) {
    diag_error(im->diag, node->span, "cannot translate the draw of '%s' in a data block",
               target->name);
    diag_hint(im->diag, "make the data first, with a model's `simulate` command");
  }
  s->relation = NEW(Relation, .node = node, .target = target, .in_data_block = s->in_data_block);
  each (loop, s->loops)
    arrput(s->relation->loops, *loop);
  arrput(im->relations, s->relation);
  arrput(target->relations, s->relation);
  *(node->kind == NODE_SAMPLE ? &target->drawn : &target->defined) = true;
  for (int k = 1; k < arrlen(node->parts); k++)
    walk(s, node->parts[k]);
  s->relation = NULL;
}

static void walk_block(Survey *s, const Node *block)
{
  each (statement, block ? block->parts : NULL) {
    if ((*statement)->kind != NODE_FOR) {
      add_relation(s, *statement);
      continue;
    }
    const Node *loop = (*statement)->parts[0]->parts[0];
    walk(s, loop->parts[0]);
    shput(s->im->taken, loop->name, true);
    arrput(s->loops, loop);
    walk_block(s, (*statement)->parts[1]);
    (void)arrpop(s->loops);
  }
}

/* A declaration mentions nothing: its sizes are needed only if a statement leaves them out. */
static void add_declaration(Survey *s, const Node *declaration)
{
  Term *term = shget(s->im->terms, node_base(declaration)->name);
  if (!term)
    return;
  term->declaration = declaration;
  if (declaration->kind == NODE_SUBSCRIPT)
    note_rank(s, term, declaration);
  for (int axis = 0; axis < node_subscript_count(declaration) && axis < BSM_MAX_RANK; axis++)
    if (declaration->parts[axis + 1]->kind == NODE_NAME)
      note_size(term, axis, mention(s, declaration->parts[axis + 1]));
}

void survey_model(Importer *im)
{
  Survey s = {.im = im, .in_data_block = true};
  walk_block(&s, im->file->data);
  s.in_data_block = false;
  walk_block(&s, im->file->model);
  each (declaration, im->file->declarations)
    add_declaration(&s, *declaration);
}
