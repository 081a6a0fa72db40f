import type { DescMessage, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { VoxrouteError } from "./errors.js";
import type {
  ConverseRequestSchema,
  ConverseResponseSchema,
} from "./gen/voxroute/v1/conversation_pb.js";

/** One call that streams both ways. */
export interface Duplex<In extends DescMessage, Out extends DescMessage> {
  responses: AsyncIterable<MessageShape<Out>>;
  /** Queues the request at once, and resolves when it has left or never will. */
  send(request: MessageInitShape<In>): Promise<void>;
  halfClose(): void;
  /** Makes `responses` throw the reason. */
  cancel(reason?: unknown): void;
}

export type ConverseCall = Duplex<typeof ConverseRequestSchema, typeof ConverseResponseSchema>;

/** What carries a client's calls: gRPC in Node.js, and WebSockets in a browser. */
export abstract class Transport {
  readonly server: string;
  readonly #watchers = new Set<(reason: unknown) => void>();
  #closed: VoxrouteError | undefined;

  constructor(server: string) {
    this.server = server;
  }

  abstract converse(signal: AbortSignal): ConverseCall;

  close(): void {
    this.#closed = new VoxrouteError("CANCELLED", "the client is closed");
    for (const stop of this.#watchers) stop(this.#closed);
  }

  /** Calls `stop` if the signal aborts or the transport closes. Returns how to stop watching. */
  watch(signal: AbortSignal | undefined, stop: (reason: unknown) => void): () => void {
    signal?.throwIfAborted();
    if (this.#closed) throw this.#closed;
    const onAbort = () => stop(signal?.reason);
    signal?.addEventListener("abort", onAbort);
    this.#watchers.add(stop);
    return () => {
      signal?.removeEventListener("abort", onAbort);
      this.#watchers.delete(stop);
    };
  }
}
