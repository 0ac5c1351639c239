import { IsInt, IsOptional, IsString, Max } from 'class-validator';
import { Arg, Args, createInjector, InjectContext, InjectRuntime, scanToolkits, Tool } from 'toolwright';
import { tool } from '../support/script';

const description = 'Does it.';
const invoke = (toolkit, args = {}, options = {}, settings = {}): Promise<any> =>
  scanToolkits([toolkit], settings).get('run').invoke(args, options);

class Refund {
  @IsInt() @Max(100) sum: number;
  @IsOptional() @IsString() tenantId?: string;
}

test('the options of @Args may stand alone, and a key from the context must be there', async () => {
  class Strict {
    @Tool({ description })
    run(@Args({ fromContext: ['tenantId'] }) refund: Refund) {
      return refund;
    }
  }
  class Lenient {
    @Tool({ description })
    run(@Args(Refund, { fromContext: ['tenantId'], optional: true }) refund: Refund) {
      return refund;
    }
  }
  const context = { tenantId: 'acme' };
  expect(await invoke(Strict, { sum: 5 }, { context })).toEqual({ sum: 5, tenantId: 'acme' });
  await expect(invoke(Strict, { sum: 500 }, { context })).rejects.toThrow('at most 100');
  await expect(invoke(Strict, { sum: 5 }, { context: { tenantID: 'acme' } })).rejects.toThrow('needs "tenantId"');
  expect(await invoke(Lenient, { sum: 5 })).toEqual({ sum: 5 });
});

test('slips that would switch a check off are definition mistakes', () => {
  class Slips {
    @Tool({ description }) bare(@Args({ city: { type: 'string' } }) _args) {}
    @Tool({ description }) list(@Arg('ids', { type: () => String }) _ids: string[]) {}
    @Tool({ description }) typo(@Args(Refund, { fromcontext: ['tenantId'] }) _args) {}
  }
  expect(() => scanToolkits([Slips, { toolkit: Slips, except: ['bare'] }])).toThrow(
    /is no JSON Schema[^]*is a list and the parameter is not[^]*no option "fromcontext"[^]*no option "except"/,
  );
});

test("an injector's thenable is awaited, and one in the context is not", async () => {
  const query = { then: (resolve) => resolve('row') };
  const Row = createInjector(() => query);
  class Reader {
    @Tool({ description })
    run(@Row row, @InjectContext('query') given) {
      return [row, given === query];
    }
  }
  expect(await invoke(Reader, {}, { context: { query } })).toEqual(['row', true]);
});

test('two injectors that fail give one error, and no rejection goes unheard', async () => {
  const User = createInjector(() => Promise.reject(new Error('No session.')));
  class Profile {
    @Tool({ description }) run(@User _user, @InjectContext('tenantId') _tenant) {}
  }
  await expect(invoke(Profile)).rejects.toThrow('No session.');
});

test('each attempt gets fresh arguments', async () => {
  const seen = [];
  const run = ({ ids }) => (seen.push(ids.splice(0)) === 1 ? Promise.reject(new Error('flaky')) : 'ok');
  await invoke(tool('run', run, { idempotent: true, retries: 1 }), { ids: [1, 2] });
  expect(seen).toEqual([
    [1, 2],
    [1, 2],
  ]);
});

test('the runtime can be spread, and a callable service in a checked context keeps its members', async () => {
  class Session {
    @IsString() userId: string;
  }
  class Spreader {
    @Tool({ description })
    run(@InjectRuntime() runtime) {
      const { signal, state, streamWriter, context } = { ...runtime };
      return [signal.aborted, state.messages, typeof streamWriter, context.http.get()];
    }
  }
  const context = { userId: 'u', http: Object.assign(() => {}, { get: () => 'got' }) };
  expect(await invoke(Spreader, {}, { context }, { contextSchema: Session })).toEqual([false, [], 'function', 'got']);
});
