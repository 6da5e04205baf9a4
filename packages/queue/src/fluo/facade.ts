import type { Queue } from '../engine/queue.js';

/** The `Queue` methods of a service, without its means to start and stop. */
export function createFacade(service: Queue): Queue {
  return {
    enqueue: service.enqueue.bind(service),
    enqueueMany: service.enqueueMany.bind(service),
    inspectDeadLetters: service.inspectDeadLetters.bind(service),
    replayDeadLetters: service.replayDeadLetters.bind(service),
    discardDeadLetters: service.discardDeadLetters.bind(service),
    getJob: service.getJob.bind(service),
    listJobs: service.listJobs.bind(service),
    cancel: service.cancel.bind(service),
    pause: service.pause.bind(service),
    resume: service.resume.bind(service),
    stats: service.stats.bind(service),
    listSchedules: service.listSchedules.bind(service),
    health: service.health.bind(service),
    on: service.on.bind(service),
  };
}
