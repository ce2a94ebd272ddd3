/* Watching over a long command: the clock, the signals that stop it, and its progress line. None of
 * this may decide a draw. */
#ifndef BSM_WATCH_H
#define BSM_WATCH_H

#include "bsm_model.h"

#include <signal.h>

double bsm_seconds(void);

/* From now until the context is freed, SIGINT and SIGTERM only set the flag to their number, as
 * SIGALRM does after `max_time` seconds, if that is above 0. */
const volatile sig_atomic_t *bsm_catch_signals(bsm_context *context, double max_time);

/* A line on standard error that appears after a moment. It is NULL, which the rest allow, unless
 * that is a terminal. It ends with the context, or sooner. */
typedef struct bsm_progress_line bsm_progress_line;
bsm_progress_line *bsm_progress_start(bsm_context *context);
void bsm_progress_show(bsm_progress_line *line, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));
void bsm_progress_end(bsm_progress_line *line);

typedef struct {
  char text[32];
} bsm_duration_text;

/* "12 s", "3 min" or "1.5 h". */
bsm_duration_text bsm_duration(double seconds);

#endif
