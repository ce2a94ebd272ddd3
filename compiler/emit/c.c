/* Prints the structs, the kernels and the descriptor as one file of C. */
#include "emit/c.h"

#include <string.h>

#include "emit/c_value.h"
#include "emit/quote.h"
#include "emit/wrap.h"

enum { STEP = 2 };

#define LINE(out, indent, ...) wrap_line(out, indent, format(__VA_ARGS__))

static const char *declarator(IrType type, const char *pointee, const char *name)
{
  static const char *const names[] = {
      [IR_VOID] = "void",     [IR_BOOL] = "_Bool",     [IR_INT] = "bsm_int",  [IR_REAL] = "double",
      [IR_MASK] = "bsm_mask", [IR_VECTOR] = "bsm_vec", [IR_LOGS] = "bsm_logs"};
  return type == IR_POINTER ? format("%s *%s", pointee, name) : format("%s %s", names[type], name);
}

static void print_struct(Text *out, const char *name, const char *comment, Field **fields)
{
  text_add(out, "\n/* %s */\nstruct %s {\n", comment, name);
  each (member, fields) {
    const Field *field = *member;
    const char *line = format("  %s;", declarator(field->type, field->pointee, field->name));
    Text remark = {0};
    if (field->comment)
      quote_comment(&remark, STEP, field->comment);
    if (field->comment && strlen(line) + arrlenu(remark.bytes) <= WRAP_COLUMNS)
      text_add(out, "%s%s", line, text_string(&remark) + 1);
    else
      text_add(out, "%s%s\n", text_string(&remark), line);
  }
  text_add(out, "};\n");
}

static void print_block(Text *out, int indent, const Code *block);

static bool is_single_statement(const Code *block)
{
  return arrlen(block) == 1 && block->kind != CODE_COMMENT && block->kind != CODE_DECLARE &&
         !block->body;
}

static void print_controlled(Text *out, int indent, const char *head, const Code *body)
{
  const bool braces = !is_single_statement(body);
  LINE(out, indent, "%s%s", head, braces ? " {" : "");
  print_block(out, indent + STEP, body);
  if (braces)
    LINE(out, indent, "}");
}

static void print_for(Text *out, int indent, const Code *code)
{
  const char *name = code->local->name;
  const char *advance = code->stride->kind == VALUE_CONSTANT && code->stride->integer == 1
                            ? (code->descends ? "--" : "++")
                            : format(" %c= %s", code->descends ? '-' : '+', c_value(code->stride));
  print_controlled(out, indent,
                   format("for (" WRAP_OPEN "bsm_int %s = %s;" WRAP_GAP "%s %s %s;" WRAP_GAP
                          "%s%s" WRAP_CLOSE ")",
                          name, c_value(code->value), name, code->descends ? ">=" : "<",
                          c_value(code->limit), name, advance),
                   code->body);
}

static void print_if(Text *out, int indent, const Code *code)
{
  if (arrlen(code->otherwise) == 0) {
    print_controlled(out, indent, format("if (%s)", c_value(code->value)), code->body);
    return;
  }
  LINE(out, indent, "if (%s) {", c_value(code->value));
  print_block(out, indent + STEP, code->body);
  LINE(out, indent, "} else {");
  print_block(out, indent + STEP, code->otherwise);
  LINE(out, indent, "}");
}

static void print_declaration(Text *out, int indent, const Code *code)
{
  const Local *local = code->local;
  const char *left = declarator(local->type, local->pointee, local->name);
  if (code->value)
    LINE(out, indent, "%s%s =" WRAP_GAP "%s;",
         local->changes || local->type == IR_POINTER ? "" : "const ", left, c_value(code->value));
  else
    LINE(out, indent, "%s;", left);
}

/* What a product or a quotient is the negative of, if it starts with a minus sign; or NULL. */
static Value *magnitude_of(const Value *value)
{
  if (value->kind == VALUE_NEGATE)
    return value->args[0];
  if (value->kind == VALUE_CONSTANT && value->real < 0)
    return NEW(Value, VALUE_CONSTANT, value->type, .real = -value->real);
  const bool scales = value->kind == VALUE_MULTIPLY || value->kind == VALUE_DIVIDE;
  Value *first = scales ? magnitude_of(value->args[0]) : NULL;
  if (!first)
    return NULL;
  Value *magnitude = NEW(Value, value->kind, .type = value->type);
  arrput(magnitude->args, first);
  arrput(magnitude->args, value->args[1]);
  return magnitude;
}

static void print_addition(Text *out, int indent, const Code *code)
{
  const Value *magnitude = magnitude_of(code->value);
  LINE(out, indent, "%s %c=" WRAP_GAP "%s;", c_value(code->place), magnitude ? '-' : '+',
       c_value(magnitude ? magnitude : code->value));
}

static void print_code(Text *out, int indent, const Code *code)
{
  switch (code->kind) {
  case CODE_COMMENT: quote_comment(out, indent, code->text); break;
  case CODE_DECLARE: print_declaration(out, indent, code); break;
  case CODE_ASSIGN:
    LINE(out, indent, "%s =" WRAP_GAP "%s;", c_value(code->place), c_value(code->value));
    break;
  case CODE_ADD: print_addition(out, indent, code); break;
  case CODE_CALL:
    LINE(out, indent, "%s%s;", code->value->kind == VALUE_CALL ? "" : "(void)",
         c_value(code->value));
    break;
  case CODE_FOR: print_for(out, indent, code); break;
  case CODE_IF: print_if(out, indent, code); break;
  case CODE_REPEAT: print_controlled(out, indent, "for (;;)", code->body); break;
  case CODE_BREAK: LINE(out, indent, "break;"); break;
  case CODE_RETURN:
    LINE(out, indent, "return%s%s;", code->value ? " " : "",
         code->value ? c_value(code->value) : "");
    break;
  }
}

static void print_block(Text *out, int indent, const Code *block)
{
  each (code, block) {
    if (code->kind == CODE_COMMENT && code != block && code[-1].kind != CODE_COMMENT)
      text_add(out, "\n");
    print_code(out, indent, code);
  }
}

static void print_kernel(Text *out, const Kernel *kernel)
{
  text_add(out, "\n");
  if (kernel->comment)
    quote_comment(out, 0, kernel->comment);
  Text list = {0};
  each (parameter, kernel->parameters)
    text_add(&list, "%s%s", list.bytes ? "," WRAP_GAP : "",
             declarator((*parameter)->type, (*parameter)->pointee, (*parameter)->name));
  LINE(out, 0, "%sstatic %s(" WRAP_OPEN "%s" WRAP_CLOSE ")", kernel->cold ? "BSM_COLD " : "",
       declarator(kernel->result, "void", kernel->name), text_string(&list));
  text_add(out, "{\n");
  each (parameter, kernel->parameters)
    if ((*parameter)->reads == 0)
      LINE(out, STEP, "(void)%s;", (*parameter)->name);
  print_block(out, STEP, kernel->body);
  text_add(out, "}\n");
}

static const char *datum_text(const Datum *datum);

static const char *member_text(const Datum *member)
{
  return format(".%s = %s", member->field, datum_text(member));
}

static const char *braced(const Datum *items, bool designated)
{
  Text text = {0};
  each (item, items)
    if (!designated || item->kind != DATUM_ZERO)
      text_add(&text, "%s%s", text.bytes ? "," WRAP_GAP : "",
               designated ? member_text(item) : datum_text(item));
  return format("{" WRAP_OPEN "%s" WRAP_CLOSE "}", text.bytes ? text_string(&text) : "0");
}

static const char *table_pointer(const Table *table)
{
  if (table->name)
    return format("%s%s", table->is_array ? "" : "&", table->name);
  return format("(const %s[])%s", table->c_type, braced(table->items, false));
}

static const char *datum_text(const Datum *datum)
{
  switch (datum->kind) {
  case DATUM_INTEGER: return datum->text ? datum->text : format("%lld", (long long)datum->integer);
  case DATUM_REAL: return c_real(datum->real);
  case DATUM_LANES: return "BSM_LANES";
  case DATUM_TEXT: return c_string(datum->text);
  case DATUM_KERNEL: return datum->kernel->name;
  case DATUM_TABLE: return table_pointer(datum->table);
  case DATUM_RECORD: return braced(datum->items, true);
  default: return "0";
  }
}

static void print_table(Text *out, const Table *table, const char *head)
{
  text_add(out, "%s%s = {\n", head, table->is_array ? "[]" : "");
  const Datum *items = table->is_array ? table->items : table->items->items;
  each (item, items)
    if (table->is_array || item->kind != DATUM_ZERO)
      LINE(out, 2 * STEP, "%s,", table->is_array ? datum_text(item) : member_text(item));
  text_add(out, "};\n");
}

static void print_descriptor(Text *out, Table **tables)
{
  const Table *model = arrlast(tables);
  each (table, tables)
    if ((*table)->name && *table != model)
      print_table(out, *table, format("\nstatic const %s %s", (*table)->c_type, (*table)->name));
  text_add(out, "\n/* Compile with -DBSM_MODEL=name to use this in another program. */\n");
  print_table(out, model, format("const %s BSM_DESCRIPTOR", model->c_type));
  text_add(out, "\n#ifndef BSM_MODEL\n"
                "int main(int argc, char **argv)\n"
                "{\n"
                "  return bsm_main(&BSM_DESCRIPTOR, argc, argv);\n"
                "}\n"
                "#endif\n");
}

const char *emit_c(const Kernels *kernels)
{
  Text out = {0};
  if (kernels->heading)
    quote_comment(&out, 0, kernels->heading);
  text_add(&out, "#include \"bsm.h\"\n\n");
  quote_comment(
      &out, 0,
      "The structs and the tables come first, and then the density and the updates. After "
      "them are the checks of the data, simulation, and the general forms that serve "
      "--fix, gaps in the data and the other commands.\n\n"
      "Arrays start at 0 and are stored row by row. A loop's counter is 1 less than the "
      "model's index, unless that starts at 0. A bsm_vec holds BSM_LANES numbers: "
      "several rows, or one value at several points. A bsm_mask picks among them.");
  print_struct(&out, "Data", "Fixed once loaded, and shared by all chains.", kernels->data);
  print_struct(&out, "State", "One chain's own.", kernels->state);
  each (kernel, kernels->kernels)
    print_kernel(&out, *kernel);
  print_descriptor(&out, kernels->tables);
  return text_string(&out);
}
