/* Moves of the scales of crossed effects, with each one's effects integrated out. */
#ifndef BSM_SCALES_H
#define BSM_SCALES_H

#include "math/gaussian/shortcut.h"
#include "samplers/crew.h"

typedef struct bsm_scales bsm_scales;

/* From then on, each chain's crossing makes these moves as it goes. */
bsm_scales *bsm_scales_new(const bsm_crew *crew, const bsm_update *update,
                           bsm_shortcut **crossings);
/* At the end of a window. If it `judges`, it gives up the moves that their own updates can do. */
void bsm_scales_adapt(bsm_scales *scales, bool judges);
/* Of those that it moves; or NULL. */
const char *bsm_scales_names(const bsm_scales *scales);

#endif
