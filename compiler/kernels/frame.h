/* The arrays that plain kernels, plans and the runtime share for each variable of a model. */
#ifndef BSMC_FRAME_H
#define BSMC_FRAME_H

#include "kernels/program.h"
#include "model/model.h"

/* Companions have their variable's axes, and are NULL where they do not apply. */
typedef struct {
  Variable *variable;
  int number;        /* its place among the descriptor's variables */
  Variable *value;   /* in State: the variable itself, or a copy of one that is in Data */
  Variable *free;    /* in State: 1 where an element is to be sampled, and 0 where it is held */
  Variable *defined; /* in Data: not 0 where a statement defines or observes it; NULL if all */
  Variable *bounded; /* in Data: 1 where it is censored; NULL unless other data alone say where */
  Variable *given;   /* in Data: never left out; for OP_GIVEN, and conditions around statements */
  /* Observed data that a density, a `require` or a named value also reads. A missing element is
   * then an unknown; a missing element of other observed data is a prediction. */
  bool imputed;
  bool replayed; /* a named value in Data whose copy is computed from the imputed data */
} Slot;

/* The log of the integral of a Density, which `prepare` finds. */
typedef struct {
  const Statement *statement;
  const Branch *branch;
  Expr *value; /* an OP_REF into Data: a scalar, or an element for each of the statement's */
} Normaliser;

typedef struct {
  const Model *model;
  Program *program;
  Slot *slots; /* unknowns, named values and observed data, in the model's order */
  /* In State: 1, or 0 to leave out `factor` statements and censoring, as --prior-only does. */
  Variable *use_factors;
  /* In Data. NULL if leaving the outcomes out does no more than drop their terms. */
  Variable *prior_only;
  Normaliser *normalisers;
} Frame;

Frame *frame_new(const Model *model);
const Slot *frame_slot(const Frame *frame, const Variable *variable); /* or NULL */

/* Whether a statement gives it a discrete distribution; or a continuous one. */
bool frame_has_law(const Variable *variable, bool discrete);

/* Adds an empty procedure to the program. */
Procedure *frame_procedure(const Frame *frame, Section section, const char *name,
                           const char *comment);

/* replay.c. The first is part of frame_new; the second allows NULL. */
void frame_find_replayed(Frame *frame);
bool frame_reads_replayed(const Frame *frame, Expr *e);

/* `e`, reading imputed data from their copies in State, and recorded ones as they were given. */
Expr *frame_imputing(const Frame *frame, Expr *e);
/* The same, but only where they are missing: for checks and bounds, which are found on loading. */
Expr *frame_at_gaps(const Frame *frame, Expr *e);
Expr *frame_only_at_gaps(const Frame *frame, Expr *imputing); /* from the first to the second */

/* Whether it has no part in the density once the outcomes are left out. */
bool frame_is_likelihood(const Frame *frame, const Statement *statement);
/* Whether outcomes set the bounds of its plates, or the element that it defines. */
bool frame_is_placed_by_outcomes(const Statement *statement);
/* Whether a condition around statements reads this input. */
bool frame_chooses_statements(const Model *model, const Variable *variable);

/* The branch's log density, less its numerical constant if it needs one. */
Expr *frame_log_density(const Frame *frame, const Statement *statement, const Branch *branch);

/* The statement's scope, and then the indices of the vector or matrix that it draws. */
Scope frame_element_scope(const Statement *statement);

/* Runs a group's statements in their order: `write` appends the steps for one element of one. */
void frame_run_group(Step **steps, const Frame *frame, const Group *group,
                     void (*write)(Step **steps, const Statement *statement, void *context),
                     void *context);

/* Records of the descriptor. */
Constant constant_of_kind(const char *field, ConstantKind kind);
Constant constant_integer(const char *field, int64_t value, const char *spelling);
Constant constant_text(const char *field, const char *text);
Constant constant_field(const char *field, Variable *variable);
Constant constant_procedure(const char *field, Procedure *procedure);
Constant constant_list(const char *field, const char *c_type, Constant *items);
Constant constant_record(const char *field, const char *c_type, size_t size, const Constant *items,
                         size_t count);
#define RECORD(field, type, ...)                                                                   \
  constant_record(field, #type, sizeof(type), (const Constant[]){__VA_ARGS__},                     \
                  sizeof((const Constant[]){__VA_ARGS__}) / sizeof(Constant))

#endif
