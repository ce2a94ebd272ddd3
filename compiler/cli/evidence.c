/* A child does what `bsmc run MODEL evidence` would, with the saved text, data and options. */
#include "cli/evidence.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"

static char **arguments_for(const bsm_saved *saved)
{
  const bsm_choices *choices = &saved->record.choices;
  char **words = NULL;
  arrput(words, format("bsmc compare"));
  arrput(words, format("evidence"));
  arrput(words, format("%s%s", *saved->data_path == '-' ? "./" : "", saved->data_path));
  arrput(words, format("--json"));
  arrput(words, format("--seed=%" PRId64, choices->seed));
  for (size_t k = 0; k < choices->fix.count; k++)
    arrput(words, format("--fix=%s", choices->fix.items[k]));
  for (size_t k = 0; k < choices->init.count; k++)
    arrput(words, format("--init=%s", choices->init.items[k]));
  arrput(words, NULL);
  return words;
}

static void dismiss(void *argument)
{
  const Inquiry *inquiry = argument;
  if (inquiry->child > 0) {
    (void)kill(inquiry->child, SIGTERM);
    (void)waitpid(inquiry->child, NULL, 0);
  }
  (void)close(inquiry->output);
  (void)close(inquiry->messages);
}

Inquiry *evidence_begin(Opened *run)
{
  Inquiry *inquiry =
      NEW(Inquiry, -1, memfd_create("output", MFD_CLOEXEC), memfd_create("messages", MFD_CLOEXEC));
  bsm_defer(run->context, dismiss, inquiry);
  if (inquiry->output >= 0 && inquiry->messages >= 0)
    inquiry->child = fork();
  if (inquiry->child < 0)
    bsm_fail(run->context, "bsmc: cannot start a process for the evidence: %s", strerror(errno));
  if (inquiry->child > 0)
    return inquiry;
  (void)dup2(inquiry->output, STDOUT_FILENO);
  (void)dup2(inquiry->messages, STDERR_FILENO);
  const int status = run_source(run->model->source, NULL, arguments_for(run->saved));
  _exit(fflush(stdout) == 0 ? status : STATUS_FAULT);
}

static char *contents(int file)
{
  const off_t size = lseek(file, 0, SEEK_END);
  char *text = session_alloc(size > 0 ? (size_t)size + 1 : 1);
  if (size > 0 && pread(file, text, (size_t)size, 0) < 0)
    *text = '\0';
  return text;
}

static const char *on_one_line(char *text)
{
  Text joined = {0};
  for (const char *line; (line = strsep(&text, "\n"));)
    if (*line)
      text_add(&joined, "%s%s", joined.bytes ? "; " : "", line);
  return text_string(&joined);
}

static double number_in(const bsm_json *answer, const char *key)
{
  const bsm_json *member = bsm_json_get(answer, key);
  return member ? member->number : NAN;
}

Evidence evidence_end(Opened *run, Inquiry *inquiry)
{
  int ending = 0;
  while (waitpid(inquiry->child, &ending, 0) < 0 && errno == EINTR) {
  }
  inquiry->child = -1;
  if (!WIFEXITED(ending))
    return (Evidence){NAN, NAN, NULL, strsignal(WTERMSIG(ending))};
  const int status = WEXITSTATUS(ending);
  const char *output = contents(inquiry->output);
  const char *trouble = status == STATUS_OK ? NULL : on_one_line(contents(inquiry->messages));
  if (status != STATUS_OK && status != STATUS_DOUBTFUL)
    return (Evidence){NAN, NAN, NULL, trouble};
  const bsm_json *answer = bsm_json_parse(run->context, "the evidence", output, strlen(output));
  const bsm_json *method = bsm_json_get(answer, "method");
  return (Evidence){number_in(answer, "log_evidence"), number_in(answer, "error"),
                    method && method->text ? format("%s", method->text) : NULL, trouble};
}
