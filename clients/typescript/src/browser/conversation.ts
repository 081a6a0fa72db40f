import {
  Conversation as Call,
  type ConversationOptions as CallOptions,
  type ReplyOptions,
} from "../conversation.js";
import type { Changes } from "../conversation-update.js";
import { VoxrouteError } from "../errors.js";
import type { ConversationEvent, Interrupted } from "../events.js";
import type { Listening as CallListening, Memory } from "../listening.js";
import type { Text } from "../text.js";
import type { Transport } from "../transport.js";
import type { BrowserEvent, Closed } from "./events.js";
import { capture, type MicrophoneOptions } from "./microphone.js";
import { Player } from "./player.js";
import { CAPTURE_RATE } from "./voxroute-worklet.js";

const DEFAULT_RATE = 24_000;
const MARK_EVERY_MS = 200;

export type Listening = Omit<CallListening, "encoding" | "sampleRate" | "canPause">;

export interface ConversationOptions extends Omit<CallOptions, "encoding" | "listening"> {
  /** How the microphone is listened to and answered. */
  listening?: Listening | undefined;
}

/** A conversation that plays its turns, and can listen to the microphone. */
export class Conversation implements AsyncIterable<BrowserEvent> {
  #call!: Call;
  readonly #player: Player;
  readonly #workletUrl: string | URL;
  readonly #listeners = new Set<(event: BrowserEvent) => void>();
  readonly #pausedBy = new Set<"page" | "server">();
  #microphone: { stop: AbortController; started: Promise<void> } | undefined;
  #hasListening: boolean;
  #pausedTurnId = "";
  /** The call has ended well. What it sent may still be playing. */
  #hasEnded = false;
  /** Those whose account is still to be given. */
  #interrupts = 0;
  #closed: Closed | undefined;
  #unwatch = () => {};

  static async open(
    transport: Transport,
    workletUrl: string | URL,
    options: ConversationOptions,
  ): Promise<Conversation> {
    const { listening, sampleRate = DEFAULT_RATE, signal } = options;
    if ("encoding" in options) throw new TypeError("unknown option: encoding");
    if (!(Number.isInteger(sampleRate) && sampleRate >= 8000 && sampleRate <= 48_000)) {
      throw new RangeError(
        `sampleRate must be a whole number from 8000 to 48000, not ${sampleRate}`,
      );
    }
    // Before any await, while the click that allows sound still counts.
    const self = new Conversation(sampleRate, workletUrl, !!listening);
    const opening = Call.open(transport, {
      ...options,
      sampleRate,
      listening: listening && forMicrophone(listening),
    });
    try {
      [self.#call] = await Promise.all([opening, self.#player.load(workletUrl)]);
      self.#unwatch = transport.watch(signal, (error) => self.#close(error));
    } catch (error) {
      self.#player.close();
      opening.then(
        (call) => call.close(),
        () => {},
      );
      throw error;
    }
    void self.#read();
    return self;
  }

  private constructor(sampleRate: number, workletUrl: string | URL, hasListening: boolean) {
    this.#workletUrl = workletUrl;
    this.#hasListening = hasListening;
    this.#player = new Player(sampleRate, (event) => {
      if (event.type === "playbackEnded") this.#mark(event);
      this.#emit(event);
      this.#closeIfDue();
    });
  }

  /** Of the `audio` events, which are 16-bit PCM. */
  get sampleRate(): number {
    return this.#call.sampleRate;
  }

  /** The server has a recogniser. */
  get listens(): boolean {
    return this.#call.listens;
  }

  /** The server has a language model. */
  get replies(): boolean {
    return this.#call.replies;
  }

  /** What goes to the speaker. Set its gain, or connect it to an analyser. */
  get output(): GainNode {
    return this.#player.output;
  }

  /** The turn that is playing or is next, and how far it is. Undefined if there is none. */
  get position(): { turnId: string; playedMs: number } | undefined {
    return this.#player.position;
  }

  /** Calls the listener with each event of that type. Returns how to stop. */
  on<Type extends BrowserEvent["type"]>(
    type: Type,
    listener: (event: Extract<BrowserEvent, { type: Type }>) => void,
  ): () => void {
    return this.#subscribe((event) => {
      if (event.type === type) listener(event as Extract<BrowserEvent, { type: Type }>);
    });
  }

  /** Every event from now until the conversation closes. Throws its error, if it had one. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Exclude<BrowserEvent, Closed>, void, undefined> {
    const events: BrowserEvent[] = this.#closed ? [this.#closed] : [];
    let wake = () => {};
    const unsubscribe = this.#subscribe((event) => {
      events.push(event);
      wake();
    });
    try {
      for (;;) {
        const event = events.shift();
        if (!event)
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        else if (event.type !== "closed") yield event;
        else if (event.error === undefined) return;
        else throw event.error;
      }
    } finally {
      unsubscribe();
    }
  }

  /** Queues a turn, and returns its id at once. Deltas are sent as they come. */
  say(text: Text): string {
    return this.#expect(this.#call.say(text));
  }

  /** Has the language model write a turn now, and returns its id at once. */
  respond(options?: ReplyOptions): string {
    return this.#expect(this.#call.respond(options));
  }

  /** Falls silent at once, and drops the queued turns. Resolves to what was heard, if anything was due. */
  async interrupt(): Promise<Interrupted | undefined> {
    const { position } = this.#player;
    if (!position) return undefined;
    this.#player.dropAll();
    this.#setPaused("server", false);
    this.#interrupts++;
    try {
      const account = await this.#call.interrupt(position.turnId, position.playedMs);
      if (this.#hasEnded) this.#receive(account); // The call's own events have ended.
      return account;
    } finally {
      this.#interrupts--;
      this.#closeIfDue();
    }
  }

  /** Holds playback until `resume`. Audio goes on arriving. */
  pause(): void {
    this.#setPaused("page", true);
  }

  resume(): void {
    this.#setPaused("page", false);
  }

  /** Asks for the microphone, and sends it to the server. Rejects if either refuses. */
  async startMicrophone(options: MicrophoneOptions = {}): Promise<void> {
    if (this.#hasEnded || this.#closed)
      throw new VoxrouteError("CANCELLED", "the conversation is closed");
    if (!this.listens)
      throw new VoxrouteError(
        "FAILED_PRECONDITION",
        "this server does not listen; its operator must set agent.recogniser",
        { reason: "NO_RECOGNISER" },
      );
    if (!this.#microphone) {
      const stop = new AbortController();
      const started = this.#listen(options, stop.signal).catch((error) => {
        if (stop.signal.aborted) return;
        this.stopMicrophone();
        throw error;
      });
      this.#microphone = { stop, started };
    }
    await this.#microphone.started;
  }

  /** Releases the microphone. To have an unfinished utterance answered, `commit` it. */
  stopMicrophone(): void {
    this.#microphone?.stop.abort();
    this.#microphone = undefined;
  }

  /** Applies to the turns that begin after it. If it is refused, nothing changes. */
  update(changes: Changes): Promise<void> {
    return this.#call.update(changes);
  }

  /** Replaces the `listening` option. */
  async setListening(listening: Listening): Promise<void> {
    await this.#call.setListening(forMicrophone(listening));
    this.#hasListening = true;
  }

  /** Ends the caller's utterance here. Its `transcript` follows. */
  commit(): Promise<void> {
    return this.#call.commit();
  }

  /** Drops the caller's audio since their last utterance. */
  discardAudio(): Promise<void> {
    return this.#call.discardAudio();
  }

  /** Answers a `toolCall`. Anything but a string is sent as JSON. */
  sendToolResult(callId: string, result: unknown): Promise<void> {
    return this.#call.sendToolResult(callId, result);
  }

  /** Adds to what the language model knows. Nothing is spoken. */
  remember(memory: Memory): Promise<void> {
    return this.#call.remember(memory);
  }

  /** Takes a turn, an utterance or a remembered text out of what the language model knows. */
  forget(id: string): Promise<void> {
    return this.#call.forget(id);
  }

  /** No more turns will come. It closes once those already queued have been played. */
  end(): void {
    this.stopMicrophone();
    this.#call.end();
  }

  /** Falls silent and hangs up at once. */
  close(): void {
    this.#close(undefined);
  }

  async #listen(options: MicrophoneOptions, signal: AbortSignal): Promise<void> {
    const marks = setInterval(() => this.#mark(this.position), MARK_EVERY_MS);
    signal.addEventListener("abort", () => clearInterval(marks));
    if (!this.#hasListening) await this.setListening({});
    await capture(options, this.#workletUrl, signal, (frame) => this.#call.sendAudio(frame));
  }

  async #read(): Promise<void> {
    try {
      for await (const event of this.#call) this.#receive(event);
    } catch (error) {
      return this.#close(error);
    }
    this.#hasEnded = true;
    this.stopMicrophone();
    this.#setPaused("server", false);
    this.#closeIfDue();
  }

  #receive(event: ConversationEvent): void {
    const { turnId } = event;
    switch (event.type) {
      case "replyText":
      case "started":
        this.#player.expect(turnId);
        break;
      case "wordTimes":
        this.#player.addWords(turnId, event.words);
        break;
      case "audio":
        this.#player.addAudio(turnId, event.data);
        break;
      case "finished":
      case "turnFailed":
        this.#player.finish(turnId);
        break;
      case "interrupted":
        this.#player.drop(turnId);
        this.#player.flushEvents();
        // The dropped turns are reported first, while the one that was playing is still queued.
        if (turnId === this.#pausedTurnId) this.#setPaused("server", false);
        break;
      case "paused":
        this.#pausedTurnId = turnId;
        this.#mark(this.position);
        this.#setPaused("server", true);
        break;
      case "resumed":
        this.#setPaused("server", false);
        break;
    }
    this.#emit(event);
  }

  #expect(turnId: string): string {
    this.#player.expect(turnId);
    return turnId;
  }

  #mark(position: { turnId: string; playedMs: number } | undefined): void {
    if (position && this.#microphone) this.#call.mark(position.turnId, position.playedMs);
  }

  #setPaused(by: "page" | "server", isPaused: boolean): void {
    if (isPaused) this.#pausedBy.add(by);
    else this.#pausedBy.delete(by);
    this.#player.setPaused(this.#pausedBy.size > 0);
  }

  #subscribe(listener: (event: BrowserEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  #emit(event: BrowserEvent): void {
    for (const listener of [...this.#listeners]) {
      if (this.#closed && event !== this.#closed) return;
      try {
        listener(event);
      } catch (error) {
        reportError(error);
      }
    }
  }

  #closeIfDue(): void {
    if (this.#hasEnded && this.#player.isIdle && !this.#interrupts) this.#close(undefined);
  }

  #close(error: unknown): void {
    if (this.#closed) return;
    this.#closed = { type: "closed", error };
    this.#unwatch();
    this.stopMicrophone();
    this.#call.close();
    this.#player.close();
    this.#emit(this.#closed);
  }
}

function forMicrophone(listening: Listening): CallListening {
  return { ...listening, encoding: "pcm_s16le", sampleRate: CAPTURE_RATE, canPause: true };
}
