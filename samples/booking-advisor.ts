import { IsIn, IsInt, IsString, Max, Min } from 'class-validator';
import { Container, Service } from 'typedi';
import {
  AgentExecutor,
  Arg,
  Args,
  Field,
  InjectContext,
  InjectToolCallId,
  registerAgent,
  Tool,
  ToolException,
  Toolkit,
} from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

// A service and a DTO, as an application already has them.
@Service()
class Catalog {
  readonly courses = [
    { title: 'HTML Basics', freeSeats: 12 },
    { title: 'Python Basics', freeSeats: 0 },
    { title: 'Python for Data', freeSeats: 5 },
  ];
  readonly bookings: object[] = [];
}

class BookingDto {
  @Field({ description: 'Exact course title' })
  @IsString()
  course!: string;

  @IsInt()
  @Min(1)
  @Max(4)
  seats: number = 1;

  @IsIn(['online', 'classroom'])
  format!: string;
}

@Toolkit()
class Courses {
  constructor(private readonly catalog: Catalog) {}

  @Tool({ description: 'Find courses by a word in their title.' })
  searchCourses(@Arg('keyword') keyword: string): object[] {
    return this.catalog.courses.filter(({ title }) => title.toLowerCase().includes(keyword.toLowerCase()));
  }

  @Tool({ description: 'Book a course for the current user.', handleToolError: true })
  bookCourse(
    @Args() booking: BookingDto,
    @InjectContext('userId') userId: string,
    @InjectToolCallId() auditId: string,
  ): string {
    const course = this.catalog.courses.find(({ title }) => title === booking.course);
    if (!course) throw new ToolException(`There is no course "${booking.course}".`);
    if (course.freeSeats < booking.seats)
      throw new ToolException(`${course.title} has ${course.freeSeats} free seats.`);
    course.freeSeats -= booking.seats;
    this.catalog.bookings.push({ ...booking, userId, auditId });
    return `Booked ${booking.seats} ${booking.format} seats in ${course.title}.`;
  }
}

@Service()
class Advisor {
  constructor(private readonly agent: AgentExecutor) {}

  async ask(userId: string, question: string): Promise<void> {
    print(`User: ${question}`);
    const { output } = await this.agent.invoke(question, { context: { userId }, callbacks: [printCalls] });
    print(`Advisor: ${output}`);
  }
}

registerAgent({
  toolkits: [Courses],
  systemPrompt: 'You advise students, and book courses for them.',
  model: sampleModel([
    { calls: [{ name: 'search_courses', args: { keyword: 'python' } }] },
    { calls: [{ name: 'book_course', args: { course: 'Python Basics', seats: 2, format: 'remote' } }] },
    { calls: [{ name: 'book_course', args: { course: 'Python Basics', seats: 2, format: 'online' } }] },
    { calls: [{ name: 'book_course', args: { course: 'Python for Data', seats: '2', format: 'Online' } }] },
    'Python Basics is full, so I booked two online seats in Python for Data.',
  ]),
});

void Container.get(Advisor)
  .ask('u1', 'Book two remote seats in any Python course.')
  .then(() => print(`Bookings: ${JSON.stringify(Container.get(Catalog).bookings)}`));
