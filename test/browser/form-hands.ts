/** Runs in the page. It knows a form only by what is on the screen, as a person does. */
export function formHands(seed: number) {
  const { document, Event } = globalThis as any;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const drawn = () => new Promise((resolve) => queueMicrotask(() => queueMicrotask(resolve as any)));
  const form = () => [...document.querySelectorAll('form.arguments')].at(-1);
  const children = (element, selector) => [...element.children].filter((child) => child.matches(selector));
  const CONTROL = 'select, input, textarea, .text, .union, .fields, .actions';

  function set(control, value) {
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(control), 'value')!.set!.call(control, value);
    control.dispatchEvent(new Event(control.matches('select') ? 'change' : 'input', { bubbles: true }));
  }

  /** Now and then it is a slip. */
  function textFor(control, slips) {
    const union = control.closest('.field, .union');
    const rules = union.matches('.union')
      ? union.firstChild.selectedOptions[0].text
      : union.querySelector('.rules').textContent;
    const isSlip = random() < slips;
    if (control.matches('.json')) return isSlip ? pick(['{"a":', 'null']) : '{"a": 1}';
    if (control.matches('input')) return isSlip ? pick(['12-', '1,5', ' ']) : pick(['0', '-3', '42']);
    if (rules.includes('date-time')) return isSlip ? pick(['2026-03-01T10:', ' ']) : '2026-03-01T10:30:00.000Z';
    if (rules.includes('date')) return isSlip ? pick(['2026-', '1/3/26']) : '2026-03-01';
    return pick(['x', 'null', 'two\nlines', ' 5 ', 'ü"\\']);
  }

  async function fill(slips) {
    for (let actions = 0; actions < 8; actions++) {
      const control = pick([...form().querySelectorAll('.field :is(select, input, textarea, button)')]);
      if (control.matches('button')) control.click();
      else if (control.matches('select')) set(control, pick([...control.options]).value);
      else set(control, random() < 0.3 ? '' : textFor(control, slips));
      await drawn();
    }
    // What is required is then filled in, or hardly a call would run.
    for (let actions = 0; actions < 200; actions++) {
      const field = [...form().querySelectorAll('.field')].find(
        (each) =>
          (each.querySelector(':scope > * > .required') || each.dataset.path.endsWith(']')) && read(each) === undefined,
      );
      if (!field) return;
      const control = [...field.querySelectorAll('select, input, textarea, .actions button')].at(-1);
      if (control.matches('button')) control.click();
      else
        set(
          control,
          control.matches('select')
            ? pick([...control.options].filter(({ value }) => value)).value
            : textFor(control, 0),
        );
      await drawn();
    }
  }

  function parsed(text) {
    try {
      return JSON.parse(text);
    } catch {
      return { unreadable: text };
    }
  }

  function read(element) {
    if (element.matches('.field, form')) return read(children(element, CONTROL)[0]);
    if (element.matches('.union')) return element.children[1] && read(element.children[1]);
    if (element.matches('.actions')) return undefined;
    if (element.matches('select')) return element.value ? JSON.parse(element.selectedOptions[0].text) : undefined;
    if (element.matches('input, textarea')) return element.value ? parsed(element.value) : undefined;
    if (element.matches('.text')) {
      const { value, placeholder } = element.firstChild;
      return value || (placeholder === 'empty text: ""' ? '' : undefined);
    }
    const [fields, [adder]] = [children(element, '.field'), children(element, '.actions')];
    if (adder) return fields.length > 0 || adder.textContent.includes('empty list') ? fields.map(read) : undefined;
    return Object.fromEntries(fields.map((field) => [field.querySelector('label').textContent, read(field)]));
  }

  async function press(name) {
    [...document.querySelectorAll('button')].findLast((button) => button.textContent.trim() === name).click();
    await drawn();
  }

  const shown = () => JSON.stringify(read(form()));

  /** Gives the status of the run, or else 'refused'. */
  async function submit(button) {
    const statusOf = (run) => run?.querySelector('[role=status]').textContent;
    const before = document.querySelector('.run');
    const was = statusOf(before);
    await press(button);
    for (;;) {
      const run = document.querySelector('.run');
      if (form().querySelector('[role=alert]') || children(form().parentNode, '.error').length > 0) return 'refused';
      if (run && statusOf(run) !== 'running' && (run !== before || statusOf(run) !== was)) return statusOf(run);
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
  }

  /** Fills the form in and sends it. Gives what it showed, and the defaults of the fields that it showed as left out. */
  async function attempt({ button, slips, viaJson }) {
    await fill(slips);
    const typed = shown();
    if (viaJson) await press('JSON').then(() => press('Form'));
    const defaults = [...form().querySelectorAll('.field')].flatMap((field) => {
      const fallback = /default (.*)$/.exec(field.querySelector('.rules').textContent)?.[1];
      return fallback && read(field) === undefined ? [[field.dataset.path, JSON.parse(fallback)]] : [];
    });
    const sent = shown();
    const status = await submit(button);
    return { typed, sent, defaults, status, marked: document.querySelectorAll('.field > .problem').length };
  }

  Object.assign(globalThis, { hands: { attempt, press, shown, submit } });
}
