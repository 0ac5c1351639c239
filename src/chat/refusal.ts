/** A request that is answered with a status. Its message is for the browser. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function noThread(): Refusal {
  return new Refusal(404, 'There is no such conversation.');
}

const LONGEST_ID = 200;

export function checkedId(id: unknown, what: string): string {
  if (typeof id === 'string' && id.trim() !== '' && id.length <= LONGEST_ID) return id;
  throw new Refusal(400, `${what} must be a text of 1 to ${LONGEST_ID} characters.`);
}
