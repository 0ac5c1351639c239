import { Container, Inject, Service, Token } from 'typedi';
import {
  Arg,
  Args,
  createInjector,
  DefinitionError,
  InjectContext,
  InjectRuntime,
  InjectToolCallId,
  Int,
  scanToolkits,
  Tool,
  Toolkit,
} from 'toolwright';

const description = 'Does it.';
const namesOf = (toolkits) =>
  scanToolkits(toolkits)
    .definitions()
    .map(({ name }) => name);
const mistakesOf = (toolkits) => {
  try {
    scanToolkits(toolkits);
  } catch (error) {
    expect(error).toBeInstanceOf(DefinitionError);
    return error.mistakes;
  }
  throw new Error('Expected a DefinitionError.');
};

describe('definitions', () => {
  test('hold the arguments and nothing that is injected', () => {
    class Courses {
      @Tool({ description })
      bookCourse(
        @InjectToolCallId() _id: string,
        @Arg('course', { description: 'Title' }) _course: string,
        @InjectRuntime() _runtime,
        @Arg('seats', { type: () => Int, default: 1 }) _seats: number,
        @InjectContext('userId') _user: string,
      ) {}
    }
    expect(scanToolkits([Courses]).definitions()).toEqual([
      {
        name: 'book_course',
        description,
        parameters: {
          type: 'object',
          properties: { course: { type: 'string', description: 'Title' }, seats: { type: 'integer', default: 1 } },
          required: ['course'],
          additionalProperties: false,
        },
      },
    ]);
  });

  test('are named in snake_case, under the prefix, in the order of the source', () => {
    @Toolkit({ prefix: 'crm' })
    class Customers {
      @Tool({ description }) getHTTPStatus() {}
      @Tool({ description }) listURLs() {}
      @Tool({ description }) loadV2Data() {}
      @Tool({ description, name: 'Find-One' }) find() {}
    }
    expect(namesOf([Customers])).toEqual(['crm_get_http_status', 'crm_list_urls', 'crm_load_v2_data', 'crm_Find-One']);
    expect(namesOf([{ toolkit: new Customers(), only: ['crm_list_urls'] }])).toEqual(['crm_list_urls']);
  });
});

describe('a toolkit', () => {
  class Base {
    @Tool({ description: 'Base' })
    greet(@Arg('name') name: string) {
      return `Hello ${name}`;
    }
  }
  const greet = (toolkit, args: object = { name: 'A' }) => scanToolkits([toolkit]).get('greet').invoke(args);

  test('inherits tools, and runs its overrides', async () => {
    class Plain extends Base {
      override greet(name: string) {
        return `Hi ${name}`;
      }
    }
    class Described extends Base {
      @Tool({ description: 'Child' })
      override greet(name: string) {
        return `Hey ${name}`;
      }
    }
    class Renamed extends Base {
      override greet(@Arg('who') who: string) {
        return `Yo ${who}`;
      }
    }
    expect([await greet(Plain), await greet(Described), await greet(Renamed, { who: 'B' })]).toEqual([
      'Hi A',
      'Hey A',
      'Yo B',
    ]);
    expect([Base, Described, Renamed].map((kit) => scanToolkits([kit]).get('greet').description)).toEqual([
      'Base',
      'Child',
      'Base',
    ]);
  });

  test('runs the wrappers of other decorators, above and below @Tool', async () => {
    const Wrap = (mark) => (_target, _key, descriptor) => {
      const original = descriptor.value;
      return {
        ...descriptor,
        value(...args) {
          return mark + original.apply(this, args);
        },
      };
    };
    class Wrapped {
      suffix = '!';
      @Wrap('<')
      @Tool({ description })
      @Wrap('>')
      greet(@Arg('name') name: string) {
        return name + this.suffix;
      }
    }
    expect(await greet(Wrapped)).toBe('<>A!');
  });

  test('may be a proxy', async () => {
    const get = (target, key) => (key === 'greet' ? (name) => `[${target.greet(name)}]` : target[key]);
    expect(await greet(new Proxy(new Base(), { get }))).toBe('[Hello A]');
  });

  test('is resolved when called, so a mock set after scanning wins', async () => {
    @Toolkit()
    class Real extends Base {}
    const tools = scanToolkits([Real]);
    await tools.get('greet').invoke({ name: 'A' });
    Container.set(Real, { greet: (name) => `Mock ${name}` });
    scanToolkits([Real]);
    expect(await tools.get('greet').invoke({ name: 'A' })).toBe('Mock A');
  });

  test('comes from any container with a get', async () => {
    const container = { get: (type) => type === Base && { greet: () => 'own' } };
    expect(await scanToolkits([Base], { container }).get('greet').invoke({ name: 'A' })).toBe('own');
  });

  test("gets its own constructor's services, not those of its parent's @Inject", () => {
    const NAME = new Token('name');
    Container.set(NAME, 'parent');
    @Service()
    class Clock {}
    @Toolkit()
    class Parent extends Base {
      constructor(@Inject(NAME) readonly name: string) {
        super();
      }
    }
    @Toolkit()
    class Child extends Parent {
      constructor(
        readonly clock: Clock,
        readonly limit = 5,
      ) {
        super('child');
      }
    }
    @Toolkit()
    class Heir extends Parent {}
    expect({ ...Container.get(Child) }).toEqual({ name: 'child', clock: Container.get(Clock), limit: 5 });
    expect(Container.get(Heir).name).toBe('parent');
  });

  test('fills a parameter from an injector of your own, with or without brackets', async () => {
    const User = createInjector(async ({ context }) => `user ${context.id}`);
    class Profile {
      @Tool({ description })
      show(@User a: string, @User() b: string) {
        return [a, b];
      }
    }
    expect(
      await scanToolkits([Profile])
        .get('show')
        .invoke({}, { context: { id: 7 } }),
    ).toEqual(['user 7', 'user 7']);
  });
});

describe('definition mistakes', () => {
  test('are all listed at once, each with its place and its fix', () => {
    class Bad {
      @Tool({ description: ' ' }) blank() {}
      @Tool({ description, name: 'a.b' }) dotted() {}
      @Tool({ description, name: 'blank' }) twin() {}
      @Tool({ description }) reserved(@Arg('config') _a: string, @Arg('runtime') _b: string) {}
      @Tool({ description }) bare(@Arg('a') _a: string, _b: string) {}
      @Tool({ description }) initialised(@Arg('a') _a: string, @Arg('b', { type: () => Int }) _b = 5) {}
      @Tool({ description }) twice(
        @Arg('a') _a: string,
        @Arg('a') _b: string,
        @Args({ type: 'object' }) _c,
        @Args({ type: 'object' }) _d,
      ) {}
      @Tool({ description, retries: 2, aproval: true, timeoutMs: 0 }) options() {}
      forgotten(@Arg('a') _a: string) {}
      @Tool({ description }) static shared() {}
    }
    expect(mistakesOf([Bad])).toEqual([
      'Bad.shared: a static method or a constructor cannot be a tool. Use an instance method.',
      "Bad.blank: the description is missing. Tell the model what the tool does: @Tool({ description: '…' }).",
      'Bad.dotted: providers refuse the name "a.b". Give it a name of up to 64 letters, digits, "_" and "-" that starts with a letter or "_".',
      'Bad.twin: "blank" is also the name of Bad.blank. Give one a name, or its toolkit a prefix.',
      'Bad.reserved, parameter 1 ("config"): the name "config" is reserved. Rename the argument, or use @InjectRuntime() to reach the runtime.',
      expect.stringMatching(/^Bad.reserved, parameter 2 \("runtime"\): the name "runtime" is reserved/),
      "Bad.bare, parameter 2: it has no decorator. Add @Arg('name'), @Args(), or an injector such as @InjectContext('key').",
      'Bad.initialised, parameter 2 ("b"): it has an initialiser, but its @Arg is required. Add optional: true, or move the value into default.',
      'Bad.twice, parameter 2 ("a"): an earlier @Arg has the same name. Rename one of them.',
      expect.stringMatching(/^Bad.twice, parameter 4: @Args takes all the other arguments/),
      expect.stringMatching(/^Bad.options: there is no option "aproval"/),
      'Bad.options: timeoutMs must be a number above 0.',
      expect.stringMatching(/^Bad.options: retries .* Add idempotent: true/),
      expect.stringMatching(/^Bad.forgotten: its parameters are decorated, but the method is not/),
    ]);
  });

  test('include types that cannot be inferred, and defaults that break their rules', () => {
    class Bad {
      @Tool({ description })
      run(@Arg('tags') _tags: string[], @Arg('n', { minimum: 1, default: 0 }) _n: number) {}
    }
    expect(mistakesOf([Bad])).toEqual([
      expect.stringMatching(/^Bad.run, parameter 1 \("tags"\): .*type: \(\) => \[String\]/),
      expect.stringMatching(/^Bad.run, parameter 2 \("n"\): .*default/),
    ]);
  });

  test('include entries that are no toolkits, and picks that name no tool', () => {
    class Empty {}
    class One {
      @Tool({ description }) run() {}
    }
    expect(mistakesOf([undefined, Empty, { toolkit: One, only: ['walk'] }])).toEqual([
      expect.stringMatching('Toolkit 1 is undefined'),
      expect.stringMatching('Empty: it has no tools'),
      'One: `only` names "walk", which is not one of its tools. Pick from run.',
    ]);
  });

  test('include the slips of a newcomer', () => {
    @Toolkit()
    class Slips {
      // This is how a class that was imported with `import type` is recorded.
      constructor(readonly service: () => void) {}
      @Tool({ description }) find(@Args('id') _id: string) {}
      @Tool({ description }) count(@Arg('n', { type: Number }) _n: number) {}
    }
    expect(mistakesOf([Slips]).join()).toMatch(
      /Import it without `type`.*write @Arg\('id'\).*Write type: \(\) => Number/,
    );
    expect(() => Tool(Slips.prototype, 'find', {})).toThrow('@Tool must be called');
  });

  describe('under a compiler that emits no metadata', () => {
    class Tools {
      @Tool({ description }) run() {}
    }
    const unreflected = () =>
      class Needy extends Tools {
        constructor(readonly dependency) {
          super();
        }
      };

    test('include constructor injection, inherited or in an injected service', () => {
      const Needy = unreflected();
      class Heir extends Needy {}
      class User extends Tools {
        @Inject(() => Needy) needy;
      }
      expect(mistakesOf([Needy])).toEqual([expect.stringMatching(/^Needy, constructor: .*use property injection/)]);
      expect(mistakesOf([Heir])).toEqual([expect.stringMatching(/^Heir, constructor \(from Needy\)/)]);
      expect(mistakesOf([User])).toEqual([expect.stringMatching(/^Needy, constructor/)]);
    });

    test('exempt instances, factories and subclasses that fill the parameters themselves', () => {
      const [Ready, Made, Parent] = [unreflected(), unreflected(), unreflected()];
      Container.set(Ready, new Ready(1));
      Container.set({ id: Made, factory: () => new Made(1) });
      class Filled extends Parent {
        constructor() {
          super(1);
        }
      }
      for (const toolkit of [Ready, Made, Filled, new Parent(1)]) expect(namesOf([toolkit])).toEqual(['run']);
    });

    test('keep the container out of a defaulted parameter', async () => {
      class Defaulted {
        constructor(readonly limit = 5) {}
        @Tool({ description }) run() {
          return this.limit;
        }
      }
      expect(await scanToolkits([Defaulted]).get('run').invoke()).toBe(5);
    });
  });
});
