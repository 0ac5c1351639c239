import { Container, Service, Token } from 'typedi';
import { AgentExecutor, registerAgent, ToolRegistry } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { tool } from '../support/script';

const saying = (text) => ({ model: scriptedModel(() => text), toolkits: [tool(text, jest.fn())] });

beforeEach(() => void Container.reset());

test('an unbound executor says how to bind one, after a reset too', () => {
  expect(() => Container.get(AgentExecutor)).toThrow('Call registerAgent(');
  registerAgent(saying('a'));
  Container.reset();
  expect(() => Container.get(AgentExecutor)).toThrow('Call registerAgent(');
  expect(() => Container.get(ToolRegistry)).toThrow('No ToolRegistry is bound');
});

test('the executor and its registry can be injected, and registering again replaces them', async () => {
  @Service()
  class Chat {
    constructor(
      readonly agent: AgentExecutor,
      readonly tools: ToolRegistry,
    ) {}
  }
  registerAgent(saying('first'));
  registerAgent(saying('second'));
  const { agent, tools } = Container.get(Chat);
  expect([(await agent.invoke('Hi')).output, tools.has('second')]).toEqual(['second', true]);
  expect(Container.of('request').get(AgentExecutor)).toBe(agent);
});

test('several agents live in one container, each under its token', async () => {
  const SUPPORT = new Token<AgentExecutor>('support');
  registerAgent(saying('main'));
  registerAgent(saying('support'), SUPPORT);
  expect((await Container.get(SUPPORT).invoke('Hi')).output).toBe('support');
  expect((await Container.get(AgentExecutor).invoke('Hi')).output).toBe('main');
  expect(Container.get(ToolRegistry).has('support')).toBe(false);
});

test('an agent with a container of its own is bound there', () => {
  const container = Container.of('own');
  expect(registerAgent({ ...saying('own'), container })).toBe(container.get(AgentExecutor));
  expect(() => Container.get(AgentExecutor)).toThrow('registerAgent');
});
