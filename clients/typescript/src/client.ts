import { Channel } from "./channel.js";
import { Conversation, type ConversationOptions } from "./conversation.js";
import { errorFromFailure, VoxrouteError } from "./errors.js";
import type { SpeechEvent } from "./events.js";
import type { Decision } from "./gen/voxroute/v1/decision_pb.js";
import { RouterService } from "./gen/voxroute/v1/router_pb.js";
import { SpeechService } from "./gen/voxroute/v1/speech_pb.js";
import type { Voice } from "./gen/voxroute/v1/voice_pb.js";
import { buildConfig, type Options, refuseUnknown } from "./options.js";
import { speechEvent } from "./responses.js";
import { accessFor, type Security } from "./security.js";
import { OutgoingText, type Text } from "./text.js";

/** A client for `host:port`; by default `VOXROUTE_SERVER`, else `localhost:50051`. */
export function connect(server?: string, security: Security = {}): Client {
  const address = server || process.env.VOXROUTE_SERVER || "localhost:50051";
  return new Client(new Channel(address, accessFor(security)));
}

/** One connection to a router or a backend. It serves any number of calls at once. */
export class Client {
  readonly #channel: Channel;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /**
   * Speaks a text, or deltas as they come. Leaving the loop stops the server's work.
   * An error from the deltas' iterator cancels the call and is thrown here.
   */
  async *synthesize(
    text: Text,
    { signal, ...options }: Options = {},
  ): AsyncGenerator<SpeechEvent, void, undefined> {
    const config = buildConfig(options);
    const call = this.#channel.duplex(SpeechService.method.synthesize, signal);
    const outgoing = new OutgoingText();
    let isOver = false;

    async function write() {
      await call.send({ input: { case: "config", value: config } });
      for await (const delta of typeof text === "string" ? [text] : text) {
        if (isOver) return;
        for (const input of outgoing.inputs(delta)) await call.send({ input });
      }
      outgoing.checkComplete();
      call.halfClose();
    }

    write().catch(call.cancel);
    try {
      for await (const response of call.responses) {
        if (response.event.case === "failure") throw errorFromFailure(response.event.value);
        const event = speechEvent(response, outgoing);
        if (event) yield event;
      }
    } finally {
      isOver = true;
      call.cancel();
    }
  }

  /** Opens a conversation. It resolves once the server has accepted the options. */
  async converse(options: ConversationOptions = {}): Promise<Conversation> {
    return await Conversation.open(this.#channel, options);
  }

  /** What a router would do with this request now. Nothing is spoken. */
  async route(text = "", { signal, ...options }: Options = {}): Promise<Decision> {
    const request = { config: buildConfig(options), text };
    const { decision } = await this.#channel.unary(RouterService.method.route, request, signal);
    if (!decision) throw new VoxrouteError("INTERNAL", "the router's answer has no decision");
    return decision;
  }

  /** The voices that are ready to speak, highest quality first. */
  async voices(options: Pick<Options, "language" | "signal"> = {}): Promise<Voice[]> {
    const { language = "", signal, ...unknown } = options;
    refuseUnknown(unknown);
    const method = SpeechService.method.listVoices;
    return (await this.#channel.unary(method, { language }, signal)).voices;
  }

  /** Closes the connection and cancels its calls. */
  close(): void {
    this.#channel.close();
  }
}
