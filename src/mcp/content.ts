import type { Content, ContentPart } from '../index';

/** One block of an MCP tool result. */
export type McpBlock =
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource_link'; uri: string; name: string; description?: string; mimeType?: string }
  | { type: 'resource'; resource: { uri: string; mimeType?: string } & ({ text: string } | { blob: string }) };

/** The media that providers take, each with how its files begin and how to tell that one was not cut short. */
const MEDIA = new Map<string, { begins: RegExp; isWhole(bytes: Buffer): boolean }>([
  ['image/png', { begins: /^\x89PNG.*IHDR/s, isWhole: (bytes) => bytes.includes('IEND') }],
  ['image/jpeg', { begins: /^\xff\xd8\xff/, isWhole: (bytes) => bytes.includes('ffd9', 0, 'hex') }],
  ['image/gif', { begins: /^GIF8[79]a/, isWhole: (bytes) => bytes.at(-1) === 0x3b }],
  ['image/webp', { begins: /^RIFF.{4}WEBP/s, isWhole: (bytes) => bytes.length >= bytes.readUInt32LE(4) + 8 }],
  ['application/pdf', { begins: /^%PDF-/, isWhole: (bytes) => bytes.includes('%%EOF') }],
]);
const DATA_URL = /^data:([^;,]+)[^,]*;base64,/i;

// By identity, so that a part which middleware has replaced does not bring the original back.
const blocks = new WeakMap<ContentPart, McpBlock>();

/**
 * A part for `toolResult` that reaches an MCP client as this very block, such as audio or an embedded resource.
 * A model gets its text, image or PDF, or else a line that says what was left out.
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
  const name = (part.type === 'file' && part.filename) || part.type;
  const [head, mimeType] = DATA_URL.exec(part.url) ?? [];
  if (!head || !mimeType) return { type: 'resource_link', uri: part.url, name };
  const data = part.url.slice(head.length);
  if (part.type === 'image') return { type: 'image', data, mimeType };
  return {
    type: 'resource',
    resource: { uri: `attachment:${encodeURIComponent(name.toWellFormed())}`, mimeType, blob: data },
  };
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

/** Goes by the bytes, since a provider refuses the whole request for one image that is not what its label says. */
function binaryPart(base64: string, mimeType: string, label: string): ContentPart {
  const bytes = Buffer.from(base64, 'base64');
  const mediaType = mediaTypeOf(bytes);
  if (mediaType) {
    const url = `data:${mediaType};base64,${bytes.toString('base64')}`;
    return mediaType === 'application/pdf' ? { type: 'file', mediaType, url } : { type: 'image', url };
  }
  const kind = mimeType.split(';')[0].trim().toLowerCase();
  const why = MEDIA.has(kind) ? 'is broken or of another type, and ' : '';
  return { type: 'text', text: `[${label} (${kind}, ${bytes.length} bytes) ${why}cannot be shown.]` };
}

function mediaTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, 16);
  return [...MEDIA].find(([, { begins, isWhole }]) => begins.test(start) && isWhole(bytes))?.[0];
}

export function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
