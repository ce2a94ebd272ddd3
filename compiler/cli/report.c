/* `bsmc report` and `bsmc plot`: a saved run as a page, or as one of that page's figures. */
#include <getopt.h>
#include <string.h>

#include "cli/cli.h"
#include "report/figures.h"
#include "report/page.h"

static const struct {
  const char *name;
  FigureMaker *make;
} KINDS[] = {
    {"graph", figure_graph},
    {"histogram", figure_histograms},
    {"intervals", figure_intervals},
    {"corner", figure_corner},
    {"fit", figure_fit},
    {"check", figure_check},
    {"trace", figure_traces},
    {"rank", figure_ranks},
};

enum { KIND_COUNT = sizeof KINDS / sizeof *KINDS };

typedef struct {
  const char *folder, *output;
  FigureMaker *make; /* NULL for the whole page */
  ReportOptions options;
  const char *text;
} Request;

static int read_options(int argc, char **argv, Request *request)
{
  static const struct option OPTIONS[] = {{"output", required_argument, NULL, 'o'},
                                          {"show", required_argument, NULL, 's'},
                                          {"truth", required_argument, NULL, 't'},
                                          {"predictor", required_argument, NULL, 'p'},
                                          {0}};
  for (int option; (option = getopt_long(argc, argv, ":o:", OPTIONS, NULL)) != -1;)
    switch (option) {
    case 'o': request->output = optarg; break;
    case 's': arrput(request->options.show, optarg); break;
    case 't': arrput(request->options.truths, optarg); break;
    case 'p': request->options.predictor = optarg; break;
    default: return cli_bad_option(option, argv, "-o, --show, --truth and --predictor");
    }
  return STATUS_OK;
}

static void render(bsm_context *context, void *argument)
{
  Request *request = argument;
  Report *report = report_new(opened_read(context, request->folder), request->options);
  if (!request->make) {
    request->text = page_write(report);
    return;
  }
  const Figure *figures = request->make(report);
  if (!figures)
    bsm_fail(context, "%s: there is nothing to plot. %s", request->folder, report->excuse);
  request->text = svg_document(figures);
}

static int write_out(Request *request)
{
  const int status = cli_job(render, request);
  return status == STATUS_OK ? cli_write(request->output, request->text) : status;
}

int report_command(int argc, char **argv)
{
  Request request = {0};
  const int status = read_options(argc, argv, &request);
  if (status != STATUS_OK)
    return status;
  if (optind + 1 != argc)
    return cli_misuse("name one saved run: bsmc report RUN -o report.html");
  request.folder = argv[optind];
  return write_out(&request);
}

int plot_command(int argc, char **argv)
{
  Request request = {0};
  const int status = read_options(argc, argv, &request);
  if (status != STATUS_OK)
    return status;
  const char *kind = optind + 2 == argc ? argv[optind + 1] : "";
  Text kinds = {0};
  for (size_t k = 0; k < KIND_COUNT; k++) {
    text_add(&kinds, "%s%s", k ? ", " : "", KINDS[k].name);
    request.make = strcmp(KINDS[k].name, kind) == 0 ? KINDS[k].make : request.make;
  }
  if (!request.make)
    return cli_misuse("%s; the kinds are %s",
                      *kind ? format("there is no plot '%s'", kind)
                            : "name a saved run and a kind of plot: bsmc plot RUN KIND -o plot.svg",
                      text_string(&kinds));
  request.folder = argv[optind];
  return write_out(&request);
}
