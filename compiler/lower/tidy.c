/* Drops what is never read, and writes out temporaries that are read only once. */
#include "lower/lowering.h"

/* A temporary with more operations than this is easier to read under its name. */
enum { LARGEST_INLINED = 7 };

static void count_read(Value *value, void *change)
{
  if (value->kind == VALUE_LOCAL)
    value->local->reads += *(const int *)change;
  if (value->kind == VALUE_ADDRESS && value->args[0]->kind == VALUE_LOCAL)
    value->args[0]->local->changes = true;
}

/* The local that a statement gives a value to, or NULL. */
static Local *target_of(const Code *code)
{
  if (code->kind == CODE_DECLARE)
    return code->local;
  return code->place && code->place->kind == VALUE_LOCAL ? code->place->local : NULL;
}

/* Reading a local only to change it does not count. */
static void count_reads(const Code *code, int change)
{
  Local *target = target_of(code);
  const int before = target ? target->reads : 0;
  code_walk(code, count_read, &change);
  if (target && !value_has_effect(code->value))
    target->reads = before;
  else if (target && code->place)
    target->reads -= change;
}

static void count_block(const Code *block)
{
  each (code, block) {
    count_reads(code, 1);
    if (code->place && target_of(code))
      target_of(code)->changes = true;
    count_block(code->body);
    count_block(code->otherwise);
  }
}

static bool does_nothing(const Code *block)
{
  each (code, block)
    if (code->kind != CODE_COMMENT)
      return false;
  return true;
}

static bool is_dead(const Code *code)
{
  if (code->kind == CODE_ADD && value_is(code->value, 0))
    return true;
  if (code->kind == CODE_FOR || code->kind == CODE_IF)
    return does_nothing(code->body) && does_nothing(code->otherwise);
  return target_of(code) && target_of(code)->reads == 0;
}

static Code *remove_dead(Code *block, bool *changed)
{
  ptrdiff_t first_kept = arrlen(block);
  for (ptrdiff_t k = arrlen(block) - 1; k >= 0; k--) {
    Code code = block[k];
    code.body = remove_dead(code.body, changed);
    code.otherwise = remove_dead(code.otherwise, changed);
    if (!is_dead(&code)) {
      block[--first_kept] = code;
    } else if (value_has_effect(code.value)) {
      block[--first_kept] = (Code){CODE_CALL, .value = code.value};
    } else {
      count_reads(&code, -1);
      *changed = true;
    }
  }
  if (first_kept > 0)
    arrdeln(block, 0, first_kept);
  return block;
}

typedef struct {
  Local *key;
  Value *value;
} Definitions;

typedef struct {
  Definitions *aliases; /* locals that only copy another, anywhere in the kernel */
  Definitions *offered; /* temporaries of this block that are read once */
  const Code *code;
} Inlining;

static int operations_in(const Value *value)
{
  if (value->kind <= VALUE_ADDRESS)
    return 0;
  int count = 0;
  each (arg, value->args)
    count += operations_in(*arg);
  return count + (value->kind != VALUE_CONVERT);
}

static void replace_alias(Value *value, void *context)
{
  Inlining *inlining = context;
  const Value *original = value->local ? hmget(inlining->aliases, value->local) : NULL;
  if (original)
    value->local = original->local;
}

/* A long sum reads as well as a short one. */
static bool is_too_large(const Value *definition)
{
  if (definition->kind == VALUE_ADD || definition->kind == VALUE_SUBTRACT)
    return operations_in(definition) > 3 * LARGEST_INLINED;
  return operations_in(definition) > LARGEST_INLINED;
}

/* C leaves the order of operands open, so a statement may have only one effect. */
static void replace_temporary(Value *value, void *context)
{
  Inlining *inlining = context;
  const Value *definition = value->local ? hmget(inlining->offered, value->local) : NULL;
  const Code *code = inlining->code;
  if (!definition || (value != code->value && is_too_large(definition)))
    return;
  if (value_has_effect(definition) &&
      (code->kind == CODE_FOR || value_has_effect(code->value) || value_has_effect(code->place)))
    return;
  value->local->reads = 0;
  *value = *definition;
}

typedef struct {
  const Local *local;
  bool found;
} Search;

static void find_address(Value *value, void *context)
{
  Search *search = context;
  search->found |= value->kind == VALUE_ADDRESS && value->args[0]->local == search->local;
}

/* A long stretch is not searched, and is taken to change it. */
static bool may_change(const Local *local, const Code *from, const Code *end)
{
  enum { LONGEST_STRETCH = 64 };
  Search search = {local, end - from > LONGEST_STRETCH};
  for (const Code *code = from; code != end && !search.found; code++) {
    code_walk(code, find_address, &search);
    search.found |= target_of(code) == local || code->body || code->otherwise;
  }
  return search.found;
}

/* `a = b`, where neither changes in the rest of the block: `b` serves for both, and takes the
 * better name. */
static bool merge_copy(Inlining *inlining, const Code *code, const Code *rest, const Code *end)
{
  if (code->kind != CODE_DECLARE || !code->value || code->value->kind != VALUE_LOCAL)
    return false;
  Local *copy = code->local, *original = code->value->local;
  if (copy->changes || (original->changes && may_change(original, rest, end)))
    return false;
  if (original->temporary && !copy->temporary) {
    original->name = copy->name;
    original->temporary = false;
  }
  original->reads += copy->reads - 1;
  hmput(inlining->aliases, copy, value_local(original));
  if (inlining->offered)
    (void)hmdel(inlining->offered, original);
  return true;
}

/* A declaration without a value is followed by the `if` whose sides each end by giving it one. */
static bool merge_choice(Code *declaration, const Code *code)
{
  if (declaration->kind != CODE_DECLARE || !declaration->local || declaration->value ||
      code->kind != CODE_IF || arrlen(code->body) != 1 || arrlen(code->otherwise) != 1 ||
      target_of(code->body) != declaration->local)
    return false;
  declaration->value = value_choice(code->value, code->body->value, code->otherwise->value);
  declaration->local->changes = false;
  return true;
}

/* Drops the declarations whose locals are gone or, once reads are `counted`, are not read. */
static Code *without_spent(Code *block, bool counted)
{
  size_t kept = 0;
  each (code, block)
    if (code->kind != CODE_DECLARE || (code->local && (!counted || code->local->reads > 0)))
      block[kept++] = *code;
  if (kept == 0)
    return NULL;
  arrsetlen(block, kept);
  return block;
}

static Code *inline_block(Inlining *inlining, Code *block)
{
  Definitions *outer = inlining->offered;
  inlining->offered = NULL;
  Code *result = NULL;
  arrsetcap(result, arrlenu(block));
  each (old, block) {
    Code code = *old;
    code_walk(&code, replace_alias, inlining);
    code.body = inline_block(inlining, code.body);
    code.otherwise = inline_block(inlining, code.otherwise);
    if (arrlen(result) > 0 && merge_choice(&arrlast(result), &code))
      code = arrpop(result);
    inlining->code = &code;
    code_walk(&code, replace_temporary, inlining);
    code_walk(&code, value_merge_masks, NULL);
    if (merge_copy(inlining, &code, old + 1, block + arrlen(block)))
      continue;
    if (code.kind == CODE_DECLARE && code.local->temporary && !code.local->changes &&
        code.local->reads == 1)
      hmput(inlining->offered, code.local, code.value);
    if (code.kind == CODE_IF && does_nothing(code.body))
      code = (Code){CODE_IF, .value = value_not(code.value), .body = code.otherwise};
    arrput(result, code);
  }
  hmfree(inlining->offered);
  arrfree(block);
  inlining->offered = outer;
  return without_spent(result, true);
}

typedef struct {
  Local *key;
  Code *value; /* its declaration */
} Declarations;

static void note_mention(Value *value, void *context)
{
  Declarations **zeros = context;
  if (value->local && *zeros)
    (void)hmdel(*zeros, value->local);
}

/* `x = 0; ...; x += y`, with no use of x between them, becomes `...; x = y`. */
static Code *merge_first_additions(Code *block)
{
  Declarations *zeros = NULL;
  each (code, block) {
    value_walk(code->value, note_mention, &zeros);
    Code *declaration =
        code->kind == CODE_ADD && target_of(code) ? hmget(zeros, target_of(code)) : NULL;
    code_walk(code, note_mention, &zeros);
    code_walk_block(code->body, note_mention, &zeros);
    code_walk_block(code->otherwise, note_mention, &zeros);
    code->body = merge_first_additions(code->body);
    code->otherwise = merge_first_additions(code->otherwise);
    if (declaration) {
      *code = (Code){CODE_DECLARE, .local = declaration->local, .value = code->value};
      declaration->local = NULL;
    } else if (code->kind == CODE_DECLARE && code->value && value_is(code->value, 0)) {
      hmput(zeros, code->local, code);
    }
  }
  hmfree(zeros);
  return without_spent(block, false);
}

static void find_memory(Value *value, void *found)
{
  *(bool *)found |= value->type == IR_POINTER;
}

static bool reads_memory(Value *value)
{
  bool found = false;
  value_walk(value, find_memory, &found);
  return found;
}

/* `a = e; ...; s->a = a`, with no other use of a, becomes `...; s->a = e`. Only declarations and
 * stores may come between, and no store if e reads memory. */
static Code *merge_stores(Code *block)
{
  Declarations *waiting = NULL;
  const Code *last_store = NULL;
  each (code, block) {
    code->body = merge_stores(code->body);
    code->otherwise = merge_stores(code->otherwise);
    const bool is_store = code->place && !target_of(code);
    if ((!is_store && code->kind != CODE_DECLARE) || value_has_effect(code->value) ||
        value_has_effect(code->place)) {
      hmfree(waiting);
    } else if (is_store) {
      Code *declaration = code->value->local ? hmget(waiting, code->value->local) : NULL;
      if (declaration &&
          !(last_store && last_store > declaration && reads_memory(declaration->value))) {
        code->value = declaration->value;
        declaration->local->reads = 0;
      }
      last_store = code;
    } else if (code->value && !code->local->changes && code->local->reads == 1) {
      hmput(waiting, code->local, code);
    }
  }
  hmfree(waiting);
  return without_spent(block, true);
}

void tidy_kernel(Kernel *kernel)
{
  kernel->body = merge_first_additions(kernel->body);
  count_block(kernel->body);
  for (bool changed = true; changed;) {
    changed = false;
    kernel->body = remove_dead(kernel->body, &changed);
  }
  kernel->body = merge_stores(inline_block(&(Inlining){0}, kernel->body));
  if (kernel->body && arrlast(kernel->body).kind == CODE_RETURN && !arrlast(kernel->body).value)
    (void)arrpop(kernel->body);
}
