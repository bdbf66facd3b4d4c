// node:stream/web.

const classes = Object.entries(require('web/streams')).filter(([name]) => /^[A-Z]/.test(name));

module.exports = { ...Object.fromEntries(classes), ...require('web/transforms') };
