/* Prints values with only the parentheses and casts that C needs. */
#include "emit/c_value.h"

#include <math.h>
#include <string.h>

#include "algebra/print.h"
#include "emit/quote.h"
#include "emit/wrap.h"

typedef enum {
  RANK_ANY,
  RANK_CHOICE,
  RANK_OR,
  RANK_AND,
  RANK_COMPARISON,
  RANK_SUM,
  RANK_PRODUCT,
  RANK_UNARY,
  RANK_PRIMARY,
} Rank;

/* Which conversions the context makes, so that they need not be written. */
typedef enum {
  IMPLIED_NOTHING = 0,
  IMPLIED_LITERAL = 1, /* 2 for 2.0 */
  IMPLIED_INT = 2,
  IMPLIED_BOOL = 4,
  IMPLIED_NUMBERS = IMPLIED_LITERAL | IMPLIED_INT | IMPLIED_BOOL,
  IMPLIED_SPLAT = 8,
} Implied;

static void print(Text *out, const Value *value, Rank needed, Implied implied);

const char *c_real(double real)
{
  if (!isfinite(real))
    return isnan(real) ? "NAN" : real > 0 ? "INFINITY" : "-INFINITY";
  return print_number(real);
}

const char *c_string(const char *text)
{
  const char **literals = quote_string(text);
  Text out = {0};
  each (literal, literals)
    text_add(&out, "%s%s", literal == literals ? "" : WRAP_BREAK, *literal);
  return format(WRAP_OPEN "%s" WRAP_CLOSE, text_string(&out));
}

static Implied conversion_of(const Value *value)
{
  if (value->kind == VALUE_CONSTANT)
    return value->type == IR_REAL && (!isfinite(value->real) || value->real == floor(value->real))
               ? IMPLIED_LITERAL
               : IMPLIED_NOTHING;
  if (value->kind != VALUE_CONVERT || value->type == IR_INT)
    return IMPLIED_NOTHING;
  if (value->type == IR_VECTOR)
    return IMPLIED_SPLAT;
  return value->args[0]->type == IR_INT ? IMPLIED_INT : IMPLIED_BOOL;
}

/* INFINITY and NAN are floats, which would drag an int down with them. */
static void print_constant(Text *out, const Value *value, Implied implied)
{
  if (value->type != IR_REAL) {
    text_add(out, "%lld", (long long)value->integer);
    return;
  }
  const char *text = c_real(value->real);
  if (implied & IMPLIED_LITERAL && fabs(value->real) < 1e9)
    text_add(out, "%s", text);
  else if (isfinite(value->real))
    text_add(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
  else
    text_add(out, "%s%s", implied & IMPLIED_LITERAL ? "" : "(double)", text);
}

/* One of two operands may take its type from the other. */
static void share_type(const Value *a, const Value *b, Implied allowed, Implied *implied)
{
  if (a->type == IR_VECTOR)
    allowed = IMPLIED_SPLAT;
  const bool second =
      conversion_of(b) & allowed && !(conversion_of(a) && conversion_of(b) == IMPLIED_LITERAL &&
                                      b->real < 1e9 && conversion_of(a) != IMPLIED_LITERAL);
  implied[0] = second ? IMPLIED_NOTHING : allowed;
  implied[1] = second ? allowed : IMPLIED_NOTHING;
}

static Rank rank_of(const Value *value)
{
  switch (value->kind) {
  case VALUE_CONSTANT: return value->real < 0 || !isfinite(value->real) ? RANK_UNARY : RANK_PRIMARY;
  case VALUE_CONVERT: return value->type == IR_VECTOR ? RANK_PRIMARY : RANK_UNARY;
  case VALUE_NOT: return value->args[0]->kind == VALUE_EQUAL ? RANK_COMPARISON : RANK_UNARY;
  case VALUE_ADDRESS:
  case VALUE_NEGATE: return RANK_UNARY;
  case VALUE_ADD:
  case VALUE_SUBTRACT: return RANK_SUM;
  case VALUE_MULTIPLY:
  case VALUE_DIVIDE: return RANK_PRODUCT;
  case VALUE_LESS:
  case VALUE_LESS_EQUAL:
  case VALUE_EQUAL: return RANK_COMPARISON;
  case VALUE_AND: return RANK_AND;
  case VALUE_OR: return RANK_OR;
  case VALUE_SELECT: return RANK_CHOICE;
  default: return RANK_PRIMARY;
  }
}

static void print_arithmetic(Text *out, const Value *value, const char *sign)
{
  Implied implied[2];
  share_type(value->args[0], value->args[1], IMPLIED_NUMBERS, implied);
  if (value->kind == VALUE_DIVIDE && value->args[1]->kind == VALUE_CONSTANT &&
      value->args[1]->real == 0)
    implied[1] = IMPLIED_NOTHING; /* compilers warn of a division by the integer 0 */
  print(out, value->args[0], rank_of(value), implied[0]);
  text_add(out, " %s" WRAP_GAP WRAP_OPEN, sign);
  print(out, value->args[1], rank_of(value) + 1, implied[1]);
  text_add(out, WRAP_CLOSE);
}

/* A constant reads better on the right. */
static void print_comparison(Text *out, const Value *value, const char *sign, const char *mirrored)
{
  const bool mirror = value->args[0]->kind == VALUE_CONSTANT;
  const Value *left = value->args[mirror], *right = value->args[!mirror];
  Implied implied[2];
  share_type(left, right, IMPLIED_LITERAL | IMPLIED_INT, implied);
  print(out, left, RANK_SUM, implied[0]);
  text_add(out, " %s" WRAP_GAP, mirror ? mirrored : sign);
  print(out, right, RANK_SUM, implied[1]);
}

/* Compilers ask for parentheses around && within ||. */
static void print_logic(Text *out, const Value *value, const char *sign)
{
  for (int k = 0; k < 2; k++) {
    const Value *side = value->args[k];
    if (k == 1)
      text_add(out, " %s%s" WRAP_GAP, sign, value->type == IR_BOOL ? sign : "");
    print(out, side, side->kind == value->kind ? RANK_ANY : RANK_COMPARISON, IMPLIED_NOTHING);
  }
}

static void print_choice(Text *out, const Value *value)
{
  Implied implied[2] = {IMPLIED_NOTHING, IMPLIED_NOTHING};
  if (value->type == IR_REAL)
    share_type(value->args[1], value->args[2], IMPLIED_NUMBERS, implied);
  print(out, value->args[0], RANK_OR, IMPLIED_NOTHING);
  text_add(out, WRAP_GAP "? ");
  print(out, value->args[1], RANK_OR, implied[0]);
  text_add(out, WRAP_GAP ": ");
  print(out, value->args[2], RANK_CHOICE, implied[1]);
}

/* Nothing converts the arguments of a variadic function, or of isnan, and clang warns of fabs of an
 * int. */
static void print_call(Text *out, const Value *call)
{
  Implied implied = strcmp(call->symbol, "fabs") == 0 || strcmp(call->symbol, "isnan") == 0
                        ? IMPLIED_NOTHING
                        : IMPLIED_NUMBERS;
  text_add(out, "%s(" WRAP_OPEN, call->symbol);
  each (arg, call->args) {
    if (arg != call->args)
      text_add(out, "," WRAP_GAP);
    if ((*arg)->kind == VALUE_TEXT)
      implied = IMPLIED_NOTHING;
    print(out, *arg, RANK_ANY, implied);
  }
  text_add(out, WRAP_CLOSE ")");
}

static void print_prefixed(Text *out, const char *prefix, const Value *operand, Rank needed)
{
  text_add(out, "%s", prefix);
  print(out, operand, needed, IMPLIED_NOTHING);
}

static void print_conversion(Text *out, const Value *value)
{
  if (value->type == IR_VECTOR)
    print_call(out, &(Value){.symbol = "bsm_splat", .args = value->args});
  else
    print_prefixed(out, value->type == IR_INT ? "(bsm_int)" : "(double)", value->args[0],
                   RANK_UNARY);
}

static void print_bare(Text *out, const Value *value, Implied implied)
{
  switch (value->kind) {
  case VALUE_CONSTANT: print_constant(out, value, implied); break;
  case VALUE_LANES: text_add(out, "BSM_LANES"); break;
  case VALUE_TEXT: text_add(out, "%s", c_string(value->symbol)); break;
  case VALUE_FUNCTION: text_add(out, "%s", value->symbol); break;
  case VALUE_LOCAL: text_add(out, "%s", value->local->name); break;
  case VALUE_FIELD: text_add(out, "%s->%s", value->args[0]->local->name, value->field->name); break;
  case VALUE_ELEMENT:
    print(out, value->args[0], RANK_PRIMARY, IMPLIED_NOTHING);
    print_prefixed(out, "[", value->args[1], RANK_ANY);
    text_add(out, "]");
    break;
  case VALUE_ADDRESS: print_prefixed(out, "&", value->args[0], RANK_PRIMARY); break;
  case VALUE_CONVERT: print_conversion(out, value); break;
  case VALUE_NEGATE:
    print_prefixed(out, "-", value->args[0],
                   value->args[0]->kind == VALUE_CONVERT ? RANK_UNARY : RANK_PRIMARY);
    break;
  case VALUE_ADD: print_arithmetic(out, value, "+"); break;
  case VALUE_SUBTRACT: print_arithmetic(out, value, "-"); break;
  case VALUE_MULTIPLY: print_arithmetic(out, value, "*"); break;
  case VALUE_DIVIDE: print_arithmetic(out, value, "/"); break;
  case VALUE_LESS: print_comparison(out, value, "<", ">"); break;
  case VALUE_LESS_EQUAL: print_comparison(out, value, "<=", ">="); break;
  case VALUE_EQUAL: print_comparison(out, value, "==", "=="); break;
  case VALUE_NOT:
    if (value->args[0]->kind == VALUE_EQUAL)
      print_comparison(out, value->args[0], "!=", "!=");
    else
      print_prefixed(out, "!", value->args[0], RANK_PRIMARY);
    break;
  case VALUE_AND: print_logic(out, value, "&"); break;
  case VALUE_OR: print_logic(out, value, "|"); break;
  case VALUE_SELECT: print_choice(out, value); break;
  case VALUE_CALL: print_call(out, value); break;
  }
}

static void print(Text *out, const Value *value, Rank needed, Implied implied)
{
  if (value->kind == VALUE_CONVERT && conversion_of(value) & implied) {
    print(out, value->args[0], needed, IMPLIED_LITERAL);
    return;
  }
  const Rank rank = rank_of(value);
  const bool enclosed = rank < needed, grouped = rank < RANK_UNARY && rank != needed;
  text_add(out, "%s%s", enclosed ? "(" : "", grouped ? WRAP_OPEN : "");
  print_bare(out, value, implied);
  text_add(out, "%s%s", grouped ? WRAP_CLOSE : "", enclosed ? ")" : "");
}

const char *c_value(const Value *value)
{
  Text out = {0};
  print(&out, value, RANK_ANY, IMPLIED_NUMBERS);
  return text_string(&out);
}
