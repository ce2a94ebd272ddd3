/* Normal bumps in a row add up to a constant, so the posterior is the sum of its products with
 * them. Each product is narrow along the axis, and so is nearly normal. */
#include "samplers/sections.h"

#include "math/dense.h"

enum { MOST_ON_A_SIDE = 6 };
static const double probe_distance = 2, first_spacing = 0.9; /* in sds */
/* Of the log of the fall at a probe, over what a normal would give. */
static const double least_misfit = 0.5;
static const double width_share = 0.65; /* of the spacing */
static const double widening = 1.6, slack_share = 0.8, negligible_fall = 5;

/* How the mode's approximation expects all coordinates to move for one sd of this one. */
static double find_regression(bsm_int size, const bsm_mode *mode, bsm_int axis, double *direction)
{
  double row[BSM_LAPLACE_SIZE];
  const double sd = sqrt(bsm_dot(size, mode->factor + axis * size, mode->factor + axis * size));
  for (bsm_int j = 0; j < size; j++)
    row[j] = mode->factor[axis * size + j] / sd;
  bsm_lower_times(size, mode->factor, row, direction);
  return sd;
}

/* Or -1, if all are nearly normal. */
static bsm_int least_normal_axis(const bsm_density *density, const bsm_mode *mode, double *x)
{
  double direction[BSM_LAPLACE_SIZE], worst = least_misfit;
  bsm_int chosen = -1;
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++)
    for (bsm_int axis = part->first; !part->fields->precision && axis < part->first + part->count;
         axis++) {
      find_regression(density->size, mode, axis, direction);
      double misfit = 0;
      for (int sign = -1; sign <= 1; sign += 2) {
        bsm_copy(density->size, mode->peak.x, x);
        bsm_axpy(density->size, sign * probe_distance, direction, x);
        const double fall =
            mode->peak.log_density - bsm_density_at(density, density->crew->chains[0], x, NULL);
        misfit += fabs(log(fabs(fall) / (probe_distance * probe_distance / 2)));
      }
      chosen = misfit > worst ? axis : chosen;
      worst = fmax(worst, misfit);
    }
  return chosen;
}

typedef struct {
  bsm_density tethered;
  bsm_laplace *laplace;
  bsm_modes *sections;
} Cutter;

/* The tether's height is 1, so masses are comparable while its width keeps pace with the spacing.
 */
static const bsm_mode *cut(Cutter *cutter, const bsm_mode *neighbour, double centre, double spacing)
{
  bsm_density *density = &cutter->tethered;
  const bsm_int size = density->size, axis = density->tether.coordinate;
  bsm_mode section = bsm_mode_new(density);
  density->tether.centre = centre;
  density->tether.precision = 1 / pow(width_share * spacing, 2);
  bsm_copy(size, neighbour->peak.x, section.peak.x);
  section.peak.x[axis] = centre;
  bsm_copy(size * size, neighbour->factor, section.factor);
  section.peak.log_density =
      bsm_density_at(density, density->crew->chains[0], section.peak.x, section.peak.gradient);
  if (!isfinite(section.peak.log_density))
    return NULL;
  bsm_laplace_climb(cutter->laplace, &section);
  bsm_laplace_fit(cutter->laplace, &section);
  if (!section.converged)
    return NULL;
  cutter->sections->list[cutter->sections->count] = section;
  return &cutter->sections->list[cutter->sections->count++];
}

static void cut_side(Cutter *cutter, double centre, double spacing)
{
  const bsm_mode *last = cutter->sections->list;
  const bsm_int axis = cutter->tethered.tether.coordinate;
  double top = last->log_mass;
  bool slack =
      false; /* the density is nearly level, so a wider section will stay where it is put */
  for (bsm_int k = 0; k < MOST_ON_A_SIDE && last->log_mass > top - negligible_fall; k++) {
    const double wider = slack ? widening * spacing : spacing, stride = (spacing + wider) / 2;
    centre += stride;
    spacing = wider;
    const bsm_mode *next = cut(cutter, last, centre, fabs(spacing));
    if (!next)
      return;
    slack = (next->peak.x[axis] - last->peak.x[axis]) / stride > slack_share;
    top = fmax(top, next->log_mass);
    last = next;
  }
}

bsm_modes *bsm_sections_find(const bsm_modes *modes)
{
  const bsm_density *density = modes->density;
  bsm_context *context = density->crew->context;
  const bsm_mode *mode = modes->list;
  double *work = bsm_crew_doubles(density->crew, density->size);
  const bsm_int axis = least_normal_axis(density, mode, work);
  if (axis < 0)
    return NULL;
  const double spacing = first_spacing * find_regression(density->size, mode, axis, work);
  Cutter cutter = {*density, .sections = BSM_NEW(context, bsm_modes, 1)};
  cutter.tethered.tether.coordinate = axis;
  cutter.laplace = bsm_laplace_new(&cutter.tethered);
  *cutter.sections =
      (bsm_modes){density, .list = BSM_NEW(context, bsm_mode, 2 * MOST_ON_A_SIDE + 1)};
  if (!cut(&cutter, mode, mode->peak.x[axis], spacing))
    return NULL;
  cut_side(&cutter, mode->peak.x[axis], -spacing);
  cut_side(&cutter, mode->peak.x[axis], spacing);
  return cutter.sections->count > 2 ? cutter.sections : NULL;
}
