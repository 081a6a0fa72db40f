import { create, toJsonString } from "@bufbuild/protobuf";
import { VoxrouteError } from "../errors.js";
import type { Decision } from "../gen/voxroute/v1/decision_pb.js";
import {
  ListBackendsResponseSchema,
  type Replica,
  RouteRequestSchema,
  RouteResponseSchema,
} from "../gen/voxroute/v1/router_pb.js";
import { ListVoicesResponseSchema } from "../gen/voxroute/v1/speech_pb.js";
import type { Voice } from "../gen/voxroute/v1/voice_pb.js";
import { buildConfig, type Options, refuseUnknown } from "../options.js";
import { Conversation, type ConversationOptions } from "./conversation.js";
import { type Token, WebTransport } from "./web-transport.js";

export interface ClientOptions {
  /** From `POST /v1/tokens`. A router without keys needs none. */
  token?: Token | undefined;
  /** Where `voxroute-worklet.js` is served, if not beside this module. */
  workletUrl?: string | URL | undefined;
}

/** A client for a router's HTTP port, such as `https://tts.example.com`; by default the page's own. */
export function connect(url: string | URL = location.origin, options: ClientOptions = {}): Client {
  // Bundlers know this form, and copy the file.
  const {
    token,
    workletUrl = new URL("./voxroute-worklet.js", import.meta.url),
    ...unknown
  } = options;
  refuseUnknown(unknown);
  return new Client(new WebTransport(new URL(url, location.href), token), workletUrl);
}

/** It serves any number of conversations at once, each on a WebSocket of its own. */
export class Client {
  readonly #transport: WebTransport;
  readonly #workletUrl: string | URL;

  constructor(transport: WebTransport, workletUrl: string | URL) {
    this.#transport = transport;
    this.#workletUrl = workletUrl;
  }

  /** Opens a conversation that plays its turns. Browsers allow sound only after a click or a key. */
  converse(options: ConversationOptions = {}): Promise<Conversation> {
    return Conversation.open(this.#transport, this.#workletUrl, options);
  }

  /** What the router would do with this request now. Nothing is spoken. */
  async route(text = "", { signal, ...options }: Options = {}): Promise<Decision> {
    const request = create(RouteRequestSchema, { config: buildConfig(options), text });
    const body = toJsonString(RouteRequestSchema, request);
    const { decision } = await this.#transport.request(
      "/v1/route",
      RouteResponseSchema,
      signal,
      body,
    );
    if (!decision) throw new VoxrouteError("INTERNAL", "the router's answer has no decision");
    return decision;
  }

  /** The voices that are ready to speak, highest quality first. */
  async listVoices(options: Pick<Options, "language" | "signal"> = {}): Promise<Voice[]> {
    const { language, signal, ...unknown } = options;
    refuseUnknown(unknown);
    const path = `/v1/voices${language ? `?${new URLSearchParams({ language })}` : ""}`;
    return (await this.#transport.request(path, ListVoicesResponseSchema, signal)).voices;
  }

  /** Every configured backend, up or not. */
  async listBackends({ signal, ...unknown }: Pick<Options, "signal"> = {}): Promise<Replica[]> {
    refuseUnknown(unknown);
    return (await this.#transport.request("/v1/backends", ListBackendsResponseSchema, signal))
      .backends;
  }

  /** Cancels its conversations and requests. */
  close(): void {
    this.#transport.close();
  }
}
