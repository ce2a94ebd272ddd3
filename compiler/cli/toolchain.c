/* Runs the C compiler on generated text, and links the result against the runtime. */
#include "cli/toolchain.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/session.h"
#include "cli/cli.h"
#include "cli/config.h"
#include "emit/c.h"

static const char SELF[] = "/proc/self/exe";
static const char RUNTIME[] = "bsm_runtime.o";

/* The folder of the runtime and its headers, in a build tree or once installed; or NULL. */
static const char *support_folder(void)
{
  char self[PATH_MAX];
  if (!realpath(SELF, self))
    return NULL;
  *strrchr(self, '/') = '\0';
  const char *const places[] = {SUPPORT_IN_BUILD, SUPPORT_INSTALLED};
  for (size_t k = 0; k < sizeof places / sizeof *places; k++)
    if (access(format("%s/%s/%s", self, places[k], RUNTIME), R_OK) == 0)
      return format("%s/%s", self, places[k]);
  return NULL;
}

static const char *compiler_name(bool mpi)
{
  const char *name = getenv(mpi ? "MPICC" : "CC");
  if (name && name[strspn(name, " \t")])
    return name;
  return mpi ? "mpicc" : DEFAULT_CC;
}

/* CC is a program's path, or else words, as in "ccache gcc". */
static const char **compiler_words(bool mpi)
{
  const char **words = NULL;
  char *text = format("%s", compiler_name(mpi)), *rest = NULL;
  const char *separators = strchr(text, '/') && access(text, X_OK) == 0 ? "" : " \t";
  for (char *word = strtok_r(text, separators, &rest); word;
       word = strtok_r(NULL, separators, &rest))
    arrput(words, word);
  return words;
}

#define add_words(words, ...)                                                                      \
  for (const char *const *word = (const char *const[]){__VA_ARGS__, NULL}; *word; word++)          \
  arrput(words, *word)

/* What a portable model is compiled for. runtime/embed/entry.c picks one when the model starts. */
typedef struct {
  const char *descriptor;
  const char *flags[10];
} Variant;

#define AVX2_FLAGS "-march=x86-64", "-mavx2", "-mfma", "-mbmi", "-mbmi2"

static const Variant NATIVE = {"bsm_base_model", {NATIVE_FLAG}};
static const Variant PORTABLE[] = {
#ifdef __x86_64__
    {"bsm_base_model", {"-march=x86-64"}},
    {"bsm_avx2_model", {AVX2_FLAGS}},
    {"bsm_avx512_model", {AVX2_FLAGS, "-mavx512f", "-mavx512dq", "-mavx512vl"}},
#else
    {"bsm_base_model", {NULL}},
#endif
};
enum { PORTABLE_COUNT = sizeof PORTABLE / sizeof *PORTABLE };

typedef struct {
  const char *c_text, *output, *support;
  BuildOptions options;
} Build;

/* A C compiler would take minutes to optimise more than this. */
enum { LONGEST_OPTIMISED = 2000000 };

static const char **command_for(const Build *build, const Variant *variant)
{
  const char **words = compiler_words(build->options.mpi);
  add_words(words, EMIT_C_FLAGS, BUILD_FLAGS, build->options.shared ? "-fPIC" : "-fno-pie");
  if (strlen(build->c_text) > LONGEST_OPTIMISED)
    arrput(words, "-O0");
  for (const char *const *flag = variant->flags; *flag; flag++)
    arrput(words, *flag);
  add_words(words, "-I", build->support);
  return words;
}

static const char **with_runtime(const Build *build, const char **words)
{
  add_words(words, format("%s/%s", build->support, RUNTIME), "-Wl,--gc-sections,-z,now");
  if (build->options.shared)
    add_words(words, "-shared", "-Xlinker",
              format("--version-script=%s/exports.map", build->support));
  else
    arrput(words, "-no-pie");
  /* A compiler takes a word that starts with @ for a file of options, and - for standard output. */
  const bool misread = *build->output == '@' || *build->output == '-';
  add_words(words, "-lm", "-o", format("%s%s", misread ? "./" : "", build->output));
  return words;
}

/* A descriptor from which the text can be read, or -1. Unlike a pipe, it cannot fill up. */
static int readable_copy(const char *text)
{
  const int file = memfd_create("model.c", MFD_CLOEXEC);
  if (file >= 0 && dprintf(file, "%s", text) >= 0 && lseek(file, 0, SEEK_SET) == 0)
    return file;
  if (file >= 0)
    (void)close(file);
  return -1;
}

/* The command's standard output goes to standard error, as ours is for results. */
static int spawn(const char **words, int input, pid_t *child)
{
  posix_spawn_file_actions_t actions;
  (void)posix_spawn_file_actions_init(&actions);
  (void)posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  (void)posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  arrput(words, NULL);
  const int error = posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environ);
  (void)posix_spawn_file_actions_destroy(&actions);
  return error;
}

/* Starts a command that reads the generated C, and gives its process; or -1, having said why. */
static pid_t start(const Build *build, const char **words)
{
  each (word, build->options.verbose ? words : NULL)
    (void)fprintf(stderr, "%s%c", *word, word == &arrlast(words) ? '\n' : ' ');
  const int input = readable_copy(build->c_text);
  if (input < 0) {
    cli_fault("cannot hold the generated C in memory: %s", strerror(errno));
    return -1;
  }
  pid_t child;
  const int error = spawn(words, input, &child);
  (void)close(input);
  if (error)
    cli_fault("cannot run the C compiler '%s': %s. Install %s", compiler_name(build->options.mpi),
              strerror(error),
              build->options.mpi ? "Open MPI or MPICH, or set MPICC" : "gcc or clang, or set CC");
  return error ? -1 : child;
}

static int wait_for(const Build *build, const pid_t *children, int count)
{
  bool started = true, built = true;
  for (int k = 0; k < count; k++) {
    int status = 0;
    started &= children[k] >= 0;
    built &= children[k] < 0 || (waitpid(children[k], &status, 0) >= 0 && status == 0);
  }
  if (!built)
    return cli_fault("the C compiler '%s' could not build %s", compiler_name(build->options.mpi),
                     build->output);
  return started ? STATUS_OK : STATUS_FAULT;
}

static int link_model(const Build *build, const char **words)
{
  const pid_t child = start(build, with_runtime(build, words));
  return wait_for(build, &child, 1);
}

/* Compiles the variants side by side, and links them behind an entry that picks one. */
static int build_variants(const Build *build, const Variant *variants, int count)
{
  const char *temporary = getenv("TMPDIR");
  temporary = temporary && *temporary ? temporary : P_tmpdir;
  const char *folder = mkdtemp(format("%s/bsmc-XXXXXX", temporary));
  if (!folder)
    return cli_fault("cannot make a folder in %s: %s", temporary, strerror(errno));
  const char **objects = NULL;
  pid_t children[PORTABLE_COUNT];
  int started = 0;
  for (; started < count && (started == 0 || children[started - 1] >= 0); started++) {
    const Variant *variant = &variants[started];
    const char **words = command_for(build, variant);
    arrput(objects, format("%s/%s.o", folder, variant->descriptor));
    add_words(words, format("-DBSM_MODEL=%s", variant->descriptor), "-c", "-x", "c", "-", "-o",
              arrlast(objects));
    children[started] = start(build, words);
  }
  int status = wait_for(build, children, started);

  const char **words = command_for(build, &variants[0]);
  if (count > 1)
    arrput(words, "-DBSM_DISPATCH");
  if (build->options.shared)
    arrput(words, "-DBSM_SHARED");
  arrput(words, format("%s/entry.c", build->support));
  each (object, objects)
    arrput(words, *object);
  if (status == STATUS_OK)
    status = link_model(build, words);
  each (object, objects)
    (void)unlink(*object);
  (void)rmdir(folder);
  return status;
}

int toolchain_build(const char *c_text, const char *output, BuildOptions options)
{
  const Build build = {c_text, output, support_folder(), options};
  if (!build.support)
    return cli_fault("cannot find %s, which belongs in %s or %s from bsmc's own folder", RUNTIME,
                     SUPPORT_IN_BUILD, SUPPORT_INSTALLED);
  if (options.portable)
    return build_variants(&build, PORTABLE, PORTABLE_COUNT);
  if (options.shared)
    return build_variants(&build, &NATIVE, 1);
  const char **words = command_for(&build, &NATIVE);
  add_words(words, "-x", "c", "-", "-x", "none");
  return link_model(&build, words);
}

int toolchain_build_for_mpi(const char *c_text, const char *more, const char *output,
                            BuildOptions options)
{
  const Build build = {c_text, output, support_folder(), options};
  const char *cluster = format("%s/libbsm_cluster.a", build.support ? build.support : SELF);
  if (access(cluster, R_OK) != 0)
    return cli_fault("this bsmc was built without MPI; install Open MPI or MPICH, and build it "
                     "again with -Dmpi=enabled");
  const int file = readable_copy(more);
  const int inherited = file < 0 ? -1 : dup(file);
  int status = STATUS_OK;
  if (inherited < 0) {
    status = cli_fault("cannot hold the generated C in memory: %s", strerror(errno));
  } else {
    const char **words = command_for(&build, options.portable ? PORTABLE : &NATIVE);
    add_words(words, "-x", "c", "-", format("/dev/fd/%d", inherited), "-x", "none", cluster);
    status = link_model(&build, words);
    (void)close(inherited);
  }
  if (file >= 0)
    (void)close(file);
  return status;
}

const char *toolchain_jit(void)
{
  const char *support = support_folder();
  return format("%s/bsm_jit.so", support ? support : SELF);
}

static void add_file_stamp(Text *text, const char *path)
{
  struct stat file;
  if (stat(path, &file) == 0)
    text_add(text, "%lld %lld.%ld\n", (long long)file.st_size, (long long)file.st_mtim.tv_sec,
             file.st_mtim.tv_nsec);
}

static void add_processor(Text *text)
{
  text_add(text, "%lx %lx\n", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#ifdef __x86_64__
  unsigned model = 0, core = 0, features[5] = {0}, unused = 0;
  (void)__get_cpuid(1, &model, &core, &features[0], &features[1]);
  (void)__get_cpuid_count(7, 0, &unused, &features[2], &features[3], &features[4]);
  text_add(text, "%x %x %x %x %x %x\n", model, features[0], features[1], features[2], features[3],
           features[4]);
#endif
}

const char *toolchain_identity(void)
{
  Text text = {0};
  text_add(&text, "%s\n%s\n", BSM_VERSION, compiler_name(false));
  add_file_stamp(&text, SELF);
  const char *support = support_folder();
  if (support)
    add_file_stamp(&text, format("%s/%s", support, RUNTIME));
  add_file_stamp(&text, toolchain_jit());
  add_processor(&text);
  return text_string(&text);
}
