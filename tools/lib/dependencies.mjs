// The build's npm packages lie outside the checkout, where tools/deps.py put them.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

export const nodeModules = process.env.HUTCH_NODE_MODULES;

export const requirePackage = createRequire(`${nodeModules}/`);

export async function importFile(path) {
  return (await import(pathToFileURL(`${nodeModules}/${path}`))).default;
}
