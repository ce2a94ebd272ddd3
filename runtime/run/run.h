/* A run of the `sample` command, as its parts share it. */
#ifndef BSM_RUN_H
#define BSM_RUN_H

#include "results/saved.h"
#include "run/command.h"
#include "run/recorder.h"
#include "run/schedule.h"
#include "samplers/sampler.h"

typedef struct {
  bsm_call *call;
  bsm_context *context;
  const char *output; /* or NULL */
  bsm_instance *instance;
  bsm_record record;
  bsm_results results;
  bsm_columns columns; /* the kept ones */
  bsm_recorder *recorder;
  bsm_sampler *sampler;
  bool independent; /* its draws are exact */
  bsm_schedule schedule;
  bsm_int false_starts;
  uint64_t warm_up_digest; /* of the first warm-up, if the run is to be saved */
  uint64_t attempt_digest; /* of the first draws after the latest warm-up, or 0 for the first */
  bool unsigned_attempt;   /* those draws are still to come */
  bsm_span last_state;     /* packed on stopping early, since a review may drop the chains */
} bsm_run;

/* ---- sample.c ---- */

/* The `sample` command for a host program: it neither prints nor catches signals, and ends early
 * once `stop` holds a signal's number. It sets the call's status. */
const bsm_run *bsm_sample_quietly(bsm_call *call, const volatile sig_atomic_t *stop);

/* ---- closed.c ---- */

/* If the posterior is closed, gives the series that have a family their exact summaries, and
 * returns the lines that state it. */
bsm_words bsm_close_posterior(bsm_context *context, const bsm_instance *instance,
                              bsm_results *results);

/* ---- resume.c ---- */

/* Taken just after warm-up. Another build or kind of processor is unlikely to give the same. */
uint64_t bsm_warm_up_digest(const bsm_run *run);
/* A later warm-up leaves counts that depend on the draws before it, so it is known by the draws
 * that follow it: the first in this block. */
void bsm_sign_attempt(bsm_run *run, const bsm_block *block);
/* All that it takes to go on from here, but for the draws. */
bsm_span bsm_pack_run(const bsm_run *run, bsm_context *context);
/* Takes the choices and the data from a saved run, and refuses options that contradict them. */
void bsm_resume_choices(bsm_run *run, const bsm_saved *saved);
/* What was packed. */
bsm_span bsm_resume_state(const bsm_run *run, const bsm_saved *saved);
/* Once every warm-up has been done again, takes the draws and the chains' states. They are refused
 * unless the warm-ups have gone as they did then. */
void bsm_resume_chains(bsm_run *run, const bsm_saved *saved, bsm_span state);

/* ---- verdict.c ---- */

/* "mu[1], tau": the worst few of a check's columns. */
const char *bsm_name_worst(const bsm_run *run, const bsm_check *check);
/* Sets the record's warnings and whether it is trusted, from a complete check and from what the
 * sampler made of it. */
void bsm_judge(bsm_run *run, const bsm_check *check, bsm_verdict verdict, const char *message);

#endif
