/* Enumerates the values of discrete unknowns, or searches among them. */
#include "questions/lattice.h"

#include "bsm_math.h"

enum { MOST_COMBINATIONS = 1 << 21, FEW_VALUES = 32, FEWEST_MOVES = 2000, MOST_MOVES = 400000 };
static const double affordable_cost = 2e9, coldest = 0.05;

static double range_of(const bsm_slot *slot)
{
  return slot->bounds.hi - slot->bounds.lo + 1;
}

bool bsm_lattice_is_small(const bsm_slots *slots, double cost)
{
  double count = 1;
  for (bsm_int k = 0; k < slots->count; k++)
    count *= range_of(&slots->items[k]);
  return count <= MOST_COMBINATIONS && count * cost <= affordable_cost;
}

static bool next_combination(const bsm_slots *slots, State *state)
{
  for (bsm_int k = 0; k < slots->count; k++) {
    double *value = bsm_slot_value(slots, state, k);
    if (++*value <= slots->items[k].bounds.hi)
      return true;
    *value = slots->items[k].bounds.lo;
  }
  return false;
}

double bsm_lattice_enumerate(const bsm_slots *slots, bsm_chain *chain, bsm_score score)
{
  double *best = bsm_crew_doubles(slots->crew, slots->count);
  for (bsm_int k = 0; k < slots->count; k++)
    best[k] = slots->items[k].bounds.lo;
  bsm_slots_put(slots, chain->state, best);
  double highest = -INFINITY, log_total = -INFINITY;
  do {
    const double height = score.of(score.shared, chain);
    log_total = bsm_log_add(log_total, height);
    if (height > highest) {
      highest = height;
      bsm_slots_get(slots, chain->state, best);
    }
  } while (next_combination(slots, chain->state));
  bsm_slots_put(slots, chain->state, best);
  return log_total;
}

static double another_value(const bsm_slot *slot, double value, bsm_rng *rng)
{
  const double range = range_of(slot);
  if (range <= FEW_VALUES)
    return slot->bounds.lo + floor(range * bsm_rng_uniform(rng));
  const double step = floor(exp(1.5 * bsm_standard_exponential_draw(rng)));
  return fmin(slot->bounds.hi, fmax(slot->bounds.lo, value + copysign(step, bsm_rng_normal(rng))));
}

/* Pairs change together, since a `require` may leave no single change possible. */
static double try_move(const bsm_slots *slots, bsm_chain *chain, bsm_score score, double height,
                       double temperature)
{
  const bsm_int count = 1 + bsm_rng_below(&chain->rng, 2);
  double *places[2], old[2];
  for (bsm_int m = 0; m < count; m++) {
    const bsm_int k = bsm_rng_below(&chain->rng, slots->count);
    places[m] = bsm_slot_value(slots, chain->state, k);
    old[m] = *places[m];
    *places[m] = another_value(&slots->items[k], old[m], &chain->rng);
  }
  const double trial = score.of(score.shared, chain);
  if (bsm_chain_accepts(chain, (trial - height) / temperature))
    return trial;
  for (bsm_int m = count - 1; m >= 0; m--)
    *places[m] = old[m];
  return height;
}

void bsm_lattice_anneal(const bsm_slots *slots, bsm_chain *chain, bsm_score score, double cost)
{
  enum { COOLINGS = 4 };
  const double wanted = fmin(MOST_MOVES, 4000 * (double)slots->count);
  const bsm_int moves = (bsm_int)fmax(FEWEST_MOVES, fmin(wanted, affordable_cost / 4 / cost));
  const bsm_int length = moves / COOLINGS;
  double *best = bsm_crew_doubles(slots->crew, slots->count);
  bsm_slots_get(slots, chain->state, best);
  double height = score.of(score.shared, chain), highest = height;
  for (bsm_int move = 0; move < moves; move++) {
    const double temperature = 2 * pow(coldest, (double)(move % length) / (double)length);
    height = try_move(slots, chain, score, height, temperature);
    if (height > highest) {
      highest = height;
      bsm_slots_get(slots, chain->state, best);
    }
  }
  bsm_slots_put(slots, chain->state, best);
}

typedef struct {
  const bsm_slots *slots;
  bsm_chain *chain;
  bsm_score score;
  double height, scores_left;
} Ascent;

static bool try_value(Ascent *ascent, bsm_int k, double value)
{
  double *place = bsm_slot_value(ascent->slots, ascent->chain->state, k);
  const double old = *place;
  if (value == old || !bsm_slots_allow(ascent->slots, k, value) || ascent->scores_left-- <= 0)
    return false;
  *place = value;
  const double trial = ascent->score.of(ascent->score.shared, ascent->chain);
  const bool gains = trial > ascent->height + 1e-10;
  *(gains ? &ascent->height : place) = gains ? trial : old;
  return gains;
}

static void improve_slot(Ascent *ascent, bsm_int k)
{
  const bsm_slot *slot = &ascent->slots->items[k];
  const double *place = bsm_slot_value(ascent->slots, ascent->chain->state, k);
  if (range_of(slot) <= FEW_VALUES) {
    for (bsm_int step = 0; step < (bsm_int)range_of(slot); step++)
      try_value(ascent, k, slot->bounds.lo + (double)step);
    return;
  }
  for (int sign = -1; sign <= 1; sign += 2)
    for (int power = 0; try_value(ascent, k, *place + ldexp(sign, power));)
      power++;
}

double bsm_lattice_ascend(const bsm_slots *slots, bsm_chain *chain, bsm_score score, double most)
{
  Ascent ascent = {slots, chain, score, score.of(score.shared, chain), most};
  const double start = ascent.height;
  for (double before = -INFINITY; ascent.height > before;) {
    before = ascent.height;
    for (bsm_int k = 0; k < slots->count; k++)
      improve_slot(&ascent, k);
  }
  return ascent.height - start;
}
