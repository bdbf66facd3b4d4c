// Decoders for the legacy encodings of Chinese, Japanese and Korean.

exports.createMultibyteDecoder = require('@exodus/bytes/multi-byte.js').createMultibyteDecoder;
