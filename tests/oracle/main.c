/* oracle MODEL [DATA...] [NAME=VALUE...] [--fix=NAME=VALUE] [-OLEVEL | -jit] ['COMMAND
 * --OPTION'...]: holds one model's generated code to the evaluator, and then runs each command on
 * it. */
#include <assert.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bsm.h"
#include "checks.h"
#include "syntax/load.h"

enum { PATIENCE = 3 }; /* seconds, for a command that has no limit of its own */

typedef struct {
  const char **files, **values, **held, **commands;
  const char *optimisation;
} Request;

static Request read_request(int argc, char **argv)
{
  static const char FIX[] = "--fix=";
  Request request = {.optimisation = "-O2"};
  for (int k = 2; k < argc; k++) {
    if (strncmp(argv[k], FIX, strlen(FIX)) == 0)
      arrput(request.held, argv[k] + strlen(FIX));
    else if (strstr(argv[k], " --"))
      arrput(request.commands, argv[k]);
    else if (argv[k][0] == '-')
      request.optimisation = argv[k];
    else if (strchr(argv[k], '='))
      arrput(request.values, argv[k]);
    else
      arrput(request.files, argv[k]);
  }
  return request;
}

/* Prints the run's JSON and its status, each followed by a form feed. */
static void run(const Specimen *specimen, const Request *request, const char *command)
{
  assert(request->files);
  static const char *const COMMON[] = {"--json", "--seed=1", "--threads=1"};
  const char **words = NULL;
  arrput(words, "model");
  for (char *rest = (char *)format("%s", command); rest;)
    arrput(words, strsep(&rest, " "));
  memcpy(arraddnptr(words, sizeof COMMON / sizeof *COMMON), COMMON, sizeof COMMON);
  arrput(words, request->files[0]);
  each (held, request->held)
    arrput(words, format("--fix=%s", *held));
  arrput(words, NULL);
  const pid_t child = fork();
  if (child == 0) {
    if (!strstr(command, "--max-time"))
      alarm(PATIENCE);
    const int status = bsm_main(specimen->instance->model, (int)arrlen(words) - 1, (char **)words);
    (void)fflush(stdout);
    _exit(status);
  }
  int status = -1;
  (void)waitpid(child, &status, 0);
  (void)printf("\f%d\f", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
  (void)fflush(stdout);
}

static const char *examine(const Source *source, const Request *request)
{
  const bsm_sources data = {.files = {request->files, arrlenu(request->files)},
                            .set = {request->values, arrlenu(request->values)},
                            .fix = {request->held, arrlenu(request->held)}};
  Specimen *specimen = specimen_load(source, &data, request->optimisation);
  check_specimen(specimen);
  each (command, specimen->fault ? NULL : request->commands)
    run(specimen, request, *command);
  specimen_free(specimen);
  return specimen->fault;
}

int main(int argc, char **argv)
{
  session_begin();
  const Request request = read_request(argc, argv);
  Diagnostics diag = {0};
  const Source *source = argc > 1 ? source_load(argv[1], &diag) : NULL;
  const char *fault = source ? examine(source, &request) : "cannot read the model";
  if (fault)
    (void)fprintf(stderr, "%s\n", fault);
  session_end();
  return fault != NULL;
}
