/* Finds loops, and a direction for each, in which every element comes after those it reads.
 *
 * One loop of each statement is chosen to be outermost. The readings that reach an earlier pass of
 * it are then met, and the rest must be met within one pass: by the order of the statements, or by
 * further loops. What cannot be proved is checked on loading. */
#include <assert.h>
#include <string.h>

#include "algebra/range.h"
#include "model/schedule.h"

typedef enum { EARLIER = 1, SAME = 2, LATER = 4, UNKNOWN = EARLIER | SAME | LATER } Timing;

typedef struct {
  Index **loops, **descending; /* the loops chosen so far, outermost first */
  Condition *checks;
} Choice;

typedef struct {
  Definition **definitions;
  struct {
    int key;
    Choice *value;
  } * choices;
  int *order;
  int shared;
  bool strictly;
  const Reading *cycle;
} Search;

static Choice *choice_of(Search *s, int member)
{
  if (hmgeti(s->choices, member) < 0) {
    Choice *fresh = NEW(Choice, 0);
    hmput(s->choices, member, fresh);
  }
  return hmget(s->choices, member);
}

static bool is_among(Index **indices, const Index *index)
{
  each (other, indices)
    if (*other == index)
      return true;
  return false;
}

/* The loops that could come next: those whose bounds need no loop that is still to come. */
static Index **candidates(Search *s, int member)
{
  Index **chosen = choice_of(s, member)->loops, **ready = NULL;
  each (index, scope_indices(s->definitions[member]->statement->scope)) {
    bool free = !is_among(chosen, *index);
    each (outer, expr_index(*index)->free)
      free = free && (*outer == *index || is_among(chosen, *outer));
    if (free)
      arrput(ready, *index);
  }
  return ready;
}

typedef struct {
  int key;
  Index *value;
} Loops;

/* For each member, its loop of this name, or else its first; NULL if one has none. */
static Loops *loops_like(Search *s, const int *members, const Index *like)
{
  Loops *loops = NULL;
  each (member, members) {
    Index **ready = candidates(s, *member), *loop = ready ? ready[0] : NULL;
    each (index, ready)
      if (*index == like || (loop != like && !strcmp((*index)->name, like->name)))
        loop = *index;
    if (!loop)
      return NULL;
    hmput(loops, *member, loop);
  }
  return loops;
}

/* The pass of its loop at which the writer defines the element; NULL if that cannot be solved. */
static Expr *writing_pass(const Search *s, const Reading *reading, Loops *loops)
{
  ExprMap *solution = region_solve(s->definitions[reading->writer]->region, reading->element->args);
  Expr *loop = expr_index(hmget(loops, reading->writer));
  return hmget(solution, loop);
}

static Timing timing(const Search *s, const Reading *reading, Loops *loops)
{
  Expr *written = writing_pass(s, reading, loops), *now = expr_index(hmget(loops, reading->reader));
  if (!written)
    return UNKNOWN;
  if (range_at_most(expr_plus(written, 1), now))
    return EARLIER;
  if (range_at_most(expr_plus(now, 1), written))
    return LATER;
  return SAME | (range_at_most(now, written) ? 0 : EARLIER) |
         (range_at_most(written, now) ? 0 : LATER);
}

/* Notes that a reading is in order only where `in_order` holds or the writer has no part in it. */
static bool check_on_loading(Search *s, const Reading *reading, Expr *in_order)
{
  Condition check = {.holds = expr_or(expr_not(reading->overlap), in_order)};
  each (level, reading->scope)
    if (level->index)
      check.scope = scope_with_index(check.scope, level->index);
    else if (!level->condition->varies)
      check.scope = scope_with_condition(check.scope, level->condition);
  if (s->strictly || check.holds->varies ||
      (expr_is(check.holds, 0) && !scope_has_guard(check.scope)))
    return false;
  Text element = {0};
  each (index, reading->element->args)
    text_add(&element, element.bytes ? ", {}" : "[{}");
  check.span = s->definitions[reading->reader]->statement->span;
  check.shown = expr_list(reading->element->args, arrlenu(reading->element->args));
  check.message =
      format("%s%s%s is used before it is defined: there is a cycle, or else the rows "
             "must be sorted so that each comes after those it depends on",
             reading->element->variable->name, text_string(&element), element.bytes ? "]" : "");
  arrput(choice_of(s, reading->reader)->checks, check);
  return true;
}

static bool arrange(Search *s, const int *members, const Reading *readings, bool may_share);

static bool run_loops(Search *s, const int *members, const Reading *readings, Loops *loops,
                      bool descending)
{
  const Timing too_late = descending ? EARLIER : LATER;
  Reading *within = NULL;
  each (reading, readings) {
    const Timing when = timing(s, reading, loops);
    Expr *written = writing_pass(s, reading, loops),
         *now = expr_index(hmget(loops, reading->reader));
    if (!(when & too_late) && when & SAME)
      arrput(within, *reading);
    if (when & too_late &&
        (when == too_late || !check_on_loading(s, reading,
                                               written ? expr_less(descending ? now : written,
                                                                   descending ? written : now)
                                                       : expr_number(0))))
      return false;
  }
  each (member, members) {
    Choice *choice = choice_of(s, *member);
    arrput(choice->loops, hmget(loops, *member));
    if (descending)
      arrput(choice->descending, arrlast(choice->loops));
  }
  s->shared += arrlen(members) > 1 || hmlen(s->choices) == 1;
  return arrange(s, members, within, true);
}

/* Tries for a loop that provably suits every reading, and settles for the first. */
static bool choose_loops(Search *s, const int *members, const Reading *readings)
{
  assert(members);
  Loops *best = NULL;
  bool descending = false;
  each (like, candidates(s, members[0])) {
    Loops *loops = loops_like(s, members, *like);
    int all = 0, certain = 0;
    each (reading, loops ? readings : NULL) {
      const Timing when = timing(s, reading, loops);
      all |= (int)when;
      certain |= when == UNKNOWN ? 0 : (int)when;
    }
    const bool suits = loops && (all & (EARLIER | LATER)) != (EARLIER | LATER);
    if (suits || !best) {
      best = loops;
      descending = certain & LATER && !(certain & EARLIER);
    }
    if (suits)
      break;
  }
  return run_loops(s, members, readings, best, descending);
}

/* With no loop left, a cycle is broken only if some of its readings never happen. */
static bool rule_out(Search *s, const int *members, const Reading *readings)
{
  for (int only_backward = 1; only_backward >= 0; only_backward--) {
    Reading *kept = NULL;
    each (reading, readings)
      if ((only_backward && reading->writer < reading->reader) ||
          !check_on_loading(s, reading, expr_number(0)))
        arrput(kept, *reading);
    if (arrlen(kept) < arrlen(readings))
      return arrange(s, members, kept, false);
  }
  return false;
}

static bool all_have_loops(Search *s, const int *members)
{
  each (member, members)
    if (!candidates(s, *member))
      return false;
  return true;
}

static bool arrange(Search *s, const int *members, const Reading *readings, bool may_share)
{
  int **components = schedule_components(members, readings);
  each (component, components) {
    const Reading *within = schedule_within(*component, readings);
    if (!within) {
      arrput(s->order, (*component)[0]);
      continue;
    }
    const bool together =
        arrlen(*component) == 1 || (may_share && arrlen(*component) == hmlen(s->choices));
    s->cycle = within;
    if (!(together && all_have_loops(s, *component) ? choose_loops : rule_out)(s, *component,
                                                                               within))
      return false;
  }
  return true;
}

/* The loops that all members share, each wide enough for all; `renamed` is by place in the order.
 */
static Scope shared_loops(Search *s, ExprMap **renamed, Scope *guards)
{
  Scope scope = NULL;
  for (int depth = 0; depth < s->shared; depth++) {
    Index *first = choice_of(s, s->order[0])->loops[depth];
    Expr *lo = expr_replace_all(first->lo, renamed[0]),
         *hi = expr_replace_all(first->hi, renamed[0]);
    for (int k = 1; k < arrlen(s->order); k++) {
      const Index *own = choice_of(s, s->order[k])->loops[depth];
      lo = region_outer(lo, expr_replace_all(own->lo, renamed[k]), false);
      hi = region_outer(hi, expr_replace_all(own->hi, renamed[k]), true);
    }
    Index *common = lo == first->lo && hi == first->hi ? first : index_new(first->name, lo, hi);
    if (is_among(scope_indices(scope), common))
      common = index_unique(common);
    Expr *at = expr_index(common);
    for (int k = 0; k < arrlen(s->order); k++) {
      Index *own = choice_of(s, s->order[k])->loops[depth];
      Expr *from = expr_replace_all(own->lo, renamed[k]),
           *to = expr_replace_all(own->hi, renamed[k]);
      if (from != lo)
        guards[k] = scope_with_condition(guards[k], expr_less_equal(from, at));
      if (to != hi)
        guards[k] = scope_with_condition(guards[k], expr_less_equal(at, to));
      Expr *old = expr_index(own);
      hmput(renamed[k], old, at);
    }
    scope = scope_with_index(scope, common);
  }
  return scope;
}

/* A member's own levels: the loops chosen for it alone, then the rest as they were. */
static Scope own_levels(const Search *s, const Choice *choice, Scope scope)
{
  Level *levels = NULL;
  for (ptrdiff_t depth = s->shared; depth < arrlen(choice->loops); depth++)
    arrput(levels, ((Level){.index = choice->loops[depth]}));
  each (level, scope)
    if (!level->index || !is_among(choice->loops, level->index))
      arrput(levels, *level);
  return levels;
}

static Group commit(Search *s)
{
  Group group = {.shared = s->shared, .recurrence = s->shared > 0};
  ExprMap **renamed = session_alloc(arrlenu(s->order) * sizeof *renamed);
  Scope *guards = session_alloc(arrlenu(s->order) * sizeof *guards);
  const Scope shared = shared_loops(s, renamed, guards);
  for (int k = 0; k < arrlen(s->order); k++) {
    const Choice *choice = choice_of(s, s->order[k]);
    Statement *statement = s->definitions[s->order[k]]->statement;
    const Scope own = rescope_levels(own_levels(s, choice, statement->scope), &renamed[k]);
    rescope_statement(statement, scope_join(scope_join(shared, guards[k]), own), renamed[k]);
    each (index, choice->descending) {
      Index *loop = expr_replace_all(expr_index(*index), renamed[k])->index;
      if (!is_among(group.descending, loop))
        arrput(group.descending, loop);
    }
    each (check, choice->checks)
      arrput(statement->shapes, *check);
    group.recurrence |= arrlen(choice->loops) > 0;
    arrput(group.statements, statement);
  }
  return group;
}

/* A group says which loops descend, not for whom, so its members must agree. */
static bool directions_agree(Search *s)
{
  each (a, s->order)
    each (index, choice_of(s, *a)->descending)
      each (b, s->order)
        if (is_among(choice_of(s, *b)->loops, *index) &&
            !is_among(choice_of(s, *b)->descending, *index))
          return false;
  return true;
}

bool recurrence_order(Definition **definitions, const int *members, const Reading *readings,
                      bool strictly, Group *group, const Reading **cycle)
{
  Search s = {.definitions = definitions, .strictly = strictly};
  each (member, members)
    (void)choice_of(&s, *member);
  const bool found = arrange(&s, members, readings, true) && directions_agree(&s);
  if (found)
    *group = commit(&s);
  *cycle = s.cycle;
  return found;
}
