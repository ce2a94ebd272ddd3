/* Describes a model to the runtime, as a bsm_model. */
#include <string.h>

#include "bsm_model.h"
#include "kernels/parts.h"

#define NAMED(field, enumerator) constant_integer(field, enumerator, #enumerator)

static Constant number(const char *field, int64_t value)
{
  return constant_integer(field, value, NULL);
}

static Variable **inputs_of(const Model *model)
{
  Variable **inputs = NULL;
  each (variable, model->variables)
    if ((*variable)->role == ROLE_INPUT)
      arrput(inputs, *variable);
  return inputs;
}

/* The variable's place among the inputs, or -1. */
static Constant input_number(const char *field, Variable **inputs, const Variable *variable)
{
  each (input, inputs)
    if (*input == variable)
      return number(field, input - inputs);
  return number(field, -1);
}

static Constant type_of(const Variable *variable)
{
  switch (variable->type) {
  case TYPE_INT: return NAMED("type", BSM_INT);
  case TYPE_BOOL: return NAMED("type", BSM_BOOL);
  case TYPE_SIZE: return NAMED("type", BSM_SIZE);
  default: return NAMED("type", BSM_REAL);
  }
}

static Constant kind_of(const Declaration *declaration)
{
  switch (declaration->kind) {
  case INPUT_SIZE: return NAMED("kind", BSM_DIMENSION);
  case INPUT_LABEL_SET: return NAMED("kind", BSM_LABEL_SET);
  case INPUT_LABEL: return NAMED("kind", BSM_LABEL);
  default: return NAMED("kind", BSM_VALUE);
  }
}

static Constant describe_input(Variable **inputs, Variable *variable)
{
  const Declaration *declaration = variable->declaration;
  Constant *dimensions = NULL;
  each (axis, variable->axes)
    arrput(dimensions,
           RECORD(NULL, bsm_dimension, input_number("input", inputs, axis->hi->variable),
                  number("length", axis->hi->op == OP_NUMBER ? (int64_t)axis->hi->number : 0)));
  return RECORD(NULL, bsm_input, constant_text("name", variable->name),
                constant_field("field", variable), kind_of(declaration), type_of(variable),
                number("line", variable->span.line), number("rank", variable_rank(variable)),
                constant_list("dimensions", "bsm_dimension", dimensions),
                input_number("label_set", inputs, declaration->label_set),
                constant_text("label", declaration->label),
                constant_text("default_json", declaration->default_json),
                number("observed", declaration->observed));
}

static Constant role_of(const Variable *variable)
{
  const Declaration *declaration = variable->declaration;
  if (declaration->observed)
    return NAMED("role", BSM_OBSERVED);
  if (variable->role == ROLE_NAMED)
    return declaration->reported ? NAMED("role", BSM_REPORTED) : NAMED("role", BSM_NAMED);
  return declaration->statements[0]->prediction ? NAMED("role", BSM_PREDICTION)
                                                : NAMED("role", BSM_UNKNOWN);
}

static bool is_censored(const Variable *variable)
{
  each (statement, variable->declaration->statements)
    each (branch, (*statement)->branches)
      if (branch->censored)
        return true;
  return false;
}

static bool is_proper(const Variable *variable)
{
  each (statement, variable->declaration->statements)
    each (branch, (*statement)->branches)
      if (!branch->normalised && !branch->needs_constant)
        return false;
  return true;
}

static bool has_parents(const Frame *frame, const Variable *variable)
{
  each (statement, variable->declaration->statements)
    each (use, (*statement)->uses) {
      const Slot *read = use->variable ? frame_slot(frame, use->variable) : NULL;
      if (read && !use->may_be_missing && (read->variable->storage != STORE_DATA || read->imputed))
        return true;
    }
  return false;
}

static bool has_matrices(const Variable *variable)
{
  each (statement, variable->declaration->statements)
    if ((*statement)->form > FORM_SIMPLEX)
      return true;
  return false;
}

static bool is_joint_axis(const Variable *variable, ptrdiff_t place)
{
  each (statement, variable->declaration->statements)
    each (index, (*statement)->event)
      if (expr_has_index((*statement)->target->args[place], *index))
        return true;
  return false;
}

static Constant describe_axis(const Plain *plain, Variable **inputs, const Variable *variable,
                              const Axis *axis)
{
  const Variable *size = axis->labels ? axis->labels : axis->hi->variable;
  const bool named = size && size->role == ROLE_INPUT && variable_rank(size) == 0;
  return RECORD(NULL, bsm_axis, constant_field("lo", prepare_size(plain, axis->lo)),
                constant_field("hi", prepare_size(plain, axis->hi)),
                input_number("label_set", inputs, axis->labels),
                constant_text("name", named ? size->name : NULL),
                number("over_rows", fitted_is_over_rows(plain->frame, axis->hi)),
                number("joint", is_joint_axis(variable, axis - variable->axes)));
}

static Constant describe_variable(const Plain *plain, Variable **inputs, const Slot *slot)
{
  Variable *variable = slot->variable;
  const Declaration *declaration = variable->declaration;
  Constant *axes = NULL;
  bool per_observation = false;
  each (axis, variable->axes) {
    arrput(axes, describe_axis(plain, inputs, variable, axis));
    per_observation |= fitted_is_over_rows(plain->frame, axis->hi);
  }
  return RECORD(
      NULL, bsm_variable, constant_text("name", variable->name), role_of(variable),
      type_of(slot->value), number("line", variable->span.line),
      number("rank", variable_rank(variable)), constant_list("axes", "bsm_axis", axes),
      constant_field("value", slot->value), constant_field("free", slot->free),
      constant_field("defined", slot->defined),
      constant_field("recorded", declaration->observed ? variable : NULL),
      constant_field("lower", prepare_bound(plain, slot, false)),
      constant_field("upper", prepare_bound(plain, slot, true)), number("imputed", slot->imputed),
      number("stored", slot->replayed || (declaration->stored && variable->storage == STORE_STATE)),
      number("per_observation", per_observation),
      number("drawable", slot->free && forward_draws(variable)),
      number("proper", slot->free && is_proper(variable)),
      number("censored", slot->free && is_censored(variable)),
      constant_field("bounded", slot->bounded), number("matrices", has_matrices(variable)),
      number("chooses", slot->given && frame_chooses_statements(plain->frame->model, variable)),
      number("in_prior", declaration->given),
      number("has_parents", slot->free && has_parents(plain->frame, variable)),
      number("summarised", fitted_reads(plain, slot)));
}

static bool has_statement(const Model *model, StatementKind kind)
{
  each (statement, model->statements)
    if ((*statement)->kind == kind)
      return true;
  return false;
}

Plain *plain_kernels(const Frame *frame)
{
  Plain *plain = NEW(Plain, .frame = frame);
  supports_find(frame);
  /* `forward` comes first, as it asks `prepare` for summaries of the fitted rows. */
  plain->forward = forward_write(plain);
  plain->prepare = prepare_write(plain);
  plain->find_zero_density = zero_density_write(frame);
  /* In the program, `prepare` precedes all that relies on its checks. */
  Procedure **procedures = frame->program->procedures;
  ptrdiff_t place = arrlen(procedures) - 2;
  for (; place > 0; place--)
    procedures[place] = procedures[place - 1];
  procedures[0] = plain->prepare;
  plain->summarise = fitted_summarise_write(plain);
  return plain;
}

void plain_describe(Plain *plain, Constant plan)
{
  const Frame *frame = plain->frame;
  const Model *model = frame->model;
  Program *program = frame->program;
  Variable **input_variables = inputs_of(model);
  Constant *inputs = NULL, *variables = NULL, *fitted = NULL, *includes = NULL;
  each (input, input_variables)
    arrput(inputs, describe_input(input_variables, *input));
  each (slot, frame->slots)
    arrput(variables, describe_variable(plain, input_variables, slot));
  each (summary, plain->fitted)
    arrput(fitted, RECORD(NULL, bsm_fitted, constant_field("values", summary->ref->variable),
                          constant_field("count", summary->count),
                          number("in_state", summary->value->varies)));
  each (include, model->includes)
    arrput(includes, RECORD(NULL, bsm_include, constant_text("name", include->name),
                            constant_text("text", include->text)));
  plan.field = "plan";
  program->descriptor = RECORD(
      NULL, bsm_model, constant_text("version", BSM_VERSION),
      constant_text("file", basename(model->source->path)),
      constant_text("text", model->source->text), constant_of_kind("data_size", CONSTANT_DATA_SIZE),
      constant_of_kind("state_size", CONSTANT_STATE_SIZE),
      constant_of_kind("lanes", CONSTANT_LANES), number("input_count", arrlen(inputs)),
      constant_list("inputs", "bsm_input", inputs), number("variable_count", arrlen(variables)),
      constant_list("variables", "bsm_variable", variables),
      constant_field("use_factors", frame->use_factors),
      constant_field("prior_only", frame->prior_only),
      number("has_require", has_statement(model, STATEMENT_REQUIRE)),
      number("has_factor", has_statement(model, STATEMENT_FACTOR)),
      constant_procedure("prepare", plain->prepare),
      constant_procedure("precompute", program->precompute),
      constant_procedure("precompute_complete", program->precompute_complete),
      constant_procedure("allocate", program->allocate),
      constant_procedure("forward", plain->forward),
      constant_procedure("find_zero_density", plain->find_zero_density), plan,
      number("fitted_count", arrlen(fitted)), constant_list("fitted", "bsm_fitted", fitted),
      constant_procedure("summarise", plain->summarise),
      constant_field("use_fitted", plain->use_fitted), number("include_count", arrlen(includes)),
      constant_list("includes", "bsm_include", includes));
}
