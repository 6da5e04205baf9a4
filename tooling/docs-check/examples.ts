import { dirname, relative, resolve } from 'node:path';
import ts from 'typescript';
import type { Page } from './page.js';

const MODULE_SUFFIX = '.mts';

function importedNames({ importClause }: ts.ImportDeclaration): ts.Identifier[] {
  const bindings = importClause?.namedBindings;
  const named = bindings ? (ts.isNamedImports(bindings) ? bindings.elements : [bindings]) : [];
  return [importClause, ...named].flatMap((node) => node?.name ?? []);
}

/** Gives each repeat of an imported name an alias, so that it is still checked and clashes with nothing. */
function aliasRepeatedImports(code: string): string {
  const { statements } = ts.createSourceFile('page.ts', code, ts.ScriptTarget.Latest, true);
  const names = statements.filter(ts.isImportDeclaration).flatMap(importedNames);
  const keeper = (text: string): ts.Identifier | undefined => {
    const alike = names.filter((name) => name.text === text);
    return alike.find((name) => !ts.isTypeOnlyImportDeclaration(name.parent)) ?? alike[0];
  };
  return names
    .filter((name) => name !== keeper(name.text))
    .reduceRight((result, { text, end, parent }) => {
      const lacksAlias = ts.isImportSpecifier(parent) && !parent.propertyName;
      return `${result.slice(0, end)}${lacksAlias ? ` as ${text}` : ''}_${end}${result.slice(end)}`;
    }, code);
}

function describe({ file, start = 0, messageText }: ts.Diagnostic, project: string): string {
  const message = ts.flattenDiagnosticMessageText(messageText, '\n');
  if (!file) return message;
  const path = relative(project, file.fileName).replace(`.md${MODULE_SUFFIX}`, '.md');
  return `${path}:${file.getLineAndCharacterOfPosition(start).line + 1}: ${message}`;
}

/** Compiles each page's code as one module of `project`, under the given tsconfig, and gives a message for each error. */
export function compileErrors(pages: readonly Page[], project: string, tsconfig: string): string[] {
  const { config } = ts.readConfigFile(tsconfig, ts.sys.readFile);
  const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, resolve(dirname(tsconfig)));
  const modules = new Map(
    pages.map(({ path, code }) => [resolve(project, path) + MODULE_SUFFIX, aliasRepeatedImports(code)]),
  );

  const host = ts.createCompilerHost(options);
  host.getCurrentDirectory = () => resolve(project);
  host.readFile = (path) => modules.get(path) ?? ts.sys.readFile(path);
  const ambient = fileNames.filter((name) => name.endsWith('.d.ts'));
  const program = ts.createProgram([...ambient, ...modules.keys()], options, host);
  return [...modules.keys()]
    .flatMap((path) => ts.getPreEmitDiagnostics(program, program.getSourceFile(path)))
    .map((diagnostic) => describe(diagnostic, project));
}
