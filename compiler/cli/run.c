/* `bsmc run`: builds a model unless it is in the cache, and becomes its executable. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/cache.h"
#include "cli/cli.h"
#include "cli/toolchain.h"
#include "cli/translate.h"
#include "emit/c.h"

typedef struct {
  const char *path, *backend;
  char **arguments; /* the executable's, from its name on */
} Request;

static int read_request(int argc, char **argv, Request *request)
{
  static const char BACKEND[] = "--backend";
  const size_t length = strlen(BACKEND);
  arrput(request->arguments, NULL);
  for (int k = 1; k < argc; k++) {
    if (strcmp(argv[k], BACKEND) == 0)
      request->backend = k + 1 < argc ? argv[++k] : "";
    else if (strncmp(argv[k], BACKEND, length) == 0 && argv[k][length] == '=')
      request->backend = argv[k] + length + 1;
    else if (!request->path)
      request->path = argv[k];
    else
      arrput(request->arguments, argv[k]);
  }
  if (!request->path || request->path[0] == '-')
    return cli_misuse("name the model first: bsmc run MODEL [DATA...] [OPTIONS]");
  if (strcmp(request->backend, "c") != 0)
    return cli_misuse("there is no backend '%s' in this build; it has 'c'", request->backend);
  request->arguments[0] = format("bsmc run %s", basename(request->path));
  arrput(request->arguments, NULL);
  return STATUS_OK;
}

static void add_source(Text *key, const Source *source)
{
  text_add(key, "%s\n%zu\n%s", basename(source->path), strlen(source->text), source->text);
}

/* A model with no includes and no warnings is found by its text alone, without being checked. */
static int executable_for(const Source *source)
{
  Text key = {0};
  text_add(&key, "%s", toolchain_identity());
  add_source(&key, source);
  int executable = cache_find(text_string(&key));
  if (executable >= 0)
    return executable;

  bool warned;
  const Model *model = translate_check(source, &warned);
  if (!model)
    return -1;
  each (included, model->included)
    add_source(&key, *included);
  if (warned)
    text_add(&key, "warned");
  executable = cache_find(text_string(&key));
  return executable >= 0 ? executable
                         : cache_build(text_string(&key), emit_c(translate_kernels(model)));
}

int run_command(int argc, char **argv)
{
  Request request = {.backend = "c"};
  const int status = read_request(argc, argv, &request);
  if (status != STATUS_OK)
    return status;
  const Source *source = translate_load(request.path);
  const int executable = source ? executable_for(source) : -1;
  if (executable < 0)
    return STATUS_FAULT;
  (void)fexecve(executable, request.arguments, environ);
  return cli_fault("cannot run the model's executable: %s. Set XDG_CACHE_HOME to a folder from "
                   "which programs may run",
                   strerror(errno));
}
