import { create, type MessageInitShape, merge } from "@bufbuild/protobuf";
import type { Turn } from "./conversation-turn.js";
import { errorFromFailure, VoxrouteError } from "./errors.js";
import {
  type ConversationConfig,
  type ConverseRequestSchema,
  type ConverseResponse,
  GoingAwaySchema,
  ListeningSchema,
  type Opened,
  RejectedSchema,
} from "./gen/voxroute/v1/conversation_pb.js";
import type { ConverseCall, Transport } from "./transport.js";

const REOPEN_MS = 30_000;
const RETRY_MS = 200;
const RESTORING = "restore";
const UNAVAILABLE = 14;
const ABOUT_CALLER = new Set(["speechStarted", "speechEnded", "partialTranscript", "transcript"]);

export type Input = NonNullable<MessageInitShape<typeof ConverseRequestSchema>["input"]>;
type Answer = ConverseResponse["event"];

interface Request {
  input: Input;
  turn?: Turn;
  /** Gets the server's answer, or nothing if none will come. */
  settle?: (answer?: Answer) => void;
}

export interface Listener {
  opened(opened: Opened): void;
  /** The server has begun a turn of its own. */
  replied(turnId: string): Turn;
  /** An event that is about no turn. */
  noticed(response: ConverseResponse): void;
  received(turn: Turn, response: ConverseResponse): void;
  cutOff(turn: Turn, error: VoxrouteError): void;
}

/**
 * One `Converse` call after another, made to look like a single one. After `going_away`, open
 * turns end where they are, and new ones wait for the next call.
 */
export class Line {
  readonly #transport: Transport;
  readonly #config: ConversationConfig;
  #resume = create(GoingAwaySchema);
  readonly #listener: Listener;
  /** From when it has opened until it is half-closed. */
  #call: ConverseCall | undefined;
  #held: Request[] = [];
  /** The turns that the present call has not ended. */
  readonly #open = new Map<string, Turn>();
  /** The turns that it has not begun to speak, as the next call could take them. */
  readonly #movable = new Map<Turn, Request[]>();
  readonly #unanswered = new Map<string, Request>();
  readonly #turns: Map<string, Turn>;
  #requestCount = 0;
  #hasOpened = false;
  #isLeaving = false;
  #isEnding = false;
  #serverReplies = false;
  /** The caller's utterances that have no transcript yet. */
  readonly #utterances = new Set<string>();
  #expectsReply = false;
  #reopenBy: number | undefined;

  constructor(
    transport: Transport,
    config: ConversationConfig,
    turns: Map<string, Turn>,
    listener: Listener,
  ) {
    this.#transport = transport;
    this.#config = config;
    this.#turns = turns;
    this.#listener = listener;
  }

  write(turn: Turn, input: Input): void {
    this.#route({ turn, input });
  }

  /** Sends what is about no turn, and gets no answer. */
  tell(input: Input): void {
    this.#route({ input });
  }

  /** Resolves to nothing if the conversation ends before the answer. */
  ask(input: Input): Promise<Answer | undefined> {
    return new Promise((settle) => this.#route({ input, settle }));
  }

  mark(turn: Turn, playedMs: number): void {
    if (turn.place !== "sent" || !turn.hasStarted || turn.isStopped) return;
    this.#call?.send({ turnId: turn.id, input: { case: "mark", value: { playedMs } } });
  }

  /** Resolves to nothing if the turn's server can no longer answer. */
  interrupt(turn: Turn, playedMs: number): Promise<Answer | undefined> {
    return new Promise((settle) => {
      const input = { case: "interrupt", value: { playedMs } } as const;
      if (this.#call) this.#put(this.#call, { turn, input, settle });
      else settle(undefined);
    });
  }

  /** Stops waiting for a turn that has been interrupted. */
  drop(turn: Turn): void {
    this.#open.delete(turn.id);
    this.#movable.delete(turn);
    this.#held = this.#held.filter((request) => request.turn !== turn);
    this.#leaveIfDue();
  }

  end(): void {
    this.#isEnding = true;
    this.#leaveIfDue();
  }

  /** Resolves when the last call has ended, and rejects with its error if it had one. */
  async run(signal: AbortSignal): Promise<void> {
    try {
      while (await this.#holdCall(signal));
    } finally {
      for (const request of [...this.#unanswered.values(), ...this.#held]) request.settle?.();
    }
  }

  /** Says whether another call should follow. */
  async #holdCall(signal: AbortSignal): Promise<boolean> {
    try {
      await this.#converse(signal);
      if (!this.#isLeaving) return false;
    } catch (error) {
      if (signal.aborted || !(error instanceof VoxrouteError)) throw error;
      if (!this.#hasOpened && !this.#needsCall) return false;
      // A process that stood still for the whole grace period may have missed the warning.
      this.#isLeaving ||= error.reason === "DRAINING" && this.#hasOpened;
      if (!(this.#isLeaving && error.code === "UNAVAILABLE")) {
        if (!this.#mayTryAgain(error)) throw error;
        await new Promise((wake) => setTimeout(wake, RETRY_MS * Math.random()));
        return true;
      }
      this.#takeBack(error);
    }
    for (const turn of this.#turns.values()) if (turn.place === "sent") turn.place = "past";
    this.#isLeaving = this.#expectsReply = false;
    this.#utterances.clear();
    this.#reopenBy = performance.now() + REOPEN_MS;
    return this.#needsCall;
  }

  get #needsCall(): boolean {
    return !this.#isEnding || this.#held.some(({ input }) => input.case !== "audio");
  }

  async #converse(signal: AbortSignal): Promise<void> {
    this.#hasOpened = false;
    const call = this.#transport.converse(signal);
    const timer = this.#limitReopening(call);
    try {
      call.send({
        input: { case: "config", value: { ...this.#config, resume: this.#resume } },
      });
      for await (const response of call.responses) {
        if (response.event.case === "opened") {
          clearTimeout(timer);
          this.#listener.opened(response.event.value);
          this.#serverReplies = response.event.value.replies;
          this.#call = call;
          this.#hasOpened = true;
          this.#reopenBy = undefined;
          if (!response.event.value.resumed) this.#restore(call);
          for (const request of this.#held.splice(0)) this.#route(request);
        } else {
          this.#receive(response);
        }
        this.#leaveIfDue();
      }
    } finally {
      clearTimeout(timer);
      call.cancel();
      this.#call = undefined;
    }
  }

  #limitReopening(call: ConverseCall): ReturnType<typeof setTimeout> | undefined {
    if (this.#reopenBy === undefined) return undefined;
    const message = `${this.#transport.server} did not open a new call within ${REOPEN_MS / 1000} s`;
    const giveUp = () => call.cancel(new VoxrouteError("UNAVAILABLE", message));
    return setTimeout(giveUp, Math.max(this.#reopenBy - performance.now(), 1000));
  }

  #mayTryAgain({ code, reason }: VoxrouteError): boolean {
    if (reason === "DRAINING") this.#reopenBy ??= performance.now() + REOPEN_MS;
    if (this.#reopenBy === undefined || performance.now() >= this.#reopenBy) return false;
    // gRPC cancels a call that reaches a server just as it stops.
    return code === "UNAVAILABLE" || code === "RESOURCE_EXHAUSTED" || code === "CANCELLED";
  }

  /** For a server that predates `resume`. */
  #restore(call: ConverseCall): void {
    const { update, voice } = this.#resume;
    if (update) call.send({ requestId: RESTORING, input: { case: "update", value: update } });
    if (voice && !this.#config.synthesis?.customVoice.case)
      call.send({ requestId: RESTORING, input: { case: "update", value: { voice } } });
  }

  #route(request: Request): void {
    const { turn, input } = request;
    if (turn && (turn.isOver || turn.isStopped)) return;
    // An update must not reach the turns that were queued before it.
    const waits =
      input.case === "update" ? this.#held.length > 0 : this.#isLeaving && turn?.place === "held";
    if (this.#call && !waits) this.#put(this.#call, request);
    else this.#held.push(request);
  }

  #put(call: ConverseCall, request: Request): void {
    const { input, turn, settle } = request;
    if (turn && (input.case === "begin" || input.case === "respond")) {
      turn.place = "sent";
      this.#open.set(turn.id, turn);
      this.#movable.set(turn, []);
    }
    if (turn && !settle) this.#movable.get(turn)?.push(request);
    // The next call would speak them with the wrong settings.
    if (input.case === "update") this.#movable.clear();
    const requestId = settle ? String(++this.#requestCount) : "";
    if (settle) this.#unanswered.set(requestId, request);
    call.send({ turnId: turn?.id ?? "", requestId, input });
  }

  #receive(response: ConverseResponse): void {
    const { event, requestId, turnId } = response;
    if (event.case === "failure") throw errorFromFailure(event.value);
    // Proxies time each direction by itself.
    if (event.case === "keepAlive") this.#call?.send({ input: event });
    if (event.case === "goingAway") {
      this.#isLeaving = true;
      if (event.value.update) this.#resume = event.value;
      else merge(GoingAwaySchema, this.#resume, event.value); // An older server tells only a part.
    }
    // If the old voice has gone, the server chooses another, and that is no error.
    if (requestId === RESTORING) return;
    const asked = this.#unanswered.get(requestId);
    this.#followCaller(event);
    if (asked) {
      this.#unanswered.delete(requestId);
      if (event.case === "updated") this.#keepForNextCall(asked.input);
      if (event.case === "speechEnded") this.#listener.noticed(response);
      asked.settle?.(event);
    } else if (!turnId || (event.case && ABOUT_CALLER.has(event.case))) {
      this.#listener.noticed(response);
    } else if (this.#turns.has(turnId) || event.case !== "rejected") {
      const turn = this.#turns.get(turnId) ?? this.#adopt(turnId);
      this.#movable.delete(turn);
      this.#listener.received(turn, response);
      if (turn.isOver) this.#open.delete(turnId);
    }
  }

  #adopt(turnId: string): Turn {
    const turn = this.#listener.replied(turnId);
    turn.place = "sent";
    this.#open.set(turnId, turn);
    this.#expectsReply = false;
    return turn;
  }

  #keepForNextCall(input: Input): void {
    if (input.case === "listening") this.#resume.listening = create(ListeningSchema, input.value);
    if (input.case === "discardAudio") this.#utterances.clear();
    if (input.case !== "update") return;
    merge(GoingAwaySchema, this.#resume, create(GoingAwaySchema, { update: input.value }));
    if (input.value.voice !== undefined) this.#resume.voice = this.#resume.language = "";
  }

  /** A call is not left in the middle of the caller's sentence, or before the reply to it. */
  #followCaller(event: Answer): void {
    if (event.case === "speechStarted") this.#utterances.add(event.value.utteranceId);
    if (event.case !== "transcript") return;
    const { utteranceId, text, isIgnored } = event.value;
    const { transcriptsOnly, manualReplies } =
      this.#resume.listening ?? this.#config.listening ?? {};
    this.#utterances.delete(utteranceId);
    if (text && !isIgnored)
      this.#expectsReply = this.#serverReplies && !transcriptsOnly && !manualReplies;
  }

  #leaveIfDue(): void {
    const mayLeave = this.#isLeaving && !this.#utterances.size && !this.#expectsReply;
    if ((mayLeave || this.#isEnding) && !this.#open.size && !this.#unanswered.size) {
      this.#call?.halfClose();
      this.#call = undefined;
    }
  }

  /** The grace period is over. Turns that have not started move, and the others fail. */
  #takeBack(error: VoxrouteError): void {
    const again: Request[] = [];
    // The audio that a commit was about has gone with the call.
    const failure = { code: UNAVAILABLE, message: error.message, reason: error.reason };
    const cutOff = { case: "rejected", value: create(RejectedSchema, { failure }) } as const;
    // A turn that an update followed does not move, so these updates came first.
    for (const request of this.#unanswered.values()) {
      if (request.turn) request.settle?.();
      else if (request.input.case === "commit") request.settle?.(cutOff);
      else again.push(request);
    }
    for (const turn of this.#open.values()) {
      const requests = this.#movable.get(turn);
      if (turn.isStopped) continue;
      if (requests) {
        turn.place = "held";
        for (const request of requests) again.push(request);
      } else {
        this.#listener.cutOff(turn, error);
      }
    }
    this.#held = again.concat(this.#held);
    this.#unanswered.clear();
    this.#open.clear();
    this.#movable.clear();
  }
}
