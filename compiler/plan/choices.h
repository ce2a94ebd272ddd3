/* What a Plan holds. Private to plan/ and its tests. */
#ifndef BSMC_CHOICES_H
#define BSMC_CHOICES_H

#include "plan/plan.h"
#include "plan/target.h"
#include "plan/update.h"

typedef struct {
  Variable *variable;
  int axis;
} LabelledAxis;

/* A finite unknown, and the axes of other unknowns that it indexes. */
typedef struct {
  Variable *labels;
  LabelledAxis *axes;
} Mixture;

Mixture *mixtures_of(const Joint *joint);

struct Plan {
  const Frame *frame;
  Joint written;  /* as the model has it, for complete data */
  Joint complete; /* the same, with sufficient statistics */
  Update *updates;
  bool closed;
  TargetArrays arrays;
  Target general, fast;
  Target *gapped; /* or NULL */
  Procedure *log_joint, *log_prior, *log_predictive;
  Mixture *mixtures;
};

#endif
