// The package's index also loads its test aids, which need ajv.
import Form from '@rjsf/core/lib/components/Form.js';
import type { FormProps } from '@rjsf/core';
import { toErrorSchema } from '@rjsf/utils';
import type { RJSFSchema } from '@rjsf/utils';
import { Component, useMemo, useState } from 'react';
import type { ReactNode } from 'react';
import type { Problem } from '../../../../errors';
import type { Fields } from '../data/ask';
import { Choice } from '../parts/choice';
import { JsonArea } from '../parts/text-area';
import { branchValidator } from './branch-validator';
import { declaresFields, isRecord } from './describe-schema';
import { fields } from './fields';
import { readObject } from './read-object';
import { templates, widgets } from './templates';

/** The form adds nothing that the person left out, so that the tool's own defaults apply. */
const DEFAULTS: FormProps['experimental_defaultFormStateBehavior'] = {
  emptyObjectFields: 'populateRequiredDefaults',
  arrayMinItems: { populate: 'requiredOnly' },
};

/** The form's values, or JSON text. */
export type Draft = Fields | string;

interface Props {
  /** Sets this form's fields apart from those of another on the page. */
  id: string;
  schema: RJSFSchema;
  draft: Draft;
  problems?: Problem[];
  onChange(draft: Draft): void;
  onSubmit(args: string): void;
  /** The buttons. */
  children: ReactNode;
}

/** A tool's arguments, as a form made from its schema or as JSON text. */
export function ArgumentsForm({ id, schema, draft, problems, onChange, onSubmit, children }: Props): ReactNode {
  const [unreadable, setUnreadable] = useState<string>();
  const isText = typeof draft === 'string' || isRecord(schema);
  const text = typeof draft === 'string' ? draft : JSON.stringify(draft, null, 2);
  const errors = useMemo(
    () => toErrorSchema((problems ?? []).map(({ path, message }) => ({ property: path, message, stack: message }))),
    [problems],
  );

  function choose(mode: 'Form' | 'JSON'): void {
    if (mode === 'JSON') return onChange(text);
    const read = readObject(text);
    setUnreadable(read.problem);
    if (read.problem === undefined) onChange(read.value);
  }

  const shownKeys = Object.keys(schema.properties ?? {});

  const extraKeys =
    isText || schema.additionalProperties !== false ? [] : Object.keys(draft).filter((key) => !shownKeys.includes(key));
  return (
    <form
      className="arguments"
      aria-label="Arguments"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(text);
      }}
    >
      <div className="heading-row">
        <h2>Arguments</h2>
        {!isRecord(schema) && (
          <Choice label="Editor" options={['Form', 'JSON']} value={isText ? 'JSON' : 'Form'} onChange={choose} />
        )}
      </div>
      {isText ? (
        <JsonArea
          className="tall"
          aria-label="Arguments as JSON"
          value={text}
          onChange={(typed) => {
            setUnreadable(undefined);
            onChange(typed);
          }}
        />
      ) : !declaresFields(schema) ? (
        <p className="hint">This tool takes no arguments.</p>
      ) : (
        <FormGuard>
          <Form
            tagName="div"
            idPrefix={id}
            {...{ schema, fields, templates, widgets }}
            validator={branchValidator}
            formData={draft}
            extraErrors={errors}
            showErrorList={false}
            experimental_defaultFormStateBehavior={DEFAULTS}
            onChange={({ formData }) => onChange(formData ?? {})}
          >
            <></>
          </Form>
        </FormGuard>
      )}
      {extraKeys.length > 0 && <p className="problem">Also sent, and seen under JSON: {extraKeys.join(', ')}</p>}
      {unreadable && (
        <p className="problem" role="alert">
          {unreadable}
        </p>
      )}
      <div className="actions">{children}</div>
    </form>
  );
}

/** A schema that the form cannot show must not take the page down. */
class FormGuard extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): object {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? (
      <p className="problem">The form cannot show this schema ({String(error)}). Use JSON.</p>
    ) : (
      this.props.children
    );
  }
}
