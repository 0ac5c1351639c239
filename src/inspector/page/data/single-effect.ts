/**
 * The second click of a double click, or a key that is held down, would press whatever has come to be in that place:
 * the next call's Approve, or Stop where Send was. Only a button of the class `repeats` takes them.
 */
export function ignoreRepeats(): void {
  function ignoreIf(isRepeat: boolean, event: Event): void {
    if (!isRepeat) return;
    event.preventDefault();
    event.stopPropagation();
  }
  const isOnButton = ({ target }: Event): boolean =>
    target instanceof Element && target.closest('button:not(.repeats)') !== null;
  addEventListener('click', (event) => ignoreIf(event.detail > 1 && isOnButton(event), event), true);
  addEventListener(
    'keydown',
    (event) => ignoreIf(event.repeat && event.key === 'Enter' && !event.shiftKey, event),
    true,
  );
}
