/* Writing the checks that run when data are loaded. */
#ifndef BSMC_CHECKS_H
#define BSMC_CHECKS_H

#include "kernels/parts.h"

/* The steps of one procedure, and what they have made sure of so far. */
typedef struct {
  const Frame *frame;
  Step *steps;
  Condition *known;
  const Statement *statement; /* that is being checked, or NULL */
  const char *heading;        /* a comment that is owed before the next step */
} Checks;

/* checks.c */
void checks_turn_to(Checks *checks, const Statement *statement);
void checks_section(Checks *checks, const char *heading);
/* Adds steps inside a scope. Under one heading they share loops with those before them. */
void checks_put(Checks *checks, Scope scope, Step *body);
/* Records a condition; false if it was known already. */
bool checks_learn(Checks *checks, Condition condition);
/* Checks a condition that depends on data alone, unless it is known. */
void checks_add(Checks *checks, Condition condition);
/* Fails unless the condition holds, at the current values of its scope's indices. The message
 * traces the inputs that `evidence` reads, or if that is NULL those of the condition itself. */
void checks_fail_unless(Step **steps, const Checks *checks, Condition condition, Expr *evidence);
/* The context, line and column: the first arguments of every check in the runtime. */
Expr **checks_place(const Checks *checks, Span span);
/* The parts of a chain of `and`s, appended to an stb_ds array. */
void checks_split(Expr *condition, Expr ***parts);
bool checks_same_level(const Level *a, const Level *b);
/* Loops over all of a variable. Their indices are appended to `at`. */
Scope checks_every_element(const Variable *variable, Expr ***at);
/* As in "a[{}, {}]". */
const char *checks_element(const Variable *variable);

/* reach.c: the elements that a reading could reach, whatever the unknowns are. */
typedef struct {
  Scope scope;    /* depends on data alone */
  Expr **guards;  /* the conditions around the reading that depend on unknowns */
  Expr **indices; /* may depend on unknowns */
} Reach;
Reach reach_of(const Frame *frame, Scope scope, Expr **indices);
bool reach_varies(const Reach *reach);
/* With a few discrete unknowns turned into loops over their values, where that is possible. */
Reach reach_enumerated(Reach reach);
/* Bounds on an index, as expressions of data and of the scope's indices. */
Expr *reach_end(Expr *index, bool upper);
/* With loops in place of the indices that vary, and nothing outside the axes. */
Reach reach_on_axes(Reach reach, const Axis *axes);

/* elements.c */
void elements_check_range(Checks *checks, const Plain *plain, const Use *use);
void elements_check_defined(Checks *checks, const Use *use, Variable *defined);
/* Marks each element that the statements of one kind define, failing at any marked twice. */
void elements_mark(Checks *checks, const Variable *variable, StatementKind kind, Variable *defined);

/* gaps.c. Fails if `e` reads a missing value that nothing fills in; with `imputing`, an observed
 * element does get filled in. */
void gaps_check(Checks *checks, Scope scope, Expr *e, bool imputing);
/* Fails if imputed data do not fit the type that their gaps are sampled in. */
void gaps_check_type(Checks *checks, const Slot *slot);
/* Whether a value that `e` is sure to read is missing, among observed data or among the rest. */
Expr *gaps_among(Expr *e, bool observed);

/* Fails if `e`, which is in no statement, reads an input beyond its axes. */
void gaps_check_axes(Checks *checks, Expr *e, Span span);

/* declarations.c. The `late` checks are those that read a stored named value. */
void declarations_check(Checks *checks, bool late);

/* normalise.c */
void normalise_compute(Checks *checks, const Normaliser *normaliser);

#endif
