/* The model's graph: an arrow to each variable from those that its statements read. */
#include <string.h>

#include "report/figures.h"
#include "report/layout.h"
#include "report/markup.h"
#include "rewrite/joint.h"
#include "runs/simulate.h"

enum { MOST_NODES = 60, MOST_EDGES = 150, LONGEST_NAME = 150 };

typedef struct {
  const Variable *variable; /* NULL for a `require` or a `factor` */
  const char *name, *remark, *style;
  bool loops; /* an element depends on others */
} Vertex;

typedef struct {
  const Opened *run;
  Vertex *vertices;
  const char **plates;
  Layout layout;
} Diagram;

/* "n = 250", "12 counties", "0..1" or "n × K". */
static const char *plate_of(const Opened *run, const Variable *variable)
{
  const bsm_shape shape = opened_shape(run, variable);
  Text text = {0};
  for (int a = 0; a < shape.rank; a++) {
    const Axis *axis = &variable->axes[a];
    const bsm_extent range = shape.axes[a];
    Variable **sizes = expr_variables(axis->hi);
    const bool named = arrlen(sizes) == 1 && sizes[0]->type == TYPE_SIZE && range.lo == 1 &&
                       evaluate(run->environment, expr_ref(sizes[0], NULL)) == (double)range.extent;
    text_add(&text, "%s", a ? " × " : "");
    if (axis->labels)
      text_add(&text, "%s %s", markup_count(range.extent), axis->labels->name);
    else if (named && shape.rank == 1)
      text_add(&text, "%s = %s", sizes[0]->name, markup_count(range.extent));
    else if (named)
      text_add(&text, "%s", sizes[0]->name);
    else
      text_add(&text, "%lld..%lld", (long long)range.lo, (long long)(range.lo + range.extent - 1));
  }
  return markup_shorten(text_string(&text), LABEL_SIZE, 2 * LONGEST_NAME);
}

static int group_of(Diagram *diagram, const Variable *variable)
{
  if (!variable || !variable->axes)
    return -1;
  const char *plate = plate_of(diagram->run, variable);
  for (int k = 0; k < arrlen(diagram->plates); k++)
    if (strcmp(diagram->plates[k], plate) == 0)
      return k;
  arrput(diagram->plates, plate);
  arrput(diagram->layout.groups, (LayoutGroup){.label_width = markup_width(plate, LABEL_SIZE)});
  return (int)arrlen(diagram->plates) - 1;
}

static int add_vertex(Diagram *diagram, Vertex vertex)
{
  vertex.name = markup_shorten(vertex.name, NAME_SIZE, LONGEST_NAME);
  vertex.remark = markup_shorten(vertex.remark, LABEL_SIZE, LONGEST_NAME);
  const double text =
      fmax(markup_width(vertex.name, NAME_SIZE + 1), markup_width(vertex.remark, LABEL_SIZE));
  const LayoutNode node = {text + (*vertex.remark ? 26 : 20),
                           .group = group_of(diagram, vertex.variable)};
  arrput(diagram->vertices, vertex);
  arrput(diagram->layout.nodes, node);
  return (int)arrlen(diagram->vertices) - 1;
}

static int vertex_of(Diagram *diagram, const Variable *variable)
{
  each (vertex, diagram->vertices)
    if (vertex->variable == variable)
      return (int)(vertex - diagram->vertices);
  const char *law = "";
  each (statement, variable->declaration->statements)
    each (branch, (*statement)->branches)
      law = !*law || strcmp(law, branch->distribution) == 0 ? branch->distribution : "a choice";
  const char *style = variable->declaration->observed  ? "observed"
                      : variable->role == ROLE_UNKNOWN ? "unknown"
                      : variable->role == ROLE_NAMED   ? "named"
                                                       : "given";
  return add_vertex(diagram, (Vertex){variable, variable->name, law, .style = style});
}

static void add_edge(Diagram *diagram, int from, int to)
{
  each (edge, diagram->layout.edges)
    if (edge->from == from && edge->to == to)
      return;
  arrput(diagram->layout.edges, ((LayoutEdge){from, .to = to}));
}

/* Sizes show as plates. */
static bool is_drawn(const Variable *variable)
{
  if (!variable || !variable->declaration)
    return false;
  return variable->role != ROLE_INPUT ||
         (variable->declaration->kind == INPUT_VALUE && variable->type != TYPE_SIZE);
}

static void add_statement(Diagram *diagram, const Statement *statement)
{
  const Variable *own = statement->target ? statement->target->variable : NULL;
  const char *word = statement->kind == STATEMENT_REQUIRE ? "require" : "factor";
  const int to =
      own ? vertex_of(diagram, own)
          : add_vertex(diagram, (Vertex){NULL, word, format("line %d", statement->span.line),
                                         .style = "named"});
  each (use, statement->uses)
    if (is_drawn(use->variable) && use->variable != own)
      add_edge(diagram, vertex_of(diagram, use->variable), to);
  diagram->vertices[to].loops |= own && variables_have(simulate_parents(statement), own);
}

static void draw_arrowhead(Text *out, double x, double y, double dx, double dy)
{
  text_add(out,
           "<path class=\"arrow\" d=\"M0 0l-7 3v-6z\" transform=\"translate(%.1f %.1f) "
           "rotate(%.0f)\"/>\n",
           x, y, atan2(dy, dx) * 180 / M_PI);
}

/* Where an edge meets a node: towards its other end, but short of the rounded corner. */
static double port(const LayoutNode *node, double towards)
{
  const double reach = fmax(node->width / 2 - 12, 3);
  return node->x + reach * tanh((towards - node->x) / (3 * reach + 60));
}

static void draw_edge(Text *out, const LayoutNode *nodes, const LayoutEdge *edge)
{
  const LayoutNode *from = &nodes[edge->from], *to = &nodes[edge->to];
  const double half = (from->layer < to->layer ? 0.5 : -0.5) * LAYOUT_NODE_HEIGHT;
  const double aside = half < 0 ? 8 : 0;
  double x = port(from, edge->bends ? nodes[edge->bends[0]].x : to->x) + aside, y = from->y + half;
  text_add(out, "<path class=\"edge\" d=\"M%.1f %.1f", x, y);
  each (bend, edge->bends) {
    const LayoutNode *next = &nodes[*bend];
    const double reach = (next->y - half / 2 - y) / 2;
    text_add(out, "C%.1f %.1f %.1f %.1f %.1f %.1fv%.1f", x, y + reach, next->x, y + reach, next->x,
             next->y - half / 2, half);
    x = next->x;
    y = next->y + half / 2;
  }
  const double end_x = port(to, x) + aside, end_y = to->y - half * 1.05;
  const double bow = edge->bends ? (end_y - y) / 3 : 0;
  const double dx = end_x - x, dy = end_y - y - bow, length = hypot(dx, dy);
  text_add(out, "Q%.1f %.1f %.1f %.1f\"/>\n", x, y + bow, end_x - 5 * dx / length,
           end_y - 5 * dy / length);
  draw_arrowhead(out, end_x, end_y, dx, dy);
}

static void draw_vertex(Text *out, const Vertex *vertex, const LayoutNode *node)
{
  const double half = LAYOUT_NODE_HEIGHT / 2.0, right = node->x + node->width / 2;
  const bool random = *vertex->remark && vertex->variable;
  if (vertex->loops) {
    text_add(out, "<path class=\"edge\" d=\"M%.1f %.1fc17 10 17 -26 4 -18\"/>\n", right - 3,
             node->y + 9);
    draw_arrowhead(out, right - 3, node->y - 7, -2, 1);
  }
  text_add(out,
           "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" rx=\"%.0f\"/>\n",
           vertex->style, right - node->width, node->y - half, node->width, LAYOUT_NODE_HEIGHT,
           random ? half : 3);
  svg_text(out, random ? "name strong middle" : "name middle", node->x,
           node->y + (*vertex->remark ? -2 : 4), vertex->name);
  if (*vertex->remark)
    svg_text(out, "middle", node->x, node->y + 12, vertex->remark);
}

/* In the corner that the edges leaving the plate keep away from. */
static void label_plate(Text *out, const Layout *layout, int number, const char *label)
{
  const LayoutGroup *group = &layout->groups[number];
  double lean = 0;
  each (edge, layout->edges)
    if (layout->nodes[edge->from].group == number && layout->nodes[edge->to].group != number)
      lean += layout->nodes[edge->to].x - (group->left + group->width / 2);
  svg_text(out, lean > 0 ? "halo" : "end halo", group->left + (lean > 0 ? 6 : group->width - 6),
           group->top + group->height - 6, label);
}

Figure *figure_graph(Report *report)
{
  Diagram diagram = {.run = report->run};
  const Layout *layout = &diagram.layout;
  each (statement, report->run->model->statements) {
    add_statement(&diagram, *statement);
    if (arrlen(layout->nodes) > MOST_NODES || arrlen(layout->edges) > MOST_EDGES)
      return report_excuse(report, "The model has too many variables for a readable graph.");
  }
  if (!diagram.vertices)
    return report_excuse(report, "The model has no statements to draw.");
  layout_arrange(&diagram.layout);
  Figure figure = {
      "The model's graph",
      "Arrows lead from what a statement reads to what it defines. Rounded nodes have a "
      "distribution, and are shaded if observed; grey ones are given, and plain ones "
      "computed. A box is a plate: its contents repeat.",
      .width = ceil(layout->width) + 12, .height = layout->height};
  each (group, layout->groups)
    svg_rectangle(&figure.body, "plate", group->left, group->top, group->width, group->height);
  each (edge, layout->edges)
    draw_edge(&figure.body, layout->nodes, edge);
  for (int k = 0; k < arrlen(diagram.plates); k++)
    label_plate(&figure.body, layout, k, diagram.plates[k]);
  each (vertex, diagram.vertices)
    draw_vertex(&figure.body, vertex, &layout->nodes[vertex - diagram.vertices]);
  return figure_alone(figure);
}
