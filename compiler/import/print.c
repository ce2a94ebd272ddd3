/* Prints a translated model, with the comments and blank lines of the original. */
#include <string.h>

#include "emit/wrap.h"
#include "import/importer.h"
#include "syntax/load.h"

/* ---- Expressions and simple statements, marked for wrapping ---- */

enum { CHOICE, EITHER, BOTH, DENIAL, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM };

static const struct {
  const char *symbol;
  int level;
} operators[NODE_LIST] = {
    [NODE_IF] = {"", CHOICE},
    [NODE_OR] = {"or", EITHER},
    [NODE_AND] = {"and", BOTH},
    [NODE_NOT] = {"not ", DENIAL},
    [NODE_LESS] = {"<", COMPARISON},
    [NODE_LESS_EQUAL] = {"<=", COMPARISON},
    [NODE_GREATER] = {">", COMPARISON},
    [NODE_GREATER_EQUAL] = {">=", COMPARISON},
    [NODE_EQUAL] = {"==", COMPARISON},
    [NODE_NOT_EQUAL] = {"!=", COMPARISON},
    [NODE_ADD] = {"+", SUM},
    [NODE_SUBTRACT] = {"-", SUM},
    [NODE_MULTIPLY] = {"*", PRODUCT},
    [NODE_DIVIDE] = {"/", PRODUCT},
    [NODE_NEGATE] = {"-", SIGN},
    [NODE_POWER] = {"^", POWER},
};

static void add(Text *out, const Node *node);

static void add_operand(Text *out, const Node *node, int least)
{
  const bool loose = operators[node->kind].symbol && operators[node->kind].level < least;
  text_add(out, loose ? "(" WRAP_OPEN : "");
  add(out, node);
  text_add(out, loose ? WRAP_CLOSE ")" : "");
}

/* Each `@` in the pattern stands for the next part, and `&` for all the rest, between commas. */
static void add_parts(Text *out, const char *pattern, const Node *node)
{
  int next = 0;
  for (; *pattern; pattern++) {
    if (*pattern == '@')
      add(out, node->parts[next++]);
    else if (*pattern != '&')
      text_add(out, "%c", *pattern);
    for (const int first = next; *pattern == '&' && next < arrlen(node->parts); next++) {
      text_add(out, "%s" WRAP_OPEN, next > first ? "," WRAP_GAP : "");
      add(out, node->parts[next]);
      text_add(out, WRAP_CLOSE);
    }
  }
}

static void add_operation(Text *out, const Node *node)
{
  const char *symbol = operators[node->kind].symbol;
  const int level = operators[node->kind].level;
  if (arrlen(node->parts) == 2)
    add_operand(out, node->parts[0], level + (level == POWER || level == COMPARISON));
  if (arrlen(node->parts) == 1 || level == POWER)
    text_add(out, "%s", symbol);
  else
    text_add(out, " %s" WRAP_GAP, symbol);
  add_operand(out, arrlast(node->parts), level == POWER ? SIGN : level + 1);
}

static void add_clauses(Text *out, Node *const *clauses)
{
  each (clause, clauses) {
    const bool loop = (*clause)->kind == NODE_LOOP;
    text_add(out, clause == clauses ? "for " : loop ? ", " : " if ");
    add(out, *clause);
  }
}

static void add_range(Text *out, const Node *range)
{
  add_operand(out, range->parts[0], SUM);
  text_add(out, "..");
  add_operand(out, range->parts[1], SUM);
}

static void add_bounds(Text *out, const Node *range)
{
  add_parts(out, " in [" WRAP_OPEN "&" WRAP_CLOSE "]", range);
}

static void add_number(Text *out, const Node *number)
{
  const char *digits = span_text(number->span);
  const int length = (int)strlen(digits);
  text_add(out, "%.*s", length - (digits[length - 1] == '.'), digits);
}

static const char *pattern_of(const Node *node)
{
  switch (node->kind) {
  case NODE_NAME: return node->name;
  case NODE_ALL: return ":";
  case NODE_CALL: return format("%s(" WRAP_OPEN "&" WRAP_CLOSE ")", node->name);
  case NODE_KEYWORD: return format("%s = @", node->name);
  case NODE_LOOP: return format("%s in @", node->name);
  case NODE_VECTOR: return "[" WRAP_OPEN "&" WRAP_CLOSE "]";
  case NODE_IF: return "if @" WRAP_GAP "then @" WRAP_GAP "else @";
  case NODE_LIST: return "&";
  case NODE_SAMPLE: return node->parts[2] ? "@ ~ @ @" : "@ ~ @";
  case NODE_DEFINE: return "@ = " WRAP_OPEN "@" WRAP_CLOSE;
  case NODE_REPORT: return "report @";
  case NODE_REQUIRE: return "require " WRAP_OPEN "@" WRAP_CLOSE;
  case NODE_FACTOR: return "factor @";
  case NODE_BRANCH: return node->parts[2] ? "if @ { @ } else { @ }" : "if @ { @ }";
  case NODE_DATA: return node->name ? "data @: int" : "data @";
  default: return NULL;
  }
}

static void add(Text *out, const Node *node)
{
  switch (node->kind) {
  case NODE_NUMBER: add_number(out, node); break;
  case NODE_RANGE: add_range(out, node); break;
  case NODE_SUBSCRIPT:
    add_operand(out, node->parts[0], ATOM);
    for (int k = 1; k < arrlen(node->parts); k++) {
      text_add(out, k == 1 ? "[" : ", ");
      add(out, node->parts[k]);
    }
    text_add(out, "]");
    break;
  case NODE_GENERATOR:
    text_add(out, "[");
    add(out, node->parts[1]);
    text_add(out, " ");
    add_clauses(out, node->parts[0]->parts);
    text_add(out, "]");
    break;
  case NODE_TRUNCATED:
    add(out, node->parts[0]);
    add_bounds(out, node->parts[1]);
    break;
  case NODE_CENSORING:
    text_add(out, "censored");
    add_bounds(out, node->parts[0]);
    text_add(out, " when ");
    add(out, node->parts[1]);
    break;
  default:
    if (pattern_of(node))
      add_parts(out, pattern_of(node), node);
    else
      add_operation(out, node);
  }
}

const char *print_node(const Node *node)
{
  Text text = {0};
  add(&text, node);
  return text_string(&text);
}

/* ---- Lines ---- */

typedef struct {
  const BugsFile *file;
  const char *original;
  Text text;
  int *lines;   /* of the original, for each line of the text */
  int comments; /* how many are printed */
  int reached;  /* the offset in the original of what was last begun */
  int indent;
  bool spaced; /* no blank line is wanted next */
} Printer;

static void put_line(Printer *p, int line, const char *marked)
{
  const ptrdiff_t before = arrlen(p->text.bytes);
  wrap_line(&p->text, *marked ? p->indent : 0, marked);
  for (ptrdiff_t k = before; k < arrlen(p->text.bytes); k++)
    if (p->text.bytes[k] == '\n')
      arrput(p->lines, line > 0 ? line : 1);
  p->spaced = !*marked;
}

static void put_blank(Printer *p)
{
  if (!p->spaced)
    put_line(p, 0, "");
}

static void keep_blank_before(Printer *p, Span span)
{
  int newlines = 0;
  for (int k = span.start - 1; k > p->reached && strchr(" \t\n", p->original[k]); k--)
    newlines += p->original[k] == '\n';
  if (newlines > 1)
    put_blank(p);
  p->reached = span.start > p->reached ? span.start : p->reached;
}

/* Control characters would be taken for the marks of wrapping. */
static const char *comment_text(const char *start, int length)
{
  char *text = format("%.*s", length, start);
  for (int k = 0; k < length; k++)
    text[k] = (unsigned char)text[k] < ' ' ? ' ' : text[k];
  while (length > 0 && text[length - 1] == ' ')
    text[--length] = '\0';
  return text;
}

/* A comment beside a declaration, which is not printed, says what it is about. */
static const char *subject_of(const Printer *p, Span comment)
{
  const char *subject = "";
  if (comment.start < p->file->model->span.start)
    each (declaration, p->file->declarations)
      if ((*declaration)->span.line == comment.line)
        subject = format("%s%s %s", subject, *subject ? "," : "", node_base(*declaration)->name);
  return *subject ? format("%s:", subject) : "";
}

static void put_comment(Printer *p, Span span)
{
  keep_blank_before(p, span);
  const bool block = p->original[span.start] == '/';
  const char *at = p->original + span.start + 1 + block;
  const char *end = p->original + span.end - (block ? 2 : 0);
  for (const char *subject = subject_of(p, span); at <= end; subject = "") {
    const char *stop = memchr(at, '\n', (size_t)(end - at));
    stop = stop ? stop : end;
    put_line(p, span.line, format("#%s%s", subject, comment_text(at, (int)(stop - at))));
    at = stop + 1;
  }
}

static bool has_comment_before(const Printer *p, int offset)
{
  return p->comments < arrlen(p->file->comments) && p->file->comments[p->comments].start < offset;
}

static void put_comments_before(Printer *p, int offset)
{
  while (has_comment_before(p, offset))
    put_comment(p, p->file->comments[p->comments++]);
}

/* Takes the comment that follows `offset` on its line, with only punctuation between. */
static const char *take_trailing(Printer *p, int offset)
{
  const int next = offset + (int)strspn(p->original + offset, " \t;}");
  if (!offset || p->original[next] != '#' || !has_comment_before(p, next + 1) ||
      has_comment_before(p, next))
    return "";
  const Span span = p->file->comments[p->comments++];
  return format("  %s", comment_text(p->original + span.start, span.end - span.start));
}

static void put_statements(Printer *p, const Node *list);

static void put_block(Printer *p, const Node *node, const char *heading, const Node *body)
{
  put_line(p, node->span.line, format("%s {", heading));
  p->spaced = true;
  p->indent += 2;
  put_statements(p, body);
  put_comments_before(p, node->span.end);
  p->indent -= 2;
  put_line(p, node->span.line, "}");
}

static void put_simple(Printer *p, const Node *node, const char *text)
{
  put_comments_before(p, node->span.end);
  put_line(p, node->span.line, format("%s%s", text, take_trailing(p, node->span.end)));
}

static bool holds_one(const Node *loop, NodeKind kind)
{
  return arrlen(loop->parts[1]->parts) == 1 && loop->parts[1]->parts[0]->kind == kind;
}

/* Loops that hold nothing but each other share a heading, which follows a lone statement. */
static void put_loop(Printer *p, const Node *node)
{
  Node **clauses = NULL;
  const Node *inner = node;
  for (;; inner = inner->parts[1]->parts[0]) {
    each (clause, inner->parts[0]->parts)
      arrput(clauses, *clause);
    if (!holds_one(inner, NODE_FOR))
      break;
  }
  Text heading = {0};
  add_clauses(&heading, clauses);
  const Node *body = inner->parts[1], *first = body->parts[0];
  if (arrlen(body->parts) == 1 && first->kind != NODE_BRANCH) {
    const char *line = format("%s %s", print_node(first), text_string(&heading));
    if (p->indent + (int)strlen(line) <= WRAP_COLUMNS) {
      put_simple(p, first, line);
      return;
    }
  }
  put_block(p, node, text_string(&heading), body);
}

static void put_statements(Printer *p, const Node *list)
{
  each (at, list->parts) {
    const Node *node = *at;
    put_comments_before(p, node->span.start);
    keep_blank_before(p, node->span);
    if (node->kind == NODE_FOR)
      put_loop(p, node);
    else
      put_simple(p, node, print_node(node));
  }
}

Source *print_model(const BugsFile *file, const Node *inputs, const Node *statements,
                    const Node *reports)
{
  const Source *original = file->model->span.source;
  Printer p = {.file = file, .original = original->text, .spaced = true};
  put_comments_before(&p, (file->data ? file->data : file->model)->span.start);
  put_statements(&p, inputs);
  put_blank(&p);
  put_statements(&p, statements);
  put_comments_before(&p, (int)strlen(original->text));
  if (reports->parts)
    put_blank(&p);
  put_statements(&p, reports);
  return NEW(Source, .path = original->path, .text = text_string(&p.text), .lines = p.lines);
}
