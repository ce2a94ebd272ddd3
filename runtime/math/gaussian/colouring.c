/* Colours a steady block's elements, and sums its terms into rows. */
#include "math/gaussian/colouring.h"

#include "base/context.h"

typedef struct {
  int element, colour;
  bsm_int entries;
} Member;

typedef struct {
  bsm_context *context;
  const bsm_quadratic *terms;
  const bsm_pattern *pattern;
  bsm_colouring *colouring;
  int *colours;    /* by element */
  bsm_int *latest; /* by number: its last link in any slab */
  bsm_int room[BSM_MOST_WIDE][BSM_GAUSSIAN_GROUPS];
} Builder;

/* The colours, as bits, of the elements from `first` that come before this one and share a term. */
static uint64_t colours_beside(const Builder *b, int first, int element)
{
  const bsm_pattern *p = b->pattern;
  const int place = p->place[element];
  uint64_t taken = 0;
  for (bsm_int k = p->entries.starts[place]; k < p->entries.starts[place + 1]; k++) {
    const bsm_form *forms = b->terms->forms;
    const bsm_form *partner = &forms[forms[p->owners[p->entries.items[k]]].partner];
    for (int e = partner->start; e < partner->end; e++)
      if (b->terms->elements[e] >= first && b->terms->elements[e] < element)
        taken |= UINT64_C(1) << b->colours[b->terms->elements[e]];
  }
  return taken;
}

/* Gives each element the first colour of its variable's that is free. */
static bool choose_colours(Builder *b, int size, const bsm_int *ends, int *sizes)
{
  int *count = &b->colouring->count;
  for (int element = 0, first = 0, first_colour = 0; element < size; element++) {
    for (; element >= *ends; ends++) {
      first = element;
      first_colour = *count;
    }
    if (b->pattern->place[element] < 0)
      continue;
    const uint64_t taken = element > first ? colours_beside(b, first, element) : 0;
    int colour = first_colour;
    while (colour < *count && taken >> colour & 1)
      colour++;
    if (colour == BSM_MOST_COLOURS)
      return false;
    *count += colour == *count;
    b->colours[element] = colour;
    sizes[colour]++;
  }
  return true;
}

/* Rows of one length come together, so that the processor foresees where each loop ends. */
static int compare_members(const void *first, const void *second)
{
  const Member *a = first, *b = second;
  if (a->colour != b->colour)
    return a->colour - b->colour;
  return a->entries != b->entries ? (a->entries < b->entries ? -1 : 1) : a->element - b->element;
}

static void number_elements(Builder *b, const int *sizes)
{
  bsm_colouring *c = b->colouring;
  const bsm_pattern *p = b->pattern;
  int renamed[BSM_MOST_COLOURS];
  for (int colour = 0, wide = 0, narrow = c->wide; colour < c->count; colour++)
    renamed[colour] = sizes[colour] > 1 ? wide++ : narrow++;
  Member *members = BSM_NEW(b->context, Member, p->count);
  for (int i = 0; i < p->count; i++)
    members[i] = (Member){p->element[i], renamed[b->colours[p->element[i]]],
                          p->entries.starts[i + 1] - p->entries.starts[i]};
  qsort(members, p->count, sizeof *members, compare_members);
  c->element = BSM_NEW(b->context, int, p->count);
  for (int i = 0; i < p->count; i++) {
    c->element[i] = members[i].element;
    c->starts[members[i].colour + 1] = i + 1;
    b->colours[members[i].element] = members[i].colour;
    c->numbers[members[i].element] = i;
  }
}

static void find_groups(bsm_colouring *c, const bsm_quadratic *terms)
{
  for (int f = 0; f < terms->form_count; f++) {
    bsm_group *group = &c->forms[terms->forms[f].group];
    group->first = group->count++ == 0 ? f : group->first;
    group->end = f + 1;
  }
}

static bool are_linked(const Builder *b, int colour, int other)
{
  return colour != other && colour < b->colouring->wide && other < b->colouring->wide;
}

static void make_slabs(Builder *b)
{
  const bsm_quadratic *terms = b->terms;
  bsm_colouring *c = b->colouring;
  for (const bsm_form *form = terms->forms; form < terms->forms + terms->form_count; form++)
    for (int e = form->start; e < form->end; e++) {
      const int colour = b->colours[terms->elements[e]];
      const bsm_form *partner = &terms->forms[form->partner];
      for (int k = partner->start; k < partner->end && colour < c->wide; k++)
        b->room[colour][form->group] += are_linked(b, colour, b->colours[terms->elements[k]]);
    }
  for (int colour = 0; colour < c->count; colour++) {
    c->slabs[colour] = BSM_NEW(b->context, bsm_slab, c->group_count);
    for (int group = 0; group < c->group_count && colour < c->wide; group++) {
      const bsm_int room = b->room[colour][group];
      bsm_slab *slab = &c->slabs[colour][group];
      if (room == 0)
        continue;
      slab->links = (bsm_lists){BSM_NEW(b->context, bsm_int, bsm_colour_size(c, colour) + 1),
                                BSM_NEW(b->context, int, room)};
      slab->values = BSM_NEW(b->context, double, room);
    }
  }
}

static void add_to(const Builder *b, double **column, int colour, int row, double value)
{
  if (value == 0)
    return;
  if (!*column)
    *column = bsm_allocate(b->context, bsm_colour_size(b->colouring, colour));
  (*column)[row] += value;
}

static void add_link(const Builder *b, bsm_slab *slab, int row, int number, double value)
{
  bsm_int *at = &b->latest[number], *end = &slab->links.starts[row + 1];
  if (*at < slab->links.starts[row] || *at >= *end || slab->links.items[*at] != number)
    *at = (*end)++;
  slab->links.items[*at] = number;
  slab->values[*at] += value;
}

static void fill_row(const Builder *b, int colour, int row)
{
  const bsm_colouring *c = b->colouring;
  const bsm_quadratic *terms = b->terms;
  const bsm_pattern *p = b->pattern;
  for (bsm_slab *slab = c->slabs[colour]; slab < c->slabs[colour] + c->group_count; slab++)
    if (slab->values)
      slab->links.starts[row + 1] = slab->links.starts[row];
  const int place = p->place[c->element[c->starts[colour] + row]];
  for (bsm_int k = p->entries.starts[place]; k < p->entries.starts[place + 1]; k++) {
    const int entry = p->entries.items[k];
    const bsm_form *form = &terms->forms[p->owners[entry]];
    const bsm_form *partner = &terms->forms[form->partner];
    if (form->own == 0)
      continue;
    bsm_slab *slab = &c->slabs[colour][form->group];
    const double multiple = form->own * terms->coefficients[entry];
    add_to(b, &slab->pull, colour, row, -multiple * partner->offset);
    for (int e = partner->start; e < partner->end; e++) {
      const int other = b->colours[terms->elements[e]];
      add_to(b, &slab->sums[other], colour, row, multiple * terms->coefficients[e]);
      if (are_linked(b, colour, other))
        add_link(b, slab, row, c->numbers[terms->elements[e]], multiple * terms->coefficients[e]);
    }
  }
}

const bsm_colouring *bsm_colouring_new(bsm_context *context, const bsm_gaussian *block,
                                       const bsm_int *ends)
{
  if (block->pattern.all_dense)
    return NULL;
  bsm_colouring *c = BSM_NEW(context, bsm_colouring, 1);
  c->group_count = block->group_count;
  c->numbers = BSM_NEW(context, int, block->size);
  Builder b = {context,
               &block->terms,
               &block->pattern,
               c,
               .colours = BSM_NEW(context, int, block->size),
               .latest = BSM_NEW(context, bsm_int, block->size)};
  int sizes[BSM_MOST_COLOURS] = {0};
  if (!choose_colours(&b, block->size, ends, sizes))
    return NULL;
  for (int colour = 0; colour < c->count; colour++)
    c->wide += sizes[colour] > 1;
  if (c->wide == 0 || c->wide > BSM_MOST_WIDE)
    return NULL;
  number_elements(&b, sizes);
  find_groups(c, &block->terms);
  make_slabs(&b);
  for (int colour = 0; colour < c->count; colour++)
    for (int row = 0; row < bsm_colour_size(c, colour); row++)
      fill_row(&b, colour, row);
  return c;
}
