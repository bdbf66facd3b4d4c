// The error for a module that is not there. Its first line is Node's, and the rest says what to use.

const { coded } = require('errors');
const { folderOf } = require('modules/commonjs');
const { isPath, packageName } = require('modules/resolve');

const INSTEAD = [
  ['axios node-fetch got ky request superagent undici cross-fetch isomorphic-fetch http https http2 net tls dns dgram', 'Use the global fetch(), or a tool.'],
  ['lodash lodash-es underscore ramda', 'Use the methods of Array and Object, such as Object.groupBy(), and structuredClone().'],
  ['moment moment-timezone dayjs date-fns date-fns-tz luxon', 'Use Date and Intl.DateTimeFormat, which knows every time zone.'],
  ['uuid nanoid', 'Use crypto.randomUUID().'],
  ['csv csv-parser csv-writer fast-csv csvtojson json2csv d3-dsv neat-csv', "Use 'csv-parse/sync', 'csv-stringify/sync' or 'papaparse'."],
  ['xlsx exceljs', "Ask for the sheet as CSV, and read it with 'csv-parse/sync'."],
  ['fs-extra graceful-fs mkdirp rimraf', "Use 'node:fs', which has cpSync, rmSync and mkdirSync with { recursive: true }."],
  ['glob globby fast-glob minimatch micromatch', "Use globSync of 'node:fs', or matchesGlob of 'node:path'."],
  ['chalk colors kleur picocolors', 'Print plain text.'],
  ['commander yargs minimist', "Use parseArgs of 'node:util'."],
  ['dotenv', 'Use process.loadEnvFile().'],
  ['jest mocha chai vitest @jest/globals sinon', "Use 'node:test' and 'node:assert'."],
  ['execa shelljs zx', "Use 'node:child_process'."],
  ['crypto-js md5 js-sha256', "Use 'node:crypto'."],
  ['iconv iconv-lite', 'Use TextDecoder, which knows the encodings of the web.'],
  ['pako', "Use 'node:zlib'."],
  ['qs query-string', 'Use URLSearchParams.'],
  ['decimal.js big.js bignumber.js', 'Count in whole cents, or use BigInt.'],
  ['worker_threads cluster', 'There is one thread. Use promises.'],
  ['vm', 'Use new Function() or eval().'],
  ['v8', 'Use structuredClone() or JSON.'],
];
const NODES_OWN = 'cluster dgram diagnostics_channel dns domain http http2 https inspector net punycode repl sqlite tls v8 vm wasi worker_threads';
const WHAT_THERE_IS = "There are Node's modules for files, streams and data, and csv-parse, csv-stringify and papaparse. Write the rest yourself.";

const lists = (words, name) => words.split(' ').includes(name);

function notFound(request, parentFile, how) {
  const name = packageName(request.replace(/^node:/, ''));
  const advice = INSTEAD.find(([names]) => lists(names, name))?.[1] ?? WHAT_THERE_IS;
  if (request.startsWith('node:') || lists(NODES_OWN, name)) {
    return coded(Error, 'ERR_UNKNOWN_BUILTIN_MODULE', `No such built-in module: ${request}\nThis sandbox does not have it. ${advice}`);
  }
  const rest = isPath(request) ? '' : `\nThis sandbox cannot install packages. ${advice}`;
  if (how === 'require') {
    const message = `Cannot find module '${request}'${rest}\nRequire stack:\n- ${parentFile}`;
    return Object.assign(new Error(message), { code: 'MODULE_NOT_FOUND', requireStack: [parentFile] });
  }
  const what = isPath(request) ? `module '${require('node/path').resolve(folderOf(parentFile), request)}'` : `package '${name}'`;
  return coded(Error, 'ERR_MODULE_NOT_FOUND', `Cannot find ${what} imported from ${parentFile}${rest}`);
}

module.exports = { notFound };
