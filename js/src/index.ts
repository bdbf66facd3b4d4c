export { FileError, HutchError, PolicyError, TokenError } from './errors.js';
export type { Files } from './files.js';
export type { Result } from './result.js';
export { replay, Sandbox, type Replay } from './sandbox.js';
export * as tokens from './tokens.js';
export { tool } from './tools.js';
export type * from './types.js';
export { Decimal } from './values.js';
