/* Holds the library's text. */
#include "library/library.h"

#include <assert.h>

#include "syntax/parse.h"

static const Source library = {
    .path = "library",
#include "library/library_text.h"
};

const Node *library_parse(void)
{
  Diagnostics diag = {0};
  const Node *statements = parse_statements(&library, &diag);
  assert(statements);
  return statements;
}
