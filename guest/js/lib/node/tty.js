// node:tty. Nothing in the sandbox is a terminal.

exports.isatty = () => false;
require('errors').lacks(exports, 'tty', ['ReadStream', 'WriteStream'], 'there is no terminal');
