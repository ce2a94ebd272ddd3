/* Each group, and each node outside one, is a rigid block. Blocks move towards their neighbours,
 * and then apart; of several starting orders, the one whose edges are shortest and cross least
 * wins. */
#include "report/layout.h"

#include <assert.h>
#include <math.h>

#include "base/session.h"

enum { GAP = 24, BEND_WIDTH = 4, PADDING = 13, LABEL_ROOM = 24, MARGIN = 4 };
enum { STARTS = 12, ROUNDS = 24, PUSHES = 12, CROSSING_COST = 90 };

typedef struct {
  int *members;
  int top, bottom; /* layers */
  double x, width;
  bool boxed;
} Block;

typedef struct {
  int upper, lower;
} Link;

typedef struct {
  LayoutNode *nodes;
  Link *links; /* between neighbouring layers */
  Block *blocks;
  int *order; /* of the blocks, from the left */
} Board;

static bool reaches(const LayoutEdge *edges, int from, int to, bool *seen)
{
  if (from == to)
    return true;
  seen[from] = true;
  each (edge, edges)
    if (edge->from == from && !seen[edge->to] && reaches(edges, edge->to, to, seen))
      return true;
  return false;
}

/* Each node goes below its parents, and then as near to its children as it can. */
static void assign_layers(Layout *layout)
{
  LayoutNode *nodes = layout->nodes;
  const ptrdiff_t count = arrlen(nodes);
  LayoutEdge *downward = NULL;
  each (edge, layout->edges)
    if (!reaches(downward, edge->to, edge->from, session_alloc((size_t)count * sizeof(bool))))
      arrput(downward, *edge);
  for (ptrdiff_t pass = 0; pass < count; pass++)
    each (edge, downward)
      if (nodes[edge->to].layer <= nodes[edge->from].layer)
        nodes[edge->to].layer = nodes[edge->from].layer + 1;
  for (ptrdiff_t step = 0; step < count * count; step++) {
    const ptrdiff_t k = step % count;
    int nearest = -1, pull = 0;
    each (edge, downward) {
      pull += (edge->from == k) - (edge->to == k);
      if (edge->from == k && (nearest < 0 || nodes[edge->to].layer < nearest))
        nearest = nodes[edge->to].layer;
    }
    if (nearest > 0 && pull > 0)
      nodes[k].layer = nearest - 1;
  }
}

static void add_member(Board *board, int block, int node)
{
  assert(block < arrlen(board->blocks));
  Block *b = &board->blocks[block];
  const int layer = board->nodes[node].layer;
  b->top = !b->members || layer < b->top ? layer : b->top;
  b->bottom = layer > b->bottom ? layer : b->bottom;
  arrput(b->members, node);
}

static void add_node(Board *board, int node)
{
  const int group = board->nodes[node].group;
  if (group < 0)
    arrput(board->blocks, (Block){0});
  add_member(board, group < 0 ? (int)arrlen(board->blocks) - 1 : group, node);
}

static bool spans(const Board *board, int group, int layer)
{
  return group >= 0 && board->blocks[group].top <= layer && layer <= board->blocks[group].bottom;
}

/* A long edge gets a narrow node in each layer that it passes, within the box of one of its ends.
 */
static void add_links(Board *board, LayoutEdge *edge)
{
  const LayoutNode from = board->nodes[edge->from], to = board->nodes[edge->to];
  int upper = edge->from;
  for (int layer = from.layer + 1; layer < to.layer; layer++) {
    const int group = spans(board, to.group, layer)     ? to.group
                      : spans(board, from.group, layer) ? from.group
                                                        : -1;
    const int bend = (int)arrlen(board->nodes);
    arrput(board->nodes, ((LayoutNode){BEND_WIDTH, group, .layer = layer}));
    add_node(board, bend);
    arrput(edge->bends, bend);
    arrput(board->links, ((Link){upper, bend}));
    upper = bend;
  }
  if (from.layer < to.layer)
    arrput(board->links, ((Link){upper, edge->to}));
}

static double row_width(const Board *board, const Block *block, int layer)
{
  double width = -GAP;
  each (member, block->members)
    width += board->nodes[*member].layer == layer ? board->nodes[*member].width + GAP : 0;
  return width;
}

/* An insertion sort, which keeps ties as they are. */
static void sort_by(int *items, const double *keys)
{
  for (ptrdiff_t k = 1; k < arrlen(items); k++)
    for (ptrdiff_t j = k; j > 0 && keys[items[j]] < keys[items[j - 1]]; j--) {
      const int moved = items[j];
      items[j] = items[j - 1];
      items[j - 1] = moved;
    }
}

/* Each row keeps together, as near to where its members want to be as the block allows. */
static void place_members(Board *board, const Block *block, const double *wanted)
{
  sort_by(block->members, wanted);
  for (int layer = block->top; layer <= block->bottom; layer++) {
    const double width = row_width(board, block, layer);
    const double slack = fmax(0, (block->width - width) / 2 - (block->boxed ? PADDING : 0));
    double sum = 0, count = 0;
    each (member, block->members)
      if (board->nodes[*member].layer == layer) {
        sum += wanted[*member] - block->x;
        count++;
      }
    double x = block->x - width / 2 + fmin(fmax(sum / fmax(count, 1) / 2, -slack), slack);
    each (member, block->members) {
      LayoutNode *node = &board->nodes[*member];
      if (node->layer != layer)
        continue;
      node->x = x + node->width / 2;
      x += node->width + GAP;
    }
  }
}

/* Overlapping blocks part, the left one taking `share` of the move. With 0, none overlaps after. */
static void push_apart(const Board *board, double share)
{
  for (ptrdiff_t k = 1; k < arrlen(board->order); k++)
    for (ptrdiff_t j = 0; j < k; j++) {
      Block *left = &board->blocks[board->order[j]], *right = &board->blocks[board->order[k]];
      const double overlap = left->x + (left->width + right->width) / 2 + GAP - right->x;
      if (overlap > 0 && left->top <= right->bottom && right->top <= left->bottom) {
        left->x -= share * overlap;
        right->x += (1 - share) * overlap;
      }
    }
}

static void settle(Board *board, const double *wanted, const double *goals)
{
  for (ptrdiff_t b = 0; b < arrlen(board->blocks); b++)
    board->blocks[b].x = goals[b];
  sort_by(board->order, goals);
  for (int push = 0; push <= PUSHES; push++)
    push_apart(board, push < PUSHES ? 0.5 : 0);
  each (block, board->blocks)
    place_members(board, block, wanted);
}

static void find_goals(const Board *board, double *wanted, double *goals, double *weights)
{
  for (ptrdiff_t k = 0; k < arrlen(board->nodes); k++) {
    weights[k] = 0.3;
    wanted[k] = weights[k] * board->nodes[k].x;
  }
  each (link, board->links) {
    wanted[link->upper] += board->nodes[link->lower].x;
    wanted[link->lower] += board->nodes[link->upper].x;
    weights[link->upper]++;
    weights[link->lower]++;
  }
  each (block, board->blocks) {
    double shift = 0, weight = 0;
    each (member, block->members) {
      wanted[*member] /= weights[*member];
      shift += weights[*member] * (wanted[*member] - board->nodes[*member].x);
      weight += weights[*member];
    }
    goals[block - board->blocks] = block->x + shift / weight;
  }
}

static double cost_of(const Board *board)
{
  const LayoutNode *nodes = board->nodes;
  double cost = 0;
  each (a, board->links) {
    cost += hypot(nodes[a->upper].x - nodes[a->lower].x, LAYOUT_LAYER);
    for (const Link *b = board->links; b < a; b++)
      if (nodes[a->upper].layer == nodes[b->upper].layer &&
          (nodes[a->upper].x - nodes[b->upper].x) * (nodes[a->lower].x - nodes[b->lower].x) < 0)
        cost += CROSSING_COST;
  }
  return cost;
}

/* Start 0 is the order in which the nodes came; the others shuffle it. */
static double arrange_from(Board *board, int start)
{
  const size_t count = arrlenu(board->nodes);
  double *wanted = session_alloc(3 * count * sizeof(double));
  double *goals = wanted + count, *weights = goals + count;
  for (size_t k = 0; k < count; k++)
    wanted[k] = start == 0 ? (double)k : 100 * sin((double)((k + 1) * (k + start) * start));
  for (ptrdiff_t b = 0; b < arrlen(board->blocks); b++)
    goals[b] = wanted[board->blocks[b].members[0]];
  for (int round = 0; round < ROUNDS; round++) {
    settle(board, wanted, goals);
    find_goals(board, wanted, goals, weights);
  }
  return cost_of(board);
}

static void measure(const Board *board, Layout *layout)
{
  each (block, board->blocks) {
    for (int layer = block->top; layer <= block->bottom; layer++)
      block->width = fmax(block->width, row_width(board, block, layer));
    if (block->boxed)
      block->width =
          fmax(block->width, layout->groups[block - board->blocks].label_width) + 2 * PADDING;
  }
}

static double middle_of(int layer)
{
  return MARGIN + PADDING + LAYOUT_NODE_HEIGHT / 2.0 + layer * LAYOUT_LAYER;
}

static void finish(const Board *board, Layout *layout)
{
  double left = INFINITY;
  each (block, board->blocks)
    left = fmin(left, block->x - block->width / 2 - MARGIN);
  each (node, board->nodes) {
    node->x -= left;
    node->y = middle_of(node->layer);
  }
  each (block, board->blocks) {
    const double top = middle_of(block->top) - LAYOUT_NODE_HEIGHT / 2.0 - PADDING;
    const double bottom =
        middle_of(block->bottom) + LAYOUT_NODE_HEIGHT / 2.0 + (block->boxed ? LABEL_ROOM : 0);
    layout->width = fmax(layout->width, block->x - left + block->width / 2 + MARGIN);
    layout->height = fmax(layout->height, bottom + MARGIN);
    if (!block->boxed)
      continue;
    LayoutGroup *group = &layout->groups[block - board->blocks];
    *group = (LayoutGroup){group->label_width, block->x - left - block->width / 2, top,
                           block->width, bottom - top};
  }
  layout->nodes = board->nodes;
}

void layout_arrange(Layout *layout)
{
  if (!layout->nodes)
    return;
  assign_layers(layout);
  Board board = {.nodes = layout->nodes};
  each (group, layout->groups)
    arrput(board.blocks, (Block){.boxed = true});
  for (int k = 0; k < arrlen(layout->nodes); k++)
    add_node(&board, k);
  each (edge, layout->edges)
    add_links(&board, edge);
  for (int b = 0; b < arrlen(board.blocks); b++)
    arrput(board.order, b);
  measure(&board, layout);
  int best = 0;
  double least = INFINITY;
  for (int start = 0; start < STARTS; start++) {
    const double cost = arrange_from(&board, start);
    best = cost < least - 1 ? start : best;
    least = fmin(least, cost);
  }
  arrange_from(&board, best);
  finish(&board, layout);
}
