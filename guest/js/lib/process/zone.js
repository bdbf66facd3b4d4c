// process.env.TZ.

exports.change = (name) => {
  throw require('errors').unavailable(`Setting process.env.TZ to ${name}`, 'pass { timeZone } to Intl.DateTimeFormat or toLocaleString');
};
