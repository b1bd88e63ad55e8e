/** One reason why the policy refuses a password. */
export interface Feedback {
  /** A stable key, such as "too_short". */
  code: string;
  /** The reason, localized. */
  message: string;
  /** The next step, localized. */
  advice: string;
  /** The numbers in `message`. */
  params: Record<string, number>;
  /** The cause's start and end, in code points of the password's NFC form. */
  span: [number, number] | null;
}

/** One piece of the password. Offsets are in code points of its NFC form. */
export interface Span {
  start: number;
  end: number;
  /** The pattern that matched, such as "word" or "date". */
  kind: string;
  /** This piece's contribution to the result's `guesses_log10`. */
  guesses_log10: number;
}

/** The JSON of `POST /v1/strength`. It never contains the password. */
export interface StrengthResponse {
  /** Log10 of the guesses that an attacker needs. */
  guesses_log10: number;
  /** Breaks at 1e3, 1e6, 1e8 and 1e10 guesses. */
  score: 0 | 1 | 2 | 3 | 4;
  /** The share of a typical site's accounts that an attacker cracks first. */
  cracked_share: number;
  /** Always true, since the bundle has no site's corpus. */
  extrapolated: boolean;
  /** Whether the policy's local rules accept the password. The server may still refuse it. */
  acceptable: boolean;
  /** The time to crack the password at each of the policy's attack rates. */
  crack_seconds: Record<string, number>;
  /** The reasons for refusal, most important first. Empty if `acceptable`. */
  feedback: Feedback[];
  /** The pieces of the password, end to end. */
  spans: Span[];
}

export interface CheckOptions {
  /** The user's name, email address and similar details: at most 64. */
  userInputs?: readonly string[] | null | undefined;
  /** Counts as a user input. The feedback names it if it causes the refusal. */
  oldPassword?: string | null | undefined;
  /** A language tag or an Accept-Language value. The fallback is English. */
  locale?: string | null | undefined;
}

export interface Meter {
  /**
   * Rates a password of at most 1,024 code points.
   * @throws {InputError} An argument has the wrong type or exceeds a limit.
   */
  check(password: string, options?: CheckOptions): StrengthResponse;
}

/** An argument has the wrong type or exceeds a limit. The message never contains its value. */
export class InputError extends Error {
  constructor(code: InputError["code"], message: string);
  readonly code:
    | "password_too_long"
    | "user_input_too_long"
    | "too_many_user_inputs"
    | "not_text"
    | "invalid_request";
}

/** Loads the model and the kernel. Later calls return the same meter. */
export function loadMeter(): Promise<Meter>;
