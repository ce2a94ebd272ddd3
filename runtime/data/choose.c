/* Choosing each input's value among its sources, and giving it the declared shape. */
#include "base/number.h"
#include "data/loader.h"

#include <math.h>

static bsm_entry *inherited(bsm_loader *loader, bsm_int input)
{
  const bool simulated = loader->model->inputs[input].observed && loader->outcomes_optional;
  return loader->fallback && !simulated ? bsm_find_entry(loader, loader->fallback, input) : NULL;
}

bool bsm_is_given(bsm_loader *loader, bsm_int input)
{
  for (size_t i = 0; i < loader->sources->files.count; i++)
    if (bsm_find_entry(loader, loader->sheets[i], input))
      return true;
  return loader->bindings[input].option || inherited(loader, input) ||
         loader->model->inputs[input].default_json;
}

const char *bsm_show_value(bsm_context *context, const bsm_entry *entry, bsm_int element)
{
  const double value = entry->values[element];
  if (isnan(value))
    return "a missing value";
  if (entry->reading != BSM_AS_TEXT)
    return bsm_format(context, "%s", bsm_number(value).text);
  return bsm_format(context, "'%s'",
                    bsm_excerpt(context, bsm_span_of(entry->words.words[(size_t)value])));
}

bool bsm_same_value(const bsm_entry *a, bsm_int i, const bsm_entry *b, bsm_int j)
{
  const double x = a->values[i], y = b->values[j];
  if (isnan(x) || isnan(y))
    return isnan(x) && isnan(y);
  if (a->reading != BSM_AS_TEXT)
    return x == y;
  return strcmp(a->words.words[(size_t)x], b->words.words[(size_t)y]) == 0;
}

/* A table holds a single value as a column that repeats it, or leaves the other cells empty. */
static void take_single(bsm_context *context, const bsm_input *input, bsm_entry *entry)
{
  for (bsm_int e = 1; e < entry->count; e++)
    if (!isnan(entry->values[e]) && !bsm_same_value(entry, 0, entry, e))
      bsm_fail(context, "%s: '%s' is a single value in the model, but this is %s and row 1 has %s",
               bsm_entry_place(context, entry, e), input->name, bsm_show_value(context, entry, e),
               bsm_show_value(context, entry, 0));
  entry->count = entry->extents[0] = 1;
}

static const char *describe_shape(bsm_context *context, const bsm_entry *entry)
{
  if (entry->rank == 0)
    return "one value";
  const char *text = bsm_format(context, "%ld", (long)entry->extents[0]);
  for (int axis = 1; axis < entry->rank; axis++)
    text = bsm_format(context, "%s by %ld", text, (long)entry->extents[axis]);
  return bsm_format(context, "%s values", text);
}

static bool drop_unit_axis(bsm_entry *entry)
{
  for (int axis = entry->rank - 1; axis >= 0; axis--) {
    if (entry->extents[axis] != 1)
      continue;
    if (axis < --entry->rank)
      entry->keys = NULL;
    memmove(entry->extents + axis, entry->extents + axis + 1,
            (size_t)(entry->rank - axis) * sizeof *entry->extents);
    return true;
  }
  return false;
}

/* Axes of length 1 come and go as needed. An empty array leaves its other extents open, as -1. */
static bsm_entry *fit_rank(bsm_context *context, const bsm_input *input, bsm_entry *read)
{
  if (read->rank == input->rank)
    return read;
  bsm_entry *entry = BSM_NEW(context, bsm_entry, 1);
  *entry = *read;
  entry->json = (bsm_span){0};
  if (input->rank == 0 && entry->sheet->is_table && entry->rank == 1 && entry->count > 1)
    take_single(context, input, entry);
  while (entry->rank > input->rank && drop_unit_axis(entry))
    entry->columns = NULL;
  while (entry->rank < input->rank && (entry->count <= 1 || entry->rank + 1 == input->rank))
    entry->extents[entry->rank++] = entry->count == 0 ? -1 : 1;
  if (entry->rank != input->rank)
    bsm_fail(context, "%s: this holds %s, but the model declares '%s' with %ld dimension%s",
             bsm_entry_place(context, read, -1), describe_shape(context, read), input->name,
             (long)input->rank, input->rank == 1 ? "" : "s");
  return entry;
}

static bsm_entry *shape(bsm_loader *loader, bsm_int number, bsm_entry *entry)
{
  const bsm_input *input = &loader->model->inputs[number];
  if (entry->problem)
    bsm_fail(loader->context, "%s", entry->problem);
  if (input->kind == BSM_LABEL_SET)
    return entry;
  return bsm_join_labels(loader, number, fit_rank(loader->context, input, entry));
}

static void require_agreement(bsm_context *context, const char *name, const bsm_entry *a,
                              const bsm_entry *b)
{
  static const char files[] = "two files give '%s' different values: %s has %s, but %s has %s";
  bool same_shape = a->count == b->count;
  for (int axis = 0; axis < a->rank && a->count > 0; axis++)
    same_shape = same_shape && a->extents[axis] == b->extents[axis];
  if (!same_shape)
    bsm_fail(context, files, name, a->sheet->name, describe_shape(context, a), b->sheet->name,
             describe_shape(context, b));
  for (bsm_int e = 0; e < a->count; e++)
    if (!bsm_same_value(a, e, b, e))
      bsm_fail(context, files, name, bsm_entry_place(context, a, e), bsm_show_value(context, a, e),
               bsm_entry_place(context, b, e), bsm_show_value(context, b, e));
}

static bsm_entry *from_files(bsm_loader *loader, bsm_int input, bool keys)
{
  bsm_entry *chosen = NULL;
  for (size_t i = 0; i < loader->sources->files.count; i++) {
    bsm_entry *entry = bsm_find_entry(loader, loader->sheets[i], input);
    if (!entry || bsm_is_only_key(loader, loader->sheets[i], input) != keys)
      continue;
    entry = shape(loader, input, entry);
    if (chosen)
      require_agreement(loader->context, loader->model->inputs[input].name, chosen, entry);
    else
      chosen = entry;
  }
  return chosen;
}

void bsm_choose_entry(bsm_loader *loader, bsm_int number)
{
  const bsm_input *input = &loader->model->inputs[number];
  bsm_binding *binding = &loader->bindings[number];
  if (binding->started)
    return;
  binding->started = true;
  binding->entry =
      binding->option ? shape(loader, number, binding->option) : from_files(loader, number, false);
  if (!binding->entry && input->kind != BSM_LABEL_SET)
    binding->entry = from_files(loader, number, true);
  if (binding->entry)
    return;
  bsm_entry *entry = inherited(loader, number);
  if (!entry && input->default_json)
    entry = bsm_read_value(loader->context, "the default for", input->name, input->default_json,
                           bsm_reading_of(input));
  binding->entry = entry ? shape(loader, number, entry) : NULL;
  binding->yields = true;
}
