import { Arg, InjectContext, Tool } from 'toolwright';

export class Courses {
  @Tool({ description: 'Book seats.', idempotent: true })
  book(@Arg('seats') seats: number, @InjectContext('userId') userId: string) {
    return { seats, userId };
  }
}

export const byHeader = ({ headers }) => ({ userId: headers.get('x-user') });
