/* A fit, as the parts of the embedding interface share it. */
#ifndef BSM_EMBED_FIT_H
#define BSM_EMBED_FIT_H

#include "bsm_fit.h"
#include "run/run.h"
#include "samplers/density.h"

/* An option, or with no name a data file. */
typedef struct bsm_setting {
  struct bsm_setting *next;
  const char *name, *value;
  char text[];
} bsm_setting;

struct bsm_fit {
  const bsm_model *model;
  bsm_setting *settings;
  bsm_error message;
  volatile sig_atomic_t stop;

  /* Each call's context holds what follows it, and is NULL while there is none of that. */
  bsm_call brief;

  bsm_call scoring;
  const bsm_density *density;
  const char **coordinate_names;

  bsm_call sampling;
  const bsm_run *run;
  const char **column_names;
};

/* Runs a job in a new context of the call, with the fit's settings as its options. It returns a
 * status; after a failure the call is closed. */
int bsm_open_call(bsm_fit *fit, bsm_call *call, bsm_job *job, void *argument);
void bsm_close_call(bsm_call *call);

/* They set the message, and return BSM_FIT_MISUSE or BSM_FIT_OK. */
int bsm_refuse_call(bsm_fit *fit, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
int bsm_accept_call(bsm_fit *fit);

#endif
