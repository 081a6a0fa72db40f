import {
  create,
  type DescMessage,
  fromBinary,
  fromJsonString,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { errorFromFailure, VoxrouteError } from "../errors.js";
import {
  ConverseRequestSchema,
  ConverseResponseSchema,
} from "../gen/voxroute/v1/conversation_pb.js";
import { FailureSchema } from "../gen/voxroute/v1/events_pb.js";
import { type ConverseCall, Transport } from "../transport.js";

const NORMAL_CLOSURE = 1000;
const MESSAGE_TOO_BIG = 1009;
const JSON_OPTIONS = { ignoreUnknownFields: true };

/** A token, or a function that gets one. That is called for each connection and each request. */
export type Token = string | (() => string | undefined | Promise<string | undefined>);

/** A router's HTTP port: `Converse` over a WebSocket, and the rest through `fetch`. */
export class WebTransport extends Transport {
  readonly #token: Token | undefined;

  constructor(url: URL, token: Token | undefined) {
    if (url.protocol !== "http:" && url.protocol !== "https:") {
      throw new TypeError("the router's URL must start with http:// or https://");
    }
    super(url.origin + url.pathname.replace(/\/$/, ""));
    this.#token = token;
  }

  converse(signal: AbortSignal): ConverseCall {
    let socket: WebSocket | undefined;
    let outcome: { error?: unknown } | undefined;
    let wake = () => {};
    const unsent: Uint8Array<ArrayBuffer>[] = [];
    const unread: ArrayBuffer[] = [];

    const conclude = (ending: { error?: unknown }) => {
      outcome ??= ending;
      unwatch();
      wake();
    };
    const cancel = (error: unknown = new VoxrouteError("CANCELLED", "the call was cancelled")) => {
      unread.length = 0;
      conclude({ error });
      socket?.close(NORMAL_CLOSURE);
    };
    const put = (frame: Uint8Array<ArrayBuffer>) => {
      if (socket?.readyState === WebSocket.OPEN) socket.send(frame);
      else if (!outcome) unsent.push(frame);
    };
    const open = (token: string | undefined) => {
      if (outcome) return;
      const protocols = ["voxroute.v1.proto", ...(token ? [`voxroute.token.${token}`] : [])];
      let hasOpened = false;
      socket = new WebSocket(`${this.server.replace(/^http/, "ws")}/v1/converse`, protocols);
      socket.binaryType = "arraybuffer";
      socket.onopen = () => {
        hasOpened = true;
        for (const frame of unsent.splice(0)) put(frame);
      };
      socket.onmessage = ({ data }) => {
        unread.push(data);
        wake();
      };
      socket.onclose = ({ code }) => {
        if (code === NORMAL_CLOSURE) conclude({});
        else conclude({ error: hasOpened ? this.#brokenOff(code) : this.#unreachable() });
      };
    };

    async function* responses() {
      while (unread.length || !outcome) {
        const frame = unread.shift();
        if (frame) yield fromBinary(ConverseResponseSchema, new Uint8Array(frame));
        else
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
      }
      if ("error" in outcome) throw outcome.error;
    }

    const unwatch = this.watch(signal, cancel);
    this.#freshToken().then(open).catch(cancel);
    return {
      responses: responses(),
      send: async (request) =>
        put(toBinary(ConverseRequestSchema, create(ConverseRequestSchema, request))),
      halfClose: () => put(new Uint8Array()),
      cancel,
    };
  }

  /** A GET, or a POST if there is a body. */
  async request<Out extends DescMessage>(
    path: string,
    output: Out,
    signal: AbortSignal | undefined,
    body?: string,
  ): Promise<MessageShape<Out>> {
    const stopped = new AbortController();
    const unwatch = this.watch(signal, (reason) => stopped.abort(reason));
    try {
      const token = await this.#freshToken();
      const headers = {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { "content-type": "application/json" }),
      };
      const init = { headers, signal: stopped.signal, ...(body && { method: "POST", body }) };
      const [response, text] = await fetch(this.server + path, init)
        .then(async (response) => [response, await response.text()] as const)
        .catch((cause) => {
          throw stopped.signal.aborted ? stopped.signal.reason : this.#unreachable(cause);
        });
      const answer = response.ok ? parse(output, text) : undefined;
      if (answer) return answer;
      const failure = parse(FailureSchema, text);
      if (failure?.code) throw errorFromFailure(failure);
      const message = `${this.server} answered HTTP ${response.status}, and not as a router does`;
      throw new VoxrouteError(response.status >= 500 ? "UNAVAILABLE" : "UNKNOWN", message);
    } finally {
      unwatch();
    }
  }

  async #freshToken(): Promise<string | undefined> {
    let token: unknown;
    try {
      token = typeof this.#token === "function" ? await this.#token() : this.#token;
    } catch (cause) {
      const message = `the token function failed with ${String(cause)}`;
      throw new VoxrouteError("UNAVAILABLE", message, { reason: "TOKEN_FAILED", cause });
    }
    if (token === undefined) return undefined;
    // The browser's own complaint about a subprotocol would quote the token.
    if (typeof token === "string" && /^[\w!#$%&'*+.^`|~-]*$/.test(token)) return token;
    throw new TypeError("a token must be the `token` string that POST /v1/tokens gave");
  }

  /** A browser does not tell a page why a connection was refused. */
  #unreachable(cause?: unknown): VoxrouteError {
    const message = `no connection to ${this.server}: it is down, or its router.allowed_origins lacks ${location.origin}`;
    return new VoxrouteError("UNAVAILABLE", message, { cause });
  }

  #brokenOff(code: number): VoxrouteError {
    return code === MESSAGE_TOO_BIG
      ? new VoxrouteError("RESOURCE_EXHAUSTED", `a message was too large for ${this.server}`)
      : new VoxrouteError("UNAVAILABLE", `the connection to ${this.server} broke off (${code})`);
  }
}

function parse<Schema extends DescMessage>(schema: Schema, json: string) {
  try {
    return fromJsonString(schema, json, JSON_OPTIONS);
  } catch {
    return undefined;
  }
}
