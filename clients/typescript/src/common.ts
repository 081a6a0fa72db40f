// What both entries export.

export type { ReplyOptions } from "./conversation.js";
export type { Changes } from "./conversation-update.js";
export { type StatusCode, VoxrouteError } from "./errors.js";
export type * from "./events.js";
export { type Candidate, type Decision, Verdict } from "./gen/voxroute/v1/decision_pb.js";
export { Gender, type Voice } from "./gen/voxroute/v1/voice_pb.js";
export type { Memory, Tool } from "./listening.js";
export type { Options, Pauses } from "./options.js";
export { FLUSH, type Text } from "./text.js";
