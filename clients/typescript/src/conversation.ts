import { create } from "@bufbuild/protobuf";
import { agentEvent } from "./agent-responses.js";
import { type Input, Line } from "./conversation-line.js";
import { Turn } from "./conversation-turn.js";
import { buildUpdate, type Changes } from "./conversation-update.js";
import { errorFromFailure, VoxrouteError } from "./errors.js";
import type { ConversationEvent, Interrupted } from "./events.js";
import {
  ConversationConfigSchema,
  type ConverseResponse,
  type Interrupted as InterruptedMessage,
  OpenedSchema,
} from "./gen/voxroute/v1/conversation_pb.js";
import { buildListening, historyEntry, type Listening, type Memory } from "./listening.js";
import { buildConfig, type Options, refuseUnknown } from "./options.js";
import { OutgoingAudio } from "./outgoing-audio.js";
import { speechEvent } from "./responses.js";
import type { FLUSH, Text } from "./text.js";
import type { Transport } from "./transport.js";

const TURNS_KEPT = 512;
const MAX_PLAYED_MS = 2 ** 32 - 1;

export interface ConversationOptions extends Options {
  /** How the caller's audio is listened to and answered. */
  listening?: Listening | undefined;
}

/** In place of those of `listening`, for one reply. */
export type ReplyOptions = Pick<Listening, "instructions" | "toolChoice">;

/** Turns in order, which can be interrupted. Iterate over it for the events of them all. */
export class Conversation implements AsyncIterable<ConversationEvent> {
  readonly #line: Line;
  readonly #turns = new Map<string, Turn>();
  readonly #hangUp = new AbortController();
  readonly #readers: (() => void)[] = [];
  #events: ConversationEvent[] = [];
  #turnCount = 0;
  #opened = create(OpenedSchema);
  readonly #audio = new OutgoingAudio();
  #pausedTurn: Turn | undefined;
  #isEnding = false;
  #outcome: { error?: unknown } | undefined;

  static async open(transport: Transport, options: ConversationOptions): Promise<Conversation> {
    const conversation = new Conversation(transport, options);
    await conversation.#change();
    conversation.#throwIfClosed();
    return conversation;
  }

  private constructor(
    transport: Transport,
    { signal, listening, ...options }: ConversationOptions,
  ) {
    const config = create(ConversationConfigSchema, {
      synthesis: buildConfig(options),
      ...(listening && { listening: buildListening(listening) }),
    });
    this.#audio.encoding = listening?.encoding;
    const unwatch = transport.watch(signal, (error) => this.#stop({ error }));
    this.#line = new Line(transport, config, this.#turns, {
      opened: (opened) => {
        this.#opened = opened;
        // The call that paused it can no longer say to go on.
        if (this.#pausedTurn) this.#deliver({ type: "resumed", turnId: this.#pausedTurn.id });
        this.#pausedTurn = undefined;
        this.#wakeReaders();
      },
      replied: (turnId) => this.#addTurn(turnId),
      noticed: (response) => this.#notice(response),
      received: (turn, response) => this.#receive(turn, response),
      cutOff: (turn, error) => this.#fail(turn, error),
    });
    this.#line
      .run(this.#hangUp.signal)
      .then(
        () => this.#conclude({}),
        (error) => this.#conclude({ error }),
      )
      .finally(unwatch);
  }

  /** Of every turn's audio. */
  get sampleRate(): number {
    return this.#opened.format?.sampleRateHz ?? 0;
  }

  /** The server has a recogniser. */
  get listens(): boolean {
    return this.#opened.listens;
  }

  /** The server has a language model. */
  get replies(): boolean {
    return this.#opened.replies;
  }

  /**
   * Queues a turn, and returns its id at once. Deltas are sent as they come. If their iterator
   * throws, the text so far is spoken, and the turn ends with `turnFailed`.
   */
  say(text: Text): string {
    this.#throwIfEnding();
    const turn = this.#addTurn(`turn-${++this.#turnCount}`);
    this.#line.write(turn, { case: "begin", value: {} });
    void this.#write(turn, text);
    return turn.id;
  }

  /**
   * Stops that turn, of which `playedMs` were played, and drops the later ones. None of their
   * audio comes once this is called.
   */
  async interrupt(turnId: string, playedMs: number): Promise<Interrupted> {
    const played = wholeMs(playedMs);
    const turn = this.#findTurn(turnId);
    const all = [...this.#turns.values()];
    const later = turn.isStopped ? [] : all.slice(all.indexOf(turn) + 1);
    const dropped = later.filter((other) => !other.isStopped);
    const stopped = [turn, ...dropped];
    for (const each of stopped) each.isStopped = true;
    this.#events = this.#events.filter((event) => !this.#isMuted(event));

    // The present server drops all that follows the first of these turns that it knows.
    let account: Interrupted | undefined;
    const known = stopped.filter(({ place }) => place === "sent");
    for (const each of known) {
      const answer = await this.#line.interrupt(each, each === turn ? played : 0);
      if (answer?.case !== "interrupted") continue;
      if (each === turn) account = interruption(each, answer.value);
      break;
    }
    for (const other of dropped) if (!other.isReported) this.#report(other, other.cutAt(0));
    const droppedTurnIds = dropped.map(({ id }) => id);
    account = { ...(account ?? turn.cutAt(played)), droppedTurnIds };
    this.#report(turn, account);
    for (const each of stopped) this.#line.drop(each);
    return account;
  }

  /** Applies to the turns that begin after it. If it is refused, nothing changes. */
  async update(changes: Changes): Promise<void> {
    await this.#ask({ case: "update", value: buildUpdate(changes) });
  }

  /** Sends the next piece of the caller's speech, in the format that `listening` names. */
  sendAudio(data: Uint8Array): void {
    this.#throwIfEnding();
    for (const piece of this.#audio.pieces(data))
      this.#line.tell({ case: "audio", value: { data: piece } });
  }

  /** Says how far a turn has been played, for when the caller's speech interrupts it. */
  mark(turnId: string, playedMs: number): void {
    this.#line.mark(this.#findTurn(turnId), wholeMs(playedMs));
  }

  /** Replaces the `listening` option. */
  async setListening(listening: Listening): Promise<void> {
    await this.#ask({ case: "listening", value: buildListening(listening) });
    this.#audio.encoding = listening.encoding;
  }

  /** Ends the caller's utterance here. Its `transcript` follows. */
  async commit(): Promise<void> {
    await this.#ask({ case: "commit", value: {} });
  }

  /** Drops the caller's audio since their last utterance. */
  async discardAudio(): Promise<void> {
    await this.#ask({ case: "discardAudio", value: {} });
  }

  /** Has the language model write a turn now, and returns its id at once. */
  respond({ instructions, toolChoice, ...unknown }: ReplyOptions = {}): string {
    refuseUnknown(unknown);
    this.#throwIfEnding();
    const turn = this.#addTurn(`turn-${++this.#turnCount}`);
    const value = {
      ...(instructions !== undefined && { instructions }),
      ...(toolChoice !== undefined && { toolChoice }),
    };
    this.#line.write(turn, { case: "respond", value });
    return turn.id;
  }

  /** Answers a `toolCall`. Anything but a string is sent as JSON. */
  async sendToolResult(callId: string, result: unknown): Promise<void> {
    const output = typeof result === "string" ? result : JSON.stringify(result ?? null);
    await this.#ask({ case: "toolResult", value: { callId, output } });
  }

  /** Adds to what the language model knows. Nothing is spoken. */
  async remember(memory: Memory): Promise<void> {
    await this.#ask({ case: "remember", value: { entry: historyEntry(memory) } });
  }

  /** Takes a turn, an utterance or a remembered text out of what the language model knows. */
  async forget(id: string): Promise<void> {
    await this.#ask({ case: "forget", value: { id } });
  }

  /** No more turns will come. The events end once those already queued have been spoken. */
  end(): void {
    this.#isEnding = true;
    this.#line.end();
  }

  /** Hangs up at once, and ends the events. */
  close(): void {
    this.#stop({});
  }

  /** Leaving the loop leaves the conversation open, and another loop goes on from there. */
  async *[Symbol.asyncIterator](): AsyncGenerator<ConversationEvent, void, undefined> {
    while (this.#events.length || !this.#outcome) {
      const event = this.#events.shift();
      if (event) yield event;
      else await this.#change();
    }
    if ("error" in this.#outcome) throw this.#outcome.error;
  }

  #addTurn(turnId: string): Turn {
    const turn = new Turn(turnId);
    for (const old of this.#turns.values()) {
      if (this.#turns.size < TURNS_KEPT) break;
      if (old.isOver) this.#turns.delete(old.id);
    }
    this.#turns.set(turn.id, turn);
    return turn;
  }

  #findTurn(turnId: string): Turn {
    const turn = this.#turns.get(turnId);
    if (!turn) {
      const message = `${turnId} was never begun, or ended too long ago`;
      throw new VoxrouteError("NOT_FOUND", message, { reason: "UNKNOWN_TURN", field: "turn_id" });
    }
    return turn;
  }

  async #ask(input: Input): Promise<void> {
    this.#throwIfEnding();
    const answer = await this.#line.ask(input);
    if (answer?.case === "rejected") throw errorFromFailure(answer.value.failure);
    if (answer) return;
    while (!this.#outcome) await this.#change();
    this.#throwIfClosed();
  }

  async #write(turn: Turn, text: Text): Promise<void> {
    const send = (delta: string | typeof FLUSH) => {
      for (const input of turn.text.inputs(delta)) this.#line.write(turn, input);
    };
    try {
      // With no await first, so that an interrupt in the same tick finds the whole text.
      if (typeof text === "string") send(text);
      else {
        for await (const delta of text) {
          if (turn.isOver || turn.isStopped || this.#outcome) return;
          send(delta);
        }
      }
      turn.text.checkComplete();
    } catch (cause) {
      const message = `the turn's text failed with ${String(cause)}`;
      turn.textError = new VoxrouteError("UNKNOWN", message, { reason: "TEXT_FAILED", cause });
    }
    this.#line.write(turn, { case: "end", value: {} });
  }

  #receive(turn: Turn, response: ConverseResponse): void {
    const { event } = response;
    if (event.case === "replyText") turn.text.append(event.value.text);
    if (event.case === "paused") this.#pausedTurn = turn;
    if (event.case === "resumed") this.#pausedTurn = undefined;
    const speech = speechEvent(response, turn.text);
    if (speech) turn.note(speech);
    if (event.case === "interrupted") {
      this.#report(turn, interruption(turn, event.value));
    } else if (event.case === "turnFailed" || event.case === "rejected") {
      this.#fail(turn, errorFromFailure(event.value.failure));
    } else if (event.case === "finished" && turn.textError) {
      this.#fail(turn, turn.textError);
    } else if (speech) {
      turn.isOver ||= speech.type === "finished";
      this.#deliver({ ...speech, turnId: turn.id });
    } else {
      this.#notice(response);
    }
  }

  #notice(response: ConverseResponse): void {
    const event = agentEvent(response);
    if (event) this.#deliver(event);
  }

  #fail(turn: Turn, error: VoxrouteError): void {
    // Each message of a turn that was refused at its beginning is refused too.
    if (!turn.isOver) this.#deliver({ type: "turnFailed", turnId: turn.id, error });
    turn.isOver = true;
  }

  #report(turn: Turn, account: Interrupted): void {
    if (turn.textError) this.#fail(turn, turn.textError);
    turn.isOver = true;
    turn.isReported = true;
    if (turn === this.#pausedTurn) this.#pausedTurn = undefined;
    this.#deliver(account);
  }

  #deliver(event: ConversationEvent): void {
    if (this.#outcome || this.#isMuted(event)) return;
    this.#events.push(event);
    this.#wakeReaders();
  }

  #isMuted({ type, turnId }: ConversationEvent): boolean {
    const isTimed =
      type === "audio" || type === "wordTimes" || type === "marked" || type === "paused";
    return isTimed && !!this.#turns.get(turnId)?.isStopped;
  }

  #stop(outcome: { error?: unknown }): void {
    this.#events = [];
    this.#conclude(outcome);
    this.#hangUp.abort();
  }

  #conclude(outcome: { error?: unknown }): void {
    this.#outcome ??= outcome;
    this.#wakeReaders();
  }

  #change(): Promise<void> {
    return new Promise((wake) => this.#readers.push(wake));
  }

  #wakeReaders(): void {
    for (const wake of this.#readers.splice(0)) wake();
  }

  #throwIfClosed(): void {
    if (!this.#outcome) return;
    throw this.#outcome.error ?? new VoxrouteError("CANCELLED", "the conversation is closed");
  }

  #throwIfEnding(): void {
    this.#throwIfClosed();
    if (this.#isEnding)
      throw new VoxrouteError("FAILED_PRECONDITION", "the conversation has ended");
  }
}

function wholeMs(playedMs: number): number {
  if (!(playedMs >= 0)) throw new RangeError(`playedMs must be 0 or more, not ${playedMs}`);
  return Math.floor(Math.min(playedMs, MAX_PLAYED_MS));
}

function interruption(turn: Turn, { heard, unheard, playedMs }: InterruptedMessage): Interrupted {
  return {
    type: "interrupted",
    turnId: turn.id,
    heard: heard?.text ?? "",
    unheard: unheard?.text ?? "",
    playedMs,
    droppedTurnIds: [],
  };
}
