/* A hash table of texts, in the arena, with linear probing. */
#include "data/dictionary.h"

#include "base/context.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct bsm_slot {
  uint32_t hash, length;
  size_t place; /* from 1; 0 in an empty slot */
};

static uint32_t hash_of(bsm_span text)
{
  return (uint32_t)XXH3_64bits(text.start, bsm_span_length(text));
}

static struct bsm_slot *probe(const bsm_dictionary *dictionary, bsm_span text, uint32_t hash)
{
  for (size_t i = hash;; i++) {
    struct bsm_slot *slot = &dictionary->slots[i & (dictionary->slot_count - 1)];
    if (!slot->place || (slot->hash == hash && slot->length == bsm_span_length(text) &&
                         memcmp(dictionary->words[slot->place - 1], text.start, slot->length) == 0))
      return slot;
  }
}

static void enlarge(bsm_context *context, bsm_dictionary *dictionary)
{
  const size_t old_count = dictionary->slot_count, count = old_count ? 2 * old_count : 8;
  struct bsm_slot *old = dictionary->slots, *slots = BSM_NEW(context, struct bsm_slot, count);
  for (size_t i = 0; i < old_count; i++) {
    size_t free_slot = old[i].hash & (count - 1);
    while (old[i].place && slots[free_slot].place)
      free_slot = (free_slot + 1) & (count - 1);
    if (old[i].place)
      slots[free_slot] = old[i];
  }
  bsm_release(old, old_count * sizeof *old);
  dictionary->slots = slots;
  dictionary->slot_count = count;
}

bsm_int bsm_intern(bsm_context *context, bsm_dictionary *dictionary, bsm_span text)
{
  if (2 * dictionary->count >= dictionary->slot_count)
    enlarge(context, dictionary);
  const uint32_t hash = hash_of(text);
  struct bsm_slot *slot = probe(dictionary, text, hash);
  if (!slot->place) {
    const char *copy = bsm_copy_text(context, text.start, bsm_span_length(text));
    *BSM_APPEND(context, dictionary->words, dictionary->count) = copy;
    *slot = (struct bsm_slot){hash, (uint32_t)bsm_span_length(text), dictionary->count};
  }
  return (bsm_int)slot->place - 1;
}

bsm_int bsm_look_up(const bsm_dictionary *dictionary, bsm_span text)
{
  return dictionary->count ? (bsm_int)probe(dictionary, text, hash_of(text))->place - 1 : -1;
}
