/* Hand-built models. Input i is in slot i of Data; variable v is in slots 2v and 2v + 1 of State.
 */
#include "toy.h"

#include "base/context.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 16 };

struct Data {
  double slots[MOST];
  bsm_int one;
  double zero;
};

struct State {
  double *slots[2 * MOST];
  double use_factors;
};

typedef struct {
  bsm_model model;
  bsm_input inputs[MOST];
  bsm_variable variables[MOST];
  bsm_dimension dimensions[MOST][BSM_MAX_RANK];
  bsm_axis axes[MOST][BSM_MAX_RANK];
  char text[512];
} Toy;

static bsm_context *scratch;
static bsm_error scratch_error;
static char folder[32];

static void remove_file(void *name)
{
  unlink(name);
}

static void free_instance(void *instance)
{
  bsm_instance_free(instance);
}

void toy_start(void)
{
  scratch = bsm_context_new(NULL);
  (void)snprintf(folder, sizeof folder, "/tmp/bsm-data-XXXXXX");
  ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

void toy_finish(void)
{
  bsm_context_free(scratch);
  ck_assert(chdir("/") == 0 && rmdir(folder) == 0);
}

const char *toy_file(const char *name, const char *text)
{
  FILE *file = fopen(name, "w");
  ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
  bsm_defer(scratch, remove_file, (void *)name);
  return name;
}

static void prepare(Data *d, bsm_context *context)
{
  (void)context;
  d->one = 1;
}

static void allocate(const Data *d, State *s, bsm_context *context)
{
  (void)d;
  const bsm_instance *instance = bsm_context_owner(context);
  for (bsm_int slot = 0; slot < 2 * instance->model->variable_count; slot++) {
    const bsm_shape *shape = &instance->shapes[slot / 2];
    if (shape->rank > 0)
      s->slots[slot] = bsm_allocate(context, (double)shape->count);
  }
}

static bsm_field slot(bsm_int number)
{
  return 8 * number + 1;
}

static bsm_int named_in(const Toy *toy, const char *text, const char *ends)
{
  return bsm_find_input(&toy->model, bsm_copy_text(scratch, text, strcspn(text, ends)));
}

static void add_variable(Toy *toy, const bsm_input *input, const char *flags)
{
  const bsm_int v = toy->model.variable_count++;
  for (bsm_int axis = 0; axis < input->rank; axis++) {
    const bsm_int size = input->dimensions[axis].input;
    toy->axes[v][axis] =
        (bsm_axis){BSM_FIELD(Data, one), slot(size),
                   toy->inputs[size].kind == BSM_LABEL_SET ? size : -1, .name = NULL};
  }
  toy->variables[v] =
      (bsm_variable){input->name,
                     input->observed ? BSM_OBSERVED : BSM_UNKNOWN,
                     input->type,
                     .rank = input->rank,
                     .axes = toy->axes[v],
                     .value = slot(2 * v),
                     .free = slot(2 * v + 1),
                     .recorded = input->observed ? input->field : 0,
                     .lower = strstr(flags, ":positive") ? BSM_FIELD(Data, zero) : 0,
                     .imputed = strstr(flags, ":imputed") != NULL};
}

static void apply_flags(const Toy *toy, bsm_input *input, const char *flags)
{
  if (strstr(flags, ":int") || strstr(flags, ":of("))
    input->type = BSM_INT;
  if (strstr(flags, ":bool"))
    input->type = BSM_BOOL;
  if (strstr(flags, ":size") || strstr(flags, ":set")) {
    input->type = BSM_SIZE;
    input->kind = strstr(flags, ":set") ? BSM_LABEL_SET : BSM_DIMENSION;
  }
  if (strstr(flags, ":literal(")) {
    input->kind = BSM_LABEL;
    input->label = input->name;
  }
  if (strchr(flags, '('))
    input->label_set = named_in(toy, strchr(flags, '(') + 1, ")");
  input->observed = strstr(flags, ":observed") || strstr(flags, ":imputed");
}

static void declare(Toy *toy, const char *text)
{
  const bsm_int i = toy->model.input_count;
  const char *p = text + strcspn(text, "[:="), *equals = strchr(text, '=');
  bsm_input input = {bsm_copy_text(scratch, text, (size_t)(p - text)),
                     slot(i),
                     .line = i + 1,
                     .dimensions = toy->dimensions[i],
                     .label_set = -1,
                     .default_json = equals ? equals + 1 : NULL};
  for (; *p == '[' || *p == ','; p += 1 + strcspn(p + 1, ",]"))
    toy->dimensions[i][input.rank++] =
        (bsm_dimension){named_in(toy, p + 1, ",]"), strtol(p + 1, NULL, 10)};
  apply_flags(toy, &input, p);
  if (input.observed || strstr(p, ":unknown"))
    add_variable(toy, &input, p);
  if (!strstr(p, ":unknown"))
    toy->inputs[toy->model.input_count++] = input;
}

const bsm_model *toy_model(const char *declarations)
{
  Toy *toy = BSM_NEW(scratch, Toy, 1);
  toy->model = (bsm_model){.file = "toy.bsm",
                           .data_size = sizeof(Data),
                           .state_size = sizeof(State),
                           .inputs = toy->inputs,
                           .variables = toy->variables,
                           .use_factors = BSM_FIELD(State, use_factors),
                           .prepare = prepare,
                           .allocate = allocate};
  (void)snprintf(toy->text, sizeof toy->text, "%s", declarations);
  for (char *rest = toy->text; rest;)
    declare(toy, strsep(&rest, " "));
  return &toy->model;
}

static const bsm_instance *try_load(const char *declarations, bsm_sources sources)
{
  scratch_error.text[0] = '\0';
  bsm_instance *instance = bsm_instance_load(toy_model(declarations), &sources, &scratch_error);
  bsm_defer(scratch, free_instance, instance);
  return instance;
}

const bsm_instance *toy_load(const char *declarations, bsm_sources sources)
{
  const bsm_instance *instance = try_load(declarations, sources);
  ck_assert_msg(instance, "%s", scratch_error.text);
  return instance;
}

static const char *show_value(const bsm_instance *instance, bsm_int input, bsm_int element)
{
  const bsm_loaded *loaded = &instance->inputs[input];
  const bsm_input *declared = &instance->model->inputs[input];
  if (loaded->labels)
    return loaded->labels[element];
  const double value = loaded->values[element];
  if (isnan(value))
    return "NA";
  if (declared->kind == BSM_VALUE && declared->label_set >= 0)
    return instance->inputs[declared->label_set].labels[(size_t)value - 1];
  return bsm_format(scratch, "%.10g", value);
}

const char *toy_show(const bsm_instance *instance)
{
  const char *text = "";
  for (bsm_int i = 0; i < instance->model->input_count; i++) {
    const bsm_loaded *loaded = &instance->inputs[i];
    text = bsm_format(scratch, "%s%s%s=", text, i ? " " : "", instance->model->inputs[i].name);
    for (bsm_int e = 0; e < (loaded->labels ? (bsm_int)loaded->values[0] : loaded->count); e++)
      text = bsm_format(scratch, "%s%s%s", text, e ? "," : "", show_value(instance, i, e));
  }
  return text;
}

const char *toy_result(const char *declarations, bsm_sources sources)
{
  const bsm_instance *instance = try_load(declarations, sources);
  return instance ? toy_show(instance) : scratch_error.text;
}

void toy_assert_says(const char *text, const char *parts)
{
  for (char *rest = bsm_copy_text(scratch, parts, strlen(parts)); rest;) {
    const char *part = strsep(&rest, "|");
    ck_assert_msg(strstr(text, part), "expected \"%s\" in: %s", part, text);
  }
}
