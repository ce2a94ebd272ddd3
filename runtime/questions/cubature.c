/* Products of the 7-point Kronrod extension of the 4-point Lobatto rule (Gander and Gautschi 2000).
 * Its nodes include a cell's ends, so a wall cannot hide between the last node and the edge. */
#include "questions/cubature.h"

#include "math/dense.h"
#include "samplers/ridges.h"

#include <inttypes.h>
#include <math.h>

enum { NODES = 7, MOST_NODES = NODES * NODES * NODES, SIZE = BSM_CUBATURE_SIZE };
enum { WITNESSES = 2048, RIDGE_WITNESSES = 1 << 16, MOST_WITNESSES = 1 << 17 };

static const double nodes[NODES] = {
    0, 0.09175170953613698, 0.27639320225002106, 0.5, 0.7236067977499789, 0.908248290463863, 1};
static const double fine_weights[NODES] = {11.0 / 420,  36.0 / 245, 125.0 / 588, 8.0 / 35,
                                           125.0 / 588, 36.0 / 245, 11.0 / 420};
static const double coarse_weights[NODES] = {1.0 / 12, 0, 5.0 / 12, 0, 5.0 / 12, 0, 1.0 / 12};

/* By the number of coordinates. The tolerance is of the coarse rule, so it is cautious. */
static const struct {
  bsm_int cuts; /* a power of 2 */
  double tolerance, usual_points, most_points;
} efforts[] = {{0}, {64, 1e-9, 1500, 2e5}, {8, 2e-6, 15000, 1e6}, {4, 2e-4, 150000, 3e6}};
static const double affordable_cost = 1e10, unseen_ratio = 1.5;
/* Beyond the horizon, rounding in terms that should cancel can show mass where there is none. True
 * mass there has come through the rim, and is at most so many times the rim's. */
static const double rim_start = 12, horizon = 16, longest_tail = 1000;

static bsm_int size_of(const bsm_cubature *cubature)
{
  return cubature->modes->density->size;
}

void bsm_cubature_check(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  if (density->leftover_count > 0)
    bsm_fail(crew->context,
             "--method quadrature integrates only real unknowns, and cannot sum out %s",
             bsm_crew_names(crew, density->leftovers, density->leftover_count));
  if (density->size > SIZE)
    bsm_fail(crew->context,
             "--method quadrature takes at most %d real unknowns, and %" PRId64
             " are left here (%s)",
             SIZE, density->size, density->target->description);
}

double bsm_cubature_cost(const bsm_density *density)
{
  return efforts[density->size].usual_points * density->cost;
}

/* The chart's part in a mixture of Student-t densities, one at each mode. */
static double log_share(const bsm_cubature *cubature, const bsm_mode *chart, const double *x)
{
  const bsm_modes *modes = cubature->modes;
  if (modes->count == 1)
    return 0;
  double z[SIZE], total = 0;
  const double own = 8 + bsm_mode_whiten(size_of(cubature), chart, x, z);
  for (const bsm_mode *mode = modes->list; mode < modes->list + modes->count; mode++)
    total += exp(mode->peak.log_density - chart->peak.log_density +
                 8 * log(own / (8 + bsm_mode_whiten(size_of(cubature), mode, x, z))));
  return -log(total);
}

/* From u in (-1, 1) to standard units: nearly straight in the middle, and reaching so far that the
 * heaviest tail dies away. It returns the slope, which is 0 at the ends. */
static double unfold(double u, double *z)
{
  const double room = 1 - u * u, t = 1.5 * u / room;
  const double gain = fabs(t) < 100 ? expm1(fabs(t)) : 0, growth = 1 + gain;
  *z = copysign(gain + gain / growth, t) / 2;
  return fabs(t) < 100 ? 0.75 * (growth + 1 / growth) * (1 + u * u) / (room * room) : 0;
}

static double fold(double z)
{
  const double t = asinh(z);
  return 2 * t / (1.5 + sqrt(2.25 + 4 * t * t));
}

/* How far a point is from its chart's mode, as the log of a ratio of the model's own values. */
static double remoteness(const bsm_cubature *cubature, const bsm_mode *chart, const double *x)
{
  const bsm_int size = size_of(cubature);
  double greatest = 0;
  for (bsm_int j = 0; j < size; j++) {
    const double offset = fabs(x[j] - chart->peak.x[j]), *row = chart->factor + j * size;
    if (cubature->logarithmic[j])
      greatest = fmax(greatest, offset);
    else if (offset > 1e5)
      greatest = fmax(greatest, log(offset / fmax(1, sqrt(bsm_dot(j + 1, row, row)))));
  }
  return greatest;
}

double bsm_cell_point(const bsm_cubature *cubature, const bsm_cell *cell, const double *shares,
                      double *x)
{
  double z[SIZE], volume = 1;
  for (bsm_int j = 0; j < size_of(cubature); j++)
    volume *= cell->width[j] * unfold(cell->lo[j] + shares[j] * cell->width[j], &z[j]);
  bsm_mode_colour(size_of(cubature), cell->chart, z, x);
  if (cubature->shortened && remoteness(cubature, cell->chart, x) > horizon)
    return -INFINITY;
  return log(volume) + cell->chart->log_volume + log_share(cubature, cell->chart, x) -
         cubature->log_unit;
}

bsm_layout bsm_layout_of_nodes(bsm_int size)
{
  return (bsm_layout){size, size == 1 ? NODES : size == 2 ? NODES * NODES : MOST_NODES, false};
}

/* Writes the shares of the k-th point, and returns its weight. `shift` tells the cells apart. */
static double lay_out(bsm_layout layout, bsm_int k, double shift, double *shares)
{
  static const double strides[][SIZE] = {
      {0}, {0}, {0, 0.6180339887498949}, {0, 0.7548776662466927, 0.5698402909980532}};
  double weight = 1;
  for (bsm_int j = 0, digits = k; j < layout.size && !layout.even; j++, digits /= NODES) {
    shares[j] = nodes[digits % NODES];
    weight *= fine_weights[digits % NODES];
  }
  for (bsm_int j = 0; j < layout.size && layout.even; j++) {
    const double turns = ((double)k + shift) * strides[layout.size][j];
    shares[j] = j == 0 ? ((double)k + 0.5) / (double)layout.count : turns - floor(turns);
  }
  return layout.even ? 1 / (double)layout.count : weight;
}

void bsm_cell_weigh(const bsm_cubature *cubature, const bsm_cell *cell, bsm_layout layout,
                    double *points, double *masses)
{
  const bsm_density *density = cubature->modes->density;
  const double shift = layout.even ? (double)(cell - cubature->cells) * 1009 : 0;
  _Alignas(64) double strip[SIZE * BSM_STRIP + BSM_PADDING] = {0};
  double shares[SIZE] = {0}, log_factors[BSM_STRIP], scores[BSM_STRIP];
  for (bsm_int first = 0; first < layout.count; first += BSM_STRIP) {
    const bsm_int count = layout.count - first < BSM_STRIP ? layout.count - first : BSM_STRIP;
    for (bsm_int p = 0; p < count; p++) {
      double *x = points + (first + p) * layout.size;
      masses[first + p] = lay_out(layout, first + p, shift, shares);
      log_factors[p] = bsm_cell_point(cubature, cell, shares, x);
      bsm_strip_put(layout.size, strip, p, x);
    }
    bsm_density_of_points(density, density->crew->chains[0], strip, count, scores);
    for (bsm_int p = 0; p < count; p++)
      masses[first + p] *= exp(scores[p] + log_factors[p]);
  }
}

static void measure(bsm_cubature *cubature, bsm_cell *cell)
{
  const bsm_layout layout = bsm_layout_of_nodes(size_of(cubature));
  double points[SIZE * MOST_NODES], masses[MOST_NODES], coarse[SIZE] = {0};
  bsm_cell_weigh(cubature, cell, layout, points, masses);
  cubature->evaluations += layout.count;
  cell->mass = cell->error = cell->ceiling = cell->rim = cell->beyond = 0;
  for (bsm_int k = 0; k < layout.count; k++) {
    double height = masses[k];
    for (bsm_int j = 0, digits = k; j < layout.size; j++, digits /= NODES) {
      coarse[j] += masses[k] * coarse_weights[digits % NODES] / fine_weights[digits % NODES];
      height /= fine_weights[digits % NODES];
    }
    const double remote =
        masses[k] > 0 ? remoteness(cubature, cell->chart, points + k * layout.size) : 0;
    if (remote > rim_start)
      *(remote > horizon ? &cell->beyond : &cell->rim) += masses[k];
    cell->mass += masses[k];
    cell->ceiling = fmax(cell->ceiling, height);
  }
  cell->roughest_axis = 0;
  for (bsm_int j = 0; j < layout.size; j++) {
    cell->error += fabs(coarse[j] - cell->mass);
    if (fabs(coarse[j] - cell->mass) > fabs(coarse[cell->roughest_axis] - cell->mass))
      cell->roughest_axis = j;
  }
}

static double volume_of(const bsm_cubature *cubature, const bsm_cell *cell)
{
  double volume = 1;
  for (bsm_int j = 0; j < size_of(cubature); j++)
    volume *= cell->width[j];
  return volume;
}

/* The share of the mass that lies far above the nodes around it, by witnesses that were not heard.
 */
static double audit(const bsm_cubature *cubature)
{
  double missed = 0;
  for (const bsm_cell *cell = cubature->cells; cell < cubature->cells + cubature->count; cell++)
    for (const bsm_witness *w = cell->witnesses; w < cell->witnesses + cell->witness_count; w++)
      if (w->height * volume_of(cubature, cell) > unseen_ratio * cell->ceiling)
        missed += w->mass;
  return missed;
}

/* A witness far above every node shows mass that the rule has not seen. */
static void hear_witnesses(bsm_cubature *cubature, bsm_cell *cell)
{
  double highest = 0;
  bsm_int widest = 0;
  for (bsm_int k = 0; k < cell->witness_count; k++)
    if (!cell->witnesses[k].auditor)
      highest = fmax(highest, cell->witnesses[k].height);
  highest *= volume_of(cubature, cell);
  for (bsm_int j = 0; j < size_of(cubature); j++)
    widest = cell->width[j] > cell->width[widest] ? j : widest;
  if (highest > unseen_ratio * cell->ceiling) {
    cell->error += highest;
    cell->roughest_axis = widest;
    cubature->ridged |= highest > 10 * cell->ceiling && highest > 1.0 / WITNESSES &&
                        cell->width[widest] * (double)efforts[size_of(cubature)].cuts < 1;
  }
  cell->ceiling = fmax(cell->ceiling, highest);
}

/* The cells are a heap, with the largest error first. */
static void push(bsm_cubature *cubature, bsm_cell cell)
{
  measure(cubature, &cell);
  hear_witnesses(cubature, &cell);
  bsm_int place = cubature->count++;
  for (; place > 0 && cubature->cells[(place - 1) / 2].error < cell.error; place = (place - 1) / 2)
    cubature->cells[place] = cubature->cells[(place - 1) / 2];
  cubature->cells[place] = cell;
}

static bsm_cell pop(bsm_cubature *cubature)
{
  bsm_cell *cells = cubature->cells;
  const bsm_cell top = cells[0], last = cells[--cubature->count];
  bsm_int place = 0;
  for (bsm_int child = 1; child < cubature->count; child = 2 * place + 1) {
    child += child + 1 < cubature->count && cells[child + 1].error > cells[child].error;
    if (cells[child].error <= last.error)
      break;
    cells[place] = cells[child];
    place = child;
  }
  cells[place] = last;
  return top;
}

/* Leaves the cell its lower half, and returns the upper. */
static bsm_cell halve(bsm_cell *cell, bsm_int axis)
{
  cell->width[axis] /= 2;
  bsm_cell upper = *cell;
  upper.lo[axis] += cell->width[axis];
  bsm_int below = 0;
  for (bsm_int k = 0; k < cell->witness_count; k++)
    if (cell->witnesses[k].u[axis] < upper.lo[axis]) {
      const bsm_witness witness = cell->witnesses[k];
      cell->witnesses[k] = cell->witnesses[below];
      cell->witnesses[below++] = witness;
    }
  upper.witnesses += below;
  upper.witness_count -= below;
  cell->witness_count = below;
  return upper;
}

static void cut_evenly(bsm_cubature *cubature, bsm_cell cell)
{
  for (bsm_int j = 0; j < size_of(cubature); j++)
    while (cell.width[j] * (double)efforts[size_of(cubature)].cuts > 2)
      cut_evenly(cubature, halve(&cell, j));
  push(cubature, cell);
}

/* Draws that lie along whatever ridges lead from the modes. */
static const bsm_sample *draw_witnesses(bsm_cubature *cubature)
{
  const bsm_modes *modes = cubature->modes;
  bsm_sample *sample = bsm_sample_new(modes->density, WITNESSES);
  bsm_proposal *proposal = bsm_proposal_new(modes);
  bsm_sample_draw(sample, proposal, WITNESSES);
  if (modes->density->size == 1 || !bsm_ridges_cover(modes, sample, proposal, true))
    return sample;
  sample = bsm_sample_new(modes->density, MOST_WITNESSES);
  bsm_sample_draw(sample, proposal, RIDGE_WITNESSES);
  cubature->auditors = RIDGE_WITNESSES / 4;
  if (proposal->count == BSM_MOST_COMPONENTS)
    bsm_ridges_add_points(modes, sample, MOST_WITNESSES);
  return sample;
}

static void add_chart(bsm_cubature *cubature, const bsm_mode *mode, const bsm_sample *sample)
{
  const bsm_int size = size_of(cubature);
  bsm_witness *witnesses = BSM_NEW(sample->density->crew->context, bsm_witness, sample->count);
  bsm_int count = 0;
  for (bsm_int p = 0; p < sample->count; p++) {
    const bsm_cell unit = {mode, .width = {1, 1, 1}};
    bsm_witness *witness = &witnesses[count];
    double x[SIZE], z[SIZE];
    bsm_strip_get(size, bsm_sample_strip(sample, p - p % BSM_STRIP), p % BSM_STRIP, x);
    bsm_mode_whiten(size, mode, x, z);
    witness->auditor = p < cubature->auditors;
    witness->mass = witness->auditor ? sample->weights[p] * exp(log_share(cubature, mode, x)) /
                                           (double)cubature->auditors
                                     : 0;
    for (bsm_int j = 0; j < size; j++)
      witness->u[j] = fold(z[j]);
    witness->height =
        exp(sample->log_densities[p] + bsm_cell_point(cubature, &unit, witness->u, x));
    count += witness->height > efforts[size].tolerance;
  }
  cut_evenly(cubature, (bsm_cell){mode, witnesses, count, {-1, -1, -1}, .width = {2, 2, 2}});
}

static void total_up(bsm_cubature *cubature)
{
  double mass = 0, error = 0, rim = 0, beyond = 0;
  for (bsm_int k = 0; k < cubature->count; k++) {
    mass += cubature->cells[k].mass;
    error += cubature->cells[k].error;
    rim += cubature->cells[k].rim;
    beyond += cubature->cells[k].beyond;
  }
  cubature->log_mass = cubature->log_unit + log(mass);
  cubature->error = error / mass;
  cubature->rim = rim / mass;
  cubature->beyond = beyond / mass;
}

static void halve_worst(bsm_cubature *cubature)
{
  bsm_cell cell = pop(cubature);
  push(cubature, halve(&cell, cell.roughest_axis));
  push(cubature, cell);
}

static void integrate(bsm_cubature *cubature, const bsm_sample *sample, bsm_int most_cells)
{
  const bsm_modes *modes = cubature->modes;
  cubature->count = 0;
  cubature->ridged = false;
  for (bsm_int m = 0; m < modes->count; m++)
    add_chart(cubature, &modes->list[m], sample);
  total_up(cubature);
  while (cubature->error > efforts[size_of(cubature)].tolerance && cubature->count < most_cells &&
         !bsm_crew_interrupted(modes->density->crew)) {
    for (bsm_int k = 1 + cubature->count / 16; k > 0 && cubature->count < most_cells; k--)
      halve_worst(cubature);
    total_up(cubature);
  }
  /* More may lie between the witnesses. */
  if (cubature->ridged)
    cubature->error += 4.0 / WITNESSES;
  cubature->error += 4 * audit(cubature);
  if (cubature->shortened)
    cubature->error += cubature->rim;
}

static bool has_mirage(const bsm_cubature *cubature)
{
  return !(cubature->beyond < efforts[size_of(cubature)].tolerance + longest_tail * cubature->rim);
}

bsm_cubature *bsm_cubature_new(const bsm_modes *modes)
{
  const bsm_density *density = modes->density;
  const bsm_int size = density->size;
  const double points = fmin(efforts[size].most_points,
                             fmax(2 * efforts[size].usual_points, affordable_cost / density->cost));
  const bsm_int first_cells = (bsm_int)pow((double)efforts[size].cuts, (double)size);
  const bsm_int most =
      modes->count * first_cells + (bsm_int)points / bsm_layout_of_nodes(size).count / 2;
  bsm_cubature *cubature = BSM_NEW(density->crew->context, bsm_cubature, 1);
  *cubature = (bsm_cubature){modes, BSM_NEW(density->crew->context, bsm_cell, most),
                             .log_unit = modes->list->log_mass};
  for (bsm_int j = 0; j < size; j++) {
    const bsm_bounds bounds = bsm_variable_bounds(density->crew, bsm_density_variable(density, j));
    cubature->logarithmic[j] = isfinite(bounds.lo) || isfinite(bounds.hi);
  }
  const bsm_sample *sample = draw_witnesses(cubature);
  integrate(cubature, sample, most);
  cubature->shortened = has_mirage(cubature);
  if (cubature->shortened)
    integrate(cubature, sample, most);
  return cubature;
}
