/* The move for an update that has nothing to tune. A large, steady Gaussian block takes a shortcut
 * in place of its draws, if warm-up finds that the shortcut is the quicker way to mix. */
#include "samplers/moves.h"
#include "samplers/scales.h"

/* A draw that costs less is not worth avoiding, and a shortcut that remembers more is not safe. */
static const double least_cost = 5000, greatest_correlation = 0.95;

/* Each list has a shortcut for each chain, or is NULL. */
typedef struct {
  bsm_move move;
  const bsm_crew *crew;
  const bsm_update *update;
  double draw_cost;
  bsm_shortcut **crossings, **roundings, **taken;
  bool rounding_sought;
  bsm_scales *scales; /* which the crossings move; or NULL */
} Conditional;

static const char *const exactly = "exact draws";

static void draw_by(const Conditional *self, bsm_chain *chain, bsm_shortcut *shortcut)
{
  if (shortcut)
    bsm_chain_gaussian(chain, self->update)->shortcut = shortcut;
  self->update->draw(self->crew->data, chain->state, &chain->rng);
  if (shortcut)
    bsm_chain_gaussian(chain, self->update)->shortcut = NULL;
}

static void step(bsm_move *move, bsm_chain *chain, const bsm_phase *phase, bsm_draw *draw)
{
  (void)phase, (void)draw;
  const Conditional *self = (const Conditional *)move;
  draw_by(self, chain, self->taken ? self->taken[chain->index] : NULL);
  chain->evaluations++;
}

static bsm_gaussian *first_block(const Conditional *self)
{
  return bsm_chain_gaussian(self->crew->chains[0], self->update);
}

static bool pays(const Conditional *self, const bsm_shortcut *shortcut, double correlation)
{
  return correlation < greatest_correlation &&
         shortcut->cost * (1 + correlation) < self->draw_cost * (1 - correlation);
}

static bsm_shortcut **for_each_chain(const Conditional *self, bsm_shortcut *first)
{
  if (!first || !pays(self, first, 0))
    return NULL;
  bsm_context *context = self->crew->context;
  bsm_shortcut **shortcuts = BSM_NEW(context, bsm_shortcut *, self->crew->count);
  for (bsm_int c = 0; c < self->crew->count; c++)
    shortcuts[c] = c == 0 ? first : first->another(first, context);
  return shortcuts;
}

static bool pay_now(const Conditional *self, bsm_shortcut **shortcuts)
{
  return shortcuts &&
         pays(self, *shortcuts, (*shortcuts)->correlation(*shortcuts, first_block(self)));
}

static void choose(Conditional *self, bool cross)
{
  if (!cross && !self->rounding_sought) {
    self->roundings =
        for_each_chain(self, bsm_rounding_new(self->crew->context, first_block(self)));
    self->rounding_sought = true;
  }
  self->taken = cross ? self->crossings : pay_now(self, self->roundings) ? self->roundings : NULL;
  self->move.description = self->taken ? (*self->taken)->description : exactly;
  const char *scales = cross && self->scales ? bsm_scales_names(self->scales) : NULL;
  if (scales)
    self->move.description =
        bsm_format(self->crew->context, "%s, together with %s", self->move.description, scales);
}

/* The first windows say little, since the scales are still far from their posterior. */
static bool adapt(bsm_move *move, const bsm_phase *phase)
{
  Conditional *self = (Conditional *)move;
  if (self->scales)
    bsm_scales_adapt(self->scales, phase->window >= 2);
  bsm_shortcut **before = self->taken;
  if (phase->window >= 2)
    choose(self, pay_now(self, self->crossings));
  return self->taken == before;
}

static bool stay(bsm_shortcut *shortcut, bsm_gaussian *block, bsm_rng *rng, double *values)
{
  (void)shortcut, (void)block, (void)rng, (void)values;
  return true;
}

static void begin(bsm_move *move)
{
  Conditional *self = (Conditional *)move;
  const bsm_crew *crew = self->crew;
  const bsm_update *update = self->update;
  if (!update->remainder)
    return;
  bsm_gaussian *block = first_block(self);
  draw_by(self, crew->chains[0], &(bsm_shortcut){.move = stay}); /* for the terms */
  self->draw_cost = bsm_block_order(block, block->multipliers) ? bsm_draw_cost(block) : 0;
  if (self->draw_cost < least_cost)
    return;
  bsm_int *ends = BSM_NEW(crew->context, bsm_int, update->variable_count);
  for (bsm_int k = 0, end = 0; k < update->variable_count; k++)
    ends[k] = end += crew->instance->shapes[update->variables[k]].count;
  self->crossings = for_each_chain(self, bsm_crossing_new(crew->context, block, ends));
  self->scales = self->crossings ? bsm_scales_new(crew, update, self->crossings) : NULL;
  choose(self, self->crossings);
  move->adapt = adapt;
}

bsm_move *bsm_conditional_new(const bsm_crew *crew, const bsm_update *update)
{
  Conditional *self = BSM_NEW(crew->context, Conditional, 1);
  *self = (Conditional){{exactly, step, .begin = begin}, crew, .update = update};
  return &self->move;
}
