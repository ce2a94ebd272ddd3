// Tests the TextMate grammar with the engine that Visual Studio Code uses.
const assert = require("node:assert");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const root = path.join(__dirname, "..", "..");
const wasm = fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const loading = new textmate.Registry({
  onigLib: oniguruma.loadWASM(wasm).then(() => oniguruma),
  loadGrammar: async () => require("../editor/bsm.tmLanguage.json"),
}).loadGrammar("source.bsm");

// The text and the innermost scope of each token that is not blank.
async function tokens(text) {
  const grammar = await loading;
  let state = textmate.INITIAL;
  return text.split("\n").flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens
      .map((token) => [line.slice(token.startIndex, token.endIndex), token.scopes.at(-1)])
      .filter(([word]) => word.trim());
  });
}

test("every token of the examples and the library has a scope", async () => {
  for (const folder of ["models", "compiler/library"]) {
    const names = fs.readdirSync(path.join(root, folder)).filter((name) => name.endsWith(".bsm"));
    assert(names.length > 0);
    for (const name of names) {
      const all = await tokens(fs.readFileSync(path.join(root, folder, name), "utf8"));
      assert.deepStrictEqual(all.filter(([, scope]) => scope === "source.bsm"), [], name);
    }
  }
});

for (const [line, word, scope] of [
  ["x ~ Normal(0, 1) # for", "# for", "comment"],
  ['a["#1"] = 2', "#1", "string"],
  ['a = "open\nb = 2', "b", "variable"],
  ["x ~ Normal(0, 1)", "Normal", "support.class"],
  ["p = Phi(x)", "Phi", "support.function"],
  ["for i in 1..25", "1", "constant.numeric"],
  ["for i in 1..25", "25", "constant.numeric"],
  ["x2 = 1.5e-3", "1.5e-3", "constant.numeric"],
  ["x2 = θ_in", "θ_in", "variable"],
  ["data g[n]: label of groups", "label", "storage.type"],
  ["data g[n]: label of groups", "of", "keyword"],
  ["t ~ Weibull(a, b) censored in [t, inf] when c", "when", "keyword"],
  ["data censored[n]", "censored", "variable"],
  ["update a with slice", "update", "keyword"],
  ["value ~ Normal(0, 1)", "value", "variable"],
  ["distribution Lomax(a) {", "Lomax", "entity.name.function"],
]) {
  test(`${word} in ${JSON.stringify(line)}`, async () => {
    const found = (await tokens(line)).find(([text]) => text === word);
    assert(found?.[1].startsWith(scope), String(found));
  });
}
