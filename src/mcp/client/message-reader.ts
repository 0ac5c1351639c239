export const MAX_MESSAGE_MIB = 32;

/** The code of the error that stands in for an answer past the limit. It is outside the protocol's own range. */
export const ANSWER_TOO_LARGE = -31_998;

const NEWLINE = 10;
/** Enough of a message's start and of its end to hold its id. */
const EDGE_BYTES = 200;

/**
 * Mends a server's messages before the SDK parses them, which would round large integers, and end the connection
 * for one large answer. Bytes go in, and whole messages come out.
 */
export class MessageReader {
  private pieces: Buffer[] = [];
  private size = 0;
  private isTooLarge = false;

  /** For a stream with a message on each line. */
  readLines(chunk: Buffer): string {
    let text = '';
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      this.add(chunk.subarray(start, end));
      text += `${this.finish()}\n`;
    }
    this.add(chunk.subarray(start));
    return text;
  }

  add(piece: Buffer): void {
    this.pieces.push(piece);
    this.size += piece.length;
    if (this.size <= MAX_MESSAGE_MIB * 2 ** 20) return;
    const all = Buffer.concat(this.pieces);
    this.pieces = [Buffer.concat([all.subarray(0, EDGE_BYTES), all.subarray(-EDGE_BYTES)])];
    this.size = 0;
    this.isTooLarge = true;
  }

  finish(): string {
    const bytes = Buffer.concat(this.pieces);
    const { isTooLarge } = this;
    Object.assign(this, { pieces: [], size: 0, isTooLarge: false });
    if (!isTooLarge) return withExactIntegers(bytes.toString());
    return errorInPlaceOf(bytes.subarray(0, EDGE_BYTES).toString(), bytes.subarray(-EDGE_BYTES).toString());
  }
}

/** `fetch`, with the body of each answer passed through a reader. */
export async function readingFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (response.status !== 200 || !response.body) return response;
  const hasLines = /event-stream/i.test(response.headers.get('content-type') ?? '');
  const reader = new MessageReader();
  const reading = new TransformStream<Uint8Array, Buffer>({
    transform({ buffer, byteOffset, length }, output) {
      const chunk = Buffer.from(buffer, byteOffset, length);
      if (hasLines) output.enqueue(Buffer.from(reader.readLines(chunk)));
      else reader.add(chunk);
    },
    flush: (output) => output.enqueue(Buffer.from(reader.finish())),
  });
  return new Response(response.body.pipeThrough(reading), response);
}

/** Quotes the integers that a number cannot hold. */
function withExactIntegers(message: string): string {
  if (!message.includes('"structuredContent"') || !/\d{16}/.test(message)) return message;
  let isInText = false;
  return message.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInText = !isInText;
    return !isInText && /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  });
}

/** An answer has three keys, so its id stands before its result or after it. Any other message is dropped. */
function errorInPlaceOf(start: string, end: string): string {
  const [, field = '', keys] = /^(data:)?([^[]*?)"(?:result|error)"\s*:/.exec(start) ?? [];
  if (keys === undefined || /"(method|params)"/.test(keys)) return '';
  const [, id] = /"id"\s*:\s*(\d+)/.exec(keys) ?? /"id"\s*:\s*(\d+)[^{}]*}\s*$/.exec(end) ?? [];
  const error = { code: ANSWER_TOO_LARGE, message: `Its answer is larger than the limit of ${MAX_MESSAGE_MIB} MiB.` };
  return field + JSON.stringify({ jsonrpc: '2.0', id: Number(id), error });
}
