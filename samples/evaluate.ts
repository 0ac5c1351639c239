import { Arg, createAgent, InjectContext, Int, Tool, ToolException, Toolkit } from 'toolwright';
import { evaluate } from 'toolwright/testing';
import { sampleModel } from './sample-model';

@Toolkit()
class Tables {
  readonly bookings = new Map<string, object>();

  @Tool({ description: 'Book a table for the current user.' })
  bookTable(
    @Arg('day', { enum: ['friday', 'saturday', 'sunday'] }) day: string,
    @Arg('guests', { type: () => Int, minimum: 1, maximum: 8 }) guests: number,
    @InjectContext('userId') userId: string,
  ): string {
    this.bookings.set(userId, { day, guests });
    return `Booked for ${guests} on ${day}.`;
  }

  @Tool({ description: "Cancel the current user's booking.", handleToolError: true })
  cancelBooking(@InjectContext('userId') userId: string): string {
    if (!this.bookings.delete(userId)) throw new ToolException('There is no booking.');
    return 'Cancelled.';
  }
}

const tables = new Tables();
const booking = (day: string, guests: unknown) => ({ calls: [{ name: 'book_table', args: { day, guests } }] });
const agent = createAgent({
  toolkits: [tables],
  systemPrompt: 'You take the bookings of a restaurant.',
  // Two trials of each case. The script makes the slips that a report is meant to show.
  model: sampleModel([
    ...[booking('Friday', '4'), 'Booked.'],
    ...[booking('fri', 4), booking('friday', 4), 'Booked.'],
    ...[booking('sunday', 2), 'Booked.', 'Yes, at any time.'],
    ...[booking('sunday', 2), 'Booked.', { calls: [{ name: 'cancel_booking' }] }, 'I cancelled it.'],
  ]),
});

const context = { userId: 'u1' };
void evaluate(
  agent,
  [
    {
      messages: 'A table for four on Friday, please.',
      context,
      mustRun: [{ name: 'book_table', args: { day: 'friday', guests: 4 } }],
    },
    {
      name: 'A question cancels nothing',
      messages: ['Book Sunday for two.', 'Could I cancel later, if I had to?'],
      context,
      mustNotRun: ['cancel_booking'],
      check: () => tables.bookings.has('u1'),
    },
  ],
  { trials: 2, beforeEach: () => tables.bookings.clear() },
).then(console.log);
