/* test_oracle MODEL [DATA...] [NAME=VALUE...]: holds one model's generated code to the evaluator.
 */
#include <string.h>

#include "checks.h"
#include "syntax/load.h"

int main(int argc, char **argv)
{
  session_begin();
  const char **files = NULL, **values = NULL;
  for (int k = 2; k < argc; k++) {
    if (strchr(argv[k], '='))
      arrput(values, argv[k]);
    else
      arrput(files, argv[k]);
  }
  Diagnostics diag = {0};
  const Source *source = argc > 1 ? source_load(argv[1], &diag) : NULL;
  const char *fault = source ? NULL : "cannot read the model";
  if (source) {
    Specimen *specimen = specimen_load(
        source, &(bsm_sources){.files = {files, arrlenu(files)}, .set = {values, arrlenu(values)}});
    check_specimen(specimen);
    fault = specimen->fault;
    specimen_free(specimen);
  }
  if (fault)
    (void)fprintf(stderr, "%s\n", fault);
  session_end();
  return fault != NULL;
}
