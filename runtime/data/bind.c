/* From the chosen entries to the model's inputs: sizes, types and labels. */
#include "base/number.h"
#include "data/loader.h"

#include <math.h>

#define LARGEST_WHOLE 0x1p53

const char *bsm_type_fault(bsm_int type, double value)
{
  if (type == BSM_REAL || (isnan(value) && type != BSM_SIZE))
    return NULL;
  if (type == BSM_BOOL)
    return value == 0 || value == 1 ? NULL : "is not true or false (1 or 0)";
  if (fabs(value) > LARGEST_WHOLE && isfinite(value))
    return "is too large for an int";
  return isfinite(value) && value == (double)(bsm_int)value ? NULL : "is not a whole number";
}

double *bsm_all_missing(bsm_context *context, double count)
{
  double *values = bsm_allocate(context, count);
  for (bsm_int e = 0; e < (bsm_int)count; e++)
    values[e] = NAN;
  return values;
}

static void check_type(bsm_context *context, const bsm_input *input, const bsm_entry *entry)
{
  for (bsm_int e = 0; e < entry->count && input->type != BSM_REAL; e++) {
    const char *fault = bsm_type_fault(input->type, entry->values[e]);
    if (fault)
      bsm_fail(context, "%s: %s %s, and the model needs '%s' to be %s",
               bsm_entry_place(context, entry, e), bsm_show_value(context, entry, e), fault,
               input->name, input->type == BSM_BOOL ? "a bool" : "an int");
  }
}

static void state_size(bsm_loader *loader, bsm_int size)
{
  bsm_binding *binding = &loader->bindings[size];
  const bsm_entry *entry = binding->entry;
  if (binding->has_size || !entry)
    return;
  if (bsm_type_fault(BSM_SIZE, entry->values[0]) || entry->values[0] < 0)
    bsm_fail(loader->context, "%s: %s cannot be the length of an array",
             bsm_entry_place(loader->context, entry, -1),
             bsm_show_value(loader->context, entry, 0));
  binding->has_size = true;
  binding->size = (bsm_int)entry->values[0];
  binding->sized_by = entry;
}

static const char *along(bsm_context *context, const bsm_entry *entry, bsm_int axis)
{
  if (entry->rank == 1)
    return entry->extents[0] == 1 ? "value" : "values";
  if (entry->rank == 2)
    return axis == 0 ? "rows" : "columns";
  return bsm_format(context, "places on axis %ld", (long)axis + 1);
}

/* pandas keys each column by its row's index. Rows are taken in the order written. */
static void check_row_keys(bsm_context *context, const bsm_entry *entry, const bsm_entry *other)
{
  if (!entry->keys || !entry->sheet->has_row_keys)
    return;
  const bsm_dictionary *keys = entry->keys;
  if (keys->count > 10 && strcmp(keys->words[0], "0") == 0 && strcmp(keys->words[1], "1") == 0 &&
      strcmp(keys->words[2], "10") == 0)
    bsm_fail(context,
             "%s: its rows could be meant as written (0, 1, 10...) or in order of number; write it "
             "as an array",
             bsm_entry_place(context, entry, -1));
  if (other->sheet != entry->sheet || !other->keys || other->keys->count != keys->count)
    return;
  for (size_t i = 0; i < keys->count; i++)
    if (strcmp(keys->words[i], other->keys->words[i]) != 0)
      bsm_fail(context, "%s: its keys differ from those of '%s', or are in another order",
               bsm_entry_place(context, entry, -1), other->name);
}

static bool counts_rows(const bsm_model *model, bsm_int size)
{
  for (bsm_int i = 0; i < model->input_count; i++)
    if (model->inputs[i].observed && model->inputs[i].rank > 0 &&
        model->inputs[i].dimensions[0].input == size)
      return true;
  return false;
}

static void measure_axis(bsm_loader *loader, const bsm_input *input, const bsm_entry *entry,
                         bsm_int axis)
{
  bsm_context *context = loader->context;
  const bsm_dimension dimension = input->dimensions[axis];
  const long extent = (long)(axis == 0 && entry->cut.rows ? entry->cut.rows : entry->extents[axis]);
  if (extent < 0 || bsm_axis_set(loader->model, input, axis) >= 0)
    return;
  if (dimension.input < 0) {
    if (extent != dimension.length)
      bsm_fail(context, "%s: it has %ld %s, but the model declares %ld",
               bsm_entry_place(context, entry, -1), extent, along(context, entry, axis),
               (long)dimension.length);
    return;
  }
  bsm_binding *size = &loader->bindings[dimension.input];
  if (!size->yields)
    state_size(loader, dimension.input);
  if (!size->has_size) {
    size->has_size = true;
    size->size = extent;
    size->sized_by = entry;
  }
  if (size->size != extent)
    bsm_fail(context, "%s: it has %ld %s, but %s is %ld, going by %s",
             bsm_entry_place(context, entry, -1), extent, along(context, entry, axis),
             loader->model->inputs[dimension.input].name, (long)size->size,
             bsm_entry_place(context, size->sized_by, -1));
  if (entry->sheet == loader->fallback && size->sized_by->sheet != loader->fallback &&
      counts_rows(loader->model, dimension.input))
    loader->warning = bsm_format(context,
                                 "the new rows have no '%s', so each takes the value of "
                                 "the fitted row in its place",
                                 input->name);
  if (axis == 0 && entry->keys) {
    size->keyed_by = size->keyed_by ? size->keyed_by : entry;
    check_row_keys(context, entry, size->keyed_by);
  }
}

static bsm_int extent_of(bsm_loader *loader, bsm_dimension dimension)
{
  if (dimension.input < 0)
    return dimension.length;
  const bsm_binding *size = &loader->bindings[dimension.input];
  if (loader->model->inputs[dimension.input].kind == BSM_LABEL_SET)
    return (bsm_int)size->labels.count;
  state_size(loader, dimension.input);
  return size->size;
}

static bsm_loaded single(bsm_context *context, double value)
{
  double *values = BSM_NEW(context, double, 1);
  *values = value;
  return (bsm_loaded){.values = values, .count = 1};
}

static bsm_loaded load_array(bsm_loader *loader, const bsm_input *input, const bsm_entry *entry)
{
  bsm_loaded loaded = {.entry = entry};
  double count = 1;
  for (bsm_int axis = 0; axis < input->rank; axis++) {
    loaded.extents[axis] = extent_of(loader, input->dimensions[axis]);
    count *= (double)loaded.extents[axis];
  }
  if (entry && entry->count > 0 && bsm_holds_text(input)) {
    loaded.values = bsm_label_places(loader, input->label_set, entry);
  } else if (entry && entry->count > 0) {
    check_type(loader->context, input, entry);
    loaded.values = entry->values;
  } else {
    loaded.values = bsm_all_missing(loader->context, count);
  }
  loaded.count = (bsm_int)count;
  return loaded;
}

static bsm_loaded load_input(bsm_loader *loader, bsm_int number)
{
  bsm_context *context = loader->context;
  const bsm_input *input = &loader->model->inputs[number];
  const bsm_binding *binding = &loader->bindings[number];
  if (input->kind == BSM_LABEL) {
    const char *place = bsm_format(context, "%s:%ld", loader->model->file, (long)input->line);
    return single(context, bsm_label_place(loader, input->label_set, input->label, place));
  }
  if (input->kind == BSM_LABEL_SET) {
    bsm_loaded loaded = single(context, (double)binding->labels.count);
    loaded.labels = binding->labels.words;
    return loaded;
  }
  if (input->kind == BSM_DIMENSION)
    state_size(loader, number);
  /* A size that nothing gives is the open extent of an empty array. */
  if (binding->has_size || (!binding->entry && !input->observed)) {
    bsm_loaded loaded = single(context, (double)binding->size);
    loaded.entry = binding->sized_by == binding->entry ? binding->entry : NULL;
    return loaded;
  }
  return load_array(loader, input, binding->entry);
}

bsm_loaded *bsm_bind_inputs(bsm_loader *loader)
{
  const bsm_model *model = loader->model;
  for (bsm_int i = 0; i < model->input_count; i++) {
    if (model->inputs[i].rank > BSM_MAX_RANK)
      bsm_fail(loader->context, "'%s' has more than %d dimensions", model->inputs[i].name,
               BSM_MAX_RANK);
    if (model->inputs[i].kind == BSM_LABEL_SET)
      bsm_build_set(loader, i);
  }
  for (bsm_int i = 0; i < model->input_count; i++)
    bsm_choose_entry(loader, i);
  /* Given arrays first, so that a message blames the default or inherited one that does not fit. */
  for (int yielding = 0; yielding <= 1; yielding++) {
    for (bsm_int i = 0; i < model->input_count; i++) {
      const bsm_binding *binding = &loader->bindings[i];
      for (bsm_int axis = 0; axis < model->inputs[i].rank; axis++)
        if (binding->entry && binding->yields == yielding)
          measure_axis(loader, &model->inputs[i], binding->entry, axis);
    }
  }
  bsm_loaded *loaded = BSM_NEW(loader->context, bsm_loaded, (size_t)model->input_count);
  for (bsm_int i = 0; i < model->input_count; i++)
    loaded[i] = load_input(loader, i);
  return loaded;
}
