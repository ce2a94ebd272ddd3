/* What the executable's commands share. A command runs as one job (base/context.h): if it fails,
 * its message is printed and the status is BSM_FAULT. */
#ifndef BSM_COMMAND_H
#define BSM_COMMAND_H

#include "base/context.h"
#include "base/pool.h"
#include "run/options.h"
#include "samplers/sampler.h"

enum {
  BSM_SUCCESS = 0,
  BSM_FAULT = 1,
  BSM_MISUSE = 2,
  BSM_DOUBTFUL = 3,
  BSM_SIGNALLED = 128, /* plus the signal */
};

typedef struct bsm_cluster bsm_cluster;

typedef struct {
  const bsm_model *model;
  const char *program;
  bsm_context *context; /* its owner is this call */
  bsm_options options;
  bsm_pool *pool;
  int status;
  bool fix_as_data;           /* as in bsm_sources */
  bool quiet;                 /* it runs within a host program, and must not print */
  const bsm_cluster *cluster; /* or NULL */
} bsm_call;

typedef struct {
  const char *name;
  const char *arguments, *purpose; /* for --help */
  unsigned option_groups;
  int (*run)(bsm_call *call); /* it returns the exit status */
} bsm_command;

enum {
  BSM_USUAL_OPTIONS = BSM_DATA_OPTIONS | BSM_HOLDING_OPTIONS | BSM_GENERAL_OPTIONS,
  BSM_OPTIONS_OF_SAMPLE = BSM_USUAL_OPTIONS | BSM_SAMPLING_OPTIONS | BSM_SAVING_OPTIONS,
};

/* The first is the default, and the last has no name. */
extern const bsm_command bsm_commands[];

int bsm_sample_command(bsm_call *call);

/* Gives the call the threads that its options ask for. */
void bsm_start_pool(bsm_call *call);

/* Fails with the status BSM_MISUSE. */
_Noreturn void bsm_misuse(bsm_context *context, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));

/* Makes a new instance last as long as the context; NULL abandons the job. */
bsm_instance *bsm_keep_instance(bsm_context *context, bsm_instance *instance);
/* The instance lasts as long as the call. */
bsm_instance *bsm_load_data(bsm_call *call, const bsm_sources *sources);

bsm_sampler_settings bsm_settings_of(const bsm_choices *choices);
/* The sampler lasts as long as the context. */
bsm_sampler *bsm_open_sampler(bsm_context *context, bsm_instance *instance,
                              const bsm_sampler_settings *settings);

/* `command` is NULL if none was named. */
void bsm_write_help(const bsm_call *call, const bsm_command *command, FILE *file);

#endif
