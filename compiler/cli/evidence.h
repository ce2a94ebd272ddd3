/* The evidence of a saved run's model, from that model's own `evidence` command. */
#ifndef BSMC_EVIDENCE_H
#define BSMC_EVIDENCE_H

#include <sys/types.h>

#include "runs/opened.h"

/* It lasts as long as the session. */
typedef struct {
  double log_evidence, error; /* NaN if there is none */
  const char *method;
  const char *trouble; /* why there is none, or why it is not to be trusted; or NULL */
} Evidence;

/* It runs in another process, so that this one can work meanwhile. */
typedef struct {
  pid_t child;
  int output, messages;
} Inquiry;

/* Both are called within the run's job. The process is ended if the job fails. */
Inquiry *evidence_begin(Opened *run);
Evidence evidence_end(Opened *run, Inquiry *inquiry);

#endif
