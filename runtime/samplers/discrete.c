/* Symmetric Metropolis moves of discrete unknowns, one, two and three at a time. The joint moves
 * serve those that a constraint, or a close likelihood, ties together. */
#include "samplers/moves.h"

#include "bsm_math.h"

enum { GROUP = 3, FEW_VALUES = 8, FEW_SITES = 4 };
static const double aimed_acceptance = 0.35;

typedef struct {
  bsm_int variable, element;
  bsm_bounds bounds;
} Site;

typedef struct {
  bsm_move move;
  const bsm_crew *crew;
  const bsm_density *density;
  bool singly;
  bsm_int count;
  Site *sites;
  double **reaches; /* for each chain and site */
  double **points;  /* each chain's coordinates, which stay as they are */
} Discrete;

/* New values for some sites. */
typedef struct {
  bsm_int count;
  bsm_int sites[GROUP];
  double values[GROUP];
} Change;

static double *value_of(const Discrete *self, const bsm_chain *chain, bsm_int site)
{
  return bsm_chain_values(self->crew, chain, self->sites[site].variable) +
         self->sites[site].element;
}

static double score(const Discrete *self, bsm_chain *chain)
{
  return self->density ? bsm_density_at(self->density, chain, self->points[chain->index], NULL)
                       : bsm_chain_log_joint(self->crew, chain);
}

static void exchange(const Discrete *self, bsm_chain *chain, Change *change)
{
  for (bsm_int k = 0; k < change->count; k++) {
    double *value = value_of(self, chain, change->sites[k]);
    const double old = *value;
    *value = change->values[k];
    change->values[k] = old;
  }
}

/* Barker's test is a Gibbs draw for a switch; Metropolis's would flip an idle one every time. */
static bool try_change(const Discrete *self, bsm_chain *chain, Change change, bool barker,
                       double *log_density)
{
  bool differs = false;
  for (bsm_int k = 0; k < change.count; k++) {
    const bsm_bounds bounds = self->sites[change.sites[k]].bounds;
    if (!(bounds.lo <= change.values[k] && change.values[k] <= bounds.hi))
      return false;
    differs |= change.values[k] != *value_of(self, chain, change.sites[k]);
  }
  if (!differs)
    return false;
  exchange(self, chain, &change);
  const double proposed = score(self, chain), rise = proposed - *log_density;
  if (isfinite(proposed) && bsm_chain_accepts(chain, barker ? -bsm_softplus(-rise) : rise)) {
    *log_density = proposed;
    return true;
  }
  exchange(self, chain, &change);
  return false;
}

static double draw_offset(const Discrete *self, bsm_chain *chain, bsm_int site)
{
  const double u = 2 * bsm_rng_uniform(&chain->rng) - 1;
  return copysign(ceil(self->reaches[chain->index][site] * u * u), u);
}

static double draw_other_value(const Discrete *self, bsm_chain *chain, bsm_int site)
{
  const bsm_bounds bounds = self->sites[site].bounds;
  const double value = *value_of(self, chain, site), others = bounds.hi - bounds.lo;
  if (others >= FEW_VALUES)
    return value + draw_offset(self, chain, site);
  const double other = bounds.lo + floor(others * bsm_rng_uniform(&chain->rng));
  return other + (other >= value);
}

static void move_singly(const Discrete *self, bsm_chain *chain, double gain, double *log_density)
{
  for (bsm_int site = 0; site < self->count; site++) {
    const double others = self->sites[site].bounds.hi - self->sites[site].bounds.lo;
    double *reach = &self->reaches[chain->index][site];
    for (bsm_int k = others >= FEW_VALUES && self->count <= FEW_SITES ? 3 : 1; k > 0; k--) {
      const Change change = {1, {site}, {draw_other_value(self, chain, site)}};
      const bool moved = try_change(self, chain, change, others == 1, log_density);
      if (gain > 0)
        *reach = fmin(1e15, fmax(2, *reach * exp(gain * (moved - aimed_acceptance))));
    }
  }
}

/* Draws two or three sites; then exchanges two values, moves an amount from one to the other or
 * to both, or changes each by itself. */
static Change draw_joint_change(const Discrete *self, bsm_chain *chain)
{
  enum { SWAP, TRANSFER, SHIFT, PAIR, TRIPLE, KINDS };
  const bsm_int kind = bsm_rng_below(&chain->rng, self->count > 2 ? KINDS : TRIPLE);
  Change change = {.count = kind == TRIPLE ? 3 : 2};
  for (bsm_int k = 0; k < change.count; k++) {
    do
      change.sites[k] = bsm_rng_below(&chain->rng, self->count);
    while (bsm_is_listed(change.sites, k, change.sites[k]));
    change.values[k] = draw_other_value(self, chain, change.sites[k]);
  }
  const double first = *value_of(self, chain, change.sites[0]);
  const double second = *value_of(self, chain, change.sites[1]);
  if (kind == SWAP) {
    change.values[0] = second;
    change.values[1] = first;
  } else if (kind == TRANSFER || kind == SHIFT) {
    change.values[1] = second + (kind == SHIFT ? 1 : -1) * (change.values[0] - first);
  }
  return change;
}

static void step(bsm_move *move, bsm_chain *chain, const bsm_phase *phase, bsm_draw *draw)
{
  (void)draw;
  const Discrete *self = (const Discrete *)move;
  if (self->density)
    bsm_density_read(self->density, chain, self->points[chain->index]);
  double log_density = score(self, chain);
  const double gain = phase->stage == BSM_KEEPING ? 0 : 4 / sqrt((double)phase->length);
  if (self->singly)
    move_singly(self, chain, gain, &log_density);
  for (bsm_int k = 0; self->count > 1 && k < 4 + self->count / 2; k++)
    try_change(self, chain, draw_joint_change(self, chain), false, &log_density);
  if (self->density) {
    bsm_density_write(self->density, chain, self->points[chain->index]);
    bsm_density_restore(self->density, chain);
  } else {
    score(self, chain); /* a refused change has left its mark on the stored named values */
  }
}

bsm_move *bsm_discrete_new(const bsm_crew *crew, const bsm_int *variables, bsm_int count,
                           const bsm_density *density, bool singly)
{
  Discrete *self = BSM_NEW(crew->context, Discrete, 1);
  *self = (Discrete){
      .move = {.description = singly ? "single and joint Metropolis moves" : "joint moves",
               .step = step},
      .crew = crew,
      .density = density,
      .singly = singly,
      .reaches = BSM_NEW(crew->context, double *, crew->count),
      .points = BSM_NEW(crew->context, double *, crew->count)};
  for (bsm_int k = 0; k < count; k++) {
    const bsm_bounds bounds = bsm_variable_bounds(crew, variables[k]);
    for (bsm_int e = 0; e < crew->instance->shapes[variables[k]].count; e++)
      if (bsm_is_free(crew, variables[k], e))
        *BSM_APPEND(crew->context, self->sites, self->count) = (Site){variables[k], e, bounds};
  }
  for (bsm_int c = 0; c < crew->count; c++) {
    self->points[c] = density ? bsm_crew_doubles(crew, density->size) : NULL;
    self->reaches[c] = bsm_crew_doubles(crew, self->count);
    for (bsm_int site = 0; site < self->count; site++)
      self->reaches[c][site] = 4;
  }
  return &self->move;
}
