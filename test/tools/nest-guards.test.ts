import { Body, Controller, Post, UseGuards } from '@nestjs/common';
import { Arg, createAgent, scanToolkits, Tool } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';

const guard = { canActivate: () => false };
const advice =
  'and its guards would not run here. Register its class in a NestJS module, ' +
  "and list it in ToolwrightModule.forRoot({ toolkits }) from 'toolwright/nestjs'.";

class Accounts {
  @Tool({ description: 'Close an account.' })
  @UseGuards(guard)
  close(@Arg('id') _id: string) {}

  @Tool({ description: 'The opening hours.' })
  hours() {}
}

class NewerAccounts extends Accounts {
  override close() {}
}

@UseGuards(guard)
class Vault {
  @Tool({ description: 'Open it.' })
  open() {}
}

@Controller()
class Users {
  @Tool()
  @Post()
  create(@Body('name') _name: string) {}
}

test.each([
  [Accounts, 'Accounts.close: it is under @UseGuards'],
  [new Accounts(), 'Accounts.close: it is under @UseGuards'],
  [NewerAccounts, 'NewerAccounts.close: it is under @UseGuards'],
  [Vault, 'Vault.open: it is under @UseGuards'],
  [Users, "Users.create: it is a controller's method"],
])('outside ToolwrightModule, %p is refused', (toolkit, mistake) => {
  const refusal = expect.objectContaining({ name: 'DefinitionError', mistakes: [`${mistake}, ${advice}`] });
  expect(() => scanToolkits([toolkit])).toThrow(refusal);
  expect(() => createAgent({ model: scriptedModel([]), toolkits: [toolkit], container: { get() {} } })).toThrow(
    refusal,
  );
});

test('a method without guards stays a tool beside a guarded one', () => {
  expect(scanToolkits([{ toolkit: Accounts, only: ['hours'] }]).has('hours')).toBe(true);
});
