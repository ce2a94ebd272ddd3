/* Building messages. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool bsm_error_add(bsm_error *error, const char *pattern, ...)
{
  size_t used = strlen(error->text);
  if (used > 0 && used + 1 < sizeof error->text)
    error->text[used++] = '\n';
  va_list arguments;
  va_start(arguments, pattern);
  (void)vsnprintf(error->text + used, sizeof error->text - used, pattern, arguments);
  va_end(arguments);
  return false;
}
