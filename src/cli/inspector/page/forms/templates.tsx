import type { FormProps } from '@rjsf/core';
import { getUiOptions } from '@rjsf/utils';
import type { FieldTemplateProps, ObjectFieldTemplateProps, RJSFSchema, WidgetProps } from '@rjsf/utils';
import type { ReactNode } from 'react';
import { Icon } from '../parts/icon';
import { TextArea } from '../parts/text-area';
import { describeSchema } from './describe-schema';

interface HeadingProps {
  label: string;
  schema: RJSFSchema;
  inputId?: string;
  required?: boolean;
  children?: ReactNode;
}

export function FieldHeading({ label, schema, inputId, required, children }: HeadingProps): ReactNode {
  return (
    <>
      <div className="field-heading">
        <label htmlFor={inputId}>{label}</label>
        {required && <span className="required">required</span>}
        <span className="rules">{describeSchema(schema)}</span>
        {children}
      </div>
      {schema.description && <p className="hint">{schema.description}</p>}
    </>
  );
}

function RemoveButton({ label, onClick }: { label: string; onClick: () => void }): ReactNode {
  return (
    <button type="button" className="quiet small" aria-label={`Remove ${label}`} onClick={onClick}>
      <Icon name="remove" />
    </button>
  );
}

function FieldTemplate({
  id,
  fieldPathId,
  schema,
  required,
  rawErrors,
  uiSchema,
  children,
}: FieldTemplateProps): ReactNode {
  const { isBranch, isGroup, remove } = getUiOptions(uiSchema);
  const [parent, key] = [fieldPathId.path.at(-2), fieldPathId.path.at(-1)];
  if (key === undefined || isBranch) return children;
  const isItem = typeof key === 'number';
  const label = isItem ? `${parent}[${key}]` : key;
  const inputId = !isGroup ? id : `${id}__${schema.oneOf ? 'oneof' : 'anyof'}_select`;
  return (
    <div className="field">
      <FieldHeading label={label} schema={schema} inputId={inputId} required={required && !isItem}>
        {remove && <RemoveButton label={label} onClick={remove as () => void} />}
      </FieldHeading>
      {children}
      {rawErrors?.map((problem) => (
        <p key={problem} className="problem">
          {problem}
        </p>
      ))}
    </div>
  );
}

export const templates: FormProps['templates'] = {
  FieldTemplate,
  ObjectFieldTemplate: ({ properties, fieldPathId }: ObjectFieldTemplateProps) =>
    properties.length > 0 && (
      <div className={fieldPathId.path.length > 0 ? 'fields nested' : 'fields'}>
        {properties.map(({ content }) => content)}
      </div>
    ),
  ArrayFieldTemplate: ({ items, canAdd, onAddClick, fieldPathId }) => (
    <div className={items.length > 0 ? 'fields nested' : 'fields'}>
      {items}
      {canAdd && (
        <button type="button" className="small" onClick={onAddClick}>
          <Icon name="add" /> Add to {fieldPathId.path.at(-1)}
        </button>
      )}
    </div>
  ),
  ArrayFieldItemTemplate: ({ children, buttonsProps, index }) => (
    <div className="item">
      {children}
      {buttonsProps.hasRemove && <RemoveButton label={`item ${index}`} onClick={buttonsProps.onRemoveItem} />}
    </div>
  ),
  MultiSchemaFieldTemplate: ({ selector, optionSchemaField }) => (
    <div className="union">
      {selector}
      {optionSchemaField}
    </div>
  ),
  // The library's own renders parts of the schema as Markdown.
  UnsupportedFieldTemplate: () => <p className="hint">The form has no field for this. Use JSON.</p>,
};

function TextareaWidget({ id, value, onChange }: WidgetProps): ReactNode {
  return <TextArea id={id} value={value ?? ''} onChange={(typed) => onChange(typed || undefined)} />;
}

export const widgets: FormProps['widgets'] = { TextareaWidget };
