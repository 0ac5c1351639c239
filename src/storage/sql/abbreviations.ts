/**
 * What nearly every record repeats. In a small step these phrases outweigh all that was said.
 * The table is part of the format: a changed entry would change the meaning of stored records.
 */
const PHRASES: Record<string, string> = {
  '~~': '~',
  '~k': '{"key":"',
  '~r': '","type":"reply","step":',
  '~s': '","type":"start","step":',
  '~t': '","type":"result","step":',
  '~x': ',"index":',
  '~a': ',"message":{"role":"assistant","content":"',
  '~m': ',"message":{"role":"tool","toolCallId":"',
  '~l': '","toolCalls":[{"',
  '~n': '","name":"',
  '~g': '","args":{',
  '~c': '","content":"',
  '~f': '}]},"finish":"tool_calls"',
  '~o': '","status":"success"}',
  '~I': ',"usage":{"inputTokens":',
  '~O': ',"outputTokens":',
  '~T': ',"totalTokens":',
  '~C': ',"cachedTokens":',
  '~R': ',"reasoningTokens":',
};

const CODES = new Map(Object.entries(PHRASES).map(([code, phrase]) => [phrase, code]));
const ANY_PHRASE = new RegExp([...CODES.keys()].map((phrase) => phrase.replace(/[{}[\]]/g, '\\$&')).join('|'), 'g');

/** Shortens any text without loss. Unlike compression, it works on short texts, and leaves the words searchable. */
export function abbreviate(json: string): string {
  return json.replace(ANY_PHRASE, (phrase) => CODES.get(phrase)!);
}

export function expand(body: string): string {
  return body.replace(/~./g, (code) => PHRASES[code]);
}
