/* Lowers each procedure that the descriptor mentions, and allocates the arrays that they use. */
#include "lower/lower.h"

#include <assert.h>

#include "lower/lowering.h"
#include "lower/names.h"
#include "lower/tables.h"

typedef struct {
  const Program *program;
  Layout layout;
  KernelMap *kernels;
  VariableSet *allocated;
} Unit;

static Value *add_parameter(Kernel *kernel, const char *name, IrType type, const char *pointee)
{
  Local *local = NEW(Local, .name = name, .type = type, .pointee = pointee);
  arrput(kernel->parameters, local);
  return value_local(local);
}

static void add_parameters(Lowering *l, Kernel *kernel)
{
  const Procedure *procedure = l->procedure;
  const bool loading = procedure->section == SECTION_LOADING && procedure != l->program->allocate;
  l->data = add_parameter(kernel, "d", IR_POINTER, loading ? "Data" : "const Data");
  if (!loading)
    l->state = add_parameter(kernel, "s", IR_POINTER, "State");
  each (parameter, procedure->parameters) {
    const IrType type = procedure->batch ? IR_POINTER : layout_type(*parameter);
    home_add(l, *parameter,
             add_parameter(kernel, (*parameter)->name, type, layout_pointee(*parameter)), false);
  }
}

static void lower_procedure(Unit *unit, const Procedure *procedure, const Step *steps)
{
  if (hmgeti(unit->kernels, procedure) < 0)
    return;
  Kernel *kernel = NEW(Kernel, .name = procedure->name, .comment = procedure->comment,
                       .result = procedure->returns_value && !procedure->batch ? IR_REAL : IR_VOID,
                       .cold = procedure->cold);
  if (!procedure->cold)
    steps = carry_recurrences(unroll_short_loops(procedure, steps));
  Lowering l = {unit->program, procedure, &unit->layout, .divisors = find_divisors(steps)};
  add_parameters(&l, kernel);
  if (procedure->batch)
    batch_begin(&l, steps);
  lower_steps(&l, steps);
  assert(!l.failed || procedure->batch);
  if (l.failed)
    return;
  kernel->body = l.code;
  tidy_kernel(kernel);
  names_settle_locals(kernel);
  layout_use_block(&unit->layout, kernel->body);
  hmput(unit->kernels, procedure, kernel);
}

/* Allocates those of the variables that are arrays of one struct, and have no memory yet. */
static void allocate_new(Unit *unit, Step **steps, VariableSet *variables, Storage storage)
{
  for (int k = 0; k < hmlen(variables); k++) {
    Variable *variable = variables[k].key;
    const bool is_array = variable_rank(variable) > 0 || set_has(unit->layout.wide, variable);
    const bool is_loaded = storage == STORE_DATA && variable->role == ROLE_INPUT;
    if (variable->storage != storage || !is_array || is_loaded ||
        set_has(unit->allocated, variable))
      continue;
    hmput(unit->allocated, variable, true);
    layout_allocate(&unit->layout, steps, variable, unit->program->context);
  }
}

static Step *with_allocations(Unit *unit, const Procedure *procedure)
{
  Step *steps = NULL;
  each (step, procedure->steps) {
    Uses uses = {0};
    uses_add_step(&uses, step);
    allocate_new(unit, &steps, uses.written, STORE_DATA);
    allocate_new(unit, &steps, uses.read, STORE_DATA);
    arrput(steps, *step);
  }
  return steps;
}

/* In the order that they run. `precompute` also allocates what no loading step mentions. */
static void lower_loading(Unit *unit, Procedure **early)
{
  const Program *program = unit->program;
  each (procedure, early)
    lower_procedure(unit, *procedure, with_allocations(unit, *procedure));
  Step *precompute = with_allocations(unit, program->precompute);
  Step *complete = with_allocations(unit, program->precompute_complete);
  allocate_new(unit, &precompute, unit->layout.used, STORE_DATA);
  if (precompute)
    lower_procedure(unit, program->precompute, precompute);
  if (complete)
    lower_procedure(unit, program->precompute_complete, complete);

  Step *allocate = NULL;
  allocate_new(unit, &allocate, unit->layout.used, STORE_STATE);
  allocate_new(unit, &allocate, uses_of(program->allocate->steps).written, STORE_STATE);
  steps_append(&allocate, program->allocate->steps);
  lower_procedure(unit, program->allocate, allocate);
}

enum { PLACE_TABLES, PLACE_PROMINENT, PLACE_UPDATES, PLACE_OF_SECTIONS };

/* What sampling spends its time in comes before what surrounds it. */
static int place_in_file(const Program *program, const Procedure *procedure)
{
  if (procedure == program->precompute || procedure == program->precompute_complete)
    return PLACE_TABLES;
  if (procedure->section == SECTION_UPDATES)
    return PLACE_UPDATES;
  return procedure->prominent ? PLACE_PROMINENT : PLACE_OF_SECTIONS + (int)procedure->section;
}

static Kernel **kernels_in_order(Unit *unit)
{
  Kernel **kernels = NULL;
  for (int place = 0; place <= PLACE_OF_SECTIONS + SECTION_DENSITIES; place++)
    each (procedure, unit->program->procedures) {
      Kernel *kernel = hmget(unit->kernels, *procedure);
      if (kernel && place_in_file(unit->program, *procedure) == place)
        arrput(kernels, kernel);
    }
  return kernels;
}

Kernels *lower_program(const Program *program)
{
  Unit unit = {.program = program};
  tables_find_uses(&program->descriptor, &unit.layout, &unit.kernels);
  each (procedure, program->procedures)
    each (argument, (*procedure)->batch)
      hmput(unit.layout.wide, argument->companion, true);

  Procedure **early = NULL;
  each (procedure, program->procedures) {
    if (*procedure == program->precompute || *procedure == program->precompute_complete ||
        *procedure == program->allocate)
      continue;
    if ((*procedure)->section == SECTION_LOADING)
      arrput(early, *procedure);
    else
      lower_procedure(&unit, *procedure, (*procedure)->steps);
  }
  lower_loading(&unit, early);

  Kernels *kernels = NEW(Kernels, .heading = program->heading, .kernels = kernels_in_order(&unit),
                         .data = layout_finish(&unit.layout, STORE_DATA),
                         .state = layout_finish(&unit.layout, STORE_STATE));
  tables_add(kernels, &program->descriptor, &unit.layout, unit.kernels);
  return kernels;
}
