/* Hands the runtime's loader a bsm_model that has inputs and nothing else. */
#include "runs/inputs.h"

#include "base/context.h"

static bsm_int number_of(Variable **inputs, const Variable *variable)
{
  for (ptrdiff_t k = 0; k < arrlen(inputs); k++)
    if (inputs[k] == variable)
      return k;
  return -1;
}

static bsm_input describe(Variable **inputs, const Variable *variable)
{
  static const bsm_int KINDS[] = {[INPUT_VALUE] = BSM_VALUE,
                                  [INPUT_SIZE] = BSM_DIMENSION,
                                  [INPUT_LABEL_SET] = BSM_LABEL_SET,
                                  [INPUT_LABEL] = BSM_LABEL};
  static const bsm_int TYPES[] = {
      [TYPE_REAL] = BSM_REAL, [TYPE_INT] = BSM_INT, [TYPE_BOOL] = BSM_BOOL, [TYPE_SIZE] = BSM_SIZE};
  const Declaration *declaration = variable->declaration;
  bsm_dimension *dimensions = NULL;
  each (axis, variable->axes) {
    const bsm_int length = axis->hi->op == OP_NUMBER ? (bsm_int)axis->hi->number : 0;
    arrput(dimensions, ((bsm_dimension){number_of(inputs, axis->hi->variable), length}));
  }
  return (bsm_input){.name = variable->name,
                     .kind = KINDS[declaration->kind],
                     .type = TYPES[variable->type],
                     .line = variable->span.line,
                     .rank = variable_rank(variable),
                     .dimensions = dimensions,
                     .label_set = number_of(inputs, declaration->label_set),
                     .label = declaration->label,
                     .default_json = declaration->default_json,
                     .observed = declaration->observed};
}

static void free_instance(void *instance)
{
  bsm_instance_free(instance);
}

const bsm_instance *inputs_load(bsm_context *context, Variable **inputs, const char *path)
{
  bsm_input *described = NULL;
  each (input, inputs)
    arrput(described, describe(inputs, *input));
  const bsm_model *model = NEW(bsm_model, .file = "the saved model", .text = "",
                               .input_count = arrlen(inputs), .inputs = described);
  bsm_instance *instance =
      bsm_instance_load(model, &(bsm_sources){.files = {&path, 1}}, bsm_context_error(context));
  if (!instance)
    bsm_abandon(context);
  bsm_defer(context, free_instance, instance);
  return instance;
}
