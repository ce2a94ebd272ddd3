/* Writing the inputs as one table: a column for each vector and each column of a matrix, with
 * single values and values by label repeated down the rows. */
#include "base/number.h"
#include "data/loader.h"

#include <math.h>

typedef struct {
  const bsm_instance *instance;
  const State *simulated;
  FILE *file;
  bsm_int lead; /* an input whose rows are the table's, or -1 if there are only single values */
  bsm_int rows;
  bool started; /* the row has a cell */
} Table;

static bool has_table_rows(const Table *t, bsm_int number)
{
  const bsm_model *model = t->instance->model;
  const bsm_input *input = &model->inputs[number];
  return input->rank > 0 && t->instance->inputs[number].extents[0] == t->rows &&
         bsm_axis_set(model, input, 0) == bsm_axis_set(model, &model->inputs[t->lead], 0);
}

/* The label column that an input by label is repeated along, or -1. */
static bsm_int key_of(const Table *t, bsm_int number)
{
  const bsm_model *model = t->instance->model;
  const bsm_int set = bsm_axis_set(model, &model->inputs[number], 0);
  for (bsm_int i = 0; set >= 0 && i < model->input_count; i++)
    if (model->inputs[i].label_set == set && model->inputs[i].rank == 1 && has_table_rows(t, i))
      return i;
  return -1;
}

static bool is_column(const Table *t, bsm_int number)
{
  const bsm_model *model = t->instance->model;
  for (bsm_int i = 0; i < model->input_count; i++)
    for (bsm_int axis = 0; axis < model->inputs[i].rank; axis++)
      if (model->inputs[i].dimensions[axis].input == number)
        return false;
  return model->inputs[number].kind == BSM_VALUE;
}

static void begin_cell(Table *t)
{
  if (t->started)
    (void)fputc(',', t->file);
  t->started = true;
}

/* Quotes keep a label such as NA text, and a space before = + - or @ keeps a spreadsheet from
 * taking it for a formula. Reading drops both. */
void bsm_write_csv_text(const char *text, FILE *file)
{
  double number = 0;
  const bool formula = *text && strchr("=+-@\t\r", *text) && !bsm_number_parse(text, &number);
  (void)fputs(formula ? "\" " : "\"", file);
  for (; *text; text++) {
    if (*text == '"')
      (void)fputc('"', file);
    (void)fputc(*text, file);
  }
  (void)fputc('"', file);
}

static void write_label(Table *t, const char *label)
{
  begin_cell(t);
  bsm_write_csv_text(label, t->file);
}

static void write_value(Table *t, const char *const *labels, double value)
{
  if (labels && !isnan(value)) {
    write_label(t, labels[(size_t)value - 1]);
  } else {
    begin_cell(t);
    (void)fputs(isnan(value) ? "NA" : bsm_number(value).text, t->file);
  }
}

static bsm_int width_of(const Table *t, bsm_int number)
{
  return t->instance->model->inputs[number].rank == 2 ? t->instance->inputs[number].extents[1] : 1;
}

static void write_headers(Table *t, bsm_int number)
{
  const bsm_input *input = &t->instance->model->inputs[number];
  for (bsm_int j = 0; j < width_of(t, number); j++) {
    begin_cell(t);
    (void)fputs(input->name, t->file);
    if (input->rank == 2)
      (void)fprintf(t->file, "[%ld]", (long)j + 1);
  }
}

static void write_cells(Table *t, bsm_int number, bsm_int row)
{
  const bsm_instance *instance = t->instance;
  double place = (double)row;
  if (instance->model->inputs[number].rank == 0)
    place = 0;
  else if (!has_table_rows(t, number))
    place = bsm_outcome(instance, key_of(t, number), t->simulated)[row] - 1;
  const double *values = bsm_outcome(instance, number, t->simulated);
  const bsm_int width = width_of(t, number);
  for (bsm_int j = 0; j < width; j++)
    write_value(t, bsm_labels_of(instance, number),
                isnan(place) ? NAN : values[(bsm_int)place * width + j]);
}

/* Row -1 is the header. */
static void write_row(Table *t, bsm_int row)
{
  const bsm_model *model = t->instance->model;
  const bsm_int set = t->lead < 0 ? -1 : bsm_axis_set(model, &model->inputs[t->lead], 0);
  if (set >= 0)
    write_label(t, row < 0 ? model->inputs[set].name : t->instance->inputs[set].labels[row]);
  for (bsm_int i = 0; i < model->input_count; i++) {
    if (is_column(t, i) && row < 0)
      write_headers(t, i);
    else if (is_column(t, i))
      write_cells(t, i, row);
  }
  (void)fputc('\n', t->file);
  t->started = false;
}

bool bsm_instance_write_csv(const bsm_instance *instance, const State *simulated, FILE *file,
                            bsm_error *error)
{
  const bsm_model *model = instance->model;
  Table t = {instance, simulated, file, .lead = -1, .rows = 1};
  for (bsm_int i = 0; i < model->input_count; i++)
    if (model->inputs[i].rank > 0 && (t.lead < 0 || bsm_axis_set(model, &model->inputs[i], 0) < 0))
      t.lead = i;
  if (t.lead >= 0)
    t.rows = instance->inputs[t.lead].extents[0];
  for (bsm_int i = 0; i < model->input_count; i++) {
    const bsm_input *input = &model->inputs[i];
    if (input->rank > 2 || (input->rank > 0 && !has_table_rows(&t, i) && key_of(&t, i) < 0) ||
        (input->rank == 2 && bsm_axis_set(model, input, 1) >= 0))
      return bsm_error_add(
          error, "'%s' does not fit in one table with the rest; write JSON instead", input->name);
  }
  for (bsm_int row = -1; row < t.rows; row++)
    write_row(&t, row);
  return true;
}
