/* Writes the verdict, the model's text, the summary table and the account of the sampler. */
#include "report/prose.h"

#include <string.h>

#include "plan/plan.h"
#include "report/markup.h"
#include "results/survey.h"
#include "results/table.h"

enum { MOST_FOLDED_ROWS = 400, MOST_ROWS = 300, LONGEST_LISTING = 40000 };

static const char *describe_mixing(const Report *report)
{
  const bsm_saved *saved = report->run->saved;
  const bsm_worst worst =
      bsm_worst_of(&saved->results, bsm_kept_columns(report->run->context, &saved->results));
  if (saved->record.posterior.count > 0)
    return "The posterior has a closed form, so there is no question of convergence.";
  if (!(worst.ess >= 0 && worst.ess < 1e15 && isfinite(worst.rhat)))
    return "No kept value gives a measure of convergence.";
  return format("The chains %s: the greatest R-hat is %.3f, where 1 is perfect and 1.01 is the "
                "usual limit. The least certain value has an effective sample size of %s, which "
                "fixes its mean to about %s%% of its sd.",
                worst.rhat <= 1.01   ? "agree"
                : worst.rhat <= 1.05 ? "nearly agree"
                                     : "disagree",
                worst.rhat, markup_count((int64_t)worst.ess),
                scale_fixed(100 / sqrt(fmax(worst.ess, 1)), 0));
}

static void add_list(Text *out, bsm_words words)
{
  for (size_t k = 0; k < words.count; k++)
    text_add(out, "%s<li>%s</li>\n%s", k == 0 ? "<ul>\n" : "", markup_escape(words.items[k]),
             k + 1 == words.count ? "</ul>\n" : "");
}

void prose_verdict(Text *out, const Report *report)
{
  const bsm_record *record = &report->run->saved->record;
  const bool warned = record->warnings.count > 0;
  text_add(out, "<div class=\"verdict %s\">\n<p><strong>%s</strong> %s</p>\n",
           !record->trusted ? "bad"
           : warned         ? "fair"
                            : "good",
           !record->trusted ? "Do not trust these results."
           : warned         ? "The sampling worked, with a caution."
                            : "The sampling worked.",
           describe_mixing(report));
  add_list(out, record->warnings);
  if (record->choices.prior_only)
    text_add(out, "<p>The data were left out, so all that follows describes the prior.</p>\n");
  if (record->choices.fix.count > 0)
    text_add(out, "<p>These were held fixed:</p>\n");
  add_list(out, record->choices.fix);
  if (record->trusted)
    text_add(out, "<p class=\"note\">This vouches for the computation. Whether the model suits the "
                  "data is <a href=\"#fit\">another question</a>.</p>\n");
  text_add(out, "</div>\n");
}

/* Where a line's comment starts, or its length. */
static size_t before_comment(const char *line, size_t length)
{
  bool quoted = false;
  for (size_t k = 0; k < length; k++) {
    quoted ^= line[k] == '"';
    if (line[k] == '#' && !quoted)
      return k;
  }
  return length;
}

static void add_listing(Text *out, const char *text)
{
  text_add(out, "<pre class=\"listing\">");
  const char *line = text;
  while (*line && line - text < LONGEST_LISTING) {
    const size_t length = strcspn(line, "\n"), code = before_comment(line, length);
    text_add(out, "<span>%s", markup_escape(format("%.*s", (int)code, line)));
    if (code < length)
      text_add(out, "<i>%s</i>", markup_escape(format("%.*s", (int)(length - code), line + code)));
    text_add(out, "\n</span>");
    line += length + (line[length] != '\0');
  }
  text_add(out, "</pre>\n%s",
           *line ? "<p class=\"note\">The rest of the text is in run.json.</p>\n" : "");
}

void prose_model(Text *out, const Report *report)
{
  const bsm_record *record = &report->run->saved->record;
  add_listing(out, record->model_text);
  for (bsm_int k = 0; k < record->include_count; k++) {
    if (!*record->includes[k].text)
      continue;
    text_add(out, "<details><summary>%s</summary>\n", markup_escape(record->includes[k].name));
    add_listing(out, record->includes[k].text);
    text_add(out, "</details>\n");
  }
}

static void add_headings(Text *out, const Report *report)
{
  text_add(out,
           "<div class=\"wide\"><table>\n<thead><tr><th>%s<th>mean<th>sd<th>2.5%%<th>median"
           "<th>97.5%%<th>error of mean<th>bulk ESS<th>tail ESS<th>R-hat</thead>\n",
           report->truths ? "<th>true" : "");
}

static void add_row(Text *out, const Report *report, const bsm_series *series, bsm_int column)
{
  const bsm_cells cells = bsm_cells_of(series, &series->summaries[column]);
  const char *name = bsm_column_name(report->run->context, series, column);
  const double truth = report_truth(report, name);
  text_add(out, "<tr%s><th>%s", cells.doubtful ? " class=\"doubtful\"" : "", markup_escape(name));
  if (report->truths)
    text_add(out, "<td>%s", isnan(truth) ? "" : scale_number(truth));
  for (int k = 0; k < BSM_CELLS; k++)
    text_add(out, "<td>%s%s", *cells.text[k] == '-' ? "−" : "",
             cells.text[k] + (*cells.text[k] == '-'));
  text_add(out, "\n");
}

static void add_folded(Text *out, const Report *report, const bsm_series *series)
{
  text_add(out, "<details><summary>Every element of %s</summary>\n", markup_escape(series->name));
  add_headings(out, report);
  for (bsm_int column = 0; column < series->width; column++)
    if (bsm_column_exists(series, column))
      add_row(out, report, series, column);
  text_add(out, "</table></div></details>\n");
}

void prose_summary(Text *out, const Report *report)
{
  const bsm_saved *saved = report->run->saved;
  const bsm_series *end = saved->results.series + saved->results.series_count;
  for (size_t k = 0; k < saved->record.posterior.count; k++)
    text_add(out, "%s%s\n%s", k == 0 ? "<pre>" : "",
             markup_escape(saved->record.posterior.items[k]),
             k + 1 == saved->record.posterior.count ? "</pre>\n" : "");
  if (saved->results.series_count == 0) {
    text_add(out, "<p>The model has no unknowns.</p>\n");
    return;
  }
  add_headings(out, report);
  Text folded = {0};
  bsm_int rows = 0, folded_rows = 0;
  for (const bsm_series *series = saved->results.series; series < end && rows < MOST_ROWS;
       series++) {
    const bsm_excerpt excerpt = bsm_excerpt_of(series);
    const bsm_int count = excerpt.left_out > 0 ? 3 : excerpt.count;
    for (bsm_int k = 0; k < count; k++, rows++)
      add_row(out, report, series, excerpt.columns[k]);
    if (excerpt.left_out == 0)
      continue;
    text_add(out, "<tr class=\"more\"><td colspan=\"11\">and %s more of %s\n",
             markup_count(excerpt.left_out + excerpt.count - count), markup_escape(series->name));
    if (series->kept && series->width <= MOST_FOLDED_ROWS && folded_rows < MOST_FOLDED_ROWS) {
      add_folded(&folded, report, series);
      folded_rows += series->width;
    }
  }
  text_add(
      out,
      "</table></div>\n<p class=\"note\">Given the model and the data, each value is between "
      "its 2.5%% and 97.5%% points with probability 0.95. The error of the mean comes from "
      "sampling alone, and shrinks in a longer run. ESS is how many independent draws would do "
      "as well.%s</p>\n%s",
      rows >= MOST_ROWS ? " <code>bsmc summary</code> lists the remaining variables." : "",
      text_string(&folded));
}

static void add_lines(Text *out, const char *text)
{
  const char **lines = NULL;
  while (*(text += strspn(text, "\n"))) {
    const size_t length = strcspn(text, "\n");
    arrput(lines, format("%.*s", (int)length, text));
    text += length;
  }
  add_list(out, (bsm_words){lines, arrlenu(lines)});
}

void prose_updates(Text *out, const Report *report)
{
  const bsm_saved *saved = report->run->saved;
  const bsm_record *record = &saved->record;
  text_add(out, "<p>The method was <strong>%s</strong>", markup_escape(record->method));
  if (record->thin > 1)
    text_add(out, ", keeping one step in %s", markup_count(record->thin));
  text_add(out, ".");
  if (record->divergences > 0)
    text_add(out, " Of its transitions, %s diverged.", markup_count(record->divergences));
  text_add(out, "</p>\n");
  add_lines(out, record->reasons);
  const Plan *plan = plan_model(frame_new(report->run->model));
  if (*plan_outline(plan))
    text_add(out, "<p>These are the updates that %s for this model:</p>\n",
             strcmp(record->version, BSM_VERSION) == 0 ? "the compiler found"
                                                       : "bsmc " BSM_VERSION
                                                         ", which did not make this run, finds");
  add_lines(out, plan_outline(plan));
  text_add(out,
           "<details><summary>What the compiler derived, and what it could not</summary>\n"
           "<pre>%s</pre></details>\n",
           markup_escape(format("%.*s", LONGEST_LISTING, plan_explain(plan))));
}
