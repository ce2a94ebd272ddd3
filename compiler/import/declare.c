/* What BUGS leaves to a script: which names are data, and which values are worth keeping. */
#include <math.h>
#include <string.h>

#include "base/suggest.h"
#include "import/importer.h"

#define each_term(term, im)                                                                        \
  for (__typeof__((im)->terms) pair = (im)->terms;                                                 \
       pair && pair != (im)->terms + shlen((im)->terms); pair++)                                   \
    for (Term *term = pair->value; term; term = NULL)

/* Without data to go by, a draw that nothing reads is taken to be observed. */
static void guess_data(Importer *im)
{
  bool needs_data = false;
  each_term (term, im)
    needs_data |= term->mentioned && !term->relations;
  Text observed = {0};
  each_term (term, im) {
    const bool outcome = needs_data && term->drawn && !term->defined && !term->readers;
    if (outcome || (term->mentioned && !term->relations && !term->measured))
      term->given = NEW(Given, 0);
    if (outcome)
      text_add(&observed, "%s'%s'", observed.bytes ? ", " : "", term->name);
  }
  if (!observed.bytes)
    return;
  diag_warning(im->diag, (Span){.source = im->file->model->span.source},
               "with no data to go by, these are taken to be observed: %s", text_string(&observed));
  diag_hint(im->diag, "name the data files after the model");
}

/* A size fits an axis if the data agree with it, or leave it open. */
static bool fits(const Term *size, const Term *term, int axis)
{
  if (size->relations || size->rank > 0)
    return false;
  const Given *given = term->given, *number = size->given;
  if (!number || !number->values)
    return true;
  return given->rank == term->rank && arrlen(number->values) == 1 &&
         number->values[0] == (double)given->extents[axis];
}

static Term *size_of(const Term *term, int axis)
{
  each (size, term->sizes[axis])
    if (fits(*size, term, axis))
      return *size;
  return NULL;
}

static void report_undefined(Importer *im, const Term *term)
{
  diag_error(im->diag, term->first->span, "'%s' is neither defined by the model nor in the data",
             term->name);
  bsm_suggestion nearest = {.word = term->name};
  for (int k = 0; k < shlen(im->taken) && !im->diag->dropping; k++)
    if (strcmp(im->taken[k].key, term->name) != 0)
      bsm_suggest(&nearest, im->taken[k].key);
  if (nearest.best)
    diag_hint(im->diag, "did you mean '%s'?", nearest.best);
}

/* Whether the gaps in its data are shares or matrices, which are drawn whole. */
static bool has_constrained_gaps(const Term *term)
{
  bool constrained = false;
  each (relation, term->given && term->given->values ? term->relations : NULL) {
    const char *law = (*relation)->node->kind == NODE_SAMPLE ? survey_law(*relation)->name : "";
    constrained |= !strncmp(law, "ddir", strlen("ddir")) || !strcmp(law, "dwish");
  }
  return constrained && given_has_gaps(term->given);
}

void declare_find_data(Importer *im, bool has_files)
{
  if (!has_files)
    guess_data(im);
  each_term (term, im)
    for (int axis = 0; term->given && term->mentioned && axis < term->rank; axis++)
      if (size_of(term, axis))
        size_of(term, axis)->measured = true;
  each_term (term, im) {
    if (term->mentioned && !term->relations && !term->given && !term->measured)
      report_undefined(im, term);
    term->mentioned |= term->given && !term->relations && term->rank <= 0 && term->measured;
    if (term->given && term->defined && term->relations && !given_has_gaps(term->given) &&
        term->rank <= 0)
      diag_error(im->diag, term->relations[0]->node->span,
                 "the data give '%s', so the model cannot define it", term->name);
  }
  each_term (term, im) {
    term->spelling = survey_spelling(im, term->name);
    term->defined |= has_constrained_gaps(term);
    if (term->given && term->defined)
      term->input = survey_fresh_name(im, term->spelling);
  }
}

static Node *shaped(const Term *term)
{
  Node *name = template_name(term->input ? term->input : term->spelling);
  if (!term->rank)
    return name;
  Node *array = NODE(NODE_SUBSCRIPT, (Span){0}, NULL, name);
  for (int axis = 0; axis < term->rank; axis++) {
    const Term *size = size_of(term, axis);
    node_append(array, size ? template_name(size->spelling) : node_leaf(NODE_ALL, (Span){0}, NULL));
  }
  return array;
}

/* Beside `~` statements, the elements that the data give must be named one by one. */
static void write_known_elements(const Term *term, Node *list)
{
  const Given *given = term->given;
  for (bsm_int element = 0; element < arrlen(given->values); element++) {
    if (isnan(given->values[element]))
      continue;
    const char *place = "";
    bsm_int rest = element;
    for (int axis = given->rank - 1; axis >= 0; rest /= given->extents[axis--])
      place = format("%s%ld%s", axis ? ", " : "", (long)(rest % given->extents[axis] + 1), place);
    WRITE(list, (Span){.line = term->first->span.line}, format("a[%s] = b[%s]", place, place),
          template_name(term->spelling), template_name(term->input));
  }
}

/* The data give some elements, and statements define the others. */
static void write_merge(Importer *im, const Term *term, Node *list)
{
  Text at = {0}, loops = {0};
  Node **holes = NULL;
  arrput(holes, template_name(term->spelling));
  arrput(holes, template_name(term->input));
  for (int axis = 0; axis < term->rank; axis++) {
    arrput(holes, template_name(survey_spelling(im, format("%c.", 'i' + axis))));
    text_add(&at, "%s%c", axis ? ", " : "", 'c' + axis);
    text_add(&loops, "%s%c in 1..size(b, %d)", axis ? ", " : "", 'c' + axis, axis + 1);
  }
  const char *place = text_string(&at);
  if (term->rank)
    template_write(list, (Span){.line = term->first->span.line},
                   format("a[%s] = b[%s] for %s if not missing(b[%s])", place, place,
                          text_string(&loops), place),
                   holes);
}

/* One line for each kind of input: real or whole, and single or not. */
Node *declare_inputs(Importer *im)
{
  Node *list = node_leaf(NODE_LIST, (Span){0}, NULL);
  for (int kind = 0; kind < 4; kind++) {
    const bool arrays = kind / 2, whole = kind % 2;
    Node *items = node_leaf(NODE_LIST, (Span){0}, NULL);
    each_term (term, im)
      if (term->given && term->mentioned && !term->measured && (term->rank > 0) == arrays &&
          term->fractional != whole) {
        items->span.line = items->parts ? items->span.line : term->first->span.line;
        node_append(items, shaped(term));
      }
    if (items->parts)
      node_append(list, NODE(NODE_DATA, items->span, whole ? "int" : NULL, items));
  }
  each_term (term, im)
    if (term->input && term->drawn && term->given->rank > 0)
      write_known_elements(term, list);
    else if (term->input)
      write_merge(im, term, list);
  return list;
}

/* An array that nothing reads can only be there to be monitored. */
static bool is_worth_reporting(const Term *term)
{
  return term->relations && term->random && !term->drawn && !term->relations[0]->sorted &&
         (!term->rank || !term->readers);
}

Node *declare_reports(Importer *im, const char **wanted)
{
  Node *list = node_leaf(NODE_LIST, (Span){0}, NULL);
  each (name, wanted) {
    const Term *term = shget(im->terms, *name);
    if (!term || !term->relations || (term->given && !term->defined))
      diag_error(im->diag, (Span){0}, "--report %s: the model defines no such value", *name);
  }
  each_term (term, im) {
    bool reported = is_worth_reporting(term);
    each (name, wanted)
      reported |= !strcmp(*name, term->name);
    if (reported)
      WRITE(list, (Span){.line = term->first->span.line}, "report a",
            template_name(term->spelling));
  }
  return list;
}
