/* A fit's life, and its settings: a list of options, which every use of the fit reads afresh. */
#include "embed/fit.h"

#include "bsm.h"

#include <stdarg.h>
#include <stdlib.h>

_Static_assert((int)BSM_FIT_FAULT == BSM_FAULT && (int)BSM_FIT_MISUSE == BSM_MISUSE &&
                   (int)BSM_FIT_DOUBTFUL == BSM_DOUBTFUL &&
                   (int)BSM_FIT_STOPPED == BSM_SIGNALLED + SIGINT,
               "a fit's statuses are a command's");

/* These need a terminal or a process's timer. */
static const char *const unavailable[] = {"json", "help", "version", "max-time"};

bsm_fit *bsm_open_fit(const bsm_model *model)
{
  bsm_fit *fit = calloc(1, sizeof *fit);
  if (fit)
    fit->model = model;
  return fit;
}

void bsm_close_call(bsm_call *call)
{
  bsm_context_free(call->context);
  call->context = NULL;
}

static void drop_setting(bsm_setting **link)
{
  bsm_setting *setting = *link;
  *link = setting->next;
  free(setting);
}

void bsm_fit_free(bsm_fit *fit)
{
  if (!fit)
    return;
  bsm_close_call(&fit->scoring);
  bsm_close_call(&fit->sampling);
  while (fit->settings)
    drop_setting(&fit->settings);
  free(fit);
}

const char *bsm_fit_message(const bsm_fit *fit)
{
  return fit->message.text;
}

int bsm_accept_call(bsm_fit *fit)
{
  fit->message.text[0] = '\0';
  return BSM_FIT_OK;
}

int bsm_refuse_call(bsm_fit *fit, const char *pattern, ...)
{
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(fit->message.text, sizeof fit->message.text, pattern, arguments);
  va_end(arguments);
  return BSM_FIT_MISUSE;
}

static void read_settings(bsm_context *context, void *argument)
{
  const bsm_fit *fit = argument;
  bsm_call *call = bsm_context_owner(context);
  call->options = bsm_default_options();
  for (const bsm_setting *setting = fit->settings; setting; setting = setting->next)
    bsm_set_option(context, &call->options, setting->name,
                   setting->value ? bsm_format(context, "%s", setting->value) : NULL);
  bsm_settle_options(context, &call->options);
}

static int try_in_call(bsm_fit *fit, bsm_call *call, bsm_job *first, bsm_job *job, void *argument)
{
  bsm_accept_call(fit);
  *call = (bsm_call){fit->model, fit->model->file, bsm_context_new(call), .status = BSM_FAULT,
                     .quiet = true};
  if (!call->context)
    bsm_error_add(&fit->message, "not enough memory");
  else if ((!first || bsm_context_try(call->context, first, fit, &fit->message)) &&
           bsm_context_try(call->context, job, argument, &fit->message))
    return BSM_FIT_OK;
  bsm_close_call(call);
  return call->status;
}

int bsm_open_call(bsm_fit *fit, bsm_call *call, bsm_job *job, void *argument)
{
  return try_in_call(fit, call, read_settings, job, argument);
}

/* ---- Settings ---- */

typedef struct {
  bsm_fit *fit;
  const char *option, *value;
  const char *input; /* if it is not NULL, the value is this input's */
  const double *numbers;
  int rank;
  const int64_t *extents;
} Change;

static const double *write_numbers(bsm_json_writer *writer, const double *numbers, int rank,
                                   const int64_t *extents)
{
  if (rank == 0) {
    bsm_json_number(writer, *numbers);
    return numbers + 1;
  }
  bsm_json_open(writer, '[');
  for (int64_t k = 0; k < extents[0]; k++)
    numbers = write_numbers(writer, numbers, rank - 1, extents + 1);
  bsm_json_close(writer, ']');
  return numbers;
}

/* As text, an array takes the same way through the loader's checks as any other data. */
static const char *array_as_json(bsm_context *context, const Change *change)
{
  char *text = NULL;
  size_t length = 0;
  bsm_json_writer writer = {.file = open_memstream(&text, &length)};
  bool written = writer.file != NULL;
  if (written) {
    write_numbers(&writer, change->numbers, change->rank, change->extents);
    written = !ferror(writer.file);
    written &= fclose(writer.file) == 0;
  }
  bsm_defer(context, free, text);
  if (!written)
    bsm_fail(context, "not enough memory");
  return text;
}

static bool sets_data(const bsm_setting *setting)
{
  return setting->name && setting->value && strcmp(setting->name, "set") == 0;
}

static bool overrides(const bsm_setting *later, const bsm_setting *earlier)
{
  return sets_data(later) && sets_data(earlier) &&
         strncmp(later->value, earlier->value, strcspn(later->value, "=") + 1) == 0;
}

static void add_setting(bsm_context *context, bsm_fit *fit, const char *name, const char *value)
{
  const size_t size = value ? strlen(value) + 1 : 0;
  bsm_setting *setting = malloc(sizeof *setting + size);
  if (!setting)
    bsm_fail(context, "not enough memory");
  *setting = (bsm_setting){.name = name};
  setting->value = value ? memcpy(setting->text, value, size) : NULL;
  bsm_setting **link = &fit->settings;
  while (*link)
    if (overrides(setting, *link))
      drop_setting(link);
    else
      link = &(*link)->next;
  *link = setting;
}

static void change_job(bsm_context *context, void *argument)
{
  const Change *change = argument;
  const char *value = change->value;
  if (change->input) {
    if (bsm_find_input(change->fit->model, change->input) < 0)
      bsm_misuse(context, "the model declares no data named '%s'", change->input);
    value =
        bsm_format(context, "%s=%s", change->input, value ? value : array_as_json(context, change));
  }
  bsm_options trial = bsm_default_options();
  const bsm_option *option = bsm_set_option(context, &trial, change->option, value);
  if (option && !(option->group & BSM_OPTIONS_OF_SAMPLE))
    bsm_misuse(context, "--%s does not apply to sampling", option->name);
  add_setting(context, change->fit, option ? option->name : NULL, value);
}

static int apply(Change change)
{
  bsm_fit *fit = change.fit;
  const int status = try_in_call(fit, &fit->brief, NULL, change_job, &change);
  bsm_close_call(&fit->brief);
  if (status == BSM_FIT_OK)
    bsm_close_call(&fit->scoring);
  return status;
}

int bsm_fit_add_file(bsm_fit *fit, const char *path)
{
  if (!path)
    return bsm_refuse_call(fit, "a data file needs a path");
  return apply((Change){fit, .value = path});
}

int bsm_fit_set_array(bsm_fit *fit, const char *name, const double *values, int rank,
                      const int64_t *extents)
{
  if (!name || rank < 0 || rank > BSM_MAX_RANK || (rank > 0 && !extents))
    return bsm_refuse_call(fit, "an array needs a name, and from 0 to %d extents", BSM_MAX_RANK);
  bool empty = false;
  for (int axis = 0; axis < rank; axis++) {
    if (extents[axis] < 0)
      return bsm_refuse_call(fit, "an extent of '%s' is negative", name);
    empty |= extents[axis] == 0;
  }
  if (!values && !empty)
    return bsm_refuse_call(fit, "the values of '%s' are NULL", name);
  return apply((Change){fit, "set", NULL, name, values, rank, extents});
}

int bsm_fit_set_json(bsm_fit *fit, const char *name, const char *json)
{
  if (!name || !json)
    return bsm_refuse_call(fit, "a data value needs a name and JSON text");
  return apply((Change){fit, "set", json, .input = name});
}

int bsm_fit_set_option(bsm_fit *fit, const char *name, const char *value)
{
  if (!name)
    return bsm_refuse_call(fit, "an option needs a name");
  for (size_t k = 0; k < sizeof unavailable / sizeof *unavailable; k++)
    if (strcmp(name, unavailable[k]) == 0)
      return bsm_refuse_call(fit, "--%s is for the executable alone", name);
  return apply((Change){fit, name, .value = value});
}
