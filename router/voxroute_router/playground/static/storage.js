// What outlives a reload. Where site data is blocked, nothing does.

export function recall(name) {
  try {
    return sessionStorage.getItem(`voxroute-${name}`);
  } catch {
    return null;
  }
}

/** `null` forgets it. */
export function store(name, value) {
  try {
    if (value === null) sessionStorage.removeItem(`voxroute-${name}`);
    else sessionStorage.setItem(`voxroute-${name}`, value);
  } catch {
    // The page works without it.
  }
}
