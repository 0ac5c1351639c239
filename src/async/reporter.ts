/** Hands errors to an application's `onError`, which may itself throw or reject without harm to the call under way. */
export function reporter(onError: (error: unknown) => unknown = console.error): (error: unknown) => void {
  const tell = async (error: unknown): Promise<unknown> => onError(error);
  return (error) => void tell(error).catch(console.error);
}
