import type { Content, ContentPart } from '../index';

/** One block of an MCP tool result. */
export type McpBlock =
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource_link'; uri: string; name: string; description?: string; mimeType?: string }
  | { type: 'resource'; resource: { uri: string; mimeType?: string } & ({ text: string } | { blob: string }) };

/** Providers refuse a whole request for an image of any other kind. */
const MODEL_IMAGE = /^image\/(png|jpeg|gif|webp)$/;
const DATA_URL = /^data:([^;,]+)[^,]*;base64,/i;

// By identity, so that a part which middleware has replaced does not bring the original back.
const blocks = new WeakMap<ContentPart, McpBlock>();

/**
 * A part for `toolResult` that reaches an MCP client as this very block, such as audio or an embedded resource.
 * A model gets its text or image, or else a line that says what was left out.
 *
 * @example toolResult({ content: [mcpBlock({ type: 'audio', data: base64, mimeType: 'audio/wav' })] })
 */
export function mcpBlock(block: McpBlock): ContentPart {
  const part = Object.freeze(toPart(block));
  blocks.set(part, block);
  return part;
}

export function toBlocks(content: Content): McpBlock[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return content.map((part) => blocks.get(part) ?? toBlock(part));
}

function toBlock(part: ContentPart): McpBlock {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const [head, mimeType] = DATA_URL.exec(part.url) ?? [];
  if (!head || !mimeType) return { type: 'resource_link', uri: part.url, name: 'image' };
  return { type: 'image', data: part.url.slice(head.length), mimeType };
}

function toPart(block: McpBlock): ContentPart {
  if (block.type === 'text') return { type: 'text', text: block.text };
  if (block.type === 'resource_link') {
    return { type: 'text', text: [`${block.name}: ${block.uri}`, block.description].filter(Boolean).join('\n') };
  }
  if (block.type !== 'resource') return binaryPart(block.data, block.mimeType, `The ${block.type}`);
  const { resource } = block;
  if ('text' in resource) return { type: 'text', text: `${resource.uri}:\n${resource.text}` };
  return binaryPart(resource.blob, resource.mimeType ?? 'binary', resource.uri);
}

function binaryPart(base64: string, mimeType: string, label: string): ContentPart {
  const kind = mimeType.split(';')[0].trim().toLowerCase().replace('image/jpg', 'image/jpeg');
  if (MODEL_IMAGE.test(kind)) return { type: 'image', url: `data:${kind};base64,${base64}` };
  return { type: 'text', text: `[${label} (${kind}, ${Buffer.byteLength(base64, 'base64')} bytes) cannot be shown.]` };
}
