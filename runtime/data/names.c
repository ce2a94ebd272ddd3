/* The names of variables, inputs and elements. */
#include "data/instance.h"

#include "base/number.h"

#include <string.h>

bsm_int bsm_find_variable(const bsm_model *model, const char *name)
{
  for (bsm_int v = 0; v < model->variable_count; v++)
    if (strcmp(model->variables[v].name, name) == 0)
      return v;
  return -1;
}

bsm_int bsm_find_input(const bsm_model *model, const char *name)
{
  for (bsm_int i = 0; i < model->input_count; i++)
    if (model->inputs[i].kind != BSM_LABEL && strcmp(model->inputs[i].name, name) == 0)
      return i;
  return -1;
}

static size_t append(char *text, size_t size, size_t length, const char *more)
{
  const size_t added = strlen(more);
  if (length < size) {
    const size_t room = size - length - 1;
    *(char *)mempcpy(text + length, more, added < room ? added : room) = '\0';
  }
  return length + added;
}

size_t bsm_element_name(const char *name, const bsm_shape *shape, bsm_int element, char *text,
                        size_t size)
{
  bsm_int places[BSM_MAX_RANK] = {0};
  for (bsm_int axis = shape->rank - 1; axis >= 0 && element > 0; axis--) {
    places[axis] = element % shape->axes[axis].extent;
    element /= shape->axes[axis].extent;
  }
  size_t length = append(text, size, 0, name);
  for (bsm_int axis = 0; axis < shape->rank; axis++) {
    const bsm_extent *extent = &shape->axes[axis];
    const bsm_number_text index = bsm_number((double)(extent->lo + places[axis]));
    length = append(text, size, length, axis == 0 ? "[" : ",");
    length = append(text, size, length, extent->labels ? extent->labels[places[axis]] : index.text);
  }
  return shape->rank > 0 ? append(text, size, length, "]") : length;
}
