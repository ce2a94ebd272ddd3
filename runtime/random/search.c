/* Draws for distributions that have none of their own: by inversion, or by guessing. */
#include "bsm_plain.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "bsm_math.h"
#include "bsm_random.h"

double bsm_guess_between(bsm_rng *rng, double lo, double hi, double whole)
{
  /* Uniform between -2 and 2 on the scale where the range has no ends. */
  const double raw = 4 * bsm_uniform_draw(rng) - 2;
  double guess = raw;
  if (isfinite(lo) && isfinite(hi))
    guess = lo * bsm_inv_logit(-raw) + hi * bsm_inv_logit(raw);
  else if (isfinite(lo))
    guess = lo + exp(raw) * fmax(1, 1e-9 * fabs(lo));
  else if (isfinite(hi))
    guess = hi - exp(raw) * fmax(1, 1e-9 * fabs(hi));
  return whole != 0 ? fmin(fmax(round(guess), ceil(lo)), floor(hi)) : guess;
}

typedef enum { AT_LOWER_END, AT_UPPER_END, BETWEEN } Stage;

/* The draw is the least x in (below, above] whose log odds reach the goal. */
typedef struct {
  double result;
  double below, above, asked;
  double uniform, lower_odds, goal;
  Stage stage;
  bool whole;
} Search;

static_assert(sizeof(Search) <= BSM_SEARCH_SIZE * sizeof(double), "the search must fit");

/* Doubles in order are numbered in order, so halving their numbers ends within 64 steps. */
static int64_t rank_of(double x)
{
  int64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits < 0 ? INT64_MIN - bits : bits;
}

static double halfway(double a, double b)
{
  const int64_t low = rank_of(a), high = rank_of(b);
  const int64_t rank = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
  const int64_t bits = rank < 0 ? INT64_MIN - rank : rank;
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

/* The next point strictly inside the bracket, or NaN if there is none. */
static double next_point(Search *search)
{
  double x = halfway(search->below, search->above);
  if (search->whole)
    x = fmax(floor(x), search->below + 1);
  search->result = search->above;
  return search->below < x && x < search->above ? x : NAN;
}

/* The log odds of (1 - u) F(lo) + u F(hi). Both tails are mixed on the log scale. */
static double goal_between(double lower_odds, double upper_odds, double u)
{
  const double log_u = log(u), log_rest = log1p(-u);
  return bsm_log_add(log_rest - bsm_softplus(-lower_odds), log_u - bsm_softplus(-upper_odds)) -
         bsm_log_add(log_rest - bsm_softplus(lower_odds), log_u - bsm_softplus(upper_odds));
}

static double advance(Search *search, double log_odds)
{
  switch (search->stage) {
  case AT_LOWER_END:
    /* Just below its support, a formula for F may give NaN. */
    search->lower_odds = isnan(log_odds) ? -INFINITY : log_odds;
    search->stage = AT_UPPER_END;
    return isinf(search->above) ? advance(search, INFINITY) : search->above;
  case AT_UPPER_END:
    log_odds = isnan(log_odds) ? INFINITY : log_odds;
    search->goal = goal_between(search->lower_odds, log_odds, search->uniform);
    search->stage = BETWEEN;
    return search->lower_odds <= log_odds && isfinite(search->goal) ? next_point(search) : NAN;
  default:
    /* A formula that overflows does so far out, in the tail on that side of zero. */
    if (isnan(log_odds) ? search->asked > 0 : log_odds >= search->goal)
      search->above = search->asked;
    else
      search->below = search->asked;
    return next_point(search);
  }
}

double bsm_search_begin(double *search, bsm_rng *rng, double lo, double hi, double whole)
{
  Search state = {.result = NAN,
                  .below = whole != 0 ? ceil(lo) - 1 : lo,
                  .above = whole != 0 ? floor(hi) : hi,
                  .uniform = bsm_uniform_draw(rng),
                  .whole = whole != 0};
  if (!(state.below < state.above))
    state.asked = NAN;
  else
    state.asked = isinf(state.below) ? advance(&state, -INFINITY) : state.below;
  memcpy(search, &state, sizeof state);
  return state.asked;
}

double bsm_search_next(double *search, double log_odds)
{
  Search state;
  memcpy(&state, search, sizeof state);
  state.asked = advance(&state, log_odds);
  memcpy(search, &state, sizeof state);
  return state.asked;
}
