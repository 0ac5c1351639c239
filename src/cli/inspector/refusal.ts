/** A request that the inspector will not serve. Its message is all that there is to say. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
