// node:perf_hooks.

module.exports = { ...require('web/performance') };
require('errors').lacks(module.exports, 'perf_hooks', ['createHistogram', 'monitorEventLoopDelay', 'timerify'], 'use performance.now()');
