/* Writes draws as CSV, as CmdStan's CSV and as CODA. Every number reads back exactly. */
#include "export/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/number.h"
#include "base/session.h"
#include "results/survey.h"

enum { BUFFER_SIZE = 1 << 16 };

static FILE *begin_file(bsm_context *context, const char *path)
{
  if (strcmp(path, "-") == 0)
    return stdout;
  FILE *file = fopen(path, "w");
  if (!file)
    bsm_fail(context, "bsmc: cannot write %s: %s", path, strerror(errno));
  (void)setvbuf(file, bsm_allocate_bytes(context, BUFFER_SIZE, 1), _IOFBF, BUFFER_SIZE);
  return file;
}

static void end_file(bsm_context *context, FILE *file, const char *path)
{
  const bool failed = ferror(file);
  if ((file == stdout ? fflush(file) : fclose(file)) != 0 || failed)
    bsm_fail(context, "bsmc: cannot write %s: %s", path, strerror(errno));
}

static const char *stem_of(const char *path)
{
  const char *name = basename(path), *dot = strrchr(name, '.');
  return dot && dot != name ? format("%.*s", (int)(dot - path), path) : path;
}

/* R, pandas and Stan all read these spellings of what is not finite. */
static void put_number(FILE *file, char separator, double value)
{
  char text[BSM_NUMBER_SIZE + 1] = {separator};
  size_t length = bsm_number_print(value, text + 1);
  if (!isfinite(value))
    length = (size_t)sprintf(text + 1, "%s", isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf");
  (void)fwrite_unlocked(text, 1, length + 1, file);
}

/* Draws count from 0, chain after chain. */
static double value_at(const bsm_results *results, bsm_column column, bsm_int draw)
{
  const double *values = results->blocks->values[column.series];
  return values[draw * results->series[column.series].width + column.column];
}

static const char *name_of(bsm_context *context, const bsm_results *results, bsm_column column)
{
  return bsm_column_name(context, &results->series[column.series], column.column);
}

/* ---- CSV ---- */

static const char COUNTERS[] = ".chain,.iteration,.draw";

typedef struct {
  char text[3 * BSM_NUMBER_SIZE];
} Counters;

static Counters counters_of(const bsm_results *results, bsm_int draw)
{
  Counters counters;
  (void)snprintf(counters.text, sizeof counters.text, "%" PRId64 ",%" PRId64 ",%" PRId64,
                 draw / results->length + 1, draw % results->length + 1, draw + 1);
  return counters;
}

void export_csv(bsm_context *context, const bsm_saved *saved, const char *path)
{
  const bsm_results *results = &saved->results;
  const bsm_columns columns = bsm_kept_columns(context, results);
  FILE *file = begin_file(context, path);
  (void)fputs(COUNTERS, file);
  for (bsm_int k = 0; k < columns.count; k++) {
    (void)fputc(',', file);
    bsm_write_csv_text(name_of(context, results, columns.items[k]), file);
  }
  for (bsm_int draw = 0; draw < results->chains * results->length && !ferror(file); draw++) {
    (void)fprintf(file, "\n%s", counters_of(results, draw).text);
    for (bsm_int k = 0; k < columns.count; k++)
      put_number(file, ',', value_at(results, columns.items[k], draw));
  }
  (void)fputc('\n', file);
  end_file(context, file, path);
}

/* The cells that name an element: its variable, and then `rank` indices or labels. */
static const char *cells_of(bsm_context *context, const bsm_series *series, bsm_int column,
                            bsm_int rank)
{
  char *text = NULL;
  size_t size = 0;
  FILE *cells = open_memstream(&text, &size);
  if (!cells)
    bsm_fail(context, "bsmc: out of memory");
  (void)fputc(',', cells);
  bsm_write_csv_text(series->name, cells);
  bsm_int stride = series->shape.count;
  for (bsm_int a = 0; a < rank; a++) {
    (void)fputc(',', cells);
    if (a >= series->shape.rank)
      continue;
    const bsm_extent *axis = &series->shape.axes[a];
    stride /= axis->extent;
    const bsm_int place = bsm_series_element(series, column) / stride % axis->extent;
    if (axis->labels)
      bsm_write_csv_text(axis->labels[place], cells);
    else
      (void)fprintf(cells, "%" PRId64, axis->lo + place);
  }
  (void)fclose(cells);
  bsm_defer(context, free, text);
  return text;
}

void export_long(bsm_context *context, const bsm_saved *saved, const char *path)
{
  const bsm_results *results = &saved->results;
  const bsm_columns columns = bsm_kept_columns(context, results);
  bsm_int rank = 0;
  for (bsm_int s = 0; s < results->series_count; s++)
    if (results->series[s].kept && results->series[s].shape.rank > rank)
      rank = results->series[s].shape.rank;
  const char **cells = BSM_NEW(context, const char *, columns.count);
  for (bsm_int k = 0; k < columns.count; k++)
    cells[k] =
        cells_of(context, &results->series[columns.items[k].series], columns.items[k].column, rank);

  FILE *file = begin_file(context, path);
  (void)fprintf(file, "%s,variable", COUNTERS);
  for (bsm_int a = 1; a <= rank; a++)
    (void)fprintf(file, ",index%" PRId64, a);
  (void)fputs(",value\n", file);
  for (bsm_int draw = 0; draw < results->chains * results->length && !ferror(file); draw++) {
    const Counters counters = counters_of(results, draw);
    for (bsm_int k = 0; k < columns.count; k++) {
      (void)fputs_unlocked(counters.text, file);
      (void)fputs_unlocked(cells[k], file);
      put_number(file, ',', value_at(results, columns.items[k], draw));
      (void)fputc_unlocked('\n', file);
    }
  }
  end_file(context, file, path);
}

/* ---- CmdStan ---- */

/* Its readers know no quotes. Only a run that has been edited has a name that would need them. */
static const char *stan_name(const bsm_series *series)
{
  char *name = format("%s", series->name);
  for (char *c = name; *c; c++)
    if (!(*c & 0x80) && !isalnum(*c))
      *c = '_';
  return name;
}

/* Stan's arrays are whole and count from 1, and their first index runs fastest. */
static bsm_column stan_column(const bsm_results *results, bsm_int s, bsm_int place, Text *header)
{
  const bsm_series *series = &results->series[s];
  if (series->elements) {
    text_add(header, ",%s_missing.%" PRId64, stan_name(series), place + 1);
    return (bsm_column){s, place};
  }
  text_add(header, ",%s", stan_name(series));
  bsm_int element = 0;
  for (bsm_int a = 0; a < series->shape.rank; a++) {
    const bsm_int extent = series->shape.axes[a].extent;
    text_add(header, ".%" PRId64, place % extent + 1);
    element = element * extent + place % extent;
    place /= extent;
  }
  return (bsm_column){s, element};
}

/* Readers expect a step size and a metric of any algorithm but `fixed_param`, and CmdStanPy
 * refuses a warm-up of 0 even where none is saved. */
static void put_stan_settings(FILE *file, const bsm_saved *saved, bsm_int chain)
{
  (void)fprintf(file,
                "# stan_version_major = 2\n# stan_version_minor = 33\n# stan_version_patch = 0\n"
                "# model = bsm_model\n# method = sample\n#   sample\n"
                "#     num_samples = %" PRId64 "\n#     num_warmup = 1\n#     save_warmup = 0\n"
                "#     thin = 1\n#     adapt\n#       engaged = 0\n#     algorithm = fixed_param\n"
                "# id = %" PRId64 "\n# random\n#   seed = %" PRId64 "\n"
                "# bsmc_version = " BSM_VERSION "\n",
                saved->results.length, chain + 1, saved->record.choices.seed);
}

static bool has_every_log_density(const bsm_results *results)
{
  for (bsm_int k = 0; k < results->chains * results->length; k++)
    if (isnan(results->blocks->steps[k].log_density))
      return false;
  return true;
}

static void put_stan_step(FILE *file, const bsm_step *step, bool scored)
{
  (void)fputs(bsm_number(scored ? step->log_density : 0).text, file);
  const double others[] = {step->acceptance, step->depth, step->evaluations, step->divergent};
  for (size_t k = 0; k < sizeof others / sizeof *others; k++)
    put_number(file, ',', others[k]);
}

void export_cmdstan(bsm_context *context, const bsm_saved *saved, const char *path)
{
  const bsm_results *results = &saved->results;
  Text header = {0};
  text_add(&header, "lp__,accept_stat__,treedepth__,n_leapfrog__,divergent__");
  bsm_column *columns = NULL;
  for (bsm_int s = 0; s < results->series_count; s++)
    for (bsm_int place = 0; results->series[s].kept && place < results->series[s].width; place++)
      arrput(columns, stan_column(results, s, place, &header));

  const bool scored = has_every_log_density(results);
  for (bsm_int chain = 0; chain < results->chains; chain++) {
    const char *name = format("%s_%" PRId64 ".csv", stem_of(path), chain + 1);
    FILE *file = begin_file(context, name);
    put_stan_settings(file, saved, chain);
    (void)fprintf(file, "%s\n", text_string(&header));
    for (bsm_int draw = chain * results->length; draw < (chain + 1) * results->length; draw++) {
      put_stan_step(file, &results->blocks->steps[draw], scored);
      each (column, columns)
        put_number(file, ',', value_at(results, *column, draw));
      (void)fputc('\n', file);
    }
    (void)fputs("# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                0 seconds (Sampling)\n"
                "#                0 seconds (Total)\n# \n",
                file);
    end_file(context, file, name);
    puts(name);
  }
}

/* ---- CODA ---- */

/* R splits the index at white space, and takes quotes and # for its own. It has no way to read a
 * backslash just before a quote, so a space parts them. */
static void put_coda_name(FILE *file, const char *name)
{
  const bool quoted = strpbrk(name, " \t\r\n\"'#") != NULL;
  (void)fputs(quoted ? "\"" : "", file);
  for (; *name; name++) {
    (void)fputs(*name == '"' ? "\\" : "", file);
    (void)fputc(*name == '\n' || *name == '\r' ? ' ' : *name, file);
    (void)fputs(*name == '\\' && (name[1] == '"' || !name[1]) ? " " : "", file);
  }
  (void)fputs(quoted ? "\"" : "", file);
}

void export_coda(bsm_context *context, const bsm_saved *saved, const char *path)
{
  const bsm_results *results = &saved->results;
  const bsm_columns columns = bsm_kept_columns(context, results);
  const char *name = format("%sindex.txt", stem_of(path));
  FILE *file = begin_file(context, name);
  for (bsm_int k = 0; k < columns.count; k++) {
    put_coda_name(file, name_of(context, results, columns.items[k]));
    (void)fprintf(file, " %" PRId64 " %" PRId64 "\n", k * results->length + 1,
                  (k + 1) * results->length);
  }
  end_file(context, file, name);
  puts(name);

  for (bsm_int chain = 0; chain < results->chains; chain++) {
    name = format("%schain%" PRId64 ".txt", stem_of(path), chain + 1);
    file = begin_file(context, name);
    for (bsm_int k = 0; k < columns.count && !ferror(file); k++)
      for (bsm_int draw = 0; draw < results->length; draw++) {
        (void)fputs_unlocked(bsm_number((double)(draw + 1)).text, file);
        put_number(file, ' ', value_at(results, columns.items[k], chain * results->length + draw));
        (void)fputc_unlocked('\n', file);
      }
    end_file(context, file, name);
    puts(name);
  }
}
