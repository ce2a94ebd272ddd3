/* `bsmc import`: translates a BUGS model; and the same step for the commands that go on from it. */
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/translate.h"
#include "import/import.h"
#include "run/command.h"

typedef struct {
  const char *path;
  char **arguments; /* as for a model's executable */
  ImportOptions options;
  const char *output;
  const Source *translation;
} Request;

static bool is_command(const char *word)
{
  const bsm_command *command = bsm_commands;
  while (command->name && strcmp(command->name, word) != 0)
    command++;
  return command->name;
}

static void translate(bsm_context *context, void *argument)
{
  Request *request = argument;
  const bsm_options options =
      bsm_parse_options(context, (int)arrlen(request->arguments), request->arguments);
  request->options.data = options.sources;
  request->output = options.output ? format("%s", options.output) : NULL;
  const char **files = NULL;
  for (size_t k = 0; k < options.sources.files.count; k++) {
    const char *word = options.sources.files.items[k];
    if (!strcmp(word, "-"))
      bsm_fail(context, "the data of a BUGS model are read twice, so they must be in a file");
    if (k > 0 || !is_command(word))
      arrput(files, word);
  }
  request->options.data.files = (bsm_words){files, arrlenu(files)};
  Diagnostics diag = {0};
  const Source *source = translate_load(request->path);
  request->translation = source ? import_bugs(source, &request->options, &diag) : NULL;
  (void)fputs(diag_render(&diag), stderr);
}

static void add_reported(Request *request, const char *names)
{
  for (char *rest = format("%s", names); rest;)
    arrput(request->options.reported, strsep(&rest, ","));
}

/* Takes --report out of `arguments`, which start with the command's name and end at a NULL. */
static Request import(const char *path, char **arguments)
{
  static const char REPORT[] = "--report=";
  Request request = {.path = path};
  for (char **word = arguments; *word; word++) {
    if (!strcmp(*word, "--report") && word[1])
      add_reported(&request, *++word);
    else if (!strncmp(*word, REPORT, strlen(REPORT)))
      add_reported(&request, *word + strlen(REPORT));
    else
      arrput(request.arguments, *word);
  }
  each (word, request.arguments)
    *arguments++ = *word;
  *arguments = NULL;
  (void)cli_job(translate, &request);
  return request;
}

const Source *translate_load_any(const char *path, char **arguments)
{
  return import_is_bugs(path) ? import(path, arguments).translation : translate_load(path);
}

int import_command(int argc, char **argv)
{
  if (argc < 2 || argv[1][0] == '-')
    return cli_misuse("name the model first: bsmc import MODEL [DATA...] [-o FILE]");
  const Request request = import(argv[1], argv + 1);
  if (!request.translation || !translate_check(request.translation, NULL))
    return STATUS_FAULT;
  if (request.output && import_is_bugs(request.output))
    return cli_misuse("the translation is not BUGS, so give -o a name that ends in .bsm");
  return cli_write(request.output, request.translation->text);
}
