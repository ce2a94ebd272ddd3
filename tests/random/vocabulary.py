"""The templates that random models are made of."""

# In a template, R is any real, P a positive number, U a probability, S a shape above 1, N a
# count, C a condition, Z a class from 1 to 3 and W a simplex; X is real data, and Y positive
# data. V is a real unknown that can come near 0.
LAWS = {
    "R": ["Normal(R, P)"] * 6 + ["Normal(R, precision = P)", "Normal(R, variance = P)"] * 2 + [
        "StudentT(4 + P, R, P)", "Laplace(R, P)", "Logistic(R, P)", "Gumbel(R, 1 + P)",
        "Cauchy(R, P) in [-4, 5]", "Uniform(-3 - P, 3 + P)", "VonMises(R, P)", "Own(R, P)",
        "Normal(sd = P, mean = R)", "Normal(R, P) in [-2 - Y, 2 + Y]"],
    "P": ["Gamma(S, P)"] * 4 + [
        "Gamma(S, scale = P)", "Exponential(P)", "Exponential(scale = P)", "HalfNormal(P)",
        "LogNormal(R, 0.5)", "LogNormal(0, precision = 2 + P)", "LogNormal(R, variance = U)",
        "HalfCauchy(P) in [0, 6]", "Weibull(S, P)", "Weibull(S, rate = P)", "ChiSquared(1 + S)",
        "InverseGamma(4 + S, 4 * P)", "InverseGamma(6, 5)", "Pareto(4 + P, 0.2)",
        "Uniform(0.1, 3 + P)", "Uniform(0, 4)", "Uniform(0.2, 3)",
        "Normal(R, P) in [0.1, inf]", "F(2 * S, 12)", "ScaledGamma(P, 3 + S) in [0, 9]",
        "GeneralizedGamma(S, P, 1.5)", "Gamma(1, P)"],
    "U": ["Beta(S, S)"] * 3 + ["Beta(1, 1)", "Uniform(0, 1)", "Normal(R, P) in [0, 1]"],
    "count": ["Poisson(P)"] * 3 + [
        "Poisson(log = R)", "NegativeBinomial(P, S)", "NegativeBinomial(log = R, dispersion = S)",
        "Geometric(U)", "Binomial(5, U)", "Binomial(5, logit = R)", "Binomial(5, probit = R)",
        "BetaBinomial(5, S, S)", "DiscreteUniform(0, 5)", "Binomial(4 + N, U)",
        "DiscreteUniform(0, 3 + Z)"],
    "bit": ["Bernoulli(U)", "Bernoulli(U)", "Bernoulli(logit = R)", "Bernoulli(probit = R)"],
    "class": ["Categorical([P, P, 1])", "Categorical(logits = [R, 0, R])", "Categorical(W)",
              "Categorical(W)", "OrderedLogistic(R, [-0.5, P])", "DiscreteUniform(1, 3)"],
}
RANGES = {
    "R": ["[-2.5, 3]", "[-3, inf]", "[-inf, 2.5]", "[-2 - P, inf]", "[-2 - P, 2 + P]"],
    "P": ["[0.25, inf]", "[0, 4]", "[0.25, 3 + P]"], "U": ["[0.05, 0.95]"],
    "count": ["[0, 6]", "[0, 4]"],
}
FORMULAS = {
    "R": ["R + R"] * 4 + ["R + R * X"] * 4 + ["P", "P * X", "U", "R - P", "N / 3"] * 2 + [
        "R - R", "-R", "0.5 * R", "R * X", "R / (1 + P)", "log(P)", "tanh(R)", "sin(R) / 2",
        "atan(R)", "erf(R)", "min(R, 1)", "max(R, -1)", "logit(U) / 2", "log_sum_exp(R, R)",
        "(if C then R else R)", "C * R", "blend(R, R, U)", "U * R", "dot(W, [R, 0, 1])",
        "mean([R, R])", "expm1(-P)", "sum(R / k for k in 1..K)", "atan2(R, P)", "asin(U)",
        "cos(R)", "tan(U)", "acos(U) - 1", "sinh(U)", "log10(P)", "lgamma(1 + U)", "inv_Phi(U) / 2",
        "[R, R, 0][Z]", "Z - 2", "floor(X) * R", "round(2 * X) / 2", "ceil(X) + R", "(R + R) / 2",
        "sum(R / k for k in 1..Z)", "sum(R for k in 0..K if k != 1) / 2", "max([R, R, 0])",
        "min(R + k for k in 0..K)", "cumulative_sum([R, R, R])[2]", "sort([R, R])[1]",
        "log_cdf(Normal(R, 2), R)", "log_density(Logistic(R, 2), X) + 2", "R * (X - R)",
        "interpolate(X, [-1, 0, 1], [R, 0, R])",
        "(if X > 0 then R else 0)", "(1 - C) * R"],
    "P": ["P * P", "P + P", "P * Y", "P * Y", "2 * P", "P / Y", "sqrt(P)", "1 / sqrt(P)",
          "exp(R / 2)", "softplus(R)", "0.5 + abs(R)", "0.5 + R^2", "P^0.7", "log1p(P)", "Y^U",
          "(if C then P else P)", "cosh(U)", "max(P, 0.5)", "prod(U + 0.5 for k in 1..K)",
          "U", "3 * U", "1 / P", "P^2", "0.5 + N", "W[2]", "Z / 2", "P^U", "2^-R", "P / P",
          "0.3 + sd([R, R, 0])", "sqrt(P^2 + Y^2)", "exp(log(P) + X * U)", "P^C", "W[Z]"],
    "U": ["inv_logit(R)", "Phi(R / 2)", "U * U", "1 - U", "1 / (1 + P)", "exp(-P / 2)",
          "(if C then U else U)", "0.1 + 0.8 * U", "softmax([R, 0, R])[2]"],
    "C": ["(C and C)", "(C or C)", "(not C)", "(X > 0)", "(R > 0)", "(-1 < X <= 1)",
          "(Z == 2)", "(Z != Z)", "(N > 1)", "(C == C)", "(P >= Y)", "(Z < 3)"],
}
# These have no value in some places, where the density must then be zero.
PARTIAL = ["sqrt(1.6 + V)^2", "exp(log(2 + V)) - 2", "log(0.6 + Z + V)", "acos(V / 2)",
           "(if C then sqrt(1.6 + V) else R)", "(1.6 + V)^U", "log(2 + V) * X"]
PRELUDE = {
    "blend": "fn blend(a, b, w) = w * a + (1 - w) * b",
    "Own": "distribution Own(m, s) {\n  value x\n  require s > 0\n  z = (x - m) / s\n"
           "  log_density = -z - 2 * softplus(-z) - log(s)\n  log_cdf = -softplus(-z)\n"
           "  draw = m + s * logit(uniform_draw())\n}",
}
TYPES = {"count": [": int", ": int in [0, inf]", ""],
         "bit": [": bool", ": bool", ": int in [0, 1]"],
         "class": [": int", ": int in [1, 3]"], "group": [": int in [1, J]", ": int"],
         "group or 0": [": int in [0, J]", ": int"], "P": ["", "", ": real in [0, inf]"]}
