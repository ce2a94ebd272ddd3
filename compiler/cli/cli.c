/* Messages and output for every command. */
#include "cli/cli.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/session.h"
#include "results/table.h"

static void complain(const char *pattern, va_list arguments)
{
  (void)fputs("bsmc: ", stderr);
  (void)vfprintf(stderr, pattern, arguments);
  (void)fputc('\n', stderr);
}

int cli_fault(const char *pattern, ...)
{
  va_list arguments;
  va_start(arguments, pattern);
  complain(pattern, arguments);
  va_end(arguments);
  return STATUS_FAULT;
}

int cli_misuse(const char *pattern, ...)
{
  va_list arguments;
  va_start(arguments, pattern);
  complain(pattern, arguments);
  va_end(arguments);
  (void)fputs("See `bsmc --help`.\n", stderr);
  return STATUS_USAGE;
}

int cli_bad_option(int option, char **argv, const char *known)
{
  if (option == ':')
    return cli_misuse("%s needs a value", argv[optind - 1]);
  return cli_misuse("unknown option '%s'; %s has %s",
                    optopt > ' ' ? format("-%c", optopt) : argv[optind - 1], argv[0], known);
}

void cli_warn(const char *pattern, ...)
{
  char text[2048];
  va_list arguments;
  va_start(arguments, pattern);
  (void)vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  bsm_write_warnings(&(bsm_record){.warnings = {(const char *[]){text}, 1}}, stderr);
}

void cli_flush(bsm_context *context)
{
  if (fflush(stdout) != 0 || ferror(stdout))
    bsm_fail(context, "bsmc: cannot write the output: %s", strerror(errno));
}

int cli_write(const char *path, const char *text)
{
  const bool to_file = path && strcmp(path, "-") != 0;
  FILE *file = to_file ? fopen(path, "w") : stdout;
  bool written = file && fputs(text, file) >= 0;
  if (file)
    written &= (to_file ? fclose(file) : fflush(file)) == 0;
  if (written)
    return STATUS_OK;
  return cli_fault("cannot write %s: %s", to_file ? path : "the output", strerror(errno));
}

int cli_job(bsm_job *job, void *argument)
{
  bsm_context *context = bsm_context_new(NULL);
  if (!context)
    return cli_fault("out of memory");
  bsm_error error = {""};
  const bool done = bsm_context_try(context, job, argument, &error);
  bsm_context_free(context);
  if (!done)
    (void)fprintf(stderr, "%s\n", error.text);
  return done ? STATUS_OK : STATUS_FAULT;
}
