/* Exact summaries of the families that bsm_plan.h names, perhaps truncated. */
#ifndef BSM_FAMILY_H
#define BSM_FAMILY_H

#include "bsm_plan.h"

/* The four numbers are those that an update's `parameters` writes. The range may be wider than the
 * family's support. */
typedef struct {
  bsm_int kind; /* BSM_NORMAL, BSM_GAMMA, BSM_INVERSE_GAMMA or BSM_BETA */
  double first, second;
  double lo, hi;
} bsm_family;

/* Each is NaN if the density is improper. A moment that does not exist is infinite. */
double bsm_family_mean(const bsm_family *family);
double bsm_family_sd(const bsm_family *family);
double bsm_family_quantile(const bsm_family *family, double p);
double bsm_family_mode(const bsm_family *family); /* NaN too if there is not just one */
double bsm_family_log_density(const bsm_family *family, double x); /* normalised over the range */

/* Writes it as a model would: "Beta(10, 4)", or "Normal(0, 1) in [0, inf]". */
enum { BSM_FAMILY_TEXT_SIZE = 128 };
void bsm_family_text(const bsm_family *family, char text[BSM_FAMILY_TEXT_SIZE]);

#endif
