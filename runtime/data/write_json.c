/* Writing the inputs as JSON that loads back to the same instance. */
#include "base/json.h"
#include "data/loader.h"

#include <math.h>

typedef struct {
  bsm_json_writer *writer;
  const bsm_int *extents;
  const char *const *labels; /* that the values are places among, or NULL */
} Array;

/* Returns the values that follow those written. */
static const double *write_values(const Array *array, const double *values, bsm_int rank)
{
  if (rank == 0 && array->labels)
    bsm_json_string(array->writer, isnan(*values) ? NULL : array->labels[(size_t)*values - 1]);
  else if (rank == 0)
    bsm_json_number(array->writer, *values);
  if (rank == 0)
    return values + 1;
  if (rank == 1 && !array->labels) {
    bsm_json_numbers(array->writer, values, (size_t)*array->extents);
    return values + *array->extents;
  }
  const Array row = {array->writer, array->extents + 1, array->labels};
  bsm_json_open(array->writer, '[');
  for (bsm_int i = 0; i < *array->extents; i++)
    values = write_values(&row, values, rank - 1);
  bsm_json_close(array->writer, ']');
  return values;
}

/* Numbers that were read from JSON are copied as they were written, which is much quicker. */
static bool copy_source(bsm_json_writer *writer, const bsm_entry *entry)
{
  if (!entry || !entry->json.start || !bsm_mapping_intact(entry->sheet->mapping))
    return false;
  bsm_json_raw(writer, entry->json.start, bsm_span_length(entry->json));
  return true;
}

typedef struct {
  Array array;
  bsm_int rank;
  bsm_int strides[BSM_MAX_RANK]; /* how many elements one array at each depth holds */
} Shares;

static void write_piece(void *visitor, const double *values, bsm_int first, bsm_int count)
{
  const Shares *shares = visitor;
  for (bsm_int e = first; e < first + count; e++) {
    for (bsm_int axis = 1; axis < shares->rank; axis++)
      if (e % shares->strides[axis] == 0)
        bsm_json_open(shares->array.writer, '[');
    write_values(&shares->array, values + (e - first), 0);
    for (bsm_int axis = 1; axis < shares->rank; axis++)
      if ((e + 1) % shares->strides[axis] == 0)
        bsm_json_close(shares->array.writer, ']');
  }
}

static void write_shares(bsm_json_writer *writer, const bsm_instance *instance, bsm_int input)
{
  Shares shares = {{writer, NULL, bsm_labels_of(instance, input)},
                   .rank = instance->model->inputs[input].rank};
  for (bsm_int axis = shares.rank - 1, stride = 1; axis > 0; axis--)
    shares.strides[axis] = stride *= instance->inputs[input].extents[axis];
  bsm_json_open(writer, '[');
  bsm_visit_shares(instance, input, write_piece, &shares);
  bsm_json_close(writer, ']');
}

void bsm_instance_write_json(const bsm_instance *instance, const State *simulated, FILE *file)
{
  bsm_json_writer writer = {.file = file, .indented = 1};
  bsm_json_open(&writer, '{');
  for (bsm_int i = 0; i < instance->model->input_count; i++) {
    const bsm_input *input = &instance->model->inputs[i];
    const bsm_loaded *loaded = &instance->inputs[i];
    if (input->kind == BSM_LABEL)
      continue;
    bsm_json_key(&writer, input->name);
    if (input->kind == BSM_LABEL_SET) {
      bsm_json_open(&writer, '[');
      for (size_t label = 0; label < (size_t)loaded->values[0]; label++)
        bsm_json_string(&writer, loaded->labels[label]);
      bsm_json_close(&writer, ']');
    } else if (bsm_is_shared(instance->share, input)) {
      write_shares(&writer, instance, i);
    } else if (instance->share && i == instance->share->rows) {
      bsm_json_number(&writer, (double)instance->rows);
    } else if (simulated || !copy_source(&writer, loaded->entry)) {
      const Array array = {&writer, loaded->extents, bsm_labels_of(instance, i)};
      write_values(&array, bsm_outcome(instance, i, simulated), input->rank);
    }
  }
  bsm_json_close(&writer, '}');
}
