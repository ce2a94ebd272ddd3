/* Label sets, and values that are given by label. */
#include "base/number.h"
#include "base/suggest.h"
#include "data/loader.h"

#include <math.h>
#include <stdlib.h>

static bool runs_over(const bsm_model *model, const bsm_input *input, bsm_int set)
{
  for (bsm_int axis = 0; axis < input->rank; axis++)
    if (bsm_axis_set(model, input, axis) == set)
      return true;
  return false;
}

/* ---- Building a set ---- */

typedef struct {
  const char *text;
  double number;
} Label;

static int compare_labels(const void *left, const void *right)
{
  const Label *a = left, *b = right;
  if (a->number != b->number)
    return a->number < b->number ? -1 : 1;
  return strcmp(a->text, b->text);
}

static void add_sorted(bsm_context *context, bsm_dictionary *set, const bsm_dictionary *met)
{
  Label *labels = BSM_NEW(context, Label, met->count);
  bool numbers = true;
  for (size_t i = 0; i < met->count; i++) {
    labels[i].text = met->words[i];
    numbers =
        numbers && bsm_number_parse(labels[i].text, &labels[i].number) && !isnan(labels[i].number);
  }
  for (size_t i = 0; i < met->count && !numbers; i++)
    labels[i].number = 0;
  qsort(labels, met->count, sizeof *labels, compare_labels);
  for (size_t i = 0; i < met->count; i++)
    bsm_intern(context, set, bsm_span_of(labels[i].text));
}

static void add_used(bsm_context *context, bsm_dictionary *met, const bsm_entry *entry)
{
  bool *used = BSM_NEW(context, bool, entry->words.count);
  for (bsm_int e = 0; e < entry->count; e++)
    if (!isnan(entry->values[e]))
      used[(size_t)entry->values[e]] = true;
  for (size_t i = 0; i < entry->words.count; i++)
    if (used[i] || entry->cut.rows) /* other shares use the rest */
      bsm_intern(context, met, bsm_span_of(entry->words.words[i]));
}

static void add_stated(bsm_loader *loader, bsm_int set, const bsm_entry *members)
{
  bsm_context *context = loader->context;
  const char *name = loader->model->inputs[set].name;
  for (bsm_int e = 0; e < members->count; e++) {
    const double word = members->values[e];
    if (isnan(word) || bsm_intern(context, &loader->bindings[set].labels,
                                  bsm_span_of(members->words.words[(size_t)word])) != e)
      bsm_fail(context, "%s: %s cannot be a label of %s, each of which is listed once",
               bsm_entry_place(context, members, e), bsm_show_value(context, members, e), name);
  }
}

/* Labels are kept as written, but "Bern" beside "BERN" or "Bern." is often a slip. */
static void warn_of_twins(bsm_loader *loader, bsm_int set)
{
  bsm_context *context = loader->context;
  const bsm_dictionary *labels = &loader->bindings[set].labels;
  bsm_dictionary folded = {0};
  for (size_t i = 0; i < labels->count && !loader->warning; i++) {
    const char *label = labels->words[i];
    char *start = BSM_NEW(context, char, strlen(label)), *end = start;
    for (const char *c = label; *c; c++)
      if (*c != ' ' && !(*c == '.' && !c[1]))
        *end++ = bsm_lower(*c);
    const size_t twin = (size_t)bsm_intern(context, &folded, (bsm_span){start, end});
    if (twin < i)
      loader->warning =
          bsm_format(context, "'%s' and '%s' look alike, but count as two %s",
                     bsm_excerpt(context, bsm_span_of(labels->words[twin])),
                     bsm_excerpt(context, bsm_span_of(label)), loader->model->inputs[set].name);
  }
}

void bsm_build_set(bsm_loader *loader, bsm_int set)
{
  const bsm_model *model = loader->model;
  bsm_binding *binding = &loader->bindings[set];
  if (binding->started)
    return;
  bsm_choose_entry(loader, set);
  if (binding->entry) {
    add_stated(loader, set, binding->entry);
    binding->stated = true;
    const bool open = binding->entry->sheet == loader->fallback && !model->inputs[set].default_json;
    if (!open)
      return;
  }
  bsm_dictionary met = {0};
  for (bsm_int i = 0; i < model->input_count; i++) {
    const bsm_input *input = &model->inputs[i];
    if (input->kind != BSM_VALUE || input->label_set != set || runs_over(model, input, set))
      continue;
    bsm_choose_entry(loader, i);
    if (loader->bindings[i].entry)
      add_used(loader->context, &met, loader->bindings[i].entry);
  }
  add_sorted(loader->context, &binding->labels, &met);
  warn_of_twins(loader, set);
}

/* ---- From labels to places ---- */

double bsm_label_place(bsm_loader *loader, bsm_int set, const char *label, const char *place)
{
  bsm_context *context = loader->context;
  const bsm_dictionary *labels = &loader->bindings[set].labels;
  const bsm_int found = bsm_look_up(labels, bsm_span_of(label));
  if (found < 0)
    bsm_fail(context, "%s: '%s' is not among the labels of %s%s", place,
             bsm_excerpt(context, bsm_span_of(label)), loader->model->inputs[set].name,
             bsm_did_you_mean(context, bsm_nearest(label, labels->words, labels->count)));
  return (double)found + 1;
}

double *bsm_label_places(bsm_loader *loader, bsm_int set, const bsm_entry *entry)
{
  bsm_context *context = loader->context;
  double *by_word = BSM_NEW(context, double, entry->words.count);
  for (size_t i = 0; i < entry->words.count; i++)
    by_word[i] =
        (double)bsm_look_up(&loader->bindings[set].labels, bsm_span_of(entry->words.words[i])) + 1;
  double *places = bsm_allocate(context, (double)entry->count);
  for (bsm_int e = 0; e < entry->count; e++) {
    const double word = entry->values[e];
    places[e] = isnan(word) ? NAN : by_word[(size_t)word];
    if (places[e] == 0)
      bsm_label_place(loader, set, entry->words.words[(size_t)word],
                      bsm_entry_place(context, entry, e));
  }
  return places;
}

/* ---- Values by label ---- */

static bool has_values_by(bsm_loader *loader, const bsm_sheet *sheet, bsm_int set)
{
  const bsm_model *model = loader->model;
  for (bsm_int i = 0; i < model->input_count; i++)
    if (model->inputs[i].rank > 0 && bsm_axis_set(model, &model->inputs[i], 0) == set &&
        bsm_find_entry(loader, sheet, i))
      return true;
  return false;
}

/* Whether the sheet has another input with the same rows. */
static bool has_fellow(bsm_loader *loader, const bsm_sheet *sheet, bsm_int input)
{
  const bsm_input *inputs = loader->model->inputs;
  for (bsm_int i = 0; i < loader->model->input_count; i++)
    if (i != input && inputs[i].rank > 0 && inputs[input].rank > 0 &&
        inputs[i].dimensions[0].input == inputs[input].dimensions[0].input &&
        bsm_find_entry(loader, sheet, i))
      return true;
  return false;
}

bool bsm_is_only_key(bsm_loader *loader, const bsm_sheet *sheet, bsm_int number)
{
  const bsm_input *input = &loader->model->inputs[number];
  if (input->kind == BSM_LABEL_SET) /* a lone number under a set's name is its size */
    return sheet->is_table || bsm_find_entry(loader, sheet, number)->rank == 0;
  return bsm_holds_text(input) && !runs_over(loader->model, input, input->label_set) &&
         has_values_by(loader, sheet, input->label_set) && !has_fellow(loader, sheet, number);
}

/* The column beside the entry that names its rows, or NULL. */
static const bsm_entry *key_column(bsm_loader *loader, const bsm_entry *entry, bsm_int set)
{
  const bsm_model *model = loader->model;
  const bsm_sheet *sheet = entry->sheet;
  const bsm_binding *binding = &loader->bindings[set];
  const bsm_entry *key = bsm_find_key(loader, sheet, set);
  if (key && key->count == entry->extents[0])
    return key;
  const bool in_order = binding->stated && (bsm_int)binding->labels.count == entry->extents[0];
  key = NULL;
  for (bsm_int i = 0; i < model->input_count; i++) {
    const bsm_input *input = &model->inputs[i];
    if (input->kind != BSM_VALUE || input->label_set != set || runs_over(model, input, set))
      continue;
    const bsm_entry *column = bsm_find_key(loader, sheet, i);
    if (!column || column->count != entry->extents[0] ||
        (in_order && !sheet->is_table && has_fellow(loader, sheet, i)))
      continue;
    if (key)
      bsm_fail(loader->context,
               "%s: it could be keyed by '%s' or by '%s'; name its key column '%s'",
               bsm_entry_place(loader->context, entry, -1), key->name, column->name,
               model->inputs[set].name);
    key = column;
  }
  return key;
}

static bool counts_from_one(const bsm_dictionary *labels)
{
  for (size_t i = 0; i < labels->count; i++)
    if (strcmp(labels->words[i], bsm_number((double)i + 1).text) != 0)
      return false;
  return true;
}

/* The label of each place on the axis, or NULL for a place that has none. */
static const char *const *axis_keys(bsm_loader *loader, const bsm_entry *entry, int axis,
                                    bsm_int set)
{
  bsm_context *context = loader->context;
  const bsm_binding *binding = &loader->bindings[set];
  const bsm_int extent = entry->extents[axis];
  const bsm_entry *column = axis == 0 ? key_column(loader, entry, set) : NULL;
  const bool own_keys = entry->keys && (bsm_int)entry->keys[axis].count == extent;
  /* pandas keys every column by the row's index, the key column too. */
  if (own_keys && !(column && column->keys))
    return entry->keys[axis].words;
  const char **keys = BSM_NEW(context, const char *, (size_t)extent);
  if (column && column->problem)
    bsm_fail(context, "%s", column->problem);
  for (bsm_int i = 0; column && i < extent; i++)
    keys[i] = isnan(column->values[i]) ? NULL : column->words.words[(size_t)column->values[i]];
  if (column)
    return keys;
  if (axis == 1 && entry->columns &&
      bsm_look_up(&binding->labels, bsm_span_of(entry->columns[0]->name)) >= 0) {
    for (bsm_int i = 0; i < extent; i++)
      keys[i] = entry->columns[i]->name;
    return keys;
  }
  const bsm_int listed = binding->entry ? binding->entry->count : (bsm_int)binding->labels.count;
  const char *name = loader->model->inputs[set].name, *place = bsm_entry_place(context, entry, -1);
  if (!binding->stated && !counts_from_one(&binding->labels))
    bsm_fail(context,
             "%s: nothing says which of the %s each value is for. Give it in a table with a key "
             "column named '%s', or in a JSON object keyed by label",
             place, name, name);
  if (extent != listed)
    bsm_fail(context, "%s: it has %ld values, but there are %ld %s", place, (long)extent,
             (long)listed, name);
  return binding->labels.words;
}

/* Moves the slice at place `from` on the axis to place `to`. A label may be given twice, if alike.
 */
static void move_slice(bsm_context *context, bsm_entry *joined, int axis, bsm_int from, bsm_int to)
{
  const bsm_entry *entry = joined->before;
  bsm_int *moved = joined->moved, outer = 1, inner = 1;
  for (int other = 0; other < entry->rank; other++)
    *(other < axis ? &outer : &inner) *= other == axis ? 1 : entry->extents[other];
  for (bsm_int i = 0; i < outer * inner; i++) {
    const bsm_int source = (i / inner * entry->extents[axis] + from) * inner + i % inner;
    const bsm_int target = (i / inner * joined->extents[axis] + to) * inner + i % inner;
    if (moved[target] < 0 || isnan(joined->values[target])) {
      moved[target] = source;
      joined->values[target] = entry->values[source];
    } else if (!isnan(entry->values[source]) && !bsm_same_value(entry, source, joined, target)) {
      bsm_fail(context, "%s: this is %s, but %s has %s for the same label",
               bsm_entry_place(context, entry, source), bsm_show_value(context, entry, source),
               bsm_entry_place(context, joined, target), bsm_show_value(context, joined, target));
    }
  }
}

static bsm_entry *blank_like(bsm_context *context, const bsm_entry *entry, int axis, bsm_int extent)
{
  bsm_entry *joined = BSM_NEW(context, bsm_entry, 1);
  *joined = *entry;
  joined->before = entry;
  joined->json = (bsm_span){0};
  joined->extents[axis] = extent;
  double count = 1;
  for (int other = 0; other < entry->rank; other++)
    count *= fmax((double)joined->extents[other], 0);
  joined->values = bsm_allocate(context, count);
  joined->count = (bsm_int)count;
  bsm_int *moved = BSM_NEW(context, bsm_int, (size_t)count);
  for (bsm_int e = 0; e < joined->count; e++) {
    joined->values[e] = NAN;
    moved[e] = -1;
  }
  joined->moved = moved;
  return joined;
}

/* New rows need give values only for new labels: the fitted labels come first in their set. */
static void inherit_rest(bsm_loader *loader, const bsm_input *input, bsm_entry *joined, bool *given)
{
  const bsm_entry *old = bsm_find_entry(loader, loader->fallback, input - loader->model->inputs);
  const bsm_int width = joined->count / joined->extents[0];
  if (!old || old->problem || old->extents[0] > joined->extents[0] ||
      old->count != old->extents[0] * width)
    return;
  for (bsm_int e = 0; e < old->count; e++)
    if (!given[e / width])
      joined->values[e] = bsm_restate(loader->context, joined, old, e);
  memset(given, true, (size_t)old->extents[0]);
}

static bsm_entry *join_axis(bsm_loader *loader, const bsm_input *input, bsm_entry *entry, int axis)
{
  bsm_context *context = loader->context;
  const bsm_int set = bsm_axis_set(loader->model, input, axis);
  bsm_build_set(loader, set);
  const bsm_dictionary *labels = &loader->bindings[set].labels;
  bsm_entry *joined = blank_like(context, entry, axis, (bsm_int)labels->count);
  if (joined->count == 0)
    return joined;
  const char *const *keys = axis_keys(loader, entry, axis, set);
  bool *given = BSM_NEW(context, bool, labels->count);
  for (bsm_int from = 0; from < entry->extents[axis]; from++) {
    const bsm_int to = keys[from] ? bsm_look_up(labels, bsm_span_of(keys[from])) : -1;
    if (to >= 0) {
      move_slice(context, joined, axis, from, to);
      given[to] = true;
    }
  }
  if (axis == 0 && loader->fallback && !input->observed && loader->bindings[set].entry &&
      loader->bindings[set].entry->sheet == loader->fallback)
    inherit_rest(loader, input, joined, given);
  for (size_t i = 0; i < labels->count && !input->observed; i++)
    if (!given[i])
      bsm_fail(context, "%s: there is no value for '%s', which is one of the %s",
               bsm_entry_place(context, entry, -1),
               bsm_excerpt(context, bsm_span_of(labels->words[i])),
               loader->model->inputs[set].name);
  return joined;
}

bsm_entry *bsm_join_labels(bsm_loader *loader, bsm_int number, bsm_entry *entry)
{
  const bsm_input *input = &loader->model->inputs[number];
  for (int axis = 0; axis < input->rank; axis++)
    if (bsm_axis_set(loader->model, input, axis) >= 0)
      entry = join_axis(loader, input, entry, axis);
  return entry;
}
