/* Words the failure of a generated check: its place in the model, and its rows in the data. */
#include "bsm_plain.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/context.h"
#include "base/number.h"
#include "data/instance.h"

enum { PLACE_SIZE = 512, WIDEST_EXCERPT = 300 };

static void show_line(bsm_context *context, const char *text, long line, long column)
{
  for (long k = 1; k < line && strchr(text, '\n'); k++)
    text = strchr(text, '\n') + 1;
  const size_t length = strcspn(text, "\n");
  if (length > WIDEST_EXCERPT)
    return;
  /* Tabs are kept, so that the caret lines up however they are shown. */
  char indent[WIDEST_EXCERPT + 1] = {0};
  long width = 0;
  for (size_t k = 0; k < length && width < column - 1; k++)
    if ((text[k] & 0xC0) != 0x80)
      indent[width++] = text[k] == '\t' ? '\t' : ' ';
  bsm_error_add(bsm_context_error(context), "%5ld | %.*s\n      | %s^", line, (int)length, text,
                indent);
}

static void report(bsm_context *context, double line, double column, const char *message)
{
  const bsm_model *model = ((const bsm_instance *)bsm_context_owner(context))->model;
  if (line == 0) {
    bsm_error_add(bsm_context_error(context), "%s", message);
    return;
  }
  bsm_error_add(bsm_context_error(context), "%s:%ld:%ld: error: %s", model->file, (long)line,
                (long)column, message);
  show_line(context, model->text, (long)line, (long)column);
}

/* Adds a line such as "note: dose[3] is missing, in d.csv, row 3, column 'dose'". */
static void trace(bsm_context *context, bsm_int input, bsm_int element)
{
  const bsm_instance *instance = bsm_context_owner(context);
  const bsm_input *declared = &instance->model->inputs[input];
  const bsm_loaded *loaded = &instance->inputs[input];
  bsm_shape shape = {.rank = declared->rank, .count = loaded->count};
  for (bsm_int k = 0; k < declared->rank; k++) {
    const bsm_int size = declared->dimensions[k].input;
    shape.axes[k] =
        (bsm_extent){1, loaded->extents[k], size < 0 ? NULL : instance->inputs[size].labels};
  }
  char name[PLACE_SIZE], origin[PLACE_SIZE];
  (void)bsm_element_name(declared->name, &shape, element, name, sizeof name);
  bsm_input_origin(instance, input, element, origin, sizeof origin);
  const double value = loaded->values[element];
  const char *text = isnan(value) ? "missing" : bsm_format(context, "%s", bsm_number(value).text);
  if (declared->label_set >= 0 && !isnan(value))
    text = instance->inputs[declared->label_set].labels[(bsm_int)value - 1];
  bsm_error_add(bsm_context_error(context), "note: %s is %s (%s)", name, text, origin);
}

static void trace_next(bsm_context *context, const char *name, va_list *values)
{
  const bsm_instance *instance = bsm_context_owner(context);
  const bsm_int input = bsm_find_input(instance->model, name);
  bsm_int element = 0;
  bool exists = true;
  for (bsm_int k = 0; k < instance->model->inputs[input].rank; k++) {
    const bsm_int extent = instance->inputs[input].extents[k];
    const double index = va_arg(*values, double);
    exists &= index >= 1 && index <= (double)extent;
    element = exists ? element * extent + (bsm_int)index - 1 : 0;
  }
  if (exists)
    trace(context, input, element);
}

void bsm_check_failed(bsm_context *context, double line, double column, const char *message,
                      const char *inputs, ...)
{
  va_list values;
  va_start(values, inputs);
  const char *filled = "";
  for (const char *hole; (hole = strstr(message, "{}")); message = hole + 2)
    filled = bsm_format(context, "%s%.*s%s", filled, (int)(hole - message), message,
                        bsm_number(va_arg(values, double)).text);
  report(context, line, column, bsm_format(context, "%s%s", filled, message));
  while (*inputs) {
    const size_t length = strcspn(inputs, " ");
    trace_next(context, bsm_copy_text(context, inputs, length), &values);
    inputs += length + (inputs[length] == ' ');
  }
  va_end(values);
  bsm_abandon(context);
}

void bsm_check_complete(bsm_context *context, double line, double column, const char *input)
{
  const bsm_instance *instance = bsm_context_owner(context);
  const bsm_int number = bsm_find_input(instance->model, input);
  const bsm_loaded *loaded = &instance->inputs[number];
  for (bsm_int k = 0; k < loaded->count; k++)
    if (isnan(loaded->values[k])) {
      report(context, line, column,
             bsm_format(context, "the model reads a missing value of '%s'", input));
      trace(context, number, k);
      bsm_error_add(bsm_context_error(context),
                    "hint: skip such rows with `if not missing(...)`, or give '%s' a distribution "
                    "to have them imputed",
                    input);
      bsm_abandon(context);
    }
}

void bsm_check_bounds(bsm_context *context, double line, double column, const char *input,
                      double lo, double hi)
{
  const bsm_instance *instance = bsm_context_owner(context);
  const bsm_int number = bsm_find_input(instance->model, input);
  const bsm_loaded *loaded = &instance->inputs[number];
  for (bsm_int k = 0; k < loaded->count; k++) {
    const double value = loaded->values[k];
    if (isnan(value) || (lo <= value && value <= hi))
      continue;
    report(context, line, column,
           bsm_format(context, "'%s' must be in [%s, %s], but holds %s", input, bsm_number(lo).text,
                      bsm_number(hi).text, bsm_number(value).text));
    trace(context, number, k);
    bsm_abandon(context);
  }
}
