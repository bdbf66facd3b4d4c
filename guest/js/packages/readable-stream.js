module.exports = { Stream: require('readable-stream/lib/stream'), promises: require('readable-stream/lib/stream/promises') };
