/* Wrong models, and what is said of them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

static const struct {
  const char *model, *said, *also;
} faults[] = {
    /* Characters and brackets. */
    {"x = 1 $ 2", "m.bsm:1:7: error: unexpected character '$'", ""},
    {"θ = 2 − 1", "1:7: error: unexpected character '−' (U+2212)", "plain '-'"},
    {"x = a[“A”]", "1:7:", "straight double quotes"},
    {"x = \"abc\ny = 2", "no closing quote", ""},
    {"x = 1e999", "too large", ""},
    {"x = 1\ny = \xE9", "2:5: error: this is not UTF-8", ""},
    {"x ~ Normal(0, 1\ny ~ Normal(0 1)", "1:11: error: this '(' is never closed", "2:14: error"},
    {"x = (1 + [2)", "1:12: error: expected ']'", "1:10: note"},
    {"for i in 1..2 {\n  for j in 1..2 {\n    x[i, j] = 1\n}", "1:15: error", "2:17: note"},
    {"x = 1 }", "found '}'", ""},
    {"x = 1 +", "expected a value", ""},
    {"x = 2 y", "1:7:", "a product needs '*'"},
    {"factor ~ Normal(0, 1)", "reserved", ""},
    {"x = exp(data)", "reserved", ""},
    {"require x = 1", "'=='", ""},
    {"x = 1\n  + 2", "2:3:", "ends with the operator"},
    /* Habits. */
    {"x <- 1", "1:3:", "write '='"},
    {"x ~ dnorm(0, 0.01)", "precision", ""},
    {"x ~ normal(0, 1)", "did you mean 'Normal'", ""},
    {"int<lower=0> N;", "data y[n]: int", ""},
    {"model {\n x ~ Flat()\n}", "no blocks", ""},
    {"for (i in 1:3) {\n x[i] ~ Flat()\n}", "without parentheses", ""},
    {"x[i] ~ Flat() for i in 1:3", "'1..n'", ""},
    {"x ~ Normal(0, 1) T(0,)", "in [0, inf]", ""},
    {"target += 1", "factor", ""},
    {"require 1 && 2", "'and'", ""},
    {"x = 1 // one", "'#'", ""},
    {"x = 2 ** 3", "'^'", ""},
    {"x = pow(2, 3)", "a^b", ""},
    {"tau.y ~ Flat()", "use '_'", ""},
    {"logit(p) = 1", "inv_logit", ""},
    {"x ~ Normal(0, 1e-6)", "1:15: warning", "precision = 1e-6"},
    /* Names. */
    {"sigma = 1\nx = sigam + zzz", "did you mean 'sigma'", "'zzz' is not defined"},
    {"x = Normal(0, 1)", "belongs after a '~'", ""},
    {"v = [1, 2]\nx = v(1)", "square brackets", ""},
    {"data x, x", "declared twice", "1:6: note"},
    {"data x\nx = 1", "twice", ""},
    {"data x: itn", "did you mean 'int'", ""},
    {"fn f(x) = g(x)\nfn g(x) = f(x)", "may not recurse", ""},
    {"fn f(x) = x\ny = f(1, 2)", "f(x) takes 1 argument", ""},
    {"for i in 1..2 { data x }", "inside a 'for'", ""},
    {"x ~ Flat()\nupdate x with slise", "did you mean 'slice'", ""},
    {"data x\nupdate x with slice", "not an unknown", ""},
    {"include \"absent.bsm\"", "1:9: error: cannot read", ""},
    /* Shapes and indices. */
    {"v = [1, 2]\nx = v[3]", "index 3 is out of range", "1..2"},
    {"v = [1, 2]\nx = v[1, 1]", "is a vector", ""},
    {"v = [1, 2]\nx = v[1.5]", "whole number", ""},
    {"v = [1, 2]\nu ~ Flat()\nx = v[u]", "whole number", ""},
    {"x = [1, 2] + [1, 2, 3]", "they are 2 and 3", ""},
    {"x = dot([1, 2], [1, 2, 3])", "1:5: error", "2 and 3"},
    {"x = [[1, 2], [3]]", "2 and 1", ""},
    {"x = [[1, 2], [3, 4]] * [1, 2]", "matmul", ""},
    {"x = [[j for j in 1..i] for i in 1..3]", "same range", ""},
    {"x = softmax(3)", "1:13: error", "must be a vector"},
    {"x = sum(3)", "takes an array", ""},
    {"data y[n]\ny[i] ~ Normal(y, 1) for i in 1..n", "is an index missing", ""},
    {"data y[n]\nfor i in 1..n { y ~ Normal(0, 1) }", "observed more than once", ""},
    {"x[i] ~ Flat() for i in 1..3\nx[2] ~ Flat()", "'x[2]' is defined twice", "1:1: note"},
    {"x ~ Flat()\nx[1] ~ Flat()", "defined twice", ""},
    {"u ~ Flat()\nx = u\nx ~ Normal(0, 1)", "defined twice", ""},
    {"k ~ Poisson(2)\nx[i] ~ Flat() for i in 1..k", "cannot depend on an unknown", ""},
    {"k ~ Bernoulli(0.5)\nif k { x ~ Flat() }", "if c then D1", ""},
    {"x[i] = 1 for i in 1..size(x)", "depends on itself", ""},
    {"data y[n]\ndata x[k]\nk ~ Poisson(1)", "data k: int", ""},
    /* Labels. */
    {"data g = [\"low\", \"high\"]\nx = \"lwo\"", "did you mean \"low\"", ""},
    {"data a[n]: label of as\ndata b[n]: label of bs\nx[k] = 1 for k in as\ny = x[b[1]]",
     "label of 'bs'", ""},
    {"x = \"a\"", "which set", ""},
    /* Distributions. */
    {"x ~ Normal(0)", "Normal(mean, sd) takes 2 arguments", ""},
    {"x ~ Normal(0, varience = 1)", "did you mean 'variance'", ""},
    {"x ~ Normal(sd = 1, precision = 1)", "together", ""},
    {"x ~ Normal(0, -1)", "Normal needs sd > 0, but sd is -1", ""},
    {"x ~ Normal(0, 1) in [2, 1]", "empty", ""},
    {"x ~ Gamma(1, 1) in [-2, -1]", "no probability", ""},
    {"x ~ Normal(0, 1) censored in [0, 1]", "only data", ""},
    {"x ~ Dirichlet([1, 1]) in [0, 0.5]", "no CDF", ""},
    {"x ~ Dirichlet(1)", "x[1..K]", ""},
    {"x ~ MvNormal([0, 0], [[1, 0, 0], [0, 1, 0], [0, 0, 1]])", "2 and 3", ""},
    {"z ~ Bernoulli(0.5)\nx ~ if z then Poisson(1) else Normal(0, 1)", "discrete and continuous",
     ""},
    {"x = normal_draw()", "only a distribution", ""},
    {"distribution D(a) { value x }", "log_density", ""},
    {"distribution D(a) { log_density = 0 }", "names its value", ""},
    {"s = 1\ndistribution D() { value x; log_density = -x / s }", "make it a parameter", ""},
    {"distribution D() { value x; log_density = -x^2 }\nx ~ D() in [0, 1]", "log_cdf", ""},
    /* Cycles. */
    {"x ~ Normal(x, 1)", "'x' depends on itself", ""},
    {"a = b\nb = a", "depend on each other", ""},
    {"a ~ Normal(c, 1)\nb = 2 * a\nc ~ Normal(b, 1)", "'b'", "'c'"},
    {"x[t] ~ Normal(x[t - 1] + x[t + 1], 1) for t in 2..9", "cycle", ""},
    {"data n\nx[t] ~ Normal(x[t], 1) for t in 1..n", "cycle", ""},
};

START_TEST(fault_is_explained)
{
  const char *said = messages_for(faults[_i].model);
  ck_assert_msg(strstr(said, faults[_i].said) && strstr(said, faults[_i].also),
                "for:\n%s\ngot:\n%s", faults[_i].model, said);
}
END_TEST

START_TEST(caret_allows_for_wide_characters)
{
  ck_assert_str_eq(messages_for("\xEF\xBB\xBF# one\r\n体重 = 1 + größe + é\r\né = 2\r\ngrößer = 3"),
                   "m.bsm:2:10: error: 'größe' is not defined\n"
                   "    2 | 体重 = 1 + größe + é\n"
                   "      |            ^~~~~\n"
                   "      = hint: did you mean 'größer'?\n");
}
END_TEST

START_TEST(one_fault_gives_one_message)
{
  const char *said = messages_for("a = [1, 2] + [1, 2, 3]\nb = a[1, 2, 3]\nc ~ Normal(b, 1)");
  ck_assert_ptr_null(strstr(strstr(said, "error") + 1, "error"));
}
END_TEST

static const char *repeated(const char *head, const char *piece, int count, const char *tail)
{
  Text text = {0};
  text_add(&text, "%s", head);
  for (int k = 0; k < count; k++)
    text_add(&text, "%s", piece);
  text_add(&text, "%s", tail);
  return text.bytes;
}

START_TEST(limits_are_refused)
{
  ck_assert(strstr(messages_for(repeated("x = ", "(", 100000, "1")), "nested at most"));
  ck_assert(strstr(messages_for(repeated("x = ", "-", 100000, "1")), "nested"));
  ck_assert(strstr(messages_for(repeated("x = 1", "+1", 100000, "")), "nested"));
  ck_assert(strstr(messages_for(repeated("", "# padding\n", 500000, "")), "at most 4 MiB"));
  ck_assert(strstr(messages_for(repeated("", "factor 1\n", 10001, "")), "statements"));
  ck_assert(strstr(messages_for(repeated("", "x = $\n", 1000, "")), "Only 20 errors"));
  Text doubling = {0};
  text_add(&doubling, "u ~ Flat()\nfn f0(x) = sin(x)\ny = f60(u)\n");
  for (int k = 1; k <= 60; k++)
    text_add(&doubling, "fn f%d(x) = f%d(f%d(x)) * 0 + x\n", k, k - 1, k - 1);
  const char *said = messages_for(doubling.bytes);
  ck_assert_msg(strstr(said, "too large") || strstr(said, "nested"), "%.500s", said);
}
END_TEST

static void write_file(const char *path, const char *text)
{
  FILE *file = fopen(path, "w");
  ck_assert(file && fputs(text, file) >= 0 && !fclose(file));
}

START_TEST(includes_are_relative_and_read_once)
{
  char folder[] = "/tmp/bsmc-test-XXXXXX";
  ck_assert(mkdtemp(folder));
  const char *first = format("%s/m.bsm", folder), *second = format("%s/parts.bsm", folder);
  write_file(first, "include \"parts.bsm\"\ninclude \"./parts.bsm\"\nx = twice(2)");
  write_file(second, "include \"m.bsm\"\nfn twice(a) = 2 * a");
  Diagnostics diag = {0};
  const Model *model = model_read(source_load(first, &diag), &diag);
  ck_assert(!unlink(first) && !unlink(second) && !rmdir(folder));
  ck_assert_msg(model, "%s", diag_render(&diag));
  ck_assert_int_eq(arrlen(model->included), 1);
  ck_assert(expr_is(model->statements[0]->value, 4));
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("messages");
  TCase *tests = case_in_session(suite, "messages");
  tcase_add_loop_test(tests, fault_is_explained, 0, COUNT(faults));
  tcase_add_test(tests, caret_allows_for_wide_characters);
  tcase_add_test(tests, one_fault_gives_one_message);
  tcase_add_test(tests, limits_are_refused);
  tcase_add_test(tests, includes_are_relative_and_read_once);
  return suite;
}
