/* Hints for those who come from BUGS, Stan, R and Python. */
#include "syntax/habits.h"

#include <regex.h>
#include <string.h>

typedef struct {
  const char *pattern, *hint;
} Habit;

/* These match from the offending token on. */
static const Habit at_token[] = {
    {"^<-", "write '=' to name a value; '<-' is the BUGS way"},
    {"^(//|/\\*)", "a comment starts with '#'"},
    {"^&", "write 'and'"},
    {"^\\|", "write 'or'"},
    {"^!", "write 'not'"},
    {"^%\\*%", "write 'matmul(a, b)'"},
    {"^%", "write 'mod(a, b)' for a remainder"},
    {"^\\?", "write 'if c then a else b'"},
    {"^(“|”|‘|’|')", "a label goes in straight double quotes, as in \"low\""},
    {"^(−|–|—)", "write a plain '-'"},
    {"^(×|·|\\.\\*)", "write '*', which works element by element"},
    {"^(≤|≥|≠)", "write '<=', '>=' or '!='"},
    {"^∼", "write a plain '~'"},
    {"^∞", "write 'inf'"},
    {"^\u00a0", "this is a non-breaking space; write a plain one"},
    {"^\\.[A-Za-z]", "a name cannot hold a '.'; use '_'"},
    {"^[TI] *[[(]", "truncate with a range, as in 'x ~ Normal(0, 1) in [0, inf]'"},
};

/* These match anywhere in its line. */
static const Habit in_line[] = {
    {"^ *target *\\+=", "write 'factor expr' to add to the log density"},
    {"^ *(int|real|vector|matrix|array|simplex)( +[A-Za-z]|<|\\[[^]]*] *[A-Za-z])",
     "declare data as in 'data y[n]: int in [0, inf]'; an unknown needs only its '~' statement"},
    {"^ *(data|model|parameters|transformed [a-z]+|generated quantities) *(\\{|$)",
     "a model has no blocks: write its statements one after another, in any order"},
    {"for *\\(", "write a plate without parentheses, as in 'for i in 1..n { ... }'"},
    {"[[:alnum:])] *: *[[:alnum:](][^:]*[]{]|in +[[:alnum:]]+ *:", "write a range as '1..n'"},
    {"^ *data.*: *[a-z]+ *=", "the default comes before the type, as in 'data K = 3: int'"},
    {"\\*\\*", "write a power with '^'"},
    {"[-+*/]=", "a name has one value; write a total as 'sum(... for i in 1..n)'"},
    {"\\[ *,|, *]|\\[ *]", "write ':' for a whole axis, as in 'x[:, j]', or 'inf' for no bound"},
    {"^ *([-+*/^]|and |or )", "a statement goes on only if its line ends with the operator"},
    {"~ *[A-Za-z]+ *$", "a distribution needs parentheses, as in 'Flat()'"},
};

static const char *find_hint(const Habit *habits, size_t count, const char *text)
{
  const int length = (int)strcspn(text, "\n#");
  const char *line = format("%.*s", length < 300 ? length : 300, text);
  for (size_t i = 0; i < count; i++) {
    regex_t pattern;
    if (regcomp(&pattern, habits[i].pattern, REG_EXTENDED | REG_NOSUB))
      continue;
    const bool matches = !regexec(&pattern, line, 0, NULL, 0);
    regfree(&pattern);
    if (matches)
      return habits[i].hint;
  }
  return NULL;
}

bool habits_hint_at(Span span, Diagnostics *diag)
{
  if (diag->dropping)
    return false;
  const char *token = span.source->text + span.start, *line = token;
  while (line > span.source->text && line[-1] != '\n')
    line--;
  const char *hint = find_hint(at_token, sizeof at_token / sizeof *at_token, token);
  if (!hint)
    hint = find_hint(in_line, sizeof in_line / sizeof *in_line, line + strspn(line, " \t"));
  if (hint)
    diag_hint(diag, "%s", hint);
  return hint;
}

static const Habit names[] = {
    {"dnorm", "Normal(mean, sd); the second argument in BUGS is a precision, so dnorm(m, t) is "
              "Normal(m, precision = t)"},
    {"dlnorm", "LogNormal(mean, precision = t), since BUGS gives a precision"},
    {"dt", "StudentT(df, location, scale), where the scale is a precision's inverse square root"},
    {"dmnorm", "MvNormal(mean, precision = P)"},
    {"dwish", "Wishart(df, rate = R)"},
    {"dweib", "Weibull(shape, rate = r)"},
    {"dbin dbinom", "Binomial(n, p), with the number of trials first"},
    {"dnegbin neg_binomial neg_binomial_2", "NegativeBinomial(mean, dispersion)"},
    {"neg_binomial_2_log", "NegativeBinomial(log = eta, dispersion)"},
    {"dbern", "Bernoulli(p)"},
    {"dbeta", "Beta(a, b)"},
    {"dcat", "Categorical(p)"},
    {"ddirch ddirich", "Dirichlet(alpha)"},
    {"ddexp double_exponential", "Laplace(location, scale)"},
    {"dexp", "Exponential(rate)"},
    {"dflat", "Flat()"},
    {"dgamma", "Gamma(shape, rate)"},
    {"dmulti", "Multinomial(n, p)"},
    {"dpois", "Poisson(rate)"},
    {"dunif", "Uniform(lo, hi)"},
    {"Gaussian N", "Normal(mean, sd)"},
    {"std_normal", "Normal(0, 1)"},
    {"bernoulli_logit", "Bernoulli(logit = eta)"},
    {"binomial_logit", "Binomial(n, logit = eta)"},
    {"categorical_logit", "Categorical(logits = eta)"},
    {"poisson_log", "Poisson(log = eta)"},
    {"inv_gamma InvGamma", "InverseGamma(shape, scale)"},
    {"multi_normal MultivariateNormal", "MvNormal(mean, covariance)"},
    {"multi_normal_cholesky", "MvNormal(mean, cholesky = L)"},
    {"lkj_corr", "LKJ(size, eta)"},
    {"pow", "a^b"},
    {"square", "x^2"},
    {"ln", "log(x)"},
    {"fabs", "abs(x)"},
    {"ilogit expit plogis sigmoid", "inv_logit(x)"},
    {"pnorm", "Phi(x)"},
    {"qnorm probit", "inv_Phi(p)"},
    {"inprod dot_product", "dot(a, b)"},
    {"length len num_elements nrow", "size(x)"},
    {"ifelse", "if c then a else b"},
    {"step", "x >= 0, which counts as 0 or 1"},
    {"equals", "a == b, which counts as 0 or 1"},
    {"c", "[1, 2, 3] for a vector"},
    {"rep rep_vector", "[x for k in 1..K]"},
    {"Inf infinity", "inf"},
    {"TRUE True true", "1"},
    {"FALSE False false", "0"},
};

const char *habits_for_name(const char *name)
{
  const char *word = format(" %s ", name);
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strstr(format(" %s ", names[i].pattern), word))
      return names[i].hint;
  return NULL;
}
