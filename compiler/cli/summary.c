/* `bsmc summary`: prints a saved run's summary again. */
#include <getopt.h>

#include "base/context.h"
#include "cli/cli.h"
#include "results/saved.h"
#include "results/survey.h"
#include "results/table.h"

typedef struct {
  const char *folder;
  bool json;
} Request;

static void summarise(bsm_context *context, void *argument)
{
  const Request *request = argument;
  bsm_saved *saved = bsm_saved_read(context, request->folder);
  bsm_survey(context, &saved->results, NULL, bsm_kept_columns(context, &saved->results));
  (request->json ? bsm_write_result : bsm_write_overview)(context, &saved->record, &saved->results,
                                                          stdout);
  cli_flush(context);
  bsm_write_warnings(&saved->record, stderr);
}

int summary_command(int argc, char **argv)
{
  static const struct option OPTIONS[] = {{"json", no_argument, NULL, 'j'}, {0}};
  Request request = {0};
  for (int option; (option = getopt_long(argc, argv, ":", OPTIONS, NULL)) != -1;) {
    if (option != 'j')
      return cli_misuse("unknown option '%s'; summary has only --json", argv[optind - 1]);
    request.json = true;
  }
  if (optind + 1 != argc)
    return cli_misuse("name one saved run: bsmc summary RUN [--json]");
  request.folder = argv[optind];
  return cli_job(summarise, &request);
}
