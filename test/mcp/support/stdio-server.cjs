const { createTool } = require('toolwright');
const { serveStdio } = require('toolwright/mcp');

const tool = (name, run, options) => createTool({ name, description: `The ${name} tool.`, run, ...options });

serveStdio({
  context: { userId: 'u1' },
  elicitApproval: true,
  toolkits: [
    tool('chatter', (_, { context }) => {
      console.log('a line for the log');
      process.stdout.write('half a line');
      return context.userId;
    }),
    tool('guarded', () => 'ran', { approval: true }),
    tool('environment', () => process.env),
    tool('pid', () => process.pid),
    tool('crash', () => process.exit(1)),
  ],
});
