/* How generated code describes a model to the runtime. Every field is 8 bytes wide. */
#ifndef BSM_MODEL_H
#define BSM_MODEL_H

#include <stddef.h>
#include <stdint.h>

typedef int64_t bsm_int;

/* Generated code defines these two. Data is fixed once loaded; each chain has its own State. */
typedef struct Data Data;
typedef struct State State;

typedef struct bsm_rng bsm_rng;
typedef struct bsm_context bsm_context; /* memory and messages, while loading */

/* Where a variable is in Data or State: its offset plus 1, so that 0 means "nowhere". A scalar is a
 * double there, or a bsm_int if it is a size. An array is a pointer to doubles, row-major. */
typedef bsm_int bsm_field;
#define BSM_FIELD(type, name) ((bsm_field)offsetof(type, name) + 1)

/* Zeroed doubles that last as long as the loaded model. They are aligned to 64 bytes, with
 * BSM_PADDING more on either side, so that a vector load may overhang. If memory runs out, or the
 * count is beyond reason, it does not return: loading fails with a message. */
enum { BSM_PADDING = 8 };
double *bsm_allocate(bsm_context *context, double count);

enum { BSM_REAL, BSM_INT, BSM_BOOL, BSM_SIZE };
enum { BSM_VALUE, BSM_DIMENSION, BSM_LABEL_SET, BSM_LABEL };

/* An input's axis has the length that another input holds, or a fixed one. */
typedef struct {
  bsm_int input; /* or -1 */
  bsm_int length;
} bsm_dimension;

typedef struct {
  const char *name;
  bsm_field field; /* in Data; a missing value is NaN */
  bsm_int kind;    /* a label set holds its number of labels, and a label its place from 1 */
  bsm_int type;
  bsm_int line;
  bsm_int rank;
  const bsm_dimension *dimensions;
  bsm_int label_set;        /* the input whose labels its values are, or -1 */
  const char *label;        /* of a BSM_LABEL */
  const char *default_json; /* a default, or a fixed set's members; or NULL */
  bsm_int observed;         /* it stands left of a `~` */
} bsm_input;

enum { BSM_UNKNOWN, BSM_PREDICTION, BSM_NAMED, BSM_REPORTED, BSM_OBSERVED };

typedef struct {
  bsm_field lo, hi;  /* sizes in Data */
  bsm_int label_set; /* an input, or -1 */
  const char *name;  /* of the size or set that it runs over, or NULL */
  bsm_int over_rows; /* it has a place for each row of some observed data */
  bsm_int joint;     /* the elements along it share a vector or matrix distribution */
} bsm_axis;

/* An unknown, a named value, or observed data. */
typedef struct {
  const char *name;
  bsm_int role;
  bsm_int type;
  bsm_int line;
  bsm_int rank;
  const bsm_axis *axes;
  bsm_field value;         /* in State. Of observed data: a copy, to impute or simulate in. */
  bsm_field free;          /* in State: 1 where an element is sampled, 0 where it is held */
  bsm_field defined;       /* in Data: not 0 for the elements that exist; none if all do */
  bsm_field recorded;      /* in Data: observed data as loaded */
  bsm_field lower, upper;  /* in Data: doubles that bound every element */
  bsm_int imputed;         /* observed data that the model also reads: a gap is an unknown */
  bsm_int stored;          /* a named value that `forward` must compute for the sake of others */
  bsm_int per_observation; /* it has an element for each row of some observed data */
  bsm_int drawable;        /* `forward` draws it from its prior, and does not merely guess */
  bsm_int proper;          /* its prior is normalised */
  bsm_int censored;        /* some of its recorded values may be only bounds */
  bsm_field bounded;       /* in Data: 1 at those; none unless other data alone say which */
  bsm_int matrices;        /* its joint axes hold covariance or correlation matrices */
  bsm_int chooses;         /* a condition around statements reads its recorded values */
  bsm_int in_prior;        /* the prior of something that it depends on reads it */
  bsm_int has_parents;     /* its distribution reads an unknown */
  bsm_int summarised;      /* `summarise` reads it */
} bsm_variable;

/* Doubles that sum up the fitted rows, such as the mean that centres a predictor. `forward` reads
 * them; to predict new rows, copy the fitted ones over them. */
typedef struct {
  bsm_field values;
  bsm_field count;  /* a size in Data; none for a scalar */
  bsm_int in_state; /* `summarise` computes it for one draw; else `prepare` does, in Data */
} bsm_fitted;

/* What one `include` brought in: the text is "" if the file had been included already. */
typedef struct {
  const char *name, *text;
} bsm_include;

typedef struct bsm_plan bsm_plan;

typedef struct {
  const char *version; /* of the compiler */
  const char *file;
  const char *text;
  bsm_int data_size, state_size;
  bsm_int lanes; /* BSM_LANES, as the kernels were compiled */
  bsm_int input_count;
  const bsm_input *inputs;
  bsm_int variable_count;
  const bsm_variable *variables;
  bsm_field use_factors; /* in State: 1, or 0 to leave out `factor` statements and censoring */
  bsm_field prior_only;  /* in Data, or none: tells `prepare` that the outcomes will be left out */
  bsm_int has_require, has_factor;

  /* Loading, in this order, once the inputs are in Data. `prepare` finds the sizes and checks all
   * that depends on the data; a failed check does not return. `precompute_complete` is only for
   * data with no gap in an imputed variable. */
  void (*prepare)(Data *d, bsm_context *context);
  void (*precompute)(Data *d, bsm_context *context);
  void (*precompute_complete)(Data *d, bsm_context *context);
  void (*allocate)(const Data *d, State *s, bsm_context *context);

  /* Goes through the model in order. For each variable v with wanted[v] != 0, it computes a named
   * value, or draws the free elements from their prior. */
  void (*forward)(const Data *d, State *s, bsm_rng *rng, double *wanted);
  /* Fails, naming the statement and the row, at the first density that is zero. */
  void (*find_zero_density)(const Data *d, State *s, bsm_context *context);

  const bsm_plan *plan;

  bsm_int fitted_count;
  const bsm_fitted *fitted;
  void (*summarise)(const Data *d, State *s); /* or NULL */
  bsm_field use_fitted; /* in State: 1 for `forward` to read what was copied from `summarise` */
  bsm_int include_count;
  const bsm_include *includes;
} bsm_model;

#endif
