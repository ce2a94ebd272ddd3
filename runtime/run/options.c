/* Reads the command line. */
#include "run/options.h"

#include "base/number.h"
#include "base/suggest.h"
#include "run/command.h"
#include "samplers/sampler.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { FIRST_CODE = 256, NOT_AN_OPTION = 1, MOST_THREADS = 4096 };
enum { USUAL_WALKERS = 64, FEWEST_REFITS = 20, MOST_REFITS = 10000000 };

static const char *const methods[] = {
    [BSM_METHOD_AUTO] = "auto",
    [BSM_METHOD_GIBBS] = "gibbs",
    [BSM_METHOD_SLICE] = "slice",
    [BSM_METHOD_METROPOLIS] = "metropolis",
    [BSM_METHOD_NUTS] = "nuts",
    [BSM_METHOD_ENSEMBLE] = "ensemble",
    [BSM_METHOD_QUADRATURE] = "quadrature",
    [BSM_METHOD_REJECTION] = "rejection",
};
enum { METHOD_COUNT = sizeof methods / sizeof *methods };

int bsm_find_method(const char *name)
{
  for (int method = 0; method < METHOD_COUNT; method++)
    if (strcmp(methods[method], name) == 0)
      return method;
  return -1;
}

static void add_word(bsm_context *context, bsm_words *words, const char *word)
{
  const char **items = (const char **)words->items;
  *BSM_APPEND(context, items, words->count) = word;
  words->items = items;
}

static void read_flag(bsm_context *context, const bsm_option *option, const char *text, void *field)
{
  (void)context, (void)option, (void)text;
  *(bool *)field = true;
}

static void read_text(bsm_context *context, const bsm_option *option, const char *text, void *field)
{
  if (!*text)
    bsm_misuse(context, "--%s needs a value: --%s %s", option->name, option->name,
               option->argument);
  *(const char **)field = text;
}

static void read_whole(bsm_context *context, const bsm_option *option, const char *text,
                       void *field)
{
  char *end;
  errno = 0;
  bsm_int number = strtoll(text, &end, 10);
  bool whole = !errno && end > text && !*end;
  double real;
  if (!whole && bsm_number_parse(text, &real) && real == floor(real) && fabs(real) < 0x1p53) {
    number = (bsm_int)real;
    whole = true;
  }
  if (!whole || number < option->least || number > option->most)
    bsm_misuse(context, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
               option->name, option->least, option->most, text);
  *(bsm_int *)field = number;
}

static void read_positive(bsm_context *context, const bsm_option *option, const char *text,
                          void *field)
{
  double *number = field;
  if (!bsm_number_parse(text, number) || !(*number > 0 && isfinite(*number)))
    bsm_misuse(context, "--%s takes a number above 0, not '%s'", option->name, text);
}

static void read_pair(bsm_context *context, const bsm_option *option, const char *text, void *field)
{
  if (!strchr(text, '=') || *text == '=')
    bsm_misuse(context, "--%s takes %s, not '%s'", option->name, option->argument, text);
  add_word(context, field, text);
}

static void read_word(bsm_context *context, const bsm_option *option, const char *text, void *field)
{
  read_text(context, option, text, (void *)&text);
  add_word(context, field, text);
}

static void read_names(bsm_context *context, const bsm_option *option, const char *text,
                       void *field)
{
  const char *const separators = ", ";
  const char *name = text + strspn(text, separators);
  if (!*name)
    bsm_misuse(context, "--%s takes names: --%s %s", option->name, option->name, option->argument);
  while (*name) {
    const size_t length = strcspn(name, separators);
    add_word(context, field, bsm_copy_text(context, name, length));
    name += length + strspn(name + length, separators);
  }
}

static void read_method(bsm_context *context, const bsm_option *option, const char *text,
                        void *field)
{
  if (bsm_find_method(text) >= 0) {
    *(const char **)field = text;
    return;
  }
  const char *all = methods[0];
  for (int method = 1; method < METHOD_COUNT; method++)
    all = bsm_format(context, "%s, %s", all, methods[method]);
  bsm_misuse(context, "--%s is one of %s, not '%s'%s", option->name, all, text,
             bsm_did_you_mean(context, bsm_nearest(text, methods, METHOD_COUNT)));
}

#define AT(member) .field = offsetof(bsm_options, member)

const bsm_option bsm_option_table[] = {
    {"set", "NAME=VALUE", BSM_DATA_OPTIONS, "A data value; JSON for arrays and text", read_pair,
     AT(sources.set)},
    {"column", "NAME=HEADER", BSM_DATA_OPTIONS,
     "Read NAME from another column, or a matrix from several: X=a,b,c", read_pair,
     AT(sources.column)},
    {"encoding", "NAME", BSM_DATA_OPTIONS, "The encoding of the data files (UTF-8)", read_text,
     AT(sources.encoding)},
    {"fix", "NAME=VALUE", BSM_HOLDING_OPTIONS, "Hold an unknown at a value, as if it were data",
     read_pair, AT(sources.fix)},
    {"prior-only", NULL, BSM_SAMPLING_OPTIONS | BSM_MAP_OPTIONS, "Leave the observations out",
     read_flag, AT(sources.prior_only)},

    {"ess", "N", BSM_SAMPLING_OPTIONS,
     "Run until bulk and tail ESS reach N and R-hat is at most 1.01 (1000)", read_positive,
     AT(choices.ess)},
    {"draws", "N", BSM_SAMPLING_OPTIONS | BSM_PREDICT_OPTIONS,
     "Keep N draws from each chain instead", read_whole, AT(choices.draws), 1, BSM_MOST_DRAWS},
    {"warmup", "N", BSM_SAMPLING_OPTIONS | BSM_CALIBRATE_OPTIONS,
     "Steps of warm-up for each chain (as many as are needed)", read_whole, AT(choices.warmup), 0,
     BSM_MOST_DRAWS},
    {"thin", "N", BSM_SAMPLING_OPTIONS, "Steps for each kept draw (chosen in warm-up)", read_whole,
     AT(choices.thin), 1, BSM_MOST_DRAWS},
    {"max-time", "SECONDS", BSM_SAMPLING_OPTIONS, "Stop then, and report what there is",
     read_positive, AT(max_time)},
    {"chains", "N", BSM_SAMPLING_OPTIONS | BSM_CALIBRATE_OPTIONS, "How many chains to run (4)",
     read_whole, AT(choices.chains), 1, BSM_MOST_CHAINS},
    {"method", "NAME", BSM_SAMPLING_OPTIONS | BSM_EVIDENCE_OPTIONS | BSM_CALIBRATE_OPTIONS,
     "auto, gibbs, metropolis, slice, nuts, ensemble, quadrature or rejection (auto)", read_method,
     AT(choices.method)},
    {"walkers", "N", BSM_SAMPLING_OPTIONS | BSM_CALIBRATE_OPTIONS,
     "How many walkers an ensemble has (64)", read_whole, AT(walkers), 4, BSM_MOST_CHAINS},
    {"proposal", "FORM", BSM_SAMPLING_OPTIONS | BSM_CALIBRATE_OPTIONS,
     "For rejection: box, prior, fitted, or one like 'x=Normal(0, 2)'", read_word,
     AT(choices.proposal)},
    {"init", "NAME=VALUE", BSM_SAMPLING_OPTIONS | BSM_MAP_OPTIONS | BSM_EVIDENCE_OPTIONS,
     "A starting value", read_pair, AT(sources.init)},
    {"keep", "A,B", BSM_SAMPLING_OPTIONS | BSM_PREDICT_OPTIONS,
     "Whose draws are kept (all unknowns and reports, but for large arrays)", read_names,
     AT(choices.keep)},

    {"error", "E", BSM_EVIDENCE_OPTIONS,
     "The standard error to aim for (0.002 to 0.02, as cost allows)", read_positive, AT(error)},
    {"refits", "N", BSM_CALIBRATE_OPTIONS, "How many data sets to simulate and fit (1000)",
     read_whole, AT(refits), FEWEST_REFITS, MOST_REFITS},

    {"output", "PATH",
     BSM_SAVING_OPTIONS | BSM_SIMULATE_OPTIONS | BSM_PREDICT_OPTIONS | BSM_CALIBRATE_OPTIONS,
     "The folder for a run's draws; simulate's data file; calibrate's SVG plot", read_text,
     AT(output)},
    {"resume", "RUN", BSM_SAVING_OPTIONS, "Go on with a saved run, in place and on its own data",
     read_text, AT(resume)},

    {"seed", "N", BSM_GENERAL_OPTIONS, "The same seed gives the same draws (a new one each time)",
     read_whole, AT(choices.seed), 0, INT64_MAX},
    {"threads", "N", BSM_GENERAL_OPTIONS, "How many threads to use (all cores)", read_whole,
     AT(threads), 1, MOST_THREADS},
    {"json", NULL, BSM_GENERAL_OPTIONS, "Print the result as JSON", read_flag, AT(json)},
    {"help", NULL, BSM_GENERAL_OPTIONS, "Print this", read_flag, AT(help)},
    {"version", NULL, BSM_GENERAL_OPTIONS, "Print the compiler's version", read_flag, AT(version)},
    {0},
};
enum { OPTION_COUNT = sizeof bsm_option_table / sizeof *bsm_option_table - 1 };
_Static_assert(OPTION_COUNT < 64, "each option has a bit in `given`");

static int find_option(const char *name)
{
  int row = 0;
  while (row < OPTION_COUNT && strcmp(bsm_option_table[row].name, name) != 0)
    row++;
  return row;
}

bool bsm_option_given(const bsm_options *options, const char *name)
{
  return options->given >> find_option(name) & 1;
}

static _Noreturn void refuse_name(bsm_context *context, const char *typed)
{
  bsm_suggestion suggestion = {.word = typed + strspn(typed, "-")};
  for (int row = 0; row < OPTION_COUNT; row++)
    bsm_suggest(&suggestion, bsm_option_table[row].name);
  bsm_misuse(context, "unknown option '%s'%s", typed,
             suggestion.best
                 ? bsm_did_you_mean(context, bsm_format(context, "--%s", suggestion.best))
                 : "; --help lists the options");
}

static _Noreturn void refuse(bsm_context *context, const char *word, bool lacks_value)
{
  if (lacks_value)
    bsm_misuse(context, "%s needs a value", word);
  if (optopt >= FIRST_CODE)
    bsm_misuse(context, "--%s takes no value", bsm_option_table[optopt - FIRST_CODE].name);
  refuse_name(context, bsm_copy_text(context, word, strcspn(word, "=")));
}

const bsm_option *bsm_set_option(bsm_context *context, bsm_options *options, const char *name,
                                 const char *text)
{
  if (!name) {
    add_word(context, &options->sources.files, text);
    return NULL;
  }
  const int row = find_option(name);
  const bsm_option *option = &bsm_option_table[row];
  if (!option->name)
    refuse_name(context, name);
  if (!text != !option->argument)
    bsm_misuse(context, "--%s %s", name, text ? "takes no value" : "needs a value");
  option->read(context, option, text, (char *)options + option->field);
  options->given |= (uint64_t)1 << row;
  return option;
}

static void read_words(bsm_context *context, int argc, char **argv, bsm_options *options)
{
  struct option table[OPTION_COUNT + 1] = {{0}};
  for (int row = 0; row < OPTION_COUNT; row++)
    table[row] = (struct option){bsm_option_table[row].name,
                                 bsm_option_table[row].argument ? required_argument : no_argument,
                                 NULL, FIRST_CODE + row};
  optind = 0;
  for (int word = 1, code; (code = getopt_long(argc, argv, "-:ho:", table, NULL)) != -1;
       word = optind) {
    if (code == '?' || code == ':')
      refuse(context, argv[word], code == ':');
    if (code == NOT_AN_OPTION) {
      add_word(context, &options->sources.files, optarg);
      continue;
    }
    const int row =
        code >= FIRST_CODE ? code - FIRST_CODE : find_option(code == 'h' ? "help" : "output");
    /* The next option is never meant as this one's value. */
    if (optind > word + 1 && strncmp(argv[word + 1], "--", 2) == 0)
      refuse(context, argv[word], true);
    bsm_set_option(context, options, bsm_option_table[row].name, optarg);
  }
  while (optind < argc)
    add_word(context, &options->sources.files, argv[optind++]);
}

/* An option that only one method has selects that method. */
static void imply_method(bsm_context *context, bsm_options *options, const char *name,
                         bsm_method method)
{
  if (!bsm_option_given(options, name))
    return;
  if (bsm_option_given(options, "method") &&
      bsm_find_method(options->choices.method) != (int)method)
    bsm_misuse(context, "--%s is for --method %s", name, methods[method]);
  options->choices.method = methods[method];
}

static void settle_method(bsm_context *context, bsm_options *options)
{
  bsm_choices *choices = &options->choices;
  if (options->walkers && choices->proposal.count > 0)
    bsm_misuse(context, "--walkers and --proposal are for different methods");
  imply_method(context, options, "walkers", BSM_METHOD_ENSEMBLE);
  imply_method(context, options, "proposal", BSM_METHOD_REJECTION);
  if (bsm_find_method(choices->method) != BSM_METHOD_ENSEMBLE)
    return;
  if (bsm_option_given(options, "chains"))
    bsm_misuse(context, "an ensemble's chains are its walkers; give --walkers, not --chains");
  choices->chains = options->walkers ? options->walkers : USUAL_WALKERS;
  if (choices->draws && !choices->thin)
    choices->thin = 1;
}

bsm_options bsm_default_options(void)
{
  return (bsm_options){.choices = {.chains = 4, .ess = 1000, .warmup = -1, .method = "auto"},
                       .refits = 1000};
}

void bsm_settle_options(bsm_context *context, bsm_options *options)
{
  settle_method(context, options);
  bsm_choices *choices = &options->choices;
  choices->fix = options->sources.fix;
  choices->init = options->sources.init;
  choices->prior_only = options->sources.prior_only;
  if (choices->draws && bsm_option_given(options, "ess"))
    bsm_misuse(context, "--draws and --ess both say when to stop; give one of them");
  if (choices->draws)
    choices->ess = 0;
  uint32_t seed = 0;
  if (!bsm_option_given(options, "seed") && getrandom(&seed, sizeof seed, 0) == sizeof seed)
    choices->seed = seed / 2;
}

bsm_options bsm_parse_options(bsm_context *context, int argc, char **argv)
{
  bsm_options options = bsm_default_options();
  read_words(context, argc, argv, &options);
  bsm_settle_options(context, &options);
  return options;
}
