import { objectAt } from '../util/json.ts';
import { ANY_VALUE, type Tool } from './tool.ts';

export const kapp: Tool = {
  addedLabels: ['kapp.k14s.io/*'],
  tracksBy: { 'kapp.k14s.io/app': ANY_VALUE, 'kapp.k14s.io/identity': ANY_VALUE, 'kapp.k14s.io/versioned': ANY_VALUE },
  keepsBy: { 'kapp.k14s.io/delete-strategy': /^orphan$/ },
  kinds: {
    // `status.inspect` lists all that has the app's label, old versions too.
    'App.kappctrl.k14s.io': (app) => ({
      searched: { ...app, status: { ...objectAt(app, 'status'), inspect: undefined } },
      inventoryAt: 'status',
    }),
  },
};
