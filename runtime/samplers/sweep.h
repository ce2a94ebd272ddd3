/* The engine that makes a list of moves in turn. */
#ifndef BSM_SWEEP_H
#define BSM_SWEEP_H

#include "samplers/moves.h"

typedef struct {
  bsm_engine engine;
  const bsm_crew *crew;
  bsm_int move_count;
  bsm_move **moves;
  const char **subjects; /* what each one moves, or NULL */
  bool has_block;
  bool lone_block;  /* its one move is a block, which keeps its own place */
  bool hamiltonian; /* and gives draws that are nearly independent */
} bsm_sweep;

bsm_draw bsm_sweep_step(const bsm_sweep *sweep, bsm_chain *chain, const bsm_phase *phase);

/* Places the chains, runs the windows, and sets the engine's thinning and forecast. It gives NULL,
 * or the reason why it broke down. */
const char *bsm_sweep_warm_up(bsm_sweep *sweep, bsm_survey *survey);

#endif
