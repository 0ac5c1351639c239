import { createRoot } from 'react-dom/client';
import { App } from './app';
import { takeToken } from './data/ask';
import { ignoreRepeats } from './data/single-effect';

ignoreRepeats();
takeToken();
// Pasting a new address over the old one changes only the fragment, which loads nothing.
addEventListener('hashchange', () => takeToken() && location.reload());

createRoot(document.getElementById('app')!).render(<App />);
