export { createChatHandler } from './create-chat-handler';
export type { ChatHandler } from './create-chat-handler';
export type { ChatAgent, ChatOptions } from './options';
