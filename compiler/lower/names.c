/* Keeps the model's names, but for those that C, its headers or the runtime have taken. */
#include "lower/names.h"

#include <string.h>

#include "algebra/functions.h"

static const char *const RESERVED =
    " alignas alignof asm auto bool break case char const constexpr continue default do double else"
    " enum extern false float for goto if inline int long nullptr register restrict return short"
    " signed sizeof static static_assert struct switch thread_local true typedef typeof"
    " typeof_unqual union unsigned void volatile while Data State INFINITY NAN NULL MAXFLOAT HUGE"
    " linux unix i386 math_errhandling M_E M_El ";

static const char *const RESERVED_PREFIXES[] = {"_",     "bsm_", "BSM_", "FP_",  "HUGE_",
                                                "MATH_", "SNAN", "M_PI", "M_LN", "M_SQRT",
                                                "M_LOG", "M_1_", "M_2_", "M_Ef"};

/* The limits of stdint.h, such as INT_LEAST8_MAX. */
static const char *const LIMIT_PREFIXES[] = {"INT",   "UINT",   "SIZE_",      "PTRDIFF_",
                                             "WINT_", "WCHAR_", "SIG_ATOMIC_"};

static bool starts_with_any(const char *name, const char *const *prefixes, size_t count)
{
  for (size_t k = 0; k < count; k++)
    if (strncmp(name, prefixes[k], strlen(prefixes[k])) == 0)
      return true;
  return false;
}
#define STARTS_WITH(name, list) starts_with_any(name, list, sizeof(list) / sizeof *(list))

static bool is_digit(char c)
{
  return c >= '0' && c <= '9';
}

static const char *safe_name(const char *wish)
{
  char *name = format("%s", wish);
  for (char *c = name; *c; c++)
    if (!(*c & 0x80) && !is_digit(*c) && ((*c | 0x20) < 'a' || (*c | 0x20) > 'z'))
      *c = '_';
  if (!*name || is_digit(*name) || STARTS_WITH(name, RESERVED_PREFIXES) ||
      (STARTS_WITH(name, LIMIT_PREFIXES) && strchr(name, '_')))
    return format("the_%s", name);
  return strstr(RESERVED, format(" %s ", name)) ? format("%s_", name) : name;
}

static void count_claim(Names *names, const char *name, int change)
{
  const int count = shget(names->claims, name) + change;
  shput(names->claims, name, count);
}

static void hold(Names *names, const char *name)
{
  count_claim(names, name, 1);
  arrput(names->history, name);
}

const char *names_claim(Names *names, const char *wish)
{
  const char *base = safe_name(wish), *name = base;
  const char *joint = is_digit(base[strlen(base) - 1]) ? "_" : "";
  for (int number = shget(names->claims, base) + 1; shget(names->claims, name) > 0; number++)
    name = safe_name(format("%s%s%d", base, joint, number));
  hold(names, name);
  if (name != base)
    hold(names, base);
  return name;
}

void names_reserve_functions(Names *names)
{
  for (Function function = 0; function < FN_COUNT; function++)
    hold(names, function_symbol(function));
  hold(names, "sqrt");
  hold(names, "pow");
  hold(names, "main");
}

static void release(Names *names, ptrdiff_t kept)
{
  while (arrlen(names->history) > kept)
    count_claim(names, arrpop(names->history), -1);
}

static void settle_block(Names *names, const Code *block)
{
  const ptrdiff_t outer = arrlen(names->history);
  each (code, block) {
    const ptrdiff_t before = arrlen(names->history);
    if (code->local)
      code->local->name = names_claim(names, code->local->name);
    settle_block(names, code->body);
    settle_block(names, code->otherwise);
    if (code->kind == CODE_FOR)
      release(names, before);
  }
  release(names, outer);
}

void names_settle_locals(Kernel *kernel)
{
  Names names = {0};
  names_reserve_functions(&names);
  each (parameter, kernel->parameters)
    (*parameter)->name = names_claim(&names, (*parameter)->name);
  settle_block(&names, kernel->body);
}
