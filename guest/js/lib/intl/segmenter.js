const { Request, service } = require('intl/options');

const GRANULARITIES = ['grapheme', 'word', 'sentence'];

class Segments {
  #input;
  #granularity;
  #boundaries;

  constructor(input, granularity) {
    this.#input = input;
    this.#granularity = granularity;
    this.#boundaries = require(`intl/segments/${granularity}`);
  }

  *[Symbol.iterator]() {
    const input = this.#input;
    for (let index = 0; index < input.length; ) {
      const segment = input.slice(index, this.#boundaries.endOf(input, index));
      yield this.#granularity === 'word' ? { segment, index, input, isWordLike: this.#boundaries.isWordLike(segment) } : { segment, index, input };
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
