// The globals that each module gives, under the names that it exports. The build reads this table too.

module.exports = {
  console: ['console'],
  performance: ['performance'],
  process: ['process'],
  timers: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate', 'clearImmediate'],
  tools: ['tools'],
  'node/buffer': ['Buffer'],
  'web/base64': ['atob', 'btoa'],
  'web/text': ['TextEncoder', 'TextDecoder'],
};
