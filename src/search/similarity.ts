import { UsageError } from '../errors';

/** From -1 (opposite) to 1 (the same direction). A vector of zeros is like nothing, and gives 0. */
export function cosineSimilarity(a: ArrayLike<number>, b: ArrayLike<number>): number {
  if (a.length !== b.length) {
    throw new UsageError(`embed must give vectors of one length, but gave ${a.length} and ${b.length} numbers.`);
  }
  let product = 0;
  let squaresA = 0;
  let squaresB = 0;
  for (let index = 0; index < a.length; index++) {
    product += a[index] * b[index];
    squaresA += a[index] * a[index];
    squaresB += b[index] * b[index];
  }
  return product === 0 ? 0 : product / Math.sqrt(squaresA * squaresB);
}

/** What an application's `embed` gave for `count` texts. */
export function checkedVectors(vectors: number[][], count: number): number[][] {
  const isVector = (vector: number[]): boolean => vector?.length > 0 && Array.from(vector).every(Number.isFinite);
  if (Array.isArray(vectors) && vectors.length === count && vectors.every(isVector)) return vectors;
  throw new UsageError('embed must give one list of finite numbers for each text.');
}
