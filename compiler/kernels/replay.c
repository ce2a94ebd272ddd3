/* Finds the values that are stored in Data but read outcomes, such as a running total. They must be
 * computed again, in State, from outcomes that are imputed or simulated. */
#include "algebra/substitute.h"
#include "kernels/frame.h"

static bool is_stored_data(const Slot *slot)
{
  const Variable *variable = slot->variable;
  return variable->role == ROLE_NAMED && variable->storage == STORE_DATA &&
         variable->declaration->stored;
}

static bool reads_outcomes(const Frame *frame, const Variable *variable)
{
  each (statement, variable->declaration->statements)
    each (slot, (*statement)->kind == STATEMENT_DEFINE ? frame->slots : NULL)
      if ((slot->imputed || slot->replayed) && expr_mentions((*statement)->value, slot->variable))
        return true;
  return false;
}

bool frame_reads_replayed(const Frame *frame, Expr *e)
{
  each (slot, e ? frame->slots : NULL)
    if (slot->replayed && expr_mentions(e, slot->variable))
      return true;
  return false;
}

typedef struct {
  const Frame *frame;
  bool found;
} Search;

static bool find_placing(Expr *e, void *context)
{
  Search *search = context;
  for (int k = 0; e->op == OP_REF && k < expr_arity(e); k++)
    search->found |= frame_reads_replayed(search->frame, e->args[k]);
  if (expr_is_binder(e))
    search->found |= frame_reads_replayed(search->frame, e->index->lo) ||
                     frame_reads_replayed(search->frame, e->index->hi);
  return !search->found;
}

/* Whether such a value decides an index or a plate, which are checked on loading alone. */
static bool shapes_statement(const Frame *frame, const Statement *statement)
{
  Search search = {frame, false};
  each (level, statement->scope)
    search.found |= level->index ? frame_reads_replayed(frame, level->index->lo) ||
                                       frame_reads_replayed(frame, level->index->hi)
                                 : frame_reads_replayed(frame, level->condition);
  Expr **parts = EXPRS(statement->target, statement->value);
  each (branch, statement->branches) {
    arrput(parts, branch->guard);
    arrput(parts, branch->log_density);
  }
  each (part, parts)
    if (*part)
      expr_walk(*part, find_placing, &search);
  return search.found;
}

static bool can_replay(const Frame *frame)
{
  each (slot, frame->slots)
    if (slot->replayed && slot->variable->declaration->observed)
      return false;
  each (statement, frame->model->statements)
    if (shapes_statement(frame, *statement))
      return false;
  return true;
}

void frame_find_replayed(Frame *frame)
{
  bool any = false;
  for (bool more = true; more;) {
    more = false;
    each (slot, frame->slots)
      if (!slot->replayed && is_stored_data(slot) && reads_outcomes(frame, slot->variable))
        any = more = slot->replayed = true;
  }
  if (any && !can_replay(frame))
    each (slot, frame->slots)
      slot->replayed = false;
}
