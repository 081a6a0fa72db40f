import type { Failure } from "./gen/voxroute/v1/events_pb.js";

const STATUS_CODES = [
  "OK",
  "CANCELLED",
  "UNKNOWN",
  "INVALID_ARGUMENT",
  "DEADLINE_EXCEEDED",
  "NOT_FOUND",
  "ALREADY_EXISTS",
  "PERMISSION_DENIED",
  "RESOURCE_EXHAUSTED",
  "FAILED_PRECONDITION",
  "ABORTED",
  "OUT_OF_RANGE",
  "UNIMPLEMENTED",
  "INTERNAL",
  "UNAVAILABLE",
  "DATA_LOSS",
  "UNAUTHENTICATED",
] as const;

/** The name of a gRPC status code, such as `NOT_FOUND`. */
export type StatusCode = (typeof STATUS_CODES)[number];

/** A call, or a turn of a conversation, failed. */
export class VoxrouteError extends Error {
  override readonly name = "VoxrouteError";
  readonly code: StatusCode;
  /** The cause, for programs, such as `UNKNOWN_VOICE`. Empty for transport errors. */
  readonly reason: string;
  /** The protocol's field that is at fault, such as `config.speed`, or empty. */
  readonly field: string;
  /** Figures that go with the reason, such as `best_first_audio_ms`. */
  readonly metadata: Readonly<Record<string, string>>;

  constructor(
    code: StatusCode,
    message: string,
    details: Partial<Pick<VoxrouteError, "reason" | "field" | "metadata" | "cause">> = {},
  ) {
    super(message, details);
    this.code = code;
    this.reason = details.reason ?? "";
    this.field = details.field ?? "";
    this.metadata = details.metadata ?? {};
  }
}

export function errorFromFailure(failure: Failure | undefined): VoxrouteError {
  return new VoxrouteError(codeName(failure?.code), failure?.message ?? "", failure);
}

export function codeName(code: number | undefined): StatusCode {
  return STATUS_CODES[code ?? -1] ?? "UNKNOWN";
}
