/* Puts the page together: its style, its sections and their figures. */
#include "report/page.h"

#include <string.h>

#include "report/figures.h"
#include "report/markup.h"
#include "report/prose.h"

static const char STYLE[] =
    "body{max-width:880px;margin:0 auto;padding:40px 24px 64px;color:#1c2530;background:#fff;"
    "font:15px/1.5 'Helvetica Neue',Arial,'Liberation Sans',sans-serif;"
    "overflow-wrap:anywhere}"
    "h1{font-size:28px;line-height:1.2;margin:0 0 4px}"
    "h2{font-size:20px;margin:44px 0 14px;padding-bottom:5px;border-bottom:1px solid #d8dde2}"
    "h3{font-size:15px;margin:0 0 6px}"
    "p,ul{margin:8px 0}a{color:#0072b2}"
    "header p,.note,figcaption,footer,.more{color:#57616c}"
    "header .lede{font-size:17px;color:inherit}"
    ".note,figcaption,footer{font-size:13.5px}"
    "nav{margin:14px 0;font-size:14px}nav a{margin-right:18px;text-decoration:none}"
    ".verdict{margin:20px 0;padding:6px 18px;border-left:5px solid}"
    ".good{border-color:#009e73;background:#eef8f4}.fair{border-color:#e69f00;background:#fdf6e5}"
    ".bad{border-color:#d55e00;background:#fcefe6}"
    "pre,code{font:13px/1.55 ui-monospace,Menlo,Consolas,'Liberation Mono',monospace}"
    "pre{margin:10px 0;padding:12px 16px;background:#f6f8fa;white-space:pre-wrap}"
    "pre i{color:#66717c}.listing{counter-reset:line}"
    ".listing span{display:block;padding-left:38px;text-indent:-38px}"
    ".listing span:before{counter-increment:line;content:counter(line);display:inline-block;"
    "width:24px;margin-right:14px;text-align:right;text-indent:0;color:#98a1ab;white-space:pre}"
    ".wide{overflow-x:auto}"
    "table{width:100%;border-collapse:collapse;font-size:13.5px;font-variant-numeric:tabular-nums;"
    "border-bottom:1px solid #8b949e;overflow-wrap:normal}"
    "th,td{padding:3px 8px;text-align:right;white-space:nowrap}"
    "th:first-child,.more td{text-align:left}"
    "tbody th{max-width:280px;overflow:hidden;text-overflow:ellipsis;font-weight:600}"
    "thead th{font-weight:400;color:#57616c;border-bottom:1px solid #8b949e}"
    "tbody tr:nth-child(even){background:#f6f8fa}td:nth-last-child(-n+4){color:#57616c}"
    "tbody tr.doubtful{background:#fcefe6}.doubtful th:after{content:' !';color:#d55e00}"
    ".more td{font-style:italic}"
    "details{margin:6px 0}summary{cursor:pointer;color:#0072b2;font-size:14px}"
    "figure{margin:26px 0}figcaption{margin-top:8px}"
    "figure>svg{display:block;max-width:100%;height:auto;margin:0 auto}"
    "footer{margin-top:48px}"
    "@page{margin:16mm}"
    "@media print{body{padding:0;font-size:13px;print-color-adjust:exact}"
    "nav,details:not([open]){display:none}figure,tr,.verdict{break-inside:avoid}"
    "figure>svg{max-height:220mm}h2{break-after:avoid}}";

static void add_figures(Text *out, Report *report, FigureMaker *make, bool excused)
{
  report->expected = false;
  const Figure *figures = make(report);
  each (figure, figures)
    text_add(out, "<figure>\n<h3>%s</h3>\n%s<figcaption>%s</figcaption>\n</figure>\n",
             markup_escape(figure->title), svg_element(figure), markup_escape(figure->caption));
  if (!figures && (excused || report->expected))
    text_add(out, "<p class=\"note\">%s</p>\n", markup_escape(report->excuse));
}

static void write_model(Text *out, Report *report)
{
  prose_model(out, report);
  add_figures(out, report, figure_graph, true);
}

static void write_results(Text *out, Report *report)
{
  prose_summary(out, report);
  add_figures(out, report, figure_histograms, true);
  add_figures(out, report, figure_intervals, false);
  add_figures(out, report, figure_corner, false);
}

static void write_fit(Text *out, Report *report)
{
  add_figures(out, report, figure_fit, false);
  add_figures(out, report, figure_check, true);
}

static void write_sampler(Text *out, Report *report)
{
  prose_updates(out, report);
  add_figures(out, report, figure_chains, false);
}

static const struct {
  const char *id, *heading;
  void (*write)(Text *out, Report *report);
} SECTIONS[] = {
    {"model", "Model", write_model},
    {"results", "Results", write_results},
    {"fit", "Fit to the data", write_fit},
    {"sampler", "Sampler", write_sampler},
};

enum { MOST_OPENING_LINES = 4, SECTION_COUNT = sizeof SECTIONS / sizeof *SECTIONS };

static const char *counted(int64_t count, const char *noun)
{
  return format("%s %s%s", markup_count(count), noun, count == 1 ? "" : "s");
}

static const char *subtitle(const Opened *run)
{
  const bsm_results *results = &run->saved->results;
  int64_t unknowns = 0, observed = 0;
  each (variable, run->model->variables) {
    const Array *array = environment_array(run->environment, *variable);
    unknowns += (*variable)->role == ROLE_UNKNOWN ? array->count : 0;
    for (int64_t k = 0; array && array->recorded && k < array->count; k++)
      observed += !isnan(array->recorded[k]);
  }
  return format("%s · %s · %s of %s", counted(observed, "observed value"),
                counted(unknowns, "unknown"), counted(results->chains, "chain"),
                counted(results->length, "draw"));
}

/* The comment that the model opens with, if it is short. */
static const char *opening_comment(const char *text)
{
  Text comment = {0};
  for (int lines = 0; *text == '#' && lines < MOST_OPENING_LINES; lines++) {
    text += strspn(text, "# ");
    const size_t length = strcspn(text, "\n");
    text_add(&comment, "%.*s ", (int)length, text);
    text += length + (text[length] != '\0');
  }
  return *text == '#' || !comment.bytes
             ? ""
             : format("<p class=\"lede\">%s</p>\n", markup_escape(text_string(&comment)));
}

const char *page_write(Report *report)
{
  const bsm_record *record = &report->run->saved->record;
  const char *title = markup_escape(record->model_file);
  Text out = {0};
  text_add(&out,
           "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" "
           "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
           "<title>%s</title>\n<style>%s\n%s</style>\n</head>\n<body>\n"
           "<header>\n<h1>%s</h1>\n%s<p>%s</p>\n</header>\n<nav>",
           title, STYLE, SVG_STYLE, title, opening_comment(record->model_text),
           subtitle(report->run));
  for (size_t k = 0; k < SECTION_COUNT; k++)
    text_add(&out, "<a href=\"#%s\">%s</a>\n", SECTIONS[k].id, SECTIONS[k].heading);
  text_add(&out, "</nav>\n");
  prose_verdict(&out, report);
  for (size_t k = 0; k < SECTION_COUNT; k++) {
    text_add(&out, "<section id=\"%s\">\n<h2>%s</h2>\n", SECTIONS[k].id, SECTIONS[k].heading);
    SECTIONS[k].write(&out, report);
    text_add(&out, "</section>\n");
  }
  text_add(&out, "<footer>Sampled by bsmc %s with seed %lld.</footer>\n</body>\n</html>\n",
           markup_escape(record->version), (long long)record->choices.seed);
  return text_string(&out);
}
