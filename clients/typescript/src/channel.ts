import {
  create,
  type DescMessage,
  type DescMethod,
  type DescMethodBiDiStreaming,
  type DescMethodUnary,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { Client, type Metadata, type ServiceError } from "@grpc/grpc-js";
import { SpeechService } from "./gen/voxroute/v1/speech_pb.js";
import { errorFromStatus } from "./grpc-errors.js";
import type { Access } from "./security.js";
import { type ConverseCall, type Duplex, Transport } from "./transport.js";

const THIS_MACHINE = /(^|\/)(localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])(:\d+)?$/i;

/** The generated services over grpc-js, with signals and `VoxrouteError`. */
export class Channel extends Transport {
  readonly #client: Client;
  readonly #metadata: Metadata;

  constructor(server: string, access: Access) {
    super(server);
    this.#metadata = access.metadata;
    this.#client = new Client(server, access.credentials, {
      "grpc.keepalive_time_ms": 30_000,
      // A conversation is silent until it has reconnected.
      "grpc.initial_reconnect_backoff_ms": 100,
      "grpc.max_reconnect_backoff_ms": 2000,
      // Servers publish no service config, so the DNS query for one would only add delay.
      "grpc.service_config_disable_resolution": 1,
      "grpc.use_local_subchannel_pool": 1,
      // A proxy would take a loopback address for its own.
      "grpc.enable_http_proxy": THIS_MACHINE.test(server) ? 0 : 1,
      ...access.channelOptions,
    });
  }

  override close(): void {
    super.close();
    this.#client.close();
  }

  converse(signal: AbortSignal): ConverseCall {
    return this.duplex(SpeechService.method.converse, signal);
  }

  unary<In extends DescMessage, Out extends DescMessage>(
    method: DescMethodUnary<In, Out>,
    request: MessageInitShape<In>,
    signal: AbortSignal | undefined,
  ): Promise<MessageShape<Out>> {
    return new Promise((resolve, reject) => {
      const unwatch = this.watch(signal, (reason) => {
        reject(reason);
        call.cancel();
      });
      const call = this.#client.makeUnaryRequest(
        ...wireForm(method),
        request,
        this.#metadata.clone(),
        (error, response) => {
          unwatch();
          if (error) reject(errorFromStatus(error, this.server));
          else resolve(response as MessageShape<Out>);
        },
      );
    });
  }

  duplex<In extends DescMessage, Out extends DescMessage>(
    method: DescMethodBiDiStreaming<In, Out>,
    signal: AbortSignal | undefined,
  ): Duplex<In, Out> {
    const cancelled = new AbortController();
    const cancel = (reason?: unknown) => {
      cancelled.abort(reason);
      call.cancel();
    };
    const unwatch = this.watch(signal, cancel);
    const call = this.#client.makeBidiStreamRequest(...wireForm(method), this.#metadata.clone());
    const server = this.server;
    const sending = new Set<() => void>();
    let hasEnded = false;
    // grpc-js reports an error without destroying the stream, which could leave writes waiting.
    call.on("error", () => {});
    call.on("status", () => {
      hasEnded = true;
      unwatch();
      for (const release of sending) release();
    });

    async function* responses(): AsyncGenerator<MessageShape<Out>> {
      try {
        for await (const response of call) {
          // The call may have ended, and left these in the buffer.
          signal?.throwIfAborted();
          cancelled.signal.throwIfAborted();
          yield response;
        }
      } catch (error) {
        signal?.throwIfAborted();
        cancelled.signal.throwIfAborted();
        throw isStatus(error) ? errorFromStatus(error, server) : error;
      }
    }

    const send = (request: MessageInitShape<In>) =>
      new Promise<void>((resolve) => {
        if (hasEnded) return resolve();
        const release = () => {
          sending.delete(release);
          resolve();
        };
        sending.add(release);
        call.write(request, release);
      });

    return { responses: responses(), send, halfClose: () => call.end(), cancel };
  }
}

function wireForm({ parent, name, input, output }: DescMethod) {
  return [
    `/${parent.typeName}/${name}`,
    (request: MessageInitShape<DescMessage>) =>
      Buffer.from(toBinary(input, create(input, request))),
    (response: Buffer): unknown => fromBinary(output, response),
  ] as const;
}

function isStatus(error: unknown): error is ServiceError {
  return error instanceof Error && "details" in error && "metadata" in error;
}
