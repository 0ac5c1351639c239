import type { Attributes, MeterProvider, Span, SpanKind, TracerProvider } from '@opentelemetry/api';
import { requireOptional } from '../errors/require-optional';
import { textOf } from '../index';
import type { Callback, Middleware, ModelDelta } from '../index';
import { checkOptions, FLAG, isFunction, TEXT } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import {
  errorType,
  modelAttributes,
  replyAttributes,
  resultErrorType,
  serverAttributes,
  usageAttributes,
} from './attributes';
import { inputContent, outputContent } from './content';
import { ModelCallMeter } from './metrics';

export interface OpenTelemetryOptions {
  /** Goes in the name of each run's span, and in `gen_ai.agent.name`. */
  agentName?: string;
  /** Also records messages, arguments, results and the text of errors. Default: `false`. */
  recordContent?: boolean;
  /** Default: the global one. */
  tracerProvider?: TracerProvider;
  /** Default: the global one. */
  meterProvider?: MeterProvider;
}

const RULES: OptionRules<OpenTelemetryOptions> = {
  agentName: TEXT,
  recordContent: FLAG,
  tracerProvider: [(value) => isFunction(Object(value).getTracer), 'a TracerProvider'],
  meterProvider: [(value) => isFunction(Object(value).getMeter), 'a MeterProvider'],
};

interface Operation {
  name: 'invoke_agent' | 'chat' | 'execute_tool';
  subject: string | undefined;
  kind?: SpanKind;
  attributes: Attributes;
  run?: Span;
}

/**
 * Middleware that makes a span of each run, model call and tool call, and measures the model calls, under the GenAI
 * semantic conventions. Needs the package `@opentelemetry/api`.
 *
 * @example createAgent({ model, toolkits, middleware: [openTelemetry({ agentName: 'advisor' })] })
 */
export function openTelemetry(settings: OpenTelemetryOptions = {}): Middleware {
  checkOptions('openTelemetry', settings, RULES);
  const { agentName, recordContent, tracerProvider, meterProvider } = settings;
  const { context, metrics, trace, SpanKind, SpanStatusCode } = requireOptional<typeof import('@opentelemetry/api')>(
    () => require('@opentelemetry/api'),
    'toolwright/otel',
    '@opentelemetry/api',
  );
  const tracer = (tracerProvider ?? trace).getTracer('toolwright');
  // A run's list of callbacks reaches all of its calls, so it finds their parent even without a context manager.
  const runs = new WeakMap<readonly Callback[], Span>();
  const takesContent = (span: Span): boolean => recordContent === true && span.isRecording();

  function fail(span: Span, type: string, message: string | undefined): void {
    span.setAttribute('error.type', type);
    span.setStatus({ code: SpanStatusCode.ERROR, message: takesContent(span) ? message : undefined });
  }

  async function traced<Result>(operation: Operation, work: (span: Span) => Promise<Result>): Promise<Result> {
    const { name, subject, kind, run } = operation;
    const active = context.active();
    const parent = run && !trace.getSpan(active) ? trace.setSpan(active, run) : active;
    const attributes = { 'gen_ai.operation.name': name, 'gen_ai.agent.name': agentName, ...operation.attributes };
    const span = tracer.startSpan(subject ? `${name} ${subject}` : name, { kind, attributes }, parent);
    try {
      return await context.with(trace.setSpan(parent, span), work, undefined, span);
    } catch (error) {
      fail(span, errorType(error), (error as Error | undefined)?.message);
      throw error;
    } finally {
      span.end();
    }
  }

  return {
    wrapRun({ input, options }, next) {
      const attributes = { 'gen_ai.conversation.id': options.threadId };
      return traced({ name: 'invoke_agent', subject: agentName, attributes }, async (span) => {
        const callbacks = [...(options.callbacks ?? [])];
        runs.set(callbacks, span);
        const result = await next({ input, options: { ...options, callbacks } });
        span.setAttributes({ ...usageAttributes(result.usage), 'toolwright.stop_reason': result.stopReason });
        if (takesContent(span)) {
          if (input)
            span.setAttributes(
              inputContent(typeof input === 'string' ? [{ role: 'user', content: input }] : input.messages),
            );
          span.setAttributes(outputContent({ role: 'assistant', content: result.output }, result.stopReason));
        }
        return result;
      });
    },

    wrapModelCall(request, next) {
      const { model, config, messages, onDelta, outputSchema } = request;
      const run = runs.get(config.callbacks)?.setAttributes(modelAttributes(model));
      const shared = { 'gen_ai.operation.name': 'chat', ...modelAttributes(model), ...serverAttributes(model) };
      const attributes = {
        ...shared,
        'gen_ai.conversation.id': config.threadId,
        'gen_ai.request.stream': onDelta && true,
        'gen_ai.output.type': outputSchema && 'json',
      };
      const operation = { name: 'chat', subject: model.info?.model, kind: SpanKind.CLIENT, attributes, run } as const;
      return traced(operation, async (span) => {
        if (takesContent(span)) span.setAttributes(inputContent(messages));
        // Unlike a tracer, a meter that is taken before the application's SDK has started records nothing for good.
        const meter = new ModelCallMeter(meterProvider ?? metrics.getMeterProvider(), shared);
        const timed = (delta: ModelDelta): void | Promise<void> => {
          if (delta.type !== 'reset') meter.chunk();
          return onDelta!(delta);
        };
        const reply = await next(onDelta && { ...request, onDelta: timed }).catch((error) => {
          meter.failed(error);
          throw error;
        });
        // The loop has a better message for a model that gave no reply than a TypeError from here.
        if (!reply?.message) return reply;
        meter.replied(reply);
        span.setAttributes({
          ...replyAttributes(reply),
          'gen_ai.response.time_to_first_chunk': meter.secondsToFirstChunk,
        });
        if (takesContent(span))
          span.setAttributes(outputContent({ ...reply.message, content: reply.message.content ?? '' }, reply.finish));
        return reply;
      });
    },

    wrapToolCall({ call, definition, runtime: { config } }, next) {
      // The name of a tool that does not exist is the model's text, and could be anything.
      const subject = definition?.name ?? '_OTHER';
      const attributes = {
        'gen_ai.tool.name': subject,
        'gen_ai.tool.type': 'function',
        'gen_ai.tool.call.id': call.id,
        'gen_ai.conversation.id': config.threadId,
      };
      return traced({ name: 'execute_tool', subject, attributes, run: runs.get(config.callbacks) }, async (span) => {
        if (takesContent(span)) span.setAttribute('gen_ai.tool.call.arguments', JSON.stringify(call.args));
        const result = await next();
        if (result.pending) span.setAttribute('toolwright.approval.pending', true);
        else if (result.status === 'error') fail(span, resultErrorType(result, !!definition), textOf(result.content));
        else if (takesContent(span)) span.setAttribute('gen_ai.tool.call.result', textOf(result.content));
        return result;
      });
    },
  };
}
