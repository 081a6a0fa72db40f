import type { ConversationEvent, Word } from "../events.js";

/** A turn's first sample is reaching the speaker. */
export interface PlaybackStarted {
  type: "playbackStarted";
  turnId: string;
}

/** A word is beginning to sound. */
export interface WordPlayed extends Word {
  type: "word";
  turnId: string;
}

/** All the audio of a turn has been played. An interrupted turn has `interrupted` in its place. */
export interface PlaybackEnded {
  type: "playbackEnded";
  turnId: string;
  playedMs: number;
  /** Times that the turn's audio ran out before its end. */
  gaps: number;
}

/** The last event. The microphone and the speaker have been released. */
export interface Closed {
  type: "closed";
  /** Undefined after `end` and `close`. */
  error: unknown;
}

export type PlaybackEvent = PlaybackStarted | WordPlayed | PlaybackEnded;
export type BrowserEvent = ConversationEvent | PlaybackEvent | Closed;
