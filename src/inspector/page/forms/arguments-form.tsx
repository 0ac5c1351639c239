import { useState } from 'react';
import type { FormEvent, ReactNode } from 'react';
import type { Problem } from '../../../index';
import { Choice } from '../parts/choice';
import { JsonArea } from '../parts/text-area';
import { formOf, jsonOf, pathsOf } from './controls';
import { entryOf } from './entry-of';
import type { Entry } from './entry-of';
import { Input } from './field';
import { readObject } from './read-object';
import { shapeOf } from './shapes';
import type { Schema } from './shapes';

/** What is in the form's controls, or JSON text. */
export type Draft = Entry | string | null;

interface Props {
  title?: string;
  schema: Schema;
  /** What its references point into. Default: the schema itself. */
  root?: Schema;
  draft: Draft;
  /** What the server found. */
  problems?: readonly Problem[];
  onChange(draft: Draft): void;
  onSubmit(json: string, isFromControls: boolean): void;
  /** The buttons. */
  children: ReactNode;
}

/** A JSON object, as a form made from its schema or as text. */
export function ArgumentsForm(props: Props): ReactNode {
  const { title = 'Arguments', schema, root = schema, draft, onChange, onSubmit, children } = props;
  const [isChecked, setChecked] = useState(false);
  const hasControls = shapeOf(schema, root).kind !== 'json';
  const form = hasControls && typeof draft !== 'string' ? formOf(schema, root, draft) : undefined;
  const own: Problem[] = [];
  const text = form
    ? (jsonOf(form, own) ?? '{}')
    : typeof draft === 'string'
      ? draft
      : draft?.kind === 'json'
        ? draft.text
        : '{}';
  const read = readObject(text);

  function choose(mode: 'Form' | 'JSON'): void {
    const isStuck = mode === 'JSON' ? own.length > 0 : !form && read.problem !== undefined;
    setChecked(isStuck);
    if (isStuck || (mode === 'Form') === Boolean(form)) return;
    if (read.problem !== undefined) onChange(text);
    else onChange(mode === 'JSON' ? JSON.stringify(read.value, null, 2) : entryOf(read.value, schema, root));
  }

  function submit(event: FormEvent): void {
    event.preventDefault();
    setChecked(own.length > 0);
    if (own.length === 0) onSubmit(text, Boolean(form));
  }

  const problems = isChecked && own.length > 0 ? own : (props.problems ?? []);
  const paths = new Set(form && pathsOf(form));
  const homeless = form ? problems.filter(({ path }) => !paths.has(path)) : [];
  const complaint = form ? own.length > 0 && 'Correct the marked fields first.' : read.problem;
  return (
    <form className="arguments" aria-label={title} noValidate onSubmit={submit}>
      <div className="heading-row">
        <h2>{title}</h2>
        {hasControls && (
          <Choice label="Editor" options={['Form', 'JSON']} value={form ? 'Form' : 'JSON'} onChange={choose} />
        )}
      </div>
      {form ? (
        <Input control={form} problems={problems} onChange={onChange} />
      ) : (
        <JsonArea className="tall" aria-label={`${title} as JSON`} value={text} onChange={onChange} />
      )}
      {homeless.map(({ path, message }) => (
        <p key={path + message} className="problem">
          {path && `${path}: `}
          {message}
        </p>
      ))}
      {isChecked && complaint && (
        <p className="problem" role="alert">
          {complaint}
        </p>
      )}
      <div className="actions">{children}</div>
    </form>
  );
}
