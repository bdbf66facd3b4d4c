export { Intl, Temporal, toTemporalInstant } from 'temporal-polyfill/implementation';
