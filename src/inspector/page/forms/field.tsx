import { useId } from 'react';
import type { ReactNode } from 'react';
import type { Problem } from '../../../index';
import { formatPath } from '../../../schema/problems';
import { Icon } from '../parts/icon';
import { JsonArea, TextArea } from '../parts/text-area';
import { isContainer, opened } from './controls';
import type { Control } from './controls';
import { branchTitle, describeAbsence, describeSchema } from './describe-schema';
import type { Entry } from './entry-of';

interface Props {
  control: Control;
  problems: readonly Problem[];
  onChange(entry: Entry | null): void;
}

function Field({ control, problems, onChange, onRemove }: Props & { onRemove?(): void }): ReactNode {
  const id = useId();
  const { shape, path, isRequired, entry } = control;
  const { schema } = shape;
  const isItem = typeof path!.key === 'number';
  const label = isItem ? formatPath(path) : path!.key;
  const remove = onRemove ?? (isContainer(shape) && entry && !isRequired && (() => onChange(null)));
  const own = problems.filter((problem) => problem.path === formatPath(path));
  return (
    <div className="field" data-path={formatPath(path)}>
      <div className="field-heading">
        <label htmlFor={id}>{label}</label>
        {isRequired && !isItem && <span className="required">required</span>}
        <span className="rules">{describeSchema(schema)}</span>
        {remove && (
          <button type="button" className="quiet small" aria-label={`Remove ${label}`} onClick={remove}>
            <Icon name="remove" />
          </button>
        )}
      </div>
      {schema.description && <p className="hint">{schema.description}</p>}
      <Input {...{ id, control, problems, onChange }} />
      {own.map(({ message }) => (
        <p key={message} className="problem">
          {message}
        </p>
      ))}
    </div>
  );
}

/** Dates and numbers are typed as text, since the browser's own inputs hide what they cannot read. */
export function Input({ id, absence: inherited, ...props }: Props & { id?: string; absence?: string }): ReactNode {
  const { control, problems, onChange } = props;
  const { shape, entry, isRequired, parts, path } = control;
  const absence = inherited ?? describeAbsence(shape.schema, isRequired);
  const text = entry && 'text' in entry ? entry.text : undefined;

  if (shape.kind === 'list' || shape.kind === 'group') return <Members {...props} absence={absence} />;
  if (shape.kind === 'choice') {
    return (
      <select
        id={id}
        value={text ?? ''}
        onChange={({ target: { value } }) => onChange(value ? { kind: 'choice', text: value } : null)}
      >
        {!(isRequired && shape.options.length === 1) && <option value="">{absence || 'choose…'}</option>}
        {shape.options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    );
  }
  if (shape.kind === 'union') {
    const branch = entry?.kind === 'union' ? entry.branch : undefined;
    const isTyped = parts[0] && !isContainer(parts[0].shape);
    return (
      <div className="union">
        <select
          id={isTyped ? undefined : id}
          aria-label={isTyped || !id ? `Kind of ${path?.key ?? 'arguments'}` : undefined}
          value={branch ?? ''}
          onChange={({ target: { value } }) =>
            onChange(value ? { kind: 'union', branch: Number(value), inner: null } : null)
          }
        >
          {opened(shape.branches[0]) && <option value="">{absence || 'choose…'}</option>}
          {shape.branches.map((option, index) => (
            <option key={index} value={index}>
              {branchTitle(option)}
            </option>
          ))}
        </select>
        {branch !== undefined && (
          <Input
            id={id}
            key={branch}
            control={parts[0]}
            {...{ problems, absence }}
            onChange={(inner) => onChange({ kind: 'union', branch, inner })}
          />
        )}
      </div>
    );
  }
  const { kind } = shape;
  const type = (typed: string): void => onChange(typed === '' ? null : { kind, text: typed });
  if (kind === 'json') return <JsonArea id={id} value={text ?? ''} placeholder={absence || 'JSON'} onChange={type} />;
  if (kind === 'number') {
    return (
      <input
        id={id}
        inputMode="decimal"
        autoComplete="off"
        value={text ?? ''}
        placeholder={absence}
        onChange={({ target }) => type(target.value)}
      />
    );
  }
  return (
    <div className="text">
      <TextArea id={id} value={text ?? ''} placeholder={text === '' ? 'empty text: ""' : absence} onChange={type} />
      {!text && (
        <button
          type="button"
          className="quiet small repeats"
          aria-label="Send an empty text"
          title="Send an empty text"
          aria-pressed={text === ''}
          onClick={() => onChange(entry ? null : { kind, text: '' })}
        >
          &quot;&quot;
        </button>
      )}
    </div>
  );
}

function Members({ control, problems, onChange, absence }: Props & { absence: string }): ReactNode {
  const { shape, entry, parts, path, isRequired } = control;
  const name = path?.key;
  const add = (label: string, added: Entry | null, note: string | false): ReactNode => (
    <div className="actions">
      <button type="button" className="small repeats" onClick={() => onChange(added)}>
        <Icon name="add" /> {label}
      </button>
      {note && <span className="hint absence">{note}</span>}
    </div>
  );
  const nested = path && parts.length > 0 ? 'fields nested' : 'fields';

  if (shape.kind === 'list') {
    const items = entry?.kind === 'list' ? entry.items : [];
    const put = (next: (Entry | null)[]): void =>
      onChange(next.length > 0 || isRequired ? { kind: 'list', items: next } : null);
    return (
      <div className={nested}>
        {parts.map((part, index) => (
          <Field
            key={index}
            control={part}
            problems={problems}
            onChange={(item) => put(items.with(index, item))}
            onRemove={() => put(items.toSpliced(index, 1))}
          />
        ))}
        {add(
          `Add to ${name}`,
          { kind: 'list', items: [...items, null] },
          items.length === 0 && (entry ? 'empty list: []' : absence),
        )}
      </div>
    );
  }
  if (entry?.kind !== 'group') return add(`Add ${name}`, opened(shape), absence);
  return (
    <div className={nested}>
      {parts.map((part) => (
        <Field
          key={part.path!.key}
          control={part}
          problems={problems}
          onChange={(field) => onChange({ kind: 'group', fields: { ...entry.fields, [part.path!.key]: field } })}
        />
      ))}
      {parts.length === 0 && <p className="hint">{path ? 'empty object: {}' : 'This tool takes no arguments.'}</p>}
    </div>
  );
}
