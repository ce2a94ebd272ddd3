/* What the files of the bsmc command share. */
#ifndef BSMC_CLI_H
#define BSMC_CLI_H

#include "base/context.h"
#include "syntax/source.h"

enum { STATUS_OK, STATUS_FAULT, STATUS_USAGE, STATUS_DOUBTFUL };

/* Each prints "bsmc: message", and returns the status to exit with. */
int cli_fault(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
int cli_misuse(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
/* For the ':' or '?' that getopt_long gave. `known` lists the command's options. */
int cli_bad_option(int option, char **argv, const char *known);
/* Prints "warning: message", with control characters defused. */
void cli_warn(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Writes to a file, or to standard output if `path` is NULL or "-". It returns a status. */
int cli_write(const char *path, const char *text);

/* Runs a job in a context of its own, prints why if it fails, and returns a status. */
int cli_job(bsm_job *job, void *argument);
/* Fails the job unless all that was printed has reached standard output. */
void cli_flush(bsm_context *context);

/* What `bsmc run` does, which may be to become the model's executable. `backend` may be NULL, and
 * `arguments` is an stb_ds array that ends with NULL. */
int run_source(const Source *source, const char *backend, char **arguments);

/* The commands, which main.c lists. argv[0] is the command's own name. */
int compile_command(int argc, char **argv);
int run_command(int argc, char **argv);
int import_command(int argc, char **argv);
int summary_command(int argc, char **argv);
int query_command(int argc, char **argv);
int estimate_command(int argc, char **argv);
int compare_command(int argc, char **argv);
int export_command(int argc, char **argv);
int report_command(int argc, char **argv);
int plot_command(int argc, char **argv);

#endif
