/* How a run was made and how it ended, and the whole of that with its results as JSON. */
#ifndef BSM_RECORD_H
#define BSM_RECORD_H

#include "base/json.h"
#include "results/results.h"

enum { BSM_FORMAT_VERSION = 1 };

/* The options that decide the draws. */
typedef struct {
  bsm_int seed, chains;
  double ess;     /* the goal, or 0 for a fixed length */
  bsm_int draws;  /* that length, or 0 */
  bsm_int warmup; /* or -1 for as much as is needed */
  bsm_int thin;   /* or 0 for the sampler to choose */
  const char *method;
  bsm_words keep, fix, init, proposal;
  bool prior_only;
} bsm_choices;

typedef enum { BSM_FINISHED, BSM_RUNNING, BSM_INTERRUPTED, BSM_OUT_OF_TIME } bsm_ending;

typedef struct {
  const char *version; /* of the compiler */
  const char *model_file, *model_text;
  const bsm_include *includes;
  bsm_int include_count;
  uint64_t data_digest, observed_digest; /* see data/instance.h */
  bsm_choices choices;

  /* As in bsm_sampler_record. */
  const char *method, *reasons;
  bsm_int attempt, thin, warmup_evaluations, evaluations, divergences;
  bsm_int discarded;  /* draws of each chain since the last warm-up, as false starts */
  double planned_ess; /* what warm-up was sized for */

  bsm_words posterior; /* a closed form, a line for each element; long arrays are cut short */
  bsm_ending ending;
  bool trusted;
  bsm_words warnings;
} bsm_record;

/* Of a run by rejection, whose evaluations are its proposals; 0 for any other. */
bsm_int bsm_record_acceptances(const bsm_record *record, const bsm_results *results);

/* What `--json` prints. Call it within a job (base/context.h), as also the next two. */
void bsm_write_result(bsm_context *context, const bsm_record *record, const bsm_results *results,
                      FILE *file);
/* run.json, which holds the same and more. */
void bsm_write_record(bsm_context *context, const bsm_record *record, const bsm_results *results,
                      FILE *file);
/* The member "variables" alone, for a command that prints its own members beside it. */
void bsm_write_variables(bsm_context *context, const bsm_results *results, bsm_json_writer *writer);

/* The words for the values of enumerations. Each list ends with NULL. */
extern const char *const bsm_ending_names[];
extern const char *const bsm_role_names[];
extern const char *const bsm_type_names[];

/* The figures of a summary, as JSON names them. The list ends with a NULL key. */
typedef struct {
  const char *key;
  size_t offset;
} bsm_figure;

extern const bsm_figure bsm_figures[];

/* Whether it is a run of this model, as its text and the files that it includes now stand. */
bool bsm_record_is_of(const bsm_record *record, const bsm_model *model);

#endif
