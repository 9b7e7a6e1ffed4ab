// The key of this browser's login. Local storage belongs to one port, where a cookie would go to every port of the host.

/** A proxy can serve several consoles, each below its own path. */
export const storageName = (/** @type {string} */ what) => `${what} ${location.pathname}`;

export const sessionKey = () => localStorage.getItem(storageName("session"));

/** @param {string} key */
export const keepSession = (key) => localStorage.setItem(storageName("session"), key);

export const forgetSession = () => localStorage.removeItem(storageName("session"));
