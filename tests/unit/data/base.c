/* The arena, number text, JSON and suggestions. */
#include "../suite.h"
#include "base/context.h"
#include "base/json.h"
#include "base/number.h"
#include "base/suggest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void allocate_all_sizes(bsm_context *context, void *argument)
{
  (void)argument;
  for (size_t count = 1; count < 3000000; count *= 5) {
    double *values = bsm_allocate(context, (double)count);
    ck_assert((uintptr_t)values % 64 == 0);
    ck_assert(values[-BSM_PADDING] == 0 && values[count + BSM_PADDING - 1] == 0);
    values[-BSM_PADDING] = values[count + BSM_PADDING - 1] = 1;
  }
  bsm_allocate(context, 1e30);
}

static void count_call(void *calls)
{
  ++*(int *)calls;
}

static void fail_within(bsm_context *context, void *calls)
{
  bsm_error inner = {0};
  bsm_defer(context, count_call, calls);
  ck_assert(!bsm_context_try(context, allocate_all_sizes, NULL, &inner));
  ck_assert_ptr_nonnull(strstr(inner.text, "not enough memory"));
  bsm_fail(context, "outer %d", 1);
}

START_TEST(jobs_nest_fail_and_clean_up)
{
  int calls = 0;
  bsm_error error = {0};
  bsm_context *context = bsm_context_new(NULL);
  ck_assert(!bsm_context_try(context, fail_within, &calls, &error));
  ck_assert_str_eq(error.text, "outer 1");
  bsm_context_free(context);
  ck_assert_int_eq(calls, 1);
}
END_TEST

typedef struct {
  const char *block, *text;
  char seen[2];
} Late;

static void read_late(void *argument)
{
  Late *late = argument;
  late->seen[0] = *late->block;
  late->seen[1] = *late->text;
}

static void allocate_late(bsm_context *context, void *argument)
{
  Late *late = argument;
  bsm_defer(context, read_late, late);
  late->block = memset(BSM_NEW(context, char, 5 << 20), 'a', 1);
  late->text = bsm_format(context, "b");
}

START_TEST(a_cleanup_may_read_later_allocations)
{
  Late late = {0};
  bsm_context *context = bsm_context_new(NULL);
  ck_assert(bsm_context_try(context, allocate_late, &late, &(bsm_error){0}));
  bsm_context_free(context);
  ck_assert_mem_eq(late.seen, "ab", 2);
}
END_TEST

START_TEST(numbers_look_normal)
{
  static const char *const texts[] = {
      "0",      "-0",      "3",       "0.25",        "-120.05",
      "0.0001", "1e-05",   "1.5e+20", "5e-324",      "1000000000000000",
      "1e+16",  "0.00012", "-inf",    "12345.678901"};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
    const bsm_number_text number = bsm_number(strtod(texts[i], NULL));
    ck_assert_str_eq(number.text, texts[i]);
  }
  double value = 0;
  ck_assert(bsm_number_parse("+.5e1", &value) && value == 5);
  ck_assert(!bsm_number_parse("", &value) && !bsm_number_parse("1x", &value) &&
            !bsm_number_parse("+-1", &value));
}
END_TEST

START_TEST(numbers_read_back_exactly)
{
  unsigned short seed[3] = {4, 5, 6};
  int wrong = 0;
  for (int i = 0; i < 100000; i++) {
    double value = ldexp(erand48(seed) - 0.5, (int)(nrand48(seed) % 140) - 70) / 3;
    if (i % 2)
      value = round(value * 1e4) / 1e4;
    wrong += strtod(bsm_number(value).text, NULL) != value;
  }
  ck_assert_int_eq(wrong, 0);
}
END_TEST

static void rewrite(bsm_context *context, void *file)
{
  static const char text[] = "{// 5\" pipes\n\"a\":[1.50,/* \" */NaN,true,{}],"
                             "\"b\\n\":\"\\u00e9\\\"\\u0001 NaN\xFF\",\"c\":-Infinity}";
  const bsm_json *json = bsm_json_parse(context, "text", text, strlen(text));
  ck_assert_double_eq(bsm_json_get(json, "a")->items[0].number, 1.5);
  ck_assert(bsm_json_get(json, "c")->number == -INFINITY && !bsm_json_get(json, "d"));
  bsm_json_write(&(bsm_json_writer){.file = file, .indented = 1}, json);
}

START_TEST(json_is_read_and_written)
{
  char text[200] = {0};
  FILE *file = fmemopen(text, sizeof text, "w");
  bsm_error error = {0};
  bsm_context *context = bsm_context_new(NULL);
  ck_assert_msg(bsm_context_try(context, rewrite, file, &error), "%s", error.text);
  bsm_context_free(context);
  ck_assert_int_eq(fclose(file), 0);
  ck_assert_str_eq(text, "{\n  \"a\": [1.50, null, true, {}],\n"
                         "  \"b\\n\": \"é\\\"\\u0001 NaN\\ufffd\",\n  \"c\": -1e999\n}\n");
}
END_TEST

START_TEST(only_near_words_are_suggested)
{
  static const char *const words[] = {"height", "weight", "x", "Normal"};
  ck_assert_str_eq(bsm_nearest("wieght", words, 4), "weight");
  ck_assert_str_eq(bsm_nearest("NORMAL", words, 4), "Normal");
  ck_assert_ptr_null(bsm_nearest("y", words, 4));
  ck_assert_ptr_null(bsm_nearest("volume", words, 4));
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("base");
  TCase *tests = tcase_create("base");
  tcase_set_timeout(tests, 0);
  tcase_add_test(tests, jobs_nest_fail_and_clean_up);
  tcase_add_test(tests, a_cleanup_may_read_later_allocations);
  tcase_add_test(tests, numbers_look_normal);
  tcase_add_test(tests, numbers_read_back_exactly);
  tcase_add_test(tests, json_is_read_and_written);
  tcase_add_test(tests, only_near_words_are_suggested);
  suite_add_tcase(suite, tests);
  return suite;
}
