/* From sources to a loaded model: precedence, labels, held values, States, and writing back. */
#include "../suite.h"
#include "toy.h"

#include <math.h>
#include <stdlib.h>

static const char grouped[] = "n:size gs:set g[n]:of(gs) y[n]:observed u[gs]";
static const char rows[] = "g,y\nb,1\na,NA\nb,3\n";

START_TEST(option_beats_file_beats_default)
{
  bsm_sources sources = FILE_OF("d.json", "{\"a\": \"junk\", \"b\": 2}");
  sources.set = WORDS("a=.5", "v=[1, 2]");
  ck_assert_str_eq(toy_result("a=7 b=8 c=9 K:size=3 v[K]", sources), "a=0.5 b=2 c=9 K=2 v=1,2");
}
END_TEST

START_TEST(wrong_options_are_named)
{
  static const char model[] = "sigma=1 mu:unknown";
  toy_assert_says(toy_result(model, (bsm_sources){.set = WORDS("sigam=3")}), "'sigam'|'sigma'?");
  toy_assert_says(toy_result(model, (bsm_sources){.set = WORDS("mu=3")}), "unknown|--fix");
  toy_assert_says(toy_result(model, (bsm_sources){.set = WORDS("sigma")}), "name=value");
  toy_assert_says(toy_result(model, (bsm_sources){.set = WORDS("sigma=1,5")}), "--set sigma|'1,5'");
  toy_assert_says(toy_result(model, FILE_OF("d.csv", "Mu\n1\n")), "'mu'|as data|--fix");
  toy_assert_says(toy_result(model, (bsm_sources){.files = WORDS("absent")}), "cannot read absent");
}
END_TEST

START_TEST(all_missing_inputs_are_named)
{
  toy_assert_says(toy_result("n:size weight[n] error", FILE_OF("d.csv", "id,wieght\n1,2\n")),
                  "'weight'|did you mean 'wieght'|no value for 'error'");
}
END_TEST

START_TEST(columns_are_renamed_and_stacked)
{
  bsm_sources sources = FILE_OF("d.csv", "y,\"b, c\",A (h)\n9,1,2\n9,3,4\n");
  sources.column = WORDS("y=b, c", "X=a (h),\"b, c\"", "g=A (h)");
  const bsm_instance *instance = toy_load("n:size K:size y[n] X[n,K] gs:set g[n]:of(gs)", sources);
  ck_assert_str_eq(toy_show(instance), "n=2 K=2 y=1,3 X=2,1,4,3 gs=2,4 g=2,4");
  char place[100];
  bsm_input_origin(instance, 3, 2, place, sizeof place);
  ck_assert_str_eq(place, "d.csv, row 2 (line 3), column 'A (h)'");
  sources.column = WORDS("y=A(h)");
  toy_assert_says(toy_result("n:size y[n]=[1]", sources), "no file has a column 'A(h)'|'A (h)'?");
}
END_TEST

START_TEST(files_must_agree)
{
  const char *a = toy_file("a.csv", "x\n1\n2\n"), *b = toy_file("b.json", "{\"x\": [1, 2.0]}");
  const char *c = toy_file("c.csv", "x\n1\n5\n");
  ck_assert_str_eq(toy_result("n:size x[n]", (bsm_sources){.files = WORDS(a, b)}), "n=2 x=1,2");
  toy_assert_says(toy_result("n:size x[n]", (bsm_sources){.files = WORDS(a, c)}),
                  "a.csv, row 2|has 2|c.csv, row 2|has 5");
}
END_TEST

static const char *const by_label[] = {
    "g,u\nc,9\nb,0.5\na,7\n",
    "u;GS\n0,5;b\n7;a\n",
    "{\"u\": {\"b\": 0.5, \"c\": 9, \"a\": 7}}",
    "{\"g\": [\"b\", \"a\"], \"u\": [0.5, 7]}",
    "{\"g\": {\"0\": \"b\", \"1\": \"a\"}, \"u\": {\"0\": 0.5, \"1\": 7}}",
    "[{\"g\": \"b\", \"u\": 0.5}, {\"g\": \"a\", \"u\": 7}]",
    "u <- c(b = 0.5, a = 7)",
    "g,y,u\nb,1,0.5\na,NA,7\nb,3,0.5\n",
};

START_TEST(values_are_joined_by_label)
{
  const bsm_sources sources = {.files = WORDS(toy_file("u", by_label[_i]), toy_file("d", rows))};
  ck_assert_str_eq(toy_result(grouped, sources), "n=3 gs=a,b g=b,a,b y=1,NA,3 u=7,0.5");
}
END_TEST

START_TEST(doubtful_joins_are_refused)
{
  const bsm_sources sources = {.files = WORDS(toy_file("d", rows), toy_file("u", "u\n1\n2\n"))};
  toy_assert_says(toy_result(grouped, sources), "nothing says which");
  toy_file("u", "g,u\na,1\n");
  toy_assert_says(toy_result(grouped, sources), "no value for 'b'");
  toy_file("u", "g,u\na,1\nb,2\na,3\n");
  toy_assert_says(toy_result(grouped, sources), "row 3|row 1|same label");
}
END_TEST

START_TEST(a_stated_set_fixes_members_and_order)
{
  static const char model[] =
      "n:size gs:set=[\"lo\",\"mid\",\"hi\"] g[n]:of(gs) w[gs]=[1,2,3] hi:literal(gs)";
  const bsm_instance *instance = toy_load(model, FILE_OF("d", "g\nhi\nlo\n"));
  ck_assert_str_eq(toy_show(instance), "n=2 gs=lo,mid,hi g=hi,lo w=1,2,3 hi=3");
  ck_assert_double_eq(instance->inputs[2].values[0], 3);
  toy_assert_says(toy_result(model, FILE_OF("d", "g\nhi\nMid\n")), "row 2|'Mid'|'mid'?");
  toy_assert_says(
      toy_result("n:size gs:set g[n]:of(gs) Oslo:literal(gs)", FILE_OF("d", "g\nOSLO\n")),
      "toy.bsm:4|'Oslo'|'OSLO'?");
}
END_TEST

START_TEST(labels_that_look_alike_get_a_warning)
{
  static const char model[] = "n:size gs:set g[n]:of(gs)";
  ck_assert_ptr_null(toy_load(model, FILE_OF("d", "g\nBern\n1.5\n15\n"))->warning);
  toy_assert_says(toy_load(model, FILE_OF("d", "g\nBern\nChur\nBERN.\n"))->warning,
                  "'BERN.' and 'Bern'");
}
END_TEST

static const char *save(const bsm_instance *instance, const State *simulated, bool csv)
{
  const char *name = toy_file(csv ? "saved.csv" : "saved.json", "");
  FILE *file = fopen(name, "w");
  bsm_error error = {0};
  if (csv)
    ck_assert_msg(bsm_instance_write_csv(instance, simulated, file, &error), "%s", error.text);
  else
    bsm_instance_write_json(instance, simulated, file);
  ck_assert_int_eq(fclose(file), 0);
  return name;
}

START_TEST(written_data_load_back)
{
  static const char model[] = "n:size K:size gs:set g[n]:of(gs) y[n]:observed u[gs] X[n,K] s=0.1";
  const bsm_sources sources = FILE_OF(
      "d.json", "{\"g\": [\"=1+1\", \"NA\", \"a \\\"b\\\", c\"], \"y\": [1e-300, null, Infinity],"
                "\"u\": {\"NA\": 1, \"=1+1\": 2, \"a \\\"b\\\", c\": 3},"
                "\"X\": [[1.250, 0.30000000000000004], [3, 4], [5, 6]]}");
  const bsm_instance *first = toy_load(model, sources);
  const bsm_instance *second =
      toy_load(model, (bsm_sources){.files = WORDS(save(first, NULL, _i))});
  ck_assert_str_eq(toy_show(second), toy_show(first));
  ck_assert(bsm_data_digest(second) == bsm_data_digest(first));
}
END_TEST

START_TEST(new_rows_inherit_and_keep_label_places)
{
  static const char model[] = "n:size gs:set g[n]:of(gs) y[n]:observed s=1";
  bsm_sources sources = FILE_OF("d", "g,y\nm,1\nz,2\nm,3\n");
  sources.set = WORDS("s=0.8");
  const char *saved = save(toy_load(model, sources), NULL, false);
  const bsm_sources fresh = {
      .files = WORDS(toy_file("new", "g\nz\na\n")), .fallback = saved, .outcomes_optional = true};
  ck_assert_str_eq(toy_result(model, fresh), "n=2 gs=m,z,a g=z,a y=NA,NA s=0.8");
}
END_TEST

START_TEST(new_rows_give_values_for_new_labels_only)
{
  const char *saved = save(toy_load(grouped, FILE_OF("d", "g,y,u\nm,1,5\nz,2,6\n")), NULL, false);
  bsm_sources fresh = FILE_OF("new", "g,u\na,7\n");
  fresh.fallback = saved;
  fresh.outcomes_optional = true;
  ck_assert_str_eq(toy_result(grouped, fresh), "n=1 gs=m,z,a g=a y=NA u=5,6,7");
  toy_file("new", "g\na\n");
  toy_assert_says(toy_result(grouped, fresh), "no value for 'a'");
}
END_TEST

START_TEST(a_column_inherited_by_position_gets_a_warning)
{
  static const char model[] = "n:size x[n] w[n] y[n]:observed";
  const char *saved = save(toy_load(model, FILE_OF("d", "x,w,y\n1,2,3\n")), NULL, false);
  bsm_sources fresh = FILE_OF("new", "x\n7\n");
  fresh.fallback = saved;
  fresh.outcomes_optional = true;
  toy_assert_says(toy_load(model, fresh)->warning, "no 'w'");
}
END_TEST

START_TEST(outcomes_can_be_simulated)
{
  static const char model[] = "n:size y[n]:observed";
  bsm_sources sources = {.outcomes_optional = true};
  toy_assert_says(toy_result(model, sources), "no value for 'n'|--set n=");
  sources.set = WORDS("n=1e15");
  toy_assert_says(toy_result(model, sources), "not enough memory");
  sources.set = WORDS("n=2");
  const bsm_instance *empty = toy_load(model, sources);
  bsm_error error = {0};
  State *state = bsm_state_new(empty, &error);
  bsm_state_values(empty, state, 0)[0] = 4;
  bsm_state_values(empty, state, 0)[1] = 5;
  bsm_instance *full = bsm_instance_with_outcomes(empty, state, &error);
  ck_assert_str_eq(toy_show(full), "n=2 y=4,5");
  ck_assert(empty->has_gaps && !full->has_gaps);
  bsm_instance_free(full);
  ck_assert_str_eq(toy_result(model, (bsm_sources){.files = WORDS(save(empty, state, true))}),
                   "n=2 y=4,5");
}
END_TEST

static const char held[] = "n:size gs:set g[n]:of(gs) y[n]:imputed a[gs,n]:unknown "
                           "s:unknown:positive k:unknown:int";

static void assert_values(const double *values, const double *expected, int count)
{
  for (int e = 0; e < count; e++)
    ck_assert_double_eq(values[e], expected[e]);
}

START_TEST(a_state_holds_what_is_fixed_and_frees_the_gaps)
{
  bsm_sources sources = FILE_OF("d", rows);
  sources.fix = WORDS("a[b,2]=7", "a[a]=[1, null, 3]", "s=2");
  sources.init = WORDS("a=9", "y[2]=5");
  const bsm_instance *instance = toy_load(held, sources);
  ck_assert(instance->holds && !instance->complete && instance->shapes[1].held == 3);
  bsm_error error = {0};
  State *state = bsm_state_new(instance, &error), *copy = bsm_state_new(instance, &error);
  assert_values(bsm_state_values(instance, state, 0), (double[]){1, 5, 3}, 3);
  assert_values(bsm_state_mask(instance, state, 0), (double[]){0, 1, 0}, 3);
  assert_values(bsm_state_values(instance, state, 1), (double[]){1, 9, 3, 9, 7, 9}, 6);
  assert_values(bsm_state_mask(instance, state, 1), (double[]){0, 1, 0, 1, 0, 1}, 6);
  *bsm_state_values(instance, state, 3) = 6;
  bsm_state_copy(instance, copy, state);
  ck_assert_double_eq(*bsm_state_values(instance, copy, 3), 6);
  char name[16];
  ck_assert_uint_eq(bsm_element_name("a", &instance->shapes[1], 4, name, sizeof name), 6);
  ck_assert_str_eq(name, "a[b,2]");
}
END_TEST

static const char *const bad_holds[][2] = {
    {"s=-1", "lower bound, 0"}, {"k=1.5", "whole"},        {"a[c,1]=0", "no label 'c'"},
    {"a[a,4]=0", "1..3"},       {"a=[1,2]", "6 elements"}, {"y[1]=0", "was observed"},
    {"g=1", "--set"},           {"S=1", "'s'?"},           {"s[1]=1", "no index"},
    {"s=NA", "missing"},
};

START_TEST(bad_held_values_are_refused)
{
  bsm_sources sources = FILE_OF("d", rows);
  sources.fix = WORDS(bad_holds[_i][0]);
  toy_assert_says(toy_result(held, sources), bad_holds[_i][1]);
}
END_TEST

START_TEST(prior_only_keeps_sizes_and_drops_outcomes)
{
  bsm_sources sources = FILE_OF("d", rows);
  sources.prior_only = true;
  const bsm_instance *instance = toy_load(held, sources);
  ck_assert(instance->shapes[0].gaps == 3 && isnan(bsm_recorded(instance, 0)[0]));
  bsm_error error = {0};
  const State *state = bsm_state_new(instance, &error);
  ck_assert_double_eq(*bsm_field_values(state, instance->model->use_factors, 0), 0);
}
END_TEST

START_TEST(the_observed_digest_sees_only_outcomes)
{
  const uint64_t digest =
      bsm_observed_digest(toy_load("n:size x[n] y[n]:observed", FILE_OF("d", "x,y\n1,2\n3,4\n")));
  static const char other[] = "m:size z[m]:observed";
  ck_assert(bsm_observed_digest(toy_load(other, FILE_OF("d", "z\n2\n4\n"))) == digest);
  ck_assert(bsm_observed_digest(toy_load(other, FILE_OF("d", "z\n2\n5\n"))) != digest);
  ck_assert(bsm_observed_digest(toy_load(other, FILE_OF("d", "z\n4\n2\n"))) != digest);
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("instance");
  TCase *tests = tcase_create("instance");
  tcase_add_checked_fixture(tests, toy_start, toy_finish);
  tcase_set_timeout(tests, 0);
  tcase_add_test(tests, option_beats_file_beats_default);
  tcase_add_test(tests, wrong_options_are_named);
  tcase_add_test(tests, all_missing_inputs_are_named);
  tcase_add_test(tests, columns_are_renamed_and_stacked);
  tcase_add_test(tests, files_must_agree);
  tcase_add_loop_test(tests, values_are_joined_by_label, 0, sizeof by_label / sizeof *by_label);
  tcase_add_test(tests, doubtful_joins_are_refused);
  tcase_add_test(tests, a_stated_set_fixes_members_and_order);
  tcase_add_test(tests, labels_that_look_alike_get_a_warning);
  tcase_add_loop_test(tests, written_data_load_back, 0, 2);
  tcase_add_test(tests, new_rows_inherit_and_keep_label_places);
  tcase_add_test(tests, new_rows_give_values_for_new_labels_only);
  tcase_add_test(tests, a_column_inherited_by_position_gets_a_warning);
  tcase_add_test(tests, outcomes_can_be_simulated);
  tcase_add_test(tests, a_state_holds_what_is_fixed_and_frees_the_gaps);
  tcase_add_loop_test(tests, bad_held_values_are_refused, 0, sizeof bad_holds / sizeof *bad_holds);
  tcase_add_test(tests, prior_only_keeps_sizes_and_drops_outcomes);
  tcase_add_test(tests, the_observed_digest_sees_only_outcomes);
  suite_add_tcase(suite, tests);
  return suite;
}
