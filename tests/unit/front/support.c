/* What the front end's tests share. */
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

TCase *case_in_session(Suite *suite, const char *name)
{
  TCase *tests = tcase_create(name);
  tcase_add_checked_fixture(tests, session_begin, session_end);
  tcase_set_timeout(tests, 120);
  suite_add_tcase(suite, tests);
  return tests;
}

static Model *try_reading(const char *text, Diagnostics *diag)
{
  const Source *source = source_from_text("m.bsm", text, diag);
  Model *model = source ? model_read(source, diag) : NULL;
  ck_assert_msg((model == NULL) == (diag->errors > 0), "no model and no error for %.200s", text);
  return model;
}

Model *read_model(const char *text)
{
  Diagnostics diag = {0};
  Model *model = try_reading(text, &diag);
  ck_assert_msg(model, "%.2000s", diag_render(&diag));
  return model;
}

const char *messages_for(const char *text)
{
  Diagnostics diag = {0};
  (void)try_reading(text, &diag);
  return diag_render(&diag);
}

Variable *variable_named(const Model *model, const char *name)
{
  each (variable, model->variables)
    if (!strcmp((*variable)->name, name))
      return *variable;
  ck_abort_msg("there is no variable %s", name);
  return NULL;
}

Environment *bind_values(const Model *model, const char *values, bsm_rng *rng)
{
  Environment *environment = environment_new(rng);
  for (char *rest = format("%s", values); *rest; rest += strspn(rest, "; ")) {
    const int length = (int)strcspn(rest, " ");
    const Variable *variable = variable_named(model, format("%.*s", length, rest));
    const Array *array = environment_bind(environment, variable, NULL);
    rest += length + strlen(" =");
    for (int k = 0; k < array->count; k++)
      array->values[k] = strtod(rest, &rest);
    ck_assert_msg(!*rest || *rest == ';', "too many values for %s", variable->name);
  }
  density_compute_named(environment, model, false);
  return environment;
}

void assert_near(double found, double expected, double tolerance, const char *what)
{
  ck_assert_msg(
      found == expected ||
          (isfinite(expected) && fabs(found - expected) <= tolerance * fmax(1, fabs(expected))),
      "%s: found %.15g, expected %.15g", what, found, expected);
}
