import type { Citation } from '../../messages/message';

export interface WireCitation {
  type: string;
  url?: string;
  title?: string;
  file_id?: string;
  filename?: string;
  container_id?: string;
  start_index?: number;
  end_index?: number;
  index?: number;
}

/** @param offset Where the annotated text starts in the message's content. */
export function readCitation(wire: WireCitation, offset = 0): Citation {
  const { type, url, title, filename, index } = wire;
  const at = (position = index): number | undefined => (typeof position === 'number' ? position + offset : undefined);
  const source = { url, title, filename, fileId: wire.file_id, containerId: wire.container_id };
  const fields = Object.entries({ ...source, startIndex: at(wire.start_index), endIndex: at(wire.end_index) });
  return { type, ...Object.fromEntries(fields.filter(([, value]) => value !== undefined && value !== null)) };
}
