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

/* Or -1, if all are nearly normal. */
static bsm_int least_normal_axis(const bsm_density *density, const bsm_mode *mode, double *x)
{
  double direction[BSM_LAPLACE_SIZE], worst = least_misfit;
  bsm_int chosen = -1;
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++)
    for (bsm_int axis = part->first; !part->fields->precision && axis < part->first + part->count;
         axis++) {
      bsm_mode_regression(density->size, mode, axis, direction);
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

struct bsm_cutter {
  bsm_density tethered;
  bsm_laplace *laplace;
};

bsm_cutter *bsm_cutter_new(const bsm_density *density)
{
  bsm_cutter *cutter = BSM_NEW(density->crew->context, bsm_cutter, 1);
  cutter->tethered = *density;
  cutter->laplace = bsm_laplace_new(&cutter->tethered);
  return cutter;
}

/* The tether's height is 1, so masses are comparable while its width keeps pace with the spacing.
 */
double bsm_cut(bsm_cutter *cutter, bsm_int axis, double centre, double spacing, bsm_mode *section)
{
  bsm_density *density = &cutter->tethered;
  bsm_point *peak = &section->peak;
  density->tether.coordinate = axis;
  density->tether.centre = centre;
  density->tether.precision = 1 / pow(width_share * spacing, 2);
  const double start = bsm_density_at(density, density->crew->chains[0], peak->x, peak->gradient);
  if (!isfinite(start))
    return NAN;
  peak->log_density = start;
  bsm_laplace_climb(cutter->laplace, section);
  bsm_laplace_fit(cutter->laplace, section);
  return section->converged ? peak->log_density - start : NAN;
}

typedef struct {
  bsm_cutter *cutter;
  bsm_int axis;
  bsm_modes *sections;
} Row;

static const bsm_mode *add_section(const Row *row, const bsm_mode *neighbour, double centre,
                                   double spacing)
{
  const bsm_int size = row->sections->density->size;
  bsm_mode section = bsm_mode_new(row->sections->density);
  bsm_copy(size, neighbour->peak.x, section.peak.x);
  section.peak.x[row->axis] = centre;
  bsm_copy(size * size, neighbour->factor, section.factor);
  if (isnan(bsm_cut(row->cutter, row->axis, centre, spacing, &section)))
    return NULL;
  row->sections->list[row->sections->count] = section;
  return &row->sections->list[row->sections->count++];
}

static void cut_side(const Row *row, double centre, double spacing)
{
  const bsm_mode *last = row->sections->list;
  const bsm_int axis = row->axis;
  double top = last->log_mass;
  bool slack =
      false; /* the density is nearly level, so a wider section will stay where it is put */
  for (bsm_int k = 0; k < MOST_ON_A_SIDE && last->log_mass > top - negligible_fall; k++) {
    const double wider = slack ? widening * spacing : spacing, stride = (spacing + wider) / 2;
    centre += stride;
    spacing = wider;
    const bsm_mode *next = add_section(row, last, centre, fabs(spacing));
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
  const double spacing = first_spacing * bsm_mode_regression(density->size, mode, axis, work);
  const Row row = {bsm_cutter_new(density), axis, BSM_NEW(context, bsm_modes, 1)};
  *row.sections = (bsm_modes){density, .list = BSM_NEW(context, bsm_mode, 2 * MOST_ON_A_SIDE + 1)};
  if (!add_section(&row, mode, mode->peak.x[axis], spacing))
    return NULL;
  cut_side(&row, mode->peak.x[axis], -spacing);
  cut_side(&row, mode->peak.x[axis], spacing);
  return row.sections->count > 2 ? row.sections : NULL;
}
