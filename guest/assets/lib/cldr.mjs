// Reads the part of CLDR that tools/deps.py unpacked.
import { existsSync, readdirSync, readFileSync } from 'node:fs';

const FOLDER = process.env.HUTCH_CLDR;
const OTHER_WRITING = /-(Latn|Dsrt|Shaw|Arab|polyton|valencia)\b/;

export const has = (path) => existsSync(`${FOLDER}/${path}`);
export const readText = (path) => readFileSync(`${FOLDER}/${path}`, 'utf8');
export const readJson = (path) => JSON.parse(readText(path));
export const supplemental = (name) => readJson(`supplemental/${name}.json`).supplemental;
export const localeFile = (locale, name) => (has(`main/${locale}/${name}.json`) ? readJson(`main/${locale}/${name}.json`).main[locale] : undefined);

export const locales = readdirSync(`${FOLDER}/main`).filter((name) => !name.endsWith('.xml') && !OTHER_WRITING.test(name)).sort();

const { parentLocale } = supplemental('parentLocales').parentLocales;

/** Undefined for a locale that inherits from the root. */
export function parentOf(locale) {
  const parent = parentLocale[locale] ?? locale.split('-').slice(0, -1).join('-');
  return locales.includes(parent) ? parent : undefined;
}

export const mapValues = (object, change) => Object.fromEntries(Object.entries(object ?? {}).map(([key, value]) => [key, change(value, key)]));
export const filterKeys = (object, keep) => Object.fromEntries(Object.entries(object ?? {}).filter(([key, value]) => keep(key, value)));

/** The entries whose keys start with `prefix`, without it. Alternative forms are left out. */
export function withPrefix(object, prefix) {
  const entries = Object.entries(object ?? {}).filter(([key]) => key.startsWith(prefix) && !key.includes('-alt-'));
  return Object.fromEntries(entries.map(([key, value]) => [key.slice(prefix.length), value]));
}

/** [name, leaf] for a tree of zones, such as { America: { Argentina: { Salta: leaf } } }. */
export function zoneLeaves(tree, isLeaf, prefix = '') {
  return Object.entries(tree ?? {}).flatMap(([name, node]) => (isLeaf(node) ? [[prefix + name, node]] : zoneLeaves(node, isLeaf, `${prefix}${name}/`)));
}
