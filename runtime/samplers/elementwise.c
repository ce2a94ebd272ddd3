/* Moves all the elements of a variable in lock step, when each is independent of the others: by
 * enumeration if they have few values, and else by slice sampling from an interval whose width is
 * learnt. Giving up after a fixed number of shrinks leaves the move reversible; after one, it is
 * a Metropolis move. */
#include "samplers/moves.h"

#include "bsm_math.h"

enum { MOST_LISTED = 32, FEW_ELEMENTS = 4, SHRINKS_FOR_FEW = 60, SHRINKS_FOR_MANY = 6 };
enum { MENDING_ROUNDS = 60 };
static const double aimed_first_hits = 0.35, widened_share = 0.125, most_widening = 256;

/* Where an element is on the line along which it is sliced. */
typedef struct {
  double value; /* before the move */
  double origin, trial, left, right;
  double level; /* NaN once it has moved */
  double width;
} Element;

typedef struct {
  bsm_move move;
  const bsm_crew *crew;
  const bsm_update *update;
  bsm_int variable, count, shrinks;
  bsm_bounds bounds;
  bool discrete;
  Element **elements; /* for each chain */
  double **scores;
} Elementwise;

static bool is_allowed(bsm_bounds bounds, bool discrete, double value)
{
  return discrete ? bounds.lo <= value && value <= bounds.hi && fabs(value) < 0x1p53
                  : bounds.lo < value && value < bounds.hi;
}

/* An integer owns a unit of the line. A bounded real is stretched over the whole of it. */
static double place_of(const Elementwise *self, bsm_rng *rng, double value)
{
  if (self->discrete)
    return value + bsm_rng_uniform(rng);
  const bsm_bounds b = self->bounds;
  if (!isfinite(b.lo) && !isfinite(b.hi))
    return value;
  const double place =
      (isfinite(b.lo) ? log(value - b.lo) : 0) - (isfinite(b.hi) ? log(b.hi - value) : 0);
  return fmax(-745, fmin(745, place));
}

static double value_at(const Elementwise *self, double place)
{
  const bsm_bounds b = self->bounds;
  if (self->discrete)
    return floor(place);
  if (isfinite(b.lo))
    return b.lo + (isfinite(b.hi) ? (b.hi - b.lo) * bsm_inv_logit(place) : exp(place));
  return isfinite(b.hi) ? b.hi - exp(-place) : place;
}

static double log_slope_at(const Elementwise *self, double place)
{
  const bsm_bounds b = self->bounds;
  if (self->discrete)
    return 0;
  if (isfinite(b.lo))
    return isfinite(b.hi) ? place - 2 * bsm_softplus(place) : place;
  return isfinite(b.hi) ? -place : 0;
}

static const double *score(const Elementwise *self, bsm_chain *chain)
{
  self->update->local(self->crew->data, chain->state, self->scores[chain->index]);
  chain->evaluations++;
  return self->scores[chain->index];
}

/* The possible values of a whole number may lie far apart, so its slices are sometimes far wider.
 */
static double draw_widening(const Elementwise *self, bsm_rng *rng, const bsm_phase *phase)
{
  const bool widens =
      self->discrete && phase->stage == BSM_KEEPING && bsm_rng_uniform(rng) < widened_share;
  return widens ? pow(most_widening, bsm_rng_uniform(rng)) : 1;
}

static void open_slices(const Elementwise *self, bsm_chain *chain, const double *values,
                        double widening)
{
  const bsm_shape *shape = &self->crew->instance->shapes[self->variable];
  const double *scores = score(self, chain);
  for (bsm_int e = 0; e < self->count; e++) {
    Element *element = &self->elements[chain->index][e];
    element->level = NAN;
    if (!bsm_element_exists(shape, e))
      continue;
    element->value = values[e];
    element->origin = place_of(self, &chain->rng, values[e]);
    element->left = element->origin - widening * element->width * bsm_rng_uniform(&chain->rng);
    element->right = element->left + widening * element->width;
    element->level = (isfinite(scores[e]) ? scores[e] : -INFINITY) +
                     log_slope_at(self, element->origin) -
                     bsm_standard_exponential_draw(&chain->rng);
  }
}

static void propose(const Elementwise *self, bsm_chain *chain, double *values)
{
  for (bsm_int e = 0; e < self->count; e++) {
    Element *element = &self->elements[chain->index][e];
    if (isnan(element->level))
      continue;
    element->trial =
        element->left + (element->right - element->left) * bsm_rng_uniform(&chain->rng);
    const double value = value_at(self, element->trial);
    values[e] = is_allowed(self->bounds, self->discrete, value) ? value : element->value;
  }
}

/* Returns how many elements have still not moved. */
static bsm_int judge(const Elementwise *self, bsm_chain *chain, double *values, bsm_int round,
                     double gain)
{
  const double *scores = score(self, chain);
  const double growth = exp(gain * (1 - aimed_first_hits)), decay = exp(-gain * aimed_first_hits);
  bsm_int waiting = 0;
  for (bsm_int e = 0; e < self->count; e++) {
    Element *element = &self->elements[chain->index][e];
    if (isnan(element->level))
      continue;
    const bool allowed = values[e] != element->value || values[e] == value_at(self, element->trial);
    const bool hit = allowed && isfinite(scores[e]) &&
                     scores[e] + log_slope_at(self, element->trial) > element->level;
    /* Many misses show a width that is far too great, and must bring it down quickly; but not
     * where no value has density, as while a child's draw has underflowed to 0. */
    if (isfinite(element->level) && (round == 0 || (round >= 4 && !hit)))
      element->width = fmin(1e300, element->width * (hit ? growth : decay));
    if (hit) {
      element->level = NAN;
      continue;
    }
    *(element->trial < element->origin ? &element->left : &element->right) = element->trial;
    values[e] = element->value;
    waiting++;
  }
  return waiting;
}

static void slice(bsm_move *move, bsm_chain *chain, const bsm_phase *phase, bsm_draw *draw)
{
  const Elementwise *self = (const Elementwise *)move;
  double *values = bsm_chain_values(self->crew, chain, self->variable);
  const double gain =
      phase->stage == BSM_KEEPING ? 0 : 3 / sqrt((double)(phase->length + phase->step) / 4);
  open_slices(self, chain, values, draw_widening(self, &chain->rng, phase));
  bsm_int waiting = self->count;
  for (bsm_int round = 0; round < self->shrinks && waiting > 0; round++) {
    propose(self, chain, values);
    waiting = judge(self, chain, values, round, gain);
  }
  draw->acceptance = fmin(draw->acceptance, 1 - (double)waiting / (double)self->count);
}

/* The value whose log density is greatest after Gumbel noise is a draw. */
static void enumerate(bsm_move *move, bsm_chain *chain, const bsm_phase *phase, bsm_draw *draw)
{
  (void)phase;
  (void)draw;
  const Elementwise *self = (const Elementwise *)move;
  double *values = bsm_chain_values(self->crew, chain, self->variable);
  Element *elements = self->elements[chain->index];
  for (bsm_int e = 0; e < self->count; e++)
    elements[e] = (Element){.value = values[e], .level = -INFINITY};
  for (bsm_int value = (bsm_int)self->bounds.lo; value <= (bsm_int)self->bounds.hi; value++) {
    for (bsm_int e = 0; e < self->count; e++)
      values[e] = (double)value;
    const double *scores = score(self, chain);
    for (bsm_int e = 0; e < self->count; e++) {
      const double noisy = scores[e] - log(bsm_standard_exponential_draw(&chain->rng));
      if (noisy > elements[e].level)
        elements[e] = (Element){.value = (double)value, .level = noisy};
    }
  }
  for (bsm_int e = 0; e < self->count; e++)
    values[e] = elements[e].value;
}

/* The chains share the geometric mean of their widths. */
static bool adapt(bsm_move *move, const bsm_phase *phase)
{
  const Elementwise *self = (const Elementwise *)move;
  const bsm_int chains = self->crew->count;
  for (bsm_int e = 0; e < self->count; e++) {
    double sum = 0;
    for (bsm_int c = 0; c < chains; c++)
      sum += log(self->elements[c][e].width);
    const double width = fmax(self->discrete ? 3 : 1e-300, exp(sum / (double)chains));
    for (bsm_int c = 0; c < chains; c++)
      self->elements[c][e].width = width;
  }
  return phase->window >= 2;
}

bsm_move *bsm_elementwise_new(const bsm_crew *crew, const bsm_update *update)
{
  const bsm_int variable = update->variables[0], count = crew->instance->shapes[variable].count;
  Elementwise *self = BSM_NEW(crew->context, Elementwise, 1);
  *self = (Elementwise){.move = {.description = "slice sampling", .step = slice, .adapt = adapt},
                        .crew = crew,
                        .update = update,
                        .variable = variable,
                        .count = count,
                        .shrinks = count <= FEW_ELEMENTS ? SHRINKS_FOR_FEW : SHRINKS_FOR_MANY,
                        .bounds = bsm_variable_bounds(crew, variable),
                        .discrete = bsm_is_discrete(crew, variable),
                        .elements = BSM_NEW(crew->context, Element *, crew->count),
                        .scores = BSM_NEW(crew->context, double *, crew->count)};
  if (update->method == BSM_BY_METROPOLIS) {
    self->move.description = "Metropolis";
    self->shrinks = 1;
  } else if (self->discrete && self->bounds.hi - self->bounds.lo < MOST_LISTED) {
    self->move = (bsm_move){.description = "enumeration", .step = enumerate};
  }
  for (bsm_int c = 0; c < crew->count; c++) {
    self->elements[c] = bsm_crew_bytes(crew, sizeof(Element) * (size_t)count);
    self->scores[c] = bsm_crew_doubles(crew, count);
    for (bsm_int e = 0; e < count; e++)
      self->elements[c][e].width = 3;
  }
  return &self->move;
}

void bsm_elementwise_mend(const bsm_crew *crew, const bsm_update *update, bsm_chain *chain)
{
  const bsm_int variable = update->variables[0];
  const bsm_shape *shape = &crew->instance->shapes[variable];
  const bsm_bounds bounds = bsm_variable_bounds(crew, variable);
  const bool discrete = bsm_is_discrete(crew, variable);
  double *values = bsm_chain_values(crew, chain, variable);
  double *scores = bsm_crew_doubles(crew, 2 * shape->count), *first = scores + shape->count;
  bsm_copy(shape->count, values, first);
  for (bsm_int round = 0, broken = 1; round < MENDING_ROUNDS && broken > 0; round++) {
    update->local(crew->data, chain->state, scores);
    broken = 0;
    for (bsm_int e = 0; e < shape->count; e++) {
      if (isfinite(scores[e]) || !bsm_element_exists(shape, e))
        continue;
      const double value = first[e] + exp2((double)round / 3) * bsm_rng_normal(&chain->rng);
      const double near = discrete ? fmin(bounds.hi, fmax(bounds.lo, rint(value))) : value;
      values[e] = is_allowed(bounds, discrete, near) ? near : first[e];
      broken++;
    }
  }
  bsm_release(scores, 2 * sizeof(double) * (size_t)shape->count);
}
