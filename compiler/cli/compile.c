/* `bsmc model.bsm`: builds an executable, or stops at an earlier stage. */
#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/suggest.h"
#include "cli/cli.h"
#include "cli/cluster.h"
#include "cli/toolchain.h"
#include "cli/translate.h"
#include "emit/c.h"

typedef enum { GOAL_EXECUTABLE, GOAL_C, GOAL_EXPLAIN, GOAL_CHECK } Goal;
enum { OPTION_PORTABLE = GOAL_CHECK + 1, OPTION_SHARED, OPTION_VERBOSE, OPTION_MPI, OPTION_SHARD };

typedef struct {
  const char *path, *output;
  Goal goal;
  BuildOptions build;
  bool shard;
} Request;

static const struct option OPTIONS[] = {
    {"output", required_argument, NULL, 'o'},         {"emit-c", no_argument, NULL, GOAL_C},
    {"explain", no_argument, NULL, GOAL_EXPLAIN},     {"check", no_argument, NULL, GOAL_CHECK},
    {"portable", no_argument, NULL, OPTION_PORTABLE}, {"shared", no_argument, NULL, OPTION_SHARED},
    {"verbose", no_argument, NULL, OPTION_VERBOSE},   {"mpi", no_argument, NULL, OPTION_MPI},
    {"shard", no_argument, NULL, OPTION_SHARD},       {NULL, 0, NULL, 0},
};

static int unknown_option(const char *word)
{
  const char *names[sizeof OPTIONS / sizeof *OPTIONS] = {0};
  for (size_t k = 0; OPTIONS[k].name; k++)
    names[k] = format("--%s", OPTIONS[k].name);
  const char *nearest = bsm_nearest(word, names, sizeof names / sizeof *names - 1);
  if (nearest)
    return cli_misuse("unknown option '%s'; did you mean %s?", word, nearest);
  return cli_misuse("unknown option '%s'; the options of a sampler go after `bsmc run MODEL`",
                    word);
}

static int read_request(int argc, char **argv, Request *request)
{
  for (int option; (option = getopt_long(argc, argv, ":o:", OPTIONS, NULL)) != -1;)
    switch (option) {
    case 'o': request->output = optarg; break;
    case OPTION_PORTABLE: request->build.portable = true; break;
    case OPTION_SHARED: request->build.shared = true; break;
    case OPTION_VERBOSE: request->build.verbose = true; break;
    case OPTION_MPI: request->build.mpi = true; break;
    case OPTION_SHARD: request->build.mpi = request->shard = true; break;
    case ':': return cli_misuse("%s needs a file name", argv[optind - 1]);
    case '?': return unknown_option(optopt > ' ' ? format("-%c", optopt) : argv[optind - 1]);
    default:
      if (request->goal != GOAL_EXECUTABLE && request->goal != (Goal)option)
        return cli_misuse("give only one of --emit-c, --explain and --check");
      request->goal = (Goal)option;
    }
  if (request->build.mpi && (request->build.shared || request->goal != GOAL_EXECUTABLE))
    return cli_misuse("--mpi and --shard are for building an executable");
  if (optind >= argc)
    return cli_misuse("no model was given");
  if (optind + 1 < argc)
    return cli_misuse("give one model, and no more. To sample with data: bsmc run %s %s",
                      argv[optind], argv[optind + 1]);
  request->path = argv[optind];
  return STATUS_OK;
}

static bool is_same_file(const char *a, const char *b)
{
  struct stat one, other;
  return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

/* The model's name without .bsm, in the current folder; or NULL. */
static const char *default_output(const char *path, BuildOptions options)
{
  char *name = basename(format("%s", path)), *suffix = strrchr(name, '.');
  if (!suffix || suffix == name || strcmp(suffix, ".bsm") != 0)
    return NULL;
  *suffix = '\0';
  return format("./%s%s", name, options.shared ? ".so" : "");
}

static int build(const Model *model, const char *output, BuildOptions options, bool shard)
{
  struct stat existing;
  if (stat(output, &existing) == 0 && S_ISDIR(existing.st_mode))
    return cli_fault("cannot write %s: it is a folder", output);
  if (access(output, W_OK) != 0 && access(dirname(format("%s", output)), W_OK) != 0)
    return cli_fault("cannot write %s: %s", output, strerror(errno));
  if (options.mpi)
    return cluster_build(model, output, options, shard);
  return toolchain_build(emit_c(translate_kernels(model)), output, options);
}

int compile_command(int argc, char **argv)
{
  Request request = {0};
  const int status = read_request(argc, argv, &request);
  if (status != STATUS_OK || !request.path)
    return status;
  const Source *source = translate_load(request.path);
  if (!source)
    return STATUS_FAULT;
  if (!request.output)
    request.output =
        request.goal == GOAL_EXECUTABLE ? default_output(request.path, request.build) : "-";
  if (!request.output)
    return cli_misuse("name the output with -o");
  if (is_same_file(request.output, request.path))
    return cli_misuse("the output %s would overwrite the model", request.output);

  const Model *model = translate_check(source, NULL);
  if (!model)
    return STATUS_FAULT;
  switch (request.goal) {
  case GOAL_CHECK: return STATUS_OK;
  case GOAL_EXPLAIN: return cli_write(request.output, translate_explain(model));
  case GOAL_C: return cli_write(request.output, emit_c(translate_kernels(model)));
  default: return build(model, request.output, request.build, request.shard);
  }
}
