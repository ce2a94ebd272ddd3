/* Turns statistics of one rank's rows into those of all the rows, as a split model loads. */
#include "bsm_linear.h"
#include "cluster/parts.h"

#include <string.h>

double bsm_count_shares(void)
{
  return (double)bsm_job_size();
}

void bsm_add_shares(double *values, double count)
{
  bsm_job_add(values, (bsm_int)count);
}

typedef struct {
  bsm_int groups, leading, columns;
  double *row;
} Layout;

/* The rows of a triangle have the same sum of squares as the rows that it came from. */
static void add_triangles(bsm_squares *squares, Layout layout, const double *own,
                          const double *pooled)
{
  const bsm_int columns = layout.columns, rest = columns - layout.leading;
  for (bsm_int group = 0; group < layout.groups; group++)
    for (bsm_int i = 0; i < layout.leading; i++) {
      for (bsm_int j = 0; j < columns; j++)
        layout.row[j] = own[(i * columns + j) * layout.groups + group];
      bsm_squares_add(squares, (double)group, layout.row);
    }
  memset(layout.row, 0, (size_t)columns * sizeof *layout.row);
  for (bsm_int i = 0; i < rest && layout.groups > 0; i++) {
    memcpy(layout.row + layout.leading, pooled + i * rest, (size_t)rest * sizeof *pooled);
    bsm_squares_add(squares, 0, layout.row);
  }
}

/* Every rank adds the triangles in the same order, and so gets the same digits. */
void bsm_merge_shares(bsm_context *context, double groups, double leading, double columns,
                      double *own, double *pooled)
{
  const Layout layout = {(bsm_int)groups, (bsm_int)leading, (bsm_int)columns,
                         bsm_allocate(context, columns)};
  const size_t own_size = (size_t)(groups * leading * columns) * sizeof *own;
  const size_t pooled_size = (size_t)((columns - leading) * (columns - leading)) * sizeof *own;
  double *other_own = bsm_allocate_bytes(context, own_size, 1);
  double *other_pooled = bsm_allocate_bytes(context, pooled_size, 1);
  bsm_squares *squares = bsm_squares_new(context, groups, leading, columns);
  for (bsm_int rank = 0; rank < bsm_job_size(); rank++) {
    double *its_own = rank == bsm_job_rank() ? own : other_own;
    double *its_pooled = rank == bsm_job_rank() ? pooled : other_pooled;
    bsm_job_broadcast(its_own, own_size, rank);
    bsm_job_broadcast(its_pooled, pooled_size, rank);
    add_triangles(squares, layout, its_own, its_pooled);
  }
  bsm_squares_finish(squares, own, pooled);
}
