import { useChat } from '@ai-sdk/react';
import {
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses as hasDecided,
  lastAssistantMessageIsCompleteWithToolCalls as hasAnswered,
} from 'ai';
import type { UIMessage } from 'ai';
import { useEffect, useState } from 'react';
import type { ReactNode } from 'react';
import { Message } from './message';

export const API = '/api/chat';

const IDEAS = ['Where is my order?', 'Change the delivery day', 'I would like a refund', 'What should I pack?'];

// The server has the history, so only the last message is sent.
const transport = new DefaultChatTransport({
  api: API,
  prepareSendMessagesRequest: ({ id, messages, trigger, messageId }) => ({
    body: { id, messages: messages.slice(-1), trigger, messageId },
  }),
});

export interface Thread {
  id: string;
  status?: string;
  messages: UIMessage[];
}

export async function readThread(id: string): Promise<Thread> {
  const response = await fetch(`${API}/${id}?limit=1000`);
  return response.ok ? response.json() : { id, messages: [] };
}

export function Chat(props: Thread & { onChange(): void }): ReactNode {
  const chat = useChat({
    id: props.id,
    messages: props.messages,
    transport,
    sendAutomaticallyWhen: (state) => hasDecided(state) || hasAnswered(state),
  });
  const [text, setText] = useState('');
  const [files, setFiles] = useState<FileList>();
  const isBusy = chat.status === 'submitted' || chat.status === 'streaming';
  useEffect(() => void props.onChange(), [chat.status]);
  useEffect(() => {
    if (props.status !== 'running') return;
    // The run may end before the page has joined it, so the thread is read once more.
    void chat.resumeStream().then(async () => chat.setMessages((await readThread(props.id)).messages));
  }, []);

  function send(): void {
    if (isBusy || (!text.trim() && !files?.length)) return;
    void chat.sendMessage(text.trim() ? { text, files } : { files: files! });
    setText('');
    setFiles(undefined);
  }

  return (
    <main>
      <div className="scroller">
        <div className="messages" role="log">
          {chat.messages.length === 0 && (
            <div className="welcome">
              <h2>How can we help?</h2>
              {IDEAS.map((idea) => (
                <button key={idea} onClick={() => chat.sendMessage({ text: idea })}>
                  {idea}
                </button>
              ))}
            </div>
          )}
          {chat.messages.map((message) => (
            <Message key={message.id} message={message} chat={chat} isBusy={isBusy} />
          ))}
          {chat.error && (
            <p className="error" role="alert">
              {chat.error.message} <button onClick={() => chat.regenerate()}>Try again</button>
            </p>
          )}
        </div>
      </div>
      <form className="composer" onSubmit={(event) => (event.preventDefault(), send())}>
        <label className="attach">
          {files?.[0]?.name ?? 'Attach'}
          <input
            key={chat.messages.length}
            type="file"
            onChange={(event) => setFiles(event.target.files ?? undefined)}
          />
        </label>
        <input
          aria-label="Message"
          placeholder="Write a message"
          autoFocus
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        {isBusy ? (
          // `chat.stop()` would only hang up. This stops the run, and the stream then ends by itself.
          <button key="stop" type="button" onClick={() => fetch(`${API}/${props.id}/stop`, { method: 'POST' })}>
            Stop
          </button>
        ) : (
          <button className="primary">Send</button>
        )}
      </form>
    </main>
  );
}
