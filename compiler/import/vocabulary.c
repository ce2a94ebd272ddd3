/* The functions and distributions of BUGS, and what each is in .bsm. */
#include <string.h>

#include "import/importer.h"

#define SCALAR(names, bsm)                                                                         \
  {                                                                                                \
    names, 1, bsm, RANK_OF_ARGUMENTS, REAL_VALUED, NULL                                            \
  }
#define FUNCTION(names, count, bsm, rank, wholeness)                                               \
  {                                                                                                \
    names, count, bsm, rank, wholeness, NULL                                                       \
  }

static const Word functions[] = {
    SCALAR("exp", "exp(a)"),
    SCALAR("log", "log(a)"),
    SCALAR("sqrt", "sqrt(a)"),
    SCALAR("sin", "sin(a)"),
    SCALAR("cos", "cos(a)"),
    SCALAR("tan", "tan(a)"),
    SCALAR("sinh", "sinh(a)"),
    SCALAR("cosh", "cosh(a)"),
    SCALAR("tanh", "tanh(a)"),
    SCALAR("arcsin asin", "asin(a)"),
    SCALAR("arccos acos", "acos(a)"),
    SCALAR("arctan atan", "atan(a)"),
    SCALAR("arcsinh asinh", "asinh(a)"),
    SCALAR("arccosh acosh", "acosh(a)"),
    SCALAR("arctanh atanh", "atanh(a)"),
    SCALAR("logit", "logit(a)"),
    SCALAR("ilogit expit", "inv_logit(a)"),
    SCALAR("probit", "inv_Phi(a)"),
    SCALAR("phi iprobit", "Phi(a)"),
    SCALAR("cloglog", "log(-log1p(-a))"),
    SCALAR("icloglog", "-expm1(-exp(a))"),
    SCALAR("loggam", "lgamma(a)"),
    SCALAR("logfact", "lgamma(a + 1)"),
    FUNCTION("abs", 1, "abs(a)", RANK_OF_ARGUMENTS, AS_ARGUMENTS),
    FUNCTION("round", 1, "floor(a + 0.5)", RANK_OF_ARGUMENTS, WHOLE_VALUED),
    FUNCTION("trunc", 1, "trunc(a)", RANK_OF_ARGUMENTS, WHOLE_VALUED),
    FUNCTION("step", 1, "a >= 0", RANK_OF_ARGUMENTS, WHOLE_VALUED),
    FUNCTION("equals", 2, "a == b", RANK_OF_ARGUMENTS, WHOLE_VALUED),
    FUNCTION("pow", 2, "a^b", RANK_OF_ARGUMENTS, REAL_VALUED),
    FUNCTION("ifelse", 3, "if a then b else c", RANK_OF_ARGUMENTS, AS_ARGUMENTS),
    FUNCTION("%%", 2, "mod(a, b)", RANK_OF_ARGUMENTS, AS_ARGUMENTS),
    FUNCTION("%/%", 2, "div(a, b)", RANK_OF_ARGUMENTS, WHOLE_VALUED),
    FUNCTION("dround", 2, "round_to_even(a * 10^b) / 10^b", RANK_OF_ARGUMENTS, REAL_VALUED),
    FUNCTION("mean", 1, "mean(a)", 0, REAL_VALUED),
    FUNCTION("sd", 1, "sd(a)", 0, REAL_VALUED),
    FUNCTION("logdet", 1, "log_det(a)", 0, REAL_VALUED),
    FUNCTION("interp.lin", 3, "interpolate(a, b, c)", 0, REAL_VALUED),
    FUNCTION("ranked", 2, "sort(a)[b]", 0, AS_ARGUMENTS),
    FUNCTION("inverse", 1, "inverse(a)", 2, REAL_VALUED),
    FUNCTION("sort", 1, "sort(a)", 1, AS_ARGUMENTS),
    FUNCTION("order", 1, "order(a)", 1, WHOLE_VALUED),
    FUNCTION("rank", 1, "rank(a)", 1, WHOLE_VALUED),
    FUNCTION("sum dsum prod min max", -1, NULL, 0, AS_ARGUMENTS),
    FUNCTION("inprod", 2, NULL, 0, AS_ARGUMENTS),
    FUNCTION("dinterval", 2, NULL, 0, WHOLE_VALUED),
    FUNCTION("length", 1, NULL, 0, WHOLE_VALUED),
    FUNCTION("dim", 1, NULL, 1, WHOLE_VALUED),
    FUNCTION("c", -1, NULL, 1, AS_ARGUMENTS),
    FUNCTION("rep", 2, NULL, 1, AS_ARGUMENTS),
    FUNCTION("t", 1, NULL, RANK_OF_ARGUMENTS, AS_ARGUMENTS),
    FUNCTION("%*%", 2, NULL, 2, AS_ARGUMENTS),
};

#define CONTINUOUS(names, count, bsm, quantile)                                                    \
  {                                                                                                \
    names, count, bsm, 0, REAL_VALUED, quantile                                                    \
  }
#define DISCRETE(names, count, bsm)                                                                \
  {                                                                                                \
    names, count, bsm, 0, WHOLE_VALUED, NULL                                                       \
  }

static const Word distributions[] = {
    CONTINUOUS("dnorm", 2, "Normal(a, precision = b)", "a + inv_Phi(c) / sqrt(b)"),
    CONTINUOUS("dlnorm", 2, "LogNormal(a, precision = b)", "exp(a + inv_Phi(c) / sqrt(b))"),
    CONTINUOUS("dt", 3, "StudentT(c, a, 1 / sqrt(b))", NULL),
    CONTINUOUS("dnt", 3, "NoncentralT(c, a * sqrt(b), 1 / sqrt(b))", NULL),
    CONTINUOUS("ddexp", 2, "Laplace(a, 1 / b)",
               "a + (if c < 0.5 then log(2 * c) else -log(2 - 2 * c)) / b"),
    CONTINUOUS("dlogis", 2, "Logistic(a, 1 / b)", "a + logit(c) / b"),
    CONTINUOUS("dgamma", 2, "Gamma(a, b)", NULL),
    CONTINUOUS("dgen.gamma dggamma", 3, "GeneralizedGamma(a, b, c)", NULL),
    CONTINUOUS("dscaled.gamma", 2, "ScaledGamma(a, b)", NULL),
    CONTINUOUS("dexp", 1, "Exponential(a)", "-log1p(-b) / a"),
    CONTINUOUS("dweib dweibull", 2, "Weibull(a, rate = b)", "(-log1p(-c) / b)^(1 / a)"),
    CONTINUOUS("dpar", 2, "Pareto(a, b)", "b * (1 - c)^(-1 / a)"),
    CONTINUOUS("dchisqr dchisq", 1, "ChiSquared(a)", NULL),
    CONTINUOUS("dnchisqr", 2, "NoncentralChiSquared(a, b)", NULL),
    CONTINUOUS("df", 2, "F(a, b)", NULL),
    CONTINUOUS("dbeta", 2, "Beta(a, b)", NULL),
    CONTINUOUS("dunif", 2, "Uniform(a, b)", "a + c * (b - a)"),
    CONTINUOUS("dflat", 0, "Flat()", NULL),
    DISCRETE("dbern", 1, "Bernoulli(a)"),
    DISCRETE("dbin dbinom", 2, "Binomial(b, a)"),
    DISCRETE("dbetabin", 3, "BetaBinomial(c, a, b)"),
    DISCRETE("dcat", 1, "Categorical(a)"),
    DISCRETE("dhyper", 4, "Hypergeometric(a, b, c, d)"),
    DISCRETE("dnegbin dnbinom", 2, "NegativeBinomial(b * (1 - a) / a, b)"),
    DISCRETE("dpois", 1, "Poisson(a)"),
    DISCRETE("dordered.logit", 2, "OrderedLogistic(a, b)"),
    FUNCTION("dmulti", 2, "Multinomial(b, a)", 1, WHOLE_VALUED),
    FUNCTION("ddirch ddirich", 1, "Dirichlet(a)", 1, REAL_VALUED),
    FUNCTION("dmnorm", 2, "MvNormal(a, precision = b)", 1, REAL_VALUED),
    FUNCTION("dmnorm.vcov", 2, "MvNormal(a, b)", 1, REAL_VALUED),
    FUNCTION("dmt", 3, "MvStudentT(c, a, precision = b)", 1, REAL_VALUED),
    FUNCTION("dwish", 2, "Wishart(b, rate = a)", 2, REAL_VALUED),
    /* Functions that may be observed; see bounds.c. */
    DISCRETE("dinterval", 2, NULL),
    CONTINUOUS("dround", 2, NULL, NULL),
    CONTINUOUS("dsum sum", -1, NULL, NULL),
};

static const Word inverse_links[] = {
    SCALAR("log", "exp(a)"),
    SCALAR("logit", "inv_logit(a)"),
    SCALAR("probit", "Phi(a)"),
    SCALAR("cloglog", "-expm1(-exp(a))"),
};

/* Their `bsm` is advice. */
static const Word refusals[] = {
    SCALAR("cut", "a model with a cut has no posterior; fit its two parts one after the other"),
    SCALAR("car.normal car.l1 car.proper mv.car",
           "in .bsm, give the effects a prior, and add the neighbours' terms with 'factor'"),
    SCALAR("dloglik", "in .bsm, 'factor e' adds e to the log likelihood"),
    SCALAR("dnormmix", "choose each component with dcat; bsmc sums the choice out"),
};

static bool lists(const char *names, const char *name)
{
  const size_t length = strlen(name);
  for (const char *at = names; (at = strstr(at, name)); at++)
    if ((at == names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
      return true;
  return false;
}

static const Word *find(const Word *words, size_t count, const char *name)
{
  for (size_t k = 0; k < count; k++)
    if (lists(words[k].names, name))
      return &words[k];
  return NULL;
}

#define FIND(words, name) find(words, sizeof(words) / sizeof *(words), name)

const Word *vocabulary_function(const char *name)
{
  return FIND(functions, name);
}

const Word *vocabulary_distribution(const char *name)
{
  return FIND(distributions, name);
}

const char *vocabulary_inverse_link(const char *name)
{
  const Word *link = FIND(inverse_links, name);
  return link ? link->bsm : NULL;
}

void vocabulary_refuse(const Node *call, const char *kind, Diagnostics *diag)
{
  const Word *refusal = FIND(refusals, call->name);
  diag_error(diag, node_name_span(call), "cannot translate the %s '%s'", kind, call->name);
  if (refusal)
    diag_hint(diag, "%s", refusal->bsm);
}
