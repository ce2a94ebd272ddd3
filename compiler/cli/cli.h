/* What the files of the bsmc command share. */
#ifndef BSMC_CLI_H
#define BSMC_CLI_H

#include "base/context.h"

enum { STATUS_OK, STATUS_FAULT, STATUS_USAGE };

/* Each prints "bsmc: message", and returns the status to exit with. */
int cli_fault(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
int cli_misuse(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Writes to a file, or to standard output if `path` is NULL or "-". It returns a status. */
int cli_write(const char *path, const char *text);

/* Runs a job in a context of its own, prints why if it fails, and returns a status. */
int cli_job(bsm_job *job, void *argument);

/* The commands, which main.c lists. argv[0] is the command's own name. */
int compile_command(int argc, char **argv);
int run_command(int argc, char **argv);
int summary_command(int argc, char **argv);
int report_command(int argc, char **argv);
int plot_command(int argc, char **argv);

#endif
