// The fluo packages that the manual uses and the stand-in lacks. `npm run test:fluo` checks it against the real ones.
declare module '@fluojs/di';
declare module '@fluojs/email';
declare module '@fluojs/email/queue';
declare module '@fluojs/notifications';
declare module '@fluojs/platform-nodejs';
declare module '@fluojs/terminus';
declare module '@fluojs/testing';
