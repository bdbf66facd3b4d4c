/** Something that the application did wrong, or that the system refused. What a script does wrong is a `Result`. */
export class HutchError extends Error {
  override name = 'HutchError';
}

/** A mistake in a policy. `line` and `column` count from 1, and are 0 where there is no place to point at. */
export class PolicyError extends HutchError {
  override name = 'PolicyError';

  constructor(
    message: string,
    readonly line: number,
    readonly column: number,
  ) {
    super(message);
  }
}

/** A token is missing, damaged, untrusted, expired, revoked or for another audience. */
export class TokenError extends HutchError {
  override name = 'TokenError';
}

/** The sandbox's file system refused. `code` is as in Node, such as `"ENOENT"`. */
export class FileError extends HutchError {
  override name = 'FileError';

  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}
