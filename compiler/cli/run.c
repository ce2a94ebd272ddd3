/* `bsmc run`: compiles a model unless it is in the cache, and runs it in this process or becomes
 * its executable. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "bsm.h"
#include "cli/cache.h"
#include "cli/cli.h"
#include "cli/toolchain.h"
#include "cli/translate.h"
#include "emit/c.h"
#include "jit/jit.h"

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
  if (request->backend && strcmp(request->backend, "c") != 0 &&
      strcmp(request->backend, "llvm") != 0)
    return cli_misuse("there is no backend '%s'; choose c or llvm", request->backend);
  request->arguments[0] = format("bsmc run %s", basename(request->path));
  arrput(request->arguments, NULL);
  return STATUS_OK;
}

static void add_source(Text *key, const Source *source)
{
  text_add(key, "%s\n%zu\n%s", basename(source->path), strlen(source->text), source->text);
  each (line, source->lines)
    text_add(key, " %d", *line);
}

/* A model as one back end or the other has compiled it. */
typedef struct {
  const JitBackend *jit; /* NULL for the C compiler */
  int executable;
  Bytes bitcode;
  const char *entry;
} Compiled;

static const char BITCODE[] = "bitcode";

static bool find(Compiled *compiled, const char *key)
{
  if (!compiled->jit) {
    compiled->executable = cache_find(key);
    return compiled->executable >= 0;
  }
  compiled->entry = cache_entry(key);
  if (compiled->entry)
    compiled->bitcode = cache_read(compiled->entry, BITCODE);
  return compiled->bitcode.start != NULL;
}

static bool build(Compiled *compiled, const char *key, const Kernels *kernels)
{
  if (!compiled->jit) {
    compiled->executable = cache_build(key, emit_c(kernels));
    return compiled->executable >= 0;
  }
  compiled->bitcode = compiled->jit->print(kernels, JIT_ALL_LANES);
  cache_prepare();
  (void)signal(SIGXFSZ, SIG_IGN); /* a limit on the size of files only stops the cache */
  if (compiled->entry)
    cache_write(compiled->entry, BITCODE, compiled->bitcode);
  return true;
}

/* A model with no includes and no warnings is found by its text alone, without being checked. */
static bool find_or_build(Compiled *compiled, const Source *source)
{
  Text key = {0};
  text_add(&key, "%s", toolchain_identity());
  add_source(&key, source);
  if (find(compiled, text_string(&key)))
    return true;

  bool warned;
  const Model *model = translate_check(source, &warned);
  if (!model)
    return false;
  each (included, model->included)
    add_source(&key, *included);
  if (warned)
    text_add(&key, "warned");
  return find(compiled, text_string(&key)) ||
         build(compiled, text_string(&key), translate_kernels(model));
}

static int run_here(const Compiled *compiled, char **arguments)
{
  const bsm_model *model;
  const JitStore store = {cache_read, cache_write, compiled->entry};
  Jit *jit = compiled->jit->open(compiled->bitcode, store, false, &model);
  int count = 0;
  while (arguments[count])
    count++;
  const int status = bsm_main(model, count, arguments);
  compiled->jit->close(jit);
  return status;
}

static int become(int executable, char **arguments)
{
  (void)fexecve(executable, arguments, environ);
  return cli_fault("cannot run the model's executable: %s. Set XDG_CACHE_HOME to a folder from "
                   "which programs may run",
                   strerror(errno));
}

static const JitBackend *load_jit(void)
{
  void *module = dlopen(toolchain_jit(), RTLD_LAZY);
  return module ? dlsym(module, "JIT_BACKEND") : NULL;
}

int run_source(const Source *source, const char *backend, char **arguments)
{
  const bool by_c = backend && strcmp(backend, "c") == 0;
  Compiled compiled = {.jit = by_c ? NULL : load_jit()};
  if (backend && !by_c && !compiled.jit)
    return cli_fault("this bsmc lacks the backend 'llvm', so use --backend c: %s", dlerror());
  if (!find_or_build(&compiled, source))
    return STATUS_FAULT;
  return compiled.jit ? run_here(&compiled, arguments) : become(compiled.executable, arguments);
}

int run_command(int argc, char **argv)
{
  Request request = {0};
  const int status = read_request(argc, argv, &request);
  if (status != STATUS_OK)
    return status;
  const Source *source = translate_load_any(request.path, request.arguments);
  return source ? run_source(source, request.backend, request.arguments) : STATUS_FAULT;
}
