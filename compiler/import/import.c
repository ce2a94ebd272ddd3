/* Runs the stages of the importer in order. */
#include <string.h>
#include <strings.h>

#include "import/importer.h"

bool import_is_bugs(const char *path)
{
  const char *dot = strrchr(path, '.');
  return dot && (!strcasecmp(dot, ".bug") || !strcasecmp(dot, ".bugs") ||
                 !strcasecmp(dot, ".jag") || !strcasecmp(dot, ".jags"));
}

const Source *import_bugs(const Source *source, const ImportOptions *options, Diagnostics *diag)
{
  const int errors = diag->errors;
  Importer im = {.diag = diag, .file = bugs_parse(source, diag)};
  if (im.file)
    survey_model(&im);
  if (diag->errors > errors || !given_read(&im, &options->data))
    return NULL;
  declare_find_data(&im, options->data.files.count + options->data.set.count > 0);
  traits_settle(&im);
  const Node *inputs = declare_inputs(&im), *statements = relations_import(&im);
  const Node *reports = declare_reports(&im, options->reported);
  return diag->errors > errors ? NULL : print_model(im.file, inputs, statements, reports);
}
