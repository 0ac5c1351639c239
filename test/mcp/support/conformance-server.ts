import { setTimeout as sleep } from 'node:timers/promises';
import { Arg, Args, InjectRuntime, Tool, ToolException, toolResult } from 'toolwright';
import type { ToolRuntime } from 'toolwright';
import { InjectMcpRequest, mcpBlock, serveHttp } from 'toolwright/mcp';
import type { McpRequest } from 'toolwright/mcp';
import { PIXEL } from './pixel';

const image = { type: 'image', url: `data:image/png;base64,${PIXEL}` };
const resource = mcpBlock({ type: 'resource', resource: { uri: 'test://note', mimeType: 'text/plain', text: 'Hi.' } });

/** The tools that the scenarios of @modelcontextprotocol/conformance call by name. */
class Scenarios {
  @Tool({ description: 'Gives a text.' })
  testSimpleText() {
    return 'Plain text.';
  }

  @Tool({ description: 'Gives an image.' })
  testImageContent() {
    return toolResult({ content: [image] });
  }

  @Tool({ description: 'Gives a sound.' })
  testAudioContent() {
    return toolResult({ content: [mcpBlock({ type: 'audio', data: btoa('RIFF'), mimeType: 'audio/wav' })] });
  }

  @Tool({ description: 'Gives a resource.' })
  testEmbeddedResource() {
    return toolResult({ content: [resource] });
  }

  @Tool({ description: 'Gives a text, an image and a resource.' })
  testMultipleContentTypes() {
    return toolResult({ content: [{ type: 'text', text: 'Three parts.' }, image, resource] });
  }

  @Tool({ description: 'Fails.', handleToolError: true })
  testErrorHandling() {
    throw new ToolException('It failed, as it should.');
  }

  @Tool({ description: 'Reports its progress.' })
  async testToolWithProgress(@InjectRuntime() runtime: ToolRuntime) {
    for (const progress of [0, 50, 100]) {
      runtime.streamWriter({ progress, total: 100 });
      await sleep(50);
    }
  }

  @Tool({ description: 'Writes to the log.' })
  async testToolWithLogging(@InjectMcpRequest() request: McpRequest) {
    for (const line of ['one', 'two', 'three']) await request.log('info', line);
  }

  @Tool({ description: "Asks the client's model." })
  testSampling(@Arg('prompt') text: string, @InjectMcpRequest() request: McpRequest) {
    return request.requestSampling({ messages: [{ role: 'user', content: { type: 'text', text } }], maxTokens: 100 });
  }

  @Tool({ description: 'Asks the user.' })
  testElicitation(@Arg('message') message: string, @InjectMcpRequest() request: McpRequest) {
    const properties = { username: { type: 'string' }, email: { type: 'string' } } as const;
    return request.elicitInput({ message, requestedSchema: { type: 'object', properties } });
  }

  @Tool({ name: 'json_schema_2020_12_tool', description: 'Has a schema with definitions.' })
  withDefinitions(
    @Args({
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      $defs: { address: { type: 'object', properties: { street: { type: 'string' }, city: { type: 'string' } } } },
      properties: { name: { type: 'string' }, address: { $ref: '#/$defs/address' } },
      additionalProperties: false,
    })
    args: object,
  ) {
    return args;
  }
}

void serveHttp({ toolkits: [Scenarios] }).then(({ url }) => console.log(url));
