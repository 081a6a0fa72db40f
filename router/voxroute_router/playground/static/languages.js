// BCP 47 tags.

const names = new Intl.DisplayNames("en", { type: "language", languageDisplay: "standard" });

export const primary = (tag) => tag.split("-")[0];

/** `en-GB` is within `en` and `en-GB`, but not within `en-US`. */
export const isWithin = (tag, wanted) => `${tag}-`.startsWith(`${wanted}-`);

export function languageName(tag) {
  try {
    return names.of(tag);
  } catch {
    return tag; // Browsers know only some forms of BCP 47.
  }
}
