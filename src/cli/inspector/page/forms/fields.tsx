import getDefaultRegistry from '@rjsf/core/lib/getDefaultRegistry.js';
import { getSchemaType, RJSF_REF_CYCLE_KEY } from '@rjsf/utils';
import type { FieldProps, RegistryFieldsType, RJSFSchema, UiSchema } from '@rjsf/utils';
import { createContext, useContext, useState } from 'react';
import type { ReactNode } from 'react';
import { Icon } from '../parts/icon';
import { JsonArea } from '../parts/text-area';
import { branchTitle, isRecord } from './describe-schema';
import { FieldHeading } from './templates';

const { SchemaField: PlainField, AnyOfField } = getDefaultRegistry().fields;

/** The id of the enclosing field. A union shows its branch as a second field with the same id. */
const EnclosingField = createContext('');

/** An optional object or union stays out of the arguments until it is added. That also ends recursive schemas. */
function SchemaField(props: FieldProps): ReactNode {
  const { registry, formData, fieldPathId, name, required, onChange } = props;
  const { $id, path } = fieldPathId;
  const isBranch = useContext(EnclosingField) === $id;
  const schema = registry.schemaUtils.retrieveSchema({ ...props.schema, [RJSF_REF_CYCLE_KEY]: false }, formData);
  const isUnion = Boolean(schema.anyOf ?? schema.oneOf) && !registry.schemaUtils.isSelect(schema);
  const uiSchema = isUnion ? {} : uiSchemaOf(schema);
  const isGroup = isUnion || (!uiSchema['ui:field'] && getSchemaType(schema) === 'object');
  const isRemovable = isGroup && !required && !isBranch && typeof path.at(-1) === 'string';
  const [isAdded, setAdded] = useState(false);

  if (isRemovable && formData === undefined && !isAdded) {
    const add = (): void => {
      setAdded(true);
      if (!isUnion) onChange({}, path);
    };
    return (
      <div className="field">
        <FieldHeading label={name} schema={schema} />
        <button type="button" className="small" onClick={add}>
          <Icon name="add" /> Add {name}
        </button>
      </div>
    );
  }
  const remove = (): void => {
    setAdded(false);
    onChange(undefined, path);
  };
  // The library shows nothing for a schema without keywords.
  const shown = { ...schema, description: schema.description ?? '', [RJSF_REF_CYCLE_KEY]: false };
  return (
    <EnclosingField value={$id}>
      <PlainField
        {...props}
        schema={shown}
        uiSchema={{ ...uiSchema, 'ui:options': { isBranch, isGroup, remove: isRemovable && remove } }}
      />
    </EnclosingField>
  );
}

function uiSchemaOf(schema: RJSFSchema): UiSchema {
  const type = getSchemaType(schema);
  const isFreeForm =
    !type ||
    (Array.isArray(schema.type) && schema.type.filter((name) => name !== 'null').length > 1) ||
    (type === 'object' && isRecord(schema)) ||
    (type === 'array' && (!schema.items || 'prefixItems' in schema));
  if (isFreeForm && !schema.enum) return { 'ui:field': 'JsonField' };
  // A checkbox could not tell `false` from "left out".
  if (type === 'boolean') return { 'ui:widget': 'select', 'ui:enumNames': (schema.enum ?? [true, false]).map(String) };
  const hasPicker =
    schema.enum || schema.oneOf || schema.anyOf || schema.format === 'date' || schema.format === 'date-time';
  return type === 'string' && !hasPicker ? { 'ui:widget': 'textarea' } : {};
}

/** For values that have no fields to show. Text that is not JSON is sent as a string, for the server to judge. */
function JsonField({ formData, fieldPathId, onChange }: FieldProps): ReactNode {
  const [draft, setDraft] = useState('');
  const text = JSON.stringify(valueOf(draft)) === JSON.stringify(formData) ? draft : JSON.stringify(formData, null, 2);
  return (
    <JsonArea
      id={fieldPathId.$id}
      placeholder="JSON"
      value={text ?? ''}
      onChange={(typed) => {
        setDraft(typed);
        onChange(valueOf(typed), fieldPathId.path);
      }}
    />
  );
}

function valueOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text.trim() === '' ? undefined : text;
  }
}

function UnionField(props: FieldProps): ReactNode {
  const options = (props.options as RJSFSchema[]).map((branch) => ({ title: branchTitle(branch), ...branch }));
  return <AnyOfField {...props} options={options} />;
}

export const fields: RegistryFieldsType = { SchemaField, JsonField, AnyOfField: UnionField, OneOfField: UnionField };
