const { Request, service } = require('intl/options');

const GRANULARITIES = ['grapheme', 'word', 'sentence'];

class Segments {
  #input;
  #endOf;
  #isWordLike;

  constructor(input, granularity) {
    const { endsIn, isWordLike } = require(`intl/segments/${granularity}`);
    this.#input = input;
    this.#endOf = endsIn(input);
    this.#isWordLike = isWordLike;
  }

  *[Symbol.iterator]() {
    const input = this.#input;
    for (let index = 0; index < input.length; ) {
      const segment = input.slice(index, this.#endOf(index));
      yield this.#isWordLike ? { segment, index, input, isWordLike: this.#isWordLike(segment) } : { segment, index, input };
      index += segment.length;
    }
  }

  containing(position) {
    const at = Math.trunc(+position) || 0;
    for (const found of this) if (at >= found.index && at < found.index + found.segment.length) return found;
    return undefined;
  }
}

class Segmenter {
  #resolved;

  constructor(locales = undefined, options = undefined) {
    const request = new Request('Segmenter', locales, options);
    this.#resolved = { locale: request.locale, granularity: request.choice('granularity', GRANULARITIES, 'grapheme') };
  }

  segment(text) {
    return new Segments(`${text}`, this.#resolved.granularity);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

module.exports = { Segmenter: service(Segmenter) };
