import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { type StatusObject, status } from "@grpc/grpc-js";
import { codeName, VoxrouteError } from "./errors.js";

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
