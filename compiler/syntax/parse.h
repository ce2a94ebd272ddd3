/* From text to a syntax tree. */
#ifndef BSMC_PARSE_H
#define BSMC_PARSE_H

#include "syntax/ast.h"
#include "syntax/diagnostics.h"

enum { NAME_LIMIT = 200, BRACKET_LIMIT = 200, DEPTH_LIMIT = 2500 };

/* Each gives NULL if there were errors. */
const Node *parse_statements(const Source *source, Diagnostics *diag);
const Node *parse_expression(const Source *source, Diagnostics *diag);
/* False, after an error, if the tree is deeper than the limit. */
bool parse_check_depth(const Node *node, Diagnostics *diag);

#endif
