// Where the package's binary files lie. scripts/build.mjs writes this module, with each URL in the form that bundlers follow.
declare module '#parts' {
  export const stackBytes: number;
  export function core(): URL;
  export function guest(): URL;
  export function image(): URL;
  /** In order, with the name of the first asset in each. */
  export function packs(): [first: string, url: URL][];
}
