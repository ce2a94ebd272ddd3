/* Saying where a value was read. */
#include "data/sheet.h"

enum { PLACE_SIZE = 1024 };

static bsm_int line_of(const bsm_sheet *sheet, bsm_int row)
{
  size_t i = sheet->landmark_count;
  while (i > 0 && sheet->landmarks[i - 1].row > row)
    i--;
  return i > 0 ? sheet->landmarks[i - 1].line + row - sheet->landmarks[i - 1].row : 0;
}

static void write_cell(const bsm_entry *entry, bsm_int element, char *text, size_t size)
{
  const bsm_sheet *sheet = entry->sheet;
  bsm_int row = element;
  for (int axis = 1; axis < entry->rank; axis++)
    row /= entry->extents[axis] > 0 ? entry->extents[axis] : 1;
  row += entry->cut.first;
  const long line = (long)line_of(sheet, row);
  if (element < 0)
    (void)snprintf(text, size, "%s, column '%s'", sheet->name, entry->name);
  else if (line > 0)
    (void)snprintf(text, size, "%s, row %ld (line %ld), column '%s'", sheet->name, (long)row + 1,
                   line, entry->name);
  else
    (void)snprintf(text, size, "%s, row %ld, column '%s'", sheet->name, (long)row + 1, entry->name);
}

static void write_member(const bsm_entry *entry, bsm_int element, char *text, size_t size)
{
  bsm_shape shape = {.rank = element < 0 ? 0 : entry->rank};
  for (int axis = 0; axis < shape.rank; axis++) {
    /* An extent is not yet known while its first row is being read. */
    const bsm_int extent = entry->extents[axis] > 0 ? entry->extents[axis] : element + 1;
    const bool keyed = entry->keys && (bsm_int)entry->keys[axis].count == extent;
    shape.axes[axis] = (bsm_extent){axis == 0 ? 1 + entry->cut.first : 1, extent,
                                    keyed ? entry->keys[axis].words : NULL};
  }
  char name[PLACE_SIZE];
  bsm_element_name(entry->name, &shape, element, name, sizeof name);
  (void)snprintf(text, size, "%s%s %s", entry->sheet->name, entry->sheet->is_value ? "" : ",",
                 name);
}

static void write_place(const bsm_entry *entry, bsm_int element, char *text, size_t size)
{
  for (; entry->before; entry = entry->before)
    element = element < 0 ? -1 : entry->moved[element];
  if (entry->columns && element >= 0) {
    const bsm_int width = entry->extents[entry->rank - 1];
    entry = entry->columns[element % width];
    element /= width;
  }
  if (entry->sheet->is_table)
    write_cell(entry, element, text, size);
  else
    write_member(entry, element, text, size);
}

const char *bsm_entry_place(bsm_context *context, const bsm_entry *entry, bsm_int element)
{
  char text[PLACE_SIZE];
  write_place(entry, element, text, sizeof text);
  return bsm_copy_text(context, text, strlen(text));
}

void bsm_input_origin(const bsm_instance *instance, bsm_int input, bsm_int element, char *text,
                      size_t size)
{
  const bsm_loaded *loaded = &instance->inputs[input];
  element += element < 0 ? 0 : loaded->skipped;
  if (loaded->entry)
    write_place(loaded->entry, element < loaded->entry->count ? element : -1, text, size);
  else
    (void)snprintf(text, size, "the data's %s", instance->model->inputs[input].name);
}

const char *bsm_input_source(const bsm_instance *instance, bsm_int input)
{
  const bsm_entry *entry = instance->inputs[input].entry;
  return entry ? entry->sheet->name : NULL;
}
