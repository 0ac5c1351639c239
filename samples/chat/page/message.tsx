import type { UseChatHelpers } from '@ai-sdk/react';
import { getToolName, isToolUIPart } from 'ai';
import type { DynamicToolUIPart, ToolUIPart, UIMessage } from 'ai';
import { useState } from 'react';
import type { ReactNode } from 'react';
import Markdown from 'react-markdown';
import remarkGfm from 'remark-gfm';

type Chat = UseChatHelpers<UIMessage>;

const STAGES = ['Ordered', 'Packed', 'Shipped', 'Delivered'];
const REFUND_STATES: Record<string, string> = {
  'approval-requested': 'Needs your approval',
  'output-available': 'Refunded',
  'output-denied': 'Denied',
  'output-error': 'Not confirmed',
};

const isOpen = (part: UIMessage['parts'][0]): boolean => isToolUIPart(part) && !part.state.startsWith('output');

export function Message({ message, chat, isBusy }: { message: UIMessage; chat: Chat; isBusy: boolean }): ReactNode {
  const { id, role, parts } = message;
  const [isEditing, setEditing] = useState(false);
  const isLast = id === chat.messages.at(-1)?.id;

  if (isEditing) {
    const files = parts.filter((part) => part.type === 'file');
    const save = (text: string): void => (setEditing(false), void chat.sendMessage({ text, files, messageId: id }));
    const text = parts.find((part) => part.type === 'text')?.text;
    return (
      <TextForm label="Edited message" action="Save" value={text} onText={save} onCancel={() => setEditing(false)} />
    );
  }
  return (
    <article className={role}>
      {parts.map((part, index) => {
        // A later message has closed the calls that waited.
        if (isOpen(part) && !isLast) return null;
        if (isToolUIPart(part)) return <Call key={index} part={part} chat={chat} canAnswer={!isBusy} />;
        if (part.type === 'file') {
          const isImage = part.mediaType.startsWith('image/');
          return isImage ? <img key={index} src={part.url} alt={part.filename} /> : <p key={index}>{part.filename}</p>;
        }
        if (part.type !== 'text' || part.providerMetadata?.toolwright?.discarded) return null;
        if (role === 'user') return <p key={index}>{part.text}</p>;
        // An image would let a model that was misled send data to any address.
        return (
          <Markdown key={index} remarkPlugins={[remarkGfm]} disallowedElements={['img']}>
            {part.text}
          </Markdown>
        );
      })}
      {role === 'user' && (
        <button className="quiet" disabled={isBusy} onClick={() => setEditing(true)}>
          Edit
        </button>
      )}
      {isLast && !isBusy && !chat.error && !parts.some(isOpen) && (
        <button className="quiet" onClick={() => chat.regenerate({ messageId: id })}>
          Regenerate
        </button>
      )}
    </article>
  );
}

function Call({
  part,
  chat,
  canAnswer,
}: {
  part: ToolUIPart | DynamicToolUIPart;
  chat: Chat;
  canAnswer: boolean;
}): ReactNode {
  const tool = getToolName(part);
  const { state, toolCallId } = part;
  const input = Object(part.input);

  if (tool === 'find_order' && state === 'output-available') {
    const { id, item, euros, stage } = Object(part.output);
    return (
      <section className="card">
        <small>Order {id}</small>
        <h3>
          {item} <span>€{euros}</span>
        </h3>
        <ol className="stages">
          {STAGES.map((name, index) => (
            <li key={name} data-reached={index <= STAGES.indexOf(stage)}>
              {name}
            </li>
          ))}
        </ol>
      </section>
    );
  }
  if (tool === 'refund' && input.order) {
    const decide = (approved: boolean) => () => chat.addToolApprovalResponse({ id: part.approval!.id, approved });
    return (
      <section className="card">
        <small>{REFUND_STATES[state] ?? 'Refunding…'}</small>
        <h3>
          Refund order {input.order} <span>€{input.euros}</span>
        </h3>
        {state === 'approval-requested' && canAnswer && (
          <div className="row">
            <button className="primary" onClick={decide(true)}>
              Approve
            </button>
            <button onClick={decide(false)}>Deny</button>
          </div>
        )}
      </section>
    );
  }
  if (tool === 'ask_user' && input.question) {
    const answer = (output: string): unknown => chat.addToolOutput({ tool, toolCallId, output });
    return (
      <section className="card">
        <small>{state === 'output-available' ? `You answered: ${part.output}` : 'A question for you'}</small>
        <h3>{input.question}</h3>
        {state === 'input-available' && canAnswer && (
          <div className="row">
            {input.choices?.map((choice: string) => (
              <button key={choice} onClick={() => answer(choice)}>
                {choice}
              </button>
            ))}
            <TextForm label="Another answer" action="Answer" onText={answer} />
          </div>
        )}
      </section>
    );
  }
  return <small>{`${tool}${state === 'output-error' ? ' failed' : state === 'output-available' ? '' : '…'}`}</small>;
}

function TextForm(props: {
  label: string;
  action: string;
  value?: string;
  onText(text: string): void;
  onCancel?(): void;
}): ReactNode {
  return (
    <form className="row" action={(data) => props.onText(String(data.get('text')))}>
      <input name="text" aria-label={props.label} placeholder={props.label} defaultValue={props.value} required />
      {props.onCancel && (
        <button type="button" onClick={props.onCancel}>
          Cancel
        </button>
      )}
      <button className="primary">{props.action}</button>
    </form>
  );
}
