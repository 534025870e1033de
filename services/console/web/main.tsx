import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queries } from './api/queries';
import { App } from './app';
import './styles/theme.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/tables.css';
import './styles/run.css';
import './styles/new-run.css';

createRoot(document.querySelector('#app')!).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
