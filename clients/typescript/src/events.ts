import type { VoxrouteError } from "./errors.js";
import type { Candidate, Decision } from "./gen/voxroute/v1/decision_pb.js";

/** A voice has been chosen. Comes before any audio. */
export interface Started {
  type: "started";
  /** Names the stream in the server's log. */
  streamId: string;
  sampleRate: number;
  /** Empty for text with nothing to say, which has no decision either. */
  voice: string;
  /** BCP 47 tag of the language that it starts in. */
  language: string;
  decision: Decision | undefined;
}

/** One written word, however many it takes to say. */
export interface Word {
  /** An index into all the deltas joined: `text.slice(textStart, textEnd)` is the word. */
  textStart: number;
  textEnd: number;
  startSeconds: number;
  endSeconds: number;
  /** The engine gave no times, so these go by the length of the text. */
  estimated: boolean;
  /** What is said for it, such as "eighteen dollars". */
  spoken: string;
  /** What to show for it, with its punctuation and any space that follows. */
  caption: string;
  /** Its sentence was begun early, and a further rendering of it takes over at this word. */
  followsSeam: boolean;
}

/** Comes before the audio of its words. */
export interface WordTimes {
  type: "wordTimes";
  words: Word[];
}

export interface Audio {
  type: "audio";
  /** Mono, and 16-bit little-endian PCM by default. */
  data: Uint8Array;
}

/** A part of the text is left out on purpose. */
export interface Omitted {
  type: "omitted";
  /** `unknown` is a kind that is newer than this client. */
  kind:
    | "reasoning"
    | "toolCall"
    | "templateToken"
    | "citation"
    | "stageDirection"
    | "struckOut"
    | "ignoredMarkup"
    | "unknown";
  /** Its span, as indexes into the text. */
  textStart: number;
  textEnd: number;
  /** It never closed, so it may have taken text that was meant to be spoken. */
  unclosed: boolean;
}

/** The speech goes on from another backend. */
export interface Rerouted {
  type: "rerouted";
  cause: VoxrouteError;
  chosen: Candidate | undefined;
  language: string;
  voiceChanged: boolean;
  /** Where the speech resumes, as an index into the text. */
  textStart: number;
  atSeconds: number;
}

/** The text goes on in another language or voice, as detected or as its markup says. */
export interface Switched {
  type: "switched";
  voice: string;
  /** The engine's name. */
  backend: string;
  language: string;
  /** Where that begins, as an index into the text. */
  textStart: number;
  atSeconds: number;
}

/** The place of an SSML `mark`. Comes before the audio that follows it. */
export interface Marked {
  type: "marked";
  name: string;
  textStart: number;
  atSeconds: number;
}

export interface Finished {
  type: "finished";
  audioSeconds: number;
  /** From the first text that could be spoken to the first audio: what the budget limits. */
  firstAudioMs: number | undefined;
  /** From the first delta to the first audible sample: what the caller waits. */
  firstTextToAudioMs: number | undefined;
  budgetMissed: boolean;
  /** Times that a real-time player would have run dry. */
  underruns: number;
  /** The first audio came from the phrase cache, so its time says nothing of the engine. */
  fromCache: boolean;
}

export type SpeechEvent =
  Started | WordTimes | Audio | Omitted | Rerouted | Switched | Marked | Finished;

/** A turn was stopped. `heard + unheard` is all of its text that had been sent. */
export interface Interrupted {
  type: "interrupted";
  turnId: string;
  heard: string;
  unheard: string;
  playedMs: number;
  /** Later turns that were dropped with it. Each has had an event of its own. */
  droppedTurnIds: string[];
}

/** A turn ended with an error, after whatever audio it had. The conversation goes on. */
export interface TurnFailed {
  type: "turnFailed";
  turnId: string;
  error: VoxrouteError;
}

/** The caller has begun to speak. Times are from the start of the caller's audio. */
export interface SpeechStarted {
  type: "speechStarted";
  utteranceId: string;
  atSeconds: number;
  /** A turn is playing, and whether this interrupts it is not yet known. */
  overlapsTurn: boolean;
}

export interface SpeechEnded {
  type: "speechEnded";
  utteranceId: string;
  atSeconds: number;
}

/** What the caller has said so far. It replaces the last one. */
export interface PartialTranscript {
  type: "partialTranscript";
  utteranceId: string;
  text: string;
}

export interface Transcript {
  type: "transcript";
  utteranceId: string;
  /** Empty if the sound had no words. */
  text: string;
  startSeconds: number;
  endSeconds: number;
  recognitionMs: number;
  /** It overlapped a turn and did not interrupt it, so it gets no reply. */
  isIgnored: boolean;
}

/** The next piece of a turn that the language model writes. */
export interface ReplyText {
  type: "replyText";
  text: string;
}

/** The language model asks for a tool. Answer with `sendToolResult`. */
export interface ToolCall {
  type: "toolCall";
  callId: string;
  name: string;
  /** As the model wrote them: JSON text that nobody has checked. */
  arguments: string;
}

/** From the end of the caller's speech to the reply's first audio, a stage at a time. */
export interface StageTimes {
  type: "stageTimes";
  endpointingMs: number;
  recognitionMs: number;
  firstTokenMs: number;
  synthesisMs: number;
  totalMs: number;
}

/** The caller made a sound. Stop playing, and keep the audio. `resumed` or `interrupted` follows. */
export interface Paused {
  type: "paused";
}

/** It was a cough or a mere acknowledgement. Go on playing. */
export interface Resumed {
  type: "resumed";
}

/** A reply could not begin, because too many turns are open. The conversation goes on. */
export interface Rejected {
  type: "rejected";
  error: VoxrouteError;
}

export type AgentEvent =
  | SpeechStarted
  | SpeechEnded
  | PartialTranscript
  | Transcript
  | ReplyText
  | ToolCall
  | StageTimes
  | Paused
  | Resumed
  | Rejected;

/** `turnId` is empty if the event is about no turn. */
export type ConversationEvent =
  ((SpeechEvent | AgentEvent) & { turnId: string }) | Interrupted | TurnFailed;
