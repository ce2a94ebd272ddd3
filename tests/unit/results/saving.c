/* Storing draws, saving a run, reading it back, and every way in which those may fail. */
#include "../suite.h"
#include "base/context.h"
#include "base/file.h"
#include "bsm_plan.h"
#include "results/npy.h"
#include "results/save.h"
#include "results/saved.h"
#include "results/survey.h"
#include "results/table.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHAINS = 2, LENGTH = 30 };

/* Each test runs as a job, in a new folder. */
typedef void Test(bsm_context *context);

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static void run_test(bsm_context *context, void *test)
{
  (*(Test **)test)(context);
}

static void in_new_folder(Test *test)
{
  char folder[] = "/tmp/bsm-test-XXXXXX";
  ck_assert(mkdtemp(folder) && chdir(folder) == 0);
  bsm_context *context = bsm_context_new(NULL);
  bsm_error error = {""};
  ck_assert_msg(bsm_context_try(context, run_test, (void *)&test, &error), "%s", error.text);
  bsm_context_free(context);
  ck_assert(chdir("/") == 0 && nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static void assert_fails(bsm_context *context, Test *test, const char *words)
{
  bsm_error error = {""};
  ck_assert(!bsm_context_try(context, run_test, (void *)&test, &error));
  ck_assert_msg(strstr(error.text, words), "'%s' does not say '%s'", error.text, words);
}

static void write_file(const char *path, const char *text)
{
  FILE *file = fopen(path, "w");
  ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static bool exists(const char *path)
{
  return access(path, F_OK) == 0;
}

/* ---- A small run: mu, a[labels, 0..2] with one element undefined, two gaps in y, and z. ---- */

static double value_at(bsm_int series, bsm_int chain, bsm_int draw, bsm_int column)
{
  return (double)(1000 * series + 100 * column + 50 * chain + draw * 7 % LENGTH);
}

static void fill(bsm_context *context, bsm_results *results, bsm_int goal, bsm_int length)
{
  const bsm_block *block = bsm_results_extend(context, results, goal);
  for (bsm_int chain = 0; chain < results->chains; chain++)
    for (bsm_int draw = results->length; draw < length; draw++) {
      const bsm_int row = chain * block->length + draw - block->first;
      block->steps[row] = (bsm_step){(double)-draw, 0.5F, 7, 3, draw == 4};
      for (bsm_int s = 0; s < results->series_count; s++)
        for (bsm_int k = 0; block->values[s] && k < results->series[s].width; k++)
          block->values[s][row * results->series[s].width + k] = value_at(s, chain, draw, k);
    }
  results->length = length;
}

static bsm_results *small_results(bsm_context *context, const char *first_name)
{
  static const char *const labels[] = {"漢字", "a\"b\033"};
  static const double defined[] = {1, 0, 1, 1, 1, 1};
  static const bsm_int gaps[] = {2, 7};
  const bsm_series series[] = {
      {first_name, BSM_UNKNOWN, BSM_REAL, {.count = 1}, .width = 1, .kept = true},
      {"a",
       BSM_REPORTED,
       BSM_INT,
       {2, 6, {{1, 2, labels}, {0, 3, NULL}}, .defined = defined},
       {"towns"},
       .width = 6,
       .kept = true},
      {"y", BSM_OBSERVED, BSM_REAL, {1, 9, .axes = {{1, 9, NULL}}}, .width = 2, gaps, true},
      {"z", BSM_UNKNOWN, BSM_BOOL, {1, 20, .axes = {{1, 20, NULL}}}, .width = 20},
  };
  bsm_results *results = BSM_NEW(context, bsm_results, 1);
  *results = (bsm_results){CHAINS, BSM_NEW(context, bsm_series, 4), .series_count = 4};
  for (int s = 0; s < 4; s++) {
    results->series[s] = series[s];
    results->series[s].summaries = BSM_NEW(context, bsm_summary, series[s].width);
    for (bsm_int column = 0; column < series[s].width; column++)
      results->series[s].summaries[column] = bsm_summary_unknown();
  }
  for (int column = 0; column < 20; column++) {
    results->series[3].summaries[column].mean = 0.25;
    results->series[3].summaries[column].sd = 0.433;
  }
  fill(context, results, 11, 11);
  fill(context, results, LENGTH + 5, LENGTH);
  bsm_survey(context, results, NULL, bsm_kept_columns(context, results));
  return results;
}

static void nothing_for_data(Data *d, bsm_context *context)
{
  (void)d, (void)context;
}

static void free_instance(void *instance)
{
  bsm_instance_free(instance);
}

static void save_as(bsm_context *context, const char *first_name, bsm_int seed)
{
  static const bsm_plan plan = {0};
  static const bsm_model model = {"1",
                                  "m.bsm",
                                  "text\n",
                                  .prepare = nothing_for_data,
                                  nothing_for_data,
                                  nothing_for_data,
                                  .plan = &plan};
  bsm_instance *instance = bsm_instance_load(&model, &(bsm_sources){0}, bsm_context_error(context));
  ck_assert(instance);
  bsm_defer(context, free_instance, instance);
  static const char *const warnings[] = {"take care"};
  const bsm_record record = {"1",
                             "m.bsm",
                             "text\n",
                             .data_digest = UINT64_MAX,
                             1,
                             {seed, CHAINS, 400, .warmup = -1, .method = "auto"},
                             "gibbs",
                             "why",
                             .ending = BSM_OUT_OF_TIME,
                             .warnings = {warnings, 1}};
  const char state[] = "state";
  const bsm_saving saving = {&record, small_results(context, first_name), instance,
                             .state = {state, state + 5}};
  bsm_save_check(context, "fit", saving.results);
  bsm_save(context, "fit", &saving, NULL);
}

static void save_first(bsm_context *context)
{
  save_as(context, "mu", INT64_MAX);
}

static void save_second(bsm_context *context)
{
  save_as(context, "θ", 2);
}

static void read_fit(bsm_context *context)
{
  bsm_saved_read(context, "fit");
}

static bsm_int seed_of_fit(bsm_context *context)
{
  return bsm_saved_read(context, "fit")->record.choices.seed;
}

static char *json_of(bsm_context *context, const bsm_saved *saved)
{
  enum { ROOM = 1 << 16 };
  char *text = BSM_NEW(context, char, ROOM);
  FILE *file = fmemopen(text, ROOM, "w");
  bsm_write_record(context, &saved->record, &saved->results, file);
  fclose(file);
  return text;
}

/* ---- The tests ---- */

static void arrays_are_laid_out_as_numpy_expects(bsm_context *context)
{
  save_first(context);
  const bsm_span file = bsm_read_file(context, "fit/draws/a.npy");
  const char header[] = "\x93NUMPY\x01\x00\x76\x00"
                        "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 30, 2, 3), }  ";
  ck_assert_mem_eq(file.start, header, sizeof header - 1);
  ck_assert(file.start[127] == '\n');
  ck_assert_int_eq(file.end - file.start, 128 + sizeof(double) * CHAINS * LENGTH * 6);
  for (int i = 0; i < CHAINS * LENGTH * 6; i++) {
    double value;
    memcpy(&value, file.start + 128 + sizeof value * i, sizeof value);
    ck_assert_double_eq(value, value_at(1, i / 6 / LENGTH, i / 6 % LENGTH, i % 6));
  }
  ck_assert(strstr(bsm_read_file(context, "fit/draws/y.npy").start + 10, "(2, 30, 2)"));
  ck_assert(strstr(bsm_read_file(context, "fit/draws/mu.npy").start + 10, "(2, 30)"));
  ck_assert(!exists("fit/draws/z.npy"));
}

static void a_run_reads_back_the_same(bsm_context *context)
{
  save_first(context);
  bsm_saved *saved = bsm_saved_read(context, "fit");
  const char *written = bsm_read_file(context, "fit/run.json").start;
  ck_assert(strcmp(json_of(context, saved), written) == 0);
  bsm_survey(context, &saved->results, NULL, bsm_kept_columns(context, &saved->results));
  ck_assert(strcmp(json_of(context, saved), written) == 0);
  ck_assert_double_eq(saved->results.series[0].summaries[0].mean, 25 + 14.5);
  ck_assert(saved->record.choices.seed == INT64_MAX && saved->record.data_digest == UINT64_MAX);
  ck_assert(saved->results.blocks[0].steps[LENGTH + 4].divergent);
  ck_assert_str_eq(bsm_column_name(context, &saved->results.series[2], 1), "y[8]");
  ck_assert(strstr(written, "\"a[漢字,2]\"") && !strstr(written, "\"a[漢字,1]\""));
  ck_assert_mem_eq(bsm_saved_state(context, saved).start, "state", 5);
}

static void the_table_lines_up(bsm_context *context)
{
  bsm_results *results = small_results(context, "θ");
  const bsm_summary summary = {1e9 + 0.39, 0.278, 1e9 - 0.16, 1e9 + 0.4, 1e9 + 0.94,  0.0043,
                               4200.4,     3900,  1.0012,     3900,      {1, 8, 0, 2}};
  results->series[0].summaries[0] = summary;
  results->series[2].summaries[0] = (bsm_summary){
      2.7603e-8, 6.57e-9, -1.5e-8, 2.75e-8, 4.1e-8, 4.6e-11, 20400, 19000, 1, 19000, {0}};
  results->series[3].summaries[0].mean = -0.0004;
  char text[8192] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  bsm_write_table(context, results, file);
  fclose(file);
  const char *const expected[] = {
      "\nθ            1000000000.390     0.278  999999999.840  1000000000.400  1000000000.940"
      "   0.0043      4200      3900  1.001  ▁█ ▂\n",
      "\na[漢字,0]              1040  ",
      "\na[a\"b?,0]              1340  ",
      "\ny[3]              2.760e-08  6.57e-09     -1.500e-08       2.750e-08       4.100e-08"
      "  4.6e-11 ",
      "\nz[1]                  0.000     0.433\n",
      "\nz[6]                  0.250     0.433\n... 12 more\nz[19] ",
  };
  for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
    ck_assert_msg(strstr(text, expected[i]), "no '%s' in\n%s", expected[i], text);
}

static void replacing_keeps_other_files(bsm_context *context)
{
  save_first(context);
  write_file("fit/mine.csv", "1");
  write_file("fit/draws/mine.npy", "2");
  save_second(context);
  ck_assert_int_eq(seed_of_fit(context), 2);
  ck_assert(exists("fit/draws/θ.npy") && !exists("fit/draws/mu.npy"));
  ck_assert(exists("fit/mine.csv") && exists("fit/draws/mine.npy"));
  ck_assert(!exists("fit/.bsm-saving") && !exists("fit/.bsm-saved"));

  write_file("fit/draws/mu.npy", "3");
  assert_fails(context, save_first, "fit/draws/mu.npy: this is no part of the earlier run");
  ck_assert_str_eq(bsm_read_file(context, "fit/draws/mu.npy").start, "3");
}

static void only_a_run_is_replaced(bsm_context *context)
{
  write_file("fit", "1");
  assert_fails(context, save_first, "this is a file");
  ck_assert(remove("fit") == 0 && mkdir("fit", 0777) == 0);
  write_file("fit/data.json", "{}");
  assert_fails(context, save_first, "holds other files");
  write_file("fit/run.json", "{\"format\": \"a jog\"}");
  assert_fails(context, save_first, "holds other files");
  ck_assert(remove("fit/run.json") == 0 && remove("fit/data.json") == 0);
  save_first(context);
  ck_assert(exists("fit/draws/mu.npy"));
}

static void a_failed_save_leaves_the_earlier_run(bsm_context *context)
{
  save_first(context);
  struct rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  signal(SIGXFSZ, SIG_IGN);
  /* Check notes each assertion in a file, so none is made under the limit. */
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){2000, before.rlim_max});
  Test *test = save_second;
  bsm_error error = {""};
  bsm_context_try(context, run_test, (void *)&test, &error);
  setrlimit(RLIMIT_FSIZE, &before);
  ck_assert_str_eq(error.text, "fit: cannot save the run there: File too large");
  ck_assert(seed_of_fit(context) == INT64_MAX && !exists("fit/.bsm-saving"));
}

static void a_save_cut_short_is_all_or_nothing(bsm_context *context)
{
  save_second(context);
  ck_assert(rename("fit", "new") == 0);
  save_first(context);
  ck_assert(rename("new", "fit/.bsm-saving") == 0);
  ck_assert(seed_of_fit(context) == INT64_MAX);
  ck_assert(rename("fit/.bsm-saving", "fit/.bsm-saved") == 0);
  ck_assert_int_eq(seed_of_fit(context), 2);
  ck_assert(rename("fit/.bsm-saved/draws/θ.npy", "fit/draws/θ.npy") == 0);
  ck_assert_int_eq(seed_of_fit(context), 2);
  save_second(context);
  ck_assert(seed_of_fit(context) == 2 && !exists("fit/.bsm-saved"));
}

static void a_name_cannot_leave_the_folder(bsm_context *context)
{
  save_as(context, "../../out", 1);
  ck_assert(exists("fit/draws/variable-1.npy") && !exists("out.npy"));
  ck_assert_int_eq(seed_of_fit(context), 1);
}

static void links_and_short_files_are_refused(bsm_context *context)
{
  assert_fails(context, read_fit, "fit: this is not a saved run");
  save_first(context);
  ck_assert(rename("fit/draws", "elsewhere") == 0 && symlink("../elsewhere", "fit/draws") == 0);
  assert_fails(context, read_fit, "no links");
  assert_fails(context, save_second, "no ordinary folder");
  ck_assert(remove("fit/draws") == 0 && rename("elsewhere", "fit/draws") == 0);
  ck_assert(rename("fit/data.json", "data") == 0 && symlink("../data", "fit/data.json") == 0);
  assert_fails(context, read_fit, "no links");
  ck_assert(truncate("fit/draws/a.npy", 500) == 0);
  assert_fails(context, read_fit, "fit/draws/a.npy: the saved run is damaged");
}

static void a_wrong_record_is_refused(bsm_context *context)
{
  static const char *const faults[][3] = {
      {"\"format_version\": 1", "\"format_version\": 2", "later format"},
      {"\"draws\": 30", "\"draws\": 31", "not the array"},
      {"\"chains\": 2", "\"chains\": -2", "'chains'"},
      {"draws/mu.npy", "../mu.npy", "'file'"},
      {"\"length\": 20", "\"length\": 9000000000", "'variables'"},
      {"\"length\": 2,", "\"length\": 1,", "'labels'"},
      {"\"elements\": [2", "\"elements\": [9", "'elements'"},
      {"\"role\": \"unknown\"", "\"role\": 3", "'role'"},
      {"\"mcse\"", "\"error\"", "'mcse'"},
      {"\"variables\": {", "\"variables\": ", "fit/run.json"},
  };
  save_first(context);
  const char *whole = bsm_format(context, "%s", bsm_read_file(context, "fit/run.json").start);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
    const char *place = strstr(whole, faults[i][0]);
    ck_assert_msg(place, "no %s", faults[i][0]);
    write_file("fit/run.json", bsm_format(context, "%.*s%s%s", (int)(place - whole), whole,
                                          faults[i][1], place + strlen(faults[i][0])));
    assert_fails(context, read_fit, faults[i][2]);
  }
}

/* Each value tells its place. Five chains share four files, and the first block stays in memory. */
static void shelved_draws_come_back(bsm_context *context)
{
  enum { MANY_CHAINS = 5, WIDE = 333, DRAWS = 700, TILE = 11 };
  bsm_series series[] = {
      {"one", .width = 1, .kept = true},
      {"unkept", .width = 7},
      {"wide", .width = WIDE, .kept = true, .shape = {1, WIDE, .axes = {{.extent = WIDE}}}}};
  bsm_results *results = BSM_NEW(context, bsm_results, 1);
  *results = (bsm_results){MANY_CHAINS, series, 3, .spill_folder = ".", .frugal = true};
  while (results->length < DRAWS) {
    const bsm_block *block = bsm_results_extend(context, results, results->length ? DRAWS : 20);
    for (bsm_int row = 0; row < MANY_CHAINS * block->length; row++) {
      const bsm_int draw = row / block->length * DRAWS + block->first + row % block->length;
      block->values[0][row] = (double)-draw;
      for (bsm_int k = 0; k < WIDE; k++)
        block->values[2][row * WIDE + k] = (double)(draw * WIDE + k);
    }
    results->length += block->length;
  }
  ck_assert(results->blocks[0].values && !results->blocks[1].values && !results->blocks[2].values);

  const bsm_int count = (bsm_int)MANY_CHAINS * DRAWS;
  double *columns = bsm_allocate(context, (double)((TILE + 1) * count));
  bsm_results_gather(results, 2, 5, TILE, columns, count);
  bsm_results_gather(results, 0, 0, 1, columns + TILE * count, 0);
  bsm_int wrong = 0;
  for (bsm_int draw = 0; draw < count; draw++) {
    wrong += columns[TILE * count + draw] != (double)-draw;
    for (bsm_int k = 0; k < TILE; k++)
      wrong += columns[k * count + draw] != (double)(draw * WIDE + 5 + k);
  }
  const int file = creat("wide.npy", 0600);
  ck_assert(bsm_npy_write(file, results, 2) && close(file) == 0);
  const double *saved = bsm_npy_values(bsm_read_file(context, "wide.npy"), results, 2);
  ck_assert_ptr_nonnull(saved);
  for (bsm_int k = 0; k < count * WIDE; k++)
    wrong += saved[k] != (double)k;
  ck_assert_int_eq(wrong, 0);
}

static Test *const all_tests[] = {
    arrays_are_laid_out_as_numpy_expects,
    a_run_reads_back_the_same,
    the_table_lines_up,
    replacing_keeps_other_files,
    only_a_run_is_replaced,
    a_failed_save_leaves_the_earlier_run,
    a_save_cut_short_is_all_or_nothing,
    a_name_cannot_leave_the_folder,
    links_and_short_files_are_refused,
    a_wrong_record_is_refused,
    shelved_draws_come_back,
};

START_TEST(saving)
{
  in_new_folder(all_tests[_i]);
}
END_TEST

Suite *test_suite(void)
{
  TCase *tests = tcase_create("saving");
  tcase_set_timeout(tests, 60);
  tcase_add_loop_test(tests, saving, 0, sizeof all_tests / sizeof *all_tests);
  Suite *suite = suite_create("saving");
  suite_add_tcase(suite, tests);
  return suite;
}
