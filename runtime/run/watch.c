/* The progress line has a thread of its own, so that it goes on during warm-up. */
#include "run/watch.h"

#include "base/context.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

double bsm_seconds(void)
{
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A handler can reach nothing but a global. */
static volatile sig_atomic_t caught; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
static volatile sig_atomic_t
    first_second; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static const int signals[] = {SIGINT, SIGTERM, SIGALRM};
enum { SIGNAL_COUNT = sizeof signals / sizeof *signals };

/* One Ctrl-C can arrive twice, by way of a parent; a later one means "stop at once". */
static void on_signal(int number)
{
  const sig_atomic_t second = (sig_atomic_t)bsm_seconds();
  if (!caught || caught == SIGALRM) {
    caught = number;
    first_second = second;
  } else if (number != SIGALRM && second > first_second + 1) {
    _exit(128 + number);
  }
}

static void release_signals(void *before)
{
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  for (int i = 0; i < SIGNAL_COUNT; i++)
    sigaction(signals[i], (struct sigaction *)before + i, NULL);
}

const volatile sig_atomic_t *bsm_catch_signals(bsm_context *context, double max_time)
{
  caught = 0;
  struct sigaction *before = BSM_NEW(context, struct sigaction, SIGNAL_COUNT);
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  for (int i = 0; i < SIGNAL_COUNT; i++)
    sigaction(signals[i], &action, &before[i]);
  bsm_defer(context, release_signals, before);
  if (max_time > 0) {
    const int64_t micros = (int64_t)ceil(fmin(max_time, 1e9) * 1e6);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {micros / 1000000, micros % 1000000}},
              NULL);
  }
  return &caught;
}

bsm_duration_text bsm_duration(double seconds)
{
  bsm_duration_text duration;
  if (seconds < 100)
    snprintf(duration.text, sizeof duration.text, "%.0f s", seconds);
  else if (seconds < 6000)
    snprintf(duration.text, sizeof duration.text, "%.0f min", seconds / 60);
  else
    snprintf(duration.text, sizeof duration.text, "%.3g h", seconds / 3600);
  return duration;
}

struct bsm_progress_line {
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t ending;
  bool ended;
  char text[72];
};

static void *tick(void *argument)
{
  const double first_wait = 0.7;
  const double wait = 0.2;
  bsm_progress_line *line = argument;
  const double start = bsm_seconds();
  bool shown = false;
  pthread_mutex_lock(&line->lock);
  for (double due = start + first_wait; !line->ended;) {
    const struct timespec until = {(time_t)due, (long)((due - floor(due)) * 1e9)};
    if (pthread_cond_clockwait(&line->ending, &line->lock, CLOCK_MONOTONIC, &until) != ETIMEDOUT)
      continue;
    fprintf(stderr, "\r%s: %s\033[K", bsm_duration(bsm_seconds() - start).text, line->text);
    shown = true;
    due = bsm_seconds() + wait;
  }
  pthread_mutex_unlock(&line->lock);
  fputs(shown ? "\r\033[K" : "", stderr);
  return NULL;
}

static void end(void *line)
{
  bsm_progress_end(line);
}

bsm_progress_line *bsm_progress_start(bsm_context *context)
{
  if (!isatty(STDERR_FILENO))
    return NULL;
  bsm_progress_line *line = BSM_NEW(context, bsm_progress_line, 1);
  *line =
      (bsm_progress_line){.lock = PTHREAD_MUTEX_INITIALIZER, .ending = PTHREAD_COND_INITIALIZER};
  if (pthread_create(&line->thread, NULL, tick, line) != 0)
    return NULL;
  bsm_defer(context, end, line);
  return line;
}

void bsm_progress_show(bsm_progress_line *line, const char *pattern, ...)
{
  if (!line)
    return;
  va_list arguments;
  va_start(arguments, pattern);
  pthread_mutex_lock(&line->lock);
  vsnprintf(line->text, sizeof line->text, pattern, arguments);
  pthread_mutex_unlock(&line->lock);
  va_end(arguments);
}

void bsm_progress_end(bsm_progress_line *line)
{
  if (!line || line->ended)
    return;
  pthread_mutex_lock(&line->lock);
  line->ended = true;
  pthread_cond_signal(&line->ending);
  pthread_mutex_unlock(&line->lock);
  pthread_join(line->thread, NULL);
}
