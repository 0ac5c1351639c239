import { callIdsIn, newCallId } from '../messages/call-ids';
import type { ChatModel, ModelDelta, ModelReply, ModelRequest } from './chat-model';
import { alwaysThinks, ReasoningReader } from './reasoning-reader';
import { endingOf } from './settle-reply';
import { meantName } from './tool-names';

/** Stands between a model and whoever reads its stream, so that the deltas agree with the settled reply. */
export class SettledDeltas {
  private reader!: ReasoningReader;
  /** The ids that the model wrote, and those that the reader was given. */
  private readonly ids = new Map<string, string>();
  private taken?: ReadonlySet<string>;
  private hasTold = false;
  private pause?: Promise<void>;

  constructor(
    private readonly request: ModelRequest,
    private readonly info: ChatModel['info'],
  ) {
    this.begin();
  }

  readonly onDelta = (delta: ModelDelta): Promise<void> | undefined => {
    if (delta.type === 'reset') {
      if (this.hasTold) this.tell(delta);
      this.begin();
    } else if (delta.type === 'arguments') {
      this.tell({ ...delta, id: this.idFor(delta.id), name: meantName(delta.name, this.request.tools) });
    } else if (delta.type === 'text') this.reader.readText(delta.text);
    else if (delta.text) this.reader.readReasoning(delta.text);
    return this.takePause();
  };

  /** Gives the calls of a reply that is not yet settled the ids under which they were streamed. */
  withIds(reply: ModelReply): ModelReply {
    const calls = this.ids.size > 0 ? reply?.message?.toolCalls : undefined;
    if (!calls) return reply;
    const toolCalls = calls.map((call) => ({ ...call, id: this.ids.get(call.id) ?? call.id }));
    return { ...reply, message: { ...reply.message, toolCalls } };
  }

  /** Hands on the text that was held back. */
  end(settled: ModelReply): Promise<void> | undefined {
    this.reader.end(endingOf(settled));
    return this.takePause();
  }

  private begin(): void {
    this.reader = new ReasoningReader(alwaysThinks(this.info?.model), (delta) => this.tell(delta));
    this.ids.clear();
  }

  private idFor(written: string): string {
    let id = this.ids.get(written);
    if (id) return id;
    this.taken ??= this.request.takenIds ?? callIdsIn(this.request.messages);
    id = written?.trim() && !this.taken.has(written) ? written : newCallId();
    this.ids.set(written, id);
    return id;
  }

  private tell(delta: ModelDelta): void {
    this.hasTold = delta.type !== 'reset';
    const pause = this.request.onDelta!(delta);
    if (pause) this.pause = this.pause ? Promise.all([this.pause, pause]).then(() => {}) : pause;
  }

  private takePause(): Promise<void> | undefined {
    const { pause } = this;
    this.pause = undefined;
    return pause;
  }
}
