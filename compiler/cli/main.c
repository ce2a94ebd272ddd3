/* The bsmc command: picks a subcommand, or compiles a model. */
#include <string.h>
#include <unistd.h>

#include "base/session.h"
#include "base/suggest.h"
#include "cli/cli.h"

typedef struct {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *arguments, *purpose;
} Command;

static const Command COMMANDS[] = {
    {"run", run_command, "MODEL [DATA...] [OPTIONS]", "Compile and run in one step"},
    {"import", import_command, "MODEL.bug [DATA...] [-o FILE]", "Translate a BUGS or JAGS model"},
    {"summary", summary_command, "RUN [--json]", "Print a saved run's summary"},
    {"query", query_command, "RUN 'EXPR' [--json]", "Summarise an expression, such as theta > 0.7"},
    {"estimate", estimate_command, "RUN theta --loss 'EXPR'",
     "Find the `guess` with the least expected loss"},
    {"compare", compare_command, "RUN RUN... [--prior 0.5,0.5]",
     "Bayes factors and leave-one-out scores"},
    {"export", export_command, "RUN -o FILE", "Write the draws for R, ArviZ or a spreadsheet"},
    {"report", report_command, "RUN -o report.html", "Make a page of figures and tables"},
    {"plot", plot_command, "RUN KIND -o plot.svg", "Make one of that page's figures"},
};

enum { COMMAND_COUNT = sizeof COMMANDS / sizeof *COMMANDS };

static void add_usage(Text *text, const char *words, const char *purpose)
{
  text_add(text, "  bsmc %-38s %s\n", words, purpose);
}

static const char *help(void)
{
  Text text = {0};
  text_add(&text, "bsmc compiles a Bayesian model into a program that samples its posterior.\n\n");
  add_usage(&text, "MODEL [-o FILE]", "Build an executable");
  add_usage(&text, "MODEL --shared [-o FILE]", "Build a library with the interface of bsm_fit.h");
  add_usage(&text, "MODEL --emit-c [-o FILE]", "Write the generated C");
  add_usage(&text, "MODEL --explain", "Say how each unknown is updated");
  add_usage(&text, "MODEL --check", "Only check the model");
  for (size_t k = 0; k < COMMAND_COUNT; k++)
    add_usage(&text, format("%s %s", COMMANDS[k].name, COMMANDS[k].arguments), COMMANDS[k].purpose);
  text_add(&text,
           "\nOptions for building:\n"
           "  --portable   For any processor of this family, not just this one\n"
           "  --mpi        For mpirun, which spreads the chains over its ranks\n"
           "  --shard      The same, but each rank holds only a share of the rows\n"
           "  --verbose    Show the C compiler's command; CC names that compiler\n"
           "\nOptions for export:\n"
           "  --format NAME      csv, long, cmdstan, coda or netcdf; else by FILE's extension\n"
           "  --[no-]log-likelihood  Whether NetCDF has it; by default, if it is under 1 GB\n"
           "\nOptions for report and plot:\n"
           "  --show a,b[2]      The values to draw, instead of the first few\n"
           "  --truth NAME=VALUE A true value to mark; or the JSON file that `simulate` prints\n"
           "  --predictor x      What to plot the data and the fitted curve against\n"
           "  KIND is graph, histogram, intervals, corner, fit, check, trace or rank.\n"
           "\nOptions for run:\n"
           "  --backend c|llvm   Compile with the C compiler, or in memory; llvm if it was built\n"
           "\n`bsmc run MODEL --help` lists a model's inputs and the options for sampling.\n"
           "\nExit status: 0 success; 1 a fault in the model, the data or the output; 2 wrong\n"
           "usage; 3 the run's diagnostics say not to trust it; 130 interrupted.\n");
  return text_string(&text);
}

static bool asks_for_help(const char *word)
{
  return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int dispatch(int argc, char **argv)
{
  const char *first = argc > 1 ? argv[1] : "", *names[COMMAND_COUNT] = {0};
  if (strcmp(first, "help") == 0 || (argc == 3 && asks_for_help(argv[2])))
    return cli_write(NULL, help());
  for (size_t k = 0; k < COMMAND_COUNT; k++) {
    if (strcmp(first, COMMANDS[k].name) == 0)
      return COMMANDS[k].run(argc - 1, argv + 1);
    names[k] = COMMANDS[k].name;
  }
  for (int k = 1; k < argc; k++)
    if (asks_for_help(argv[k]) || strcmp(argv[k], "--version") == 0)
      return cli_write(NULL, asks_for_help(argv[k]) ? help() : "bsmc " BSM_VERSION "\n");
  if (*first && *first != '-' && !strpbrk(first, "./") && access(first, F_OK) != 0) {
    const char *nearest = bsm_nearest(first, names, COMMAND_COUNT);
    return cli_misuse("'%s' is neither a command nor a file%s", first,
                      nearest ? format("; did you mean '%s'?", nearest) : "");
  }
  return compile_command(argc, argv);
}

int main(int argc, char **argv)
{
  session_begin();
  const int status = dispatch(argc, argv);
  session_end();
  return status;
}
