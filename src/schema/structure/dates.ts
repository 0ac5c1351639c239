const DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
const DATE_TIME =
  /^(\d{4}-\d\d-\d\d)[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)$/i;

/** The year comes first, so the order of day and month is certain. Separators and seconds may be missing. */
const ANY_SPELLING =
  /^(\d{4})(?:[-/](\d\d?)[-/](\d\d?)|(\d\d)(\d\d))(?:[T ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)? ?(?:(Z|UTC|GMT)|([+-]\d\d)(?::?(\d\d))?)?)?$/i;

export function isDate(text: string): boolean {
  const [year, month, day] = DATE.exec(text)?.slice(1).map(Number) ?? [];
  const isLeapYear = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  return day >= 1 && day <= [31, isLeapYear ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
}

export function isDateTime(text: string): boolean {
  return isDate(DATE_TIME.exec(text)?.[1] ?? '');
}

/** A date-time in the standard spelling, but without a zone, and perhaps without seconds. */
export function isLocalTime(text: string): boolean {
  return isDateTime(`${text}Z`) || isDateTime(`${text}:00Z`);
}

function readParts(text: string): { date: string; time?: string; zone?: string } | undefined {
  const match = ANY_SPELLING.exec(text.trim());
  if (!match) return undefined;
  const [, year, month = match[4], day = match[5], , , hour, minute, second = '00', fraction, utc, hours, minutes] =
    match;
  return {
    date: `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`,
    time: hour && `${hour}:${minute}:${second}${fraction ? `.${fraction}` : ''}`,
    zone: utc ? 'Z' : hours && `${hours}:${minutes ?? '00'}`,
  };
}

/**
 * The standard spelling of a date or a date-time, if the text can mean only that.
 * @param dayIsMidnight A day without a time stands for its start in UTC, as it does for JavaScript's `Date`.
 */
export function respellDate(text: string, format: string, dayIsMidnight: boolean): string | undefined {
  const { date, time, zone } = readParts(text) ?? {};
  if (!date || !isDate(date)) return undefined;
  if (format === 'date') return !time || /^00:00:00(\.0+)?(Z|\+00:00)$/.test(time + zone) ? date : undefined;
  if (!time) return dayIsMidnight ? `${date}T00:00:00Z` : undefined;
  return zone && isDateTime(`${date}T${time}${zone}`) ? `${date}T${time}${zone}` : undefined;
}

/** The moment that a valid date or date-time names. The machine's time zone plays no part. */
export function toDate(text: string): Date | undefined {
  const standard = respellDate(text, 'date-time', true);
  return standard === undefined ? undefined : new Date(standard);
}

/** Why a text that looks like a date was refused. */
export function dateCause(text: string, format: string): string | undefined {
  const parts = readParts(text);
  if (!parts) return /^\s*\d\d?[-/.]\d\d?[-/.]\d\d/.test(text) ? 'the order of day and month is ambiguous' : undefined;
  if (!isDate(parts.date)) return 'the calendar has no such day';
  if (format === 'date') return parts.time && 'the time would be lost';
  if (!parts.time) return 'the time is missing';
  return parts.zone ? undefined : 'the time zone is missing: add Z or an offset';
}
