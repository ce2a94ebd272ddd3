/* Loops: their bounds, what can be done before them, and whether their passes go in lanes. */
#include "lower/lowering.h"

/* Lanes pay only if there is this much arithmetic for each gather or scatter, and for a loop that
 * is known to be short. */
enum { WORK_PER_SCATTERED = 4, FEW_ROWS = 8, WORK_FOR_FEW_ROWS = 20 };

typedef struct {
  Lowering *l;
  Loop *loop;
  Expr **found;
} Invariants;

static bool find_invariant(Expr *e, void *context)
{
  Invariants *invariants = context;
  Lowering *l = invariants->l;
  if (e->op <= OP_INDEX || e->op == OP_ADDRESS || e->op == OP_TEXT || is_integer(e) ||
      known_value(l, e))
    return false;
  if (is_negation(e) || !is_invariant(l, (int)arrlen(l->loops) - 1, e, NULL) || !is_safe(l, e))
    return true;
  arrput(invariants->found, e);
  return false;
}

/* The C compiler cannot do this, since for all it knows any store changes any element. */
static void hoist_invariants(Lowering *l, Loop *loop, const Step *body)
{
  Invariants invariants = {.l = l};
  arrput(l->loops, loop);
  uses_walk_operands(body, find_invariant, &invariants);
  (void)arrpop(l->loops);
  each (e, invariants.found)
    lower_root(l, *e);
}

static Loop *prepare_loop(Lowering *l, const Step *step)
{
  Loop *loop = NEW(Loop, .index = step->index);
  uses_add_step(&loop->uses, step);
  for (int k = 0; k < hmlen(loop->uses.written); k++)
    known_forget(l, loop->uses.written[k].key);
  if (step->index && !l->procedure->cold)
    hoist_invariants(l, loop, step->body);
  return loop;
}

/* An end of the range, which is found once. */
static Whole lower_bound(Lowering *l, const Loop *loop, Expr *bound, Function rounding)
{
  const Whole whole = lower_whole(l, bound->whole ? bound : expr_call1(rounding, bound));
  if (is_integer(bound) && !uses_any_of(loop->uses.written, bound))
    return whole;
  const char *name = format("%s_%s", rounding == FN_CEIL ? "first" : "last", loop->index->name);
  return whole_of(code_declare(l, name, IR_INT, whole_value(whole)));
}

/* The counter is 1 less than the model's index, unless that starts at 0 or below. */
static Code loop_header(Lowering *l, Loop *loop, bool descends)
{
  const Index *index = loop->index;
  const Whole lo = lower_bound(l, loop, index->lo, FN_CEIL);
  const Whole hi = lower_bound(l, loop, index->hi, FN_FLOOR);
  const int shift = arrlen(lo.multiples) > 0 || lo.constant > 0;
  Local *counter = NEW(Local, .name = index->name, .type = IR_INT, .changes = true);
  loop->value.first = whole_plus(whole_of(value_local(counter)), shift);
  return (Code){CODE_FOR,
                .local = counter,
                .value = whole_value(whole_plus(descends ? hi : lo, -shift)),
                .limit = whole_value(descends ? whole_plus(lo, -shift) : whole_plus(hi, 1 - shift)),
                .stride = value_int(1),
                .descends = descends};
}

static void enter_rows(Lowering *l, Loop *loop, Code *header, const Step *body)
{
  l->lanes = LANES_ROWS;
  l->rows_depth = (int)arrlen(l->loops) - 1;
  l->work = l->scattered = 0;
  l->varying = NULL;
  find_varying(l, body);
  loop->value.step.constant = 1;
  header->stride = value_new(VALUE_LANES, IR_INT, NULL);
  Value *left =
      value_new(VALUE_SUBTRACT, IR_INT, VALUES(header->limit, value_local(header->local)));
  l->mask = code_declare(l, "live", IR_MASK, value_call(IR_MASK, "bsm_first_lanes", VALUES(left)));
}

static Code lower_body(Lowering *l, Loop *loop, Code header, const Step *body, bool in_rows)
{
  const Outer outer = code_open(l);
  arrput(l->loops, loop);
  if (in_rows)
    enter_rows(l, loop, &header, body);
  lower_steps(l, body);
  (void)arrpop(l->loops);
  header.body = code_close(l, outer);
  return header;
}

static bool try_rows(Lowering *l, Loop *loop, Code *header, const Step *body)
{
  ptrdiff_t *counts = NULL;
  each (outer, l->loops)
    arrput(counts, arrlen((*outer)->accumulators));
  const Code attempt = lower_body(l, loop, *header, body, true);
  const int64_t count = literal_count(loop->index->lo, loop->index->hi);
  const int least = count >= 0 && count <= FEW_ROWS ? WORK_FOR_FEW_ROWS : 0;
  const bool worked = !l->failed && l->work >= least + WORK_PER_SCATTERED * l->scattered;
  l->lanes = LANES_NONE;
  l->failed = false;
  if (worked) {
    *header = attempt;
    return true;
  }
  for (int k = 0; k < arrlen(counts); k++)
    arrsetlen(l->loops[k]->accumulators, counts[k]);
  loop->accumulators = NULL;
  loop->value.step.constant = 0;
  return false;
}

static void finish_loop(Lowering *l, const Loop *loop, Code code)
{
  accumulators_begin(l, loop);
  code_add(l, code);
  accumulators_end(l, loop);
}

void lower_loop(Lowering *l, const Step *step)
{
  Loop *loop = prepare_loop(l, step);
  Code code = loop_header(l, loop, step->order == LOOP_DESCENDING);
  known_forget(l, step->index);
  const bool may_use_rows = l->lanes == LANES_NONE && !l->procedure->cold && rows_suit(step);
  if (!may_use_rows || !try_rows(l, loop, &code, step->body))
    code = lower_body(l, loop, code, step->body, false);
  finish_loop(l, loop, code);
}

void lower_while(Lowering *l, const Step *step)
{
  Loop *loop = prepare_loop(l, step);
  const Outer outer = code_open(l);
  arrput(l->loops, loop);
  Code leave = {CODE_IF, .value = value_not(lower_root(l, step->value))};
  l->failed |= value_has_lanes(leave.value);
  known_forget_draws(l, outer.known);
  arrput(leave.body, ((Code){.kind = CODE_BREAK}));
  code_add(l, leave);
  lower_steps(l, step->body);
  (void)arrpop(l->loops);
  finish_loop(l, loop, (Code){CODE_REPEAT, .body = code_close(l, outer)});
}
