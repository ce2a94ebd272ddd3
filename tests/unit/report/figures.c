/* The parts of figures: text, ticks, bins, contours and the layout of graphs. */
#include <stdlib.h>
#include <string.h>

#include "../suite.h"
#include "random/rng.h"
#include "report/contour.h"
#include "report/layout.h"
#include "report/markup.h"

START_TEST(text_stays_text)
{
  ck_assert_str_eq(markup_escape("<b a=\"1\">&'θ"), "&#60;b a=&#34;1&#34;&#62;&#38;&#39;θ");
  ck_assert_str_eq(markup_escape("a\033\xff\xc2\x85\xef\xbf\xbf\n"), "a\uFFFD\uFFFD\uFFFD\uFFFD\n");
  ck_assert_str_eq(markup_escape("\xe2\x82"), "\uFFFD\uFFFD");
}
END_TEST

START_TEST(long_names_keep_both_ends)
{
  const char *name = "a[ααααααααααααααααααααααααααααααααααααα 17]";
  const char *brief = markup_shorten(name, 13, 120);
  ck_assert_double_le(markup_width(brief, 13), 120);
  ck_assert(strncmp(brief, "a[α", 4) == 0 && strstr(brief, "α…α") && strstr(brief, "17]"));
  ck_assert_str_eq(markup_escape(brief), brief);
  ck_assert_str_eq(markup_shorten("mu", 13, 120), "mu");
  ck_assert_str_eq(markup_count(1002003), "1,002,003");
}
END_TEST

static const char *labels(double lo, double hi, int most, bool whole)
{
  Text text = {0};
  const Tick *ticks = scale_ticks((Extent){lo, hi}, most, whole);
  each (tick, ticks)
    text_add(&text, "%s%s", tick == ticks ? "" : " ", tick->label);
  return text_string(&text);
}

START_TEST(ticks_are_round)
{
  ck_assert_str_eq(labels(0, 1, 6, false), "0 0.2 0.4 0.6 0.8 1.0");
  ck_assert_str_eq(labels(-0.12, 0.31, 5, false), "−0.1 0 0.1 0.2 0.3");
  ck_assert_str_eq(labels(-0.5, 2.5, 10, true), "0 1 2");
  ck_assert_str_eq(labels(0.9e-7, 2.1e-7, 3, false), "1e−7 1.5e−7 2e−7");
  ck_assert_str_eq(labels(0, 4.2e9, 3, false), "0 2e9 4e9");
  ck_assert_str_eq(labels(2459000.1, 2459000.35, 3, false), "2459000.1 2459000.2 2459000.3");
}
END_TEST

START_TEST(ticks_differ_at_any_scale)
{
  bsm_rng rng;
  bsm_rng_start(&rng, 1, 0);
  for (int trial = 0; trial < 3000; trial++) {
    const double lo = bsm_rng_normal(&rng) * pow(10, 560 * bsm_rng_uniform(&rng) - 280);
    const double width = fabs(lo) * pow(10, 4 - 22 * bsm_rng_uniform(&rng));
    const Extent extent = extent_padded((Extent){lo, lo + width}, 0);
    const int most = 2 + trial % 9;
    const Tick *ticks = scale_ticks(extent, most, false);
    ck_assert(arrlen(ticks) >= 1 && arrlen(ticks) <= most);
    each (tick, ticks) {
      ck_assert_double_le(fabs(tick->value - extent.lo), 1.1 * (extent.hi - extent.lo));
      if (tick > ticks)
        ck_assert_str_ne(tick->label, tick[-1].label);
    }
  }
}
END_TEST

START_TEST(bins_hold_equally_many_whole_numbers)
{
  double *values = NULL;
  for (int k = 0; k < 100; k++)
    arrput(values, 3 + k);
  arrput(values, NAN);
  const Bins bins = bins_over(sample_extent(sample_sorted(values)), 30, true);
  ck_assert_int_eq(bins.count, 25);
  const double *shares = bins_shares(bins, values);
  each (share, shares)
    ck_assert_double_eq_tol(*share, 0.04, 1e-12);
  ck_assert_double_eq(sample_spread(values).low, 27.75);
}
END_TEST

/* Half of a normal cloud is within a Mahalanobis distance of sqrt(2 log 2), however thin it is. */
START_TEST(contours_hold_their_share)
{
  const double r = _i == 0 ? 0 : 0.999, rest = sqrt(1 - r * r);
  bsm_rng rng;
  bsm_rng_start(&rng, 2, 0);
  double *x = NULL, *y = NULL;
  for (int k = 0; k < 8000; k++) {
    const double z = bsm_rng_normal(&rng);
    arrput(x, z);
    arrput(y, r * z + rest * bsm_rng_normal(&rng));
  }
  const Contour contour = contour_of(x, y, (Extent){-3.5, 3.5}, (Extent){-3.5, 3.5}, 0.5);
  ck_assert_int_gt(arrlen(contour.x), 60);
  for (ptrdiff_t k = 0; k < arrlen(contour.x); k++)
    if (!isnan(contour.x[k]))
      ck_assert_double_eq_tol(hypot(contour.x[k], (contour.y[k] - r * contour.x[k]) / rest),
                              sqrt(2 * log(2)), 0.15);
}
END_TEST

static LayoutGroup box_of(const LayoutNode *node)
{
  return (LayoutGroup){0, node->x - node->width / 2, node->y - LAYOUT_NODE_HEIGHT / 2.0,
                       node->width, LAYOUT_NODE_HEIGHT};
}

static bool overlap(LayoutGroup a, LayoutGroup b)
{
  return a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height &&
         b.top < a.top + a.height;
}

static bool holds(LayoutGroup outer, LayoutGroup inner)
{
  return outer.left <= inner.left && inner.left + inner.width <= outer.left + outer.width &&
         outer.top <= inner.top && inner.top + inner.height <= outer.top + outer.height;
}

/* The last edge closes a cycle. */
static Layout random_graph(int seed)
{
  bsm_rng rng;
  bsm_rng_start(&rng, (uint64_t)seed, 0);
  const int count = 4 + seed, groups = seed % 4;
  Layout layout = {0};
  for (int k = 0; k < groups; k++)
    arrput(layout.groups, (LayoutGroup){.label_width = 60 * k});
  for (int k = 0; k < count; k++) {
    const int group = k < groups ? k : (int)bsm_rng_below(&rng, groups + 1) - 1;
    arrput(layout.nodes, ((LayoutNode){30 + 80 * bsm_rng_uniform(&rng), .group = group}));
    for (int parent = 0; k > 0 && parent < 2; parent++)
      arrput(layout.edges, ((LayoutEdge){(int)bsm_rng_below(&rng, k), .to = k}));
  }
  ck_assert_ptr_nonnull(layout.edges);
  const LayoutEdge back = {arrlast(layout.edges).to, .to = arrlast(layout.edges).from};
  arrput(layout.edges, back);
  return layout;
}

START_TEST(graphs_are_tidy)
{
  Layout layout = random_graph(_i);
  layout_arrange(&layout);
  const LayoutGroup page = {.width = layout.width, .height = layout.height};
  each (edge, layout.edges) {
    const int drop = layout.nodes[edge->to].layer - layout.nodes[edge->from].layer;
    if (edge != &arrlast(layout.edges))
      ck_assert_int_eq(arrlen(edge->bends), drop - 1);
  }
  each (node, layout.nodes) {
    ck_assert(holds(page, box_of(node)));
    for (const LayoutNode *other = layout.nodes; other < node; other++)
      ck_assert(!overlap(box_of(node), box_of(other)));
    each (group, layout.groups)
      ck_assert(node->group == group - layout.groups ? holds(*group, box_of(node))
                                                     : !overlap(*group, box_of(node)));
  }
  each (group, layout.groups)
    for (const LayoutGroup *other = layout.groups; other < group; other++)
      ck_assert(!overlap(*group, *other));
}
END_TEST

START_TEST(chains_do_not_cross)
{
  Layout layout = {0};
  for (int k = 0; k < 6; k++)
    arrput(layout.nodes, ((LayoutNode){50, .group = -1}));
  for (int k = 0; k < 3; k++)
    arrput(layout.edges, ((LayoutEdge){k, .to = 5 - k}));
  layout_arrange(&layout);
  each (edge, layout.edges)
    ck_assert_double_eq_tol(layout.nodes[edge->from].x, layout.nodes[edge->to].x, 5);
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("figures");
  TCase *tests = tcase_create("figures");
  tcase_add_checked_fixture(tests, session_begin, session_end);
  tcase_set_timeout(tests, 120);
  tcase_add_test(tests, text_stays_text);
  tcase_add_test(tests, long_names_keep_both_ends);
  tcase_add_test(tests, ticks_are_round);
  tcase_add_test(tests, ticks_differ_at_any_scale);
  tcase_add_test(tests, bins_hold_equally_many_whole_numbers);
  tcase_add_loop_test(tests, contours_hold_their_share, 0, 2);
  tcase_add_loop_test(tests, graphs_are_tidy, 0, 20);
  tcase_add_test(tests, chains_do_not_cross);
  suite_add_tcase(suite, tests);
  return suite;
}
