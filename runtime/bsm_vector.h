/* Vectors of BSM_LANES doubles, and masks that pick among their lanes.
 *
 * The operators + - * / work on vectors, and & | on masks. All that differs among processors is in
 * this file. It calls builtins directly, since immintrin.h takes longer to parse than a model. */
#ifndef BSM_VECTOR_H
#define BSM_VECTOR_H

#include <math.h>
#include <stdint.h>

#if defined(__AVX512F__) && defined(__AVX512DQ__)
#define BSM_LANES 8
#elif defined(__AVX2__)
#define BSM_LANES 4
#else
#define BSM_LANES 2
#endif

#define BSM_INLINE static inline __attribute__((always_inline))
#define BSM_OUTLINE static __attribute__((noinline, unused))

typedef double bsm_vec __attribute__((vector_size(8 * BSM_LANES)));
typedef double bsm_unaligned __attribute__((vector_size(8 * BSM_LANES), aligned(8)));
typedef long long bsm_bits __attribute__((vector_size(8 * BSM_LANES)));
typedef unsigned long long bsm_unsigned_bits __attribute__((vector_size(8 * BSM_LANES)));

/* `x` in every lane. */
BSM_INLINE bsm_vec bsm_splat(double x)
{
  return x - (bsm_vec){0};
}

BSM_INLINE bsm_vec bsm_load(const double *from)
{
  return *(const bsm_unaligned *)from;
}

BSM_INLINE void bsm_store(double *to, bsm_vec x)
{
  *(bsm_unaligned *)to = x;
}

/* 0, 1, 2, ... */
BSM_INLINE bsm_vec bsm_lane_numbers(void)
{
  static const double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return bsm_load(numbers);
}

/* Each instruction set defines these:
 *
 *   bsm_less, bsm_less_equal, bsm_equal   false of NaN
 *   bsm_mask_bits                         bit l is set if lane l is
 *   bsm_select(mask, a, b)                a where the mask is set, and b elsewhere
 *   bsm_store_if                          touches only the lanes that are set
 *   bsm_vec_min, bsm_vec_max              NaN if the second argument is
 *   bsm_vec_sqrt, bsm_vec_floor
 *   bsm_vec_scale(x, n)                   x 2^n, for whole n of at most 2000 either way
 *   bsm_vec_mantissa, bsm_vec_exponent    x = mantissa 2^exponent, with the mantissa in [1, 2); the
 *                                         exponent of 0 is -inf; one of them is NaN if x < 0 */
#if BSM_LANES == 8

typedef unsigned char bsm_mask;
enum { BSM_USUAL_ROUNDING = 4 };

#ifdef __clang__
#define BSM_AVX512(name, ...) __builtin_ia32_##name##pd512(__VA_ARGS__, BSM_USUAL_ROUNDING)
#define BSM_BLEND(mask, a, b) __builtin_ia32_selectpd_512(mask, a, b)
#else
#define BSM_AVX512(name, ...) BSM_AVX512_MASKED(name, __VA_ARGS__)
#define BSM_BLEND(mask, a, b) __builtin_ia32_movapd512_mask(a, b, mask)
#endif
#define BSM_AVX512_MASKED(name, ...)                                                               \
  __builtin_ia32_##name##pd512_mask(__VA_ARGS__, (bsm_vec){0}, -1, BSM_USUAL_ROUNDING)
#define BSM_COMPARE(a, operator, b, name, code)                                                    \
  __builtin_ia32_cmppd512_mask(a, b, code, -1, BSM_USUAL_ROUNDING)
#define BSM_MASK_BITS(mask) (mask)
#define BSM_MIN(a, b) BSM_AVX512(min, a, b)
#define BSM_MAX(a, b) BSM_AVX512(max, a, b)
#define BSM_SQRT(x) BSM_AVX512(sqrt, x)
#define BSM_FLOOR(x) __builtin_ia32_rndscalepd_mask(x, 9, x, -1, BSM_USUAL_ROUNDING)

#else

typedef bsm_bits bsm_mask;

/* Comparisons go through builtins where they can: gcc 12 fails on some uses of the operators. */
#if BSM_LANES == 4
#define BSM_COMPARE(a, operator, b, name, code) (bsm_mask) __builtin_ia32_cmppd256(a, b, code)
#elif defined(__SSE2__)
#define BSM_COMPARE(a, operator, b, name, code) (bsm_mask) __builtin_ia32_cmp##name##pd(a, b)
#else
#define BSM_COMPARE(a, operator, b, name, code) (bsm_mask)((a) operator(b))
#endif

#if BSM_LANES == 4
#define BSM_BLEND(mask, a, b) __builtin_ia32_blendvpd256(b, a, (bsm_vec)(mask))
#define BSM_MASK_BITS(mask) __builtin_ia32_movmskpd256((bsm_vec)(mask))
#define BSM_MIN(a, b) __builtin_ia32_minpd256(a, b)
#define BSM_MAX(a, b) __builtin_ia32_maxpd256(a, b)
#define BSM_SQRT(x) __builtin_ia32_sqrtpd256(x)
#define BSM_FLOOR(x) __builtin_ia32_roundpd256(x, 9)
#else
#define BSM_BLEND(mask, a, b) (bsm_vec)(((mask) & (bsm_bits)(a)) | (~(mask) & (bsm_bits)(b)))
#define BSM_MASK_BITS(mask) (((mask)[0] & 1) | ((mask)[1] & 2))
#define BSM_MIN(a, b) bsm_select(bsm_less(a, b), a, b)
#define BSM_MAX(a, b) bsm_select(bsm_less(b, a), a, b)
#define BSM_SQRT(x) ((bsm_vec){sqrt((x)[0]), sqrt((x)[1])})
#define BSM_FLOOR(x) ((bsm_vec){floor((x)[0]), floor((x)[1])})
#endif

#endif

BSM_INLINE bsm_mask bsm_less(bsm_vec a, bsm_vec b)
{
  return BSM_COMPARE(a, <, b, lt, 17);
}

BSM_INLINE bsm_mask bsm_less_equal(bsm_vec a, bsm_vec b)
{
  return BSM_COMPARE(a, <=, b, le, 18);
}

BSM_INLINE bsm_mask bsm_equal(bsm_vec a, bsm_vec b)
{
  return BSM_COMPARE(a, ==, b, eq, 0);
}

BSM_INLINE bsm_mask bsm_not(bsm_mask mask)
{
  return (bsm_mask)~mask;
}

/* Every lane, or none. */
BSM_INLINE bsm_mask bsm_mask_of(int holds)
{
  return (bsm_mask){0} - (holds != 0);
}

BSM_INLINE bsm_mask bsm_all_lanes(void)
{
  return bsm_mask_of(1);
}

/* The first `count` lanes, or all of them. */
BSM_INLINE bsm_mask bsm_first_lanes(int64_t count)
{
#if BSM_LANES == 8
  return __builtin_ia32_cmpq512_mask((bsm_bits){0, 1, 2, 3, 4, 5, 6, 7}, (bsm_bits){0} + count, 1,
                                     -1);
#else
  return bsm_less(bsm_lane_numbers(), bsm_splat((double)count));
#endif
}

BSM_INLINE unsigned bsm_mask_bits(bsm_mask mask)
{
#if BSM_LANES == 8 && !defined(__clang__)
  /* gcc 12 may spill a comparison as one byte and reload it as four, unless this parts the two. */
  __asm__("" : "+k"(mask));
#endif
  return (unsigned)BSM_MASK_BITS(mask);
}

BSM_INLINE _Bool bsm_any(bsm_mask mask)
{
  return bsm_mask_bits(mask) != 0;
}

BSM_INLINE _Bool bsm_all(bsm_mask mask)
{
  return bsm_mask_bits(mask) == (1U << BSM_LANES) - 1;
}

/* Runs `lane` over the lanes that are set, in order. */
#define BSM_EACH_LANE(lane, mask)                                                                  \
  for (unsigned rest = bsm_mask_bits(mask), lane; rest && (lane = __builtin_ctz(rest), 1);         \
       rest &= rest - 1)

BSM_INLINE bsm_vec bsm_select(bsm_mask mask, bsm_vec a, bsm_vec b)
{
  return BSM_BLEND(mask, a, b);
}

/* `x` where the mask is set, and 0 elsewhere. */
BSM_INLINE bsm_vec bsm_keep(bsm_mask mask, bsm_vec x)
{
#if BSM_LANES == 8
  return bsm_select(mask, x, bsm_splat(0));
#else
  return (bsm_vec)(mask & (bsm_bits)x);
#endif
}

BSM_INLINE void bsm_store_if(bsm_mask mask, double *to, bsm_vec x)
{
#if BSM_LANES == 8
  __builtin_ia32_storeupd512_mask(to, x, mask);
#else
  if (bsm_all(mask))
    bsm_store(to, x);
  else
    BSM_EACH_LANE (lane, mask)
      to[lane] = x[lane];
#endif
}

BSM_INLINE void bsm_add_if(bsm_mask mask, double *to, bsm_vec x)
{
  bsm_store_if(mask, to, bsm_load(to) + x);
}

BSM_INLINE bsm_vec bsm_vec_min(bsm_vec a, bsm_vec b)
{
  return BSM_MIN(a, b);
}

BSM_INLINE bsm_vec bsm_vec_max(bsm_vec a, bsm_vec b)
{
  return BSM_MAX(a, b);
}

BSM_INLINE bsm_vec bsm_vec_sqrt(bsm_vec x)
{
  return BSM_SQRT(x);
}

BSM_INLINE bsm_vec bsm_vec_floor(bsm_vec x)
{
  return BSM_FLOOR(x);
}

BSM_INLINE bsm_vec bsm_vec_abs(bsm_vec x)
{
  return (bsm_vec)((bsm_bits)x & INT64_MAX);
}

/* Adding this rounds a modest number to a whole one, and leaves that in the low bits. */
#define BSM_ROUNDER 0x1.8p52

#if BSM_LANES == 8

/* One of 16 values, by the low bits of each place. */
BSM_INLINE bsm_vec bsm_look_up(bsm_vec low, bsm_vec high, bsm_bits places)
{
#ifdef __clang__
  return __builtin_ia32_vpermi2varpd512(low, places, high);
#else
  return __builtin_ia32_vpermt2varpd512_mask(places, low, high, -1);
#endif
}

/* Here n may be any number, and is rounded down. */
BSM_INLINE bsm_vec bsm_vec_scale(bsm_vec x, bsm_vec n)
{
  return BSM_AVX512_MASKED(scalef, x, n);
}

BSM_INLINE bsm_vec bsm_vec_mantissa(bsm_vec x)
{
  return BSM_AVX512_MASKED(getmant, x, 12);
}

BSM_INLINE bsm_vec bsm_vec_exponent(bsm_vec x)
{
  return BSM_AVX512_MASKED(getexp, x);
}

#else

/* Two factors, so that each is a normal number. */
BSM_INLINE bsm_vec bsm_vec_scale(bsm_vec x, bsm_vec n)
{
  const bsm_unsigned_bits biased = (bsm_unsigned_bits)(n + (BSM_ROUNDER + 2046)),
                          half = biased >> 1;
  return x * (bsm_vec)(half << 52) * (bsm_vec)((biased - half) << 52);
}

BSM_INLINE bsm_mask bsm_is_tiny(bsm_vec x)
{
  return bsm_less(x, bsm_splat(0x1p-1022));
}

BSM_INLINE bsm_unsigned_bits bsm_normal_bits(bsm_vec x)
{
  return (bsm_unsigned_bits)bsm_select(bsm_is_tiny(x), x * 0x1p54, x);
}

BSM_INLINE bsm_vec bsm_vec_mantissa(bsm_vec x)
{
  return (bsm_vec)((bsm_normal_bits(x) & 0xfffffffffffffULL) | (bsm_unsigned_bits)bsm_splat(1));
}

BSM_INLINE bsm_vec bsm_vec_exponent(bsm_vec x)
{
  const bsm_vec zero = bsm_splat(0);
  const bsm_vec biased = (bsm_vec)(bsm_normal_bits(x) >> 52 | (bsm_unsigned_bits)bsm_splat(0x1p52));
  const bsm_vec usual = biased - (0x1p52 + 1023) - bsm_keep(bsm_is_tiny(x), bsm_splat(54));
  const bsm_vec special = bsm_select(bsm_equal(x, zero), bsm_splat(-INFINITY), x * INFINITY) +
                          bsm_keep(bsm_less(x, zero), bsm_splat(NAN));
  return bsm_select(bsm_less(zero, x) & bsm_less(x, bsm_splat(INFINITY)), usual, special);
}

#endif

/* The sum of the lanes, always in the same order. */
BSM_INLINE double bsm_sum(bsm_vec x)
{
#if BSM_LANES == 8
  x += __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3);
  x += __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5);
#elif BSM_LANES == 4
  x += __builtin_shufflevector(x, x, 2, 3, 0, 1);
#endif
  return x[0] + x[1];
}

/* Where a row starts in a matrix that is stored in tiles of BSM_LANES rows, each column by column.
 */
BSM_INLINE int64_t bsm_tiled_row(int64_t row, int64_t columns)
{
  return (row - row % BSM_LANES) * columns + row % BSM_LANES;
}

/* The sum over k below `count` of numbers[k * step] times the vector that starts k * vector_step
 * doubles into `vectors`. There are four running sums, so that few products wait for another. */
BSM_INLINE bsm_vec bsm_dot(int64_t count, const double *numbers, int64_t step, const void *vectors,
                           int64_t vector_step)
{
#define BSM_TERM(k) (numbers[(k)*step] * bsm_load((const double *)vectors + (k)*vector_step))
  bsm_vec a = {0}, b = {0}, c = {0}, d = {0};
  int64_t k = 0;
  for (; k + 4 <= count; k += 4) {
    a += BSM_TERM(k);
    b += BSM_TERM(k + 1);
    c += BSM_TERM(k + 2);
    d += BSM_TERM(k + 3);
  }
  for (; k < count; k++)
    a += BSM_TERM(k);
  return (a + b) + (c + d);
#undef BSM_TERM
}

BSM_INLINE bsm_bits bsm_whole_numbers(bsm_vec x)
{
  return (bsm_bits)(x + BSM_ROUNDER) - (bsm_bits)bsm_splat(BSM_ROUNDER);
}

/* from[places], where the mask is set, and 0 elsewhere. */
BSM_INLINE bsm_vec bsm_gather(bsm_mask mask, const double *from, bsm_vec places)
{
  const bsm_bits at = bsm_whole_numbers(places);
#if BSM_LANES == 8
  return __builtin_ia32_gatherdiv8df(bsm_splat(0), from, at, mask, 8);
#elif BSM_LANES == 4 && defined(__clang__)
  return __builtin_ia32_gatherq_pd256(bsm_splat(0), from, at, (bsm_vec)mask, 8);
#elif BSM_LANES == 4
  return __builtin_ia32_gatherdiv4df(bsm_splat(0), from, at, (bsm_vec)mask, 8);
#else
  return (bsm_vec){mask[0] ? from[at[0]] : 0, mask[1] ? from[at[1]] : 0};
#endif
}

BSM_INLINE void bsm_scatter(bsm_mask mask, double *to, bsm_vec places, bsm_vec x)
{
  BSM_EACH_LANE (lane, mask)
    to[(int64_t)places[lane]] = x[lane];
}

/* Several lanes may add to one place. Where rows come sorted by group, all of them mostly do. */
BSM_INLINE void bsm_scatter_add(bsm_mask mask, double *to, bsm_vec places, bsm_vec x)
{
  const bsm_bits at = bsm_whole_numbers(places);
  if (bsm_all(mask & bsm_equal(places, bsm_splat(places[0]))))
    to[at[0]] += bsm_sum(x);
  else
    BSM_EACH_LANE (lane, mask)
      to[at[lane]] += x[lane];
}

#endif
