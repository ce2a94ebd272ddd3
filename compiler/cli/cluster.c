/* An executable for MPI holds the model twice: whole, and split by rows if it can be. */
#include "cli/cluster.h"

#include <stdio.h>

#include "cli/cli.h"
#include "cli/translate.h"
#include "emit/c.h"
#include "emit/quote.h"

static const char *unit_of(const char *descriptor, const Kernels *kernels)
{
  return format("#define BSM_MODEL %s\n#include \"bsm_cluster.h\"\n%s", descriptor,
                emit_c(kernels));
}

static const char *literal(const char *text)
{
  Text joined = {0};
  each (piece, text ? quote_string(text) : NULL)
    text_add(&joined, "%s", *piece);
  return text ? text_string(&joined) : "NULL";
}

static const char *entry_of(const Split *split, bool shard)
{
  return format("extern const bsm_model bsm_whole_model;\n"
                "int main(int argc, char **argv)\n"
                "{\n"
                "  const bsm_split split = {%s, %s, %s, %d, %d};\n"
                "  return bsm_cluster_main(&bsm_whole_model, &split, argc, argv);\n"
                "}\n",
                split->plan ? "&bsm_split_model" : "NULL", literal(split->refusal),
                literal(split->rows), split->partial, shard);
}

int cluster_build(const Model *model, const char *output, BuildOptions options, bool shard)
{
  const char *whole = unit_of("bsm_whole_model", translate_kernels(model));
  Split split;
  const Kernels *kernels = translate_split(model, &split);
  if (shard && !kernels)
    return cli_fault("%s", split.refusal);
  const char *rest = kernels ? unit_of("bsm_split_model", kernels) : "#include \"bsm_cluster.h\"\n";
  return toolchain_build_for_mpi(whole, format("%s%s", rest, entry_of(&split, shard)), output,
                                 options);
}
