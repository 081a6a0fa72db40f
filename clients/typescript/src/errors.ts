import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { type StatusObject, status } from "@grpc/grpc-js";
import type { Failure } from "./gen/voxroute/v1/events_pb.js";

/** The name of a gRPC status code, such as `NOT_FOUND`. */
export type StatusCode = keyof typeof status;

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

export function errorFromStatus(failed: StatusObject, server: string): VoxrouteError {
  const [trailer] = failed.metadata.get("grpc-status-details-bin");
  const details = fields(trailer instanceof Uint8Array ? trailer : undefined, 3);
  const detail = (type: string) =>
    fields(
      details.find((any) => stringField(any, 1).endsWith(`/google.rpc.${type}`)),
      2,
    )[0];
  const info = detail("ErrorInfo");
  const reason = stringField(info, 1);
  const field = stringField(fields(detail("BadRequest"), 1)[0], 1);
  const entries = fields(info, 3).map((entry) => [stringField(entry, 1), stringField(entry, 2)]);
  const isUnreachable = failed.code === status.UNAVAILABLE && !reason;
  const message = isUnreachable ? `no connection to ${server}: ${failed.details}` : failed.details;
  const metadata = Object.fromEntries(entries);
  return new VoxrouteError(codeName(failed.code), message, { reason, field, metadata });
}

function codeName(code: number = status.UNKNOWN): StatusCode {
  return (status[code] ?? "UNKNOWN") as StatusCode;
}

/** Reads by field number, since buf can only get the `google.rpc` protos from the network. */
function fields(message: Uint8Array | undefined, wanted: number): Uint8Array[] {
  const reader = new BinaryReader(message ?? new Uint8Array());
  const found = [];
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (number === wanted && type === WireType.LengthDelimited) found.push(reader.bytes());
    else reader.skip(type, number);
  }
  return found;
}

function stringField(message: Uint8Array | undefined, number: number): string {
  return new TextDecoder().decode(fields(message, number)[0]);
}
