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
      console.log(`${file}:${line + 1}:${character + 1} ${ts.isStringLiteralLike(specifier) ? specifier.text : "computed"}`);
    }
    ts.forEachChild(node, visit);
  };
  visit(source);
}
