/* --help: the commands, the model's own inputs and results, and the options. */
#include "run/command.h"

#include <inttypes.h>
#include <string.h>

enum { LEFT_WIDTH = 24 };

static void write_entry(const char *left, const char *right, FILE *file)
{
  int width = 0;
  for (const char *c = left; *c; c++)
    width += (*c & 0xc0) != 0x80;
  fprintf(file, "  %s %*s%s\n", left, width < LEFT_WIDTH ? LEFT_WIDTH - width : 0, "", right);
}

static const char *declaration(const bsm_call *call, const bsm_input *input)
{
  const char *text = input->name;
  for (bsm_int a = 0; a < input->rank; a++) {
    const bsm_dimension *axis = &input->dimensions[a];
    const char *length = axis->input >= 0 ? call->model->inputs[axis->input].name
                                          : bsm_format(call->context, "%" PRId64, axis->length);
    text = bsm_format(call->context, "%s%s%s%s", text, a ? ", " : "[", length,
                      a + 1 < input->rank ? "" : "]");
  }
  return text;
}

static const char *description(const bsm_call *call, const bsm_input *input)
{
  const char *text = input->type == BSM_REAL ? "real" : input->type == BSM_BOOL ? "bool" : "int";
  if (input->kind == BSM_DIMENSION)
    text = "a size, read off the data";
  else if (input->kind == BSM_LABEL_SET)
    text = input->default_json ? "a set of labels" : "a set of labels, read off the data";
  else if (input->label_set >= 0)
    text = bsm_format(call->context, "label of %s", call->model->inputs[input->label_set].name);
  return bsm_format(call->context, "%s%s%s%s", text, input->observed ? ", observed" : "",
                    !input->default_json           ? ""
                    : input->kind == BSM_LABEL_SET ? ": "
                                                   : "; by default ",
                    input->default_json ? input->default_json : "");
}

static void write_inputs(const bsm_call *call, FILE *file)
{
  const bsm_model *model = call->model;
  fputs(model->input_count ? "\nData, from CSV, TSV, JSON or R dump files, or from --set:\n"
                           : "\nThe model reads no data.\n",
        file);
  for (bsm_int i = 0; i < model->input_count; i++)
    if (model->inputs[i].kind != BSM_LABEL)
      write_entry(declaration(call, &model->inputs[i]), description(call, &model->inputs[i]), file);
}

static void write_variables(const bsm_model *model, bsm_int role, const char *heading, FILE *file)
{
  bool any = false;
  for (bsm_int v = 0; v < model->variable_count; v++)
    if (model->variables[v].role == role) {
      fprintf(file, "%s%s", any ? ", " : heading, model->variables[v].name);
      any = true;
    }
  fputs(any ? "\n" : "", file);
}

static void write_options(const bsm_call *call, unsigned groups, FILE *file)
{
  fputs("\nOptions, with their defaults:\n", file);
  for (const bsm_option *option = bsm_option_table; option->name; option++)
    if (option->group & groups)
      write_entry(bsm_format(call->context, "--%s %s", option->name,
                             option->argument ? option->argument : ""),
                  option->help, file);
}

void bsm_write_help(const bsm_call *call, const bsm_command *command, FILE *file)
{
  if (command) {
    fprintf(file, "Usage: %s %s %s [OPTIONS]\n\n%s\n", call->program, command->name,
            command->arguments, command->purpose);
  } else {
    fprintf(file, "Usage: %s [COMMAND] [DATA...] [OPTIONS]\n\nCommands for the model %s:\n",
            call->program, call->model->file);
    for (const bsm_command *each = bsm_commands; each->name; each++)
      write_entry(each == bsm_commands ? bsm_format(call->context, "%s (the default)", each->name)
                                       : each->name,
                  each->purpose, file);
  }
  write_inputs(call, file);
  fputc('\n', file);
  write_variables(call->model, BSM_UNKNOWN, "Unknowns: ", file);
  write_variables(call->model, BSM_PREDICTION, "Predictions: ", file);
  write_variables(call->model, BSM_REPORTED, "Reported: ", file);
  write_options(call, (command ? command : bsm_commands)->option_groups, file);
  fputs("\nExit status: 0 success; 1 a fault in the data or the output; 2 wrong usage;\n"
        "3 the results are not to be trusted; 130 interrupted.\n",
        file);
}
