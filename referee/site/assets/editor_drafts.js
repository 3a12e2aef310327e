// One entry's drafts in this browser: the current one, which its tabs share, the one that was left
// in each other language, and those set aside.
//
// A draft is `{text, name, after, changed, at}`. `after` is the id of the newest upload that its
// writer knows of, and `changed` says that the site has no copy of the text.
//
// It also keeps the latest trial, and the id of the last upload that this browser sent.

const MOST_SET_ASIDE = 20;

/** `link` stands for the link that was opened, which outlasts a renaming of the `entry`. */
function draftStore(entry, link, onOtherTab) {
  const ownerKey = `referee owner ${link}`;
  const owner = read(ownerKey) ?? entry;
  const kinds = ["drafts set aside", "drafts by language", "draft", "trial", "upload"];
  const keys = kinds.map((one) => `referee ${one} ${owner}`);
  const [asideKey, leftKey, currentKey, trialKey, sentKey] = keys;

  // A browser may forbid storage, or have no room left.
  function read(key) {
    try {
      return JSON.parse(localStorage.getItem(key));
    } catch {
      return null;
    }
  }

  let isCleared = false; // an answer that comes after signing out must leave nothing behind

  function write(key, value) {
    if (isCleared) return false;
    try {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  let unstored = {}; // by language, those that were left and that the browser would not store
  let seen = read(currentKey);
  addEventListener("storage", ({ key }) => {
    if (key === currentKey) onOtherTab((seen = read(currentKey)));
  });

  const store = {
    current: () => seen,
    aside: () => read(asideKey) ?? [],

    trial: () => read(trialKey),
    keepTrial: (trial) => write(trialKey, trial),
    sent: () => read(sentKey) ?? 0,
    keepSent: (id) => write(sentKey, id),

    left: () => ({ ...read(leftKey), ...unstored }),

    /** With no draft, it forgets the one that was left in that language. */
    leave(language, draft) {
      // A tab that was asleep may still have held a language that another one has left since.
      if (draft) store.setAside(store.left()[language]);
      unstored[language] = draft;
      if (write(leftKey, store.left())) unstored = {};
    },

    allStored: () => !Object.values(unstored).some((one) => one?.changed),

    /** This and `save` return whether the draft is now safe. */
    setAside(draft) {
      if (!draft?.changed) return true;
      const others = store.aside().filter(({ text }) => text !== draft.text);
      return write(asideKey, [draft, ...others].slice(0, MOST_SET_ASIDE));
    },

    save(draft) {
      write(ownerKey, owner);
      const stored = read(currentKey);
      // A tab that was asleep has not heard what another one wrote.
      if (stored?.text !== seen?.text) store.setAside(stored);
      const saved = write(currentKey, draft);
      if (saved) seen = draft;
      return saved;
    },

    clear() {
      unstored = {};
      for (const key of [...keys, ownerKey]) write(key, null);
      isCleared = true;
    },
  };
  return store;
}
