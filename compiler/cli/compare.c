/* `bsmc compare`: weighs runs of different models on the same observations. */
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "answers/loo.h"
#include "base/number.h"
#include "cli/cli.h"
#include "cli/evidence.h"
#include "results/table.h"
#include "rewrite/joint.h"

typedef struct {
  const char *folder;
  bool trusted;
  Evidence evidence;
  double prior, probability;
  double log_bayes_factor; /* against the model with the most evidence */
  Loo loo;
  Estimate behind; /* its score less the best one */
} Rival;

typedef struct {
  Rival *rivals;
  bool json;
} Comparison;

static void check_same_data(bsm_context *context, void *argument)
{
  const Comparison *comparison = argument;
  uint64_t digest = 0;
  each (rival, comparison->rivals) {
    const bsm_record *record = &bsm_saved_read_record(context, rival->folder)->record;
    if (record->choices.prior_only)
      bsm_fail(context, "%s: this run observed nothing, as it was made with --prior-only",
               rival->folder);
    if (rival == comparison->rivals)
      digest = record->observed_digest;
    if (record->observed_digest != digest)
      bsm_fail(context,
               "%s and %s did not observe the same values, so they cannot be compared. Each model "
               "must have the same data left of its `~` statements, on the same scale and in the "
               "same order",
               comparison->rivals->folder, rival->folder);
    rival->trusted = record->trusted;
  }
}

static void assess(bsm_context *context, void *argument)
{
  Rival *rival = argument;
  Opened *run = opened_read(context, rival->folder);
  Inquiry *inquiry = evidence_begin(run);
  rival->loo = loo_of(run);
  rival->evidence = evidence_end(run, inquiry);
}

/* One model with no evidence leaves all the probabilities unknown. */
static void weigh(Rival *rivals)
{
  double most = NAN, total = 0;
  const Rival *best = rivals;
  each (rival, rivals) {
    most = fmax(most, rival->evidence.log_evidence);
    if (rival->loo.elpd.value > best->loo.elpd.value || best->loo.excuse)
      best = rival;
  }
  double top = -INFINITY;
  each (rival, rivals)
    top = fmax(top, log(rival->prior) + rival->evidence.log_evidence);
  each (rival, rivals) {
    rival->log_bayes_factor = rival->evidence.log_evidence - most;
    rival->behind = loo_difference(&rival->loo, &best->loo);
    total += rival->probability = exp(log(rival->prior) + rival->evidence.log_evidence - top);
  }
  each (rival, rivals)
    rival->probability /= total;
}

static void write_rival(bsm_json_writer *w, const Rival *rival)
{
  const Loo *loo = &rival->loo;
  const struct {
    const char *key;
    double value;
  } figures[] = {
      {"log_evidence", rival->evidence.log_evidence},
      {"evidence_error", rival->evidence.error},
      {"log_bayes_factor", rival->log_bayes_factor},
      {"prior", rival->prior},
      {"probability", rival->probability},
      {"elpd_loo", loo->elpd.value},
      {"elpd_se", loo->elpd.error},
      {"elpd_diff", rival->behind.value},
      {"elpd_diff_se", rival->behind.error},
      {"p_loo", loo->parameters},
      {"greatest_pareto_k", loo->worst_k},
      {"unreliable_points", (double)loo->unreliable},
      {"points", (double)arrlen(loo->points)},
      {"loo_draws", (double)loo->draws},
  };
  bsm_json_open(w, '{');
  bsm_json_string(bsm_json_key(w, "run"), rival->folder);
  for (size_t k = 0; k < sizeof figures / sizeof *figures; k++)
    bsm_json_number(bsm_json_key(w, figures[k].key), figures[k].value);
  bsm_json_string(bsm_json_key(w, "evidence_method"), rival->evidence.method);
  bsm_json_open(bsm_json_key(w, "integrated_out"), '[');
  each (variable, loo->removed)
    bsm_json_string(w, (*variable)->name);
  bsm_json_close(w, ']');
  bsm_json_close(w, '}');
}

static void write_json(const Rival *rivals)
{
  bsm_json_writer w = {.file = stdout, .indented = 3};
  bsm_json_open(&w, '{');
  bsm_json_open(bsm_json_key(&w, "models"), '[');
  each (rival, rivals)
    write_rival(&w, rival);
  bsm_json_close(&w, ']');
  bsm_json_close(&w, '}');
}

static const char *fixed(double value, int decimals)
{
  return isnan(value) ? "-" : format("%.*f", decimals, value);
}

/* A number that may be too small for a double. */
static const char *from_log(double log_value)
{
  if (!isfinite(log_value) || log_value > log(1e-300))
    return isnan(log_value) ? "-" : format("%.3g", exp(log_value));
  return format("1e%.0f", log_value / M_LN10);
}

static void write_name(const char *name, int width)
{
  bsm_write_text(name, stdout);
  printf("%*s", width - bsm_text_width(name), "");
}

static void write_tables(const Rival *rivals)
{
  static const char EVIDENCE[] = "  %12s  %6s  %12s  %6s  %11s\n";
  static const char SCORES[] = "  %12s  %6s  %12s  %6s  %6s  %8s\n";
  int width = 0;
  each (rival, rivals)
    width = bsm_text_width(rival->folder) > width ? bsm_text_width(rival->folder) : width;
  write_name("", width);
  printf(EVIDENCE, "log evidence", "error", "Bayes factor", "prior", "probability");
  each (rival, rivals) {
    write_name(rival->folder, width);
    printf(EVIDENCE, fixed(rival->evidence.log_evidence, 3), fixed(rival->evidence.error, 3),
           from_log(rival->log_bayes_factor), format("%.3g", rival->prior),
           fixed(rival->probability, 3));
  }
  putchar('\n');
  write_name("", width);
  printf(SCORES, "elpd_loo", "se", "difference", "se", "p_loo", "Pareto k");
  each (rival, rivals) {
    const Loo *loo = &rival->loo;
    write_name(rival->folder, width);
    printf(SCORES, fixed(loo->elpd.value, 1), fixed(loo->elpd.error, 1),
           fixed(rival->behind.value, 1), fixed(rival->behind.error, 1), fixed(loo->parameters, 1),
           fixed(loo->worst_k, 2));
  }
  puts("\nBayes factors and differences are against the best model. Higher is better.");
  each (rival, rivals)
    if (rival->loo.removed) {
      bsm_write_text(rival->folder, stdout);
      printf(": each observation is predicted without knowing its %s.\n",
             variables_names(rival->loo.removed));
    }
}

static void warn_about(const Rival *rival)
{
  const Loo *loo = &rival->loo;
  if (!rival->trusted)
    cli_warn("%s: its draws are not to be trusted; `bsmc summary` says why", rival->folder);
  if (rival->evidence.trouble)
    cli_warn("%s%s: %s", rival->folder,
             isnan(rival->evidence.log_evidence) ? " has no evidence" : "",
             rival->evidence.trouble);
  if (loo->excuse)
    cli_warn("%s has no leave-one-out score: %s", rival->folder, loo->excuse);
  else if (isnan(rival->behind.value))
    cli_warn("%s and the best model leave out different groups of values, so their leave-one-out "
             "scores cannot be compared",
             rival->folder);
  if (loo->unreliable > 0)
    cli_warn("%s: Pareto k is above %.2f for %" PRId64 " of %td observations, and is %.2f for %s. "
             "Such observations move the posterior so much that elpd_loo is unreliable, and "
             "probably too high",
             rival->folder, loo->limit, loo->unreliable, arrlen(loo->points), loo->worst_k,
             loo->worst);
}

static void write_out(bsm_context *context, void *argument)
{
  const Comparison *comparison = argument;
  (comparison->json ? write_json : write_tables)(comparison->rivals);
  cli_flush(context);
  each (rival, comparison->rivals)
    warn_about(rival);
}

static int read_priors(char *list, Rival *rivals)
{
  double *weights = NULL, total = 0;
  for (const char *word; (word = strsep(&list, ","));) {
    double *weight = arraddnptr(weights, 1);
    if (!bsm_number_parse(word + strspn(word, " "), weight) || !(*weight >= 0) || isinf(*weight))
      return cli_misuse("--prior: '%s' is not a probability", word);
    total += *weight;
  }
  if (arrlen(weights) != arrlen(rivals) || !(total > 0) || isinf(total))
    return cli_misuse("--prior needs a probability for each of the %td runs, and not all 0",
                      arrlen(rivals));
  for (ptrdiff_t k = 0; k < arrlen(rivals); k++)
    rivals[k].prior = weights[k] / total;
  return STATUS_OK;
}

static int compare(Comparison *comparison)
{
  int status = cli_job(check_same_data, comparison);
  each (rival, comparison->rivals)
    status = status == STATUS_OK ? cli_job(assess, rival) : status;
  if (status != STATUS_OK)
    return status;
  weigh(comparison->rivals);
  status = cli_job(write_out, comparison);
  each (rival, comparison->rivals)
    if (status == STATUS_OK && rival->evidence.trouble && rival->evidence.method)
      status = STATUS_DOUBTFUL;
  return status;
}

int compare_command(int argc, char **argv)
{
  static const struct option OPTIONS[] = {
      {"prior", required_argument, NULL, 'p'}, {"json", no_argument, NULL, 'j'}, {0}};
  Comparison comparison = {0};
  char *priors = NULL;
  for (int option; (option = getopt_long(argc, argv, ":", OPTIONS, NULL)) != -1;)
    switch (option) {
    case 'p': priors = optarg; break;
    case 'j': comparison.json = true; break;
    default: return cli_bad_option(option, argv, "--prior and --json");
    }
  for (int k = optind; k < argc; k++)
    arrput(comparison.rivals, ((Rival){argv[k], .prior = 1.0 / (argc - optind)}));
  if (!comparison.rivals)
    return cli_misuse("name the saved runs: bsmc compare RUN RUN... [--prior 0.5,0.5]");
  const int status = priors ? read_priors(priors, comparison.rivals) : STATUS_OK;
  return status == STATUS_OK ? compare(&comparison) : status;
}
