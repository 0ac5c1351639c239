import type { ReactNode } from 'react';

interface Props<Option> {
  label: string;
  options: readonly NoInfer<Option>[];
  value: Option;
  onChange(option: NoInfer<Option>): void;
}

export function Choice<Option extends string>({ label, options, value, onChange }: Props<Option>): ReactNode {
  return (
    <div className="choice" role="group" aria-label={label}>
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}
