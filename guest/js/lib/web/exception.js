// DOMException. Unlike the engine's own, it is an Error through and through, and takes a cause.

const { CLONE, expose, hidden } = require('web/interface');

// From code 1 on: the constant, and the name that has that code if one still does.
const LEGACY = `INDEX_SIZE:IndexSize DOMSTRING_SIZE HIERARCHY_REQUEST:HierarchyRequest WRONG_DOCUMENT:WrongDocument INVALID_CHARACTER:InvalidCharacter
  NO_DATA_ALLOWED NO_MODIFICATION_ALLOWED:NoModificationAllowed NOT_FOUND:NotFound NOT_SUPPORTED:NotSupported INUSE_ATTRIBUTE:InUseAttribute
  INVALID_STATE:InvalidState SYNTAX:Syntax INVALID_MODIFICATION:InvalidModification NAMESPACE:Namespace INVALID_ACCESS:InvalidAccess VALIDATION
  TYPE_MISMATCH:TypeMismatch SECURITY:Security NETWORK:Network ABORT:Abort URL_MISMATCH:URLMismatch QUOTA_EXCEEDED:QuotaExceeded TIMEOUT:Timeout
  INVALID_NODE_TYPE:InvalidNodeType DATA_CLONE:DataClone`
  .split(/\s+/)
  .map((entry) => entry.split(':'));

class DOMException extends Error {
  #name;
  #message;

  constructor(message = '', nameOrOptions = 'Error') {
    const options = typeof nameOrOptions === 'object' && nameOrOptions !== null ? nameOrOptions : { name: nameOrOptions };
    super(undefined, options);
    this.#name = `${'name' in options ? options.name : 'Error'}`;
    this.#message = `${message}`;
  }

  get name() {
    return this.#name;
  }

  get message() {
    return this.#message;
  }

  get code() {
    return LEGACY.findIndex(([, name]) => name && `${name}Error` === this.#name) + 1;
  }

  [CLONE]() {
    return Object.defineProperty(new DOMException(this.#message, this.#name), 'stack', hidden(this.stack));
  }
}

expose(DOMException);
LEGACY.forEach(([constant], i) => {
  for (const holder of [DOMException, DOMException.prototype]) Object.defineProperty(holder, `${constant}_ERR`, { value: i + 1, enumerable: true });
});

module.exports = { DOMException };
