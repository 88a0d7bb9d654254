// Prints every import site that the TypeScript compiler finds under a folder, one `path:line:column`
// and specifier a line. First it plants imports between the statements of each file, because real
// ones sit at the top, above whatever a scanner might trip on.
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");

const PLANTED = [
  'import planted from "planted/default";',
  'export * as planted from "planted/star" with { type: "json" };',
  'const planted = require("planted/require");',
  "void import(`planted/dynamic`);",
  'void require(planted ? "planted/" + `${"wrapped"}` : (planted, planted || "planted/fallback"));',
  'import "\\u0070lanted/escaped";',
  '/* import "planted/comment" */ void \'require("planted/string")\';',
];

/** @param {string} file @param {string} text */
const parse = (file, text) => ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);

/** @param {string} file @returns {string} */
function plant(file) {
  let text = ts.sys.readFile(file) ?? "";
  const ends = parse(file, text).statements.map((statement) => statement.end);
  for (let index = ends.length - 1; index >= 0; index -= 7) {
    const end = ends[index];
    text = `${text.slice(0, end)}\n;${PLANTED[end % PLANTED.length]}\n${text.slice(end)}`;
  }
  fs.writeFileSync(file, text);
  return text;
}

/** @param {ts.Node} node @returns {ts.Node | undefined} */
function specifierOf(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isExternalModuleReference(node)) return node.expression;
  if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) return node.argument.literal;
  if (!ts.isCallExpression(node)) return undefined;
  const callee = node.expression;
  if (ts.isPropertyAccessExpression(callee) && callee.name.text === "getBuiltinModule") return node.arguments[0];
  const loads = callee.kind === ts.SyntaxKind.ImportKeyword || (ts.isIdentifier(callee) && callee.text === "require");
  return loads ? node.arguments[0] : undefined;
}

/** The strings that an expression may give, with `null` for one that is computed.
 * @param {ts.Node} node @returns {(string | null)[]} */
function valuesOf(node) {
  /** @param {(string | null)[]} starts @param {(string | null)[]} ends */
  const join = (starts, ends) => starts.flatMap((start) => ends.map((end) => (start === null || end === null ? null : start + end)));
  if (ts.isStringLiteralLike(node)) return [node.text];
  if (ts.isParenthesizedExpression(node) || ts.isAssertionExpression(node)) return valuesOf(node.expression);
  if (ts.isSatisfiesExpression(node) || ts.isNonNullExpression(node)) return valuesOf(node.expression);
  if (ts.isConditionalExpression(node)) return [...valuesOf(node.whenTrue), ...valuesOf(node.whenFalse)];
  if (ts.isTemplateExpression(node)) {
    const spans = node.templateSpans.map((span) => join(valuesOf(span.expression), [span.literal.text]));
    return spans.reduce(join, [node.head.text]);
  }
  if (!ts.isBinaryExpression(node)) return [null];
  const [left, right] = [valuesOf(node.left), valuesOf(node.right)];
  const operator = node.operatorToken.getText();
  if (operator === "+") return join(left, right);
  if (operator === "," || operator === "=") return right;
  if (operator === "||") return [...left.filter((value) => value !== ""), ...right];
  if (operator === "&&") return [...left.filter((value) => !value), ...right];
  return operator === "??" ? [...left, ...right] : [null];
}

const folder = process.argv[2];
for (const name of fs.readdirSync(folder, { recursive: true, encoding: "utf8" })) {
  const file = path.join(folder, name);
  if (!/\.([cm]?[jt]s|[jt]sx)$/.test(file) || !fs.statSync(file).isFile()) continue;
  const source = parse(file, plant(file));
  /** @param {ts.Node} node */
  const visit = (node) => {
    const specifier = specifierOf(node);
    if (specifier) {
      const { line, character } = source.getLineAndCharacterOfPosition(specifier.getStart());
      for (const value of valuesOf(specifier)) console.log(`${file}:${line + 1}:${character + 1} ${value ?? "computed"}`);
    }
    ts.forEachChild(node, visit);
  };
  visit(source);
}
