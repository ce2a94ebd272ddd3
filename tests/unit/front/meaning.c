/* What models mean: values, densities, axes, order and predictions. */
#include <math.h>
#include <string.h>

#include "algebra/print.h"
#include "support.h"

static const struct {
  const char *model, *values, *expression;
  double expected;
} expressions[] = {
    {"", "", "-2^2 + 2^3^2 + 2^-1", 508.5},
    {"", "", "7 - 3 - 2 + 7 / 2 * 2", 9},
    {"", "", "(not 1 == 2) + (1 or 0 and 0) + (if 1 then 1 else 2 + 10)", 3},
    {"", "", "(1 < 2 < 2) + 2 * (2 == 2 == 2) + 4 * ((3 > 2) > 1)", 2},
    {"", "", "floor(log10(1000))", 3},
    {"", "", "10 * div(-7, 2) + mod(-7, 2)", -39},
    {"", "", "sum(k for k in 3..2) + prod(k for k in 3..2)", 1},
    {"", "", "sum(i * j for i in 1..3, j in 1..i if j != 2)", 15},
    {"", "", "mean(k for k in 1..9 if k > 6) + sd([1, 3, 5])", 10},
    {"", "", "min([3, 1, 2]) + max(4, 5) + log_sum_exp([800, 800]) - log(2)", 806},
    {"", "", "cumulative_sum([1, 2, 3])[3] + softmax([800, 800])[1]", 6.5},
    {"x = 1 +\n  2; y = [x,\n 4] # more\nz = if x > 1\n then 5\n else 6", "", "sum(y) + z", 12},
    {"update = 1; include = 2; when = 3; of = 4; value = 5; exp = 6; pi = 7", "",
     "update + include + when + of + value + exp + pi + exp(0)", 29},
    {"e\xCC\x81 = 3", "", "é", 3},
    {"w[k] = k^2 + 1 for k in 0..2\ncopy = w[0..2]\ntwice = 2 * w", "", "10 * copy[1] + twice[0]",
     12},
    {"w[k] = k for k in -1..1", "", "dot(w, [1, 10, 100]) + size(w)", 102},
    {"m = [[1, 2, 3], [4, 5, 6]]", "", "sum(m[:, 2]) + sum(m[2]) + m[1][3] + size(m, 2)", 28},
    {"m = [[1, 2, 3], [4, 5, 6]]", "", "matmul(m, transpose(m))[1, 2] + matmul([1, 1], m)[3]", 41},
    {"m = [[4, 2], [2, 5]]", "", "cholesky(m)[2, 1] + inverse(m)[2, 2] + sum(diag(m))", 10.25},
    {"m[i, j] = 10 * i + j for i in 1..2, j in 1..2", "",
     "sum(m[j, i] * i for i in 1..2, j in 1..2)", 100},
    {"m = [[10 * r + c for c in 2..4] for r in 0..1]", "", "m[2, 1]", 12},
    {"v = [5, 6, 7]\ng = [3, 3, 1]", "", "sum(v[g])", 19},
    {"v = [5, 6, 7]\nfn f(a) = sum(sum(a) * k * a[k] for k in 1..3)", "", "f(v)", 684},
    {"v[1] = 5\nv[k] = k for k in 2..4\nv[5..6] = [8, 9]", "", "sum(v)", 31},
    {"v[9 - k] = k for k in 1..3", "", "v[8] + 10 * v[6]", 31},
    {"v[2 * k] = k for k in 1..3", "", "v[6]", 3},
    {"for k in 1..4 { if k < 3 { v[k] = 1 } else if k == 3 { v[k] = 10 } else { v[k] = 100 } }", "",
     "sum(v)", 112},
    {"v = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18]", "", "dot(v, v)", 2109},
    {"f[t] = f[t - 1] + f[t - 2] for t in 3..10\nf[2] = 1\nf[1] = 1", "", "f[10]", 55},
    {"f[t] = if t == 1 then 1 else f[t - 1] / 2 for t in 1..4", "", "f[4]", 0.125},
    {"f[5] = 1\nf[t] = 2 * f[t + 1] for t in 1..4", "", "f[1]", 16},
    {"a[1] = 1\na[t] = a[t - 1] + b[t - 1] for t in 2..4\nb[t] = if t > 1 then a[t] + b[t - 1] "
     "else 1 for t in 1..4",
     "", "b[4]", 21},
    {"s[1] = [1, 0]\ns[t] = matmul([[1, 1], [1, 0]], s[t - 1]) for t in 2..6", "", "s[6, 1]", 8},
    {"s[i, 1] = i for i in 1..2\ns[i, t] = i * sum(s[j, t - 1] for j in 1..2) for i in 1..2, t in "
     "2..3",
     "", "s[2, 3]", 18},
    {"p[i, j] = if j == 0 or j == i then 1 else p[i - 1, j - 1] + p[i - 1, j] for i in 0..5, j in "
     "0..i",
     "", "p[5, 2]", 10},
    {"c[2] = c[1] + c[3]\nc[1] = 1\nc[3] = 2 * c[1]", "", "c[2]", 3},
    {"data up[n]: int\nd[i] = if up[i] == 0 then 0 else d[up[i]] + 1 for i in 1..n",
     "n = 4; up = 0 1 1 3", "d[4]", 2},
    {"data y[n]\nk ~ DiscreteUniform(1, n)", "n = 3; y = 1 2 4; k = 2",
     "sum(y[1..k]) + mean(y[k..n])", 6},
    {"data y[n]\ny ~ Normal(0, 1)", "n = 3; y = 1 nan nan", "sum(missing(y))", 2},
    {"data g = [\"low\", \"high\"]\ndata x[n]: label of g\na[k] = 10 * k for k in g",
     "g = 2; n = 2; x = 2 1", "a[\"high\"] + (x[2] == \"low\") + size(g)", 23},
    {"a[1] = 0\na[j] ~ Normal(0, 1) for j in 2..3\na[4] = -sum(a[1..3])", "a_free = 1 2",
     "a[4] + 10 * a[3]", 17},
};

START_TEST(expression_has_its_value)
{
  const Model *model = read_model(expressions[_i].model);
  Environment *environment = bind_values(model, expressions[_i].values, NULL);
  Diagnostics diag = {0};
  const Source *source = source_from_text("query", expressions[_i].expression, &diag);
  const Query *query = model_read_expression(model, source, NULL, &diag);
  ck_assert_msg(query, "%s", diag_render(&diag));
  assert_near(evaluate(environment, query->value), expressions[_i].expected, 1e-12, source->text);
  ck_assert_pstr_eq(environment_take_fault(environment), NULL);
}
END_TEST

/* Exponentials keep these easy to work out by hand. */
static const struct {
  const char *model, *values;
  double expected;
} densities[] = {
    {"x ~ Exponential(1) in [2, inf]", "x = 3", -1},
    {"x ~ Exponential(1) in [2, inf]", "x = 1", -INFINITY},
    {"x ~ Exponential(1) in [900, 900 + log(2)]", "x = 900", M_LN2},
    {"data lo, hi\nx ~ Exponential(1) in [lo, hi]", "lo = -inf; hi = inf; x = 3", -3},
    {"data lo, hi\nx ~ Exponential(1) in [lo, hi]", "lo = 2; hi = inf; x = 3", -1},
    {"k ~ Geometric(0.5) in [1, 2]", "k = 2", -1.0986122886681098},
    {"k ~ Geometric(0.5) in [0.5, 2.5]", "k = 2", -1.0986122886681098},
    {"k ~ Categorical([1, 2, 3, 4]) in [2, 3]", "k = 3", -0.5108256237659907},
    {"p[k] = k + 1 for k in 0..1\nz ~ Categorical(p)", "z = 0", -1.0986122886681098},
    {"data t[n]\ndata lost[n]: bool\nt ~ Exponential(2) censored in [t, inf] when lost",
     "n = 2; t = 1 3; lost = 0 1", M_LN2 - 8},
    {"data t\nt ~ Exponential(1) in [1, inf] censored in [t, inf]", "t = 3", -2},
    {"data k: int\nk ~ Geometric(0.5) censored in [k, inf]", "k = 3", -3 * M_LN2},
    {"z ~ Bernoulli(0.5)\nx ~ if z then Exponential(1) else Exponential(2) in [1, inf]",
     "z = 1; x = 3", -M_LN2 - 2},
    {"z ~ Bernoulli(0.5)\nx ~ if z then Exponential(1) else (Exponential(2) in [1, inf])",
     "z = 1; x = 3", -M_LN2 - 3},
    {"u ~ Flat()\nx ~ Exponential(u)", "u = -1; x = 1", -INFINITY},
    {"u ~ Flat()\nx ~ Flat() in [0, u]\nfactor -[u, x]", "u = 4; x = 1", -5},
    {"x ~ Flat()\nrequire 0 < x < 1", "x = 2", -INFINITY},
    {"k ~ Flat()\nx ~ LogDensity(-k * x) in [0, inf]", "k = 2; x = 3", -6},
    {"x ~ Exponential([1, 2])", "x = 1 3", M_LN2 - 7},
    {"x[0..2] ~ Exponential(1)", "x = 1 2 3", -6},
    {"data y[n]\ny[2..n] ~ Exponential(y[1..n - 1])", "n = 3; y = 1 2 3", M_LN2 - 8},
    {"data y[n]\nz = 2 * y\nz[i] ~ Exponential(1) for i in 1..n", "n = 2; y = 1 2", -6},
    {"data p[m, 3]\np ~ Dirichlet(1)", "m = 2; p = 0.2 0.3 0.5 0 0.5 0.5", 2 * M_LN2},
    {"data p[3, m]\np[:, j] ~ Dirichlet([1, 1, 1]) for j in 1..m", "m = 1; p = 0.2 0.3 0.6",
     -INFINITY},
    {"data k\nk ~ Poisson(1)", "k = 1.5", -INFINITY},
    {"distribution Lomax(a) {\n value x in [0, inf]\n require a > 0\n form half for a { a = 2 * "
     "half }\n"
     " log_density = log(a) - (a + 1) * log1p(x)\n log_ccdf = -a * log1p(x)\n}\n"
     "x ~ Lomax(half = 1) in [1, inf]",
     "x = 3", -3 * M_LN2},
};

START_TEST(model_has_its_density)
{
  const Model *model = read_model(densities[_i].model);
  Environment *environment = bind_values(model, densities[_i].values, NULL);
  assert_near(density_of_model(environment, model, true), densities[_i].expected, 1e-12,
              densities[_i].model);
  ck_assert_pstr_eq(environment_take_fault(environment), NULL);
}
END_TEST

static const char *describe(const Variable *x)
{
  Text text = {0};
  each (axis, x->axes)
    text_add(&text, "%s..%s ", print_expr(axis->lo), print_expr(axis->hi));
  const Declaration *about = x->declaration;
  text_add(&text, "in [%s, %s]%s%s%s%s", x->lower ? print_expr(x->lower) : "",
           x->upper ? print_expr(x->upper) : "", x->type == TYPE_REAL ? "" : " whole",
           about->covered ? "" : " unproven", about->stored ? " stored" : "",
           about->statements && about->statements[0]->prediction ? " predicted" : "");
  return text.bytes;
}

static const struct {
  const char *model, *expected;
} variables[] = {
    {"data y[T]\nx[1] ~ Flat()\nx[t] ~ Flat() for t in 2..T", "1..max(1, T) in [, ]"},
    {"x[1] ~ Flat()\nx[3] ~ Flat()", "1..3 in [, ] unproven"},
    {"data T\nx[1] ~ Flat()\nx[t] ~ Flat() for t in 2..T - 1\nx[T] ~ Flat()",
     "min(1, T)..max(1, T) in [, ] unproven"},
    {"x[i, j] ~ Flat() for i in 1..3, j in 1..i", "1..3 1..3 in [, ] unproven"},
    {"a ~ Flat() in [0, 1]\nx ~ Flat() in [0, 1 - a]", "in [0, 1]"},
    {"data p[K]\nx ~ Categorical(p)\nfactor x", "in [1, K] whole"},
    {"x ~ Dirichlet([1, 2, 3])", "1..3 in [0, 1] predicted"},
    {"x ~ Normal(0, 1)\nu ~ Normal(x, 1)\nreport r = u", "in [, ] predicted"},
    {"x ~ Normal(0, 1)\nu ~ Normal(x, 1)\nrequire u > 0", "in [, ]"},
    {"x ~ Normal(0, 1)\nu ~ Flat() in [x, x + 1]", "in [, ]"},
    {"u ~ Normal(0, 1)\nx = 2 * u", "in [, ] predicted"},
    {"x[t] = 2 * u[t - 1] for t in 2..5\nu[1] ~ Flat()\nu[t] ~ Normal(x[t], 1) for t in 2..5",
     "2..5 in [, ]"},
    {"x[1] = 0\nx[t] = x[t - 1] + 1 for t in 2..5", "1..5 in [, ] whole stored"},
    {"x[1] = 0\nx[t] = x[t - 1] + 0.5 for t in 2..5", "1..5 in [, ] stored"},
    {"data x[n]: int\nx ~ Poisson(1)", "1..n in [, ] whole"},
    {"data x[n]\nm ~ Normal(mean(x), 1)\nx[i] ~ Normal(m, 1) for i in 1..n", "1..n in [, ]"},
};

START_TEST(variable_is_settled)
{
  ck_assert_str_eq(describe(variable_named(read_model(variables[_i].model), "x")),
                   variables[_i].expected);
}
END_TEST

START_TEST(a_recurrence_through_data_shares_one_loop)
{
  const Model *model =
      read_model("data y[T]\nv[1] = 1\nv[t] = v[t - 1] + y[t - 1]^2 for t in 2..T\n"
                 "y[t] ~ Normal(0, variance = v[t]) for t in 1..T");
  const Group *group = &arrlast(model->schedule);
  ck_assert(group->recurrence && group->shared == 1 && arrlen(group->statements) == 2);
  ck_assert_str_eq(print_scope(group->statements[0]->scope), "for t in 1..T if t >= 2");
  ck_assert_str_eq(print_scope(group->statements[1]->scope), "for t in 1..T");
}
END_TEST

START_TEST(an_order_that_the_data_decide_is_a_condition)
{
  const Model *model =
      read_model("data up[n]: int\n"
                 "x[i] ~ Normal(if up[i] == 0 then 0 else x[up[i]], 1) for i in 1..n");
  const Condition *order = model->statements[0]->shapes;
  ck_assert_int_eq(arrlen(order), 1);
  Expr *faults = scope_sum(order->scope, expr_not(order->holds));
  ck_assert(evaluate(bind_values(model, "n = 3; up = 0 1 2", NULL), faults) == 0);
  ck_assert(evaluate(bind_values(model, "n = 3; up = 0 3 2", NULL), faults) == 1);
}
END_TEST

START_TEST(uses_keep_their_guards)
{
  const Model *model = read_model("data y[n]\nx[i] = i > 1 and y[i - 1] > 0 for i in 1..n");
  const Use *use = &arrlast(model->statements[0]->uses);
  ck_assert_str_eq(use->variable->name, "y");
  ck_assert_str_eq(print_scope(use->scope), "for i in 1..n if i > 1");
}
END_TEST

START_TEST(only_a_lone_density_gets_a_constant)
{
  const Model *model = read_model("a ~ Density(a) in [0, 1]\nb ~ Density(a * b) in [0, 1]");
  ck_assert(model->statements[0]->branches->needs_constant);
  ck_assert(!model->statements[1]->branches->normalised);
}
END_TEST

START_TEST(a_query_may_have_variables_of_its_own)
{
  const Model *model = read_model("guess ~ Flat()\nv = [1, 2]");
  Variable **extra = NULL;
  arrput(extra, variable_new("guess", STORE_STATE, TYPE_REAL, NULL));
  Diagnostics diag = {0};
  const Query *query =
      model_read_expression(model, source_from_text("q", "v - guess", &diag), extra, &diag);
  ck_assert(query && arrlen(query->axes) == 1 && expr_mentions(query->value, extra[0]));
  ck_assert(!model_read_expression(model, source_from_text("q", "w", &diag), NULL, &diag));
}
END_TEST

START_TEST(long_chains_of_statements_are_read)
{
  enum { LENGTH = 2000 };
  Text text = {0};
  for (int k = LENGTH; k > 0; k--)
    text_add(&text, "x%d = x%d + u\ne[%d] ~ Normal(e[%d], 1)\n", k, k - 1, k, k - 1);
  text_add(&text, "x0 = 0\nu ~ Flat()\ne[0] ~ Flat()");
  const Model *model = read_model(text.bytes);
  ck_assert_int_eq(arrlen(model->schedule), 2 * LENGTH + 3);
  ck_assert(evaluate(bind_values(model, "u = 2", NULL), model->statements[0]->value) == 2 * LENGTH);
}
END_TEST

START_TEST(named_values_that_double_are_stored)
{
  Text text = {0};
  text_add(&text, "m0 = [[1, 1], [0, 1]]\n");
  for (int k = 1; k <= 40; k++)
    text_add(&text, "m%d = matmul(m%d, m%d)\n", k, k - 1, k - 1);
  text_add(&text, "corner = m40[1, 2]");
  const Model *model = read_model(text.bytes);
  ck_assert(evaluate(bind_values(model, "", NULL), arrlast(model->statements)->value) ==
            ldexp(1, 40));
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("meaning");
  TCase *tests = case_in_session(suite, "meaning");
  tcase_add_loop_test(tests, expression_has_its_value, 0, COUNT(expressions));
  tcase_add_loop_test(tests, model_has_its_density, 0, COUNT(densities));
  tcase_add_loop_test(tests, variable_is_settled, 0, COUNT(variables));
  tcase_add_test(tests, a_recurrence_through_data_shares_one_loop);
  tcase_add_test(tests, an_order_that_the_data_decide_is_a_condition);
  tcase_add_test(tests, named_values_that_double_are_stored);
  tcase_add_test(tests, uses_keep_their_guards);
  tcase_add_test(tests, only_a_lone_density_gets_a_constant);
  tcase_add_test(tests, a_query_may_have_variables_of_its_own);
  tcase_add_test(tests, long_chains_of_statements_are_read);
  return suite;
}
