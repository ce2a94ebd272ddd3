/* The moves of which a sweep is made. Each leaves the posterior invariant, and takes and leaves
 * the chain's place as the values in its State. */
#ifndef BSM_MOVES_H
#define BSM_MOVES_H

#include "samplers/engine.h"

/* Warm-up goes by windows, at whose ends the chains pool what they have learnt. */
typedef enum {
  BSM_FITTING, /* finding the posterior and its shape, for as many windows as that takes */
  BSM_PACING,  /* one window, for the size of steps */
  BSM_TRYING,  /* one window, for the length of trajectories and the rate of mixing */
  BSM_KEEPING,
} bsm_stage;

typedef struct {
  bsm_stage stage;
  bsm_int window;       /* from 0 */
  bsm_int length, step; /* of the window, and within it */
  bool restores;        /* what a lone block's target removes is to be drawn back */
} bsm_phase;

typedef struct bsm_move bsm_move;

/* All but `step` may be NULL. */
struct bsm_move {
  const char *description;
  void (*step)(bsm_move *move, bsm_chain *chain, const bsm_phase *phase, bsm_draw *draw);
  bool (*adapt)(bsm_move *move, const bsm_phase *phase); /* true if it needs no more fitting */
  void (*carry)(bsm_move *move, bsm_chain *chain, bsm_parcel *parcel);
  const char *(*find_fault)(bsm_move *move);
  void (*begin)(bsm_move *move); /* once the chains are placed */
};

/* Moves all of a density's coordinates at once. If it is `alone`, no other move runs in its sweep.
 * `mode` gives the first metric, or is NULL. If `standardises`, it refits the parabolas. */
typedef struct {
  bsm_kernel kernel;
  const bsm_mode *mode;
  bool alone, standardises;
  bool whole; /* it ends the sweep, and its density is the whole posterior's */
} bsm_block_options;
bsm_move *bsm_block_new(const bsm_density *density, bsm_block_options options);

/* For an update of kind BSM_EXACT. */
bsm_move *bsm_conditional_new(const bsm_crew *crew, const bsm_update *update);

/* For an update of kind BSM_ELEMENTWISE. */
bsm_move *bsm_elementwise_new(const bsm_crew *crew, const bsm_update *update);
/* Looks for values for those of its elements that have no density. */
void bsm_elementwise_mend(const bsm_crew *crew, const bsm_update *update, bsm_chain *chain);

/* Metropolis moves of discrete unknowns, in pairs and triples and perhaps `singly` too. They are
 * judged by `density`, of which they must be leftovers, or by the joint density if it is NULL. */
bsm_move *bsm_discrete_new(const bsm_crew *crew, const bsm_int *variables, bsm_int count,
                           const bsm_density *density, bool singly);

/* How many labels may be exchanged; they are numbered from 0 here. */
bsm_int bsm_labels_count(const bsm_crew *crew, const bsm_mixture *mixture);
void bsm_labels_exchange(const bsm_crew *crew, const bsm_mixture *mixture, bsm_chain *chain,
                         bsm_int a, bsm_int b);
/* The same, but for the labels themselves. */
void bsm_labels_exchange_components(const bsm_crew *crew, const bsm_mixture *mixture,
                                    bsm_chain *chain, bsm_int a, bsm_int b);
/* Puts a component between its two neighbours, of which the host is one. */
typedef struct {
  bsm_int label, host;
  double distance; /* its share of the way to the other; or 0, for a random one in each variable */
  double weight;   /* the share that it takes of the host's; or 0, to keep its own */
} bsm_placing;
void bsm_labels_place(const bsm_crew *crew, const bsm_mixture *mixture, bsm_chain *chain,
                      bsm_placing placing);
bsm_move *bsm_labels_new(const bsm_crew *crew, const bsm_mixture *mixture);

/* Jumps from one mode to the matching point of another. */
bsm_move *bsm_jumps_new(const bsm_modes *modes);

#endif
