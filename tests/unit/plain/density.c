/* The oracle's own density, against one worked out on paper. */
#include "model/density.h"

#include <math.h>
#include <string.h>

#include "../suite.h"
#include "model/read.h"

static const char MODEL[] = "data y[3]\n"
                            "rate ~ Exponential(2)\n"
                            "h[3] = rate\n"
                            "h[t] = 2 * h[t + 1] for t in 1..2\n"
                            "y[t] ~ Exponential(h[t]) for t in 1..3\n"
                            "next ~ Uniform(0, 4)\n"
                            "require rate < 1\n"
                            "factor 3 * rate\n";

static void give(Environment *environment, const Model *model, const char *name, double *values)
{
  each (variable, model->variables)
    if (strcmp((*variable)->name, name) == 0)
      environment_bind(environment, *variable, values);
}

START_TEST(sums_every_kind_of_statement)
{
  Diagnostics diag = {0};
  const Model *model = model_read(source_from_text("model.bsm", MODEL, &diag), &diag);
  ck_assert_msg(model, "%s", diag_render(&diag));
  Environment *environment = environment_new(NULL);
  double y[] = {1, NAN, 4}, rate = 0.5, next = 1;
  give(environment, model, "y", y);
  give(environment, model, "rate", &rate);
  give(environment, model, "next", &next);

  /* h is (2, 1, 0.5), and the gap adds nothing. */
  const double expected = (log(2) - 1) + (log(2) - 2) + (log(0.5) - 2) + 1.5;
  ck_assert_double_eq_tol(density_of_model(environment, model, false), expected, 1e-14);
  ck_assert_double_eq_tol(density_of_model(environment, model, true), expected - log(4), 1e-14);
  rate = 1.5;
  ck_assert(density_of_model(environment, model, false) == -INFINITY);
  rate = 0.5;
  y[0] = -1;
  ck_assert(density_of_model(environment, model, false) == -INFINITY);
  ck_assert_ptr_null(environment_take_fault(environment));
}
END_TEST

Suite *test_suite(void)
{
  TCase *tests = tcase_create("density");
  tcase_add_checked_fixture(tests, session_begin, session_end);
  tcase_add_test(tests, sums_every_kind_of_statement);
  Suite *suite = suite_create("density");
  suite_add_tcase(suite, tests);
  return suite;
}
