/* Files in each format, as programs save them: what is read, and what is refused. */
#include "../suite.h"
#include "toy.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(list) ((int)(sizeof(list) / sizeof *(list)))

static const char pair[] = "n:size x[n] k[n]:int";

/* Each of these holds x = 1.5, -20 and k = 3, 0. */
static const char *const spellings[] = {
    "x,k\n1.5,3\n-20,0\n",
    "\xEF\xBB\xBF\"x\",\"k\"\r\n\"1.5\",\"3\"\r\n\"-20\",\"0\"",
    "x,k\r1.5,3\r-20,0\r",
    "x,k\r\r\n1.5,3\r\r\n-20,0\r\r\n",
    "\n X , K \n\n 1.5 , 3.0\n  \n,\n\"\",\"\"\n-2e1,+0\n\n",
    "x;k\n1,5;3\n-20;0\n",
    "x,k\n\"1,5\",3\n\"-20,0\",0\n",
    "sep=;\nplace, hall, bay;x;k\nA, 1, 2;1,5;3\nB, 3, 4;-20;0\n",
    "a note\tb\tx\tk\nold, loud\t\t1.5\t3\n\t\t-20\t0\n",
    "x|k\n1.5|3\n-20|0\n",
    "  x   k\n 1.5  3\n-20   0\n",
    "\"x\" \"k\"\n\"1\" 1.5 3\n\"2\" -20 0\n",
    "x\tk\nfirst\t1.5\t3\nsecond\t-20\t0\n",
    "# x,k\n1.500000000000000000e+00,3.0e+00\n-2.0e+01,0.0e+00\n",
    "# x k\n1.5 3\n-20 0\n",
    "#,x,k\n#1,1.5,3\n# a remark, with, commas\n#2,-20,0\n",
    "Log of x and k\n# x, k\nYear,2024,\n,,\nid,x,k\na,1.5,3\nb,-20,0\n",
    "[Data]\nx\nx,k,\n1.5,3,\n-20,0\n",
    "x,k\n1.5,3,\n−20,0,,\n",
    "note,x,k\n\"a,\"\"b\"\"\n\nc,9,9\",1.5,3\n5\" pipe caf\xE9,-20,0\n",
    "X,x,k\nwords,1.5,3\nwords,-20,0\n",
    "x,k\n1.5,3\n-20,FALSE\n",
    "{\"x\": [1.5, -20], \"k\": [3, 0], \"n\": 2.0}",
    "{\"z\": [[\"]\"]], \"w\": [NaN, {\"x\": []}], \"k\": [3.0, false], \"x\": [\"1.5\", -2E1]}",
    "{\"x\": [[1.5], [-20]], /* a comment [ */ \"k\": [[3, 0]], \"data\": 7}",
    "{\"x\": {\"7\": 1.5, \"2\": -20}, \"k\": {\"7\": 3, \"2\": 0}}",
    "[{\"x\": 1.5, \"k\": 3, \"z\": [1]}, {\"w\": null, \"k\": 0, \"x\": -20}]",
    "{\"x\": 1.5, \"k\": 3}\n{\"x\": -20, \"k\": 0}\n",
    "{\"columns\": [\"k\", \"x\"], \"index\": [0, 1], \"data\": [[3, 1.5], [0, -20]]}",
    "{\"schema\": {\"x\": 1}, \"data\": [{\"x\": 1.5, \"k\": 3}, {\"x\": -20, \"k\": 0}]}",
    "f <- function(x)\n{\nx + 1\n}\nx <-\nc(a = 1.5, b = -2e+01)\n`k` <-\nc(3L, 0L)\n\"n\" <- 2L",
    "x = c(1.5, -20); k = c(3, FALSE) # done",
    "list(n = 2, x = c(1.5, -20),\n k = c(3, 0), other = c(1, NA))",
    "d <-\nstructure(list(x = c(1.5, -20), k = c(3L, 0L)), row.names = c(NA, \n-2L))\n",
    "x <- c(1.5, -20)\nk <- c(3, 0)\ninits <- list(x = 7)\n",
};

START_TEST(every_spelling_reads_the_same)
{
  ck_assert_str_eq(toy_result(pair, FILE_OF("d", spellings[_i])), "n=2 x=1.5,-20 k=3,0");
}
END_TEST

typedef struct {
  const char *model, *text, *expected;
} Case;

static const char one[] = "n:size x[n]", matrix[] = "n:size K:size X[n,K]";
static const char labelled[] = "n:size gs:set g[n]:of(gs)";

static const Case readings[] = {
    {one, "x\n", "n=0 x="},
    {one, "x\n1,5\n2\n\n\n", "n=2 x=1.5,2"},
    {one, "x\n1\n\"\"\nNA\nnan\n#N/A\n-Inf\n", "n=6 x=1,NA,NA,NA,NA,-inf"},
    {one, "x\n1.250\n2.500\n", "n=2 x=1.25,2.5"},
    {one, "i;x\na;1,250\n", "n=1 x=1.25"},
    {one, "i;x\na;1.250\nb;0.5\n", "n=2 x=1.25,0.5"},
    {one, "i;x\na;1.250\nb;2.000,5\nc;0,125\n", "n=3 x=1250,2000.5,0.125"},
    {one, "i,x\na,\"1,250\"\nb,\"-2,000,000\"\nc,1.125\n", "n=3 x=1250,-2000000,1.125"},
    {one,
     "i;x\na;1\xC2\xA0"
     "250,5\n",
     "n=1 x=1250.5"},
    {one, "x\r1\r2\r3\r4\r5\r6\r", "n=6 x=1,2,3,4,5,6"},
    {one, "{\"x\": [NaN, -Infinity, Infinity, null, 1e999]}", "n=5 x=NA,-inf,inf,NA,inf"},
    {one, "{\"x\": 4}", "n=1 x=4"},
    {one, "[{\"y\": 1}, {\"x\": 2}, {}]", "n=3 x=NA,2,NA"},
    {one, "x <- c(3:1, NA_real_, -1:0, Inf)", "n=7 x=3,2,1,NA,-1,0,inf"},
    {one, "x <- numeric(0)", "n=0 x="},
    {"n:size b[n]:bool", "b\nTRUE\nno\nYes\nF\n1\n", "n=5 b=1,0,1,0,1"},
    {"n:size N[n] s", "N,s\n4,0.5\n5,0.5\n6,\n", "n=3 N=4,5,6 s=0.5"},
    {matrix, "{\"X\": [ [1, 2, 3],\n [4, 5, 6] ]}", "n=2 K=3 X=1,2,3,4,5,6"},
    {matrix, "{\"X\": [], \"K\": 3}", "n=0 K=3 X="},
    {matrix, "[{\"X\": [1, 2]}, {\"X\": [3, 4]}]", "n=2 K=2 X=1,2,3,4"},
    {matrix, "X.2,X.1\n2,1\n4,3\n", "n=2 K=2 X=1,2,3,4"},
    {matrix, "X <- structure(1:6, .Dim = 2:3, dimnames = list(NULL, c(\"a\", \"b\", \"c\")))",
     "n=2 K=3 X=1,3,5,2,4,6"},
    {matrix, "list(X = structure(.Data = c(1,2,3,4,5,6), .Dim = c(2,3)))", "n=2 K=3 X=1,2,3,4,5,6"},
    {matrix, "list(X = structure(c(1,2,3,4,5,6), dim = c(2L,3L)))", "n=2 K=3 X=1,3,5,2,4,6"},
    {"A[2,3,2]", "A <- structure(1:12, dim = c(2L, 3L, 2L))", "A=1,7,3,9,5,11,2,8,4,10,6,12"},
    {labelled, "\"g\" \"z\"\n\"1\" \"b \\\"q\\\"\" 4\n", "n=1 gs=b \"q\" g=b \"q\""},
    {labelled, "g,z\n\"a\\\"\"b\",1\n\"c\\\",2\n", "n=2 gs=a\\\"b,c\\ g=a\\\"b,c\\"},
    {labelled, "g\n10\n2\n007\n7\n", "n=4 gs=2,007,7,10 g=10,2,007,7"},
    {labelled, "g\n10\nb\n2\nNA\n\"NA\"\n\"a \"\"x\"\"\"\n",
     "n=6 gs=10,2,NA,a \"x\",b g=10,b,2,NA,NA,a \"x\""},
    {labelled, "{\"g\": [\"Z\\u00fcrich\", 1.50]}", "n=2 gs=1.50,Zürich g=Zürich,1.50"},
    {labelled, "g <- structure(c(2L, 1L, NA), levels = c(\"b\", \"a\"), class = \"factor\")",
     "n=3 gs=a,b g=a,b,NA"},
};

START_TEST(reads)
{
  const Case *c = &readings[_i];
  ck_assert_str_eq(toy_result(c->model, FILE_OF("d", c->text)), c->expected);
}
END_TEST

static const Case refusals[] = {
    {one, "", "d is empty"},
    {one, "# title\ni,x\na,1\n\nb,12 kg\n",
     "d, row 2 (line 5), column 'x'|'12 kg' is not a number"},
    {one, "i,x\n\"a\nb\",1\nc,1e\n", "row 2 (line 4)|'1e'"},
    {one, "x\n1\n\n2\n", "line 3 is blank|missing value|no row"},
    {one, "i;x\na;870,5\nb;1.250\n", "row 2|1250|1.25"},
    {one, "i;x\na;870\nb;1.250\n", "row 2|1250|1.25"},
    {one, "i,x\na,\"1,250\"\nb,870\n", "row 1|1250|1.25"},
    {one, "x\n1,250\n2,500\n", "row 1|1250|1.25"},
    {one, "i,x\na,1,5\nb,2,5\n", "row 1 (line 2)|3 cells|header has 2"},
    {one, "x,z\n1,2\n3\n", "row 2 (line 3)|1 cell,"},
    {one, "i,x\na,1\n\"b,2\nc,3\n", "line 3|never closed"},
    {one, "x,x\n1,2\n", "both 'x' and a later 'x'"},
    {one, "i,x\na,1\nb,2\nTotal,3\n", "row 3|total"},
    {one, "1\n2\n", "no value for 'x'|has the header '1'"},
    {pair, "x,k\n1,2\n1,2.5\n", "row 2|column 'k'|2.5 is not a whole number"},
    {pair, "x,k\n1,1e300\n", "too large"},
    {"n:size b[n]:bool", "b\n1\n2\n", "row 2|true or false"},
    {"s", "s\n1\n2\n", "row 2|single value"},
    {labelled, "g\nBern\nZ\xFCrich\n", "row 2|Z\\xFCrich|--encoding"},
    {one, "{\"x\": [1, 2,]}", "d, line 1|not valid JSON"},
    {one, "{\"x\": [1, 02]}", "not valid JSON"},
    {one, "{\"x\": [1 2]}", "not valid JSON"},
    {one, "{\"x\": [1, 2]", "not valid JSON"},
    {one, "{\"x\": [1]} {\"x\": [2]}", "more than one"},
    {one, "{\"x\": [1, \"a\"]}", "d, x[2]|'a' is not a number"},
    {one, "{\"x\": [1], \"x\": [2]}", "both"},
    {one, "{\"x\": [[1, 2], [3, 4]]}", "2 by 2 values|1 dimension"},
    {one, "[1, 2]", "no names"},
    {one, "{\"x\": [1, 2], \"n\": 3}", "2 values|n is 3"},
    {one, "{\"x\": [[[[[[[[[1]]]]]]]]]}", "more than 8 dimensions"},
    {pair, "{\"x\": [1, 2], \"k\": [1, 2, 3]}", "d, k|3 values|n is 2|d, x"},
    {pair, "{\"x\": {\"0\": 1, \"1\": 2}, \"k\": {\"1\": 1, \"0\": 2}}", "another order"},
    {matrix, "{\"X\": [[1, 2], [3], [4, 5, 6]]}", "row 2 has 1 values|first has 2"},
    {matrix, "{\"X\": [[1, 2], 3, 4]}", "mixes"},
    {"A[2,3]", "{\"A\": [[1, 2], [3, 4]]}", "2 columns|declares 3"},
    {matrix, "list(X = structure(c(1,2,3,4), .Dim = c(2,2)))", "by rows|by columns"},
    {matrix, "X <- structure(1:5, dim = 2:3)", "dimensions do not match"},
    {one, "x <- structure(1:2, levels = c(\"10\", \"20\"), class = \"factor\")",
     "level, 10|code, 1"},
    {one, "x <- 1:1e15", "at most"},
    {one, "x <- c(1:6e5, 1:6e5)", "at most 1000200 values"},
    {one, "y <- 1\nx <- c(1, 2) * 2", "line 2|'* 2'"},
    {one, "x <- rnorm(5)", "line 1|rnorm"},
};

START_TEST(refuses)
{
  const Case *c = &refusals[_i];
  toy_assert_says(toy_result(c->model, FILE_OF("d", c->text)), c->expected);
}
END_TEST

START_TEST(decodes_the_named_encoding)
{
  bsm_sources sources = FILE_OF("d.csv", "g\nZ\xFCrich\n");
  sources.encoding = "windows-1252";
  ck_assert_str_eq(toy_result(labelled, sources), "n=1 gs=Zürich g=Zürich");
  sources.encoding = "nonesuch";
  toy_assert_says(toy_result(labelled, sources), "nonesuch|no such encoding");
}
END_TEST

START_TEST(reads_standard_input)
{
  ck_assert(freopen(toy_file("d", "x\n4\n"), "r", stdin));
  ck_assert_str_eq(toy_result(one, (bsm_sources){.files = WORDS("-")}), "n=1 x=4");
}
END_TEST

START_TEST(refuses_deep_nesting)
{
  char text[4000] = "{\"other\": ";
  memset(text + strlen(text), '[', 1000);
  toy_assert_says(toy_result(one, FILE_OF("d", text)), "nested more than");
  char *end = stpcpy(text, "x <- ");
  for (int i = 0; i < 1000; i++)
    end = stpcpy(end, "c(");
  toy_assert_says(toy_result(one, FILE_OF("d", text)), "nested more than");
}
END_TEST

/* A file cut anywhere, or with any one byte changed, is read or refused with a message. */
START_TEST(survives_damage)
{
  char text[256];
  for (size_t at = 0; at < strlen(spellings[_i]); at++) {
    (void)snprintf(text, sizeof text, "%s", spellings[_i]);
    text[at] = "\0\"[]{},:(\n"[(at + (size_t)_i) % 10];
    ck_assert_str_ne(toy_result(pair, FILE_OF("d", text)), "");
  }
}
END_TEST

/* Large enough to be mapped, cut into pieces and read on several threads. strtod is the judge. */
START_TEST(large_files_are_exact)
{
  enum { ROWS = 70000, COLUMNS = 3 };
  static const char *const patterns[] = {"%.4f", "%.17g", "%.0f", "%.15g", "%.3e", "%.9f"};
  static double expected[ROWS * COLUMNS];
  const bool json = _i == 0;
  char *text = malloc((size_t)ROWS * COLUMNS * 40);
  char *end = stpcpy(text, json ? "{\"X\": [[" : "X[1],X[2],X[3]\n");
  unsigned short seed[3] = {1, 2, 3};
  for (int e = 0; e < ROWS * COLUMNS; e++) {
    if (e > 0)
      end = stpcpy(end, e % COLUMNS ? "," : json ? "], [" : "\n");
    const double scale = (double)(1L << nrand48(seed) % 24) / 100;
    (void)snprintf(end, 32, patterns[nrand48(seed) % 6], (erand48(seed) - 0.5) * scale);
    expected[e] = strtod(end, &end);
  }
  stpcpy(end, json ? "]]}" : "\n");
  const bsm_loaded *loaded = &toy_load(matrix, FILE_OF("d", text))->inputs[2];
  free(text);
  ck_assert(loaded->extents[0] == ROWS && loaded->extents[1] == COLUMNS);
  ck_assert_mem_eq(loaded->values, expected, sizeof expected);
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("formats");
  TCase *tests = tcase_create("formats");
  tcase_add_checked_fixture(tests, toy_start, toy_finish);
  tcase_set_timeout(tests, 0);
  tcase_add_loop_test(tests, every_spelling_reads_the_same, 0, COUNT(spellings));
  tcase_add_loop_test(tests, reads, 0, COUNT(readings));
  tcase_add_loop_test(tests, refuses, 0, COUNT(refusals));
  tcase_add_test(tests, decodes_the_named_encoding);
  tcase_add_test(tests, reads_standard_input);
  tcase_add_test(tests, refuses_deep_nesting);
  tcase_add_loop_test(tests, survives_damage, 0, COUNT(spellings));
  tcase_add_loop_test(tests, large_files_are_exact, 0, 2);
  suite_add_tcase(suite, tests);
  return suite;
}
