/* Where a Gaussian block's factor is not zero: the order of its elements, which AMD chooses to keep
 * the factor sparse, and the rows of each column. */
#include "math/gaussian/block.h"

#include <limits.h>
#include <string.h>
#include <suitesparse/amd.h>

enum { ALWAYS_DENSE = 6 };

void bsm_pattern_free(bsm_pattern *pattern)
{
  free(pattern->place);
  free(pattern->element);
  free(pattern->places);
  free(pattern->owners);
  free(pattern->entries.starts);
  free(pattern->entries.items);
  free(pattern->rows.starts);
  free(pattern->rows.items);
}

static void set_all(int *numbers, bsm_int count, int value)
{
  for (bsm_int i = 0; i < count; i++)
    numbers[i] = value;
}

/* Lists are filled in three steps. The length of list i goes in starts[i + 2]; this makes room; and
 * each item goes to items[starts[i + 1]++]. */
static bool make_room(bsm_lists *lists, int count)
{
  lists->starts[0] = lists->starts[1] = 0;
  for (int i = 0; i < count; i++)
    lists->starts[i + 2] += lists->starts[i + 1];
  return BSM_RESIZE(lists->items, lists->starts[count + 1]);
}

static bool clear_lengths(bsm_lists *lists, int count)
{
  if (!BSM_RESIZE(lists->starts, (bsm_int)count + 2))
    return false;
  memset(lists->starts, 0, ((size_t)count + 2) * sizeof *lists->starts);
  return true;
}

/* Numbers everything after the order in `element`. */
static bool index_entries(bsm_pattern *p, const bsm_quadratic *terms)
{
  for (int i = 0; i < p->count; i++)
    p->place[p->element[i]] = i;
  for (int e = 0; e < terms->entry_count; e++)
    p->places[e] = p->place[terms->elements[e]];
  if (p->all_dense)
    return true;
  if (!clear_lengths(&p->entries, p->count) || !BSM_RESIZE(p->owners, terms->entry_count))
    return false;
  for (int e = 0; e < terms->entry_count; e++)
    p->entries.starts[p->places[e] + 2]++;
  if (!make_room(&p->entries, p->count))
    return false;
  for (int f = 0; f < terms->form_count; f++)
    for (int e = terms->forms[f].start; e < terms->forms[f].end; e++) {
      p->owners[e] = f;
      p->entries.items[p->entries.starts[p->places[e] + 1]++] = e;
    }
  return true;
}

/* Writes the places before i that share a term with it, marks them with i, and counts them. */
static int find_neighbours(const bsm_pattern *p, const bsm_quadratic *terms, int i, int *marks,
                           int *found)
{
  int count = 0;
  marks[i] = i;
  for (bsm_int k = p->entries.starts[i]; k < p->entries.starts[i + 1]; k++) {
    const bsm_form *partner = &terms->forms[terms->forms[p->owners[p->entries.items[k]]].partner];
    for (int e = partner->start; e < partner->end; e++) {
      const int j = p->places[e];
      if (j < i && marks[j] != i) {
        marks[j] = i;
        found[count++] = j;
      }
    }
  }
  return count;
}

/* `work` has room for three lists of places and one number more. */
static bool reorder(bsm_pattern *p, const bsm_quadratic *terms, int *work)
{
  const bsm_int n = p->count;
  int *marks = work;
  int *order = work + n;
  int *starts = work + 2 * n;
  int *neighbours = NULL;
  bsm_int room = 0;
  starts[0] = 0;
  for (int i = 0; i < n; i++) {
    if (starts[i] + n > room) {
      room = 2 * (starts[i] + n);
      if (room > INT_MAX || !BSM_RESIZE(neighbours, room)) {
        free(neighbours);
        return false;
      }
    }
    starts[i + 1] = starts[i] + find_neighbours(p, terms, i, marks, neighbours + starts[i]);
  }
  double info[AMD_INFO];
  const int status = amd_order(p->count, starts, neighbours, order, NULL, info);
  free(neighbours);
  if (status < AMD_OK)
    return false;
  /* AMD takes the rows that it sets aside as dense to be full, which would overstate the work. */
  const double aside = info[AMD_NDENSE];
  p->multiplications = info[AMD_NMULTSUBS_LDL] - aside * aside * ((double)n - aside) / 2;
  for (int i = 0; i < n; i++)
    order[i] = p->element[order[i]];
  memcpy(p->element, order, n * sizeof *order);
  return index_entries(p, terms);
}

bool bsm_pattern_order(bsm_pattern *pattern, const bsm_quadratic *terms, int size)
{
  bsm_pattern *p = pattern;
  if (!BSM_RESIZE(p->place, size) || !BSM_RESIZE(p->element, size) ||
      !BSM_RESIZE(p->places, terms->entry_count))
    return false;
  set_all(p->place, size, -1);
  int longest = 0; /* the most distinct elements in one square */
  for (int f = 0; f < terms->form_count; f++) {
    int distinct = 0;
    for (int e = terms->forms[f].start; e < terms->forms[f].end; e++) {
      distinct += p->place[terms->elements[e]] != f;
      p->place[terms->elements[e]] = f;
    }
    if (terms->forms[f].partner == f && distinct > longest)
      longest = distinct;
  }
  p->count = 0;
  for (int element = 0; element < size; element++)
    if (p->place[element] >= 0)
      p->element[p->count++] = element;
  p->all_dense = p->count <= ALWAYS_DENSE || longest > 0.75 * p->count;
  p->has_columns = false;
  p->multiplications = 0;
  if (!index_entries(p, terms))
    return false;
  if (p->all_dense)
    return true;
  int *work = NULL;
  const bool done = BSM_RESIZE(work, 3 * (bsm_int)p->count + 1) && reorder(p, terms, work);
  free(work);
  return done;
}

/* Row i of the factor reaches from its neighbours up the elimination tree (Liu 1990). This counts
 * the rows of each of the first `columns` columns, or lists them. */
static void trace_rows(bsm_pattern *p, const bsm_quadratic *terms, int columns, bool listing,
                       int *work)
{
  int *marks = work;
  int *parents = marks + p->count;
  int *found = parents + p->count;
  set_all(parents, p->count, -1);
  for (int i = 0; i < p->count; i++)
    for (int left = find_neighbours(p, terms, i, marks, found); left > 0;) {
      const int j = found[--left];
      if (j >= columns)
        continue;
      if (listing)
        p->rows.items[p->rows.starts[j + 1]++] = i;
      else
        p->rows.starts[j + 2]++;
      if (parents[j] < 0)
        parents[j] = i;
      if (marks[parents[j]] != i) {
        marks[parents[j]] = i;
        found[left++] = parents[j];
      }
    }
}

/* The split with the least work. Dense arithmetic is some twelve times as fast. */
static int count_sparse_columns(const bsm_pattern *p)
{
  int best = 0;
  double least = 0;
  double sparse_work = 0;
  for (int j = 0; j <= p->count; j++) {
    const double tail = p->count - j;
    const double work = sparse_work + tail * (tail * (tail / 72 + 2) + 20);
    if (j == 0 || work < least) {
      best = j;
      least = work;
    }
    const double rows = j < p->count ? (double)p->rows.starts[j + 2] : 0;
    sparse_work += rows * (rows / 2 + 8) + 20;
  }
  return best;
}

static bool split_columns(bsm_pattern *p, const bsm_quadratic *terms, int *work)
{
  trace_rows(p, terms, p->count, false, work);
  p->sparse = count_sparse_columns(p);
  if (!make_room(&p->rows, p->sparse))
    return false;
  trace_rows(p, terms, p->sparse, true, work);
  return true;
}

bool bsm_pattern_find_columns(bsm_pattern *pattern, const bsm_quadratic *terms)
{
  bsm_pattern *p = pattern;
  if (p->has_columns)
    return true;
  int *work = NULL;
  p->sparse = 0;
  p->has_columns =
      clear_lengths(&p->rows, p->count) &&
      (p->all_dense || (BSM_RESIZE(work, 3 * (bsm_int)p->count) && split_columns(p, terms, work)));
  p->tail = p->count - p->sparse;
  free(work);
  return p->has_columns;
}
