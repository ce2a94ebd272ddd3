/* Jumps between modes. Each mode owns the points that its normal approximation explains best, and
 * a jump carries a point to the one with the same standard coordinates in another mode. */
#include "samplers/moves.h"

#include <math.h>

enum { FEWEST_TRIES = 400 };

typedef struct {
  double tries, jumps;
} Account;

typedef struct {
  Account account;
  double *x, *there, *z;
} Seat;

typedef struct {
  bsm_move move;
  const bsm_modes *modes;
  Seat **seats;
} Jumps;

static const bsm_mode *owner_of(const bsm_modes *modes, const double *x, double *z)
{
  const bsm_mode *owner = modes->list;
  double best = -INFINITY;
  for (const bsm_mode *mode = modes->list; mode < modes->list + modes->count; mode++) {
    const double score =
        mode->peak.log_density - bsm_mode_whiten(modes->density->size, mode, x, z) / 2;
    if (score > best) {
      best = score;
      owner = mode;
    }
  }
  return owner;
}

static void step(bsm_move *move, bsm_chain *chain, const bsm_phase *phase, bsm_draw *draw)
{
  const Jumps *self = (const Jumps *)move;
  const bsm_modes *modes = self->modes;
  const bsm_density *density = modes->density;
  Seat *seat = self->seats[chain->index];
  if (phase->stage == BSM_FITTING)
    return;
  bsm_density_read(density, chain, seat->x);
  const bsm_mode *from = owner_of(modes, seat->x, seat->z);
  const bsm_mode *to = &modes->list[bsm_rng_below(&chain->rng, modes->count)];
  if (to == from || !isfinite(bsm_mode_whiten(density->size, from, seat->x, seat->z)))
    return;
  bsm_mode_colour(density->size, to, seat->z, seat->there);
  seat->account.tries++;
  if (owner_of(modes, seat->there, seat->z) != to)
    return;
  const double here = bsm_density_at(density, chain, seat->x, NULL) + from->log_volume;
  const double there = bsm_density_at(density, chain, seat->there, NULL) + to->log_volume;
  const bool jumps = bsm_chain_accepts(chain, there - here);
  seat->account.jumps += jumps;
  draw->repeated &= !jumps;
  bsm_density_write(density, chain, jumps ? seat->there : seat->x);
  bsm_density_restore(density, chain);
}

static void carry(bsm_move *move, bsm_chain *chain, bsm_parcel *parcel)
{
  bsm_parcel_carry(parcel, &((Jumps *)move)->seats[chain->index]->account, sizeof(Account));
}

static const char *find_fault(bsm_move *move)
{
  const Jumps *self = (const Jumps *)move;
  const bsm_modes *modes = self->modes;
  const bsm_crew *crew = modes->density->crew;
  Account all = {0};
  for (bsm_int c = 0; c < crew->count; c++) {
    all.tries += self->seats[c]->account.tries;
    all.jumps += self->seats[c]->account.jumps;
  }
  const double share = exp(modes->list[1].log_mass - modes->list[0].log_mass);
  if (all.jumps > 0 || all.tries * share < FEWEST_TRIES / 10.0 || all.tries < FEWEST_TRIES)
    return NULL;
  return bsm_format(crew->context, "no chain could pass between the %lld modes of %s",
                    (long long)modes->count,
                    bsm_crew_names(crew, crew->sampled, crew->sampled_count));
}

bsm_move *bsm_jumps_new(const bsm_modes *modes)
{
  const bsm_crew *crew = modes->density->crew;
  const bsm_int size = modes->density->size;
  Jumps *self = BSM_NEW(crew->context, Jumps, 1);
  *self = (Jumps){{bsm_format(crew->context, "jumps among %lld modes", (long long)modes->count),
                   step, .carry = carry, .find_fault = find_fault},
                  modes,
                  BSM_NEW(crew->context, Seat *, crew->count)};
  for (bsm_int c = 0; c < crew->count; c++) {
    self->seats[c] = bsm_crew_bytes(crew, sizeof(Seat));
    *self->seats[c] = (Seat){.x = bsm_crew_doubles(crew, size),
                             .there = bsm_crew_doubles(crew, size),
                             .z = bsm_crew_doubles(crew, size)};
  }
  return &self->move;
}
