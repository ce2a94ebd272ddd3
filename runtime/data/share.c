/* Holding one share of the rows, and passing the other shares through. */
#include "data/loader.h"

enum { PIECE = 4096 };

static bsm_int start_of(const bsm_share *share, bsm_int part, bsm_int rows)
{
  const bsm_int spare = rows % share->parts;
  return rows / share->parts * part + (part < spare ? part : spare);
}

bsm_cut bsm_cut_of(const bsm_share *share, bsm_int rows)
{
  const bsm_int first = start_of(share, share->part, rows);
  return (bsm_cut){first, start_of(share, share->part + 1, rows) - first, rows};
}

bool bsm_is_shared(const bsm_share *share, const bsm_input *input)
{
  return share && input->rank > 0 && input->dimensions[0].input == share->rows;
}

bool bsm_is_by_row(const bsm_share *share, const bsm_model *model, bsm_int variable)
{
  const bsm_variable *v = &model->variables[variable];
  const char *axis = share && v->rank > 0 ? v->axes[0].name : NULL;
  return axis && strcmp(axis, model->inputs[share->rows].name) == 0;
}

/* A reader may have left the other rows out already. */
static void cut_input(bsm_context *context, bsm_loaded *loaded, bsm_cut cut)
{
  const bsm_int width = loaded->count / cut.rows;
  loaded->extents[0] = cut.count;
  loaded->count = cut.count * width;
  if (loaded->entry && loaded->entry->cut.rows > 0)
    return;
  loaded->skipped = cut.first * width;
  loaded->values = memcpy(bsm_allocate(context, (double)loaded->count),
                          loaded->values + loaded->skipped, (size_t)loaded->count * sizeof(double));
}

void bsm_take_share(bsm_instance *instance, bsm_loaded *inputs)
{
  const bsm_model *model = instance->model;
  const bsm_share *share = instance->share;
  instance->rows = (bsm_int)inputs[share->rows].values[0];
  if (instance->rows < share->parts)
    bsm_fail(instance->context, "there are %ld rows, which is too few to share among %ld ranks",
             (long)instance->rows, (long)share->parts);
  const bsm_cut cut = bsm_cut_of(share, instance->rows);
  double *count = BSM_NEW(instance->context, double, 1);
  *count = (double)cut.count;
  inputs[share->rows].values = count;
  for (bsm_int i = 0; i < model->input_count; i++)
    if (bsm_is_shared(share, &model->inputs[i]))
      cut_input(instance->context, &inputs[i], cut);
}

void bsm_visit_shares(const bsm_instance *instance, bsm_int input, bsm_visit *visit, void *visitor)
{
  const bsm_share *share = instance->share;
  const bsm_loaded *loaded = &instance->inputs[input];
  const bsm_int width = loaded->count / loaded->extents[0];
  double piece[PIECE];
  for (bsm_int part = 0; part < share->parts; part++) {
    const bsm_int start = width * start_of(share, part, instance->rows);
    const bsm_int end = width * start_of(share, part + 1, instance->rows);
    for (bsm_int first = start; first < end; first += PIECE) {
      const bsm_int count = end - first < PIECE ? end - first : PIECE;
      if (part == share->part)
        memcpy(piece, loaded->values + first - start, (size_t)count * sizeof *piece);
      share->broadcast(piece, (size_t)count * sizeof *piece, part);
      visit(visitor, piece, first, count);
    }
  }
}

static void ignore(void *visitor, const double *values, bsm_int first, bsm_int count)
{
  (void)visitor, (void)values, (void)first, (void)count;
}

void bsm_pass_on_rows(const bsm_instance *instance)
{
  for (bsm_int i = 0; i < instance->model->input_count; i++)
    if (bsm_is_shared(instance->share, &instance->model->inputs[i]))
      bsm_visit_shares(instance, i, ignore, NULL);
}
