/* Two radix passes over a coarse key put nearly every value in its place. The few runs of equal
 * keys that are out of order are then sorted on their own. */
#include "results/sort.h"

#include "base/kernel.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_DIGIT_BITS = 11, SHORT_RUN = 32 };

/* A key never falls as the value rises. An even scale suits most posteriors. The values' own bits
 * suit any spread of magnitudes, and are used up after a few rounds. */
typedef struct {
  int digit_bits;
  bool even;
  double lo, scale;
  uint64_t lo_bits;
  int shift;
} Keying;

BSM_INLINE uint64_t ordered_bits(double value)
{
  const double without_minus_zero = value + 0.0;
  uint64_t bits;
  memcpy(&bits, &without_minus_zero, sizeof bits);
  return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

BSM_INLINE uint32_t key_of(Keying keying, double value)
{
  return keying.even ? (uint32_t)(int32_t)((value - keying.lo) * keying.scale)
                     : (uint32_t)((ordered_bits(value) - keying.lo_bits) >> keying.shift);
}

static int bit_length(uint64_t number)
{
  return 64 - __builtin_clzll(number | 1);
}

static Keying choose_keying(bsm_int count, double lo, double hi, bool try_even)
{
  Keying keying = {.digit_bits = (bit_length(count) + 7) / 2, .lo = lo};
  if (keying.digit_bits > MOST_DIGIT_BITS)
    keying.digit_bits = MOST_DIGIT_BITS;
  const int key_bits = 2 * keying.digit_bits;
  keying.scale = ((1 << key_bits) - 1) / (hi - lo);
  keying.even = try_even && isnormal(keying.scale);
  keying.lo_bits = ordered_bits(lo);
  const int spare_bits = bit_length(ordered_bits(hi) - keying.lo_bits) - key_bits;
  keying.shift = spare_bits > 0 ? spare_bits : 0;
  return keying;
}

/* Writes the places of the values, in the order of their keys. */
BSM_KERNEL static void order_by_key(const double *values, uint32_t count, Keying keying,
                                    uint32_t *order, uint64_t *pairs)
{
  const uint32_t digits = 1U << keying.digit_bits;
  uint32_t low[1 << MOST_DIGIT_BITS];
  uint32_t high[1 << MOST_DIGIT_BITS];
  memset(low, 0, digits * sizeof *low);
  memset(high, 0, digits * sizeof *high);

  uint32_t *keys = order;
  for (size_t i = 0; i < count; i++)
    keys[i] = key_of(keying, values[i]);
  for (size_t i = 0; i < count; i++) {
    low[keys[i] & (digits - 1)]++;
    high[keys[i] >> keying.digit_bits]++;
  }
  for (uint32_t digit = 0, low_start = 0, high_start = 0; digit < digits; digit++) {
    const uint32_t low_count = low[digit];
    const uint32_t high_count = high[digit];
    low[digit] = low_start;
    high[digit] = high_start;
    low_start += low_count;
    high_start += high_count;
  }
  for (size_t i = 0; i < count; i++)
    pairs[low[keys[i] & (digits - 1)]++] = (uint64_t)(keys[i] >> keying.digit_bits) << 32 | i;
  for (size_t i = 0; i < count; i++)
    order[high[pairs[i] >> 32]++] = (uint32_t)pairs[i];
}

static void insertion_sort(bsm_sorted run, bsm_int count)
{
  for (bsm_int i = 1; i < count; i++) {
    const double value = run.values[i];
    const uint32_t place = run.order[i];
    bsm_int j = i;
    for (; j > 0 && run.values[j - 1] > value; j--) {
      run.values[j] = run.values[j - 1];
      run.order[j] = run.order[j - 1];
    }
    run.values[j] = value;
    run.order[j] = place;
  }
}

static void finish(const double *values, bsm_sorted run, bsm_int count, Keying keying,
                   uint64_t *scratch);

static void sort_run(const double *values, bsm_sorted run, bsm_int count, uint64_t *scratch)
{
  if (count <= SHORT_RUN) {
    insertion_sort(run, count);
    return;
  }
  double lo = run.values[0];
  double hi = lo;
  for (bsm_int i = 1; i < count; i++) {
    lo = run.values[i] < lo ? run.values[i] : lo;
    hi = run.values[i] > hi ? run.values[i] : hi;
  }
  const Keying keying = choose_keying(count, lo, hi, false);
  uint32_t *within = (uint32_t *)(scratch + count);
  order_by_key(run.values, count, keying, within, scratch);
  for (bsm_int i = 0; i < count; i++)
    within[i] = run.order[within[i]];
  memcpy(run.order, within, count * sizeof *within);
  finish(values, run, count, keying, scratch);
}

/* Given an order that is right but for equal keys, fetches the values and mends it. */
static void finish(const double *values, bsm_sorted run, bsm_int count, Keying keying,
                   uint64_t *scratch)
{
  double previous = -INFINITY;
  for (bsm_int i = 0; i < count; i++) {
    const double value = values[run.order[i]];
    run.values[i] = value;
    if (__builtin_expect(value < previous, 0)) {
      const uint32_t key = key_of(keying, value);
      bsm_int start = i;
      while (start > 0 && key_of(keying, run.values[start - 1]) == key)
        start--;
      for (; i + 1 < count && key_of(keying, values[run.order[i + 1]]) == key; i++)
        run.values[i + 1] = values[run.order[i + 1]];
      sort_run(values, (bsm_sorted){run.values + start, run.order + start}, i + 1 - start, scratch);
      previous = run.values[i];
    } else {
      previous = value;
    }
  }
}

void bsm_sort(const double *values, bsm_int count, double lo, double hi, bsm_sorted sorted,
              uint64_t *scratch)
{
  const Keying keying = choose_keying(count, lo, hi, true);
  order_by_key(values, count, keying, sorted.order, scratch);
  finish(values, sorted, count, keying, scratch);
}
