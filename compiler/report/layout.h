/* Lays out a directed graph in layers, with boxes around groups of its nodes. */
#ifndef BSMC_LAYOUT_H
#define BSMC_LAYOUT_H

enum { LAYOUT_NODE_HEIGHT = 38, LAYOUT_LAYER = 96 };

typedef struct {
  double width;
  int group; /* or -1 */
  int layer;
  double x, y; /* of its middle */
} LayoutNode;

typedef struct {
  int from, to;
  int *bends; /* the nodes that it passes through between its ends, which are not for showing */
} LayoutEdge;

typedef struct {
  double label_width;
  double left, top, width, height;
} LayoutGroup;

/* The arrays are stb_ds arrays. Fill in each node's width and group, the ends of each edge, and the
 * width of each group's label. No group may be empty. */
typedef struct {
  LayoutNode *nodes;
  LayoutEdge *edges;
  LayoutGroup *groups;
  double width, height;
} Layout;

/* Edges run downward, but for those that close a cycle. No two nodes or boxes overlap, and a box
 * holds no node of another group. */
void layout_arrange(Layout *layout);

#endif
