// A small NestJS application. The lines marked "added" give it an assistant, which one user then asks over loopback.
import { sampleModel } from './sample-model';
import { Body, Controller, Get, Injectable, Module, NotFoundException, Param, Patch } from '@nestjs/common';
import { ParseIntPipe, Req, UseGuards, ValidationPipe } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IsString, MinLength } from 'class-validator';
import { InMemoryThreads, Tool } from 'toolwright'; // added
import { ToolwrightModule } from 'toolwright/nestjs'; // added
import { print } from './print-calls';

const model = sampleModel([
  { calls: [{ name: 'list_orders' }] },
  { calls: [41, 42].map((id) => ({ name: 'change_address', args: { id, address: '12 Quay Street' } })) },
  'Order 41 now goes to 12 Quay Street. You have no order 42.',
]);

const orders = [
  { id: 41, userId: 'u1', address: '3 Mill Lane' },
  { id: 42, userId: 'u2', address: '8 Hill Road' },
];
type Order = (typeof orders)[number];

interface SignedIn {
  user: string;
}

/** Stands in for your authentication: the token is the user's id. */
@Injectable()
class LoginGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest();
    request.user = request.headers.authorization?.replace('Bearer ', '');
    return Boolean(request.user);
  }
}

class AddressDto {
  @IsString()
  @MinLength(5)
  address!: string;
}

@Controller('orders')
@UseGuards(LoginGuard)
class OrdersController {
  @Tool({ description: "List the user's orders." }) // added
  @Get()
  listOrders(@Req() { user }: SignedIn): Order[] {
    return orders.filter(({ userId }) => userId === user);
  }

  @Tool({ description: 'Change where an order is delivered.' }) // added
  @Patch(':id')
  changeAddress(@Param('id', ParseIntPipe) id: number, @Body() change: AddressDto, @Req() request: SignedIn): Order {
    const order = this.listOrders(request).find((each) => each.id === id);
    if (!order) throw new NotFoundException(`There is no order ${id}.`);
    return Object.assign(order, change);
  }
}

@Module({
  controllers: [OrdersController],
  // added: from here
  imports: [
    ToolwrightModule.forRoot<{ userId: string }>({
      model,
      toolkits: [OrdersController],
      threads: new InMemoryThreads(),
      scope: ({ userId }) => [userId],
      chat: { guards: [LoginGuard], context: ({ user }: SignedIn) => ({ userId: user }) },
    }),
  ],
  // added: to here
})
class AppModule {}

async function main(): Promise<void> {
  const app = await NestFactory.create(AppModule, { logger: ['error', 'warn'] });
  await app.useGlobalPipes(new ValidationPipe({ whitelist: true })).listen(0, '127.0.0.1');
  try {
    // This is the request that the AI SDK's useChat sends.
    const parts = [{ type: 'text', text: 'Send orders 41 and 42 to 12 Quay Street.' }];
    const response = await fetch(`${await app.getUrl()}/chat`, {
      method: 'POST',
      headers: { authorization: 'Bearer u1', 'content-type': 'application/json' },
      body: JSON.stringify({
        id: 'thread-1',
        trigger: 'submit-message',
        messages: [{ id: 'm1', role: 'user', parts }],
      }),
    });
    const chunks = [...(await response.text()).matchAll(/^data: (\{.*)/gm)].map(([, json]) => JSON.parse(json));
    print(`Assistant: ${chunks.map((chunk) => (chunk.type === 'text-delta' ? chunk.delta : '')).join('')}`);
    print(`Orders: ${JSON.stringify(orders)}`);
  } finally {
    await app.close();
  }
}

void main();
