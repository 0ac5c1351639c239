import { createInjector } from '../index';

/** Fills the parameter with the call's signal. Taking no more than that keeps a method easy to call directly. */
export const InjectSignal: () => ParameterDecorator = createInjector((runtime) => runtime.signal);
