/* The search for a mixture's main mode. Climbing alone leaves two components on one cluster, and
 * one component across two. */
#ifndef BSM_COMPONENTS_H
#define BSM_COMPONENTS_H

#include "samplers/sketch.h"
#include "samplers/starts.h"

typedef struct bsm_components bsm_components;

/* NULL if the density has no mixture that such a search could help. */
bsm_components *bsm_components_new(const bsm_density *density, const bsm_starts *starts);

/* Climbs from point->x or a better start, and on to any higher mode that moving components leads
 * to. It uses the whole crew, and disturbs the values of every chain. */
void bsm_components_arrange(bsm_components *search, bsm_point *point);

/* After that, the sketch that it has found fit to search by; or NULL. */
const bsm_sketch *bsm_components_sketch(const bsm_components *search);

#endif
