/* How generated code offers its ways of sampling to the runtime, which chooses among them.
 *
 * Predictions take no part in anything here. A log density is normalised, and NaN means -inf. */
#ifndef BSM_PLAN_H
#define BSM_PLAN_H

#include "bsm_model.h"

/* The real coordinates of one continuous variable. Each array is in State, with its axes. */
typedef struct {
  bsm_int variable;
  bsm_field raw;      /* `unconstrain` writes just those elements that are coordinates */
  bsm_field gradient; /* by raw */
  bsm_field
      points; /* raw, for `batch`: always an array, with element e of lane l at e * lanes + l */
  /* If it is standardised: the data's log likelihood of each element, taken as a parabola
   * pull * x - precision * x^2 / 2. Zeros give non-centring. Any finite values, with precision >=
   * 0, give the right posterior; good ones make raw a standard normal. */
  bsm_field precision, pull;
  bsm_int separate; /* each parabola serves one element: x itself, or log x if that is positive */
} bsm_coordinates;

/* The posterior as one density over real coordinates. Some unknowns may be summed or integrated
 * out. It is conditional on the others: discrete unknowns, which `updates` move. */
typedef struct {
  const char *description;
  bsm_int coordinates_count;
  const bsm_coordinates *coordinates;
  bsm_int removed_count;
  const bsm_int *removed; /* variables */
  bsm_int log_concave;    /* provably, on the model's own scale: there is one mode */

  /* Raw to the log density and its gradient. It also does the work of `constrain`. */
  double (*gradient)(const Data *d, State *s);
  /* The log densities of `lanes` points; it leaves the rest of State alone. Or NULL. */
  void (*batch)(const Data *d, State *s, double *log_densities);
  void (*constrain)(const Data *d, State *s);   /* raw to the variables' values */
  void (*unconstrain)(const Data *d, State *s); /* and back */
  /* After `constrain`, brings stored named values up to date, and draws the removed variables
   * from their conditional. Or NULL. */
  void (*restore)(const Data *d, State *s, bsm_rng *rng);
  /* After `restore`, overwrites precision and pull with the parabolas that touch at the current
   * values. Their averages over the posterior are good values. Or NULL. */
  void (*fit_parabolas)(const Data *d, State *s);
  double (*work)(const Data *d, State *s); /* roughly how many operations `gradient` takes */
} bsm_target;

enum {
  BSM_EXACT,       /* `draw` leaves the conditional invariant, with nothing to tune */
  BSM_ELEMENTWISE, /* the elements are independent given the rest; `local` scores them all */
  BSM_COUPLED,     /* neither: move it on the general target, or on `log_joint` if discrete */
};
enum { BSM_ANY_METHOD, BSM_BY_METROPOLIS, BSM_BY_SLICE, BSM_BY_NUTS };

/* Families of conditionals with two parameters: (mean, sd), (shape, rate), (shape, scale), (a, b).
 * Those of a Dirichlet, which lies along the last axis, are the (a, b) of each element's margin. */
enum { BSM_NO_FAMILY, BSM_NORMAL, BSM_GAMMA, BSM_INVERSE_GAMMA, BSM_BETA, BSM_DIRICHLET };

/* One step of a Gibbs sweep. It takes every element to be free, and imputed data to be complete. */
typedef struct {
  const char *description;
  bsm_int kind;
  bsm_int method; /* what an `update` statement asked for */
  bsm_int variable_count;
  const bsm_int *variables; /* one, if elementwise */
  void (*draw)(const Data *d, State *s, bsm_rng *rng);
  /* Writes each element's conditional log density at its current value, up to a constant of its
   * own. */
  void (*local)(const Data *d, State *s, double *log_densities);

  /* If the conditional mentions no other unknown and has a family: writes four numbers for each
   * element, its two parameters and the two ends of its range. */
  bsm_int family;
  void (*parameters)(const Data *d, State *s, double *parameters);
  bsm_field gaussian; /* in State: the bsm_gaussian that makes all of `draw`, if one does */
  /* If that is steady and has unknown multipliers: gives it those, and returns the log joint
   * density but for its terms. */
  double (*remainder)(const Data *d, State *s);
} bsm_update;

/* The labels of a mixture. Exchanging two of them, in the values of `labels` and along each axis
 * that they index, leads from one mode to another. */
typedef struct {
  bsm_int labels; /* a variable */
  bsm_int axis_count;
  const bsm_int
      *axes; /* pairs of a variable and one of its axes, which runs over the labels' range */
} bsm_mixture;

struct bsm_plan {
  /* Every unknown and imputed variable is in `general`, which honours the free masks: it serves
   * --fix, missing data, the mode, and any block of a sweep. It sums out, and integrates nothing.
   */
  const bsm_target *general;
  /* For complete data with nothing held; the same as `general` where that loses nothing. */
  const bsm_target *fast;
  /* The same for data with gaps, if those can all be integrated out; or NULL. */
  const bsm_target *gapped;
  bsm_field use_jacobian; /* in State: 1, or 0 to put `general` on the model's own scale */
  bsm_field sharpness;    /* in State: 1, or huge for `general` to restore most probable values */

  /* Of the values in State, imputed ones included. It refreshes stored named values. */
  double (*log_joint)(const Data *d, State *s);
  /* Its terms for the free elements of unknowns and imputed data, and for `require`. */
  double (*log_prior)(const Data *d, State *s);
  /* Of the free elements of the predictions, given the rest. Or NULL. */
  double (*log_predictive)(const Data *d, State *s);

  bsm_int update_count;
  const bsm_update *updates; /* each unknown is in exactly one */
  bsm_int closed;            /* one sweep is an independent draw from the posterior */
  bsm_int overridden;        /* the model has `update` statements, so the sweep is to be used */
  bsm_int mixture_count;
  const bsm_mixture *mixtures;
};

#endif
