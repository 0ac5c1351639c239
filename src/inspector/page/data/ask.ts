import type { Api } from '../../protocol';

export type Answer<Name extends keyof Api> = Awaited<ReturnType<Api[Name]>>;

/** Moves the token out of the address, so that it is not in a copied link or a screenshot. */
export function takeToken(): boolean {
  const token = /^#token=([\w-]+)/.exec(location.hash)?.[1];
  if (!token) return false;
  if (token !== sessionStorage.getItem('token')) sessionStorage.clear();
  sessionStorage.setItem('token', token);
  history.replaceState(null, '', '/');
  return true;
}

/** Rejects with a `Failure` and its `status`. */
export async function ask<Name extends keyof Api>(
  name: Name,
  request: Parameters<Api[Name]>[0],
): Promise<Answer<Name>> {
  const response = await fetch(`/api/${name}`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${sessionStorage.getItem('token') ?? ''}`, 'Content-Type': 'application/json' },
    body: JSON.stringify(request),
  }).catch((): never => {
    throw { message: 'The inspector does not answer. Is "toolwright inspect" still running?', status: 503 };
  });
  const body = await response.json();
  if (!response.ok) throw { ...body, status: response.status };
  return body;
}
