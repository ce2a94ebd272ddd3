/* The summary table. Each row shows the digits that its Monte Carlo error leaves meaningful. */
#include "results/table.h"

#include "base/context.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum { MEAN, SD, LOWER, MEDIAN, UPPER, MCSE, ESS_BULK, ESS_TAIL, RHAT };
enum { SHOWN_FIRST = 6, SHOWN_LAST = 2 };

typedef struct {
  const char *name;
  int name_width;
  bsm_cells cells;
  const uint8_t *histogram; /* or NULL */
} Row;

typedef struct {
  Row *rows;
  size_t count;
} Rows;

/* Labels come from data, and must not steer the terminal. */
void bsm_write_text(const char *text, FILE *file)
{
  for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
    const bool long_control = *c == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0;
    c += long_control;
    putc(long_control || *c < ' ' || *c == 0x7f ? '?' : *c, file);
  }
}

int bsm_text_width(const char *text)
{
  const char *c = text;
  while (*c && (unsigned char)*c < 0x80)
    c++;
  const locale_t utf8 = *c ? newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0) : (locale_t)0;
  if (!utf8)
    return (int)strlen(text);
  const locale_t before = uselocale(utf8);
  int width = (int)(c - text);
  while (*c) {
    wchar_t character = L'?';
    const size_t size = mbrtowc(&character, c, MB_CUR_MAX, &(mbstate_t){0});
    c += size <= MB_CUR_MAX ? size : 1;
    width += abs(wcwidth(character));
  }
  uselocale(before);
  freelocale(utf8);
  return width;
}

/* `last` is the power of ten of the last digit to show. */
static void write_number(char *cell, double value, int last)
{
  if (!isfinite(value) || value == 0) {
    snprintf(cell, BSM_CELL_SIZE, "%s",
             isnan(value) ? ""
             : value == 0 ? "0"
             : value > 0  ? "inf"
                          : "-inf");
    return;
  }
  const int first = (int)floor(log10(fabs(value)));
  last = last < first - 15 ? first - 15 : last;
  if (fabs(value) < exp10(last) / 2 && last >= -6 && last < 6)
    snprintf(cell, BSM_CELL_SIZE, "%.*f", last < 0 ? -last : 0, 0.0);
  else if (first < 12 && last < 6 && (last >= -6 || first >= -3))
    snprintf(cell, BSM_CELL_SIZE, "%.*f", last < 0 ? -last : 0, value);
  else
    snprintf(cell, BSM_CELL_SIZE, "%.*e", first > last ? first - last : 0, value);
}

/* The place of the error's first digit; an exact or running summary has four or three digits of its
 * sd. A heavy tail swells the error of the mean, so the quantiles go by their own spread. */
static int last_digit(double error)
{
  return error > 0 && isfinite(error) ? (int)floor(log10(error)) : -6;
}

static void fill_cells(bsm_cells *row, const bsm_series *series, const bsm_summary *s)
{
  if (series->exact)
    snprintf(row->text[MCSE], BSM_CELL_SIZE, "exact");
  if (s->sd == 0 || isinf(s->sd) || isinf(s->mean)) {
    const double values[] = {s->mean, s->sd, s->lower, s->median, s->upper};
    for (int cell = MEAN; cell <= UPPER; cell++)
      if (!isnan(values[cell]))
        snprintf(row->text[cell], BSM_CELL_SIZE, "%.*g", s->sd == 0 ? 12 : 4, values[cell]);
    return;
  }
  const double share = series->exact ? 1e-3 : s->mcse > 0 ? fmin(s->mcse / s->sd, 0.1) : 1e-2;
  const double spread = fmin(s->sd, s->upper > s->lower ? s->upper - s->lower : s->sd);
  const int last = last_digit(share * s->sd);
  write_number(row->text[MEAN], s->mean, last);
  write_number(row->text[SD], s->sd, last);
  const double points[] = {s->lower, s->median, s->upper};
  for (int k = 0; k < 3; k++) {
    const bool whole = series->type != BSM_REAL && points[k] == floor(points[k]);
    write_number(row->text[LOWER + k], points[k], whole ? 0 : last_digit(share * spread));
  }
  if (series->exact)
    return;
  if (isnan(s->mean))
    snprintf(row->text[MEAN], BSM_CELL_SIZE, "nan");
  write_number(row->text[MCSE], s->mcse, last_digit(s->mcse) - 1);
  write_number(row->text[ESS_BULK], s->ess_bulk, 0);
  write_number(row->text[ESS_TAIL], s->ess_tail, 0);
  write_number(row->text[RHAT], s->rhat, s->rhat < 100 ? -3 : last_digit(s->rhat) - 2);
  row->doubtful = s->rhat > 1.01 || s->ess_least < 400;
}

bsm_cells bsm_cells_of(const bsm_series *series, const bsm_summary *summary)
{
  bsm_cells cells = {0};
  fill_cells(&cells, series, summary);
  return cells;
}

static Row *add_row(bsm_context *context, Rows *rows, const char *name)
{
  Row *row = BSM_APPEND(context, rows->rows, rows->count);
  *row = (Row){.name = name, .name_width = bsm_text_width(name)};
  return row;
}

bsm_excerpt bsm_excerpt_of(const bsm_series *series)
{
  bsm_int count = 0;
  for (bsm_int column = 0; column < series->width; column++)
    count += bsm_column_exists(series, column);
  bsm_excerpt excerpt = {.gap_at = -1};
  if (count > BSM_LONGEST_EXCERPT)
    excerpt = (bsm_excerpt){.gap_at = SHOWN_FIRST, .left_out = count - SHOWN_FIRST - SHOWN_LAST};
  for (bsm_int column = 0, nth = 0; column < series->width; column++)
    if (bsm_column_exists(series, column)) {
      if (nth < SHOWN_FIRST || nth >= SHOWN_FIRST + excerpt.left_out)
        excerpt.columns[excerpt.count++] = column;
      nth++;
    }
  return excerpt;
}

static void add_series(bsm_context *context, Rows *rows, const bsm_series *series)
{
  const bsm_excerpt excerpt = bsm_excerpt_of(series);
  for (bsm_int k = 0; k < excerpt.count; k++) {
    if (k == excerpt.gap_at)
      add_row(context, rows, bsm_format(context, "... %" PRId64 " more", excerpt.left_out));
    const bsm_summary *summary = &series->summaries[excerpt.columns[k]];
    Row *row = add_row(context, rows, bsm_column_name(context, series, excerpt.columns[k]));
    row->cells = bsm_cells_of(series, summary);
    row->histogram = summary->histogram;
  }
}

static bool wants_colour(FILE *file)
{
  const char *refusal = getenv("NO_COLOR");
  return !(refusal && *refusal) && isatty(fileno(file));
}

static void write_row(const Row *row, int name_width, const int *widths, FILE *file)
{
  static const char bars[][4] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  int bins = row->histogram ? BSM_HISTOGRAM_BINS : 0;
  while (bins > 0 && row->histogram[bins - 1] == 0)
    bins--;
  bsm_write_text(row->name, file);
  int gap = name_width - row->name_width; /* spaces that are owed, if anything follows */
  for (int cell = 0; cell < BSM_CELLS; cell++) {
    gap += widths[cell] ? 2 + widths[cell] : 0;
    if (*row->cells.text[cell]) {
      fprintf(file, "%*s", gap, row->cells.text[cell]);
      gap = 0;
    }
  }
  if (bins > 0)
    fprintf(file, "%*s", gap + 2, "");
  for (int bin = 0; bin < bins; bin++)
    fputs(bars[row->histogram[bin]], file);
}

void bsm_write_table(bsm_context *context, const bsm_results *results, FILE *file)
{
  static const char *const headings[] = {"mean", "sd",       "2.5%",     "50%", "97.5%",
                                         "mcse", "ess_bulk", "ess_tail", "rhat"};
  Rows rows = {0};
  add_row(context, &rows, "");
  for (bsm_int s = 0; s < results->series_count; s++)
    add_series(context, &rows, &results->series[s]);
  if (rows.count == 1)
    return;

  /* From the last row up, so that only the columns in use get a heading. */
  int name_width = 0;
  int widths[BSM_CELLS] = {0};
  for (size_t r = rows.count; r-- > 0;) {
    Row *row = &rows.rows[r];
    name_width = row->name_width > name_width ? row->name_width : name_width;
    for (int cell = 0; cell < BSM_CELLS; cell++) {
      if (r == 0 && widths[cell] > 0)
        snprintf(row->cells.text[cell], BSM_CELL_SIZE, "%s", headings[cell]);
      const int width = (int)strlen(row->cells.text[cell]);
      widths[cell] = width > widths[cell] ? width : widths[cell];
    }
  }
  const bool colour = wants_colour(file);
  for (size_t r = 0; r < rows.count; r++) {
    const bool styled = colour && (r == 0 || rows.rows[r].cells.doubtful);
    fputs(!styled ? "" : r == 0 ? "\033[1m" : "\033[33m", file);
    write_row(&rows.rows[r], name_width, widths, file);
    fputs(styled ? "\033[0m\n" : "\n", file);
  }
}

void bsm_write_overview(bsm_context *context, const bsm_record *record, const bsm_results *results,
                        FILE *file)
{
  for (size_t line = 0; line < record->posterior.count; line++) {
    bsm_write_text(record->posterior.items[line], file);
    fputs(line + 1 < record->posterior.count ? "\n" : "\n\n", file);
  }
  bsm_write_table(context, results, file);
  fputs(results->series_count > 0 ? "\nSampler: " : "The model has no unknowns.\nSampler: ", file);
  bsm_write_text(record->method, file);
  fprintf(file, "; %" PRId64 " chain%s of %" PRId64 " draw%s", results->chains,
          results->chains == 1 ? "" : "s", results->length, results->length == 1 ? "" : "s");
  if (record->thin > 1)
    fprintf(file, ", %" PRId64 " steps apart", record->thin);
  fprintf(file, "; seed %" PRId64 ".\n", record->choices.seed);
  for (const char *line = record->reasons; *line;) {
    const size_t length = strcspn(line, "\n");
    fputs("  ", file);
    bsm_write_text(bsm_copy_text(context, line, length), file);
    fputc('\n', file);
    line += length + (line[length] != '\0');
  }
  const bsm_int accepted = bsm_record_acceptances(record, results);
  if (accepted > 0)
    fprintf(file, "  %" PRId64 " proposals, of which %" PRId64 " were accepted (%.4g%%)\n",
            record->evaluations, accepted, 100 * (double)accepted / (double)record->evaluations);
}

void bsm_write_warnings(const bsm_record *record, FILE *file)
{
  for (size_t i = 0; i < record->warnings.count; i++) {
    fputs(wants_colour(file) ? "\033[1;33mwarning:\033[0m " : "warning: ", file);
    bsm_write_text(record->warnings.items[i], file);
    fputc('\n', file);
  }
}
