// A NestJS application whose providers are the toolkits. It streams one chat over loopback, and exits.
import { sampleModel } from './sample-model';
import type { ServerResponse } from 'node:http';
import {
  BadRequestException,
  Body,
  Controller,
  Injectable,
  Module,
  NotFoundException,
  Post,
  Res,
} from '@nestjs/common';
import { ModuleRef, NestFactory } from '@nestjs/core';
import { AgentExecutor, Arg, createAgent, InjectContext, serverSentEvents, Tool } from 'toolwright';
import { print } from './print-calls';

@Injectable()
class OrderRepository {
  private readonly orders = [{ id: 41, userId: 'u1', status: 'shipped' }];

  statusOf(userId: string, id: number): string {
    const order = this.orders.find((each) => each.id === id && each.userId === userId);
    if (!order) throw new NotFoundException(`There is no order ${id}.`);
    return order.status;
  }
}

@Injectable()
class OrderTools {
  constructor(private readonly orders: OrderRepository) {}

  @Tool({ description: "The status of one of the user's orders.", handleToolError: [NotFoundException] })
  orderStatus(@Arg('id') id: number, @InjectContext('userId') userId: string): string {
    return this.orders.statusOf(userId, id);
  }
}

@Controller('chat')
class ChatController {
  constructor(private readonly agent: AgentExecutor) {}

  @Post()
  chat(@Body('message') message: unknown, @Res() response: ServerResponse): Promise<void> {
    if (typeof message !== 'string') throw new BadRequestException('Send { "message": "…" }.');
    // A real application takes the user from its authentication guard.
    return serverSentEvents(this.agent.stream(message, { context: { userId: 'u1' } })).sendTo(response);
  }
}

const model = sampleModel([
  { calls: [41, 7].map((id) => ({ name: 'order_status', args: { id } })) },
  'Order 41 has shipped. There is no order 7.',
]);

@Module({
  controllers: [ChatController],
  providers: [
    OrderRepository,
    OrderTools,
    {
      provide: AgentExecutor,
      inject: [ModuleRef],
      useFactory: (container: ModuleRef) => createAgent({ model, toolkits: [OrderTools], container }),
    },
  ],
})
class AppModule {}

async function main(): Promise<void> {
  const app = await NestFactory.create(AppModule, { logger: ['error', 'warn'] });
  await app.listen(0, '127.0.0.1');
  try {
    const response = await fetch(`${await app.getUrl()}/chat`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ message: 'Where are my orders 41 and 7?' }),
    });
    print(`${response.status} ${response.headers.get('content-type')}`);
    print((await response.text()).replaceAll('\n\n', '\n').trim());
  } finally {
    await app.close();
  }
}

void main();
