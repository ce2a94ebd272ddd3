/* Reads true values, and files them under the names of their elements. */
#include "report/truth.h"

#include <string.h>

#include "base/json.h"

static void flatten(const bsm_json *value, double **numbers)
{
  if (value->type != BSM_JSON_ARRAY)
    arrput(*numbers, value->number);
  for (size_t k = 0; value->type == BSM_JSON_ARRAY && k < value->count; k++)
    flatten(&value->items[k], numbers);
}

static bool is_element(const Opened *run, const Variable *variable, const char *name)
{
  const bsm_shape shape = opened_shape(run, variable);
  const size_t size = strlen(name) + 1;
  char *text = session_alloc(size);
  for (bsm_int element = 0; element < shape.count; element++)
    if (bsm_element_name(variable->name, &shape, element, text, size) < size &&
        strcmp(text, name) == 0)
      return true;
  return false;
}

static Variable *variable_of(const Opened *run, const char *name)
{
  return opened_variable(run, format("%.*s", (int)strcspn(name, "["), name));
}

static void add_value(Report *report, const char *name, const bsm_json *value)
{
  const Opened *run = report->run;
  const Variable *variable = variable_of(run, name);
  const bool element = strchr(name, '[');
  double *numbers = NULL;
  flatten(value, &numbers);
  const int64_t count = element ? 1 : opened_shape(run, variable).count;
  if (arrlen(numbers) != count)
    bsm_fail(run->context, "--truth: %s has %lld element%s, and %lld were given", name,
             (long long)count, count == 1 ? "" : "s", (long long)arrlen(numbers));
  for (ptrdiff_t k = 0; k < arrlen(numbers); k++) {
    char *key = (char *)(element ? name : opened_element_name(run, variable, k));
    shput(report->truths, key, numbers[k]);
  }
}

static void add_members(Report *report, const bsm_json *object)
{
  for (size_t k = 0; object->type == BSM_JSON_OBJECT && k < object->count; k++)
    if (variable_of(report->run, object->items[k].key))
      add_value(report, object->items[k].key, &object->items[k]);
}

void truth_read(Report *report, const char *argument)
{
  bsm_context *context = report->run->context;
  const char *equals = strrchr(argument, '=');
  if (!equals) {
    const bsm_span file = bsm_read_file(context, argument);
    const ptrdiff_t before = shlen(report->truths);
    const bsm_json *all = bsm_json_parse(context, argument, file.start, file.end - file.start);
    const bsm_json *values = bsm_json_get(all, "values");
    add_members(report, values && values->type == BSM_JSON_OBJECT ? values : all);
    if (before == 0 && shlen(report->truths) == 0)
      bsm_fail(context, "--truth: %s gives no variable of the model a value", argument);
    return;
  }
  const char *name = format("%.*s", (int)(equals - argument), argument);
  const Variable *variable = variable_of(report->run, name);
  if (!variable || (strchr(name, '[') && !is_element(report->run, variable, name)))
    bsm_fail(context, "--truth: the model has no '%s'", name);
  const bsm_json *value =
      bsm_json_parse(context, format("--truth %s", name), equals + 1, strlen(equals + 1));
  if (value->type != BSM_JSON_ARRAY && isnan(value->number))
    bsm_fail(context, "--truth %s: the value must be a number or an array of numbers", name);
  add_value(report, name, value);
}
