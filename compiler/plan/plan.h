/* Chooses how to sample a model, and writes the procedures that do it. */
#ifndef BSMC_PLAN_H
#define BSMC_PLAN_H

#include "kernels/frame.h"

typedef struct Plan Plan;

/* Adds the plan's procedures to the frame's program. */
Plan *plan_model(const Frame *frame);

/* The same for ranks that each hold a share of the rows, as bsm_split describes it. */
typedef struct {
  Plan *plan;
  const char *refusal; /* if there is no plan */
  const char *rows;
  bool partial;
} Split;
Split plan_split(const Frame *frame);

/* The bsm_plan record, for the field `plan` of the descriptor. */
Constant plan_descriptor(const Plan *plan);

/* What --explain prints. */
const char *plan_explain(const Plan *plan);

/* One line for each update, for the head of the generated file. */
const char *plan_outline(const Plan *plan);

#endif
