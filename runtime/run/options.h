/* The executable's options: one table serves parsing, --help and the check of what applies. */
#ifndef BSM_OPTIONS_H
#define BSM_OPTIONS_H

#include "results/record.h"

typedef struct {
  bsm_sources sources; /* its files are all the words that are not options */
  bsm_choices choices; /* with their defaults; its fix, init and prior_only are the sources' */
  bsm_int threads;     /* or 0 */
  bsm_int walkers;     /* or 0 */
  bsm_int refits;
  double max_time; /* or 0 */
  double error;    /* or 0 */
  const char *output, *resume;
  bool json, help, version;
  uint64_t given; /* a bit for each row of the table */
} bsm_options;

enum {
  BSM_DATA_OPTIONS = 1,
  BSM_SAMPLING_OPTIONS = 2,
  BSM_SAVING_OPTIONS = 4,
  BSM_GENERAL_OPTIONS = 8,
  BSM_HOLDING_OPTIONS = 16,
  BSM_MAP_OPTIONS = 32,
  BSM_EVIDENCE_OPTIONS = 64,
  BSM_SIMULATE_OPTIONS = 128,
  BSM_PREDICT_OPTIONS = 256,
  BSM_CALIBRATE_OPTIONS = 512,
};

typedef struct bsm_option bsm_option;
struct bsm_option {
  const char *name;
  const char *argument; /* or NULL */
  unsigned group;       /* it may be in several */
  const char *help;
  void (*read)(bsm_context *context, const bsm_option *option, const char *text, void *field);
  size_t field; /* in bsm_options */
  bsm_int least, most;
};

/* The last row has no name. */
extern const bsm_option bsm_option_table[];

/* Call it within a command's job (run/command.h). Without --seed, it chooses one. */
bsm_options bsm_parse_options(bsm_context *context, int argc, char **argv);
/* The same in steps, which any thread may take. The text must outlast the options, and is NULL for
 * a flag. Without a name it is a data file, and the result is NULL. */
bsm_options bsm_default_options(void);
const bsm_option *bsm_set_option(bsm_context *context, bsm_options *options, const char *name,
                                 const char *text);
void bsm_settle_options(bsm_context *context, bsm_options *options);

bool bsm_option_given(const bsm_options *options, const char *name);

/* The bsm_method with that name, or -1. */
int bsm_find_method(const char *name);

#endif
