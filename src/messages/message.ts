/** A piece of text inside a message's content. */
interface TextPart {
  type: 'text';
  text: string;
}

/** An image inside a user message or a tool result. */
interface ImagePart {
  type: 'image';
  /** An `https:` URL, or a `data:image/…;base64,…` URL. */
  url: string;
  /** For the application: no provider gets it. */
  filename?: string;
}

/** A document, such as a PDF, inside a user message or a tool result. */
interface FilePart {
  type: 'file';
  mediaType: string;
  /** An `https:` URL, or a `data:…;base64,…` URL. */
  url: string;
  filename?: string;
}

export type ContentPart = TextPart | ImagePart | FilePart;

/** Text, or a list of text, images and files. */
export type Content = string | ContentPart[];

/** Fields that a provider sent and wants back. They go to that provider only. */
export interface ProviderData {
  name: string;
  data: Record<string, unknown>;
}

/** The model's request to run one tool. */
export interface ToolCall {
  id: string;
  name: string;
  args: Record<string, unknown>;
  /** Why the arguments could not be read. Such a call never runs, and its `args` are empty. */
  problem?: string;
  /** Numbers that the model spelled in a way that parsing lost, as `1.10`. They are not repaired into strings. */
  respelled?: number[];
  provider?: ProviderData;
}

/** A tool that the provider ran on its own servers. */
export interface ServerToolCall {
  id: string;
  /** The provider's name for the kind of call, such as `web_search_call`. */
  type: string;
  /** The call and its result, as the provider reported them. */
  details: Record<string, unknown>;
}

/** A source that the provider names for a part of its text. */
export interface Citation {
  type: string;
  url?: string;
  title?: string;
  fileId?: string;
  filename?: string;
  containerId?: string;
  startIndex?: number;
  endIndex?: number;
}

/** A call that the provider will run on its own servers once it is approved. */
export interface ApprovalRequest extends ToolCall {
  /** Absent until every call of the reply is settled. */
  decision?: { approve: boolean; reason?: string };
}

export interface SystemMessage {
  role: 'system';
  content: string;
}

/** What a stored thread adds to the messages of the user and the model. Neither is sent to a provider. */
interface Stored {
  /** Stable, and unique in the thread. A user's message has its `messageId`, if it was given one. */
  id?: string;
  /** In ISO 8601. */
  createdAt?: string;
}

export interface UserMessage extends Stored {
  role: 'user';
  content: Content;
  /** Written by toolwright, as a correction or a note is, and not by the user. */
  synthetic?: true;
}

export interface AssistantMessage extends Stored {
  role: 'assistant';
  /** The answer, or the text of a refusal. */
  content: string;
  toolCalls?: ToolCall[];
  /** The model's readable reasoning, where the provider shows it. */
  reasoning?: string;
  serverToolCalls?: ServerToolCall[];
  citations?: Citation[];
  approvalRequests?: ApprovalRequest[];
  provider?: ProviderData;
}

export interface ToolMessage {
  role: 'tool';
  toolCallId: string;
  name: string;
  content: Content;
  status: 'success' | 'error';
  /** Data for the application. The model never sees it. */
  artifact?: unknown;
  /** Set when the method started but was not seen to end, so that it may or may not have had its effect. */
  outcome?: 'unknown';
}

/** One entry of a conversation. Messages are plain JSON. */
export type Message = SystemMessage | UserMessage | AssistantMessage | ToolMessage;
