/* A generated executable's entry point: it finds the command, runs it and reports its failure. */
#include "base/suggest.h"
#include "bsm.h"
#include "cluster/cluster.h"
#include "questions/questions.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#ifdef __has_feature
static const bool leaks_are_sought = __has_feature(address_sanitizer);
#elif defined(__SANITIZE_ADDRESS__)
static const bool leaks_are_sought = true;
#else
static const bool leaks_are_sought = false;
#endif

const bsm_command bsm_commands[] = {
    {"sample", "[DATA...]", "Draws from the posterior and prints a summary.", BSM_OPTIONS_OF_SAMPLE,
     bsm_sample_command},
    {"map", "[DATA...]", "Finds the posterior mode.", BSM_USUAL_OPTIONS | BSM_MAP_OPTIONS,
     bsm_map_command},
    {"evidence", "[DATA...]", "Finds log p(data), with its error.",
     BSM_USUAL_OPTIONS | BSM_EVIDENCE_OPTIONS, bsm_evidence_command},
    {"simulate", "[DATA...]", "Draws true values from the prior, and data from them.",
     BSM_USUAL_OPTIONS | BSM_SIMULATE_OPTIONS, bsm_simulate_command},
    {"predict", "RUN [DATA...]", "Predicts the outcomes of a saved run's rows, or of new ones.",
     BSM_DATA_OPTIONS | BSM_GENERAL_OPTIONS | BSM_PREDICT_OPTIONS, bsm_predict_command},
    {"calibrate", "[DATA...]", "Tests the sampler on data simulated from this model.",
     BSM_USUAL_OPTIONS | BSM_CALIBRATE_OPTIONS, bsm_calibrate_command},
    {0},
};

void bsm_misuse(bsm_context *context, const char *pattern, ...)
{
  char text[BSM_ERROR_SIZE];
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  bsm_call *call = bsm_context_owner(context);
  call->status = BSM_MISUSE;
  bsm_fail(context, "%s: %s", call->program, text);
}

static void free_instance(void *instance)
{
  bsm_instance_free(instance);
}

bsm_instance *bsm_keep_instance(bsm_context *context, bsm_instance *instance)
{
  if (!instance)
    bsm_abandon(context);
  bsm_defer(context, free_instance, instance);
  return instance;
}

bsm_instance *bsm_load_data(bsm_call *call, const bsm_sources *sources)
{
  bsm_sources limited = *sources;
  limited.fix_as_data = call->fix_as_data;
  limited.threads = call->options.threads;
  limited.share = call->cluster ? call->cluster->share : NULL;
  bsm_instance *instance = bsm_keep_instance(
      call->context, bsm_instance_load(call->model, &limited, bsm_context_error(call->context)));
  if (call->cluster)
    call->cluster->admit(call, instance);
  if (instance->warning && !call->quiet)
    (void)fprintf(stderr, "warning: %s\n", instance->warning);
  return instance;
}

bsm_sampler_settings bsm_settings_of(const bsm_choices *choices)
{
  return (bsm_sampler_settings){.method = bsm_find_method(choices->method),
                                .chains = (int)choices->chains,
                                .seed = choices->seed,
                                .warmup = choices->warmup,
                                .thin = choices->thin,
                                .ess = choices->ess,
                                .proposal = choices->proposal};
}

static void destroy_sampler(void *sampler)
{
  bsm_sampler_destroy(sampler);
}

bsm_sampler *bsm_open_sampler(bsm_context *context, bsm_instance *instance,
                              const bsm_sampler_settings *settings)
{
  bsm_sampler *sampler = bsm_sampler_create(instance, settings, bsm_context_error(context));
  if (!sampler)
    bsm_abandon(context);
  bsm_defer(context, destroy_sampler, sampler);
  return sampler;
}

/* Takes the command's name from the front of the files. NULL if it is not there. */
static const bsm_command *take_command(bsm_call *call)
{
  bsm_words *files = &call->options.sources.files;
  if (files->count == 0)
    return NULL;
  bsm_suggestion suggestion = {.word = files->items[0]};
  for (const bsm_command *command = bsm_commands; command->name; command++) {
    if (strcmp(command->name, suggestion.word) == 0) {
      *files = (bsm_words){files->items + 1, files->count - 1};
      return command;
    }
    bsm_suggest(&suggestion, command->name);
  }
  if (!strpbrk(suggestion.word, "./-") && access(suggestion.word, F_OK) != 0 && suggestion.best)
    bsm_misuse(call->context, "'%s' is neither a command nor a file%s", suggestion.word,
               bsm_did_you_mean(call->context, suggestion.best));
  return NULL;
}

static void free_pool(void *pool)
{
  bsm_pool_free(pool);
}

void bsm_start_pool(bsm_call *call)
{
  call->pool = bsm_pool_new(call->options.threads ? call->options.threads : bsm_pool_processors());
  bsm_defer(call->context, free_pool, call->pool);
}

static int run_command(bsm_call *call, int argc, char **argv)
{
  call->options = bsm_parse_options(call->context, argc, argv);
  const bsm_command *named = take_command(call);
  const bsm_command *command = named ? named : bsm_commands;
  if (call->options.help) {
    bsm_write_help(call, named, stdout);
    return BSM_SUCCESS;
  }
  if (call->options.version) {
    printf("%s, compiled by bsmc %s, with vectors of %d numbers\n", call->model->file,
           call->model->version, (int)call->model->lanes);
    return BSM_SUCCESS;
  }
  for (const bsm_option *option = bsm_option_table; option->name; option++)
    if (bsm_option_given(&call->options, option->name) && !(option->group & command->option_groups))
      bsm_misuse(call->context, "--%s does not apply to %s", option->name, command->name);
  if (call->cluster && !call->cluster->begin(call, command))
    return BSM_SUCCESS;
  call->fix_as_data = command->run != bsm_simulate_command && command->run != bsm_predict_command;
  bsm_start_pool(call);
  return command->run(call);
}

typedef struct {
  int count;
  char **words;
} Arguments;

static void run_job(bsm_context *context, void *argument)
{
  const Arguments *arguments = argument;
  bsm_call *call = bsm_context_owner(context);
  const int status = run_command(call, arguments->count, arguments->words);
  if (fflush(stdout) != 0 || ferror(stdout))
    bsm_fail(context, "%s: cannot write the results: %s", call->program, strerror(errno));
  call->status = status;
}

int bsm_main_among(const bsm_cluster *cluster, const bsm_model *model, int argc, char **argv)
{
  bsm_call call = {model, argc > 0 ? basename(argv[0]) : "model", .status = BSM_FAULT,
                   .cluster = cluster};
  call.context = bsm_context_new(&call);
  if (!call.context) {
    fprintf(stderr, "%s: out of memory\n", call.program);
    return BSM_FAULT;
  }
  signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is an error like a full disk */
  bsm_error error;
  error.text[0] = '\0';
  const bool succeeded = bsm_context_try(call.context, run_job, &(Arguments){argc, argv}, &error);
  /* The process ends next, and unmapping all at once is a twentieth of a small run quicker. */
  if (!succeeded || leaks_are_sought)
    bsm_context_free(call.context);
  if (!succeeded) {
    fflush(stdout);
    fprintf(stderr, "%s\n", error.text);
  }
  return call.status;
}

int bsm_main(const bsm_model *model, int argc, char **argv)
{
  return bsm_main_among(NULL, model, argc, argv);
}
