/* `bsmc estimate`: the guess with the least expected loss. */
#include <getopt.h>
#include <math.h>

#include "answers/decide.h"
#include "cli/cli.h"
#include "results/table.h"

typedef struct {
  const char *folder, *subjects, *loss;
  bool json;
} Request;

static void write_json(const Decision *decision)
{
  bsm_json_writer w = {.file = stdout, .indented = 1};
  bsm_json_open(&w, '{');
  bsm_json_key(&w, "guess");
  if (decision->is_vector)
    bsm_json_numbers(&w, decision->guess, arrlenu(decision->guess));
  else
    bsm_json_number(&w, *decision->guess);
  bsm_json_number(bsm_json_key(&w, "expected_loss"), decision->expected_loss);
  bsm_json_open(bsm_json_key(&w, "names"), '[');
  each (name, decision->names)
    bsm_json_string(&w, *name);
  bsm_json_close(&w, ']');
  bsm_json_close(&w, '}');
}

/* Each guess is shown to about a hundredth of the posterior's sd. */
static void write_text(const Decision *decision)
{
  for (ptrdiff_t k = 0; k < arrlen(decision->guess); k++) {
    const double guess = decision->guess[k];
    const double digits = floor(log10(fabs(guess))) - floor(log10(decision->spreads[k])) + 3;
    (void)fputs("guess for ", stdout);
    bsm_write_text(decision->names[k], stdout);
    printf(": %.*g\n", (int)fmax(3, fmin(digits, 12)), guess);
  }
  printf("expected loss: %.4g\n", decision->expected_loss);
}

static void answer(bsm_context *context, void *argument)
{
  const Request *request = argument;
  Opened *run = opened_read(context, request->folder);
  const Decision decision = decide(run, request->subjects, request->loss);
  (request->json ? write_json : write_text)(&decision);
  cli_flush(context);
  if (decision.warning)
    cli_warn("%s", decision.warning);
  bsm_write_warnings(&run->saved->record, stderr);
}

int estimate_command(int argc, char **argv)
{
  static const struct option OPTIONS[] = {
      {"loss", required_argument, NULL, 'l'}, {"json", no_argument, NULL, 'j'}, {0}};
  Request request = {0};
  for (int option; (option = getopt_long(argc, argv, ":", OPTIONS, NULL)) != -1;)
    switch (option) {
    case 'l': request.loss = optarg; break;
    case 'j': request.json = true; break;
    default: return cli_bad_option(option, argv, "--loss and --json");
    }
  if (optind + 2 != argc || !request.loss)
    return cli_misuse("name a saved run, what to guess and a loss: "
                      "bsmc estimate RUN theta --loss 'abs(theta - guess)'");
  request.folder = argv[optind];
  request.subjects = argv[optind + 1];
  return cli_job(answer, &request);
}
