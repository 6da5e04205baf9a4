import { controls } from './controls.js';
import { deadLetters } from './dead-letters.js';
import { delivery } from './delivery.js';
import { keys } from './keys.js';
import { model } from './model.js';
import { ordering } from './ordering.js';
import { reading } from './reading.js';
import { schedules } from './schedules.js';
import { shutdown } from './shutdown.js';

/** What every driver must do, seen through the public API. */
export const suites = { delivery, ordering, keys, controls, deadLetters, reading, schedules, shutdown, model };
