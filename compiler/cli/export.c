/* `bsmc export`: writes a saved run in another program's format. */
#include <getopt.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "export/arviz.h"
#include "export/text.h"
#include "results/table.h"

typedef struct {
  const char *name, *extension;
  void (*write)(bsm_context *context, const bsm_saved *saved, const char *path); /* of text */
  bool streams; /* it can go to standard output */
} Format;

static const Format FORMATS[] = {
    {"csv", ".csv", export_csv, true},        {"long", NULL, export_long, true},
    {"cmdstan", NULL, export_cmdstan, false}, {"coda", ".coda", export_coda, false},
    {"netcdf", ".nc", NULL, false},
};

static const char CHOICES[] = "csv, long, cmdstan, coda or netcdf";

typedef struct {
  const char *folder, *output;
  const Format *format;
  LikelihoodChoice likelihood;
} Request;

/* By its name if there is one, and otherwise by the file's extension; or NULL. */
static const Format *find_format(const char *name, const char *path)
{
  const char *extension = strcmp(path, "-") == 0 ? ".csv" : strrchr(path, '.');
  for (size_t k = 0; k < sizeof FORMATS / sizeof *FORMATS; k++) {
    const char *given = name ? name : extension;
    const char *own = name ? FORMATS[k].name : FORMATS[k].extension;
    if (given && own && bsm_same_but_case(given, strlen(given), own))
      return &FORMATS[k];
  }
  return NULL;
}

static void warn_of_omissions(const bsm_saved *saved)
{
  Text names = {0};
  for (bsm_int s = 0; s < saved->results.series_count; s++)
    if (!saved->results.series[s].kept)
      text_add(&names, "%s%s", names.bytes ? ", " : "", saved->results.series[s].name);
  if (names.bytes)
    cli_warn("the run has no draws of %s to export; --keep chooses whose are kept",
             text_string(&names));
  bsm_write_warnings(&saved->record, stderr);
}

static void write_out(bsm_context *context, void *argument)
{
  const Request *request = argument;
  if (request->format->write) {
    const bsm_saved *saved = bsm_saved_read(context, request->folder);
    request->format->write(context, saved, request->output);
    cli_flush(context);
    warn_of_omissions(saved);
    return;
  }
  Opened *run = opened_read(context, request->folder);
  const char *excuse = export_arviz(run, request->output, request->likelihood);
  if (excuse)
    cli_warn("the pointwise log likelihood is left out: %s", excuse);
  warn_of_omissions(run->saved);
}

int export_command(int argc, char **argv)
{
  static const struct option OPTIONS[] = {{"output", required_argument, NULL, 'o'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"log-likelihood", no_argument, NULL, 'l'},
                                          {"no-log-likelihood", no_argument, NULL, 'n'},
                                          {0}};
  Request request = {.output = "-"};
  const char *name = NULL;
  for (int option; (option = getopt_long(argc, argv, ":o:", OPTIONS, NULL)) != -1;)
    switch (option) {
    case 'o': request.output = optarg; break;
    case 'f': name = optarg; break;
    case 'l': request.likelihood = LIKELIHOOD_ALWAYS; break;
    case 'n': request.likelihood = LIKELIHOOD_NEVER; break;
    default:
      return cli_bad_option(option, argv, "-o, --format, --log-likelihood and --no-log-likelihood");
    }
  if (optind + 1 != argc)
    return cli_misuse("name one saved run: bsmc export RUN -o draws.csv");
  request.folder = argv[optind];
  request.format = find_format(name, request.output);
  if (!request.format && name)
    return cli_misuse("there is no format '%s'; choose %s", name, CHOICES);
  if (!request.format)
    return cli_misuse("end the name '%s' in .csv, .nc or .coda, or give --format: %s",
                      request.output, CHOICES);
  if (!request.format->streams && strcmp(request.output, "-") == 0)
    return cli_misuse("the format '%s' needs a file: -o FILE", request.format->name);
  if (request.format->write && request.likelihood == LIKELIHOOD_ALWAYS)
    return cli_misuse("only a NetCDF file holds the log likelihood: -o FILE.nc");
  return cli_job(write_out, &request);
}
