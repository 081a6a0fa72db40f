export * from "../common.js";
export { Hardware } from "../gen/voxroute/v1/config_pb.js";
export type { Replica } from "../gen/voxroute/v1/router_pb.js";
export { type Client, type ClientOptions, connect } from "./client.js";
export type { Conversation, ConversationOptions, Listening } from "./conversation.js";
export type * from "./events.js";
export type { MicrophoneOptions } from "./microphone.js";
export type { Token } from "./web-transport.js";
