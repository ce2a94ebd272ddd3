/* Runs the stages of the compiler in order. */
#include "cli/translate.h"

#include <stdio.h>
#include <string.h>

#include "kernels/plain.h"
#include "lower/lower.h"
#include "model/read.h"
#include "passes/passes.h"
#include "plan/plan.h"

const Source *translate_load(const char *path)
{
  Diagnostics diag = {0};
  const Source *source = source_load(path, &diag);
  (void)fputs(diag_render(&diag), stderr);
  return source;
}

Model *translate_check(const Source *source, bool *warned)
{
  Diagnostics diag = {0};
  Model *model = model_read(source, &diag);
  (void)fputs(diag_render(&diag), stderr);
  if (warned)
    *warned = arrlen(diag.messages) > 0;
  return model;
}

/* The reader has limits of its own. This one serves every later stage. */
static Frame *limited_frame(const Model *model)
{
  session_limit((size_t)4 << 30,
                format("%s: error: this model is too large to compile in 4 GiB of memory\n"
                       "hint: write statements that repeat as one, with `for`",
                       model->source->path));
  return frame_new(model);
}

const char *translate_explain(const Model *model)
{
  Frame *frame = limited_frame(model);
  (void)plain_kernels(frame); /* the plan rests on what loading checks */
  return plan_explain(plan_model(frame));
}

static const char *heading(const Model *model, const Plan *plan)
{
  const char *file = basename(model->source->path);
  return format("A sampler for %s, written by bsmc " BSM_VERSION ".\n"
                "Build it with `bsmc %s -o model`; `--verbose` shows the C compiler's command.\n"
                "\n%s",
                file, file, plan_outline(plan));
}

static Kernels *kernels_of(const Frame *frame, Plain *plain, const Plan *plan)
{
  frame->program->heading = heading(frame->model, plan);
  plain_describe(plain, plan_descriptor(plan));
  passes_run(frame->program);
  return lower_program(frame->program);
}

Kernels *translate_planned(const Model *model, const Plan **plan)
{
  Frame *frame = limited_frame(model);
  Plain *plain = plain_kernels(frame);
  *plan = plan_model(frame);
  return kernels_of(frame, plain, *plan);
}

Kernels *translate_split(const Model *model, Split *split)
{
  Frame *frame = limited_frame(model);
  Plain *plain = plain_kernels(frame);
  *split = plan_split(frame);
  return split->plan ? kernels_of(frame, plain, split->plan) : NULL;
}

Kernels *translate_kernels(const Model *model)
{
  const Plan *plan;
  return translate_planned(model, &plan);
}
