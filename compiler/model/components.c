/* Tarjan's algorithm, with a stack of its own, since chains of statements can be long. */
#include "model/components.h"

#include <assert.h>
#include <stdlib.h>

#include "base/session.h"

typedef struct {
  int order, low, next_edge;
  bool placed;
} Vertex;

static int rising(const void *a, const void *b)
{
  return *(const int *)a - *(const int *)b;
}

static int *take_component(int **waiting, Vertex *vertices, int root)
{
  assert(*waiting);
  int *component = NULL, member;
  do {
    member = arrpop(*waiting);
    vertices[member].placed = true;
    arrput(component, member);
  } while (member != root);
  qsort(component, arrlenu(component), sizeof *component, rising);
  return component;
}

int **components_of(int **needs)
{
  Vertex *vertices = session_alloc(arrlenu(needs) * sizeof *vertices);
  int **components = NULL, *path = NULL, *waiting = NULL, visited = 0;
  for (int root = 0; root < arrlen(needs); root++) {
    if (!vertices[root].order)
      arrput(path, root);
    while (arrlen(path)) {
      const int v = arrlast(path);
      Vertex *vertex = &vertices[v];
      if (!vertex->order) {
        vertex->order = vertex->low = ++visited;
        arrput(waiting, v);
      }
      if (vertex->next_edge == arrlen(needs[v])) {
        (void)arrpop(path);
        if (vertex->low == vertex->order)
          arrput(components, take_component(&waiting, vertices, v));
        continue;
      }
      const int w = needs[v][vertex->next_edge];
      if (!vertices[w].order) {
        arrput(path, w);
        continue;
      }
      if (!vertices[w].placed && vertices[w].low < vertex->low)
        vertex->low = vertices[w].low;
      vertex->next_edge++;
    }
  }
  return components;
}
