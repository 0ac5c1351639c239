/**
 * Format 1 stored these phrases of a record as codes, and its records are never rewritten.
 * A changed entry would change the meaning of stored records.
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

export function expand(body: string): string {
  return body.replace(/~./g, (code) => PHRASES[code]);
}
