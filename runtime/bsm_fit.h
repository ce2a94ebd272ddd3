/* The interface of a model built by `bsmc model.bsm --shared -o model.so`.
 *
 * Nothing here prints, exits or touches a signal. Fits share nothing, so each thread may have its
 * own; one fit serves one thread at a time, but for bsm_fit_stop. Arguments are copied. A function
 * that returns `int` gives one of the statuses below. */
#ifndef BSM_FIT_H
#define BSM_FIT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* They are the executable's exit statuses. */
enum {
  BSM_FIT_OK = 0,
  BSM_FIT_FAULT = 1,    /* in the model, the data or the output */
  BSM_FIT_MISUSE = 2,   /* a wrong option or argument */
  BSM_FIT_DOUBTFUL = 3, /* there are draws, but they are not to be trusted */
  BSM_FIT_STOPPED = 130,
};

typedef struct bsm_fit bsm_fit;

bsm_fit *bsm_fit_new(void);      /* NULL if memory has run out */
void bsm_fit_free(bsm_fit *fit); /* NULL is allowed */

/* The error or the warnings of the last call that returned a status, a line for each; or "". */
const char *bsm_fit_message(const bsm_fit *fit);

/* ---- Data and options. The data are read and checked when they are first needed. ---- */

int bsm_fit_add_file(bsm_fit *fit, const char *path);
/* The values are row-major, and NaN is a missing one. A scalar has rank 0 and no extents. */
int bsm_fit_set_array(bsm_fit *fit, const char *name, const double *values, int rank,
                      const int64_t *extents);
/* Any value as JSON, such as a list of labels. For each name, the latest value counts. */
int bsm_fit_set_json(bsm_fit *fit, const char *name, const char *json);
/* An option of `sample` without its dashes, as in ("seed", "1") or ("prior-only", NULL). */
int bsm_fit_set_option(bsm_fit *fit, const char *name, const char *value);

/* ---- The log density, over unconstrained coordinates ---- */

int bsm_fit_dimension(bsm_fit *fit, int64_t *dimension);
/* The element that a coordinate stands for, such as "mu[0]". It lasts until the data or the options
 * change. NULL if there is no such coordinate, or the data cannot be loaded. */
const char *bsm_fit_coordinate_name(bsm_fit *fit, int64_t coordinate);
/* The normalised log joint density with its Jacobian, or -inf. `gradient` may be NULL. */
int bsm_fit_log_density(bsm_fit *fit, const double *point, double *log_density, double *gradient);
/* The `count` values, row-major, that a real unknown has at the point. */
int bsm_fit_constrain(bsm_fit *fit, const double *point, const char *name, double *values,
                      int64_t count);

/* ---- Sampling ---- */

/* Its draws replace any earlier ones. */
int bsm_fit_sample(bsm_fit *fit);
/* Ends the run under way, or else the next one. Any thread or signal handler may call it. */
void bsm_fit_stop(bsm_fit *fit);

/* A column is one element of a kept variable. All three are 0 if there are no draws. */
int64_t bsm_fit_columns(const bsm_fit *fit);
int64_t bsm_fit_chains(const bsm_fit *fit);
int64_t bsm_fit_length(const bsm_fit *fit); /* of each chain */
/* Such as "a[2,3]"; it lasts as long as the draws. NULL if there is no such column. */
const char *bsm_fit_column_name(const bsm_fit *fit, int64_t column);
int64_t bsm_fit_find_column(const bsm_fit *fit, const char *name); /* or -1 */

/* Writes chains * length values, one chain after another. */
int bsm_fit_draws(bsm_fit *fit, int64_t column, double *draws);

/* A figure that does not exist is NaN. */
typedef struct {
  double mean, sd;
  double lower, median, upper; /* the 2.5%, 50% and 97.5% points */
  double mcse, ess_bulk, ess_tail, rhat;
} bsm_fit_figures;

int bsm_fit_summary(bsm_fit *fit, int64_t column, bsm_fit_figures *figures);

#ifdef __cplusplus
}
#endif

#endif
