/* A model with its data: loading it, the shapes of its variables, and States for it.
 *
 * A loaded instance does not change, and any thread may use it. Variables and inputs are numbered
 * as in the bsm_model, and an array's elements from 0, row-major. */
#ifndef BSM_INSTANCE_H
#define BSM_INSTANCE_H

#include "base/error.h"
#include "bsm_model.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  const char *const *items;
  size_t count;
} bsm_words;

typedef struct bsm_instance bsm_instance;

/* One of several processes that each hold a run of the rows, and load together. */
typedef struct {
  bsm_int part, parts;
  bsm_int rows; /* the input that counts them; it is loaded as the number that this part holds */
  void (*broadcast)(void *bytes, size_t size, bsm_int part);
} bsm_share;

/* Where the data come from. All of it is optional. */
typedef struct {
  bsm_words files;        /* "-" is standard input */
  bsm_words set, column;  /* each is "name=value" */
  bsm_words fix, init;    /* "name=value", "name[2,3]=value" or "name[AITKIN]=value" */
  const char *encoding;   /* of the files; NULL for UTF-8 */
  bsm_int threads;        /* the most that may read them; 0 for one on each processor */
  bool prior_only;        /* every observed value is missing, and factors are left out */
  bool fix_as_data;       /* a held value must bear on its parents, and on the rest of its vector */
  bool outcomes_optional; /* an observed input that is not given is all missing */
  /* For new rows: a JSON file written by bsm_instance_write_json. An input that is not given is
   * inherited from it, unless it is observed and outcomes are optional. Its labels keep their
   * places in their sets, and new labels follow them. */
  const char *fallback;
  /* For new rows: summaries of the rows, such as mean(x), keep the values that they have here. */
  const bsm_instance *fitted;
  const bsm_share *share; /* it must outlast the instance */
} bsm_sources;

enum { BSM_MAX_RANK = 8 };

typedef struct {
  bsm_int lo, extent;
  const char *const *labels; /* `extent` of them, or NULL */
} bsm_extent;

typedef struct {
  bsm_int rank;
  bsm_int count; /* of elements, whether they exist or not */
  bsm_extent axes[BSM_MAX_RANK];
  const double *defined; /* see bsm_element_exists */
  bsm_int gaps;          /* observed data: how many of the elements that exist are missing */
  bsm_int held;          /* how many elements --fix holds */
  const double *fixed;   /* --fix values, NaN for the other elements; or NULL */
  const double *initial; /* --init values, likewise */
} bsm_shape;

/* An input as it was loaded. */
typedef struct {
  const double *values; /* a size is here as a double too */
  bsm_int count;
  bsm_int extents[BSM_MAX_RANK];
  const char *const *labels;     /* of a label set: values[0] of them, in order */
  const struct bsm_entry *entry; /* where it was read; NULL if it was inferred */
  bsm_int skipped;               /* elements of the entry that come before this share */
} bsm_loaded;

struct bsm_instance {
  const bsm_model *model;
  Data *data;
  const bsm_shape *shapes;  /* of each variable */
  const bsm_loaded *inputs; /* of each input */
  bool complete;            /* no imputed variable has a gap: precompute_complete has run */
  bool has_gaps;            /* some observed variable has */
  bool holds;               /* --fix holds something */
  bool prior_only;
  const char *warning;    /* about the data, for the user; or NULL */
  bsm_context *context;   /* its owner (base/context.h) is this instance */
  const bsm_share *share; /* or NULL */
  bsm_int rows;           /* in all the shares */
};

/* The model must outlast the instance; the sources need not. */
bsm_instance *bsm_instance_load(const bsm_model *model, const bsm_sources *sources,
                                bsm_error *error);
/* A new instance, whose observed inputs have the values simulated in `state`. It holds what
 * `instance` holds, and must be freed before it. */
bsm_instance *bsm_instance_with_outcomes(const bsm_instance *instance, const State *state,
                                         bsm_error *error);
/* Likewise, with every observed value missing and factors left out, as under --prior-only. */
bsm_instance *bsm_instance_without_outcomes(const bsm_instance *instance, bsm_error *error);
/* Likewise, with one row in each `stride`, where `rows` is the input that counts them. */
bsm_instance *bsm_instance_of_sample(const bsm_instance *instance, bsm_int rows, bsm_int stride,
                                     bsm_error *error);
void bsm_instance_free(bsm_instance *instance); /* with its States; NULL is allowed */

/* ---- Variables and elements ---- */

/* Their numbers, or -1. */
bsm_int bsm_find_variable(const bsm_model *model, const char *name);
bsm_int bsm_find_input(const bsm_model *model, const char *name);

/* Whether the variable's first axis runs over shared rows. `share` may be NULL. */
bool bsm_is_by_row(const bsm_share *share, const bsm_model *model, bsm_int variable);

static inline bool bsm_element_exists(const bsm_shape *shape, bsm_int element)
{
  return !shape->defined || shape->defined[element] != 0;
}

/* Writes "mu", "a[2,3]" or "a[AITKIN]", and returns the length that it needs, as snprintf does. */
size_t bsm_element_name(const char *name, const bsm_shape *shape, bsm_int element, char *text,
                        size_t size);

/* An observed variable's values as loaded, with NaN at the gaps; NULL for other variables. */
const double *bsm_recorded(const bsm_instance *instance, bsm_int variable);
/* The same, but with those that --prior-only leaves out. */
const double *bsm_given_values(const bsm_instance *instance, bsm_int variable);

/* ---- States ---- */

/* A State that lasts as long as the instance. Unknowns and predictions are free, but for elements
 * that are fixed, which have their values, or do not exist. --init values are in place too. An
 * observed variable is filled in, as by bsm_state_fill_observed, only if it is imputed or has gaps.
 * use_factors, use_jacobian and sharpness are set. */
State *bsm_state_new(const bsm_instance *instance, bsm_error *error);
/* Copies an observed variable's recorded values into the State, and frees just its gaps. */
void bsm_state_fill_observed(const bsm_instance *instance, State *state, bsm_int variable);
/* Copies the values of the unknowns, the predictions, and the observed variables with gaps. */
void bsm_state_copy(const bsm_instance *instance, State *to, const State *from);
/* Gives a State for new rows the summaries of the fitted ones in a draw. It needs `summarise`. */
void bsm_state_keep_fitted(const bsm_instance *instance, State *state, const bsm_instance *fitted,
                           State *draw);

/* The doubles at a field of Data or State, or NULL if the field is nowhere. */
static inline double *bsm_field_values(const void *base, bsm_field field, bsm_int rank)
{
  if (!field)
    return NULL;
  char *place = (char *)base + field - 1;
  return rank > 0 ? *(double **)place : (double *)place;
}

static inline double *bsm_state_values(const bsm_instance *instance, const State *state,
                                       bsm_int variable)
{
  const bsm_variable *v = &instance->model->variables[variable];
  return bsm_field_values(state, v->value, v->rank);
}

static inline double *bsm_state_mask(const bsm_instance *instance, const State *state,
                                     bsm_int variable)
{
  const bsm_variable *v = &instance->model->variables[variable];
  return bsm_field_values(state, v->free, v->rank);
}

/* Runs the model's find_zero_density. False, with the reason, if it finds one. */
bool bsm_state_check_density(const bsm_instance *instance, State *state, bsm_error *error);

/* ---- Where the data came from ---- */

/* Writes the place of an input's element, for a message: "d.csv, row 3 (line 5), column 'mass'",
 * "d.json, mass[3]", "--set sigma" or "the default for sigma". An element of -1 means them all. */
void bsm_input_origin(const bsm_instance *instance, bsm_int input, bsm_int element, char *text,
                      size_t size);

/* The name of the file or option that gave an input; NULL if it was inferred. */
const char *bsm_input_source(const bsm_instance *instance, bsm_int input);

/* ---- Writing the data ---- */

/* The inputs, in a form that loads back to the same instance. If `simulated` is not NULL, the
 * observed inputs take their values from it. A failed write shows in ferror(file). */
void bsm_instance_write_json(const bsm_instance *instance, const State *simulated, FILE *file);
/* One cell of a table, which spreadsheets take for text. */
void bsm_write_csv_text(const char *text, FILE *file);
/* The inputs as one table. False, before anything is written, if the inputs do not fit in one. */
bool bsm_instance_write_csv(const bsm_instance *instance, const State *simulated, FILE *file,
                            bsm_error *error);

/* Of the observed values, whatever they are named; and of all the inputs, with their names. */
uint64_t bsm_observed_digest(const bsm_instance *instance);
uint64_t bsm_data_digest(const bsm_instance *instance);

/* With a share, those digests and the JSON are of all the rows, which pass through a piece at a
 * time. So every part must ask for a digest; and while one writes JSON, the others call this. */
void bsm_pass_on_rows(const bsm_instance *instance);
/* Of the inputs that every part should have alike. */
uint64_t bsm_common_digest(const bsm_instance *instance);

#endif
