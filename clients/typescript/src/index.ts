export { type Client, connect } from "./client.js";
export * from "./common.js";
export type { Conversation, ConversationOptions } from "./conversation.js";
export type { Listening } from "./listening.js";
export type { Security } from "./security.js";
