import { ownGlobals } from './tools/lib/bytecode.mjs';
import { requirePackage } from './tools/lib/dependencies.mjs';

const globals = requirePackage('globals');
const inGuest = ['binding', 'builtins', 'InternalError', 'DOMException', 'atob', 'btoa', 'queueMicrotask', ...ownGlobals()];

export default [
  requirePackage('@eslint/js').configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'smart'],
      'max-len': ['error', { code: 160, ignoreRegExpLiterals: true, ignoreStrings: true, ignoreTemplateLiterals: true }],
      'no-control-regex': 'off',
      'no-redeclare': ['error', { builtinGlobals: false }],
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all' }],
    },
  },
  { files: ['**/*.mjs'], languageOptions: { globals: globals.node } },
  { files: ['python/**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  {
    files: ['guest/js/**/*.js'],
    languageOptions: { sourceType: 'commonjs', globals: Object.fromEntries(inGuest.map((name) => [name, 'readonly'])) },
  },
];
