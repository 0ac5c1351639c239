import { OmitType, PartialType } from '@nestjs/mapped-types';
import { classToPlain, plainToClass } from 'class-transformer';
import { IsEmail, IsInt, IsOptional, IsString, registerDecorator, ValidateIf } from 'class-validator';
import { Field, scanToolkits } from 'toolwright';
import { tool } from '../support/script';

const echo = (schema) => scanToolkits([tool('echo', (args) => args, { schema })]).get('echo');

class Booking {
  @IsString() course: string;
  @Field({ description: 'How many', maximum: 20 }) @IsInt() seats: number;
}

test("@Field follows a property through NestJS's mapped types, and changes nothing for class-transformer", async () => {
  class Update extends PartialType(OmitType(Booking, ['course'])) {}
  expect(echo(Update).parameters).toEqual({
    type: 'object',
    properties: { seats: { type: 'integer', description: 'How many', maximum: 20 } },
    additionalProperties: false,
  });
  await expect(echo(Update).invoke({ seats: 90 })).rejects.toThrow('at most 20');
  expect(classToPlain(plainToClass(Booking, { course: 'a', seats: 90 }))).toEqual({ course: 'a', seats: 90 });
});

test('an address in any script passes @IsEmail, and a condition on another property leaves the key optional', async () => {
  class Contact {
    @IsEmail() email: string;
    @ValidateIf((dto) => dto.parent !== null && dto.email !== 'josé@münchen.de') @IsString() parent: string;
  }
  expect(await echo(Contact).invoke({ email: 'josé@münchen.de' })).toEqual({ email: 'josé@münchen.de' });
  await expect(echo(Contact).invoke({ email: 'nobody', parent: 'a' })).rejects.toThrow('email');
});

test('a validator on the class itself runs', async () => {
  const validator = {
    validate: (_, { object }) => 'a' in JSON.parse(JSON.stringify(object)),
    defaultMessage: () => 'give a',
  };
  const NeedsA = (target) => registerDecorator({ name: 'needsA', target, propertyName: undefined, validator });
  @NeedsA
  class Either {
    @IsOptional() @IsString() a?: string;
  }
  expect(await echo(Either).invoke({ a: 'x' })).toEqual({ a: 'x' });
  await expect(echo(Either).invoke({})).rejects.toThrow('- give a');
});
